"""A written tune as a performance: repeats unfolded, ties joined and chord symbols played."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ..core.abc_form import lined_up, parts_of
from ..core.abc_score import Bar, Tune, Voice
from ..core.chord_symbols import NO_CHORD
from ..core.limits import MAX_NOTES, MAX_SECONDS
from ..core.midi_performance import Performance, PlayedNote, Track
from ..core.theory import Chord, Key, Meter, MusicError, Pitch, nearest_spelling, pitch_class
from .dynamics import ACCENTS, Loudness
from .ornaments import breath, grace_notes, ornamented
from .pacing import tempo_map
from .plucking import program_changes
from .timeline import Event, Visit, events, tick, visits

CHORD_TRACK = "Chords"
_BASS_FROM, _CHORD_FROM = 36, 52  # the lowest MIDI pitches of the accompaniment's two hands

ChordSpan = tuple[int, int, Chord]  # when it is struck and released, in ticks


class _Line(NamedTuple):
    voice: Voice
    played: list[Visit]
    events: list[Event]


def perform(tune: Tune, chords: bool = True) -> Performance:
    """A track for each voice, or for all those of a named part; and one for any `chords`."""
    tune, lines = lined_up(tune), {}
    for voice in tune.voices:
        played = visits(voice, tune.order)
        lines[id(voice)] = _Line(voice, played, list(events(voice, played)))
    performance = _conducted(tune, list(lines.values()))
    if performance.seconds() > MAX_SECONDS:
        raise MusicError(f"too long: over {MAX_SECONDS // 3600} hours")
    numbers = {key: number for number, key in enumerate(lines, 1)}
    for part in sorted(parts_of(tune), key=lambda voices: voices[0].is_drums):
        part_lines = [lines[id(voice)] for voice in part]
        for together in _by_instrument(part_lines):
            track = _track(together, part_lines, numbers[id(together[0].voice)])
            performance.tracks += [track] if track.notes else []
            _check_notes(sum(len(track.notes) for track in performance.tracks))
    if chords and (spans := chord_spans(tune)):
        taken = any(track.name == CHORD_TRACK for track in performance.tracks)
        performance.tracks.append(chord_track(spans, "Chord symbols" if taken else CHORD_TRACK))
    return performance


def credits_of(tune: Tune) -> list[str]:
    """Who made it, and where it is from."""
    return [*tune.fields.get("C", []), *tune.fields.get("O", [])]


def _check_notes(count: int) -> None:
    if count > 4 * MAX_NOTES:
        raise MusicError(f"too long: with chords and ornaments, over {4 * MAX_NOTES:,} notes")


def _conducted(tune: Tune, lines: list[_Line]) -> Performance:
    """All but the notes."""
    performance = Performance(title=tune.title, copyright=tune.rights)
    performance.comments = [*credits_of(tune), *filter(None, tune.fields.get("W", []))]
    performance.end = max(tick(line.played[-1].start + line.played[-1].length) for line in lines)
    melody = lines[0].played
    signed = [event for line in lines for event in line.events if event.signs]
    performance.tempos = tempo_map(tune, melody, signed)
    performance.meters = list(_meters(melody))
    for bar, start, _, _ in melody:
        key = sounding_key(tune.voices[0], bar)
        if not performance.keys or performance.keys[-1][1] != key:
            performance.keys.append((tick(start), key))
        if bar.part:
            performance.markers.append((tick(start), bar.part))
    return performance


def sounding_key(voice: Voice, bar: Bar) -> Key:
    return bar.key._replace(tonic=bar.key.tonic + _fifths(voice, bar))


def _fifths(voice: Voice, bar: Bar) -> int:
    """How far the sounding key lies from the written one."""
    if not (semitones := voice.transpose_in(bar) % 12):
        return 0
    return nearest_spelling(bar.key.signature + 7 * semitones, 0) - bar.key.signature


def _meters(played: list[Visit]) -> Iterator[tuple[int, Meter]]:
    """An odd bar gets its own meter, so that bar lines fall right."""
    current, second_piece = None, False
    for index, (bar, start, length, _) in enumerate(played):
        if second_piece:  # of a bar that a repeat sign or double bar splits
            second_piece = False
            continue
        meter = bar.meter or Meter()
        full = meter.quarters
        following = played[index + 1].length if index + 1 < len(played) else full - length
        second_piece = length < full and length + following == full
        writable = length.denominator in (1, 2, 4, 8, 16) and length.numerator < 256
        if length != full and writable and not second_piece:
            meter = Meter(length.numerator, 4 * length.denominator)
        if meter != current:
            yield tick(start), (current := meter)


def _by_instrument(part: list[_Line]) -> list[list[_Line]]:
    groups: dict[object, list[_Line]] = {}
    for line in part:
        groups.setdefault((line.voice.name or id(line), line.voice.program), []).append(line)
    return list(groups.values())


def _track(lines: list[_Line], part: list[_Line], number: int) -> Track:
    """The marks of any voice of the `part` hold for all, but a stave's own come first."""
    voice = lines[0].voice
    name = voice.name or ("Melody" if number == 1 else f"Voice {number}")
    track = Track(name, voice.program or 0, voice.is_drums)
    marked = [(line.voice.stave, e) for line in part for e in line.events if e.signs]
    loudness = {}
    for stave in {line.voice.stave for line in lines}:
        ordered = sorted(marked, key=lambda each: (each[1].start, each[0] == stave))
        signs = [(event.start, sign) for _, event in ordered for sign in event.signs]
        loudness[stave] = Loudness(signs)
    timed = [(event, loudness[line.voice.stave]) for line in lines for event in line.events]
    track.notes = _notes(sorted(timed, key=lambda each: each[0].start), voice.is_drums)
    track.pedals = _pedals(signs, max(event.end for event, _ in timed))
    if not voice.is_drums:
        track.controls = list(program_changes(track.program, lines[0].played, signs))
    track.lyrics = next(filter(None, (list(_lyrics(line.events)) for line in lines)), [])
    return track


