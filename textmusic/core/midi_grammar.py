"""The grammar of a whole arrangement: a plan, and then its sections, bar by bar."""

from collections.abc import Iterator, Sequence
from itertools import count

from .grammar import Header, Steps
from .instruments import DRUMS, UNPITCHED
from .midi_band import LONG_PIECE, LONGEST_REST
from .midi_bars import BarTask, least_tokens
from .midi_encoding import COUNTDOWN, PREVIEW_BARS, SongVocabulary, Window
from .midi_song import Phrase, Song, SongBar, Span, bar_steps, played_once
from .plan_dynamics import TUNEFUL
from .plan_forms import FORMED_BARS
from .plan_grammar import Planning
from .plan_model import Plan, Section
from .plan_returns import SAME_OPENING, Placed, motif_of, place_sections, return_of
from .plan_swells import swells_of
from .plan_tokens import Cue, section_cues
from .request import Request
from .theory import Chord, Key, MusicError
from .vocabulary import END

LONGEST_ROOT = 4  # bars on end, or half as many where the plan names a moving harmony
SUNG = ("intro", "verse", "pre-chorus", "chorus", "bridge", "outro")  # where there are verses
LONGEST_BREATH = 2  # bars, in a section that has a tune
SINGERS_RANGE = 17  # semitones


