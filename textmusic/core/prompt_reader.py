"""From a prompt and options to the request that decoding enforces."""

from collections.abc import Sequence
from dataclasses import replace

from .formats import FORMATS
from .grammar import MAX_TEMPO, MIN_TEMPO
from .instruments import INSTRUMENTS, UNPITCHED
from .limits import MAX_PROMPT_CHARACTERS, REQUEST_LIMIT
from .prompt_band import Band, band_of, read_band
from .prompt_caption import encoder_text
from .prompt_length import read_length, with_both_lengths
from .prompt_pitch import (
    key_of_progression,
    parse_key,
    parse_progression,
    read_key,
    read_range,
    readable,
    take_progressions,
    twelve_bars,
)
from .prompt_playing import read_quantize
from .prompt_sections import Layout, in_form, read_loop, read_sections
from .prompt_sets import asks_for_set
from .prompt_time import (
    checked_meter,
    read_bare_tempo,
    read_form,
    read_meter,
    read_tempo,
    read_tempo_word,
    read_types,
)
from .prompt_tune import as_a_player_means, names_pipes, read_parts, read_traits
from .prompt_unheeded import TUNING, read_unheeded
from .prompt_words import REFUSAL, Words
from .request import Progression, Request, StatedSection, strain_sizes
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
    loop: bool | None = None,
    quantize: bool | None = None,
) -> Request:
    """What `prompt` states. An option takes the place of whatever the prompt says about it."""
    if not isinstance(prompt, str):
        raise MusicError(f"a prompt is text, not {type(prompt).__name__}")
    if len(prompt) > MAX_PROMPT_CHARACTERS:
        raise MusicError(f"the prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters")
    for name, flag in (("loop", loop), ("quantize", quantize)):
        if not isinstance(flag, bool | None):
            raise MusicError(f"{name} must be True or False, not {flag!r}")
    words, tune = Words(prompt), FORMATS[music_format].notated
    overridden = {"key": key, "meter": meter, "tempo": tempo, "length": bars}
    words.settled = {name for name, value in overridden.items() if value is not None}
    traits, pipes = (read_traits(words), names_pipes(words)) if tune else ({}, False)
    ballad = words.has(r"\bballads?\b")
    parts = read_parts(words, traits.get("type")) if tune else None
    if not tune and asks_for_set(prompt):
        words.unmet.append(("a set", "only the tune model writes sets; then accompany the set"))
    words.unheeded = read_unheeded(words)
    words.take(rf"\b(?:{TUNING})(?!\w)")  # or "drop D" would be a key
    melody = None if tune else _read_melody(words)
    loops = read_loop(words) if loop is None else loop
    # Each reader takes its own words away, so those with the most telling patterns go first.
    pitch_range = read_range(words)
    bpm, beat = read_tempo(words)
    progressions = take_progressions(words)
    stated_meter = read_meter(words)
    blues, choruses = _read_blues(words)
    layout = read_sections(words, progressions, tune)
    stated_bars, seconds = read_length(words)
    form, lead_sheet = read_form(words), _read_lead_sheet(words, tune)
    layout = in_form(layout, form)
    form = None if any(section.letter for section in layout.sections) else form
    tonic, mode = read_key(words)
    band = band_of(instruments, words) if instruments else read_band(words, tune)
    meters = read_types(words, stated_meter if meter is None else checked_meter(meter), tune)
    bpm = bpm or read_bare_tempo(words)

    if key is not None:
        tonic, mode = parse_key(key)
    if tempo is not None:
        bpm, beat = (_whole("tempo", tempo), _whole("tempo", tempo)), None
    if bars is not None or choruses:
        stated_bars, seconds = 12 * choruses if bars is None else _whole("bars", bars), None
    layout, stated_bars = _fitted(layout, stated_bars, seconds, overridden=bars is not None)
    # Bars and seconds together settle the tempo better than a word does.
    implied_bpm = None if bpm or (stated_bars and seconds) else read_tempo_word(words, tune)
    band = band._replace(pitch_range=pitch_range or band.pitch_range)
    if tune:
        band = _soloist(band, words)
        layout = _without_sections(layout, progressions, words)
        if loops:
            words.unmet.append(("a loop", "a tune has an ending; ask for a band to get a loop"))
    elif tonic in range(-6, 8) and mode in (None, "major") and words.has(r"\bblues\b"):
        mode = "mixolydian"  # a major blues has a flat seventh; its key signature stays major
    for spare in dict.fromkeys(layout.other_chords[1:]):
        if spare != layout.other_chords[0]:
            words.unmet.append((f"chords {spare}", "a piece or a section has one progression"))

    request = Request(
        tonic=None if tonic is None else readable(tonic, mode or "major"),
        modes=(mode or "major",) if mode or tonic is not None else (),
        meters=meters,
        tempo=bpm or implied_bpm,
        tempo_implied=implied_bpm is not None,
        beat=beat,
        bars=stated_bars,
        seconds=seconds,
        form=form or parts,
        traits=traits,
        instruments=band.wanted,
        more_instruments=not band.exact,
        refused=band.refused,
        pitch_range=band.pitch_range,
        range_of=band.range_of,
        lead_sheet=lead_sheet,
        unmet=tuple(words.unmet),
        sections_exact=layout.exact,
        loop=loops and not tune,
        quantize=read_quantize(prompt) if quantize is None else quantize,
        melody=melody,
        unheeded=tuple({word.lower(): word for word in words.unheeded}.values()),
        caption=encoder_text(prompt),
    )
    request = _with_chords(request, layout, blues, mode)
    request = as_a_player_means(request, pipes, ballad) if tune else request
    return with_both_lengths(_checked(request, tune), tune)


