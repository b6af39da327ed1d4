"""A mix: each part's level, pan and reverb as real files set them, and room for the melody."""

from collections.abc import Sequence

import numpy as np

from .instruments import BY_PROGRAM, DRUMS, INSTRUMENTS
from .midi_cues import Array
from .midi_performance import PAN, REVERB, PlayedNote, Track
from .midi_tables import LEVELS, MIX

CENTRE = 64
SHORT, LONG = 0.25, 2.0  # seconds: the two lengths of note that `LEVELS` has
QUIETEST, LOUDEST = 40, 120  # volumes
# Decibels by which the melody leads each other part, and all of them together.
LEAD, LEAD_OVER_ALL = 3.0, -1.0
_MOST_VOICING = 1.15  # the factor by which one hand's velocities rise, and the other's fall


def set_up(track: Track, style: str, player: str, side: int) -> None:
    """`side` is -1 for the left, 1 for the right, or 0."""
    track.volume, width, reverb = MIX[style, player]
    track.controls = [(0, PAN + bytes([CENTRE + side * width])), (0, REVERB + bytes([reverb]))]


def note_energies(track: Track, second: float) -> Array:
    """About how much each note is heard, from its level on the default sound font.

    `second` is in ticks. General MIDI has amplitude go as the square of velocity and of volume.
    """
    starts, ends, pitches, velocities = np.array(track.notes).reshape(-1, 4).T
    name = DRUMS if track.is_drums else BY_PROGRAM.get(track.program, "piano")
    row, rows = INSTRUMENTS[name], np.reshape(LEVELS[name], (1 if track.is_drums else 2, -1))
    probes = np.linspace(row.low, row.high, rows.shape[1])
    short, long = (np.interp(pitches, probes, rows[index]) for index in (0, -1))
    if track.pedals:
        downs, ups = np.array(track.pedals).T
        pedal = np.searchsorted(downs, ends, "right") - 1
        ends = np.where(pedal >= 0, np.maximum(ends, ups[pedal]), ends)
    seconds = np.clip((ends - starts) / second, SHORT / 2, 2 * LONG)
    decibels = short + (long - short) * np.log(seconds / SHORT) / np.log(LONG / SHORT)
    return 10 ** (decibels / 10) * (velocities / 100 * track.volume / 100) ** 4


class Balance:
    """How loud parts are beside a melody, in the bars in which it plays."""

    def __init__(self, melody: Track, lines: Sequence[int], second: float) -> None:
        self.melody, self.lines, self.second = melody, lines, second
        self.bars = np.unique(self._bars(melody))

    def _bars(self, track: Track) -> Array:
        return np.searchsorted(self.lines, [note.start for note in track.notes], "right")

    def _energy(self, track: Track) -> float:
        return note_energies(track, self.second)[np.isin(self._bars(track), self.bars)].sum() + 1

    def _excess(self, tracks: Sequence[Track], lead: float) -> float:
        """The factor on their volume that would leave the melody `lead` decibels above them."""
        ratio = sum(map(self._energy, tracks)) / self._energy(self.melody)
        return max(ratio * 10 ** (lead / 10), 1) ** 0.25

    def raise_melody(self, backing: Sequence[Track]) -> None:
        needed = self._excess(backing, LEAD_OVER_ALL)
        self.melody.volume = min(round(self.melody.volume * needed), LOUDEST)

    def lower(self, backing: Sequence[Track]) -> None:
        """Drums share a channel, and so a volume."""
        channels = [[track] for track in backing if not track.is_drums]
        channels.append([track for track in backing if track.is_drums])
        for tracks, lead in (*((own, LEAD) for own in channels), (backing, LEAD_OVER_ALL)):
            excess = self._excess(tracks, lead)
            for track in tracks:
                track.volume = max(round(track.volume / excess), QUIETEST)

    def voice(self, other_hand: Track) -> None:
        """On one keyboard, only touch can bring the melody out."""
        factor = min(self._excess([other_hand], LEAD) ** 0.5, _MOST_VOICING)
        self.melody.notes = scaled(self.melody.notes, factor)
        other_hand.notes = scaled(other_hand.notes, 1 / factor)


def scaled(notes: Sequence[PlayedNote], factor: float) -> list[PlayedNote]:
    return [PlayedNote(*note[:3], min(max(round(note[3] * factor), 1), 127)) for note in notes]
