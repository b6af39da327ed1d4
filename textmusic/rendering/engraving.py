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
_FOOTER_CHARACTERS = 110  # in a line
_OPTIONS = {
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "pageWidth": 2100,
    "scale": 45,
    "footer": "none",
    "breaks": "auto",
    "svgRemoveXlink": True,
    "xmlIdSeed": 1,
}
# Verovio sets these in a web font, which only browsers load. Without it, B flat would read as B.
_GLYPHS = {"\uea64": "♭", "\uea65": "♮", "\uea66": "♯", "\ue260": "♭", "\ue261": "♮", "\ue262": "♯"}
_GLYPHS |= {"\ueca5": "♩", "\ueca7": "♪", "\uecb7": ".", " ": ""}
_IN_MUSIC_FONT = re.compile(r'<tspan font-family="Leipzig" font-size="(\d+)px">([^<]*)')


def _in_text_font(match: re.Match[str]) -> str:
    if not set(match[2]) <= set(_GLYPHS):
        return match[0]
    size = int(match[1]) * 9 // 16  # the text beside it is this much smaller
    return f'<tspan font-size="{size}px">{match[2].translate(str.maketrans(_GLYPHS))}'


def engrave(musicxml: str, footer: Sequence[str] = ()) -> str:
    """`footer` is lines of text for below the music, where Verovio prints none."""
    from ..core.theory import MusicError

    # Verovio would print these, though the chord's own text has them already.
    musicxml = re.sub(r'(?s)<degree print-object="no">.{0,999}?</degree>', "", musicxml)
    command = [sys.executable, "-P", __file__]
    try:
        done = subprocess.run(
            command,
            input=musicxml.encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )
    except subprocess.SubprocessError as error:
        raise MusicError(
            "the score could not be engraved; save it as .musicxml or .abc instead"
        ) from error
    return _stacked(json.loads(done.stdout), footer)


def _stacked(pages: list[str], footer: Sequence[str]) -> str:
    parts, width, height = [], 0, 0
    for page in pages:
        size = re.search(r'width="(\d+)px" height="(\d+)px"', page)
        assert size
        page = _IN_MUSIC_FONT.sub(_in_text_font, page)
        # Words are spaced for Times. These have its widths; a wider stand-in would overprint.
        page = page.replace('"Times, serif"', '"Times, Times New Roman, Liberation Serif, serif"')
        parts.append(page.replace("<svg ", f'<svg y="{height}" ', 1))
        width, height = int(size[1]), height + int(size[2])
    for line in (part for text in footer for part in textwrap.wrap(text, _FOOTER_CHARACTERS)):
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

    toolkit = verovio.toolkit()
    toolkit.setOptions(_OPTIONS)
    if not toolkit.loadData(sys.stdin.buffer.read().decode()):
        sys.exit(1)
    print(json.dumps([toolkit.renderToSVG(n + 1) for n in range(toolkit.getPageCount())]))


if __name__ == "__main__":
    _main()