def _number(pitch: Pitch, event: Event) -> int:
    if not 0 <= (number := pitch.midi + event.transpose) < 128:
        raise MusicError(f"note out of range: {pitch.name}")
    return number


def _notes(timed: Sequence[tuple[Event, Loudness]], is_drums: bool) -> list[PlayedNote]:
    struck: list[tuple[PlayedNote, Pitch, Event]] = []
    held: dict[tuple[int, int], list[int]] = {}  # tied notes, by their end and pitch: their places
    notes: list[PlayedNote] = []
    for event, loudness in timed:
        start, end, note = event.start, event.end, event.note
        accent = max((ACCENTS.get(sign, 0) for sign in event.signs), default=0)
        velocity = min(max(loudness.at(start) + event.stress + accent, 1), 127)
        if "breath" in note.marks and not note.tied:
            end -= breath(end - start)
        if note.graces:
            notes += grace_notes(start, [_number(p, event) for p in note.graces], velocity)
        for pitch in note.pitches:
            number = _number(pitch, event)
            if waiting := held.get((start, number)):
                played, written, first = struck[place := waiting.pop()]
                struck[place] = played._replace(end=end), written, first
            else:
                place = len(struck)
                played = PlayedNote(start, max(end, start + 1), number, velocity)
                struck.append((played, pitch, event))
            if pitch in note.tied:
                held.setdefault((end, number), []).append(place)
    for played, pitch, event in struck:
        heard = ornamented(played, pitch, event) if event.note.marks else [played]
        # A drum has no neighbouring notes: its trill is a roll.
        notes += [each._replace(pitch=played.pitch) for each in heard] if is_drums else heard
        _check_notes(len(notes))
    return sorted(notes, key=lambda note: note.start)


def _pedals(signs: list[tuple[int, str]], end: int) -> list[tuple[int, int]]:
    changes = sorted({(at, sign == "ped") for at, sign in signs if sign in ("ped", "ped-up")})
    stops = [*(at for at, _ in changes[1:]), end]
    # The foot comes down just after a chord, so as not to catch the one before.
    return [
        (at + 1, up) for (at, down), up in zip(changes, stops, strict=False) if down and at + 1 < up
    ]


def _lyrics(line: list[Event]) -> Iterator[tuple[int, str]]:
    visit, verse = None, 0
    for event in line:
        if event.visit is not visit:
            visit, verse = event.visit, sung_verse(event.visit)
        if syllable := "".join(event.note.lyrics[verse : verse + 1]):
            yield event.start, syllable[:-1] if syllable.endswith("-") else f"{syllable} "


def sung_verse(visit: Visit) -> int:
    """Each time through a bar takes the next of the verses that are under it."""
    notes = (note for line in visit.bar.lines for note in line)
    verses = sorted({verse for note in notes for verse, text in enumerate(note.lyrics) if text})
    return verses[visit.number % len(verses)] if verses else 0


def chord_spans(tune: Tune) -> list[ChordSpan]:
    """The symbols of the first voice that has any, as they sound. Each bar strikes its chord."""
    voice = next(
        (v for v in tune.voices if any(n.chord for bar in v.bars for n in bar.notes)), None
    )
    if voice is None:
        return []
    changes: list[tuple[int, Chord | None]] = []
    time, written = Fraction(), None
    for bar, time, _, _ in visits(voice, tune.order):
        fifths = _fifths(voice, bar)
        for index, note in enumerate(bar.notes):
            silenced = any(map(NO_CHORD.fullmatch, note.words))
            if note.chord or silenced or not index:
                written = note.chord or (None if silenced else written)
                changes.append(
                    (tick(time), written.moved(fifths) if written and fifths else written)
                )
            time += note.length
    stops = [start for start, _ in changes[1:]] + [tick(time)]
    spans = zip(changes, stops, strict=True)
    return [(start, stop, chord) for (start, chord), stop in spans if chord]


def chord_track(spans: Sequence[ChordSpan], name: str = CHORD_TRACK) -> Track:
    """Block chords over their bass notes, with their symbols."""
    track = Track(name)
    notes = track.notes
    for start, stop, chord in spans:
        if not track.chords or track.chords[-1][1] != chord:
            track.chords.append((start, chord))
        bass = pitch_class(chord.root if chord.bass is None else chord.bass)
        notes.append(PlayedNote(start, stop, _BASS_FROM + bass, 62))
        notes += [
            PlayedNote(start, stop, _CHORD_FROM + (tone - _CHORD_FROM) % 12, 50)
            for tone in chord.pitch_classes
        ]
    return track
