"""Humdrum and MusicXML scores as MIDI files to train on: convert_scores.py SCORES OUTPUT

Each score is played by Verovio, in a process of its own, since a bad one can crash it.
"""

import base64
import re
import sys
from multiprocessing import Process
from pathlib import Path

import symusic
import verovio

LARGEST_BYTES = 60_000  # of a file. Longer ones take many seconds each.


def convert(score: Path, target: Path) -> None:
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none"})
    toolkit.loadFile(str(score))
    midi = symusic.Score.from_midi(base64.b64decode(toolkit.renderToMIDI()))
    timemap = toolkit.renderToTimemap({"includeMeasures": True})
    bar_starts = [entry["qstamp"] for entry in timemap if "measureOn" in entry]
    if len(bar_starts) < 4 or not midi.time_signatures:
        return
    meter = midi.time_signatures[0]
    bar_quarters = 4 * meter.numerator / meter.denominator
    if missing := -bar_starts[1] % bar_quarters:  # a pickup is filled out with a rest
        midi = midi.shift_time(round(missing * midi.tpq))
        for changes in (midi.time_signatures, midi.tempos):
            opening = [change for change in changes if change.time == changes[0].time]
            for change in opening:
                change.time = 0
    target.parent.mkdir(parents=True, exist_ok=True)
    midi.dump_midi(target)


def main(source: Path, output: Path) -> None:
    for score in sorted([*source.rglob("*.mxl"), *source.rglob("*.krn")]):
        collection, name = score.relative_to(source).parts[0], score.stem
        if collection == "chopin-first-editions":  # one edition of each: opus, then number
            name = re.sub(r"-\d\w*-[A-Za-z]+", "", name, count=1)
        target = output / collection / f"{name[-120:]}.mid"
        if not target.exists() and score.stat().st_size <= LARGEST_BYTES:
            process = Process(target=convert, args=(score, target))
            process.start()
            process.join()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
