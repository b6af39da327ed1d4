"""A written tune, kept as the ABC text that it came in."""

import re
from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ..converting import abc
from ..converting.interval import check_tune_range
from ..core.abc_book import Source, excerpt, split_book
from ..core.abc_form import parts_of
from ..core.abc_reader import read_tune
from ..core.abc_score import Tune, bar_numbers, clef_octaves, played_bars
from ..core.abc_voice import SYMBOL
from ..core.midi_performance import Performance
from ..core.theory import Chord, Key, Meter, MusicError
from ..files import not_music
from ..rendering.engraving import engrave
from ..rendering.pacing import opening_tempo
from ..rendering.playing import credits_of, perform
from .piece import MUSICXML_SUFFIXES, Piece
from .remarks import unplayed, warnings_for

if TYPE_CHECKING:
    from ..engine.copying import Melody


class WhichTune(MusicError):
    """A book has several tunes, and no one of them was named."""


class WrittenPiece(Piece):
    """Music in notation. All of this follows from `tune`, which a subclass reads from its file."""

    kind = "abc"
    notated = True

    @cached_property
    def performance(self) -> Performance:
        """Repeats are unfolded, and chord symbols played."""
        return perform(self.tune)

    @property
    def title(self) -> str:
        return self.tune.title

    @property
    def bars(self) -> int:
        return bar_numbers(played_bars(self.tune.bars, self.tune.order))[-1]

    @property
    def written_bars(self) -> int:
        return bar_numbers(self.tune.bars)[-1]

    @property
    def key(self) -> Key:
        return self.tune.bars[0].key

    @property
    def meters(self) -> list[Meter]:
        return list(dict.fromkeys(bar.meter or Meter() for bar in self.tune.bars))

    @property
    def tempo(self) -> float:
        return opening_tempo(self.tune) / float(self.meters[0].pulse)

    @cached_property
    def plan(self) -> Any:
        """A tune's, for a melody with at most a second voice. A larger score is an arrangement."""
        from .tune_checks import measure_tune_plan

        voices = self.tune.voices
        if len(voices) > 2 or len(parts_of(self.tune)) < len(voices) or voices[0].is_drums:
            return super().plan
        return measure_tune_plan(self)

    def melodies(self) -> list["Melody"]:
        from ..engine.copying import tune_melody

        return [tune_melody(self.tune.bars, self.tune.order)]

    def left_out(self, suffix: str) -> list[str]:
        return unplayed(self.tune) if suffix.lower() in (".mid", ".midi") else []

    def svg(self) -> str:
        return engraved(self)

    def describe(self) -> str:
        from ..captions.tune import describe_tune, measure_tune
        from ..captions.tune_context import tune_context
        from ..core.abc_normalize import whole_sheet

        sheet = whole_sheet(self.tune)
        context = tune_context(self.tune, "", {})
        text = describe_tune(measure_tune(sheet, context, bars=self.bars), context)
        voices, parts = len(self.tune.voices), len(parts_of(self.tune))
        if parts < voices:
            return f"{text} It has {voices} voices, in {parts} part{'s' * (parts > 1)}."
        return f"{text} It has {voices} voices." if voices > 1 else text


class TunePiece(WrittenPiece):
    content: str

    @classmethod
    def from_book(cls, text: str, tune: int | str | None = None) -> "TunePiece":
        sources = split_book(text := text.removeprefix("\ufeff"))
        if not re.search(r"(?:^|[\r\n])[ \t]*[KX]:", text):
            _require_notes(sources)
        piece = cls(excerpt(text, sources, _choose(sources, tune)))
        piece.tune  # noqa: B018 (a bad tune fails here, not at first use)
        return piece

    @cached_property
    def tune(self) -> Tune:
        return read_tune(self.content)

    @property
    def abc(self) -> str:
        return self.content

    def _transposed(self, semitones: int) -> Piece:
        check_tune_range(self.tune, semitones)
        return self.with_abc(abc.transposed(self.content, self.tune, semitones))

    def _written_for(self, sounding: int) -> Piece:
        shifts = {
            voice.transpose_in(bar) - 12 * clef_octaves(voice.clef)
            for voice in self.tune.voices
            for bar in voice.bars
        }
        drums = any(voice.is_drums for voice in self.tune.voices)
        if len(shifts) > 1 or drums or re.search(r"MIDI\s+transpose", self.content):
            return super()._written_for(sounding)  # one header cannot say it for all
        check_tune_range(self.tune, semitones := shifts.pop() - sounding)
        return self.with_abc(abc.transposed(self.content, self.tune, semitones, sounding))

    def _with_tempo_scaled(self, factor: float) -> Piece:
        return self.with_abc(abc.with_tempo_scaled(self.content, self.tune, factor))

    @property
    def warnings(self) -> list[str]:
        return warnings_for(self.tune)

    def left_out(self, suffix: str) -> list[str]:
        remarks = re.search(
            r"(?m)^%(?!abc|%(?:MIDI|score|staves|percmap|abc-copyright))", self.content
        )
        if remarks and suffix.lower() in MUSICXML_SUFFIXES:
            return ["ABC comments and layout directives"]
        return super().left_out(suffix)


def engraved(piece: Piece, width: int | None = None) -> str:
    # Verovio sets a title well by itself, but overprints long credits, and drops a footer.
    fields, musicxml = piece.tune.fields, piece.musicxml()
    titles = re.search("<(work|movement)-title", musicxml) is not None
    below = [*fields.get("T", [])[2 * titles :], *fields.get("W", [])]
    below += dict.fromkeys([*credits_of(piece.tune), piece.tune.rights])
    return engrave(re.sub(r"(?s)<credit[ >].{0,20000}?</credit>", "", musicxml), below, width)


def _require_notes(sources: list[Source]) -> None:
    """With no header to show that it is ABC, text must be nothing but music code."""
    music = re.sub(r"(?m)^\s*[A-Za-z]:.*|%.*", "", "\n".join(source.text for source in sources))
    barred = " ".join(line for line in music.splitlines() if "|" in line)
    words = re.findall(r"[^\s|:/\[\].-]+", barred)
    if words and sum(Chord.parse(word) is not None for word in words) >= 0.8 * len(words):
        raise not_music("a chord chart")
    symbols = Counter(match.lastgroup for match in SYMBOL.finditer(music))
    if symbols["other"] > symbols["note"] // 20:
        raise not_music()


def _choose(sources: list[Source], tune: int | str | None) -> Source:
    if not sources:
        raise not_music()
    chosen, wanted = sources, str(tune).strip().casefold()
    if tune is not None:
        chosen = [
            s for s in sources if wanted.isdigit() and s.number.lstrip("0") == wanted.lstrip("0")
        ]
        chosen = chosen or [s for s in sources if s.title.casefold() == wanted]
        chosen = chosen or [
            s for s in sources if wanted in s.title.casefold() and not wanted.isdigit()
        ]
    if len(chosen) == 1:
        return chosen[0]
    listing = "; ".join(f"X:{s.number} {s.title}".strip() for s in (chosen or sources)[:8])
    listing += "; ..." * (len(chosen or sources) > 8)
    problem = f"{len(chosen)} tunes" if chosen else f"no tune {tune!r}"
    raise WhichTune(problem, f"choose one by number or title, with --tune or tune= ({listing})")
