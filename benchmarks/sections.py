"""The section finder against POP909's phrase labels: python benchmarks/sections.py MIDI LABELS

LABELS is the POP909 folder of Dai, Zhang and Dannenberg (2020). Songs up to 150 were used to set
the finder's constants, so they are left out.
"""

import re
import sys
from collections import Counter, defaultdict
from itertools import accumulate
from pathlib import Path

from textmusic.core.midi_song import Song
from textmusic.core.theory import MusicError, pitch_class
from textmusic.data.cleaning import clean_song
from textmusic.midi.reader import read_midi
from textmusic.publishing.results import mean, table

TUNED_ON = 150


def labelled_boundaries(path: Path) -> set[int]:
    lengths = [int(bars) for bars in re.findall(r"\d+", path.read_text())]
    return set(accumulate(lengths[:-1]))


def bar_offset(song: Song, chord_file: Path) -> int:
    """How many bars later the labels' bars come in the song: where most chord roots agree."""
    beats = []
    for line in chord_file.read_text().splitlines():
        *_, root, count = line.split()
        beats += [int(root) if root.isdigit() else None] * int(count)
    ours = dict(enumerate(bar.chords[0] and pitch_class(bar.chords[0].root) for bar in song.bars))

    def agreement(offset: int) -> int:
        return sum(ours.get(bar + offset) == root for bar, root in enumerate(beats[::4]))

    return max(sorted(range(-6, 7), key=abs), key=agreement)


def f_measure(found: set[int], true: set[int], slack: int) -> float:
    def matched(these: set[int], those: set[int]) -> float:
        near = sum(any(abs(this - that) <= slack for that in those) for this in these)
        return near / max(len(these), 1)

    precision, recall = matched(found, true), matched(true, found)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def boundaries(song: Song, labels: Path) -> dict[str, set[int]]:
    """Each way of cutting a song, in the labels' bars."""
    offset = bar_offset(song, labels / "finalized_chord.txt")
    return {
        "the section finder": {bars.start - offset for _, bars in song.section_bars()[1:]},
        "a cut every eight bars": {bar - offset for bar in range(8, len(song.bars), 8)},
        "the second labeller": labelled_boundaries(labels / "human_label2.txt"),
    }


def main(midi: Path, labels: Path) -> None:
    scores, unusable = defaultdict(list), 0
    for folder in sorted(labels.glob("[0-9]*"))[TUNED_ON:]:
        path = next(midi.rglob(f"{folder.name}.mid"))
        try:
            song = clean_song(read_midi(path.read_bytes()).performance, path, Counter())
        except MusicError:
            unusable += 1
            continue
        true = labelled_boundaries(folder / "human_label1.txt")
        for name, found in boundaries(song, folder).items():
            scores[f"{name}, on the bar"].append(f_measure(found, true, 0))
            scores[f"{name}, within a bar"].append(f_measure(found, true, 1))
    print(table([row for name, own in scores.items() for row in mean(name, own)]))
    print(f"{unusable} songs could not be put on a grid")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
