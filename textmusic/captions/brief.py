"""A brief: a plan in the making, beside what its caption is to say of it."""

from dataclasses import dataclass, field
from random import Random

from ..core.instruments import INSTRUMENTS, UNPITCHED
from ..core.plan_model import Part
from ..core.theory import Key, Meter
from .lexicon import say
from .wording import key_words, meter_words

Way = tuple[str, str]  # the name of a manner or trait, and one of its values

LISTENERS = 0.15  # the share of captions that are a listener's description
MIDDLES = ("medium", "middle")  # of the scales, which people seldom ask for
TEMPO_BANDS = {
    "very slow": (44, 65),
    "slow": (60, 88),
    "moderate": (89, 117),
    "fast": (118, 165),
    "very fast": (160, 210),
}
# One player of these has a tune and its accompaniment at once.
SELF_ACCOMPANIED = (
    *("piano", "electric piano", "harpsichord", "organ", "church organ", "accordion", "harp"),
    *("nylon guitar", "acoustic guitar", "jazz guitar", "strings", "choir", "brass", "bells"),
)


@dataclass(eq=False)
class Player:
    """
    Attributes:
        said: The marks that the caption puts into words.
        implied: Whether the style brings this instrument, so that a vaguer word or none will do.
    """

    instrument: str
    role: str
    marks: dict[str, str] = field(default_factory=dict)
    named: bool = False
    role_said: bool = False
    said: list[Way] = field(default_factory=list)
    implied: bool = True

    @property
    def family(self) -> str:
        return INSTRUMENTS[self.instrument].family

    @property
    def pitched(self) -> bool:
        return self.instrument not in UNPITCHED

    def part(self) -> Part:
        return Part(self.instrument, self.role, self.marks)


@dataclass
class Brief:
    """
    Attributes:
        listener: Whether the caption describes what is heard, at length, and does not ask for it.
        whole_band: Whether the caption says that its instruments are all there is.
        doubled: An instrument of which the caption asks for two.
        asides: The lexicon's topics that are said of the whole piece.
        details: Phrases that follow the subject as they are: "in D minor", "no drums".
    """

    key: Key | None
    meter: Meter
    tempo: int
    players: list[Player]
    traits: dict[str, str]
    listener: bool
    style: str = ""
    scene: str = ""
    theme: str = ""
    moods: list[str] = field(default_factory=list)
    whole_band: bool = False
    doubled: str = ""
    asides: list[str] = field(default_factory=list)
    details: list[str] = field(default_factory=list)

    def on(self, instrument: str) -> list[Player]:
        return [player for player in self.players if player.instrument == instrument]

    def said(self) -> frozenset[str | Way]:
        """What the caption settles: single terms of the plan, or all those of one kind."""
        said: set[str | Way] = {"with", "lead"} if self.whole_band or self.listener else set()
        for player in self.players:
            said.update(player.said)
            said.update([("with", player.instrument)] * player.named)
            said.update([("role", player.role)] * player.role_said)
        for aside in self.asides:
            name, _, value = aside.partition(" ")
            said.add({"tempo": "tempo", "waltz": "meter"}.get(name) or (name, value))
        return frozenset(said)

    def name_everyone(self) -> None:
        for player in self.players:
            player.named = True

    def state_way(self, players: list[Player], way: Way) -> None:
        """Says a way of one player, or of both that have one instrument."""
        for player in players:
            player.marks[way[0]] = way[1]
            player.said.append(way)
            player.named = True

    def state_trait(self, name: str, value: str) -> None:
        self.traits[name] = value
        self.asides.append(f"{name} {value}")

    def state_pace(self, rng: Random) -> None:
        bands = [name for name, (low, high) in TEMPO_BANDS.items() if low <= self.tempo <= high]
        beyond = "very slow" if self.tempo < 100 else "very fast"
        self.asides.append(f"tempo {rng.choice(bands or [beyond])}")

    def state_bpm(self, rng: Random) -> None:
        self.details.append(say("detail", "bpm", rng, str(self.tempo)))

    def state_key(self, rng: Random) -> None:
        if self.key and self.key.mode in ("major", "minor") and rng.random() < 0.15:
            self.details.append(say("detail", "mode", rng, self.key.mode))
        elif self.key:
            self.details.append(say("detail", "key", rng, key_words(self.key, rng)))

    def state_meter(self, rng: Random) -> None:
        if self.meter == Meter(3, 4) and rng.random() < 0.4:
            self.asides.append("waltz")
        else:
            self.details.append(f"in {meter_words(self.meter, rng)}")

    def state_absence(self, word: str, rng: Random) -> None:
        form = "no drums" if word == "drums" and rng.random() < 0.3 else "without"
        self.details.append(say("detail", form, rng, word))
