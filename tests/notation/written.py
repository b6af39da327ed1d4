"""Small scores for the tests, and ways to look at them that do not use our reader."""

import base64
import io
from pathlib import Path
from xml.etree import ElementTree

import mido
import verovio

from textmusic import Piece
from textmusic.core.theory import Pitch

CASES = Path(__file__).parents[1] / "cases"
OPENING = (
    "<attributes><divisions>2</divisions><time><beats>4</beats><beat-type>4</beat-type></time>"
    "</attributes>"
)


def case(name):
    return Piece.load(CASES / name)


def in_each_format(piece):
    """The piece, and the piece as read back from ABC and from MusicXML."""
    return [piece, Piece.from_abc(piece.abc), Piece.from_bytes(piece.musicxml().encode())]


def letters(piece, track=0):
    notes = piece.performance.tracks[track].notes
    return "".join(Pitch.from_midi(note.pitch).name[0] for note in notes)


def timed(piece, track=0):
    return [(n.pitch, n.start / 480, n.end / 480) for n in piece.performance.tracks[track].notes]


def chords(piece):
    return [str(note.chord) for note in piece.tune.voices[0].notes() if note.chord]


def tree(piece):
    return ElementTree.fromstring(piece.musicxml())


def verovio_letters(piece):
    toolkit = verovio.toolkit()
    assert toolkit.loadData(piece.musicxml())
    file = mido.MidiFile(file=io.BytesIO(base64.b64decode(toolkit.renderToMIDI())))
    struck = [m.note for m in file if m.type == "note_on" and m.velocity]
    return "".join(Pitch.from_midi(pitch).name[0] for pitch in struck)


def note(step, duration=8, more="", octave=4, before=""):
    sound = f"<pitch><step>{step}</step><octave>{octave}</octave></pitch>" if step else "<rest/>"
    return f"<note>{before}{sound}<duration>{duration}</duration>{more}</note>"


def direction(content, more=""):
    return f"<direction><direction-type>{content}</direction-type>{more}</direction>"


def score(*parts):
    """Each part is a list of the contents of its measures."""
    listing = "".join(
        f'<score-part id="P{n}"><part-name>Part {n}</part-name></score-part>'
        for n in range(len(parts))
    )
    music = "".join(
        f'<part id="P{n}">'
        + "".join(
            f'<measure number="{bar}">{OPENING * (bar == 1)}{content}</measure>'
            for bar, content in enumerate(measures, 1)
        )
        + "</part>"
        for n, measures in enumerate(parts)
    )
    text = f'<score-partwise version="4.0"><part-list>{listing}</part-list>{music}</score-partwise>'
    return Piece.from_bytes(text.encode())
