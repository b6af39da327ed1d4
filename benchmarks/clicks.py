"""How often drumming that was recorded to a click is taken to be in its file's own beats and bars.

python benchmarks/clicks.py GROOVE_FOLDER
"""

import csv
import sys
from collections import Counter
from pathlib import Path

from textmusic.midi.reader import read_midi
from textmusic.midi.timing import find_timing

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    rows = csv.DictReader((folder / "info.csv").read_text("utf-8").splitlines())
    clips = [folder / row["midi_filename"] for row in rows if row["split"] != "train"]
    beats = Counter(find_timing(read_midi(clip.read_bytes()).performance).beat for clip in clips)
    for beat, count in beats.most_common():
        print(f"{count:4} of {len(clips)}: {beat.value}")
