"""A song on the grid as written music: a stave for each pitched part, with its chords above."""

from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from statistics import median

from ..core.abc_encoding import split_length
from ..core.abc_score import ONE, Bar, Note, Tune, Voice
from ..core.abc_sheet import TICKS
from ..core.instruments import DRUMS, INSTRUMENTS
from ..core.midi_song import GRID, Song, bar_steps, notes_of
from ..core.theory import MusicError, Pitch

MIDDLE_C = 60
Event = tuple[int, int, tuple[int, ...]]  # start and stop in steps, and pitches


def transcribe(song: Song, title: str = "") -> Tune:
    """Notes that start together share a stem, and last at most until the stave's next note."""
    order = sorted(
        (p for p, name in enumerate(song.parts) if name != DRUMS),
        key=lambda p: song.parts[p] != song.lead,
    )
    lines = [0, *accumulate(bar_steps(bar.meter) for bar in song.bars)]
    voices = []
    for part in order:
        notes = [
            (start + n[0], n[1], n[2])
            for bar, start in zip(song.bars, lines, strict=False)
            for n in notes_of(bar.phrases[part])
        ]
        low = [note for note in notes if note[1] < MIDDLE_C - 5]
        two_hands = song.parts[part].endswith(("piano", "harp", "organ")) and 0.15 * len(
            notes
        ) < len(low) < 0.85 * len(notes)
        hands = (
            [[n for n in notes if n[1] >= MIDDLE_C], [n for n in notes if n[1] < MIDDLE_C]]
            if two_hands
            else [notes]
        )
        for hand in filter(None, hands):
            clef = "bass" if median(note[1] for note in hand) < MIDDLE_C - 3 else "treble"
            name = song.parts[part]
            voices.append(
                Voice(
                    _bars(song, lines, _events(hand)),
                    name[0].upper() + name[1:],
                    clef,
                    0,
                    INSTRUMENTS[name].program,
                )
            )
    if not voices:
        raise MusicError(
            "the piece has only drums, which are not written as notation: save it as .mid"
        )
    voices[0].bars[0].tempo = song.tempo
    if len(order) > 1:
        _add_chords(song, voices[0])
    return Tune(voices, {"T": [title]} if title else {})


def _events(notes: list[tuple[int, int, int]]) -> list[Event]:
    groups = [(start, list(group)) for start, group in groupby(notes, key=lambda note: note[0])]
    limits = [start for start, _ in groups[1:]] + [10**9]
    return [
        (
            start,
            min(start + max(note[2] for note in group), limit),
            tuple(note[1] for note in group),
        )
        for (start, group), limit in zip(groups, limits, strict=True)
    ]


def _bars(song: Song, lines: list[int], events: list[Event]) -> list[Bar]:
    sounding: list[Event | None] = [None] * (lines[-1] + 1)
    for event in events:
        stop = min(event[1], lines[-1])
        sounding[event[0] : stop] = [event] * (stop - event[0])
    bars = []
    for bar, (start, stop) in zip(song.bars, pairwise(lines), strict=True):
        notes: list[Note] = []
        cuts = [
            step
            for step in range(start, stop)
            if step == start or sounding[step] is not sounding[step - 1]
        ]
        for spans, ratio in _groups(cuts, start, stop, sounding):
            first = len(notes)
            for begin, end in spans:
                held = sounding[begin]
                pitches = (
                    tuple(Pitch.from_midi(n, bar.key.signature) for n in held[2]) if held else ()
                )
                for length in split_length(int((end - begin) * TICKS // GRID / ratio)):
                    notes.append(
                        Note(pitches, Fraction(length, TICKS) * ratio, ratio, tied=pitches)
                    )
                notes[-1].tied = pitches if sounding[end] is held else ()
            if ratio != 1:
                notes[first].tuplet = (3, 2, len(notes) - first)
        bars.append(Bar(notes, bar.key, bar.meter))
    return bars


def _groups(
    cuts: list[int], start: int, stop: int, sounding: list[Event | None]
) -> list[tuple[list[tuple[int, int]], Fraction]]:
    """A bar's spans: each beat with a triplet onset on its own, and the stretches between them."""
    onsets = [cut for cut in cuts if sounding[cut]]
    triplets = {
        beat
        for cut in onsets
        if (cut - start) % 3 and (beat := cut - (cut - start) % GRID) + GRID <= stop
    }
    edges = sorted({start, stop, *triplets, *(beat + GRID for beat in triplets)})
    groups = []
    for begin, end in pairwise(edges):
        unit = 2 if begin in triplets else 3
        inner = {cut + (begin - cut) % unit for cut in cuts if begin <= cut < end}
        spans = list(pairwise(sorted({begin, end, *(cut for cut in inner if cut < end)})))
        groups.append((spans, Fraction(2, 3) if begin in triplets else ONE))
    return groups


def _add_chords(song: Song, voice: Voice) -> None:
    current = None
    for heard, bar in zip(song.bars, voice.bars, strict=True):
        time = Fraction()
        for note in bar.notes:
            chord = heard.chords[time >= heard.meter.midpoint]
            if chord and chord != current:
                note.chord = current = chord
            time += note.length
