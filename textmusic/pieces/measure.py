"""Measuring a finished piece against a request. Nothing here trusts the grammar."""

from bisect import bisect_right
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from ..core.abc_normalize import loose_sheet
from ..core.abc_score import Bar, played_bars
from ..core.instruments import INSTRUMENTS
from ..core.request import Request
from ..core.theory import Chord, Key, Meter, Pitch, pitch_class, spell
from .report import Item

if TYPE_CHECKING:
    from .piece import Piece

KEY_BARS = 8
CHORDS_HEARD = 0.6  # the share of bars whose chord's root must be heard in an arrangement
SAME_STRAIN = 0.7  # the share of equal bars at which an arrangement's strains share a letter


def bar_numbers(bars: list[Bar]) -> list[int]:
    """Each bar's number. An opening pickup is 0; a later one belongs to the bar it completes."""
    numbers, room = list[int](), Fraction()
    for index, bar in enumerate(bars):
        missing = (bar.meter.quarters - bar.length) if bar.meter else Fraction()
        pickup = missing > 0 and (bar.length <= room or (not index and len(bars) > 1))
        numbers.append((numbers[-1] if index else 0) + (not pickup))
        room = Fraction() if pickup else missing
    return numbers


def count_bars(piece: "Piece") -> int:
    if piece.kind == "midi":
        return len(piece.performance.bar_lines()[1])
    return bar_numbers(played_bars(piece.tune.bars, piece.tune.order))[-1]


def instruments_of(piece: "Piece") -> list[str]:
    from ..midi.reader import instrument_of

    return [name for track in piece.performance.tracks if (name := instrument_of(track))]


def written_key(piece: "Piece") -> Key:
    if piece.kind == "abc":
        return piece.tune.bars[0].key
    return piece.performance.keys[0][1] if piece.performance.keys else piece.heard.song.bars[0].key


def meters_of(piece: "Piece") -> list[Meter]:
    if piece.kind == "abc":
        return list(dict.fromkeys(bar.meter or Meter() for bar in piece.tune.bars))
    return list(dict.fromkeys(piece.performance.bar_lines()[1]))


def measure(piece: "Piece", request: Request) -> list[Item]:
    checks = (_key, _meter, _tempo, _length, _form, _instruments, _range, _chords)
    items = [item for check in checks for item in check(piece, request)]
    return items + [Item(what, what, reason, False) for what, reason in request.unmet]


