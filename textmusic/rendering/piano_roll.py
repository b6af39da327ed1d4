"""A performance as an SVG piano roll, coloured by part."""

from html import escape

from ..core.midi_performance import Performance, Track

WIDTH, MARGIN, ROW = 1000, 36, 5
MOST_BARS = 20  # on one system
COLOURS = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#7a4fb5",
    "#8c6d31",
    "#b22222",
)
DRUM_COLOUR = "#666"
_LEGEND_COLUMNS = 5


def _text(x: float, y: float, words: str, extra: str = "") -> str:
    printable = "".join(character for character in words if character.isprintable())
    return f'<text x="{x:.0f}" y="{y:.0f}"{extra}>{escape(printable)}</text>'


def _rows(tracks: list[Track]) -> tuple[dict[tuple[bool, int], int], int]:
    """The row of each pitch from the top, with the drums that are used in a lane below."""
    pitches = {note.pitch for track in tracks if not track.is_drums for note in track.notes}
    drums = sorted({note.pitch for track in tracks if track.is_drums for note in track.notes})
    span = range(max(pitches) + 1, min(pitches) - 2, -1) if pitches else range(0)
    rows = {(False, pitch): row for row, pitch in enumerate(span)}
    rows |= {(True, pitch): len(span) + 1 + row for row, pitch in enumerate(reversed(drums))}
    return rows, max(rows.values(), default=0) + 2


def piano_roll(performance: Performance) -> str:
    tracks, (lines, _) = performance.tracks, performance.bar_lines()
    rows, row_count = _rows(tracks)
    melodic = iter(COLOURS * len(tracks))
    colours = [DRUM_COLOUR if track.is_drums else next(melodic) for track in tracks]
    shapes = []
    x: float
    for index, (track, colour) in enumerate(zip(tracks, colours, strict=True)):
        line, column = divmod(index, _LEGEND_COLUMNS)
        x, y = MARGIN + 190 * column, 8 + 20 * line
        shapes.append(f'<rect x="{x}" y="{y}" width="12" height="12" rx="2" fill="{colour}"/>')
        shapes.append(
            _text(x + 17, y + 11, (track.name or f"Track {index + 1}")[:22], ' font-size="14"')
        )
    top, pitch = 28 + 20 * -(-len(tracks) // _LEGEND_COLUMNS), row_count * ROW + 26
    systems = -(-(len(lines) - 1) // MOST_BARS)
    across = 4 * -(-(len(lines) - 1) // (4 * systems))  # bars, in whole phrases
    starts = lines[:-1:across]
    stops = [*starts[1:], max(lines[-1], performance.end)]
    scale = (WIDTH - MARGIN - 8) / max(
        stop - start for start, stop in zip(starts, stops, strict=True)
    )
    for system, (start, stop) in enumerate(zip(starts, stops, strict=True)):
        y, width = top + system * pitch, (stop - start) * scale
        shapes.append(
            f'<rect x="{MARGIN}" y="{y}" width="{width:.1f}" height="{row_count * ROW}"'
            ' fill="#f6f6f4"/>'
        )
        for (drums, number), row in rows.items():
            if not drums and number % 12 == 0:
                shapes.append(
                    f'<path d="M{MARGIN} {y + (row + 1) * ROW}h{width:.1f}" stroke="#ddd"/>'
                )
                shapes.append(_text(8, y + (row + 1) * ROW, f"C{number // 12 - 1}"))
        for bar in range(system * across, min((system + 1) * across, len(lines) - 1)):
            x = MARGIN + (lines[bar] - start) * scale
            shapes.append(
                f'<path d="M{x:.1f} {y}v{row_count * ROW}"'
                f' stroke="#ccc"/>{_text(x + 2, y - 4, str(bar + 1))}'
            )
    for track, colour in zip(tracks, colours, strict=True):
        strokes, system = [], 0
        for note in sorted(track.notes):
            while system + 1 < len(starts) and note.start >= starts[system + 1]:
                system += 1
            x, y = MARGIN + (note.start - starts[system]) * scale, top + system * pitch
            width = (
                2
                if track.is_drums
                else max((min(note.end, stops[system]) - note.start) * scale - 0.7, 1.2)
            )
            strokes.append(
                f"M{x:.1f} {y + (rows[track.is_drums, note.pitch] + 0.5) * ROW}h{width:.1f}"
            )
        shapes.append(
            f'<path d="{"".join(strokes)}" stroke="{colour}" stroke-width="{ROW - 1}"'
            ' opacity=".85"/>'
        )
    height = top + len(starts) * pitch - 16
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}"'
        f' height="{height}" '
        f'font-family="sans-serif" font-size="11" fill="#333"><rect width="100%" height="100%"'
        f' fill="#fff"/>'
        f"{''.join(shapes)}</svg>\n"
    )
