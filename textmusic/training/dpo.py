"""Tuning on listening votes, by direct preference optimisation (Rafailov et al., 2023)."""

import logging
import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from ..core.theory import MusicError
from ..data.votes import read_votes
from ..engine.checkpoints import locate
from ..engine.copying import MelodyIndex
from ..files import replacing_folder, require_replaceable
from ..publishing.card import write_card
from ..publishing.record import Run, read_runs, write_runs
from .batches import collate
from .optimizer import rate_factor
from .options import VoteOptions
from .precision import has_bfloat16
from .preferences import Preference, read_preferences
from .saving import save_best
from .setup import Built, load_built
from .validation import mean_loss

log = logging.getLogger(__name__)

TUNED_MARK = ".textmusic-tuned"
WARMUP_STEPS, COOLDOWN = 4, 0.5


def margins(built: Built, pairs: Sequence[Preference]) -> Tensor:
    """For each pair, how much likelier the model finds the winner, in nats."""
    inputs = collate(list(chain(*pairs)), built.text_tokenizer)
    inputs = {name: value.to(built.model.device) for name, value in inputs.items()}
    labels = inputs.pop("labels")
    with torch.autocast(built.model.device.type, torch.bfloat16, enabled=has_bfloat16()):
        logits = built.model(**inputs).logits.float()
    nats = F.cross_entropy(logits.flatten(0, 1), labels.flatten(), reduction="none")
    won, lost = nats.view(len(pairs), 2, -1).sum(2).unbind(1)
    return lost - won


@torch.no_grad()
def _all_margins(built: Built, pairs: Sequence[Preference], size: int) -> Tensor:
    starts = range(0, len(pairs), size)
    return torch.cat([margins(built, pairs[start : start + size]) for start in starts])


def _optimize(built: Built, pairs: list[Preference], options: VoteOptions, run: Run) -> None:
    """Dropout stays off, or the model would differ from its reference before the first step."""
    size, rng = options.batch_size, Random(options.seed)
    reference = _all_margins(built, pairs, size)
    count = max(round(options.epochs * len(pairs)), 1)
    order: list[int] = []
    while len(order) < count:
        order += rng.sample(range(len(pairs)), len(pairs))
    parameters = list(built.model.decoder.parameters())
    optimizer = torch.optim.AdamW(parameters, weight_decay=0)
    for start in range(0, count, size):
        chosen = order[start : min(start + size, count)]
        batch = [pairs[index] for index in chosen]
        gains = margins(built, batch) - reference[chosen]
        loss = -F.logsigmoid(options.beta * gains).mean()
        if not loss.isfinite():
            raise MusicError("tuning diverged: lower --learning-rate")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0)
        factor = rate_factor(run.steps, start / count, WARMUP_STEPS, COOLDOWN)
        optimizer.param_groups[0]["lr"] = options.learning_rate * factor
        optimizer.step()
        optimizer.zero_grad()
        run.steps += 1
        run.tokens += sum(len(example.ids) - 1 for example in chain(*batch))
        if run.steps % 10 == 1:
            log.info(f"step {run.steps} ({start / count:.0%}): loss {loss.item():.3f}")


def tune_on_votes(options: VoteOptions) -> Run:
    start, output = locate(options.start), Path(options.output)
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise MusicError("--votes runs in one process")
    require_replaceable(output, TUNED_MARK, [start, options.votes])
    votes, built, began = read_votes(Path(options.votes)), load_built(start), time.monotonic()
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    built.model.to(device).eval().encoder.requires_grad_(False)
    pairs = read_preferences(votes, options.question, built)
    Random(options.seed).shuffle(pairs)
    kept = min(max(round(options.held_out * len(pairs)), 1), len(pairs) - 1)
    held_out, pairs = pairs[:kept], pairs[kept:]

    earlier = read_runs(start)
    data: dict[str, Any] = {"source": "listening votes", "pieces": {"train": 2 * len(pairs)}}
    # Later training and evaluation take the preset and the split from the last run.
    data["held_out"] = earlier[-1].data.get("held_out") if earlier else None
    settings = asdict(options) | {"start": start.name}
    settings["preset"] = earlier[-1].settings["preset"] if earlier else None
    del settings["votes"], settings["output"], settings["push_to_hub"]
    run = Run(data, settings, f"1 x {device.type}, {torch.get_num_threads()} threads")

    before = _all_margins(built, held_out, options.batch_size)
    _optimize(built, pairs, options, run)
    agreeing = int((_all_margins(built, held_out, options.batch_size) > before).sum())
    log.info(f"the model moved towards the winner in {agreeing} of {kept} held-out votes")
    winners = [won for won, _ in held_out]
    run.validation_loss = mean_loss(built.model, built.text_tokenizer, winners)
    run.minutes = (time.monotonic() - began) / 60
    with replacing_folder(output) as staging:
        save_best(staging, built, built.model.state_dict(), MelodyIndex.load(start), "5GB")
        write_runs(staging, [*earlier, run])
        write_card(staging)
        (staging / TUNED_MARK).touch()
    log.info(f"the tuned model is in {output}")
    return run