def _key(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.modes and not request.key_implied:
        key = written_key(piece)
        # A MIDI file can only say major or minor.
        thirds = [Key(0, mode).is_minor for mode in request.modes]
        mode_met = key.mode in request.modes if piece.kind == "abc" else key.is_minor in thirds
        tonic = "" if request.tonic is None else f"{spell(request.tonic)} "
        tonic_met = request.tonic is None or pitch_class(key.tonic) == pitch_class(request.tonic)
        yield Item("key", tonic + request.modes[0], str(key), mode_met and tonic_met)
        pitched = [track for track in piece.performance.tracks if not track.is_drums]
        # A few bars cannot settle a key, and given chords settle it by themselves.
        if piece.kind == "midi" and pitched and piece.bars >= KEY_BARS and not request.chords:
            heard, _ = piece.heard_key
            same = (
                pitch_class(heard.tonic) == pitch_class(key.tonic)
                and heard.is_minor == key.is_minor
            )
            yield Item("heard key", str(key), str(key if same else heard), same)


def _meter(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.meters:
        meters = meters_of(piece)
        asked = " or ".join(map(str, request.meters))
        yield Item("meter", asked, ", ".join(map(str, meters)), set(meters) <= set(request.meters))


def _tempo(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.tempo:
        counted = float(meters_of(piece)[0].pulse) if piece.kind == "abc" else 1
        beat, (low, high) = request.beat or counted, request.tempo
        tempo = piece.performance.tempos[-1][1] / beat if piece.performance.tempos else 120 / beat
        slack = 0.01 + 0.5 * counted / beat * (counted != beat)  # the header holds whole numbers
        asked = f"{low} BPM" if low == high else f"{low} to {high} BPM"
        yield Item("tempo", asked, f"{tempo:.4g} BPM", low - slack <= tempo <= high + slack)


def _length(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.bars:
        yield Item(
            "length", f"{request.bars} bars", f"{piece.bars} bars", piece.bars == request.bars
        )
    elif request.seconds:
        # Music comes in whole bars, so the nearest bar line is as near as it can get.
        near = abs(piece.seconds - request.seconds) <= 0.501 * piece.seconds / piece.bars
        yield Item("length", f"{request.seconds:g} seconds", f"{piece.seconds:.1f} seconds", near)


def _form(piece: "Piece", request: Request) -> Iterator[Item]:
    if not request.form:
        return
    if piece.kind == "abc":
        form = loose_sheet(piece.tune).form
    else:
        lines, _ = piece.performance.bar_lines()
        bars = [set[tuple[int, ...]]() for _ in lines[1:]]
        for number, track in enumerate(piece.performance.tracks):
            for note in track.notes:
                index = bisect_right(lines, note.start) - 1
                bars[index].add((number, note.start - lines[index], note.pitch))
        size = max(len(bars) // len(request.form), 1)
        form, strains = (
            "",
            [bars[start : start + size] for start in range(0, size * len(request.form), size)],
        )
        for strain in strains:
            alike = (
                sum(a == b for a, b in zip(strain, other, strict=False)) >= SAME_STRAIN * (size - 1)
                for other in strains
            )
            form += next(
                (letter for letter, same in zip(form, alike, strict=False) if same),
                chr(65 + len(set(form))),
            )
    yield Item("form", request.form, form, form == request.form)


def _instruments(piece: "Piece", request: Request) -> Iterator[Item]:
    if not (request.instruments or request.refused):
        return
    playing = instruments_of(piece)
    measured = ", ".join(dict.fromkeys(playing))
    if request.instruments:
        spare, met = playing[:], True
        for options in sorted(request.instruments, key=len):
            player = next((name for name in spare if name in options), None)
            met = met and player is not None
            spare.remove(player) if player else None
        asked = ", ".join(_general_name(options) for options in request.instruments)
        yield Item("instruments", asked, measured, met and (request.more_instruments or not spare))
    if request.refused:
        intruders = [name for name in playing if name in request.refused]
        without = f"no {', '.join(request.refused)}"
        yield Item(
            "without",
            without,
            f"it has {', '.join(intruders)}" if intruders else without,
            not intruders,
        )


def _general_name(options: tuple[str, ...]) -> str:
    return options[0] if len(options) == 1 else INSTRUMENTS[options[0]].family


def _range(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.pitch_range:
        tracks, (low, high) = piece.performance.tracks, request.pitch_range
        track = tracks[0]
        if piece.kind == "midi":
            named = [
                t
                for t, name in zip(tracks, instruments_of(piece), strict=False)
                if name == request.range_of
            ]
            track = named[0] if named else tracks[piece.heard.melody or 0]
        pitches = [note.pitch for note in track.notes]
        spans = [(low, high), (min(pitches), max(pitches))]
        asked, found = (
            " to ".join(Pitch.from_midi(pitch).name for pitch in span) for span in spans
        )
        yield Item("range", asked, found, low <= min(pitches) and max(pitches) <= high)


def _chords(piece: "Piece", request: Request) -> Iterator[Item]:
    if request.lead_sheet is not None and piece.kind == "abc":
        count = sum(note.chord is not None for bar in piece.tune.bars for note in bar.notes)
        asked = "chord symbols" if request.lead_sheet else "no chord symbols"
        yield Item("lead sheet", asked, f"{count} chord symbols", bool(count) == request.lead_sheet)
    if not request.chords:
        return
    tonic, found = written_key(piece).tonic, list[Chord | None]()
    if piece.kind == "abc":
        bars = played_bars(piece.tune.bars, piece.tune.order)
        firsts = dict(zip(reversed(bar_numbers(bars)), reversed(bars), strict=True))
        found = [firsts[number].notes[0].chord for number in sorted(firsts) if number]
    else:
        found = [bar.chords[0] for bar in piece.heard.song.bars]
    wanted = [request.chords_in(index, tonic)[0] for index in range(len(found))]
    right = sum(
        bool(a and pitch_class(a.root) == pitch_class(b.root))
        for a, b in zip(found, wanted, strict=True)
    )
    asked = " | ".join(
        " ".join(map(str, request.chords_in(bar, tonic))) for bar in range(len(request.chords))
    )
    needed, how = (1, "written") if piece.kind == "abc" else (CHORDS_HEARD, "heard")
    yield Item(
        "chords", asked, f"{how} in {right} of {len(found)} bars", right >= needed * len(found)
    )
