"""A MusicXML score as a tune: a voice for each line of each part, and a bar for each measure."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate, pairwise, zip_longest
from statistics import mode
from xml.etree.ElementTree import Element

from ..core.abc_form import melody_rank, share_form
from ..core.abc_jumps import Jump
from ..core.abc_score import (
    Bar,
    Note,
    Tune,
    Voice,
    check_crowding,
    check_divisions,
    clef_octaves,
    group_tuplets,
    split_strains,
)
from ..core.limits import MAX_BARS, MAX_BARS_IN_ALL, MAX_VOICES
from ..core.theory import Chord, Meter, MusicError, Pitch
from .credits import read_credits
from .document import parse, reading_values, score_text
from .markings import Marking
from .names import HAIRPINS
from .part_reader import Measure, PartReader, Stem
from .timing import ZERO


@dataclass
class Line:
    """A voice, and what it was read from."""

    voice: Voice
    part: Element
    label: str  # the text of its notes' <voice>
    staff: str
    stems: dict[int, list[Stem]]  # by the index of their measure


def read_musicxml(data: bytes) -> Tune:
    return read_score(parse(score_text(data)))[0]


def read_score(root: Element) -> tuple[Tune, list[Line]]:
    """The tune, and a line for each of its voices."""
    with reading_values():
        return _read_score(root)


def _read_score(root: Element) -> tuple[Tune, list[Line]]:
    parts = [part for part in root.iterfind("part") if part.find("measure") is not None]
    count = max((len(part.findall("measure")) for part in parts), default=0)
    _check_size(len(parts), count)
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    readers = [PartReader(part, listed.get(part.get("id"), Element(""))) for part in parts]
    measures = [measure for reader in readers for measure in reader.measures]
    check_divisions(t for m in measures for stem in m.stems for t in (stem.start, stem.end))
    check_divisions(measure.skipped_to for measure in measures)
    lengths = _lengths(list(zip_longest(*(reader.measures for reader in readers))))
    lines: list[Line] = []
    for index, reader in enumerate(readers):
        own = _lines(reader, index)
        _check_size(len(lines) + len(own), count)
        _fill(own, reader.measures, lengths)
        lines += own
    if not any(_sounds(line.stems) for line in lines):
        raise MusicError("no notes")
    melody = min(lines, key=lambda line: (not _sounds(line.stems), melody_rank(line.voice)))
    lines.sort(key=lambda line: line is not melody)
    melody.voice.bars[0].tempo = next(
        filter(None, (line.voice.bars[0].tempo for line in lines)), None
    )
    tune = Tune([line.voice for line in lines])
    read_credits(root, tune)
    _settle_form(tune, readers)
    tune.check_length()
    return tune, lines


def _check_size(voices: int, bars: int) -> None:
    if bars > MAX_BARS:
        raise MusicError(f"too long: over {MAX_BARS:,} bars")
    if voices > MAX_VOICES:
        raise MusicError(f"too many voices: the limit is {MAX_VOICES}")
    if voices * bars > MAX_BARS_IN_ALL:
        raise MusicError(f"too long: over {MAX_BARS_IN_ALL:,} bars in all voices")


def _sounds(stems: dict[int, list[Stem]]) -> bool:
    return any(stem.note.pitches for bar in stems.values() for stem in bar)


def _lengths(columns: list[tuple[Measure | None, ...]]) -> list[Fraction]:
    """Some programs fill up the pieces of a split bar with silence that is not printed."""
    shown, filled, full = zip(*map(_extents, columns), strict=True) if columns else ((), (), ())
    lengths = list(filled)
    for index, column in enumerate(columns):
        partners = [shown[index - 1], shown[(index + 1) % len(shown)]]
        if any(measure and (measure.bar.repeats or measure.bar.double) for measure in column):
            partners.append(shown[0])  # it leads back to the opening pickup
        if (
            len(shown) > 1
            and 0 < shown[index] < full[index]
            and full[index] - shown[index] in partners
        ):
            lengths[index] = shown[index]
    return lengths


def _extents(column: tuple[Measure | None, ...]) -> tuple[Fraction, Fraction, Fraction]:
    """How far a bar's printed notes go in any part; how far with unseen rests; and its meter.

    Rests alone do not make it overfull, and a whole-bar rest does not fill up a pickup.
    """
    measures = [measure for measure in column if measure]
    full = (measures[0].bar.meter or Meter()).quarters
    sounding = resting = whole_bar = unseen = ZERO
    for measure in measures:
        playing = {stem.voice for stem in measure.stems if stem.note.pitches}
        for stem in measure.stems:
            if stem.voice not in playing and not stem.start:
                whole_bar = max(whole_bar, stem.end)
            elif stem.note.hidden:
                unseen = max(unseen, stem.end)
            elif stem.voice in playing:
                sounding = max(sounding, stem.end)
            else:
                resting = max(resting, stem.end)
        unseen = max(unseen, measure.skipped_to if playing else ZERO)
    shown = max(sounding, min(resting if sounding else max(resting, whole_bar), full))
    return shown, max(shown, min(unseen, full)) or full, full


def _lines(reader: PartReader, part: int) -> list[Line]:
    """Some programs give one number to a voice on each stave, or to notes that overlap."""
    runs = ({(stem.voice, stem.run) for stem in measure.stems} for measure in reader.measures)
    reused = {voice for each in runs for voice, n in Counter(v for v, _ in each).items() if n > 1}
    lanes: dict[tuple[str, str, int], dict[int, list[Stem]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for index, measure in enumerate(reader.measures):
        for stem in measure.stems:
            for layer in range(MAX_VOICES + 1):
                stems = lanes[stem.voice, stem.run * (stem.voice in reused), layer][index]
                if not stems or stems[-1].end <= stem.start:
                    stems.append(stem)
                    break
            _check_size(len(lanes), 0)
    homes = {key: _home_stave(lane) for key, lane in lanes.items()}

    def top_down(key: tuple[str, str, int]) -> tuple[str, bool, str, int]:
        label, _, layer = key
        return homes[key].zfill(3), not _sounds(lanes[key]), label.zfill(3), layer

    found = [(key[0], homes[key], lanes[key]) for key in sorted(lanes, key=top_down)]
    lines: list[Line] = []
    staves: dict[str, int] = {}
    for label, staff, lane in found or [("1", "1", {})]:
        if staff not in staves or _sounds(lane):
            voice = Voice([], reader.name, program=reader.program, is_drums=reader.is_drums)
            voice.stave = part, staves.setdefault(staff, len(staves))
            lines.append(Line(voice, reader.part, label, staff, dict(lane)))
    return lines


def _home_stave(lane: dict[int, list[Stem]]) -> str:
    return mode(stem.staff for stems in lane.values() for stem in stems)


def _fill(lines: list[Line], measures: list[Measure], lengths: list[Fraction]) -> None:
    """Give the voices of one part their bars."""
    firsts = {line.staff: line for line in reversed(lines)}
    last = measures[-1].bar
    absent = Measure(Bar([], last.key, last.meter, transpose=last.transpose))
    carried: list[Marking] = []
    for index, length in enumerate(lengths):
        measure = measures[index] if index < len(measures) else absent
        for line in lines:
            notes = _notes(line.stems.get(index, []), length, firsts[line.staff] is not line)
            line.voice.bars.append(replace(measure.bar, notes=notes, overlays=[]))
        top = lines[0].voice.bars[-1].notes
        for time, chord in _spread(measure.chords[:64], top):
            _place_chord(top, time, chord)
        carried = _place_markings([*carried, *measure.markings], lines, length)
    for line in lines:
        _settle_clef(line.voice)


def _notes(stems: list[Stem], length: Fraction, unseen: bool) -> list[Note]:
    """Exactly `length` of them, with rests in the gaps."""
    notes, time = [], ZERO
    for stem in stems:
        if stem.start >= length:
            break
        if stem.start != time:
            notes.append(Note((), stem.start - time, hidden=True))
        notes.append(stem.note)
        if (time := stem.end) > length:
            notes[-1], time = replace(stem.note, length=length - stem.start), length
    if time < length:
        notes.append(Note((), length - time, hidden=unseen or bool(notes)))
    group_tuplets(notes)
    return notes


def _spread(chords: list[tuple[Fraction, Chord]], line: list[Note]) -> list[tuple[Fraction, Chord]]:
    """Some programs put all the chords over a long note at its start. They share it, in turn."""
    if not chords:
        return []
    at: dict[Fraction, list[Chord]] = defaultdict(list)
    for time, chord in dict.fromkeys(chords):
        at[time].append(chord)
    edges = sorted({*at, *accumulate(note.length for note in line)})
    spread = []
    for time, stop in pairwise([*edges, edges[-1]]):
        count = len(at[time])
        share = (stop - time) / max(count, 1)
        step = share // 1 or Fraction(share * 2 // 1, 2)  # in whole beats, if there are enough
        spread += [(time + step * index, chord) for index, chord in enumerate(at[time])]
    return spread


def _place_chord(line: list[Note], at: Fraction, chord: Chord) -> None:
    """Put a chord symbol on the note at `at`, splitting a note that is held through it."""
    time = ZERO
    for index, note in enumerate(line):
        head, tail = at - time, time + note.length - at
        if head > 0 < tail and note.ratio == 1 and head.denominator in (1, 2):
            held = Note(note.pitches, tail, tied=note.tied, chord=chord, hidden=note.hidden)
            line[index : index + 1] = [replace(note, length=head, tied=note.pitches), held]
            return
        if head <= 0 or index + 1 == len(line):
            note.words += (f"({chord})",) if note.chord not in (None, chord) else ()
            note.chord = note.chord or chord
            return
        time += note.length


def _place_markings(markings: list[Marking], lines: list[Line], length: Fraction) -> list[Marking]:
    """Put each on the next note of its stave, in the last bar. Gives those for the next bar."""
    if not markings:
        return []
    bars = [line.voice.bars[-1] for line in lines]
    onsets = [[ZERO, *accumulate(note.length for note in bar.notes)] for bar in bars]
    carried = []
    for marking in markings:
        stave = [n for n, line in enumerate(lines) if line.staff == marking.staff] or [0]
        time = min(marking.time, length)
        # Both ends of a hairpin must be in one voice. A tempo may be on any stave.
        voices = stave[:1] if marking.clef or set(marking.marks) & set(HAIRPINS) else stave
        voices = [*voices, *range(len(lines))] if marking.tempo else voices
        voice = min(voices, key=lambda n: onsets[n][bisect_left(onsets[n], time)])
        bar, place = bars[voice], bisect_left(onsets[voice], time)
        if place == len(bar.notes) and (marking.tempo or marking.clef):
            carried.append(Marking(ZERO, marking.staff, tempo=marking.tempo, clef=marking.clef))
        elif marking.tempo:
            (bar.notes[place] if place else bar).tempo = marking.tempo
        for other in stave if marking.clef and place < len(bar.notes) else ():
            sounding = bisect_right(onsets[other], time) - 1
            bars[other].notes[sounding].clef = marking.clef
        holder = bar.notes[place] if place < len(bar.notes) else bar
        holder.marks += marking.marks
        holder.words += marking.words
        check_crowding(holder.marks, holder.words)
    return carried


def _settle_clef(voice: Voice) -> None:
    """Take the opening clef and transposition as the voice's, and keep only their changes."""
    clefs = {note.clef for note in voice.notes() if note.clef}
    octaves = clef_octaves(next(iter(clefs))) if len(clefs) == 1 and not voice.is_drums else 0
    current = ""
    for note in voice.notes():
        clef = note.clef if octaves else note.clef.rstrip("+-8")
        note.clef = clef if current and clef != current and not voice.is_drums else ""
        if not current:
            voice.clef = clef or "treble"
        current = clef or current or voice.clef
    octaves = clef_octaves(voice.clef)
    for note in voice.notes() if octaves else ():
        note.pitches, note.tied, note.graces = (
            tuple(Pitch(pitch.step - 7 * octaves, pitch.alter) for pitch in group)
            for group in (note.pitches, note.tied, note.graces)
        )
    shifts = [(bar.transpose or 0) + 12 * octaves for bar in voice.bars]
    voice.transpose = 0 if voice.is_drums else shifts[0]
    for bar, shift in zip(voice.bars, shifts, strict=True):
        bar.transpose = None if shift == shifts[0] or voice.is_drums else shift


def _settle_form(tune: Tune, readers: list[PartReader]) -> None:
    numbers = [measure.get("number") for measure in readers[0].part.iterfind("measure")]
    for index, (before, number) in enumerate(pairwise(numbers), 1):
        if number in ("0", "1") and before not in ("0", "1") and tune.bars[index - 1].double:
            tune.bars[index].jumps |= {Jump.CAPO}
    share_form(tune)
    # In ABC, a repeat that was never opened goes back to a part's label. Here it does not.
    starts = {id(strain.body[0]) for strain in split_strains(tune.bars) if strain.passes > 1}
    labels = {
        index: marking.rehearsal
        for reader in readers
        for index, measure in enumerate(reader.measures)
        for marking in measure.markings
        if marking.rehearsal
    }
    for voice in tune.voices if labels else ():
        for index, (bar, top) in enumerate(zip(voice.bars, tune.bars, strict=True)):
            bar.part, bar.opens = labels.get(index, ""), bar.opens or id(top) in starts
