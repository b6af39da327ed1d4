"""Held-out loss, and how much of it the caption saves."""

import math
from random import Random

from ..core.vocabulary import TOKEN_IDS
from ..engine.pytorch import TorchEngine
from ..publishing.results import Result, mean
from ..training.setup import examples_class
from ..training.validation import token_losses
from .experiment import Experiment


def caption_losses(experiment: Experiment) -> list[Result]:
    """In nats a token, averaged over pieces. After the header, key, meter and parts are given."""
    model = experiment.composer.model
    engine = TorchEngine(model.folder, model.device)
    kind = examples_class(model.music_format)
    right = kind(experiment.held_out, model.vocabulary, model.context_size).held_out(
        experiment.limit
    )
    order = Random(0).sample(right, len(right))
    others = {id(example): order[index - 1].caption for index, example in enumerate(order)}
    shuffled = [example._replace(caption=others[id(example)]) for example in right]
    losses = [
        token_losses(engine.model, engine.text_tokenizer, examples)
        for examples in (right, shuffled)
    ]
    scopes = {"": [0] * len(right)}
    if model.format.edits:
        body = model.vocabulary.ids["body", None]
        scopes[" after the header"] = [
            [each % TOKEN_IDS for each in example.ids].index(body) for example in right
        ]

    results = mean("bits a piece", [float(nats.sum()) / math.log(2) for nats in losses[0]])
    for scope, starts in scopes.items():
        own, other = (
            [float(nats[start:].mean()) for nats, start in zip(each, starts, strict=True)]
            for each in losses
        )
        saved = [after - before for before, after in zip(own, other, strict=True)]
        results += mean(f"loss{scope}, right caption", own)
        results += mean(f"loss{scope}, shuffled caption", other)
        results += mean(f"loss{scope}, saved by the right caption", saved)
    return results
