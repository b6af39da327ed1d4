"""A MusicXML file, plain or compressed, as text and as a tree of elements."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from ..core.limits import MAX_FILE_BYTES, MAX_XML_TAGS
from ..core.theory import MusicError
from ..files import decode_text, not_music

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_PROLOG = re.compile(r"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*+")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    OSError,
    KeyError,
    ValueError,
)

ElementTree.register_namespace("xlink", "http://www.w3.org/1999/xlink")


def score_text(data: bytes) -> str:
    """A partwise score, as text that is to be saved as UTF-8."""
    try:
        data = _unzip(data) if data[:2] == b"PK" else data
    except MusicError:
        raise
    except _ARCHIVE_ERRORS as error:
        raise MusicError(f"a damaged .mxl archive: {error}") from None
    text = _decoded(data).lstrip()
    text = re.sub(r"""\A(<\?xml[^>]*encoding\s*=\s*["'])[^"']*""", r"\1UTF-8", text)
    if text.startswith("<score-timewise", len(_prolog(text))):
        return serialize(_partwise(_tree(text)))
    return text


def _decoded(data: bytes) -> str:
    if data.count(b"<") > MAX_XML_TAGS:
        raise MusicError(f"too long: over {MAX_XML_TAGS:,} tags")
    return decode_text(data, markup=True)


def _unzip(data: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:

        def member(name: str) -> bytes:
            with archive.open(name) as file:
                content = file.read(MAX_FILE_BYTES + 1)
            if len(content) > MAX_FILE_BYTES:
                raise MusicError(f"too long: the score unpacks to over {MAX_FILE_BYTES >> 20} MB")
            return content

        names = archive.namelist()
        if any(name.endswith(".mscx") for name in names):
            raise not_music("a MuseScore file")
        scores = [n for n in names if re.fullmatch(r"(?!META-INF|__MACOSX).*\.(music)?xml", n)]
        if len(scores) == 1:  # some programs write a broken container.xml
            return member(scores[0])
        if "META-INF/container.xml" not in names:
            raise not_music("a zip archive")
        container = _tree(_decoded(member("META-INF/container.xml")))
        entry = container.find(".//{*}rootfile")
        return member("" if entry is None else entry.get("full-path", ""))


def compressed(text: str) -> bytes:
    """An .mxl file."""
    container = (
        '<container><rootfiles><rootfile full-path="score.musicxml"/></rootfiles></container>'
    )
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("mimetype"), "application/vnd.recordare.musicxml")
        archive.writestr(zipfile.ZipInfo("META-INF/container.xml"), DECLARATION + container)
        archive.writestr(zipfile.ZipInfo("score.musicxml"), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _prolog(text: str) -> str:
    return next(_PROLOG.finditer(text))[0]


def _tree(text: str) -> Element:
    if "<!ENTITY" in text or "<!ATTLIST" in text:  # either can make a small file unfold without end
        raise MusicError("not well-formed MusicXML: it declares entities or attributes of its own")
    builder = ElementTree.TreeBuilder(insert_comments=True, insert_pis=True)
    try:
        return ElementTree.fromstring(text, ElementTree.XMLParser(target=builder))
    except (ElementTree.ParseError, ValueError) as error:
        raise MusicError(f"not well-formed MusicXML: {error}") from None


def parse(text: str) -> Element:
    opening = re.compile(r"<([\w:-]{1,40})").match(text, len(_prolog(text)))
    if opening and opening[1] != "score-partwise":
        kinds = {"museScore": "a MuseScore file", "svg": "a picture", "html": "a web page"}
        raise not_music(kinds.get(opening[1], f"XML that opens with <{opening[1]}>"))
    return _tree(text)


def _partwise(timewise: Element) -> Element:
    root, parts = Element("score-partwise", timewise.attrib), dict[str, Element]()
    root.extend(child for child in timewise if child.tag != "measure")
    for measure in timewise.iterfind("measure"):
        for part in measure.iterfind("part"):
            name = part.get("id", "")
            parts[name] = parts[name] if name in parts else SubElement(root, "part", id=name)
            SubElement(parts[name], "measure", measure.attrib).extend(part)
    return root


def serialize(root: Element, original: str = "") -> str:
    """Under the declarations and comments that the `original` text opens with."""
    try:
        body = ElementTree.tostring(root, "unicode")
    except RecursionError:
        raise MusicError("not well-formed MusicXML: its elements are nested too deeply") from None
    body = body if " />" in original else body.replace(" />", "/>")
    return f"{_prolog(original) or DECLARATION}{body}\n"


def add(parent: Element, path: str, text: object = None, /, **attributes: str) -> Element:
    """A new last child, inside any new elements that `path` leads through."""
    for tag in path.split("/"):
        parent = SubElement(parent, tag)
    parent.attrib.update({name.replace("_", "-"): value for name, value in attributes.items()})
    parent.text = None if text is None else _NOT_XML.sub("", str(text))
    return parent


@contextmanager
def reading_values() -> Iterator[None]:
    """A number or a name that is not what its element should hold becomes a `MusicError`."""
    try:
        yield
    except MusicError:
        raise
    except (ValueError, LookupError, ArithmeticError) as error:
        raise MusicError(f"a MusicXML value is unreadable: {error}") from None


def text_of(element: Element | None) -> str:
    """On one line, without the glyphs of music fonts, which mean nothing elsewhere."""
    words = "" if element is None else " ".join((element.text or "").split())
    return words if words.isprintable() else "".join(filter(str.isprintable, words)).strip()


@lru_cache(maxsize=4096)
def number(text: str | None) -> Fraction:
    """0 if there is none."""
    if text and not re.fullmatch(r"\s*[+-]?\d{0,9}(\.\d{0,20})?\s*", text):
        raise ValueError(repr(text[:20]))
    return Fraction((text or "").strip() or 0)
