"""Changes of tempo and of swing."""

from collections.abc import Sequence

import numpy as np

from ..core.midi_performance import PlayedNote
from ..core.theory import MusicError
from ..edits.players import Note, Player
from ..edits.song_grammars import runs_of
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..pieces.report import Item
from .clauses import Clause
from .reading import stated_tempo
from .revision import Revision, reporting

Moves = dict[tuple[float, float], float]

FASTER = 1.15
GRADUAL = r"\b(?:gradual|rit|rall|accel(?:erando)?\b|the end\b|ending)"
SIXTEENTH_GROOVE = 1 / 3  # of the notes between beats, above which sixteenths make the groove
# Stretches of a beat, and where the notes in each go.
_TO_SWUNG = {(0.2, 0.29): 1 / 3, (0.43, 0.57): 2 / 3, (0.71, 0.8): 5 / 6}
_TO_SWUNG_SIXTEENTHS = {stretch: goal for stretch, goal in _TO_SWUNG.items() if goal != 2 / 3}
_TO_STRAIGHT = {(0.29, 0.4): 1 / 4, (0.56, 0.72): 1 / 2, (0.79, 0.88): 3 / 4}


def wanted_tempo(clause: Clause, intent: str, tempo: float) -> float:
    """What `tempo` is to become."""
    sign = -1 if intent == "slower" else 1
    if stated := stated_tempo(clause):
        return stated
    if percent := clause.has(r"(\d{1,3}) ?(?:%|percent)"):
        share = int(percent[1]) / 100
        return round(tempo * (share if clause.has(r"\b(?:to|at) \d") else 1 + sign * share))
    if number := clause.has(r"(?:\b(to|at|around)\b\D{0,9})?\b(\d{1,3})\b(?! ?(?:x|times))"):
        is_goal = number[1] or (int(number[2]) >= 50 and not clause.has(r"\bby\b|bpm \w+er"))
        return int(number[2]) if is_goal else round(tempo + sign * int(number[2]))
    factor = 2 if clause.has(r"\b(?:twice|double|half|halve|2 ?x)\b") else FASTER**clause.degree
    return round(tempo * factor**sign)


def tempo_item(wanted: float, before: float, now: float, where: str = "") -> Item:
    measured = f"from {before:.4g} to {now:.4g} BPM{where}"
    return Item("tempo", f"{wanted:.4g} BPM", measured, abs(now - wanted) < 0.6)


def whole_tempo(piece: Piece, clause: Clause, intent: str) -> Piece:
    wanted = wanted_tempo(clause, intent, piece.tempo)
    result = piece.with_tempo(wanted)
    result.report.items.append(tempo_item(wanted, piece.tempo, result.tempo))
    return result


def tempo_of_bars(revision: Revision, intent: str) -> Arrangement:
    """A gradual change goes bar by bar, and has its tempo in the last."""
    is_gradual, runs = revision.clause.has(GRADUAL), runs_of(revision.bars)

    def tempo(piece: Arrangement) -> float:
        lines = revision.source.heard.bar_lines
        bars = [run[-1] for run in runs] if is_gradual else revision.bars
        return float(np.median([piece.timing.performance.tempo_at(lines[i]) for i in bars]))

    before = tempo(revision.piece)
    wanted = wanted_tempo(revision.clause, intent, before)
    revision.piece.with_tempo(wanted)  # which refuses a tempo past the limits
    for run in runs:
        steps = [range(index, index + 1) for index in run] if is_gradual else [run]
        for step, bars in enumerate(steps, 1):
            start, stop = revision.source.tick(bars.start), revision.source.tick(bars.stop)
            revision.edit.scale_tempo(start, (wanted / before) ** (step / len(steps)), stop)
    result = revision.result()
    return reporting(result, tempo_item(wanted, before, tempo(result), revision.where))


def _beats(revision: Revision, note: Note) -> tuple[float, float]:
    """Where it starts and ends, in quarters from its bar line."""
    performance = revision.source.timing.performance
    own, line = (
        performance.tracks[note.track].notes[note.number],
        revision.source.heard.bar_lines[note.bar],
    )
    return (own.start - line) / performance.resolution, (own.end - line) / performance.resolution


def _counts(revision: Revision, players: Sequence[Player], *moves: Moves) -> list[int]:
    """How many notes each would move."""
    phases = [_beats(revision, note)[0] % 1 for player in players for note in player.notes]
    return [sum(low < phase < high for phase in phases for low, high in own) for own in moves]


def _swinging(revision: Revision, players: Sequence[Player]) -> Moves:
    """A groove of sixteenths swings those, and any other its eighths, unless the words say."""
    sixteenths, offbeats = _counts(revision, players, _TO_SWUNG_SIXTEENTHS, _TO_SWUNG)
    if named := revision.clause.has(r"(sixteenth|16th|semiquaver)|eighth|8th|quaver"):
        return _TO_SWUNG_SIXTEENTHS if named[1] else _TO_SWUNG
    return _TO_SWUNG_SIXTEENTHS if sixteenths > SIXTEENTH_GROOVE * offbeats else _TO_SWUNG


def _late_share(revision: Revision, players: Sequence[Player], swinging: Moves) -> float:
    """Of the notes between beats that swing would move or has moved, those that are late."""
    even, late = _counts(revision, players, swinging, _TO_STRAIGHT)
    return late / max(even + late, 1)


def swing(revision: Revision, swung: bool) -> Arrangement:
    source = revision.source
    bars = source.heard.song.bars
    everybody = (
        None
        if revision.clause.mentions or revision.parts is not None
        else revision.free(revision.players)
    )
    playing = (
        [player.within(revision.bars) for player in everybody] if everybody else revision.playing()
    )
    players = [player.only(lambda note: not bars[note.bar].meter.is_compound) for player in playing]
    if not any(player.notes for player in players):
        raise MusicError(
            f"{bars[revision.bars[0]].meter} has three notes to a beat, and no swing to change"
        )
    swinging = _swinging(revision, players) if swung else _TO_SWUNG
    moves = swinging if swung else _TO_STRAIGHT

    def moved(note: Note, beats: float, tick: int) -> int:
        whole, phase = divmod(beats, 1)
        goal = next((goal for (low, high), goal in moves.items() if low < phase < high), None)
        return tick if goal is None else source.tick(note.bar, whole + goal)

    def retimed(note: Note) -> PlayedNote:
        old, (start, end) = note.played, _beats(revision, note)
        start = moved(note, start, old.start)
        shortest = max((old.end - old.start) // 2, 1)
        return old._replace(start=start, end=max(moved(note, end, old.end), start + shortest))

    for player in players:
        for track, notes in player.tracks().items():
            revision.edit.replace_notes(track, [n.played for n in notes], map(retimed, notes))
    result = revision.result()
    after = revision.after(result)
    before, now = (
        _late_share(revision, players, swinging),
        _late_share(after, revision.new_notes(after, players), swinging),
    )
    measured = f"from {before:.0%} to {now:.0%} of the notes between beats are late{revision.where}"
    met = (now > 0.8 if swung else now < 0.2) and result != revision.piece
    return reporting(result, Item("feel", "swung" if swung else "straight", measured, met))
