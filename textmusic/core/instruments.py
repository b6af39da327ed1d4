"""The instruments that an arrangement can have, and their General MIDI programs."""

from typing import NamedTuple

DRUMS, PERCUSSION = "drums", "percussion"
UNPITCHED = (DRUMS, PERCUSSION)
# The General MIDI drum keys that are played by hand, and are no part of a kit.
HAND_PERCUSSION = frozenset({54, 56, 58, *range(60, 83)})


class Instrument(NamedTuple):
    name: str
    program: int  # the one that is written, counted from 0
    programs: tuple[int, ...]  # the ones that are read as this instrument
    low: int  # the sounding range, in MIDI pitches
    high: int
    family: str
    aliases: tuple[str, ...]


def _row(
    name: str, programs: str, low: int, high: int, family: str, aliases: str = ""
) -> Instrument:
    numbers: list[int] = []
    for item in programs.split():
        first, _, last = item.partition("-")
        numbers += range(int(first), int(last or first) + 1)
    others = tuple(alias for alias in aliases.split(",") if alias)
    return Instrument(name, numbers[0] if numbers else 0, tuple(numbers), low, high, family, others)


# In the order in which a band's parts are composed. A family's members stand together.
_TABLE = (
    _row(DRUMS, "", 35, 82, DRUMS, "drum kit,drum set,drum machine,drum"),
    _row(PERCUSSION, "", 54, 82, PERCUSSION, "hand percussion,congas,bongos,shaker,tambourine"),
    _row("upright bass", "32", 28, 62, "bass", "double bass,acoustic bass,string bass"),
    _row("electric bass", "33-35", 23, 64, "bass", "bass guitar,fretless bass,fingered bass"),
    _row("slap bass", "36-37", 23, 67, "bass"),
    _row("synth bass", "38-39", 23, 64, "bass", "sub bass,bass synth"),
    _row("piano", "0-3", 21, 108, "keys", "grand piano,acoustic piano,honky-tonk piano"),
    _row("electric piano", "4-5", 28, 103, "keys", "Rhodes,Wurlitzer,e-piano,Fender Rhodes"),
    _row("harpsichord", "6", 29, 89, "keys"),
    _row("clavinet", "7", 29, 88, "keys", "clav"),
    _row("organ", "16-18", 29, 103, "organ", "Hammond organ,Hammond,rock organ,B3"),
    _row("church organ", "19-20", 24, 103, "organ", "pipe organ,harmonium"),
    _row("accordion", "21 23", 36, 96, "accordion", "bandoneon,concertina,melodeon,squeezebox"),
    _row(
        "nylon guitar",
        "24",
        38,
        88,
        "guitar",
        "classical guitar,Spanish guitar,nylon-string guitar",
    ),
    _row("acoustic guitar", "25", 38, 88, "guitar", "steel-string guitar,folk guitar"),
    _row("jazz guitar", "26", 38, 88, "guitar", "archtop guitar"),
    _row("clean guitar", "27-28", 38, 88, "guitar", "clean electric guitar,muted guitar"),
    _row("overdriven guitar", "29 31", 35, 91, "guitar", "overdrive guitar,crunchy guitar"),
    _row("distorted guitar", "30", 35, 91, "guitar", "distortion guitar,heavy guitar,fuzz guitar"),
    _row("banjo", "105 104 106-107 15", 43, 88, "banjo"),
    _row("harp", "46", 24, 103, "harp"),
    _row("strings", "48-49 44", 28, 100, "strings", "string section,string ensemble"),
    _row("synth strings", "50-51", 28, 100, "strings"),
    _row("pizzicato strings", "45", 28, 96, "strings", "pizzicato"),
    _row("choir", "52-54", 40, 88, "choir", "voices,vocals,voice,backing vocals"),
    _row("synth pad", "89 88 90-103", 28, 103, "synth", "pad,warm pad"),
    _row("synth lead", "81 80 82-87", 28, 103, "synth", "lead synth"),
    _row("timpani", "47", 36, 60, "timpani", "kettledrums"),
    _row("bells", "9 8 10 14 112", 53, 108, "bells", "glockenspiel,celesta,music box,chimes"),
    _row("vibraphone", "11", 53, 89, "vibraphone", "vibes"),
    _row("marimba", "12-13 108", 45, 103, "marimba", "xylophone,kalimba"),
    _row("steel drums", "114", 50, 91, "steel drums", "steel drum,steelpan,steel pan"),
    _row("tuba", "58", 26, 62, "tuba", "sousaphone"),
    _row("trombone", "57", 40, 77, "trombone"),
    _row("French horn", "60", 36, 77, "French horn"),
    _row("brass", "61-63", 36, 91, "brass", "brass section,horn section,horns"),
    _row("trumpet", "56 59", 52, 86, "trumpet", "cornet,flugelhorn,muted trumpet"),
    _row("tenor sax", "66-67", 40, 80, "sax", "tenor saxophone"),
    _row("alto sax", "65 64", 49, 84, "sax", "alto saxophone"),
    _row("contrabass", "43", 28, 62, "contrabass", "bowed bass"),
    _row("cello", "42", 36, 79, "cello", "violoncello"),
    _row("viola", "41", 48, 86, "viola"),
    _row("violin", "40 110", 55, 100, "violin", "fiddle"),
    _row("bassoon", "70", 34, 74, "bassoon"),
    _row("clarinet", "71", 50, 91, "clarinet"),
    _row("oboe", "68-69 109 111", 55, 91, "oboe", "cor anglais,English horn"),
    _row("harmonica", "22", 48, 96, "harmonica", "blues harp,mouth organ"),
    _row("pan flute", "75 76-79", 55, 98, "pan flute", "panpipes,pan pipes,ocarina,shakuhachi"),
    _row("flute", "73 72 74", 59, 98, "flute", "piccolo,recorder"),
)
INSTRUMENTS = {instrument.name: instrument for instrument in _TABLE}
RANKS = {name: rank for rank, name in enumerate(INSTRUMENTS)}
# Sound effects and a few one-off percussion programs are no instrument.
BY_PROGRAM = {program: row.name for row in _TABLE for program in row.programs}
# One player can take two parts on these, such as a melody and its accompaniment.
KEYBOARDS = tuple(
    row.name for row in _TABLE if row.family in ("keys", "organ", "accordion", "harp")
)
POLYPHONIC_FAMILIES = frozenset(
    "keys organ accordion harp guitar strings choir synth brass vibraphone marimba".split()
)


def family(name: str) -> tuple[str, ...]:
    return tuple(row.name for row in _TABLE if row.family == name)
