"""Captions for arrangements: genre, mood, theme, instruments, key, tempo and chords."""

from collections import Counter
from itertools import groupby
from random import Random
from typing import Any

from ..core.instruments import DRUMS, INSTRUMENTS, family
from ..core.midi_song import GRID, Song, bar_steps
from ..core.theory import Key, Meter
from .wording import Plain, casual, key_words, listed, meter_words, sentence, with_article

_TEMPO_WORDS = (
    (68, ("very slow", "slow", "largo")),
    (90, ("slow", "unhurried", "downtempo", "adagio")),
    (118, ("mid-tempo", "moderate", "medium-tempo", "steady")),
    (150, ("upbeat", "uptempo", "brisk", "fast")),
    (10_000, ("fast", "very fast", "quick", "presto")),
)
_MOOD_WORDS = {
    "energetic": ("driving", "high-energy", "lively", "pumping"),
    "happy": ("cheerful", "joyful", "sunny", "feel-good"),
    "sad": ("sorrowful", "heartbroken", "mournful"),
    "melancholic": ("melancholy", "sad", "wistful"),
    "calm": ("peaceful", "relaxing", "quiet", "serene"),
    "laid-back": ("chill", "relaxed", "mellow"),
    "groovy": ("funky", "danceable"),
    "dark": ("ominous", "brooding", "sinister"),
    "aggressive": ("angry", "heavy", "intense"),
    "tender": ("gentle", "soft", "sweet"),
    "epic": ("cinematic", "grand", "heroic"),
    "dreamy": ("ethereal", "atmospheric"),
    "uplifting": ("hopeful", "inspiring"),
}
# Other things that people call a genre.
_GENRE_WORDS = {
    "pop ballad": ("ballad", "ballad", "slow pop"),
    "italian pop": ("pop",),
    "heavy metal": ("metal", "metal"),
    "thrash metal": ("metal", "thrash"),
    "dance pop": ("dance",),
    "eurodance": ("dance", "EDM", "club"),
    "house": ("dance", "EDM"),
    "techno": ("dance", "EDM"),
    "trance": ("dance", "EDM"),
    "synthpop": ("80s synth-pop", "synthwave"),
    "hip hop": ("hip-hop", "rap"),
    "swing": ("big band", "jazz", "swing jazz"),
    "film score": ("soundtrack", "orchestral"),
    "rock and roll": ("50s rock and roll", "rockabilly"),
    "r&b": ("R&B",),
}
_SOFT = {
    "piano",
    "electric piano",
    "nylon guitar",
    "acoustic guitar",
    "harp",
    "bells",
    "vibraphone",
}
_SOFT |= {"strings", "cello", "violin", "flute", "clarinet", "oboe", "choir", "upright bass"}


def main_key(song: Song) -> Key | None:
    if set(song.parts) == {DRUMS}:
        return None
    return Counter(bar.key for bar in song.bars).most_common(1)[0][0]


def main_meter(song: Song) -> Meter:
    return Counter(bar.meter for bar in song.bars).most_common(1)[0][0]


def describe_song(song: Song) -> str:
    text = _prose(song, {}, Plain(), 1.0)
    return f"{text} It has {len(song.bars)} bars."


def song_caption(song: Song, context: dict[str, Any], rng: Random) -> str:
    detail = rng.choice([0.1, 0.2, 0.35, 0.5, 0.7, 0.9])
    if rng.random() < 0.4:
        details = [
            text.removeprefix("in ").removeprefix("at ") for text in _details(song, rng, detail)
        ]
        details += _instruments(song, rng) if rng.random() < detail + 0.1 else []
        return ", ".join([_subject(song, context, rng, detail), *details])
    return casual(_prose(song, context, rng, detail), rng)


