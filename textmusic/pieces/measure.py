"""Measuring a finished file against a request. Nothing here trusts the grammar."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from ..core.abc_normalize import loose_sheet
from ..core.abc_score import bar_numbers, played_bars
from ..core.instruments import HAND_PERCUSSION, INSTRUMENTS, PERCUSSION
from ..core.midi_grid import as_written
from ..core.midi_performance import Performance, Track
from ..core.plan_toml import progression_text
from ..core.prompt_pitch import range_text
from ..core.request import Request
from ..core.theory import Chord, Key, pitch_class, spell
from ..midi.reader import instrument_of
from .piece import Piece
from .plan_checks import plan_items
from .report import Item
from .tune_checks import trait_items

KEY_BARS = 8
CHORDS_HEARD = 0.6  # the share of bars whose chord's root must be heard in an arrangement
SAME_STRAIN = 0.7  # the share of equal bars at which an arrangement's strains share a letter

BarNotes = set[tuple[int, int, int]]  # each note's track, onset in the bar, and pitch


def measure(piece: Piece, request: Request) -> list[Item]:
    checks = _WrittenChecks if piece.notated else _PlayedChecks
    unmet = [Item(what, what, reason, False) for what, reason in request.unmet]
    planned = plan_items(piece, request, request.plan) if request.plan else ()
    return [*checks(piece, request).items(), *planned, *trait_items(piece, request.traits), *unmet]


def instruments_of(piece: Piece) -> list[str]:
    """One for each track. A drum track that has only hand percussion is no kit."""
    tracks = piece.performance.tracks
    by_hand = [t.is_drums and {n.pitch for n in t.notes} <= HAND_PERCUSSION for t in tracks]
    names = [
        PERCUSSION if hands else instrument_of(t) for t, hands in zip(tracks, by_hand, strict=True)
    ]
    return [name for name in names if name]


class _Checks:
    """Each check gives an item if the request asks for it. Subclasses say where to look."""

    def __init__(self, piece: Piece, request: Request) -> None:
        self.piece, self.request = piece, request

    def items(self) -> list[Item]:
        checks = (
            self.key,
            self.meter,
            self.tempo,
            self.length,
            self.form,
            self.instruments,
            self.refusals,
            self.pitch_range,
            self.chords,
        )
        return [item for check in checks for item in check()]

    def has_mode(self, modes: Sequence[str]) -> bool:
        raise NotImplementedError

    def counted_beat(self) -> float:
        """The note that the file's tempo counts, in quarters."""
        raise NotImplementedError

    def found_form(self, strains: int) -> str:
        raise NotImplementedError

    def melody_track(self) -> Track:
        raise NotImplementedError

    def chords(self) -> Iterator[Item]:
        raise NotImplementedError

    @property
    def asks_key(self) -> bool:
        return bool(self.request.modes) and not self.request.key_implied

    def key(self) -> Iterator[Item]:
        if not self.asks_key:
            return
        key, tonic, modes = self.piece.key, self.request.tonic, self.request.modes
        asked = modes[0] if tonic is None else f"{spell(tonic)} {modes[0]}"
        tonic_met = tonic is None or pitch_class(key.tonic) == pitch_class(tonic)
        yield Item("key", asked, str(key), tonic_met and self.has_mode(modes))

    def meter(self) -> Iterator[Item]:
        if wanted := self.request.meters:
            found = self.piece.meters
            asked = " or ".join(map(str, wanted))
            yield Item("meter", asked, ", ".join(map(str, found)), set(found) <= set(wanted))

    def tempo(self) -> Iterator[Item]:
        if not self.request.tempo:
            return
        low, high = self.request.tempo
        counted = self.counted_beat()
        beat = self.request.beat or counted
        tempos = self.piece.performance.tempos
        tempo = (tempos[-1][1] if tempos else 120) / beat
        # The header holds a whole number of its own beats.
        slack = 0.01 if counted == beat else 0.01 + 0.5 * counted / beat
        asked = f"{low} BPM" if low == high else f"{low} to {high} BPM"
        yield Item("tempo", asked, f"{tempo:.4g} BPM", low - slack <= tempo <= high + slack)

    def length(self) -> Iterator[Item]:
        piece, bars, seconds = self.piece, self.request.bars, self.request.seconds
        if bars:
            yield Item("length", f"{bars} bars", f"{piece.bars} bars", piece.bars == bars)
        elif seconds:
            # Music comes in whole bars, so the nearest bar line is as near as it can get.
            near = abs(piece.seconds - seconds) <= 0.501 * piece.seconds / piece.bars
            yield Item("length", f"{seconds:g} seconds", f"{piece.seconds:.1f} seconds", near)

    def form(self) -> Iterator[Item]:
        if asked := self.request.form:
            found = self.found_form(len(asked))
            yield Item("form", asked, found, found == asked)

    def instruments(self) -> Iterator[Item]:
        if not (wanted := self.request.instruments):
            return
        playing = instruments_of(self.piece)
        spare, met = list(playing), True
        for choices in sorted(wanted, key=len):
            player = next((name for name in spare if name in choices), None)
            if player is None:
                met = False
            else:
                spare.remove(player)
        if spare and not self.request.more_instruments:
            met = False
        asked = ", ".join(_general_name(choices) for choices in wanted)
        yield Item("instruments", asked, ", ".join(playing), met)

    def refusals(self) -> Iterator[Item]:
        if refused := self.request.refused:
            intruders = [name for name in instruments_of(self.piece) if name in refused]
            asked = f"no {', '.join(refused)}"
            found = f"it has {', '.join(intruders)}" if intruders else asked
            yield Item("without", asked, found, not intruders)

    def pitch_range(self) -> Iterator[Item]:
        if self.request.pitch_range:
            low, high = self.request.pitch_range
            pitches = [note.pitch for note in self.melody_track().notes]
            met = low <= min(pitches) and max(pitches) <= high
            yield Item("range", range_text(low, high), range_text(min(pitches), max(pitches)), met)

    def chord_item(self, found: Sequence[Chord | None], needed: float, how: str) -> Item:
        """`found` holds each bar's first chord, of which a share `needed` must have its root."""
        request, tonic = self.request, self.piece.key.tonic
        given = [(chord, request.chords_in(bar, tonic)) for bar, chord in enumerate(found)]
        pairs = [(chord, asked[0]) for chord, asked in given if asked]
        right = sum(pitch_class(a.root) == pitch_class(b.root) for a, b in pairs if a)
        cycle = [request.chords_in(bar, tonic) for bar in range(len(request.chords))]
        measured = f"{how} in {right} of {len(pairs)} bars"
        return Item(
            "chords", progression_text(tuple(cycle)), measured, right >= needed * len(pairs)
        )


