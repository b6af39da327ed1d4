"""What a MusicXML score holds, by a plain walk that shares no code with our reader."""

import io
import zipfile
from collections import Counter
from fractions import Fraction
from typing import Any, NamedTuple

from lxml import etree

_SEMITONES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
GRID = 24  # places in a quarter: coarse enough to hide durations that a file has rounded


class Item(NamedTuple):
    kind: str  # note, lyric, dynamic or chord
    part: int
    measure: int
    value: Any


def tree(data: bytes) -> Any:
    if data[:2] == b"PK":
        archive = zipfile.ZipFile(io.BytesIO(data))
        scores = [n for n in archive.namelist() if n.endswith("xml") and "META-INF" not in n]
        data = archive.read(scores[0])
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, recover=True))


def items(root: Any) -> Counter[Item]:
    """Struck notes, with their places, pitches and voices; syllables; dynamics; chord symbols."""
    found: Counter[Item] = Counter()
    for number, part in enumerate(root.iterfind("part")):
        divisions, tied = 1.0, set[tuple[str, int]]()
        for index, measure in enumerate(part.iterfind("measure")):
            time = start = 0.0
            for element in measure.iterchildren(etree.Element):
                children = {child.tag: child for child in element}
                if "divisions" in children:
                    divisions = float(children["divisions"].text)
                length = (
                    float(children["duration"].text) / divisions if "duration" in children else 0
                )
                if "chord" not in children and element.tag in ("note", "backup", "forward"):
                    start, time = (
                        time,
                        max(time + (-length if element.tag == "backup" else length), 0),
                    )
                for kind, value in _contents(
                    element, children, Fraction(round(start * GRID), GRID), tied
                ):
                    found[Item(kind, number, index, value)] += 1
    return found


def _contents(
    element: Any, children: dict[str, Any], start: Fraction, tied: set[tuple[str, int]]
) -> list[tuple[str, Any]]:
    """`tied` has the voices and pitches whose ties are open: some files never close one."""
    found: list[tuple[str, Any]] = []
    if "pitch" in children and "cue" not in children:
        line = element.findtext("voice"), _pitch(children["pitch"], "")
        ties = {tie.get("type") for tie in element.iter("tie")}
        held = "stop" in ties or line in tied
        tied -= {each for each in tied if each[0] == line[0] and "chord" not in children}
        tied |= {line} if "start" in ties else set()
        place = "grace" if "grace" in children else start
        found += [] if held else [("note", (place, line[1]))]
    if "lyric" in children:
        texts = (
            "".join(e.text or "" for e in lyric.iter("text")) for lyric in element.iter("lyric")
        )
        found += [("lyric", word) for text in texts if (word := "".join(filter(str.isalnum, text)))]
    if element.tag == "direction" or "notations" in children:
        marks = (mark for each in element.iter("dynamics") for mark in each)
        found += [("dynamic", mark.tag) for mark in marks if mark.tag != "other-dynamics"]
    if "root" in children and children["kind"].text != "none":
        found.append(("chord", _pitch(children["root"], "root-") % 12))
    return found


def _pitch(element: Any, prefix: str) -> int:
    octave = int(element.findtext("octave", "4"))
    alter = round(float(element.findtext(f"{prefix}alter") or 0))
    return 12 * (octave + 1) + _SEMITONES[element.findtext(f"{prefix}step")] + alter
