"""MusicXML's names for lengths, clefs, decorations and credits, for reading and for writing."""

from fractions import Fraction

_TYPE_NAMES = "maxima long breve whole half quarter eighth 16th 32nd 64th 128th 256th 512th 1024th"
TYPES = {name: Fraction(32, 2**halvings) for halvings, name in enumerate(_TYPE_NAMES.split())}

ACCIDENTALS = {-2: "flat-flat", -1: "flat", 0: "natural", 1: "sharp", 2: "double-sharp"}
CLEFS = {"treble": ("G", "2"), "bass": ("F", "4"), "alto": ("C", "3"), "tenor": ("C", "4")}

# ABC's name for a decoration, and its path within <notations>. Reading gives the first name.
MARKS = {
    "staccato": "articulations/staccato",
    "wedge": "articulations/staccatissimo",
    "accent": "articulations/accent",
    "marcato": "articulations/strong-accent",
    "tenuto": "articulations/tenuto",
    "breath": "articulations/breath-mark",
    "slide": "articulations/scoop",
    "trill": "ornaments/trill-mark",
    "turn": "ornaments/turn",
    "roll": "ornaments/turn",
    "invertedturn": "ornaments/inverted-turn",
    "mordent": "ornaments/mordent",
    "pralltriller": "ornaments/inverted-mordent",
    "upbow": "technical/up-bow",
    "downbow": "technical/down-bow",
    "open": "technical/open-string",
    "plus": "technical/stopped",
    "snap": "technical/snap-pizzicato",
    "thumb": "technical/thumb-position",
    "fermata": "fermata",
    "arpeggio": "arpeggiate",
}
FINGERINGS = tuple("012345")
TREMOLOS = ("/", "//", "///", "////")

# ABC has decorations for the first kind. It takes the others as annotations.
DYNAMIC_MARKS = tuple("pppp ppp pp p mp mf f ff fff ffff sfz".split())
DYNAMICS = (*DYNAMIC_MARKS, *"ppppp fffff sf sfp sfpp fp rf rfz sffz fz".split())
HAIRPINS = {"<(": "crescendo", ">(": "diminuendo", "<)": "stop", ">)": "stop"}
PEDALS = {"ped": "start", "ped-up": "stop"}

# ABC's decorations for jumps, as they are printed.
JUMP_WORDS = {
    "D.C.": "D.C.",
    "D.S.": "D.S.",
    "fine": "Fine",
    "dacoda": "To Coda",
    "dacapo": "Da Capo",
    "D.C.alfine": "D.C. al Fine",
    "D.C.alcoda": "D.C. al Coda",
    "D.S.alfine": "D.S. al Fine",
    "D.S.alcoda": "D.S. al Coda",
}
# The attributes of <sound> that ask for a jump, and the decoration for each.
JUMP_MARKS = {
    "segno": "segno",
    "coda": "coda",
    "tocoda": "dacoda",
    "fine": "fine",
    "dalsegno": "D.S.",
    "dacapo": "D.C.",
}

# The ABC fields that MusicXML has no element for, and keeps as miscellaneous fields.
OTHER_FIELDS = {
    "A": "area",
    "B": "book",
    "D": "discography",
    "F": "file",
    "G": "group",
    "H": "history",
    "N": "notes",
    "O": "origin",
    "R": "rhythm",
}
