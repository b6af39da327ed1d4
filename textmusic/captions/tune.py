"""Captions for tunes, of Wu & Sun's four kinds: analysis, metadata, context and character."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any

from ..core.abc_marks import BALKANS, Marks, measure_marks
from ..core.abc_notation import key_text
from ..core.abc_sheet import Sheet
from ..core.dances import find_type
from ..core.theory import Key, Meter, MusicError, pitch_class
from .wording import Plain, casual, key_words, listed, meter_words, sentence, with_article

USUAL_PACE = 4.4  # notes a second
SLOW_MARKINGS = ("slow", "plaintive", "mournful", "tenderly", "adagio", "largo", "andante")
QUICK_MARKINGS = ("brisk", "lively", "spirited", "animated", "with spirit", "gaily", "allegro")
_VALUES = {
    Fraction(1, 4): ("sixteenth notes", "semiquavers"),
    Fraction(1, 2): ("eighth notes", "quavers"),
    Fraction(1): ("quarter notes", "crotchets"),
    Fraction(2): ("half notes", "minims"),
}
_REGIONS = {
    "Celtic": ("Irish", "Scottish", "Welsh", "Breton"),
    "Scandinavian": ("Swedish", "Danish", "Norwegian"),
    "Nordic": ("Swedish", "Danish", "Norwegian", "Finnish"),
    "Balkan": BALKANS,
    "Jewish": ("klezmer", "Israeli"),
}


@dataclass(frozen=True)
class TuneFacts:
    """What can be measured in a sheet. Each trait and mood is a list of ways to say it."""

    key: Key
    meter: Meter
    tempo: int | None
    bars: int
    form: str
    lowest: str
    highest: str
    chords: tuple[str, ...]
    traits: tuple[tuple[str, ...], ...]
    moods: tuple[tuple[str, ...], ...]
    marks: Marks


def _notes_a_quarter(sheet: Sheet) -> float:
    notes = [note for bar in sheet.bars for note in bar.notes]
    return max(sum(not note.tied for note in notes), 1) / float(sum(note.length for note in notes))


def usual_tempo(sheet: Sheet, context: dict[str, Any]) -> int:
    """A tempo for a tune that states none: the one at which its type's notes usually go by."""
    kind = find_type(context.get("type", ""))
    pace = kind.pace if kind else USUAL_PACE
    if context.get("marking") in SLOW_MARKINGS:
        pace = min(pace, 2.3)
    elif context.get("marking") in QUICK_MARKINGS:
        pace = max(pace, 4.0)
    pulses = 60 * pace / _notes_a_quarter(sheet) / float(sheet.meter.pulse)
    return min(max(4 * round(pulses / 4), 44), 132 if sheet.meter.pulse > 1 else 184)


