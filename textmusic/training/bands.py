"""Choosing a window of a song and who plays in it, so that solos and small bands are familiar."""

from dataclasses import replace
from random import Random

from ..core.instruments import DRUMS, INSTRUMENTS, PERCUSSION, RANKS, UNPITCHED
from ..core.midi_song import Song, notes_of, phrase_of

BAND_SIZES = (4, 5, 5, 6, 6, 7)
SMALL_BAND, SOLO_PIANO, DRUMS_ALONE, NEW_LEAD = 0.16, 0.05, 0.02, 0.25  # shares of examples
WINDOW_BARS = 28  # at most; the context usually runs out first
HEARD_BARS = 12  # a part must play this early to be in the band
_OPENING_BARS = slice(HEARD_BARS)
_LEADS = (
    "trumpet,alto sax,tenor sax,flute,violin,clarinet,oboe,trombone,cello,harmonica,accordion,"
    "vibraphone,piano,organ,synth lead,clean guitar,overdriven guitar,choir,bells"
).split(",")


def window_start(song: Song, place: str, rng: Random) -> int:
    """The first bar of a window at the opening, at a section, at the ending or in the middle."""
    if place in ("opening", "ending"):
        return 0 if place == "opening" else max(len(song.bars) - WINDOW_BARS, 0)
    last = max(len(song.bars) - HEARD_BARS, 0)
    starts = [
        bars.start
        for span, bars in song.section_bars()
        if bars.start <= last and span.name not in ("intro", "outro")
    ]
    return rng.choice(starts) if place == "section" and starts else rng.randint(0, last)


def choose_band(song: Song, rng: Random, derive: bool, heard: slice = _OPENING_BARS) -> Song:
    """The parts that matter most in the `heard` bars, in composing order.

    With `derive`, sometimes fewer or others.
    """
    ranked = _by_importance(song, heard, rng)
    size, luck = rng.choice(BAND_SIZES), rng.random() if derive else 1
    unpitched = [part for part in ranked if song.parts[part] in UNPITCHED]
    if luck < DRUMS_ALONE and unpitched:
        ranked = rng.sample(unpitched, rng.randint(1, len(unpitched)))
    elif luck < DRUMS_ALONE + SOLO_PIANO and (solo := _solo_piano(song, ranked, heard)):
        return solo
    elif luck > 1 - SMALL_BAND and derive:
        ranked = [part for part in ranked if rng.random() < 0.7] or ranked
        size = rng.randint(2, 4)
    song = song.select(sorted(ranked[:size]))
    if derive and song.lead_part is not None and len(song.parts) > 1 and rng.random() < NEW_LEAD:
        _hand_over_melody(song, song.lead_part, rng)
    return song.select(sorted(range(len(song.parts)), key=lambda part: RANKS[song.parts[part]]))


def _by_importance(song: Song, heard: slice, rng: Random) -> list[int]:
    bars = song.bars[heard]

    def importance(part: int) -> float:
        presence = sum(bool(bar.phrases[part]) for bar in bars) / len(bars)
        if not presence:
            return 0
        bonuses = {DRUMS: 9, "bass": 3, PERCUSSION: -0.25}
        family = INSTRUMENTS[song.parts[part]].family
        bonus = 4 if part == song.lead_part else bonuses.get(family, 0)
        return 1 + bonus + presence + 0.4 * rng.random()

    scores = [importance(part) for part in range(len(song.parts))]
    ranked = sorted(range(len(scores)), key=lambda part: -scores[part])
    return [part for part in ranked if scores[part]] or ranked[:1]


def _solo_piano(song: Song, ranked: list[int], heard: slice) -> Song | None:
    """The melody over the piano's own part and the bass line, if the piano plays throughout."""
    backing = [part for part in ranked if part != song.lead_part]
    piano = next((p for p in backing if song.parts[p] in ("piano", "electric piano")), None)
    opening = song.bars[heard][:4]
    if piano is None or not all(bar.phrases[piano] for bar in opening):
        return None
    left_hand = [piano]
    if min(min(bar.phrases[piano][1::4]) for bar in opening) >= 48:
        left_hand += [part for part in backing if INSTRUMENTS[song.parts[part]].family == "bass"]
    right_hand = [part for part in ranked if part == song.lead_part]
    bars = []
    for bar in song.bars:
        notes = [note for part in left_hand for note in notes_of(bar.phrases[part])]
        melody = [bar.phrases[part] for part in right_hand]
        bars.append(replace(bar, phrases=[*melody, phrase_of(notes)]))
    parts = ["piano"] * (1 + len(right_hand))
    return Song(parts, song.tempo, bars, "piano" if right_hand else None, song.sections)


def _hand_over_melody(song: Song, part: int, rng: Random) -> None:
    pitches = b"".join(bar.phrases[part][1::4] for bar in song.bars)
    able = [
        name
        for name in _LEADS
        if name not in song.parts
        and INSTRUMENTS[name].low <= min(pitches) <= max(pitches) <= INSTRUMENTS[name].high
    ]
    if able:
        song.parts[part] = song.lead = rng.choice(able)
