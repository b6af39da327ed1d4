"""How well the copying check works, and how often the model needs it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from random import Random

from ..core.abc_notation import tune_text
from ..core.abc_score import Tune, Voice, played_bars
from ..core.midi_song import notes_of, phrase_of
from ..core.theory import Key
from ..data.store import Row
from ..engine.copying import part_melody
from ..pieces.piece import Piece
from ..publishing.results import Result, share
from .experiment import Experiment, piece_of

PLANTED_BARS = 8


def _planted_tune(row: Row, host: Row, rng: Random) -> Piece | None:
    """Eight bars of a tune, in another key, between bars of a held-out one."""
    bars, around = played_bars(Piece(row.music).tune.bars), Piece(host.music).tune.bars
    start, fifths = rng.randint(0, len(bars) - PLANTED_BARS), rng.choice([-2, -1, 1, 2])
    steps, moved = (4 * fifths + 3) % 7 - 3, []
    for bar in bars[start : start + PLANTED_BARS]:
        notes = [
            replace(note, pitches=tuple(p.moved(fifths, steps) for p in note.pitches), chord=None)
            for note in bar.notes
        ]
        notes = [replace(note, tied=note.pitches if note.tied else ()) for note in notes]
        moved.append(replace(bar, notes=notes, key=Key()))
    plain = [
        replace(bar, opens=False, repeats=0, ending=())
        for bar in (*around[1:3], *moved, *around[3:5])
    ]
    return Piece(tune_text(Tune([Voice(plain)])))


def _planted_song(experiment: Experiment, row: Row, rng: Random) -> Piece | None:
    """Eight bars in which a song's melody plays, transposed."""
    song = experiment.song(row)
    melody = part_melody(song, song.parts.index(song.lead)) if song.lead else []
    starts = [
        s
        for s in range(len(melody) - PLANTED_BARS + 1)
        if sum(map(bool, melody[s : s + PLANTED_BARS])) >= 6
    ]
    if not starts:
        return None
    start, shift = rng.choice(starts), rng.choice([-5, -3, -2, -1, 1, 2, 4, 6])
    passage = song.select([song.parts.index(song.lead or "")], start, start + PLANTED_BARS)
    for bar in passage.bars:
        bar.phrases = [
            phrase_of([(n[0], n[1] + shift, n[2], n[3]) for n in notes_of(bar.phrases[0])])
        ]
    return piece_of(passage)


def tune_copying(experiment: Experiment) -> list[Result]:
    rng, hosts = Random(0), experiment.sample(experiment.held_out)
    return _copying(
        experiment,
        lambda row: _planted_tune(row, rng.choice(hosts), rng),
        lambda row: Piece(row.music),
    )


def song_copying(experiment: Experiment) -> list[Result]:
    rng = Random(0)
    return _copying(
        experiment,
        lambda row: _planted_song(experiment, row, rng),
        lambda row: piece_of(experiment.song(row)),
    )


def _copying(
    experiment: Experiment, plant: Callable[[Row], Piece | None], whole: Callable[[Row], Piece]
) -> list[Result]:
    """The first two rows mean something only on the data that the model was trained on."""
    composer = experiment.composer
    if not composer.model.indices:
        return []
    training = experiment.data.rows("train")
    groups: dict[str, Iterable[Piece | None]] = {
        "planted training passages caught": map(plant, experiment.sample(training)),
        "held-out pieces flagged": map(whole, experiment.sample(experiment.held_out)),
        "composed pieces flagged": experiment.pieces,
    }
    results = []
    for name, pieces in groups.items():
        results += share(name, [bool(composer.copied(piece)) for piece in pieces if piece])
    return results
