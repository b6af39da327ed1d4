"""A chord chart as a piece: one track of block chords, with their symbols and its sections."""

from itertools import groupby

from ..core.chord_chart import read_chart
from ..core.midi_performance import TICKS_PER_QUARTER, Performance
from ..core.prompt_pitch import key_of_progression
from ..rendering.playing import chord_track
from .arrangement import Arrangement
from .piece import Piece

USUAL_TEMPO = 100


def chart_piece(text: str) -> Piece:
    chart, spans = read_chart(text), []
    length = int(chart.meter.quarters * TICKS_PER_QUARTER)
    for index, bar in enumerate(chart.bars):
        # Where the chords do not divide the beats evenly, the first lasts longest.
        beats = max(round(chart.meter.quarters / chart.meter.pulse), 1)
        shares = (
            (bar[0],) * (beats - len(bar)) + bar if len(bar) < beats and beats % len(bar) else bar
        )
        start = index * length
        for chord, same in groupby(shares):
            stop = start + length * len(list(same)) // len(shares)
            spans += [(start, stop, chord)] if chord else []
            start = stop
    chords = tuple(own for bar in chart.bars if (own := tuple(filter(None, bar))))
    key = chart.key or key_of_progression(chords, range(-6, 9), ("major", "minor"))
    performance = Performance(
        [chord_track(spans)],
        tempos=[(0, USUAL_TEMPO)],
        meters=[(0, chart.meter)],
        keys=[(0, key)],
        end=len(chart.bars) * length,
        title=chart.title,
        markers=[(index * length, name) for index, name in chart.sections],
    )
    piece: Piece = Arrangement(performance.to_midi())
    piece = piece.with_tempo(chart.tempo) if chart.tempo else piece
    return piece.transpose(chart.capo) if chart.capo else piece
