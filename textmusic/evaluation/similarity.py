"""Wu & Sun's Table 2: how like its reference a tune is, beside how like any two tunes are."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from random import Random

from ..core.abc_text import bare_tune
from ..core.prompt_reader import read_request
from ..engine.model import Decoding
from ..publishing.results import Result, average, difference, mean, share
from .experiment import Experiment, each_or_none
from .referees import is_valid
from .tune_scores import body, edit_similarity, is_degenerate, similarities

TOP_P = 0.9
PARTNERS = 2000  # training tunes that references are paired with


def _first_draws(experiment: Experiment, constrain: bool) -> list[str]:
    """Whatever the model writes first, readable or not. A caption that is refused gets nothing."""
    model = experiment.composer.model

    sampling = replace(model.sampling, top_p=TOP_P)

    def decoding(seed: int) -> Decoding:
        caption = experiment.references[seed].caption
        request = read_request(caption if constrain else "", model.kind)
        return Decoding(model, caption, request, sampling, seed)

    def texts(numbers: range) -> list[str]:
        decodings = list(map(decoding, numbers))
        made = model.run(decodings, [model.grammar(each.request) for each in decodings])
        return [str(model.format.render(music)) for music in made]

    return [text or "" for text in each_or_none(texts, range(len(experiment.references)))]


def _partners(experiment: Experiment) -> tuple[list[str], list[str]]:
    """For each reference a random other tune, and one in its key and meter, or else its meter."""
    rows, rng = experiment.data.rows("train"), Random(0)
    pool = [
        str(row.music) for row in rows.take(rng.sample(range(len(rows)), min(PARTNERS, len(rows))))
    ]

    def fields(text: str, letters: str) -> tuple[str, ...]:
        return tuple(text.partition(f"\n{letter}:")[2].partition("\n")[0] for letter in letters)

    alike = defaultdict(list)
    for text in pool:
        for letters in ("MK", "M"):
            alike[fields(text, letters)].append(text)
    texts = [reference.piece.abc for reference in experiment.references]
    matched = [alike[fields(text, "MK")] or alike[fields(text, "M")] or pool for text in texts]
    return [rng.choice(pool) for _ in texts], [rng.choice(options) for options in matched]


def similarity(experiment: Experiment) -> list[Result]:
    """Real music's BLEU and EDS are those of random pairs: the floor."""
    truths = [reference.piece.abc for reference in experiment.references]
    real = list(map(similarities, truths, _partners(experiment)[0]))
    modes = {"": False}
    if experiment.composer.model.format.edits:
        modes = {", constrained": True, ", unconstrained": False}
    results = mean("EDS of random pairs", [scores["EDS"] for scores in real], "points")
    for mode, constrain in modes.items():
        texts = _first_draws(experiment, constrain)
        ours = list(map(similarities, texts, truths))
        for name in ours[0]:
            floor = average([scores[name] for scores in real])
            results += mean(name + mode, [scores[name] for scores in ours], "points", floor)
        for name, holds in (("valid", is_valid), ("degenerate", is_degenerate)):
            usual = average(list(map(holds, truths)))
            results += share(f"{name} tunes{mode}", list(map(holds, texts)), usual)
    return results


def over_the_floor(experiment: Experiment) -> list[Result]:
    """At default settings. A body has no header, so a forced key or meter earns nothing."""
    truths = [reference.piece.abc for reference in experiment.references]
    texts = [piece.abc if piece else "" for piece in experiment.pieces]
    random, matched = _partners(experiment)

    def scores(part: Callable[[str], str], own: list[str]) -> list[float]:
        return list(map(edit_similarity, map(part, own), map(part, truths)))

    floors = {
        "EDS over random pairs": (bare_tune, random),
        "EDS of bodies over pairs of one key and meter": (body, matched),
    }
    return [
        row
        for name, (part, others) in floors.items()
        for row in difference(name, scores(part, texts), scores(part, others), "points")
    ]
