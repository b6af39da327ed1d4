"""Whether pieces can be used at all."""

from collections.abc import Sequence

from ..core.abc_grammar import TuneGrammar
from ..core.request import Request
from ..core.sampling import FreeGrammar
from ..core.theory import MusicError
from ..engine.model import Decoding, Model
from ..pieces.piece import Piece
from ..publishing.results import Result, average, share
from .adherence import read_cases
from .experiment import Experiment
from .referees import is_valid

ORNATE, ORNATE_TUNES = "with ornaments and a second voice", 60


def _without_grammar(model: Model, prompts: Sequence[str]) -> list[bool]:
    """Whether the model keeps by itself to every rule, the length in its own header included."""
    decodings = [
        Decoding(model, text, Request(), model.sampling, seed) for seed, text in enumerate(prompts)
    ]
    grammars = [FreeGrammar(model.vocabulary) for _ in decodings]
    for grammar in grammars:
        grammar.budget = model.context_size

    def obeys(ids: list[int]) -> bool:
        try:
            return bool(TuneGrammar(model.vocabulary, replaying=True).replay(ids))
        except MusicError:
            return False

    return list(map(obeys, model.run(decodings, grammars))) if decodings else []


def song_validity(experiment: Experiment) -> list[Result]:
    def audible(piece: Piece | None) -> bool:
        tracks = piece.performance.tracks if piece else []
        return any(note.velocity for track in tracks for note in track.notes)

    return share("files that load and have notes", list(map(audible, experiment.pieces)), 1.0)


def tune_validity(experiment: Experiment) -> list[Result]:
    real = average([is_valid(reference.piece.abc) for reference in experiment.references])
    valid = [piece is not None and is_valid(piece.abc) for piece in experiment.pieces]
    results, model = share("tunes that pass abc2midi", valid, real), experiment.composer.model
    if model.format.edits:
        captions = [reference.caption for reference in experiment.references]
        duets = experiment.compose([f"{caption} ; {ORNATE}" for caption in captions[:ORNATE_TUNES]])
        valid = [piece is not None and is_valid(piece.abc) for piece in duets]
        results += share(f"tunes {ORNATE} that pass abc2midi", valid)
        name = "tunes valid with the grammar off"
        prompts = [case["prompt"] for case in read_cases(experiment)]
        results += share(name, _without_grammar(model, captions), 1.0)
        results += share(f"{name}, on the prompt set", _without_grammar(model, prompts))
    return results
