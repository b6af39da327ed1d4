"""The slurs, grace notes and signs that a tune model can write, as tokens after their note."""

from collections.abc import Sequence

from .abc_score import Bar, Note
from .theory import Key, Pitch
from .vocabulary import Token

# Grace notes, in steps of the scale from their note. These are 96% of the transcriptions'.
GRACES = ((1,), (-1,), (-2, -1), (2, 1), (0, 1), (-2,), (2,), (3,), (-3, -2, -1), (1, 0, -1))
SIGNS = ("trill", "roll", "turn", "mordent", "pralltriller")
LONGEST_SLUR = 12  # notes. A longer one marks a phrase, or was never closed.

SLUR: Token = ("slur", None)  # from the note before
STACCATO: Token = ("staccato", None)
ORNAMENT_KINDS: tuple[str, ...] = ("slur", "grace", "sign", "staccato")  # in order, after a note
ORNAMENT_TOKENS: list[Token] = [
    SLUR,
    *(("grace", steps) for steps in GRACES),
    *(("sign", sign) for sign in SIGNS),
    STACCATO,
]


def ornament_tokens(note: Note, slurred: bool) -> list[Token]:
    tokens = [SLUR] * slurred
    if note.graces:
        steps = tuple(grace.step - max(note.pitches).step for grace in note.graces)
        tokens.append(("grace", steps if steps in GRACES else (1 if steps[-1] >= 0 else -1,)))
    tokens += [("sign", mark) for mark in note.marks if mark in SIGNS][:1]
    return tokens + [STACCATO] * ("staccato" in note.marks)


def is_ornamented(note: Note) -> bool:
    return bool(note.graces) or any(mark in SIGNS for mark in note.marks)


def slurred_notes(bars: Sequence[Bar]) -> list[Note]:
    """Those that a slur joins to the note before."""
    joined: list[Note] = []
    under: list[Note] = []  # the notes of the open slur
    depth = 0
    for note in (note for bar in bars for note in bar.notes):
        depth += note.slurs_opened
        under += [note] if depth else []
        depth = max(depth - note.slurs_closed, 0)
        if not depth or len(under) > LONGEST_SLUR:
            if not depth and all(each.pitches for each in under):
                joined += under[1:]
            under, depth = [], 0
    return joined


def add_slur(before: Note, note: Note) -> None:
    """Join two notes, under the slur that ends on the first if there is one."""
    if before.slurs_closed:
        before.slurs_closed = 0
    else:
        before.slurs_opened = 1
    note.slurs_closed = 1


def tidy_slurs(bars: Sequence[Bar]) -> None:
    """Leave only short slurs that open and close within `bars`, with none inside another."""
    joined = set(map(id, slurred_notes(bars)))
    notes = [note for bar in bars for note in bar.notes]
    for index, note in enumerate(notes):
        note.slurs_opened = note.slurs_closed = 0
        if id(note) in joined:
            add_slur(notes[index - 1], note)


def scale_pitch(step: int, key: Key, near: Sequence[Note]) -> Pitch:
    """The pitch on a stave step, with the accidental that the notes `near` it last gave it."""
    heard = (pitch for note in reversed(near) for pitch in note.pitches)
    usual = key.alters[step % 7]
    return Pitch(step, next((p.alter for p in heard if (p.step - step) % 7 == 0), usual))
