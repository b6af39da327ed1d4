"""The edits of an arrangement that write notes: continuing it, filling a gap, and adding parts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from statistics import median

from ..core.instruments import UNPITCHED
from ..core.midi_harmony import halves
from ..core.midi_song import GRID, LOOP_END, is_loop
from ..core.plan_measure import measure_parts
from ..core.plan_model import Part
from ..core.request import Request
from ..core.theory import Key, MusicError
from ..engine.model import Decoding
from ..midi.reader import read_midi, whole_parts
from ..pieces.plan_checks import CHORDS_HEARD, is_heard
from ..pieces.report import Item
from .bands import joining_parts, planned_parts, usual_instrument, usual_role
from .midi_file import MidiEdit
from .parts import track_list
from .players import LOWEST_TENOR, Player, melody_of, phrases_of, players_of, top_line
from .source import Edited, Source
from .writing import HEARD_PARTS, Task, Writing, busiest, hand_back, name_chords

MOST_GOING_ON = 8  # parts
RECENT_BARS = 8


def _change_tempo(request: Request, edit: MidiEdit, writing: Writing, tick: int) -> None:
    """From `tick`, scale the tempo map until the song has the nearest tempo that was asked for."""
    if request.tempo:
        song = writing.song
        low, high = (bpm * (request.beat or 1) for bpm in request.tempo)
        if not low <= song.tempo <= high:
            wanted = min(max(song.tempo, low), high)
            edit.scale_tempo(tick, wanted / song.tempo)
            song.tempo = wanted


def _follow_prompt(
    decoding: Decoding, source: Source, staying: Sequence[Player], tasks: Sequence[Task]
) -> None:
    """Give each task the marks that the model plans for its instrument, from the prompt."""
    if not decoding.prompt.strip():
        return
    # Planned alone, any instrument would take the melody.
    band = [*(task.player for task in tasks), *busiest(staying, sorted(tasks[0].bars), HEARD_PARTS)]
    names = dict.fromkeys(player.instrument for player in band)
    request = Request(instruments=tuple((name,) for name in names), more_instruments=False)
    planned = planned_parts(decoding, source.heard.song, request)
    for task in tasks:
        own = [part for part in planned if part.instrument == task.player.instrument]
        part = max(own, key=lambda part: (part.role == "melody") == task.player.is_melody)
        task.is_free = True
        if (part.role == "melody") == task.player.is_melody and part.manner:
            task.role, task.asked = part.role, part.manner


def extend(decoding: Decoding, source: Source, count: int) -> Edited:
    """The parts that were playing go on, with any that the prompt adds and less any it refuses."""
    edit, performance = MidiEdit(source.document), source.timing.performance
    resolution, own, lines = (
        performance.resolution,
        len(source.heard.song.bars),
        source.heard.bar_lines,
    )
    since = _stopping_step(
        performance.end - lines[own - 1], lines[own] - lines[own - 1], resolution
    )
    tasks = _going_on(source, decoding.request, range(own - bool(since), own + count))
    _follow_prompt(decoding, source, [], tasks)
    writing = Writing(source, [], tasks, count)
    writing.song.tempo = performance.tempo_at(lines[own])
    _change_tempo(decoding.request, edit, writing, source.tick(own))
    writing.write(decoding, own_chords=False, since=since)
    begin = lines[own - 1] + since * resolution // GRID if since else lines[own]
    for task in writing.tasks:
        if task.player.notes:
            notes = writing.played(task, begin)
            hand_back(edit, _latest(task.player), notes, "loudness" not in task.asked)
    writing.join(edit, [task for task in writing.tasks if not task.player.notes])
    name_chords(edit, source, writing.song.bars, writing.lines, writing.bars)
    edit.end = round(float(source.timing.file_ticks(writing.lines[-1])))
    if is_loop(source.document.performance):
        edit.move_marker(LOOP_END, edit.end)
    return Edited(edit.to_bytes(), items=writing.items())


def _going_on(source: Source, request: Request, bars: range) -> list[Task]:
    players = [player for player in players_of(source) if player.instrument not in request.refused]
    recent = busiest(players, range(bars.start - RECENT_BARS // 2, bars.start + 1), MOST_GOING_ON)
    going = recent or busiest(players, range(bars.start + 1), MOST_GOING_ON)
    tasks = [Task(player, bars, must_play=False) for player in going]
    for options in request.instruments:
        named = [task for task in tasks if task.player.instrument in options]
        for task in named:
            task.must_play = True
        if not named:
            player = next((player for player in players if player.instrument in options), None)
            name = usual_instrument(options)
            tasks.append(
                Task(player, bars) if player else Task(Player(name), bars, usual_role(name))
            )
    if not tasks:
        raise MusicError("the prompt refuses every instrument of the piece")
    return tasks


def _stopping_step(played: int, length: int, resolution: int) -> int:
    """The step at which a last bar stops, to the next eighth. 0 unless a beat or more is left."""
    eighths = ceil((played - resolution / 8) / (resolution / 2))
    return max(eighths * GRID // 2, 1) if (eighths / 2 + 1) * resolution <= length else 0


def _latest(player: Player) -> Player:
    """On those of its tracks that play in the last quarter of its time."""
    ends = {track: notes[-1].bar + 1 for track, notes in player.tracks().items()}
    return player.only(lambda note: ends[note.track] >= 0.75 * max(ends.values()))


def infill(
    decoding: Decoding,
    source: Source,
    bars: Sequence[int],
    chosen: Sequence[Player],
    keeps_rests: bool = False,
) -> Edited:
    """Replace the notes of the `chosen` that start in `bars`, which count from 0.

    If it `keeps_rests`, a player who plays in some of them is written only in those.
    """
    players, edit = players_of(source), MidiEdit(source.document)
    staying = others_of(players, chosen)
    ours = chosen if staying else busiest(chosen, bars, len(chosen)) or chosen
    tasks = [Task(own, bars, must_play=bool(staying or own.within(bars).notes)) for own in ours]
    for task in tasks if keeps_rests else ():
        task.bars = task.player.within(bars).bars or bars
    _follow_prompt(decoding, source, staying, tasks)
    writing = Writing(source, staying, tasks)
    own_chords = any(player.is_pitched for player in staying) and writing.has_own_chords
    writing.write(decoding, own_chords)
    if decoding.request.chords or not own_chords:
        name_chords(edit, source, writing.song.bars, writing.lines, bars)
    removed = [note for task in tasks for note in task.player.within(bars).notes]
    edit.remove(removed)
    rewritten: list[int] = []
    for task in writing.tasks:
        player, notes = task.player, writing.played(task)
        if not player.is_pitched and any(own.instrument == player.instrument for own in staying):
            own_drums = {note.pitch for note in player.notes}  # the others keep their parts
            notes = [note for note in notes if note.pitch in own_drums]
        playing = player.within(bars)
        rewritten += hand_back(
            edit, playing if playing.notes else player, notes, "loudness" not in task.asked
        )
    silenced = {note.track for note in removed} - set(rewritten)
    remarks = _remarks(edit, {"rewrote": set(rewritten), "now resting": silenced})
    return Edited(edit.to_bytes(), 0, remarks, writing.items())


def others_of(players: Sequence[Player], chosen: Sequence[Player]) -> list[Player]:
    taken = {note for player in chosen for note in player.notes}
    return [other for player in players if (other := player.without(taken)).notes]


def _remarks(edit: MidiEdit, tracks: Mapping[str, set[int]]) -> tuple[str, ...]:
    """For the report: what was done to which tracks."""
    return tuple(f"{what}: {track_list(edit.parts, own)}" for what, own in tracks.items() if own)


def accompany(decoding: Decoding, source: Source) -> Edited:
    """Add the parts that the prompt names and, if it allows more, the rest of its style's band.

    They take the place of a chart's block chords.
    """
    alone = source.is_chart
    edit, request, heard = MidiEdit(source.document), decoding.request, source.heard.song
    players = [] if alone else players_of(source)
    for player in players:
        if not player.is_pitched and (player.instrument,) in request.instruments:
            raise MusicError(f"the piece already has {player.instrument}: rewrite that part")
    if not any(player.is_pitched for player in players) and request.tonic is not None and not alone:
        for bar in heard.bars:
            bar.key = Key(request.tonic, request.modes[0])
    parts = joining_parts(decoding, heard, _parts_of(source, players))
    # A chart has no notes in a bar of N.C.
    bars = players_of(source)[0].bars if alone else range(len(heard.bars))
    tasks = [
        Task(Player(p.instrument, (), p.role == "melody"), bars, p.role, p.manner) for p in parts
    ]
    writing = Writing(source, players, tasks)
    _change_tempo(request, edit, writing, 0)
    own_chords = writing.has_own_chords
    writing.write(decoding, own_chords, echo=own_chords)
    symbols = edit.parts[0].chords if alone else []
    if alone:
        edit.remove_track(0)
    band = writing.join(edit, writing.tasks, symbols)
    added = ", ".join(task.player.label for task in band)
    items = (*[_chords_item(writing)] * alone, *writing.items())
    return Edited(edit.to_bytes(), len(band), (f"added: {added or 'nothing'}",), items)


def _chords_item(writing: Writing) -> Item:
    song = writing.song
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
    heard = [
        is_heard(chord, None, [song.bars[index].phrases[part] for part in pitched], steps)
        for index in writing.bars
        for steps, chord in halves(song.bars[index])
    ]
    measured = (
        f"{sum(heard)} of {len(heard)} are heard, with their bass and the tones that name them"
    )
    return Item("chords", "the chart's", measured, sum(heard) >= CHORDS_HEARD * len(heard))


def _parts_of(source: Source, players: Sequence[Player]) -> list[Part]:
    """Each with its role. A lone line is the melody, however it moves."""
    if not players:
        return []
    song = source.heard.song
    columns = zip(*(phrases_of(source, player) for player in players), strict=True)
    bars = [replace(bar, phrases=list(own)) for bar, own in zip(song.bars, columns, strict=True)]
    names = [player.instrument for player in players]
    parts = measure_parts(replace(song, parts=names, bars=bars, lead=None))
    return [
        replace(part, role="melody") if player.is_melody and not _is_bass(player, part) else part
        for player, part in zip(players, parts, strict=True)
    ]


def _is_bass(player: Player, part: Part) -> bool:
    """By its pitch too, since a file may have its melody on any program."""
    return part.role == "bass" and median(note.pitch for note in player.notes) < LOWEST_TENOR


def restyle(decoding: Decoding, source: Source, track: int | None) -> Edited:
    """Keep the melody, or the top line of `track`, and the harmony."""
    if source.is_chart:
        return accompany(decoding, source)
    heard, edit, players = source.heard, MidiEdit(source.document), players_of(source)
    melody = melody_of(source, players)
    if track is not None:
        group = next(group for group in whole_parts(edit.parts) if track in group)
        notes = [note for player in players for note in player.notes if note.track in group]
        melody = top_line(Player("", notes), source.document.performance.resolution)
    if melody is None:
        raise MusicError("the piece has no melody to keep")
    tracks = set(melody.tracks())
    edit.keep_only(tracks)
    below = [
        n for player in others_of(players, [melody]) for n in player.notes if n.track in tracks
    ]
    edit.remove(below)
    edit.end = source.tick(-1)
    harmonic = source.has_own_chords(heard.song)
    harmony = [(bar.key, bar.chords if harmonic else (None, None)) for bar in heard.song.bars]
    alone = read_midi(edit.to_bytes())
    alone.performance.end = edit.end  # the reader would drop a long outro without the melody
    bare = Source(alone, source.timing.of_edit(alone.performance), harmony, unlike=source.unlike)
    bare.form = source.form
    result = accompany(decoding, bare)
    kept = "kept the top line of" if below else "kept as the melody"
    others = set(range(len(edit.parts))) - tracks
    return result._replace(
        remarks=_remarks(edit, {kept: tracks, "removed": others}) + result.remarks
    )
