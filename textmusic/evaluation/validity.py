"""Whether pieces can be used at all."""

from collections.abc import Sequence

from ..hub.grammar_abc import TuneWriter
from ..hub.request_textmusic import Request
from ..hub.sampling_textmusic import FreeWriter
from ..hub.theory_textmusic import MusicError
from ..model import Model, Take
from .adherence import read_cases
from .referees import is_valid
from .results import Result, average, share
from .subject import Subject


def _without_grammar(model: Model, prompts: Sequence[str]) -> list[bool]:
    """Whether the model keeps by itself to every rule, the length in its own header included."""
    takes = [
        Take(model, text, Request(), model.sampling, seed) for seed, text in enumerate(prompts)
    ]
    writers = [FreeWriter(model.vocabulary) for _ in takes]
    for writer in writers:
        writer.budget = model.context_size

    def obeys(ids: list[int]) -> bool:
        try:
            return bool(TuneWriter(model.vocabulary, replaying=True).replay(ids))
        except MusicError:
            return False

    return list(map(obeys, model.run(takes, writers))) if takes else []


def validity(subject: Subject) -> list[Result]:
    if subject.kind == "midi":
        audible = [
            bool(piece and any(n.velocity for t in piece.performance.tracks for n in t.notes))
            for piece in subject.pieces
        ]
        return share("files that load and have notes", audible, 1.0)
    real = average([is_valid(reference.piece.abc) for reference in subject.references])
    valid = [piece is not None and is_valid(piece.abc) for piece in subject.pieces]
    results, model = share("tunes that pass abc2midi", valid, real), subject.composer.model
    if model.music_format == "abc":
        name, captions = "tunes valid with the grammar off", [r.caption for r in subject.references]
        prompts = [case["prompt"] for case in read_cases(subject)]
        results += share(name, _without_grammar(model, captions), 1.0)
        results += share(f"{name}, on the prompt set", _without_grammar(model, prompts))
    return results
