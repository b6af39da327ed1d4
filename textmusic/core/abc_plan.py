"""A tune's plan, its TOML file, and the request for a tune under it. `docs/tunes.md` shows one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from .abc_sheet import LABELS, MAX_SECTION_BARS, Sheet
from .abc_traits import TUNE_TRAITS, Traits
from .limits import MAX_REQUEST_BARS
from .plan_model import Progression
from .plan_toml import (
    PLAN_VERSION,
    Mistake,
    allow_only,
    locating,
    progression_text,
    read_chords,
    read_head,
    read_marks,
    read_tables,
    read_typed,
    read_whole,
    read_word,
    toml_text,
)
from .prompt_pitch import range_text, read_range
from .prompt_reader import read_request
from .prompt_words import Words
from .request import Request, StatedStrain
from .theory import Key, Meter, MusicError


@dataclass(frozen=True)
class TunePlan:
    """
    Attributes:
        tempo: In the meter's beats: dotted quarters in 6/8.
        traits: From the names in `TUNE_TRAITS`. What it leaves out is up to the model.
        lead_sheet: Whether it has chord symbols.
        pitch_range: The lowest and highest MIDI pitch that the melody may have.
        prompt: The words that it was made from, which the model reads again beside it.
    """

    kind: ClassVar[str] = "abc"

    key: Key
    meter: Meter
    tempo: int
    strains: tuple[StatedStrain, ...]
    traits: Traits = field(default_factory=dict)
    lead_sheet: bool = False
    pitch_range: tuple[int, int] | None = None
    prompt: str = ""

    @property
    def bars(self) -> int:
        """As played."""
        return sum(strain.played for strain in self.strains)

    @property
    def caption(self) -> str:
        """What the model reads: the prompt, or for lack of one, what the plan says."""
        names = [self.traits.get("tradition"), self.traits.get("type", "tune")]
        return self.prompt or f"{' '.join(filter(None, names))} in {self.key}, {self.meter}"


def strains_of(sheet: Sheet, request: Request) -> tuple[StatedStrain, ...]:
    """Those of a sheet, with any chords that it was asked to have."""
    strains, start = [], 0
    for section in sheet.sections:
        size = section.played // (1 + section.repeated)
        chords = tuple(request.chords_in(start + bar, sheet.key.tonic) for bar in range(size))
        strains.append(StatedStrain(section.label, size, section.repeated, chords * any(chords)))
        start += section.played
    return tuple(strains)


def tune_plan_text(plan: TunePlan) -> str:
    head: dict[str, Any] = {"version": PLAN_VERSION, "prompt": plan.prompt}
    head |= {"key": str(plan.key), "meter": str(plan.meter), "tempo": plan.tempo}
    head |= {name: plan.traits.get(name) for name in TUNE_TRAITS}
    head |= {"range": plan.pitch_range and range_text(*plan.pitch_range), "chords": plan.lead_sheet}
    strains = [s._asdict() | {"chords": progression_text(s.chords)} for s in plan.strains]
    return toml_text(head, strains=strains)


def read_tune_plan(text: str, document: Mapping[str, Any]) -> TunePlan:
    with locating(text):
        head = read_head(document, (*TUNE_TRAITS, "range", "chords", "strains"))
        if head["key"] is None:
            raise Mistake("key", 'the plan needs a key, such as key = "D major"')
        head |= {"traits": read_marks(document, TUNE_TRAITS), "pitch_range": _range(document)}
        chords = read_typed(document, "chords", False, "true or false")
        tables = read_tables(document, "strains")
    strains: list[StatedStrain] = []
    for number, table in enumerate(tables):
        with locating(text, "letter", number):
            strains.append(_strain(table))
            if sum(strain.played for strain in strains) > MAX_REQUEST_BARS:
                raise Mistake("bars", f"the strains come to over {MAX_REQUEST_BARS:,} bars")
    chords = chords or "harmony" in head["traits"] or any(any(s.chords) for s in strains)
    return TunePlan(strains=tuple(strains), lead_sheet=chords, **head)


def _range(document: Mapping[str, Any]) -> tuple[int, int] | None:
    how = 'text such as "D4 to B5"'
    text = read_typed(document, "range", "", how)
    try:
        pitch_range = read_range(Words(f"from {text}"))
    except MusicError as error:
        raise Mistake("range", str(error)) from None
    if text and not pitch_range:
        raise Mistake("range", f"range must be {how}")
    return pitch_range


def _strain(table: Mapping[str, Any]) -> StatedStrain:
    allow_only(table, StatedStrain._fields, "a strain")
    letter = read_word(table, "letter", LABELS, needed=True)
    bars = read_whole(table, "bars", 1, MAX_SECTION_BARS)
    repeat = read_typed(table, "repeat", False, "true or false")
    return StatedStrain(letter, bars, repeat, read_chords(table, gaps=True))


def request_for_tune(plan: TunePlan, **options: Any) -> Request:
    """`key`, `meter` and `tempo` take the place of the plan's own."""
    options = {name: value for name, value in options.items() if value is not None}
    if "bars" in options:
        raise MusicError("a plan has its own bars: change them in the plan")
    given = read_request("", "abc", **options)
    key = plan.key if given.tonic is None else Key(given.tonic, given.modes[0])
    return replace(
        given,
        tonic=key.tonic,
        modes=(key.mode,),
        meters=given.meters or (plan.meter,),
        tempo=given.tempo or (plan.tempo, plan.tempo),
        bars=plan.bars,
        form="".join(strain.letter * (1 + strain.repeat) for strain in plan.strains),
        strains=plan.strains,
        traits=plan.traits,
        pitch_range=given.pitch_range or plan.pitch_range,
        lead_sheet=plan.lead_sheet,
        chords=_played_chords(plan, key.tonic - plan.key.tonic),
        unheeded=read_request(plan.prompt, "abc").unheeded,
    )


def _played_chords(plan: TunePlan, fifths: int) -> Progression:
    played = []
    for strain in plan.strains:
        cycle = strain.chords or ((),)
        played += [cycle[bar % len(cycle)] for bar in range(strain.bars)] * (1 + strain.repeat)
    return tuple(tuple(c.moved(fifths) for c in bar) for bar in played) if any(played) else ()
