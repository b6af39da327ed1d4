"""Edits of an arrangement. The model hears it on the grid; only new notes go back into the file."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from math import ceil
from statistics import median
from typing import Any

from ..core.instruments import DRUMS, HAND_PERCUSSION, RANKS, UNPITCHED
from ..core.midi_performance import PlayedNote
from ..core.midi_song import GRID, LOOP_END, Song, SongBar, bar_steps, is_loop, play_phrase
from ..core.request import Request
from ..core.theory import Key, MusicError
from ..engine.model import Decoding
from ..midi.listen import Heard, loudness
from ..midi.reader import read_midi, whole_parts
from .midi_file import MidiEdit
from .parts import track_list
from .song_grammars import EditGrammar
from .source import Edited, Source, stand_in

HEARD_PARTS = 5  # the most given parts that the model is shown
RECENT_BARS = 8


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
    source: Source, song: Song, part: int, bars: range, lines: Sequence[int], begin: int = 0
) -> list[PlayedNote]:
    """A part's notes from the tick `begin` on, timed as the source is played."""
    notes, resolution = [], source.timing.performance.resolution
    for index in bars:
        phrase = song.bars[index].phrases[part]
        played = play_phrase(phrase, lines[index], lines[bars.stop], resolution)
        notes += [note for note in played if begin <= note.start < lines[index + 1]]
    # A late player's last notes must not open another bar.
    end = round(float(source.timing.file_ticks(lines[-1])))
    placed = source.timing.place(notes)
    return [note._replace(end=min(note.end, end)) for note in placed if note.start < end]


def _return_notes(
    edit: MidiEdit, tracks: Mapping[int, Collection[PlayedNote]], notes: list[PlayedNote]
) -> list[int]:
    """Share a part's new notes among its tracks, by the old notes of each. Returns those in use.

    They go by register, as between a pianist's hands, and a drum to each track that struck it.
    """
    centres = {track: median(note.pitch for note in old) for track, old in tracks.items()}
    drums = {t: {n.pitch for n in old} for t, old in tracks.items() if edit.parts[t].is_drums}
    shares: dict[int, list[PlayedNote]] = defaultdict(list)
    for note in notes:
        nearest = min(centres, key=lambda track: abs(note.pitch - centres[track]))
        for track in [t for t, struck in drums.items() if note.pitch in struck] or [nearest]:
            velocity = round(note.velocity / loudness(edit.parts[track].volume))
            shares[track].append(note._replace(velocity=min(velocity, 127)))
    for track, own in shares.items():
        edit.add_notes(track, own)
    return list(shares)


def _change_tempo(request: Request, edit: MidiEdit, song: Song, tick: int) -> None:
    """From `tick`, scale the tempo map until `song` has the nearest tempo that was asked for."""
    if request.tempo:
        low, high = (bpm * (request.beat or 1) for bpm in request.tempo)
        if not low <= song.tempo <= high:
            wanted = min(max(song.tempo, low), high)
            edit.scale_tempo(tick, wanted / song.tempo)
            song.tempo = wanted


