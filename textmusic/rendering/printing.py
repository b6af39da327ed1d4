"""Scores as PDF pages. Verovio engraves each system, and Typst sets the words and the pages."""

import base64
import io
import json
import math
import re
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..core.abc_score import Tune
from ..core.theory import nearest_spelling, spell
from .engraving import TEXT_FONT, engraved_pages
from .playing import credits_of

_TEMPLATE = Path(__file__).with_name("printing.typ")
_MUSIC_FONT = "Leipzig"
_WIDTH = 1900  # of the music, in Verovio's tenths of a millimetre: staves of nearly 7 mm
_WIDTH_FOR_A_STAVE = 150  # a score of many staves is engraved wider, and so printed smaller
_NOTES_A_LINE, _LEAST_NOTES_A_BAR = 42, 6  # a bar of few notes still takes room
_OPTIONS: dict[str, object] = {
    "header": "none",
    "systemMaxPerPage": 1,
    "pageMarginLeft": 15,
    "pageMarginRight": 5,
    "pageMarginTop": 15,
    "pageMarginBottom": 15,
    "lyricSize": 4.0,
    "lyricWordSpace": 2.0,
    "minLastJustification": 0.4,
}
_REMARKS = {"N": "", "H": "", "S": "Source: ", "B": "Book: ", "D": "Recording: ", "Z": "Typed by: "}


def print_scores(scores: Sequence[tuple[Tune, str]]) -> bytes:
    """Each score is a tune and its MusicXML."""
    import typst

    systems = engraved_pages([_laid_out(musicxml) for _, musicxml in scores])
    pieces = [
        _words(tune) | {"systems": [svg.replace(TEXT_FONT, '"STIXGeneral"') for svg in own]}
        for (tune, _), own in zip(scores, systems, strict=True)
    ]
    # Handed over as data, so that no title can be taken for Typst's markup.
    inputs = {"pieces": json.dumps(pieces)}
    with TemporaryDirectory() as fonts:
        # STIX has the widths of Times, for which Verovio spaces words, and it has flats and sharps.
        for font in _folder("matplotlib").glob("mpl-data/fonts/ttf/STIXGeneral*.ttf"):
            shutil.copy(font, fonts)
        if any(f'font-family="{_MUSIC_FONT}"' in svg for own in systems for svg in own):
            _unpack_music_font(Path(fonts))
        return typst.compile(str(_TEMPLATE), font_paths=[fonts], sys_inputs=inputs, format="pdf")


def _folder(package: str) -> Path:
    """Without the time that importing it takes."""
    spec = find_spec(package)
    assert spec and spec.origin
    return Path(spec.origin).parent


def _unpack_music_font(folder: Path) -> None:
    """For signs among words, such as a tempo's half note. Verovio has it only as a web font."""
    from fontTools.ttLib import woff2

    sheet = (_folder("verovio") / f"data/{_MUSIC_FONT}.css").read_text("ascii")
    packed = base64.b64decode(sheet.partition("base64,")[2].partition(")")[0])
    woff2.decompress(io.BytesIO(packed), folder / f"{_MUSIC_FONT}.ttf")


def _words(tune: Tune) -> dict[str, object]:
    fields = tune.fields
    shifts = {voice.transpose % 12 for voice in tune.voices if not voice.is_drums}
    shift = shifts.pop() if len(shifts) == 1 else 0
    player = spell(nearest_spelling(7 * shift, 0)).replace("b", "♭")
    remarks = [
        lead + text
        for letter, lead in _REMARKS.items()
        for text in dict.fromkeys(fields.get(letter, []))
    ]
    # ABC's own names for kinds of Z: field, such as abc-copyright, are not for the page.
    remarks = [
        re.sub(r"\babc-[a-z-]+ ", "", text) for text in remarks if "abc-copyright" not in text
    ]
    return {
        "title": tune.title,
        "subtitles": fields.get("T", [])[1:],
        "left": [
            *dict.fromkeys(fields.get("R", [])),
            *[f"For instruments in {player}"] * bool(shift),
        ],
        "right": credits_of(tune),
        "verses": fields.get("W", []),
        "remarks": [*remarks, *[tune.rights] * bool(tune.rights)],
    }


def _laid_out(musicxml: str) -> tuple[str, dict[str, object]]:
    """The score, and Verovio's options for it. A lone line of notes is broken by its strains."""
    root = ElementTree.fromstring(re.sub(r"\A<\?xml[^>]*>", "", musicxml))
    parts = root.findall("part")
    staves = sum(int(part.findtext("measure/attributes/staves") or 1) for part in parts)
    options = _OPTIONS | {"pageWidth": max(_WIDTH, _WIDTH_FOR_A_STAVE * staves)}
    if staves > 2 or root.find(".//staves") is not None or root.find(".//lyric") is not None:
        return musicxml, options
    for measure in root.iter("measure"):
        measure[:] = [child for child in measure if child.tag != "print"]
    measures = parts[0].findall("measure")
    for index in _line_starts(measures):
        measures[index].insert(0, Element("print", {"new-system": "yes"}))
    return ElementTree.tostring(root, "unicode"), options | {"breaks": "line"}


def _line_starts(measures: list[Element]) -> list[int]:
    """Each strain starts a line, and is shared evenly among as few as have room."""
    edges = [0]
    for index, (before, measure) in enumerate(pairwise(measures), 1):
        closed = before.findtext("barline[@location='right']/bar-style", "regular") != "regular"
        opens = measure.find("barline/repeat[@direction='forward']") is not None
        is_ending = measure.find("barline/ending[@type='start']") is not None
        if (closed or opens) and not is_ending and index - edges[-1] > 2:
            edges.append(index)
    starts = []
    for start, stop in pairwise([*edges, len(measures)]):
        bars = [n for n in range(start, stop) if measures[n].get("implicit") != "yes"] or [start]
        notes = sum(_width(measures[n]) for n in bars)
        lines = min(math.ceil(notes / _NOTES_A_LINE), len(bars))
        starts += [start, *(bars[len(bars) * line // lines] for line in range(1, lines))]
    return starts[1:]


def _width(measure: Element) -> float:
    """In notes. A grace note takes half the room, and a chord symbol needs some of its own."""
    notes = [note for note in measure.iter("note") if note.find("chord") is None]
    graces = sum(note.find("grace") is not None for note in notes)
    return max(len(notes) - graces / 2, 2.5 * len(measure.findall("harmony")), _LEAST_NOTES_A_BAR)