def measure_tune(sheet: Sheet, context: dict[str, Any], bars: int | None = None) -> TuneFacts:
    notes = [note for bar in sheet.bars for note in bar.notes if note.pitches]
    if not notes:
        raise MusicError("the first voice has no notes")
    pitches = [max(note.pitches) for note in notes]
    numbers = [pitch.midi for pitch in pitches]
    moves = [abs(second - first) for first, second in pairwise(numbers)] or [0]
    leaps = sum(move > 2 for move in moves) / len(moves)
    span, count = max(numbers) - min(numbers), len(notes)
    degrees = Counter((number - pitch_class(sheet.key.tonic)) % 12 for number in numbers)
    foreign = sum(not -1 <= pitch.fifths - sheet.key.signature <= 5 for pitch in pitches) / count
    dotted = sum(a.length == 3 * b.length and b.length < 1 for a, b in pairwise(notes)) / count
    snaps = sum(3 * a.length == b.length and a.length < 0.5 for a, b in pairwise(notes)) / count
    value, running = Counter(note.length for note in notes).most_common(1)[0]
    tempo = sheet.tempo or usual_tempo(sheet, context)
    pace = _notes_a_quarter(sheet) * tempo * float(sheet.meter.pulse) / 60
    minor, fast, slow = sheet.key.is_minor, pace > 4.7, pace < 2.9
    marks = measure_marks(sheet, context.get("type"))
    signs = Counter(mark for note in notes for mark in note.marks)

    traits = {
        ("dotted rhythms", "a dotted, bouncing rhythm"): dotted > 0.15,
        ("Scotch snaps", "short-long snaps"): snaps > 0.05 and snaps > dotted / 2,
        ("triplets", "triplet runs"): sum(note.ratio != 1 for note in notes) > 0.08 * count,
        ("tied notes", "syncopation"): sum(bool(note.tied) for note in notes) > 0.07 * count,
        tuple(f"mostly {name}" for name in _VALUES.get(value, ())): running > 0.65 * count,
        ("mostly stepwise motion", "a smooth line", "few leaps"): leaps < 0.24,
        ("many leaps", "arpeggios", "broken chords"): leaps > 0.55,
        ("repeated notes",): moves.count(0) > 0.25 * len(moves),
        ("a narrow range", "a range of an octave or less"): span <= 12,
        ("a wide range", "a range of two octaves or so"): span >= 22,
        ("a pentatonic scale", "a pentatonic melody"): sum(n > count / 60 for n in degrees.values())
        == 5,
        ("chromatic notes", "many accidentals"): foreign > 0.07,
        ("the freygish scale", "augmented seconds"): min(degrees[1], degrees[4]) > 0.04 * count,
        ("changing meters", "mixed meter"): len({bar.meter for bar in sheet.bars}) > 1,
        ("ornaments", "ornamentation", "embellishments", "decoration"): marks["ornaments"] > 1,
        ("grace notes", "cuts"): sum(bool(note.graces) for note in notes) > 3,
        ("trills",): signs["trill"] > 2,
        ("rolls",): signs["roll"] > 1,
        ("slurs", "slurred bowing", "legato phrasing"): marks["slurs"] > 1,
        ("staccato notes", "detached notes"): marks["staccatos"] > 1,
        ("first and second endings",): any(section.endings for section in sheet.sections),
    }
    moods = {
        ("lively", "fast", "quick", "brisk", "energetic", "spirited"): fast,
        ("slow", "calm", "gentle", "quiet", "peaceful"): slow,
        ("cheerful", "happy", "bright", "merry", "joyful", "upbeat"): not minor and pace > 3.6,
        ("sad", "melancholy", "mournful", "haunting", "wistful", "sorrowful"): minor and pace < 3.6,
        ("dark", "fiery", "driving", "moody", "brooding"): minor and pace >= 3.6,
        ("sweet", "tender", "warm", "serene"): not minor and slow,
        ("jaunty", "bouncy", "swaggering", "playful"): dotted > 0.15 and not slow,
        ("flowing", "lyrical", "graceful"): leaps < 0.3 and not fast,
        ("simple", "easy", "beginner's"): span <= 14 and foreign == 0 and marks["density"] < 2,
        ("virtuosic", "intricate", "showy", "difficult"): span >= 21 and marks["density"] > 2,
        ("busy", "notey", "florid"): marks["density"] == 4,
        ("plain", "sparse", "spare"): marks["density"] == 0,
        ("ornamented", "ornate", "decorated"): marks["ornaments"] == 3,
    }
    chords = Counter(str(note.chord) for bar in sheet.bars for note in bar.notes if note.chord)
    return TuneFacts(
        sheet.key,
        sheet.meter,
        sheet.tempo,
        bars or sheet.played,
        sheet.form,
        min(pitches).name,
        max(pitches).name,
        tuple(name for name, _ in chords.most_common(4)),
        tuple(words for words, holds in traits.items() if holds and words),
        tuple(words for words, holds in moods.items() if holds),
        marks,
    )


def describe_tune(facts: TuneFacts, context: dict[str, Any]) -> str:
    return _prose(facts, context, Plain(), 1.0)


def tune_caption(facts: TuneFacts, context: dict[str, Any], rng: Random) -> str:
    """One of endlessly many captions, from two words to a paragraph."""
    detail, style = rng.choice([0.15, 0.25, 0.4, 0.4, 0.6, 0.9]), rng.random()
    if style < 0.1:
        return _field_list(facts, context, rng, max(detail, 0.5))
    if style < 0.3:
        words = [_subject(facts, context, rng, detail), *_details(facts, rng, detail / 2)]
        return ", ".join(word.removeprefix("in ").removeprefix("with ") for word in words)
    return casual(_prose(facts, context, rng, detail), rng)


