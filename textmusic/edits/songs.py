"""Edits of an arrangement. The model hears it on the grid; only new notes go back into the file."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median
from typing import Any

import numpy as np

from ..core.instruments import DRUMS, RANKS
from ..core.midi_performance import PlayedNote
from ..core.midi_song import GRID, Song, SongBar, bar_steps, play_phrase
from ..core.theory import Chord, Key, MusicError
from ..engine.model import Decoding
from ..midi.listen import Heard, listen, loudness
from ..midi.reader import MidiDocument, read_midi
from .midi_file import MidiEdit
from .song_grammars import EditGrammar

HEARD_PARTS = 5  # the most given parts that the model is shown
RECENT_BARS = 8
_STAND_INS = ("flute", "clarinet", "alto sax", "vibraphone", "synth lead", "electric piano", "harp")

Harmony = Sequence[tuple[Key, tuple[Chord | None, Chord | None]]]  # for each bar


def _grammar(
    decoding: Decoding, song: Song, task: str, bars: range, **settings: Any
) -> EditGrammar:
    return EditGrammar(
        decoding.model.vocabulary,
        decoding.request,
        decoding.model.context_size,
        song,
        task,
        bars,
        **settings,
    )


def _busiest(song: Song, parts: Sequence[int], bars: slice, limit: int) -> list[int]:
    """Those of `parts` that play most in `bars`, the melody before all, in their own order."""
    presence = {part: sum(bool(bar.phrases[part]) for bar in song.bars[bars]) for part in parts}
    ranked = sorted(
        (p for p in parts if presence[p]), key=lambda p: (song.parts[p] != song.lead, -presence[p])
    )
    return sorted(ranked[:limit])


def _played(
    song: Song, part: int, bars: range, lines: Sequence[int], resolution: int
) -> list[PlayedNote]:
    notes = []
    for index in bars:
        phrase = play_phrase(
            song.bars[index].phrases[part], lines[index], lines[bars.stop], resolution
        )
        notes += [note for note in phrase if note.start < lines[index + 1]]
    return notes


def _return_notes(edit: MidiEdit, tracks: Sequence[int], notes: list[PlayedNote]) -> None:
    """Share a part's new notes among its tracks by register, as between a pianist's hands."""
    centres = [median(note.pitch for note in edit.parts[track].notes) for track in tracks]
    homes = [int(np.argmin([abs(note.pitch - centre) for centre in centres])) for note in notes]
    for place, track in enumerate(tracks):
        gain = loudness(edit.parts[track].volume)
        own = (note for note, home in zip(notes, homes, strict=True) if home == place)
        edit.add_notes(
            track, (note._replace(velocity=min(round(note.velocity / gain), 127)) for note in own)
        )


def _hold_tempo(decoding: Decoding, edit: MidiEdit, song: Song, tick: int) -> None:
    """Move to the nearest tempo that the request allows, if it has one."""
    if decoding.request.tempo:
        low, high = (bpm * (decoding.request.beat or 1) for bpm in decoding.request.tempo)
        if not low <= song.tempo <= high:
            song.tempo = min(max(song.tempo, low), high)
            edit.set_tempo(tick, song.tempo)


def extend(decoding: Decoding, document: MidiDocument, count: int) -> bytes:
    """The parts that were playing go on, with any that the prompt adds and less any it refuses."""
    performance, edit, request = document.performance, MidiEdit(document), decoding.request
    heard, resolution = listen(performance), performance.resolution
    own, lines = len(heard.song.bars), heard.bar_lines[:]
    wanted = [p for p, name in enumerate(heard.song.parts) if name not in request.refused]
    playing = _busiest(heard.song, wanted, slice(-RECENT_BARS, None), 8) or _busiest(
        heard.song, wanted, slice(None), 8
    )
    names = {heard.song.parts[part] for part in playing}
    for options in request.instruments:
        names |= (
            set()
            if names & set(options)
            else {next((n for n in heard.song.parts if n in options), options[0])}
        )
    if not names:
        raise MusicError("the prompt refuses every instrument of the piece")
    song = _with_parts(heard.song, sorted(names, key=RANKS.__getitem__))
    last = song.bars[-1]
    for _ in range(count):
        song.bars.append(SongBar(last.meter, last.key, (None, None), [b""] * len(song.parts)))
        lines.append(lines[-1] + bar_steps(last.meter) * resolution // GRID)
    # A file that stops a beat or more short of its last bar line is continued from there.
    stop = lines[own - 1] + -(
        -(performance.end - lines[own - 1] - resolution // 8) // (resolution // 2 or 1)
    ) * (resolution // 2)
    since = (
        max((stop - lines[own - 1]) * GRID // resolution, 1)
        if stop <= lines[own] - resolution
        else 0
    )
    song.tempo = performance.tempo_at(performance.end)
    _hold_tempo(decoding, edit, song, lines[own])
    bars = range(own - bool(since), own + count)
    grammar = _grammar(decoding, song, "compose", bars, since=since)
    grammar.must_play = [
        part for part, name in enumerate(song.parts) if any(name in o for o in request.instruments)
    ]
    decoding.run(grammar)
    begin = lines[own - 1] + since * resolution // GRID if since else lines[own]
    for part, name in enumerate(song.parts):
        notes = [
            note for note in _played(song, part, bars, lines, resolution) if note.start >= begin
        ]
        if name in heard.song.parts:
            _return_notes(edit, _latest(edit, heard.tracks[heard.song.parts.index(name)]), notes)
        else:
            edit.add_part(name, notes)
    edit.end = lines[-1]
    return edit.to_bytes()


def _latest(edit: MidiEdit, tracks: list[int]) -> list[int]:
    """Those of a part's tracks that play in the last quarter of its time."""
    ends = {track: edit.parts[track].notes[-1].end for track in tracks}
    return [track for track in tracks if ends[track] >= 0.75 * max(ends.values())]


