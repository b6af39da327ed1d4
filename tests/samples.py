"""Music made up for the tests."""

import io
from random import Random

import mido
import numpy as np

from textmusic.core.midi_performance import Performance, PlayedNote, Track
from textmusic.core.sampling import make_rng, sample
from textmusic.core.theory import Meter

JIG = """X:1
T:The Test Pit
R:jig
O:Ireland
Z:Ada Example, ada@example.org
M:6/8
L:1/8
Q:3/8=110
K:D
|: A | "D"dAF DFA | "G"BGB dBG | "D"AFA d2f | "A"edc B2A |
"D"dAF DFA | "G"BGB g2e | "A"fed cBc | "D"d3 d2 :|
|: g | "D"fdf afd | "G"gbg "A"ece | "D"fdf a2f | "Em"gfe "A"e2g |
"D"fga "G"bag | "Bm"fdB "A"A2G | "D"FAd "A"edc | "D"d3 d2 :|
"""

SONG = """X:7
T:Évening Air
C:Nobody
% a comment that must survive
M:3/4
L:1/4
K:Gm
D | (G A) B | {c}B>A G | ^F G A- | A2 D |
w: Oh, come_ a-long the wind-ing road_ and
G B d | !fermata!c2 B | (3A/B/A/ G ^F | G2 |]
w: sing it a-gain, my dear_ _ old old friend
W: A verse under the tune.
"""


def abc(body, key="C", meter="4/4", unit="1/8", more=""):
    return f"X:1\nM:{meter}\nL:{unit}\n{more}K:{key}\n{body}\n"


def pitches(piece, track=0):
    return [note.pitch for note in piece.performance.tracks[track].notes]


def random_tune(seed, bars=16):
    rng = Random(seed)
    body = " | ".join("".join(rng.choices("DEFGABcde", k=6)) for _ in range(bars))
    return abc(
        f"{body} |]", key="G", meter="6/8", more=f"T:Random tune {'abcdefghij'[seed % 10]}\n"
    )


def band(seed=0, bars=16, meters=None, jitter=0):
    """Melody, piano, bass and drums in C, with `jitter` ticks of loose timing."""
    rng = Random(seed)
    tracks = [Track("Tune", 73), Track("Keys", 0), Track("Low", 33), Track("Kit", 0, True)]
    performance, start = Performance(tracks, [(0, 100.0)]), 0

    def play(track, at, length, pitch):
        at = max(start + at + rng.randint(-jitter, jitter), 0)
        tracks[track].notes.append(
            PlayedNote(at, at + length - 2 * jitter - 5, pitch, rng.randint(70, 100))
        )

    for bar in range(bars):
        meter = meters[bar % len(meters)] if meters else Meter()
        if not bar or performance.meters[-1][1] != meter:
            performance.meters.append((start, meter))
        length, chord = (
            int(meter.quarters * 480),
            [(0, 4, 7), (5, 9, 12), (7, 11, 14), (0, 4, 7)][bar % 4],
        )
        for at in range(0, length, 240):
            play(0, at, 240, 72 + rng.choice([*chord, chord[0] + 2]))
            play(3, at, 60, 36 if at % 960 == 0 else 38 if at % 480 == 0 else 42)
        for tone in chord:
            play(1, 0, length, 55 + (tone + 5) % 12)
        play(2, 0, length, 36 + chord[0])
        start += length
    performance.end = start
    return performance


def expressive_midi(seed=0, bars=16):
    """A loosely played band with controllers, bends, lyrics and a change of tempo."""
    performance = band(seed, bars, jitter=14)
    performance.tempos.append((1920 * 3 + 7, 93.0))
    performance.tracks[1].pedals = [(1920 * bar + 30, 1920 * bar + 1800) for bar in range(bars)]
    file = mido.MidiFile(file=io.BytesIO(performance.to_midi()))
    for place in range(9, len(file.tracks[1]) - 1, 17):
        file.tracks[1].insert(place, mido.Message("pitchwheel", channel=0, pitch=place))
        file.tracks[1].insert(place, mido.MetaMessage("lyrics", text=f"là{place}"))
    return midi_bytes(file)


def midi_bytes(file):
    output = io.BytesIO()
    file.save(file=output)
    return output.getvalue()


def events(data):
    """Every event of a file, as its tick and its bytes."""
    found = []
    for track in mido.MidiFile(file=io.BytesIO(data)).tracks:
        ticks = np.cumsum([message.time for message in track]).tolist()
        found += [
            (t, bytes(m.bytes()))
            for t, m in zip(ticks, track, strict=True)
            if m.type != "end_of_track"
        ]
    return found


class Noise:
    """A scorer that knows nothing. `bias` favours some tokens throughout."""

    def __init__(self, size, seed, bias=2.0):
        self.size, self.rng = size, np.random.default_rng(seed)
        self.bias = bias * self.rng.standard_normal(size)

    def logits(self, contexts):
        return {0: (self.bias + self.rng.standard_normal((1, self.size))).astype(np.float32)}

    def write(self, grammar, sampling, seed):
        return sample([grammar], self, sampling, [make_rng(seed)])[0]
