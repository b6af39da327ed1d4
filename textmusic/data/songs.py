"""MIDI files to rows of a data set."""

import json
from collections import Counter
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Any

from ..captions.care import is_bigoted, names_in, without_names
from ..captions.song import song_caption
from ..core.midi_song import Song
from ..core.theory import MusicError
from ..engine.copying import fingerprint, part_melody
from ..files import read_bytes
from ..midi.reader import read_midi
from .cleaning import clean_song
from .labels import Labels
from .outcome import Outcome, ReadOptions
from .splits import Candidate, figures_of, stable_hash
from .store import Row

SUFFIXES = (".mid", ".midi", ".kar", ".rmi")
VARIANT_OVERLAP = 0.4
GENRE_BALANCE = 0.65  # 0 draws songs evenly, and 1 draws genres evenly
FULL_WEIGHT_BARS = 48


def read_file(path: Path, name: str, labels: Labels, options: ReadOptions) -> Outcome:
    outcome, performance = Outcome(), read_midi(read_bytes(path)).performance
    song = clean_song(performance, path, outcome.repairs)
    words = "".join(text for track in performance.tracks for _, text in track.lyrics)
    outcome.kept.append(song_candidate(song, name, labels.of(name), words, options))
    return outcome


def song_candidate(
    song: Song, name: str, label: dict[str, Any], words: str, options: ReadOptions
) -> Candidate:
    words = label.get("lyrics", words)
    if not options.keep_offensive and is_bigoted(
        f"{json.dumps(label, ensure_ascii=False)} {words}"
    ):
        raise MusicError("a bigoted word in its lyrics or labels")
    names = names_in(label)

    def anonymous(texts: list[str]) -> list[str]:
        return [kept for text in texts if (kept := without_names(text, names))]

    context: dict[str, Any] = {tag: anonymous(label.get(tag, [])) for tag in ("genres", "moods")}
    context["theme"] = without_names(label.get("theme", ""), names)
    caption = song_caption(song, context, Random(name))
    row = Row(name, song.pack(), caption, anonymous(label.get("captions", [])), json.dumps(context))
    row.style, row.group = next(iter(context["genres"]), ""), label.get("group", "")
    try:
        row.weight = abs(float(label.get("weight", 1))) * min(len(song.bars) / FULL_WEIGHT_BARS, 1)
    except ValueError:
        raise MusicError(f"its weight is not a number: {label['weight']!r}") from None
    rhythm = [sorted(phrase[::4] + phrase[1::4] for phrase in bar.phrases) for bar in song.bars]
    melody = [] if song.lead_part is None else part_melody(song, song.lead_part)
    tops = [pitch for pitch, _ in groupby(pitch for bar in melody for _, pitch in bar)]
    return Candidate(
        row,
        stable_hash(repr(rhythm)),
        (figures_of(tops, 11),),
        fingerprint(melody),
        words=words[:2000],
        names=names,
    )


def set_weights(rows: list[Row]) -> None:
    """Rare genres are drawn more often than their share, though never a song over and over."""
    genres = [json.loads(row.context)["genres"] or [""] for row in rows]
    sizes: Counter[str] = Counter()
    for row, own in zip(rows, genres, strict=True):
        for genre in own:
            sizes[genre] += row.weight  # type: ignore[assignment]
    for row, own in zip(rows, genres, strict=True):
        row.weight *= sum(max(sizes[genre], 40) ** -GENRE_BALANCE for genre in own) / len(own)