def _with_parts(song: Song, names: list[str]) -> Song:
    places = [song.parts.index(name) if name in song.parts else None for name in names]
    bars = [
        replace(bar, phrases=[b"" if p is None else bar.phrases[p] for p in places])
        for bar in song.bars
    ]
    return Song(names, song.tempo, bars, song.lead if song.lead in names else None)


def infill(
    decoding: Decoding, document: MidiDocument, first: int, last: int, chosen: Sequence[int]
) -> bytes:
    """Replace the notes that start in bars `first` to `last`, in the `chosen` tracks."""
    heard, edit = listen(document.performance), MidiEdit(document)
    whole, lines, bars = heard.song, heard.bar_lines, range(first - 1, last)
    if not 1 <= first <= last <= len(whole.bars):
        raise MusicError(
            f"cannot rewrite bars {first} to {last}: the piece has {len(whole.bars)} bars"
        )
    around = slice(max(bars.start - 4, 0), bars.stop + 2)
    named = [part for part, tracks in enumerate(heard.tracks) if set(tracks) & set(chosen)]
    everything = len(named) == len(whole.parts)
    ours = (_busiest(whole, named, around, len(named)) if everything else None) or named
    given = _busiest(
        whole, [part for part in range(len(whole.parts)) if part not in named], around, HEARD_PARTS
    )
    song = whole.select([*given, *ours])
    own_chords = _has_harmony(song.select(range(len(given)), bars.start, bars.stop))
    task = "infill" if bars.stop < len(song.bars) else "accompany" if given else "compose"
    grammar = _grammar(decoding, song, task, bars, given=len(given), own_chords=own_chords)
    played = [
        part
        for part in range(len(given), len(song.parts))
        if any(song.bars[i].phrases[part] for i in bars)
    ]
    grammar.must_play = played if everything else range(len(given), len(song.parts))
    decoding.run(grammar)
    for place, part in enumerate(ours, len(given)):
        tracks = [track for track in heard.tracks[part] if track in chosen]
        for track in tracks:
            edit.remove_notes(
                track, lambda note: lines[bars.start] <= note.start < lines[bars.stop]
            )
        _return_notes(
            edit, tracks, _played(song, place, bars, lines, document.performance.resolution)
        )
    return edit.to_bytes()