def _subject(facts: TuneFacts, context: dict[str, Any], rng: Random, detail: float) -> str:
    moods = [rng.choice(words) for words in facts.moods if rng.random() < 0.25 + detail / 2][:2]
    moods += [mood for mood in context.get("moods", []) if rng.random() < 0.5][:1]
    words = [", ".join(moods)]
    if facts.key.mode != "major" and rng.random() > 0.88:
        words.append(facts.key.mode)
    if (genres := context.get("genres")) and rng.random() < 0.45:
        words.append(rng.choice(genres))
    if (origin := context.get("origin")) and rng.random() < 0.75:
        regions = [region for region, members in _REGIONS.items() if origin in members]
        words.append(rng.choice([origin] * 3 + regions))
    kind = context.get("type")
    if (
        kind in (None, "country dance")
        and rng.random() > 0.5
        and "slow" not in sum(facts.moods, ())
    ):
        kind = {"6/8": "jig", "9/8": "slip jig"}.get(str(facts.meter), kind)
    if not kind or rng.random() > 0.88:
        kind = rng.choice(["tune", "melody", "piece"])
    return " ".join(word for word in dict.fromkeys([*words, kind]) if word)


def _details(facts: TuneFacts, rng: Random, detail: float) -> list[str]:
    details = []
    if rng.random() < detail + 0.15:
        details.append(rng.choice(["in ", "in ", "in the key of "]) + key_words(facts.key, rng))
    if rng.random() < detail:
        details.append(f"in {meter_words(facts.meter, rng)}")
    if facts.tempo and rng.random() < detail:
        details.append(
            rng.choice(["at {} BPM", "{} bpm", "at {} beats a minute"]).format(facts.tempo)
        )
    if facts.chords and rng.random() < 0.5 + detail / 2:
        ways = ["with chord symbols", "with chords", "as a lead sheet", "with guitar chords"]
        ways += ["with seventh chords", "with jazz chords"] * (facts.marks["sevenths"] > 2)
        details.append(rng.choice(ways))
    return details


def _prose(facts: TuneFacts, context: dict[str, Any], rng: Random, detail: float) -> str:
    subject = with_article(_subject(facts, context, rng, detail))
    if (title := context.get("title")) and rng.random() < 0.1 + detail / 2:
        ways = ['"{1}" is {0}', '{0} called "{1}"', "{1}, {0}", 'the tune "{1}" is {0}']
        subject = rng.choice(ways).format(subject, title)
    details = _details(facts, rng, detail)
    opening = " ".join([subject, ", ".join(details)]).strip()
    traits = [rng.choice(words) for words in facts.traits if rng.random() < detail]
    if traits and len(details) < 2 and rng.random() > 0.5:
        opening, traits = f"{opening} with {listed(traits)}", []
    form = facts.form if 1 < len(facts.form) <= 10 else ""
    options = [
        (rng.choice(["it has {} bars", "it is {} bars long", "{} measures"]), facts.bars),
        (rng.choice(["the form is {}", "it is in {} form", "played {}"]), form),
        (
            rng.choice(["it ranges from {}", "the melody runs from {}"]),
            f"{facts.lowest} to {facts.highest}",
        ),
        ("the main chords are {}", listed(facts.chords)),
        (rng.choice(['it is marked "{}"', "play it {}"]), context.get("marking")),
        (rng.choice(["it comes from {}", "from {}"]), context.get("source")),
        ("{}", context.get("notes", "").rstrip(".")),
    ]
    rest = [way.format(value) for way, value in options if value and rng.random() < detail**2]
    if traits:
        rest.append(rng.choice(["it has {}", "it features {}", "with {}"]).format(listed(traits)))
    rng.shuffle(rest)
    return " ".join(map(sentence, [opening, *rest]))


def _field_list(facts: TuneFacts, context: dict[str, Any], rng: Random, detail: float) -> str:
    """The list format of the paper's Figure 2D."""
    fields = {
        "Title": context.get("title"),
        "Rhythm": context.get("type"),
        "Origin": context.get("origin"),
        "Source": context.get("source"),
        "Key": key_text(facts.key),
        "Meter": facts.meter,
        "Tempo": facts.tempo,
        "Note Length": "1/16" if any("sixteenth" in t[0] for t in facts.traits) else "1/8",
    }
    lines = [f"{name}-{value}" for name, value in fields.items() if value and rng.random() < detail]
    rng.shuffle(lines)
    return "\n".join(lines) or f"Meter-{facts.meter}"
