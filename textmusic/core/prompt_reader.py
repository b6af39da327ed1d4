"""From a prompt and options to the request that decoding enforces."""

from collections.abc import Sequence
from dataclasses import replace

from .grammar import MAX_TEMPO, MIN_TEMPO
from .instruments import DRUMS, INSTRUMENTS
from .limits import MAX_PROMPT_CHARACTERS, MAX_REQUEST_BARS, MAX_REQUEST_SECONDS
from .prompt_band import Band, parse_instruments, read_band
from .prompt_pitch import (
    Progression,
    key_of_progression,
    parse_key,
    parse_progression,
    read_key,
    read_range,
    readable,
    take_progression,
    twelve_bars,
)
from .prompt_time import (
    checked_meter,
    read_form,
    read_length,
    read_loose_tempo,
    read_meter,
    read_tempo,
    read_types,
)
from .prompt_words import Words
from .request import Request, strain_sizes
from .theory import Key, MusicError

_CHORD_WORDS = r"(?:guitar |piano )?(?:chords?(?: symbols| names)?|harmony|accompaniment)"


def read_request(
    prompt: str,
    music_format: str,
    *,
    key: str | None = None,
    meter: str | None = None,
    tempo: float | None = None,
    bars: int | None = None,
    instruments: str | Sequence[str] | None = None,
) -> Request:
    """What `prompt` states. An option takes the place of whatever the prompt says about it."""
    if not isinstance(prompt, str):
        raise MusicError(f"a prompt is text, not {type(prompt).__name__}")
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise MusicError(f"the prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters")
    words, tune = Words(prompt), music_format == "abc"
    overridden = {"key": key, "meter": meter, "tempo": tempo, "length": bars}
    words.settled = {name for name, value in overridden.items() if value is not None}
    # Each reader takes its own words away, so those with the most telling patterns go first.
    pitch_range = read_range(words)
    bpm, beat = read_tempo(words)
    progression = take_progression(words)
    stated_meter = read_meter(words)
    blues, choruses = _read_blues(words)
    stated_bars, seconds = read_length(words)
    form, lead_sheet = read_form(words), _read_lead_sheet(words) if tune else None
    tonic, mode = read_key(words)
    band = read_band(words, tune)
    meters = read_types(words, stated_meter if meter is None else checked_meter(meter))
    bpm = bpm or read_loose_tempo(words, tune)

    if key is not None:
        tonic, mode = parse_key(key)
    if tempo is not None:
        bpm, beat = (_whole("tempo", tempo), _whole("tempo", tempo)), None
    if bars is not None or choruses:
        stated_bars, seconds = 12 * choruses if bars is None else _whole("bars", bars), None
    if instruments:
        band = Band(parse_instruments(instruments), True, (), None, None)
    band = band._replace(pitch_range=pitch_range or band.pitch_range)
    band = _soloist(band, words) if tune else band

    if not tune and tonic in range(-6, 8) and mode in (None, "major") and words.has(r"\bblues\b"):
        mode = "mixolydian"  # a major blues has a flat seventh; its key signature stays major

    request = Request(
        tonic=None if tonic is None else readable(tonic, mode or "major"),
        modes=(mode or "major",) if mode or tonic is not None else (),
        meters=meters,
        tempo=bpm,
        beat=beat,
        bars=stated_bars,
        seconds=seconds,
        form=form,
        instruments=band.wanted,
        more_instruments=not band.exact,
        refused=band.refused,
        pitch_range=band.pitch_range,
        range_of=band.range_of,
        lead_sheet=lead_sheet,
        unmet=tuple(words.unmet),
    )
    if progression:
        request = _with_chords(request, *parse_progression(progression, mode))
    elif blues:
        request = _with_chords(request, twelve_bars(Key(0, mode or "major").is_minor), True)
    return _checked(request, tune)


def _read_blues(words: Words) -> tuple[bool, int]:
    """Whether "12-bar" names the form, and how many choruses of it are asked for, if any."""
    named = words.has(r"\b12[ -]?bar\b(?! (?:tune|jig|reel|air|loop))")
    if not (named and words.has(r"blues|boogie|shuffle|\b12[ -]?bar (?:form|progression|changes)")):
        return False, 0
    if words.has(r"\b(?!12\b)\d+[ -]?(?:bars?|measures?|sec|min|chorus)"):
        words.take(r"\b12[ -]?bar\b")  # so it is not the length as well
    return True, next((int(match[1]) for match in words.take(r"\b(\d\d?) chorus(?:es)?\b")), 0)


def _read_lead_sheet(words: Words) -> bool | None:
    words.take(r"\bbroken chords\b")
    if words.take(rf"\b(?:no|without) {_CHORD_WORDS}|\bmelody only|\bjust the (?:melody|tune)\b"):
        return False
    named = rf"\b(?:lead[ -]?sheet|fake[ -]?book|chord chart|harmoni[sz]ed|{_CHORD_WORDS})\b"
    return bool(words.take(named)) or None


def _whole(name: str, value: float) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not float(value).is_integer()
    ):
        raise MusicError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def _soloist(band: Band, words: Words) -> Band:
    """A tune has one stave, so its instruments only set the range."""
    players = [INSTRUMENTS[options[0]] for options in band.wanted]
    if others := [player.name for player in players if player.name == DRUMS or len(players) > 2]:
        words.unmet.append((", ".join(others), "a tune has one stave; the midi model writes parts"))
    ranges = [(player.low, player.high) for player in players if player.name != DRUMS]
    return Band((), False, (), band.pitch_range or next(iter(ranges), None), None)


def _with_chords(request: Request, chords: Progression, numerals: bool) -> Request:
    """The header comes before the chords, so it is held to a key that they fit."""
    request = replace(request, chords=chords, numerals=numerals)
    if request.tonic is not None or (numerals and request.modes):
        return request
    key = key_of_progression(
        chords, [0] if numerals else range(-6, 9), request.modes or ("major", "minor")
    )
    return replace(
        request, tonic=None if numerals else key.tonic, modes=(key.mode,), key_implied=True
    )


def _checked(request: Request, tune: bool) -> Request:
    if request.tempo and not MIN_TEMPO <= request.tempo[0] <= request.tempo[1] <= MAX_TEMPO:
        raise MusicError(
            f"the tempo must be from {MIN_TEMPO} to {MAX_TEMPO} BPM, not {request.tempo[-1]}"
        )
    if request.bars is not None and not 1 <= request.bars <= MAX_REQUEST_BARS:
        raise MusicError(
            f"the length must be from 1 to {MAX_REQUEST_BARS:,} bars, not {request.bars:,}"
        )
    if request.seconds is not None and not 1 <= request.seconds <= MAX_REQUEST_SECONDS:
        raise MusicError(
            f"the length must be from 1 to {MAX_REQUEST_SECONDS:,} seconds, not {request.seconds:g}"
        )
    if request.form and request.bars:
        strain_sizes(request.form, request.bars, equal=not tune)
    return request
