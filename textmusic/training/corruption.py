"""Input corruption: wrong rhythms and pitches that the model reads, with their loss masked.

A folk corpus is small enough to learn by heart, and a model that knows its rhythms by heart never
learns to count. After a rhythm that it has not met, it must still end the bar on time; after a
stray note, it must still keep to the key.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

from ..core.abc_encoding import LENGTHS, PITCHES, split_length
from ..core.abc_ornaments import ORNAMENT_KINDS
from ..core.vocabulary import Token

RHYTHM_SHARE = 0.3  # of bars
PITCH_SHARE = 0.025  # of notes
TIMED = ("note", "rest", "hold")
_REDIVIDED = (*TIMED, "length", "chord", "bass")  # a bar with anything else keeps its rhythm
IN_A_BAR = (*_REDIVIDED, "tuplet", "under", *ORNAMENT_KINDS)
_PITCHES = frozenset(PITCHES)

Marked = tuple[Token, bool]  # and whether it was altered


def corrupt(tokens: Sequence[Token], rng: Random) -> list[Marked]:
    """Every bar keeps its length."""
    marked: list[Marked] = []
    for inside, group in groupby(tokens, lambda token: token[0] in IN_A_BAR):
        run = list(group)
        if inside and all(kind in _REDIVIDED for kind, _ in run) and rng.random() < RHYTHM_SHARE:
            marked += _new_rhythm(run, rng)
        else:
            marked += [(token, False) for token in run]
    for index, (token, _) in enumerate(marked):
        if token[0] == "note" and rng.random() < PITCH_SHARE:
            marked[index] = _stray(token, rng), True
    return marked


def _stray(token: Token, rng: Random) -> Token:
    step, alter = token[1]
    near = [(step + move, 0) for move in (-2, -1, 1, 2)]
    near += [(step, other) for other in (-1, 0, 1) if other != alter]
    return "note", rng.choice([pitch for pitch in near if pitch in _PITCHES] or [token[1]])


def _new_rhythm(bar: list[Token], rng: Random) -> Iterator[Marked]:
    """The time of a few neighbouring notes, divided anew."""
    notes: list[tuple[list[Token], int, Token]] = []  # each with its chord and its length
    chord, length = list[Token](), 0
    for token in bar:
        if token[0] == "length":
            length = token[1]
        elif token[0] in ("chord", "bass"):
            chord.append(token)
        else:
            notes.append((chord, length, token))
            chord = []
    if not notes:  # the chords of a harmonised bar
        yield from ((token, False) for token in bar)
        return
    start = rng.randrange(len(notes))
    old = notes[start : start + rng.randint(1, 5)]
    left, shortest = sum(note[1] for note in old), min(note[1] for note in old)
    unit = shortest if shortest < 12 else 12 if shortest < 48 else 24
    new: list[tuple[list[Token], int, Token]] = []
    while left:
        fitting = [n for n in LENGTHS if n <= left and n % unit == 0] or [split_length(left)[0]]
        repeats = new and new[-1][1] <= left and rng.random() < 0.3
        length = new[-1][1] if repeats else rng.choice(fitting)
        chord, _, token = old[len(new)] if len(new) < len(old) else ([], 0, rng.choice(old)[2])
        new.append((chord, length, token))
        left -= length
    notes[start : start + len(old)] = new
    current = 0
    for index, (chord, length, token) in enumerate(notes):
        altered = start <= index < start + len(new)
        change: list[Token] = [("length", length)] if length != current else []
        yield from ((each, altered) for each in (*chord, *change, token))
        current = length
