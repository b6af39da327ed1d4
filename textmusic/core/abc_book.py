"""A tunebook's layout: its file header, and where each tune starts and ends."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .abc_fields import plain_text
from .limits import MAX_TUNE_CHARACTERS
from .theory import MusicError

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|$)")
FIELD = re.compile(r"\s*([A-Za-z+]):(.*)")
_INHERITED = re.compile(r"(?m)^(?:[ABCDFGHLMNORSUZI]:|%).*\n")
_WORTH_KEEPING = re.compile(r"(?im)^(?:%|[A-Z]:)|©|\(c\)|copyright|licen[cs]e|rights")

Splice = tuple[int, int, str]  # the text from the first index to the second becomes this


class Source(NamedTuple):
    """One tune's text, and what stands above the first tune of its book."""

    text: str
    header: str = ""
    start: int = 0  # where `text` stands in the book

    @property
    def number(self) -> str:
        return self._first("X")

    @property
    def title(self) -> str:
        return plain_text(self._first("T"))

    def defaults(self) -> str:
        """The header's directives and comments, and those of its fields that the tune lacks."""
        if not self.header:
            return ""
        own = set(re.findall(r"(?:^|[\r\n])[ \t]*([A-HJ-TV-Z]:)", self.text.partition("K:")[0]))
        return "".join(line for line in _INHERITED.findall(self.header) if line[:2] not in own)

    def tidied(self) -> str:
        """The text, with plain line ends, no blank lines, and X: and K: fields."""
        lines = [line for line in re.split(r"\r\n|\r|\n", self.text) if line.strip()]
        letters = [line.lstrip()[:2] for line in lines]
        if "K:" not in letters:
            body = next(
                i for i, line in enumerate(lines) if not re.match(r"\s*([A-Za-z]:|%)", line)
            )
            lines.insert(body, "K:C")
        return "\n".join(lines if letters[0] == "X:" else ["X:1", *lines]) + "\n"

    def standalone(self) -> str:
        """The tune with its book's header inside it, so that it can stand in another book."""
        number, _, rest = self.tidied().partition("\n")
        lines = [line for line in self.header.splitlines(keepends=True) if line.strip()]
        prose = "".join(f"% {line}" for line in lines if not _INHERITED.match(line))
        defaults = re.sub(r"\A%abc\b.*\n", "", self.defaults())
        titles = re.match(r"(?:T:.*\n)*", rest)
        assert titles
        return f"{number}\n{titles[0]}{prose}{defaults}{rest[titles.end() :]}"

    def _first(self, letter: str) -> str:
        match = re.search(rf"(?:^|[\r\n])[ \t]*{letter}:([^\r\n%]*)", self.text)
        return match[1].strip() if match else ""


def split_book(text: str) -> list[Source]:
    """The tunes of a book. One starts at X:, or at a block of fields that holds a K:."""
    tunes: list[Source] = []
    blocks: list[str] = []  # above the first tune
    header, start, end = "", None, 0
    has_key = has_music = numbered = False

    def close() -> None:
        nonlocal header
        if start is not None and has_music and (has_key or numbered or "|" in text[start:end]):
            header = header if tunes else "".join(blocks)
            tunes.append(Source(text[start:end], header, start))
        elif start is not None and not tunes and not numbered:
            blocks.append(_plain_lines(text[start:end]).rstrip("\n") + "\n\n")

    gap = False
    for match in LINE.finditer(text):
        line = match[1].strip()
        if not line:
            gap = True
            continue
        # A blank line ends a tune, but pasted and double-spaced music goes on after one.
        resumes = has_key and (not has_music or _continues_tune(line))
        in_header = numbered and not has_key
        if line.startswith("X:") or (gap and not resumes and not in_header):
            close()
            start, has_key, has_music, numbered = None, False, False, line.startswith("X:")
        gap = False
        start, end = match.start() if start is None else start, match.end()
        check_size(end - start)
        has_key |= line.startswith("K:")
        if line[0] != "%" and not FIELD.match(line):
            has_music |= has_key or is_music(line)
    close()
    return tunes


def only_tune(text: str) -> Source:
    """The one tune of a text that may have a file header above it, and remarks below."""
    sources = split_book(text) if "\n\n" in text else []
    return sources[0] if len(sources) == 1 else Source(text)


def excerpt(book: str, sources: list[Source], chosen: Source) -> str:
    """A file of one tune: all of a file that has no other, or else the tune under its header."""
    if len(sources) > 1:
        blocks = filter(_WORTH_KEEPING.search, chosen.header.split("\n\n"))
        return "".join(f"{block}\n\n" for block in blocks) + chosen.tidied()
    below = _plain_lines(book[chosen.start + len(chosen.text) :]).strip("\n")
    return chosen.header + chosen.tidied() + (f"\n{below}\n" if below.strip() else "")


def spliced(text: str, splices: Sequence[Splice]) -> str:
    pieces, at = [], 0
    for start, stop, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[at:start], new]
        at = max(at, stop)
    return "".join([*pieces, text[at:]])


def _plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def is_music(line: str) -> bool:
    bare = re.sub(r'"[^"]*"|![^!]*!|\[[A-Za-z]:[^\[\]]*\]|%.*', "", line)
    return "|" in bare and not re.search(r"[h-tw]{2}|[A-Ga-g][h-tw]\b", bare)


def _continues_tune(line: str) -> bool:
    return line.startswith(("w:", "W:", "V:", "P:", "%")) or is_music(line)


def check_size(characters: int) -> None:
    if characters > MAX_TUNE_CHARACTERS:
        raise MusicError(f"too long: a tune may have {MAX_TUNE_CHARACTERS:,} characters")
