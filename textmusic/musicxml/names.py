"""MusicXML's names for chords, clefs and decorations, for reading and for writing."""

# The first kind listed for a quality is the one that is written.
CHORD_KINDS = {
    "major": "",
    "minor": "m",
    "dominant": "7",
    "minor-seventh": "m7",
    "major-seventh": "maj7",
    "major-sixth": "6",
    "minor-sixth": "m6",
    "diminished": "dim",
    "diminished-seventh": "dim7",
    "half-diminished": "m7b5",
    "augmented": "aug",
    "augmented-seventh": "aug7",
    "suspended-fourth": "sus4",
    "dominant-ninth": "9",
    "minor-ninth": "m9",
    "power": "5",
    "suspended-second": "5",
    "major-minor": "m",
    "major-ninth": "maj7",
    "dominant-11th": "9",
    "dominant-13th": "9",
    "minor-11th": "m7",
    "minor-13th": "m7",
    "dominant-seventh": "7",
}

CLEFS = {"treble": ("G", "2"), "bass": ("F", "4"), "alto": ("C", "3"), "tenor": ("C", "4")}

# ABC's name for a decoration: the element that holds it within <notations>, and its own element.
MARKS = {
    "staccato": ("articulations", "staccato"),
    "accent": ("articulations", "accent"),
    "tenuto": ("articulations", "tenuto"),
    "trill": ("ornaments", "trill-mark"),
    "roll": ("ornaments", "turn"),
    "mordent": ("ornaments", "mordent"),
    "pralltriller": ("ornaments", "inverted-mordent"),
    "upbow": ("technical", "up-bow"),
    "downbow": ("technical", "down-bow"),
    "fermata": ("", "fermata"),
}
