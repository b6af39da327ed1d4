"""Several takes of one edit, and edits whose prompt turns out to be an instruction."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, Unpack

from ..core.theory import MusicError
from ..edits.parts import Parts
from ..pieces.piece import Piece
from ..revising.reading import Change, is_pattern
from .editing import first_and_last
from .options import EditOptions
from .revising import Reviser, stated_options

MOST_VARIATIONS = 64
EDIT_NAMES: tuple[str, ...] = ("revise", "extend", "infill", "harmonize", "accompany", "restyle")
EDIT_NAMES += ("ornament", "second_voice", "vary")

# Changes that are made to the notes as they stand, and so come after new ones are written.
_TOUCHES = ("louder", "softer", "higher", "lower", "shorter", "longer", "thicker", "thinner")
_WAYS = ("busier", "sparser", "more energy", "less energy", *_TOUCHES)
_COMPARES = r"\b(?:\w{3,}er|more|less|too|up|down|simplify)\b"


class Varier(Reviser):
    """A plan can say "busy", but "busier" means something only beside the old notes."""

    def extend(
        self,
        piece: Piece,
        bars: int | None = None,
        prompt: str = "",
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Add `bars` bars (8 unless the prompt says), after finishing an incomplete last bar."""
        if not (changes := self._instructed(piece, prompt, options, _WAYS)):
            return super().extend(piece, bars, prompt, **options)
        longer = super().extend(piece, bars, **options)
        options["seed"] = longer.report.seed
        result = self._follow(longer, prompt, changes, (piece.bars + 1, longer.bars), None, options)
        result.report.items[:0] = longer.report.items
        return result

    def infill(
        self,
        piece: Piece,
        bars: int | tuple[int, int] | str,
        prompt: str = "",
        parts: Parts | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Rewrite a tune's melody, or a band's `parts`.

        Args:
            bars: Counted from 1 and inclusive, or a MIDI piece's section, such as "last chorus".
        """
        if not (changes := self._instructed(piece, prompt, options, _WAYS)):
            return super().infill(piece, bars, prompt, parts, **options)
        first = [replace(own, intent="rewrite") for own in changes if own.intent in _TOUCHES]
        span = first_and_last(piece, bars)
        return self._follow(piece, prompt, first + changes, span, parts, options)

    def restyle(
        self,
        piece: Piece,
        prompt: str = "",
        melody: str | int | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Keep the melody and the harmony, and write a new band. `melody` names its track."""
        if changes := self._instructed(piece, prompt, options, ("swap", *_WAYS), of_a_part=True):
            return self._follow(piece, prompt, changes, None, None, options)
        return super().restyle(piece, prompt, melody, **options)

    def variations(
        self, count: int, edit: str, piece: Piece, *arguments: Any, **options: Any
    ) -> list[Piece]:
        """`count` results of one edit, each unlike those before it. Take n has the seed `seed + n`.

        An edit with only one result, such as a transposition, gives that one.

        Args:
            edit: The name of the method that is given `piece` and the other arguments.
        """
        if edit not in EDIT_NAMES:
            raise MusicError(f"no edit {edit!r}: choose from {', '.join(EDIT_NAMES)}")
        if not (isinstance(count, int) and 1 <= count <= MOST_VARIATIONS):
            raise MusicError(f"the number of variations must be from 1 to {MOST_VARIATIONS}")
        takes: list[Piece] = []
        while len(takes) < count:
            seed = (takes[0].report.seed or 0) + len(takes) if takes else options.get("seed")
            editor = Varier(self.models, unlike=takes[:])
            take = getattr(editor, edit)(piece, *arguments, **(options | {"seed": seed}))
            if take in takes:
                found = "one result" if len(takes) == 1 else f"{len(takes)} different results"
                takes[-1].report.notes.append(f"this edit has only {found}")
                break
            takes.append(take)
        return takes

    def _instructed(
        self,
        piece: Piece,
        prompt: str,
        options: EditOptions,
        intents: Collection[str],
        of_a_part: bool = False,
    ) -> list[Change]:
        """The changes that a prompt asks for, if it plainly asks for no other kind."""
        if piece.notated or not prompt or stated_options(options):
            return []
        reader = self._reader(piece, has_bars=not of_a_part)
        try:
            changes = reader.read(prompt)
        except MusicError:
            return []

        def is_plain(change: Change) -> bool:
            clause = change.clause
            if not change.is_request or (of_a_part and not clause.mentions):
                return False
            if change.intent == "swap":
                return "swap" in intents and len(clause.mentions) > 1
            if reader.lacks(clause):
                return False
            if is_pattern(change.intent):
                return not of_a_part and len(clause.mentions) < 2
            return change.intent in intents and bool(clause.has(_COMPARES))

        return changes if all(map(is_plain, changes)) else []