class SongGrammar(Planning[Song]):
    """Writes a song that meets `request`. If `endless`, it goes on for as long as it is driven."""

    plan: Plan

    def __init__(
        self,
        vocabulary: SongVocabulary,
        request: Request | None = None,
        context_size: int = 768,
        endless: bool = False,
    ) -> None:
        super().__init__(vocabulary, request, context_size)
        self.endless = endless
        self.cues: list[Cue] = []

    def write(self) -> Steps[Song]:
        request = self.request
        self.endless &= not (
            request.form or (not request.plan and (request.bars or request.seconds))
        )
        self.plan = plan = (request.plan or (yield from self.write_plan())).in_composing_order()
        song, length = self._open(plan), None if self.endless else plan.bars
        if (needed := least_tokens(length or 0, len(song.parts))) > self.budget:
            raise MusicError(
                f"{length} bars of this band need a budget of at least {needed} tokens"
            )
        swells = swells_of(plan)
        for placed in self._sections():
            if self._makes_contrast(placed):
                self.slide(placed.bars.start, end=length, earliest=placed.bars.start - 1)
            self._announce(placed.section)
            for index in placed.bars:
                left = length and length - index
                self.reserve = least_tokens(left or 0, len(song.parts), header=False)
                silent, swell = [b""] * len(song.parts), swells[index % plan.bars]
                song.bars.append(SongBar(plan.meter, self.window.key, (None, None), silent, swell))
                task = self._bar_task(placed, index, left)
                if plan.loop and left:
                    task = self._leading_back(task, index, left)
                yield from self.write_bar(index, task)
        self.put(END)
        return song

    def _open(self, plan: Plan) -> Song:
        """Write the header of the notes."""
        names = [part.instrument for part in plan.parts]
        if unknown := [name for name in names if ("part", name) not in self.vocabulary.ids]:
            raise MusicError(f"this model was trained without {unknown[0]} as a part")
        lead = next((part.instrument for part in plan.parts if part.role == "melody"), None)
        song = Song(names, plan.tempo, [], lead, loop=plan.loop, duet=plan.duet)
        self.set_ranges(names, lead)
        pitched = not set(names) <= set(UNPITCHED)  # drums alone were trained without a key
        self.header = Header(plan.key if pitched else None, plan.meter, plan.tempo)
        self.window = Window(self.vocabulary, song, plan.key or Key())
        self.window.cues = self.cues
        has_intro = plan.sections[0].name == "intro"
        self.window.countdown = COUNTDOWN if plan.bars >= LONG_PIECE else COUNTDOWN // 2
        self.put_ids(
            self.window.header(self.header, "compose", "opening" if has_intro else "section")
        )
        self.put(("body", None))
        self._tell([("loop", None)] * plan.loop + [("duet", None)] * plan.duet)
        self._tell([("arc", plan.traits["arc"])] if "arc" in plan.traits else [])
        return song

    def _tell(self, tokens: Sequence[tuple[str, object]]) -> None:
        """Tokens for whoever decodes the piece. The model does not read them."""
        if self.vocabulary.has_plans:
            self.output += self.vocabulary.encode(tokens)

    def _announce(self, section: Section) -> None:
        self.window.song.sections.append(Span(section.name, section.letter, section.bars))
        self.cues += section_cues(self.vocabulary, self.plan, section)
        self._tell([("section", section.name), ("letter", section.letter)])
        self._tell([("energy", section.energy)] if section.energy else [])

    def _makes_contrast(self, placed: Placed) -> bool:
        """Such a section sees only the bar before it. Shown more, the band would play on alike."""
        plan, earlier = self.plan, self.window.song.sections
        if not earlier or plan.bars < FORMED_BARS or plan.traits.get("layout") == "continuous":
            return False
        before, section = earlier[-1], placed.section
        goes_on = before.name == "intro" or section.name == "outro"
        return not goes_on and before.letter != section.letter and self.task == "compose"

    def _sections(self) -> Iterator[Placed]:
        """An endless piece goes through its form again and again, with new music each time."""
        for start in count(0, self.plan.bars) if self.endless else [0]:
            yield from place_sections(self.plan, start)

    def _bar_task(self, placed: Placed, index: int, left: int | None) -> BarTask:
        plan, song, section = self.plan, self.window.song, placed.section
        offset, closes = index - placed.bars.start, left == 1 and not plan.loop
        parts = range(len(plan.parts))
        resting = [part for part in parts if placed.effort(part) == "rest"]
        task = BarTask(left, fixed=resting, section_start=placed.bars.start)
        owed, fresh = self._owed(placed, index, left), self._fresh(placed, index, closes)
        task = task._replace(owed=owed, fresh=fresh)
        if self.request.holds_to_plan:
            task = task._replace(plan=plan.parts_in(section), traits=plan.held_traits)
            task = task._replace(compass=self._compass(section), motif=self._motif(placed, index))
            task = task._replace(turnaround=self._turns_round(placed, index))
        if section.chords:
            task = task._replace(chords=section.chords[offset % len(section.chords)])
        if not closes and (back := return_of(plan, placed, offset)):
            earlier, kept = song.bars[back.bar], [n for n in back.kept if n not in resting]
            for part in kept:
                song.bars[index].phrases[part] = earlier.phrases[part]
            fixed = [*resting, *kept]
            return task._replace(chords=earlier.chords, loose=not section.chords, fixed=fixed)
        home = closes or bool(self.request.modes) and _is_due_home(song)
        return task._replace(home=home, avoided=self._avoided(offset))

    def _motif(self, placed: Placed, index: int) -> Phrase:
        """A song's tunes answer their own openings. A solo goes its own way."""
        song, lead, name = self.window.song, self.window.song.lead_part, placed.section.name
        is_tune = name in TUNEFUL and name != "solo" and self.plan.bars >= FORMED_BARS
        if lead is None or not is_tune or index == placed.bars[-1]:
            return b""
        tune = [bar.phrases[lead] for bar in song.bars[placed.bars.start : index]]
        return motif_of(tune, bar_steps(self.plan.meter) // 2)

    def _turns_round(self, placed: Placed, index: int) -> bool:
        is_long = self.plan.bars >= FORMED_BARS and len(placed.bars) >= 4
        return is_long and index == placed.bars[-1] and len(self.plan.sections) > 1

    def _compass(self, section: Section) -> tuple[int, int]:
        """Sections that would be sung do not widen their tune past a singer's range."""
        song, lead = self.window.song, self.window.song.lead_part
        is_song = any(own.name in ("verse", "chorus") for own in self.plan.sections)
        if not is_song or section.name not in SUNG or lead is None:
            return 0, 127
        sung = (song.bars[b.start : b.stop] for span, b in song.section_bars() if span.name in SUNG)
        pitches = b"".join(bar.phrases[lead][1::4] for bars in sung for bar in bars)
        if not pitches:
            return 0, 127
        room = max(SINGERS_RANGE - (max(pitches) - min(pitches)), 0)
        return min(pitches) - room, max(pitches) + room

    def _owed(self, placed: Placed, index: int, left: int | None) -> list[int]:
        """Everybody opens a section and closes a piece, and the rhythm section keeps going.

        But parts may enter one by one in an introduction, and stop before a new section. In a long
        piece, a counter-line may enter late, and the rhythm section may rest at low energy.
        """
        section, parts = placed.section, self.plan.parts
        playing = [number for number in range(len(parts)) if placed.effort(number) != "rest"]
        if left == 1:
            return playing

        def rested(numbers: list[int], bars: int = 0) -> list[int]:
            return self.owed_parts(numbers, placed.bars.start, index, placed.bars.stop, bars)

        opens, is_short = index == placed.bars.start, self.plan.bars < FORMED_BARS
        owed = rested(playing)
        if section.name in TUNEFUL:
            tune = [n for n in playing if parts[n].role == "melody"]
            owed += tune if opens else rested(tune, 1 if is_short else LONGEST_BREATH)
        backing = [n for n in playing if parts[n].role not in ("drums", "bass", "melody")]
        if len(self.plan.sections) > 1 and not section.chords:
            if index == placed.bars[-1]:
                return owed
            if section.name == "intro":
                return owed + backing[:1]
        if is_short or section.energy != "low" or section.chords:
            owed += [n for n in playing if parts[n].role == "bass" or parts[n].instrument == DRUMS]
        for number in backing:  # a part that the plan speaks of has to be heard
            longest = LONGEST_REST // 2 if is_short else LONGEST_REST
            owed += rested([number], longest // 2 if parts[number].manner else longest)
        if section.chords:  # somebody has to play them
            owed += backing[:2]
        return owed + [
            n for n in backing if opens and (is_short or parts[n].role != "counter-line")
        ]

    def _fresh(self, placed: Placed, index: int, closes: bool) -> list[int]:
        """A new section has a new tune, and the drums leave their pattern to lead into the next.

        A turnaround and a closing bar repeat none before them, since those had other work to do.
        """
        song, offset = self.window.song, index - placed.bars.start
        fills = index == placed.bars[-1] and len(self.plan.sections) > 1
        is_opening = index > offset and offset < SAME_OPENING and not fills
        drums = [part for part, name in enumerate(song.parts) if name == DRUMS]
        pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
        is_new = is_opening or closes or self._turns_round(placed, index)
        return (drums if fills else []) + (pitched if is_new else [])

    def _avoided(self, offset: int) -> list[Chord]:
        """A root that has lasted too long, and the one that the section before opened on."""
        harmony = self.plan.traits.get("harmony")
        if harmony == "one chord":
            return []
        longest = LONGEST_ROOT // 2 if harmony else LONGEST_ROOT
        recent = [
            chord
            for bar in self.window.song.bars[-1 - longest : -1]
            for chord in bar.chords
            if chord
        ]
        is_stale = len(recent) == 2 * longest and len({chord.root for chord in recent}) == 1
        stale = recent[:1] if is_stale and self.request.holds_to_plan else []
        return stale + ([] if offset else self._last_opening())

    def _last_opening(self) -> list[Chord]:
        song = self.window.song
        if len(song.sections) < 2:
            return []
        before, coming = song.sections[-2:]
        chord = song.bars[-1 - before.bars].chords[0]
        may_share = before.name == "intro" or coming.name == "outro"
        return [chord] if chord and not may_share else []

    def _leading_back(self, task: BarTask, index: int, left: int) -> BarTask:
        """A loop has no ending. Its last bars are written as a gap before its first ones."""
        start = played_once([Span(s.name, s.letter, s.bars) for s in self.plan.sections])
        gap = min(PREVIEW_BARS, (self.plan.bars - start) // 2)
        if left == gap:
            self.task, self.preview = "infill", self.window.preview(start, None, bars=gap)
            self.slide(index)
        return task._replace(left=None, gap=left if left <= gap else None)


def _is_due_home(song: Song) -> bool:
    """Whether the last bar of `song` has to open on the tonic, for a stated key to be heard.

    The first bar does, and a four-bar phrase does after one that never touched it.
    """
    *bars, coming = song.bars
    roots = {chord.root % 12 for bar in bars[-4:] for chord in bar.chords if chord}
    return len(bars) % 4 == 0 and coming.key.tonic % 12 not in roots
