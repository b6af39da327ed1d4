"""Whether a played piece, saved and loaded again, reads as well as the same notes unplayed."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from textmusic import Piece
from textmusic.core.midi_performance import Origin
from textmusic.core.plan_model import Plan


def _marks(plan: Plan) -> Counter[tuple[str, ...]]:
    """Each thing that a plan says."""
    marks = [("trait", *trait) for trait in plan.traits.items()]
    marks += [("key", str(plan.key)), ("meter", str(plan.meter)), ("bars", str(plan.bars))]
    for part in plan.parts:
        marks += [(part.instrument, "role", str(part.role))]
        marks += [(part.instrument, *manner) for manner in part.manner.items()]
    return Counter(marks)


def _onsets(piece: Piece) -> set[tuple[int, str, int, int]]:
    song = piece.heard.song
    return {
        (index, name, *note)
        for index, bar in enumerate(song.bars)
        for name, phrase in zip(song.parts, bar.phrases, strict=True)
        for note in zip(phrase[::4], phrase[1::4], strict=True)
    }


def _measures(composed: Piece, loaded: Piece, unplayed: Piece) -> dict[str, tuple[int, int]]:
    """Each as a count, and what it is out of."""
    notes, abc = sum(len(track.notes) for track in loaded.performance.tracks), loaded.abc
    planned, written = _marks(composed.plan), _onsets(unplayed)
    return {
        "Notes at their step, as an edit hears them": (
            len(written & _onsets(loaded)),
            len(written),
        ),
        "Marks of the plan found": ((planned & _marks(loaded.plan)).total(), planned.total()),
        "Written notes and rests, to notes played": (
            sum(
                len(line)
                for voice in loaded.tune.voices
                for bar in voice.bars
                for line in bar.lines
            ),
            notes,
        ),
        "Tuplets, to notes played": (len(re.findall(r"\(\d", abc)), notes),
        "Dynamic and pedal signs, to notes played": (len(re.findall(r"![\w-]+!", abc)), notes),
    }


def _as_a_daw_saves_it(piece: Piece) -> bytes:
    """Without the event that says who played each track."""
    tracks = [replace(track, origin=Origin.FOREIGN) for track in piece.sounded.tracks]
    return replace(piece.sounded, tracks=tracks).to_midi()


def report(pieces: Sequence[Piece]) -> None:
    totals: dict[str, dict[str, list[tuple[int, int]]]] = defaultdict(lambda: defaultdict(list))
    for piece in pieces:
        unplayed = Piece(piece.song.perform().to_midi())
        files = {"unplayed": unplayed, "played": Piece(piece.midi)}
        for name, loaded in (files | {"untagged": Piece(_as_a_daw_saves_it(piece))}).items():
            for measure, counts in _measures(piece, loaded, unplayed).items():
                totals[measure][name].append(counts)
    print(f"| {len(pieces)} pieces | Unplayed | Played | Played, without its tags |")
    for measure, columns in totals.items():
        sums = (map(sum, zip(*counts, strict=True)) for counts in columns.values())
        print(f"| {measure} |", " | ".join(f"{part / whole:.1%}" for part, whole in sums), "|")
