"""The copying check: whether a melody repeats a long, distinctive passage of the training data.

An index is a Bloom filter of every three-bar stretch of the training melodies, as rhythm and
intervals, so it finds a passage in any key and holds no music that could be read back.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save

from ..core.abc_score import Bar, played_bars
from ..core.instruments import UNPITCHED
from ..core.midi_song import GRID, Song, notes_of
from ..core.theory import MusicError
from ..files import write_atomically

INDEX = "melodies.safetensors"
FORMAT_VERSION = 1
STRETCH_BARS = 3
PASSAGE_BARS = 7  # the shortest passage that counts as a copy
# Below these, a passage is a drone or a stock riff, which belongs to nobody. Bars that are
# transpositions of each other count once.
MOVING_BARS, PITCHES, NOTES = 2, 3, 9
BITS_A_STRETCH, HASHES = 10, 6  # a stretch is mistaken for a known one about once in a hundred

Melody = list[tuple[tuple[int, int], ...]]  # for each bar, each onset's position and top pitch


class Passage(NamedTuple):
    """Played bars, counted from 1. `title` is set if the prompt named the tune that it is from."""

    first: int
    last: int
    title: str | None = None


def tune_melody(bars: list[Bar], order: str = "") -> Melody:
    melody, held = [], False
    for bar in played_bars(bars, order):
        time, onsets = 0.0, list[tuple[int, int]]()
        for note in bar.notes:
            if note.pitches and not (held and onsets):
                onsets.append((round(time * GRID), max(note.pitches).midi))
            time, held = time + float(note.length), bool(note.tied)
        melody.append(tuple(onsets))
    return melody


def part_melody(song: Song, part: int) -> Melody:
    return [
        tuple({note[0]: note[1] for note in notes_of(bar.phrases[part])}.items())
        for bar in song.bars
    ]


def song_melodies(song: Song) -> list[Melody]:
    return [
        part_melody(song, part) for part, name in enumerate(song.parts) if name not in UNPITCHED
    ]


def _title_key(title: str) -> str:
    return "".join(re.findall(r"[^\W_]+", re.sub(r"^the |'", "", title.casefold())))


def _hashes(melody: Melody, title: str = "") -> NDArray[np.uint64]:
    digests = bytearray()
    for start in range(len(melody) - STRETCH_BARS + 1):
        bars = melody[start : start + STRETCH_BARS]
        base = next((bar[0][1] for bar in bars if bar), 0)
        shape = [[(position, pitch - base) for position, pitch in bar] for bar in bars]
        digests += hashlib.blake2b(f"{title}{shape}".encode(), digest_size=8).digest()
    return np.frombuffer(digests, "<u8")


def fingerprint(melody: Melody, title: str = "") -> NDArray[np.uint64]:
    """What an index keeps of a melody. Give a title only if the tune is free to be recalled."""
    return np.unique(np.concatenate([_hashes(melody, key) for key in {"", _title_key(title)}]))


class MelodyIndex:
    def __init__(self, bits: NDArray[np.uint8]) -> None:
        self.bits = bits

    @classmethod
    def build(cls, prints: Iterable[NDArray[np.uint64]]) -> "MelodyIndex":
        hashes = np.unique(np.concatenate([np.zeros(0, np.uint64), *prints]))
        flags = np.zeros(8 * (len(hashes) * BITS_A_STRETCH // 8 + 1024), dtype=bool)
        for some in np.array_split(hashes, len(hashes) // 2**16 + 1):
            flags[cls._places(some, len(flags))] = True
        return cls(np.packbits(flags, bitorder="little"))

    @staticmethod
    def _places(hashes: NDArray[np.uint64], size: int) -> NDArray[np.int64]:
        low, high = (hashes & 0xFFFFFFFF).astype(np.int64), (hashes >> 32).astype(np.int64)
        return (low[:, None] + high[:, None] * np.arange(HASHES)) % size

    def _holds(self, hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        places = self._places(hashes, 8 * len(self.bits))
        return ((self.bits[places >> 3] >> (places & 7)) & 1).all(axis=1)

    def find(self, melody: Melody, prompt: str = "") -> list[Passage]:
        known = np.diff(np.concatenate([[0], self._holds(_hashes(melody)), [0]]).astype(int))
        passages = []
        for start, stop in zip(
            np.flatnonzero(known == 1), np.flatnonzero(known == -1), strict=True
        ):
            bars = melody[start : stop + STRETCH_BARS - 1]
            if len(bars) >= PASSAGE_BARS and _distinctive(bars):
                passages.append(
                    Passage(int(start) + 1, int(start) + len(bars), self._named(bars, prompt))
                )
        return passages

    def _named(self, bars: Melody, prompt: str) -> str | None:
        words = re.findall(r"[\w']+", prompt)[:60]
        phrases = (
            " ".join(words[i : i + n]) for n in range(8, 1, -1) for i in range(len(words) - n + 1)
        )
        opening = bars[:PASSAGE_BARS]
        return next(
            (
                p
                for p in phrases
                if _title_key(p) and self._holds(_hashes(opening, _title_key(p))).all()
            ),
            None,
        )

    @classmethod
    def load(cls, folder: Path) -> list["MelodyIndex"]:
        """An index for each data set that the model in `folder` has been trained on."""
        if not (folder / INDEX).exists():
            return []
        with safe_open(folder / INDEX, "numpy") as file:
            if int(file.metadata()["format_version"]) > FORMAT_VERSION:
                raise MusicError(
                    f"{folder / INDEX} was written by a newer textmusic: upgrade to read it"
                )
            return [cls(file.get_tensor(name)) for name in file.keys()]  # noqa: SIM118


def save_indices(folder: Path, indices: Sequence[MelodyIndex]) -> None:
    tensors = {
        hashlib.sha256(index.bits.tobytes()).hexdigest()[:16]: index.bits for index in indices
    }
    write_atomically(folder / INDEX, save(tensors, {"format_version": str(FORMAT_VERSION)}))


def _distinctive(bars: Melody) -> bool:
    shapes = {tuple((at, pitch - bar[0][1]) for at, pitch in bar) for bar in bars if bar}
    moving = sum(any(interval for _, interval in shape) for shape in shapes)
    pitches = {pitch for bar in bars for _, pitch in bar}
    return moving >= MOVING_BARS and len(pitches) >= PITCHES and sum(map(len, shapes)) >= NOTES