def _subject(song: Song, context: dict[str, Any], rng: Random, detail: float) -> str:
    words = []
    if rng.random() < 0.1 + detail / 2:
        words.append(rng.choice(next(names for limit, names in _TEMPO_WORDS if song.tempo < limit)))
    for mood in context.get("moods", []):
        if rng.random() < 0.4 + detail / 3:
            words.append(rng.choice([mood] * 3 + list(_MOOD_WORDS.get(mood, ()))))
    genres = list(context.get("genres", []))
    rng.shuffle(genres)
    if not words or rng.random() < 0.85:
        for genre in genres[: 1 + (rng.random() < 0.35)]:
            words.append(rng.choice([genre] * 2 + list(_GENRE_WORDS.get(genre, ()))))
    if song.parts == [DRUMS]:
        words.append(rng.choice(["drum groove", "drum beat", "drum pattern", "beat, drums only"]))
    elif (kinds := _kinds(song)) and rng.random() > 0.6:
        words = [*words[: rng.randrange(3)], rng.choice(kinds)]
    elif len(song.parts) == 1:
        words.append(rng.choice(["solo {} piece", "{} solo", "solo {}"]).format(song.parts[0]))
    elif not words or not genres or rng.random() < 0.5:
        words.append(rng.choice(["arrangement", "song", "track", "piece", "instrumental", "tune"]))
    return " ".join(dict.fromkeys(words))


def _kinds(song: Song) -> list[str]:
    """Kinds of piece that people ask for and no label names, where the music could pass for one."""
    parts, key = set(song.parts), main_key(song)
    quiet = DRUMS not in parts and song.tempo < 105
    holds = {
        "waltz": main_meter(song) == Meter(3, 4),
        "lullaby": quiet and key and not key.is_minor and parts <= _SOFT,
        "nocturne": quiet and parts == {"piano"},
        "hymn": quiet and parts & {"choir", "organ", "church organ"},
        "ambient soundscape": DRUMS not in parts and parts & {"synth pad", "synth strings"},
    }
    return [kind for kind, true in holds.items() if true]


def _details(song: Song, rng: Random, detail: float) -> list[str]:
    details, key, meter = [], main_key(song), main_meter(song)
    if key and rng.random() < detail:
        details.append(f"in {key_words(key, rng)}")
    if rng.random() < (detail / 2 if meter == Meter() else 0.4 + detail):
        details.append(f"in {meter_words(meter, rng)}")
    if rng.random() < 0.8 * detail:
        details.append(rng.choice(["at {} BPM", "{} bpm"]).format(round(song.tempo)))
    return details


def _instruments(song: Song, rng: Random) -> list[str]:
    names = []
    for part in song.parts if len(song.parts) > 1 else ():
        instrument = INSTRUMENTS[part]
        loose = [instrument.family] * 4 if len(family(instrument.family)) > 1 else []
        names.append(rng.choice([part] * 4 + loose + list(instrument.aliases[:2])))
    names = list(dict.fromkeys(names))
    rng.shuffle(names)
    return names


def _feel(song: Song) -> list[str]:
    onsets = [p for bar in song.bars for phrase in bar.phrases for p in set(phrase[::4])]
    beats = sum(bar_steps(bar.meter) for bar in song.bars) / GRID
    rate = len(onsets) / beats * song.tempo / 60
    holds = {
        "a swing feel": sum(p % GRID == 8 for p in onsets) > 0.12 * len(onsets),
        "sixteenth-note rhythms": sum(p % 6 == 3 for p in onsets) > 0.25 * len(onsets),
        "a sparse texture": rate < 5,
        "a busy texture": rate > 20,
    }
    return [words for words, true in holds.items() if true]


def _prose(song: Song, context: dict[str, Any], rng: Random, detail: float) -> str:
    opening = with_article(_subject(song, context, rng, detail))
    if (theme := context.get("theme")) and rng.random() < 0.1 + detail / 2:
        opening += f" about {theme}"
    opening = " ".join([opening, ", ".join(_details(song, rng, detail))]).strip()
    rest = []
    if (names := _instruments(song, rng)) and rng.random() < 0.15 + detail:
        if rng.random() < 0.5:
            opening += rng.choice([", with ", " for ", ", "]) + listed(names)
        else:
            rest.append(
                rng.choice(["it features {}", "played by {}", "instruments: {}"]).format(
                    listed(names)
                )
            )
    changes = [str(chord) for chord, _ in groupby(c for bar in song.bars for c in bar.chords if c)]
    options = {
        f"the {song.lead} has the melody": song.lead and len(song.parts) > 1,
        rng.choice(["it has no drums", "no drums", "without drums"]): DRUMS not in song.parts
        and names,
        f"it has {listed(feel := _feel(song))}": feel,
        rng.choice(["the chords begin {}", "chords: {}"]).format(" - ".join(changes[:4])): len(
            changes
        )
        > 1,
    }
    rest += [text for text, holds in options.items() if holds and rng.random() < detail**2 * 0.7]
    return " ".join(map(sentence, [opening, *rest]))
