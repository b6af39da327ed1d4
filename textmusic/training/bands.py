"""Choosing who plays in a window, so that solo and small-band requests are familiar."""

from random import Random

from ..core.instruments import DRUMS, INSTRUMENTS, RANKS
from ..core.midi_song import Song, notes_of, phrase_of

BAND_SIZES = (4, 5, 5, 6, 6, 7)
SMALL_BAND, SOLO_PIANO, DRUMS_ALONE, NEW_LEAD = 0.16, 0.1, 0.02, 0.25  # shares of examples
HEARD_BARS = 12  # a part must play this early to be in the band
_LEADS = (
    *(
        "trumpet",
        "alto sax",
        "tenor sax",
        "flute",
        "violin",
        "clarinet",
        "oboe",
        "trombone",
        "cello",
    ),
    *(
        "harmonica",
        "accordion",
        "vibraphone",
        "piano",
        "organ",
        "synth lead",
        "clean guitar",
        "choir",
    ),
)


def choose_band(song: Song, rng: Random, derive: bool) -> Song:
    """The parts that matter most, in composing order. With `derive`, sometimes fewer or others."""
    ranked = _by_importance(song, rng)
    size, luck = rng.choice(BAND_SIZES), rng.random() if derive else 1
    if luck < DRUMS_ALONE and song.parts[ranked[0]] == DRUMS:
        size = 1
    elif luck < DRUMS_ALONE + SOLO_PIANO and (solo := _solo_piano(song, ranked)):
        return solo
    elif luck > 1 - SMALL_BAND and derive:
        ranked = [part for part in ranked if rng.random() < 0.7] or ranked
        size = rng.randint(2, 4)
    song = song.select(ranked[:size])
    if derive and song.lead and len(song.parts) > 1 and rng.random() < NEW_LEAD:
        _hand_over_melody(song, rng)
    return song.select(sorted(range(len(song.parts)), key=lambda part: RANKS[song.parts[part]]))


def _by_importance(song: Song, rng: Random) -> list[int]:
    def importance(part: int) -> float:
        name, phrases = song.parts[part], [bar.phrases[part] for bar in song.bars[:HEARD_BARS]]
        presence = sum(map(bool, phrases)) / len(phrases)
        role = (
            9
            if name == DRUMS
            else 4
            if name == song.lead
            else 3 * (INSTRUMENTS[name].family == "bass")
        )
        return presence and role + presence + 0.4 * rng.random()

    scores = [importance(part) for part in range(len(song.parts))]
    ranked = sorted(range(len(scores)), key=lambda part: -scores[part])
    return [part for part in ranked if scores[part]] or ranked[:1]


def _solo_piano(song: Song, ranked: list[int]) -> Song | None:
    """The melody over the piano's own part, if the piano plays throughout."""
    piano = next((part for part in ranked if song.parts[part] in ("piano", "electric piano")), None)
    if piano is None or not all(bar.phrases[piano] for bar in song.bars[:4]):
        return None
    low = min(min(bar.phrases[piano][1::4]) for bar in song.bars[:4]) < 48
    others = [
        part
        for part in ranked
        if song.parts[part] == song.lead
        or (not low and INSTRUMENTS[song.parts[part]].family == "bass")
    ]
    solo = song.select(list({piano, *others}))
    for bar in solo.bars:
        bar.phrases = [phrase_of([note for phrase in bar.phrases for note in notes_of(phrase)])]
    return Song(["piano"], song.tempo, solo.bars, "piano")


def _hand_over_melody(song: Song, rng: Random) -> None:
    part = song.parts.index(song.lead or "")
    pitches = b"".join(bar.phrases[part][1::4] for bar in song.bars)
    able = [
        n
        for n in _LEADS
        if n not in song.parts
        and INSTRUMENTS[n].low <= min(pitches) <= max(pitches) <= INSTRUMENTS[n].high
    ]
    if able:
        song.parts[part] = song.lead = rng.choice(able)
