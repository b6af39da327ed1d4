"""Measuring an arrangement against the plan that it was written under."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..core.instruments import UNPITCHED
from ..core.midi_harmony import bass_tone, colour_tones, halves, sounding
from ..core.midi_song import SongBar, is_loop, played_once
from ..core.plan_energy import measure_arc, measure_sections
from ..core.plan_marks import is_met
from ..core.plan_measure import measure_manner, measure_traits
from ..core.plan_model import Part, Plan, Section
from ..core.plan_onsets import Playing, playing_of
from ..core.plan_terms import SCALES
from ..core.plan_toml import progression_text
from ..core.request import Request
from ..core.theory import Chord, pitch_class
from .piece import Piece
from .report import Item

CHORDS_HEARD = 0.6  # of the bars that have a chord, the share in which it must be heard


def plan_items(piece: Piece, request: Request, plan: Plan) -> Iterator[Item]:
    yield from _sections(piece, request, plan)
    yield from _traits(piece, plan)
    yield from _chords(piece, plan)
    for number in range(len(plan.parts)):
        yield from _manners(piece, plan, number)
    if request.melody is False:
        lead = piece.song.lead
        yield Item("melody", "none", f"on {lead}" if lead else "no part has one", not lead)
    if request.loop:
        loops, bars = is_loop(piece.performance), piece.bars - played_once(piece.song.sections)
        yield Item("loop", "a loop", f"{bars} bars that loop" if loops else "no loop", loops)


def _sections(piece: Piece, request: Request, plan: Plan) -> Iterator[Item]:
    """Those that the prompt states, in the form that was written."""
    if not request.sections:
        return
    spans = piece.song.sections
    if request.sections_exact:
        pairs = zip(request.sections, spans, strict=False)
        same = [s.name == span.name and s.bars in (None, span.bars) for s, span in pairs]
        met = len(spans) == len(request.sections) and all(same)
    else:
        wanted = Counter((stated.name, stated.bars) for stated in request.sections)
        met = all(
            sum(span.name == name and bars in (None, span.bars) for span in spans) >= count
            for (name, bars), count in wanted.items()
        )
    asked = ", ".join(f"{s.name} {s.bars or ''}".strip() for s in request.sections)
    yield Item("sections", asked, ", ".join(f"{span.name} {span.bars}" for span in spans), met)


def _traits(piece: Piece, plan: Plan) -> Iterator[Item]:
    heard = piece.heard.song
    measured = measure_traits(heard.parts, heard.bars)
    if measured.get("harmony") == "triads" and _sounds_sevenths(piece):
        measured["harmony"] = "sevenths"
    if len(plan.sections) > 1:
        measured["arc"] = measure_arc(measure_sections(piece.song))
    for name in ("feel", "harmony", "arc"):
        # Stated chords are the harmony, whatever a style would have had.
        settled = name == "harmony" and any(section.chords for section in plan.sections)
        if (wanted := plan.held_traits.get(name)) and not settled:
            found = measured.get(name, "steady" if name == "arc" else "no chords")
            yield Item(name, wanted, found, found == wanted)


def _sounds_sevenths(piece: Piece) -> bool:
    """Whether the file has the thirds and sevenths of most of the chords that were composed.

    The chord estimator leans towards triads, and misses a seventh that is played once.
    """
    heard, sounded = piece.heard.song, []
    pitched = [part for part, name in enumerate(heard.parts) if name not in UNPITCHED]
    for composed, bar in zip(piece.song.bars, heard.bars, strict=False):
        for steps, chord in halves(composed):
            classes = {pitch % 12 for pitch in sounding([bar.phrases[p] for p in pitched], steps)}
            sounded.append(len(chord.pitch_classes) > 3 and colour_tones(chord) <= classes)
    return 2 * sum(sounded) > len(sounded)


def _stretches(plan: Plan, bars: Sequence[SongBar]) -> Iterator[tuple[Section, Sequence[SongBar]]]:
    start = 0
    for section in plan.sections:
        yield section, bars[start : start + section.bars]
        start += section.bars


def _manners(piece: Piece, plan: Plan, number: int) -> Iterator[Item]:
    """On the composed song, since a pianist's two parts share a track in the file."""
    part, label, usual = plan.parts[number], plan.labels[number], list[SongBar]()
    for section, bars in _stretches(plan, piece.song.bars):
        if number in section.manners:
            own = plan.parts_in(section)[number]
            yield manner_item(f"{label} in the {section.name}", own, playing_of(bars, number))
        else:
            usual += bars
    if part.manner and usual:
        yield manner_item(label, part, playing_of(usual, number))


def manner_item(name: str, part: Part, playing: Playing) -> Item:
    found = measure_manner(playing, part.instrument, part.role)
    met = all(is_met(manner, way, found.get(manner)) for manner, way in part.manner.items())
    said = _in_words({manner: found.get(manner, "free") for manner in part.manner})
    return Item(name, _in_words(part.manner), said if found else "it rests", met)


def _in_words(manner: Mapping[str, str]) -> str:
    def speaks_for_itself(name: str, way: str) -> bool:
        return name in ("pattern", *SCALES) and way not in ("medium", "free") and name != "register"

    return ", ".join(
        way if speaks_for_itself(name, way) else f"{name} {way}" for name, way in manner.items()
    )


def _chords(piece: Piece, plan: Plan) -> Iterator[Item]:
    """Every chord has to be heard in the file, with its bass note and the tones that name it."""
    song, outcomes = piece.heard.song, dict[Chord, list[bool]]()
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
    right = total = 0
    for section, bars in _stretches(plan, song.bars):
        for offset, bar in enumerate(bars if section.chords else ()):
            chords = section.chords[offset % len(section.chords)]
            asked = SongBar(bar.meter, bar.key, (chords[0], chords[-1]), [])
            phrases = [bar.phrases[part] for part in pitched]
            heard = []
            for (steps, chord), estimate in zip(halves(asked), bar.chords, strict=False):
                heard.append(is_heard(chord, estimate, phrases, steps))
                outcomes.setdefault(chord, []).append(heard[-1])
            right, total = right + all(heard), total + 1
    if not total:
        return
    lacking = [str(chord) for chord, own in outcomes.items() if sum(own) < CHORDS_HEARD * len(own)]
    found = f"heard in {right} of {total} bars" + f", and seldom {', '.join(lacking)}" * bool(
        lacking
    )
    progressions = dict.fromkeys(progression_text(s.chords) for s in plan.sections if s.chords)
    yield Item("chords", "; ".join(progressions), found, not lacking)


def is_heard(chord: Chord, estimate: Chord | None, phrases: list[bytes], steps: range) -> bool:
    pitches = sounding(phrases, steps)
    if not pitches or not colour_tones(chord) <= {pitch % 12 for pitch in pitches}:
        return False
    opening = sounding(phrases, steps[:1]) or pitches
    in_the_bass = min(opening) % 12 == bass_tone(chord)
    named = estimate is not None and pitch_class(estimate.root) == pitch_class(chord.root)
    return in_the_bass or (named and chord.bass is None)
