"""How well the copying check works, and how often the model needs it."""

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
from .subject import Subject, piece_of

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


def _planted_song(subject: Subject, row: Row, rng: Random) -> Piece | None:
    """Eight bars in which a song's melody plays, transposed."""
    song = subject.song(row)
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


def copying(subject: Subject) -> list[Result]:
    """The first two rows mean something only on the data that the model was trained on."""
    composer, rng = subject.composer, Random(0)
    if not composer.model.indices:
        return []
    sources, held_out = subject.some(subject.data.rows("train")), subject.some(subject.held_out)
    if subject.kind == "abc":
        planted = [_planted_tune(row, rng.choice(held_out), rng) for row in sources]
        real = [Piece(row.music) for row in held_out]
    else:
        planted = [_planted_song(subject, row, rng) for row in sources]
        real = [piece_of(subject.song(row)) for row in held_out]
    results = share(
        "planted training passages caught",
        [bool(composer.copied(piece)) for piece in planted if piece],
    )
    results += share("held-out pieces flagged", [bool(composer.copied(piece)) for piece in real])
    return results + share(
        "composed pieces flagged",
        [bool(composer.copied(piece)) for piece in subject.pieces if piece],
    )
