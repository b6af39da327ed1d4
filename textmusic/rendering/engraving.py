"""MusicXML to an engraved SVG score.

Verovio is native code that can crash, so this file runs it as a script in a process of its own.
"""

import re
import subprocess
import sys

TIMEOUT_SECONDS = 120
_OPTIONS = {
    "adjustPageHeight": True,
    "pageHeight": 60000,
    "pageWidth": 2100,
    "scale": 45,
    "footer": "encoded",
    "breaks": "auto",
    "svgRemoveXlink": True,
    "xmlIdSeed": 1,
}


def engrave(musicxml: str) -> str:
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
    return done.stdout.decode()


def _main() -> None:
    import verovio

    toolkit = verovio.toolkit()
    toolkit.setOptions(_OPTIONS)
    if not toolkit.loadData(sys.stdin.buffer.read().decode()):
        sys.exit(1)
    pages, width, height = [], 0, 0
    for number in range(1, toolkit.getPageCount() + 1):
        page = toolkit.renderToSVG(number)
        size = re.search(r'width="(\d+)px" height="(\d+)px"', page)
        assert size
        pages.append(page.replace("<svg ", f'<svg y="{height}" ', 1))
        width, height = int(size[1]), height + int(size[2])
    frame = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}"'
        f' height="{height}">'
    )
    sys.stdout.buffer.write(
        f'{frame}<rect width="100%" height="100%" fill="#fff"/>{"".join(pages)}</svg>\n'.encode()
    )


if __name__ == "__main__":
    _main()