def extend(decoding: Decoding, source: Source, count: int) -> Edited:
    """The parts that were playing go on, with any that the prompt adds and less any it refuses."""
    timing, heard, request = source.timing, source.heard, decoding.request
    edit, performance = MidiEdit(source.document), timing.performance
    resolution, own, lines = performance.resolution, len(heard.song.bars), heard.bar_lines[:]
    song = _with_parts(heard.song, _parts_that_go_on(heard.song, request))
    last = song.bars[-1]
    for _ in range(count):
        song.bars.append(SongBar(last.meter, last.key, (None, None), [b""] * len(song.parts)))
        lines.append(lines[-1] + bar_steps(last.meter) * resolution // GRID)
    since = _stopping_step(
        performance.end - lines[own - 1], lines[own] - lines[own - 1], resolution
    )
    song.tempo = performance.tempo_at(lines[own])
    _change_tempo(request, edit, song, round(float(timing.file_ticks(lines[own]))))
    bars = range(own - bool(since), own + count)
    grammar = _grammar(decoding, song, "compose", bars, since=since)
    grammar.must_play = [
        part for part, name in enumerate(song.parts) if any(name in o for o in request.instruments)
    ]
    decoding.run(grammar)
    begin = lines[own - 1] + since * resolution // GRID if since else lines[own]
    for part, name in enumerate(song.parts):
        notes = _played(source, song, part, bars, lines, begin)
        if name in heard.song.parts:
            _return_notes(edit, _latest(edit, heard.tracks[heard.song.parts.index(name)]), notes)
        else:
            edit.add_instrument(name, notes)
    edit.end = round(float(timing.file_ticks(lines[-1])))
    if is_loop(source.document.performance):
        edit.move_marker(LOOP_END, edit.end)
    return Edited(edit.to_bytes())


def _parts_that_go_on(song: Song, request: Request) -> list[str]:
    wanted = [part for part, name in enumerate(song.parts) if name not in request.refused]
    recent = _busiest(song, wanted, slice(-RECENT_BARS, None), 8)
    names = {song.parts[part] for part in recent or _busiest(song, wanted, slice(None), 8)}
    for options in request.instruments:
        if not names & set(options):
            names.add(next((name for name in song.parts if name in options), options[0]))
    if not names:
        raise MusicError("the prompt refuses every instrument of the piece")
    return sorted(names, key=RANKS.__getitem__)


def _stopping_step(played: int, length: int, resolution: int) -> int:
    """The step at which a last bar stops, to the next eighth. 0 unless a beat or more is left."""
    eighths = ceil((played - resolution / 8) / (resolution / 2))
    return max(eighths * GRID // 2, 1) if (eighths / 2 + 1) * resolution <= length else 0


def _latest(edit: MidiEdit, tracks: list[int]) -> dict[int, list[PlayedNote]]:
    """Those of a part's tracks that play in the last quarter of its time, with their notes."""
    ends = {track: edit.parts[track].notes[-1].end for track in tracks}
    return {t: edit.parts[t].notes for t in tracks if ends[t] >= 0.75 * max(ends.values())}


def _with_parts(song: Song, names: list[str]) -> Song:
    places = [song.parts.index(name) if name in song.parts else None for name in names]
    bars = [
        replace(bar, phrases=[b"" if p is None else bar.phrases[p] for p in places])
        for bar in song.bars
    ]
    return Song(names, song.tempo, bars, song.lead if song.lead in names else None)


def infill(
    decoding: Decoding, source: Source, first: int, last: int, chosen: Sequence[int]
) -> Edited:
    """Replace the notes that start in bars `first` to `last`, in the `chosen` tracks."""
    source = source.setting_apart(chosen)
    heard, edit = source.heard, MidiEdit(source.document)
    whole, bars = heard.song, range(first - 1, last)
    if not 1 <= first <= last <= len(whole.bars):
        raise MusicError(
            f"cannot rewrite bars {first} to {last}: the piece has {len(whole.bars)} bars"
        )
    around = slice(max(bars.start - 4, 0), bars.stop + 2)
    named = [part for part, tracks in enumerate(heard.tracks) if set(tracks) & set(chosen)]
    others = [part for part in range(len(whole.parts)) if part not in named]
    ours = named if others else _busiest(whole, named, around, len(named)) or named
    given = _busiest(whole, others, around, HEARD_PARTS)
    song = whole.select([*given, *ours])
    own_chords = bool(others) and source.has_own_chords(
        song.select(range(len(given)), bars.start, bars.stop)
    )
    task = "infill" if bars.stop < len(song.bars) else "accompany" if given else "compose"
    grammar = _grammar(decoding, song, task, bars, given=len(given), own_chords=own_chords)
    written = range(len(given), len(song.parts))
    played = [part for part in written if any(song.bars[index].phrases[part] for index in bars)]
    grammar.must_play = written if others else played
    decoding.run(grammar)
    homes = [[track for track in heard.tracks[part] if track in chosen] for part in ours]
    removed = {track: source.notes_in(track, bars) for track in chain.from_iterable(homes)}
    for track, old in removed.items():
        edit.remove_notes(track, old)
    whole_kit = all(index in chosen for index, t in enumerate(edit.parts) if t.is_drums)
    rewritten: list[int] = []
    for part, tracks in zip(written, homes, strict=True):
        notes = _played(source, song, part, bars, heard.bar_lines)
        if song.parts[part] in UNPITCHED and not whole_kit:  # the other drums keep their parts
            own = {note.pitch for track in tracks for note in edit.parts[track].notes}
            notes = [note for note in notes if note.pitch in own]
        playing = {track: removed[track] for track in tracks if removed[track]}
        rewritten += _return_notes(edit, playing or {t: edit.parts[t].notes for t in tracks}, notes)
    silenced = [track for track, old in removed.items() if old and track not in rewritten]
    return Edited(
        edit.to_bytes(), 0, _remarks(edit, {"rewrote": rewritten, "now resting": silenced})
    )


def _remarks(edit: MidiEdit, tracks: Mapping[str, Sequence[int]]) -> tuple[str, ...]:
    """For the report: what was done to which tracks."""
    return tuple(f"{what}: {track_list(edit.parts, own)}" for what, own in tracks.items() if own)


def accompany(decoding: Decoding, source: Source) -> Edited:
    """Add parts."""
    heard, edit = source.heard, MidiEdit(source.document)
    struck = {note.pitch for track in edit.parts if track.is_drums for note in track.notes}
    # Congas alone leave room for a kit.
    wants_kit = struck <= HAND_PERCUSSION and (DRUMS,) in decoding.request.instruments
    players = [p for p, name in enumerate(heard.song.parts) if name != DRUMS or not wants_kit]
    players = _busiest(heard.song, players, slice(None), HEARD_PARTS) or [0]
    song = heard.song.select(players)
    own_chords = source.has_own_chords(song)
    if song.parts == [DRUMS] and decoding.request.tonic is not None:
        for bar in song.bars:
            bar.key = Key(decoding.request.tonic, decoding.request.modes[0])
    _make_way(decoding, heard, song)
    _change_tempo(decoding.request, edit, song, 0)
    given, bars = len(song.parts), range(len(song.bars))
    decoding.run(_grammar(decoding, song, "accompany", bars, given=given, own_chords=own_chords))
    band = [_played(source, song, p, bars, heard.bar_lines) for p in range(given, len(song.parts))]
    for name, notes in zip(song.parts[given:], band, strict=True):
        edit.add_instrument(name, notes)
    added = [name for name, notes in zip(song.parts[given:], band, strict=True) if notes]
    return Edited(edit.to_bytes(), len(added), (f"added: {', '.join(added) or 'nothing'}",))


def _make_way(decoding: Decoding, heard: Heard, song: Song) -> None:
    """Where the model knows one part an instrument, a given part yields its name to a new one."""
    needs = decoding.request.instruments
    for place, name in enumerate(song.parts):
        if any(set(options) <= set(song.parts) and name in options for options in needs):
            if name in UNPITCHED:
                raise MusicError(f"the piece already has {name}: rewrite that part with infill")
            if not decoding.model.vocabulary.has_plans:
                spare = stand_in([*song.parts, *chain.from_iterable(needs)])
                song.parts[place], song.lead = spare, spare if song.lead == name else song.lead
    unheard = [
        n
        for n in heard.song.parts
        if n not in song.parts and not any(n in options for options in needs)
    ]
    decoding.asking(refused=(*decoding.request.refused, *unheard), more_instruments=not needs)


def restyle(decoding: Decoding, source: Source, melody: int | None) -> Edited:
    """Keep the melody's track, or its top line if it plays chords too, and the harmony."""
    heard, edit = source.heard, MidiEdit(source.document)
    melody = heard.melody if melody is None else melody
    if melody is None:
        raise MusicError("the piece has no melody to keep")
    tracks = next(group for group in whole_parts(edit.parts) if melody in group)
    edit.keep_only(tracks)
    notes = [note for track in tracks for note in edit.parts[track].notes]
    top = _top_line(notes, source.document.performance.resolution)
    plays_chords = len(top) < 0.7 * len(notes)
    for track in tracks if plays_chords else ():
        edit.remove_notes(track, set(notes) - top)
    edit.end = round(float(source.timing.file_ticks(heard.bar_lines[-1])))
    harmonic = source.has_own_chords(heard.song)
    harmony = [(bar.key, bar.chords if harmonic else (None, None)) for bar in heard.song.bars]
    alone = read_midi(edit.to_bytes())
    alone.performance.end = edit.end  # the reader would drop a long outro without the melody
    result = accompany(decoding, Source(alone, source.timing.of_edit(alone.performance), harmony))
    kept = "kept the top line of" if plays_chords else "kept as the melody"
    others = [track for track in range(len(edit.parts)) if track not in tracks]
    return result._replace(
        remarks=_remarks(edit, {kept: tracks, "removed": others}) + result.remarks
    )


def _top_line(notes: list[PlayedNote], resolution: int) -> set[PlayedNote]:
    """The notes that have no higher note struck with them, or held well over them."""
    slack, line = resolution // 8, list[PlayedNote]()
    for note in sorted(notes):
        if line and note.start - line[-1].start <= slack:
            line[-1] = max(line[-1], note, key=lambda each: each.pitch)
        elif not line or note.pitch > line[-1].pitch - 3 or note.start >= line[-1].end - 2 * slack:
            line.append(note)
    return set(line)