def _has_harmony(song: Song) -> bool:
    """Whether enough notes sound together for the estimated chords to be the writer's own."""
    pitched = [part for part, name in enumerate(song.parts) if name != DRUMS]
    phrases = [bar.phrases[part] for bar in song.bars for part in pitched]
    notes, onsets = (
        sum(len(phrase) // 4 for phrase in phrases),
        sum(len(set(phrase[::4])) for phrase in phrases),
    )
    return len(pitched) > 1 or notes > 1.3 * onsets


def accompany(decoding: Decoding, document: MidiDocument, harmony: Harmony = ()) -> bytes:
    """Add parts. `harmony` stands in for what would be estimated from the notes."""
    heard, edit = listen(document.performance), MidiEdit(document)
    song = heard.song.select(
        _busiest(heard.song, range(len(heard.song.parts)), slice(None), HEARD_PARTS)
    )
    for bar, (key, chords) in zip(song.bars, harmony, strict=False):
        bar.key, bar.chords = key, chords
    own_chords = any(any(chords) for _, chords in harmony) if harmony else _has_harmony(song)
    if song.parts == [DRUMS] and decoding.request.tonic is not None:
        for bar in song.bars:
            bar.key = Key(decoding.request.tonic, decoding.request.modes[0])
    _make_way(decoding, heard, song)
    _hold_tempo(decoding, edit, song, 0)
    given, bars = len(song.parts), range(len(song.bars))
    decoding.run(_grammar(decoding, song, "accompany", bars, given=given, own_chords=own_chords))
    for part in range(given, len(song.parts)):
        edit.add_part(
            song.parts[part],
            _played(song, part, bars, heard.bar_lines, document.performance.resolution),
        )
    return edit.to_bytes()


def _make_way(decoding: Decoding, heard: Heard, song: Song) -> None:
    """The model knows one part an instrument, so a given part yields its name to a wanted one."""
    needs = decoding.request.instruments
    for place, name in enumerate(song.parts):
        if any(set(options) <= set(song.parts) and name in options for options in needs):
            if name == DRUMS:
                raise MusicError("the piece already has drums: rewrite them with infill")
            spare = next(
                n
                for n in _STAND_INS
                if n not in song.parts and not any(n in options for options in needs)
            )
            song.parts[place], song.lead = spare, spare if song.lead == name else song.lead
    unheard = [
        n
        for n in heard.song.parts
        if n not in song.parts and not any(n in options for options in needs)
    ]
    decoding.asking(refused=(*decoding.request.refused, *unheard), more_instruments=not needs)


def restyle(decoding: Decoding, document: MidiDocument, melody: int | None) -> bytes:
    """Keep the melody's track, or its top line if it plays chords too, and the harmony."""
    heard, edit = listen(document.performance), MidiEdit(document)
    melody = heard.melody if melody is None else melody
    if melody is None:
        raise MusicError("the piece has no melody to keep")
    edit.keep_only(melody)
    notes = document.performance.tracks[melody].notes
    top = _top_line(notes, document.performance.resolution)
    if len(top) < 0.7 * len(notes):
        edit.remove_notes(melody, lambda note: note not in top)
    edit.end = heard.bar_lines[-1]
    harmonic = _has_harmony(heard.song)
    harmony = [(bar.key, bar.chords if harmonic else (None, None)) for bar in heard.song.bars]
    return accompany(decoding, read_midi(edit.to_bytes()), harmony)


def _top_line(notes: list[PlayedNote], resolution: int) -> set[PlayedNote]:
    """The notes that have no higher note struck with them, or held well over them."""
    slack, line = resolution // 8, list[PlayedNote]()
    for note in sorted(notes):
        if line and note.start - line[-1].start <= slack:
            line[-1] = max(line[-1], note, key=lambda each: each.pitch)
        elif not line or note.pitch > line[-1].pitch - 3 or note.start >= line[-1].end - 2 * slack:
            line.append(note)
    return set(line)