def _read_melody(words: Words) -> bool | None:
    """In "no sad melody" and "no melody in the intro", it is neither asked for nor refused."""
    melody = r"\bmelod(?:y|ies)\b"
    plain = r"(?: (?:an?|any|the|real|lead|main|clear|distinct|obvious))*"
    everywhere = r"(?! (?:in|on|for|during|until|at|from)\b)"
    if words.has(rf"\b(?:no|without){plain} {melody}{everywhere}|\bmelody[ -]?(?:free|less)\b"):
        return False
    refused = words.has(rf"{REFUSAL}(?: [\w-]+){{0,3}} {melody}")
    return True if words.has(melody) and not refused else None


def _fitted(
    layout: Layout, bars: int | None, seconds: float | None, overridden: bool
) -> tuple[Layout, int | None]:
    """The sections and the piece's length in bars, made to agree."""
    sizes = [section.bars for section in layout.sections]
    if 0 in sizes:
        raise MusicError("a section must have at least 1 bar")
    complete = layout.exact and None not in sizes
    least = sum(size or 1 for size in sizes)
    too_long = bars is not None and least > bars and (layout.exact or any(sizes))
    if bars and overridden and (too_long or (complete and least != bars)):
        sections = [section._replace(bars=None) for section in layout.sections]
        return layout._replace(sections=sections, exact=layout.exact and len(sizes) <= bars), bars
    if too_long:
        raise MusicError(f"the sections take {least} bars, but the piece is to have {bars}")
    if not complete or least == bars:
        return layout, bars
    if bars is None and seconds is None:
        return layout, least
    # "Three minutes, 16 bar verse, 8 bar chorus" gives the sections' sizes, and they come round.
    if layout.sections[-1].name != "outro":
        return layout._replace(exact=False), bars
    if bars is not None:
        raise MusicError(f"the sections take {least} bars, but the piece is to have {bars}")
    return layout, least


def _without_sections(layout: Layout, progressions: list[str], words: Words) -> Layout:
    """A tune has strains, which `form` gives, and one progression."""
    words.unheeded += [section.name for section in layout.sections]
    return Layout([], False, progressions)


def _read_blues(words: Words) -> tuple[bool, int]:
    """Whether "12-bar" names the form, and how many choruses of it are asked for, if any."""
    named = words.has(r"\b12[ -]?bar\b(?! (?:tune|jig|reel|air|loop))")
    if not (named and words.has(r"blues|boogie|shuffle|\b12[ -]?bar (?:form|progression|changes)")):
        return False, 0
    if words.has(r"\b(?!12\b)\d+[ -]?(?:bars?|measures?|sec|min|chorus)"):
        words.take(r"\b12[ -]?bar\b")  # so it is not the length as well
    return True, next((int(match[1]) for match in words.take(r"\b(\d\d?) chorus(?:es)?\b")), 0)


def _read_lead_sheet(words: Words, tune: bool) -> bool | None:
    symbols = r"(?:any |guitar |piano )?chord(?:s| symbols| names)\b"
    refusal = rf"\b(?:no|without) {symbols}(?! (?:in|on|for|during|until|at)\b)"
    if words.has(refusal) and words.has(rf"\bwith {symbols}"):
        raise MusicError("the prompt both asks for and refuses chords")
    if not tune:
        return None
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
    if others := [p.name for p in players if p.name in UNPITCHED or len(players) > 2]:
        words.unmet.append((", ".join(others), "a tune has one stave; ask for a band to get parts"))
    ranges = [(player.low, player.high) for player in players if player.name not in UNPITCHED]
    return Band((), False, (), band.pitch_range or next(iter(ranges), None), None)


def _with_chords(request: Request, layout: Layout, blues: bool, mode: str | None) -> Request:
    """The request with its sections, and the chords of the piece and of each section."""
    texts = [next(iter(layout.other_chords), None), *(s.chords for s in layout.sections)]
    parsed = [parse_progression(text, mode) if text else ((), True) for text in texts]
    if blues and not texts[0]:
        parsed[0] = twelve_bars(Key(0, mode or "major").is_minor), True
    in_symbols = [bar for chords, numerals in parsed if not numerals for bar in chords]
    in_numerals = [bar for chords, numerals in parsed if numerals for bar in chords]
    if in_symbols or in_numerals:
        request = _in_a_fitting_key(request, tuple(in_symbols or in_numerals), not in_symbols)
    # Beside chord symbols the tonic is known, so numerals become symbols too.
    shift = (request.tonic or 0) if in_symbols else 0
    own, *of_sections = (
        tuple(tuple(chord.moved(shift) for chord in bar) for bar in chords)
        if numerals and shift
        else chords
        for chords, numerals in parsed
    )
    sections = tuple(
        StatedSection(section.name, section.bars, chords, section.letter)
        for section, chords in zip(layout.sections, of_sections, strict=True)
    )
    return replace(request, chords=own, sections=sections)


def _in_a_fitting_key(request: Request, chords: Progression, numerals: bool) -> Request:
    """The header comes before the chords, so it is held to a key that they fit."""
    request = replace(request, numerals=numerals)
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
    REQUEST_LIMIT.check(request.bars, request.seconds)
    if request.form and request.bars:
        strain_sizes(request.form, request.bars, equal=not tune)
    return request