class _WrittenChecks(_Checks):
    """Reads the notation."""

    def has_mode(self, modes: Sequence[str]) -> bool:
        return self.piece.key.mode in modes

    def counted_beat(self) -> float:
        return float(self.piece.meters[0].pulse)

    def found_form(self, strains: int) -> str:
        return loose_sheet(self.piece.tune).form

    def melody_track(self) -> Track:
        return self.piece.performance.tracks[0]

    def chords(self) -> Iterator[Item]:
        tune, lead_sheet = self.piece.tune, self.request.lead_sheet
        if lead_sheet is not None:
            count = sum(note.chord is not None for bar in tune.bars for note in bar.notes)
            asked = "chord symbols" if lead_sheet else "no chord symbols"
            yield Item("lead sheet", asked, f"{count} chord symbols", bool(count) == lead_sheet)
        if self.request.chords:
            bars = played_bars(tune.bars, tune.order)
            opening: dict[int, Chord | None] = {}
            for number, bar in zip(bar_numbers(bars), bars, strict=True):
                if number:  # 0 is a pickup
                    opening.setdefault(number, bar.notes[0].chord)
            yield self.chord_item(list(opening.values()), 1, "written")


class _PlayedChecks(_Checks):
    """Estimates from the notes whatever a MIDI file cannot state."""

    def has_mode(self, modes: Sequence[str]) -> bool:
        """A MIDI file can only say major or minor."""
        return any(Key(0, mode).is_minor == self.piece.key.is_minor for mode in modes)

    def counted_beat(self) -> float:
        return 1

    @property
    def has_planned_chords(self) -> bool:
        plan = self.request.plan
        return plan is not None and any(section.chords for section in plan.sections)

    def key(self) -> Iterator[Item]:
        yield from super().key()
        piece = self.piece
        pitched = any(not track.is_drums for track in piece.performance.tracks)
        # A few bars cannot settle a key, and given chords settle it by themselves.
        has_chords = self.request.chords or self.has_planned_chords
        if self.asks_key and pitched and piece.bars >= KEY_BARS and not has_chords:
            key, (heard, _) = piece.key, piece.heard_key
            same_tonic = pitch_class(heard.tonic) == pitch_class(key.tonic)
            same = same_tonic and heard.is_minor == key.is_minor
            yield Item("heard key", str(key), str(key if same else heard), same)

    def found_form(self, strains: int) -> str:
        bars = _bar_notes(as_written(self.piece.performance))
        size = max(len(bars) // strains, 1)
        lettered: list[tuple[str, list[BarNotes]]] = []
        for start in range(0, size * strains, size):
            strain = bars[start : start + size]
            alike = [letter for letter, earlier in lettered if _same_strain(strain, earlier, size)]
            unused = ascii_uppercase[len({letter for letter, _ in lettered})]
            lettered.append((alike[0] if alike else unused, strain))
        return "".join(letter for letter, _ in lettered)

    def melody_track(self) -> Track:
        tracks, named = self.piece.performance.tracks, self.request.range_of
        for track in tracks:
            if named and instrument_of(track) == named:
                return track
        return tracks[self.piece.heard.melody or 0]

    def chords(self) -> Iterator[Item]:
        if self.request.chords and not self.has_planned_chords:
            found = [bar.chords[0] for bar in self.piece.heard.song.bars]
            yield self.chord_item(found, CHORDS_HEARD, "heard")


def _bar_notes(performance: Performance) -> list[BarNotes]:
    lines, _ = performance.bar_lines()
    bars: list[BarNotes] = [set() for _ in lines[1:]]
    for number, track in enumerate(performance.tracks):
        for note in track.notes:
            index = bisect_right(lines, note.start) - 1
            bars[index].add((number, note.start - lines[index], note.pitch))
    return bars


def _same_strain(first: list[BarNotes], second: list[BarNotes], size: int) -> bool:
    """A strain's last bar is free to differ."""
    equal = sum(a == b for a, b in zip(first, second, strict=False))
    return equal >= SAME_STRAIN * (size - 1)


def _general_name(choices: tuple[str, ...]) -> str:
    return choices[0] if len(choices) == 1 else INSTRUMENTS[choices[0]].family
