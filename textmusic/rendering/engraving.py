"""MusicXML to an engraved SVG score.

Verovio is native code that can crash, so this file runs it as a script in a process of its own.
"""

import html
import json
import re
import subprocess
import sys
import textwrap
from collections.abc import Sequence

TIMEOUT_SECONDS = 120
USUAL_WIDTH = 945  # pixels
TEXT_FONT = '"Times, serif"'  # as Verovio names it
_SCALE = 45  # per cent
_FOOTER_CHARACTER_WIDTH = 8.5
_OPTIONS: dict[str, object] = {
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "scale": _SCALE,
    "footer": "none",
    "breaks": "auto",
    "svgRemoveXlink": True,
    "xmlIdSeed": 1,
}
# Verovio sets these in a web font, which only browsers load. Without it, B flat would read as B.
_GLYPHS = {"\uea64": "♭", "\uea65": "♮", "\uea66": "♯", "\ue260": "♭", "\ue261": "♮", "\ue262": "♯"}
_GLYPHS |= {"\ueca5": "♩", "\ueca7": "♪", "\uecb7": ".", " ": ""}
_IN_MUSIC_FONT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px">([^<]*)')


def _prepared(musicxml: str) -> str:
    # Verovio would print these, though the chord's own text has them already.
    musicxml = re.sub(r'(?s)<degree print-object="no">.{0,999}?</degree>', "", musicxml)
    # It centres a rehearsal mark on the bar line, so a long one would run off the page.
    label = r"<rehearsal[^<>]*>([^<]{4,})</rehearsal>"
    return re.sub(label, r'<words font-weight="bold" font-style="normal">\1</words>', musicxml)


def _in_text_font(match: re.Match[str]) -> str:
    if not set(match[2]) <= set(_GLYPHS):
        return match[0]
    size = int(match[1]) * 9 // 16  # the text beside it is this much smaller
    return f'<tspan font-size="{size}px">{match[2].translate(str.maketrans(_GLYPHS))}'


def engrave(musicxml: str, footer: Sequence[str] = (), width: int | None = None) -> str:
    """`footer` is lines of text for below the music. `width` is in pixels, at one staff size."""
    options: dict[str, object] = {"pageWidth": round((width or USUAL_WIDTH) * 100 / _SCALE)}
    return _stacked(engraved_pages([(musicxml, options)])[0], footer)


def engraved_pages(scores: Sequence[tuple[str, dict[str, object]]]) -> list[list[str]]:
    """The SVG pages of each score, which comes with its own options for Verovio."""
    from ..core.theory import MusicError

    jobs = [(_prepared(musicxml), _OPTIONS | options) for musicxml, options in scores]
    try:
        done = subprocess.run(
            [sys.executable, "-P", __file__],
            input=json.dumps(jobs).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS + len(jobs),
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise MusicError(
            "the score could not be engraved; save it as .musicxml or .abc instead"
        ) from error
    return [
        [_IN_MUSIC_FONT.sub(_in_text_font, page) for page in pages]
        for pages in json.loads(done.stdout)
    ]


def page_size(page: str) -> tuple[int, int]:
    size = re.search(r'width="(\d+)px" height="(\d+)px"', page)
    assert size
    return int(size[1]), int(size[2])


def _stacked(pages: list[str], footer: Sequence[str]) -> str:
    parts, width, height = [], 0, 0
    for page in pages:
        # Words are spaced for Times. These have its widths; a wider stand-in would overprint.
        page = page.replace(TEXT_FONT, '"Times, Times New Roman, Liberation Serif, serif"')
        parts.append(page.replace("<svg ", f'<svg y="{height}" ', 1))
        width, own_height = page_size(page)
        height += own_height
    characters = int(width / _FOOTER_CHARACTER_WIDTH)
    for line in (part for text in footer for part in textwrap.wrap(text, characters)):
        place = f'x="24" y="{height + 12}" font-family="serif" font-size="15"'
        parts.append(f"<text {place}>{html.escape(line)}</text>")
        height += 20
    frame = f'viewBox="0 0 {width} {height}" width="{width}" height="{height}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(parts)}</svg>\n'
    )


def _main() -> None:
    import verovio

    toolkit, scores = verovio.toolkit(), []
    for musicxml, options in json.load(sys.stdin):
        toolkit.resetOptions()
        toolkit.setOptions(options)
        if not toolkit.loadData(musicxml):
            sys.exit(1)
        scores.append([toolkit.renderToSVG(n + 1) for n in range(toolkit.getPageCount())])
    print(json.dumps(scores))


if __name__ == "__main__":
    _main()
