"""One change to one arrangement: who and where it is meant for, and what came of it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ..core.instruments import INSTRUMENTS, family
from ..core.plan_drums import CLAP, HAND_KEYS, HI_HATS, KICKS, RIDES, SNARES, TOMS
from ..core.prompt_names import Mention
from ..core.theory import MusicError
from ..edits.midi_file import MidiEdit
from ..edits.parts import Parts, find_players
from ..edits.players import LOWEST_TENOR, Note, Player, melody_of, players_of
from ..edits.playing import with_pedal
from ..edits.songs import others_of
from ..edits.source import Source
from ..engine.model import Decoding
from ..midi.form import CRASHES
from ..pieces.arrangement import Arrangement
from ..pieces.report import Item
from .clauses import MELODY, Clause
from .places import Place, bars_text
from .sparing import Spared

# The drums that a name for a piece of the kit, or for hand percussion, picks out.
DRUM_KEYS = {
    **dict.fromkeys(("kick", "kick drum", "bass drum"), KICKS),
    **dict.fromkeys(("snare", "snare drum", "rimshot"), SNARES),
    **dict.fromkeys(("hi hat", "hihat", "high hat", "hats"), HI_HATS),
    "cymbal": (*HI_HATS, *RIDES, *CRASHES),
    "toms": TOMS,
    "clap": (CLAP,),
    **dict.fromkeys(("conga", "congas", "bongo", "bongos", "hand drum"), HAND_KEYS["hand drums"]),
    **dict.fromkeys(("shaker", "maraca", "cabasa"), HAND_KEYS["shaker"]),
    **dict.fromkeys(("cowbell", "clave", "woodblock", "agogo"), HAND_KEYS["blocks and bells"]),
    "tambourine": HAND_KEYS["tambourine"],
}


@dataclass
class Revision:
    """
    Attributes:
        place, parts: What the options limit it to. They take the place of the clause's own.
    """

    piece: Arrangement
    source: Source
    decoding: Decoding
    clause: Clause
    place: Place | None = None
    parts: Parts | None = None
    spared: Spared = Spared()  # noqa: RUF009
    chosen: Sequence[Player] | None = None  # in place of all that `parts` and the clause name

    @cached_property
    def edit(self) -> MidiEdit:
        return MidiEdit(self.source.document)

    @cached_property
    def players(self) -> list[Player]:
        return players_of(self.source)

    @property
    def places(self) -> list[Place]:
        return [self.place] if self.place else self.clause.places

    @cached_property
    def bars(self) -> list[int]:
        """Counted from 0."""
        named, spared = (
            {index for place in own for bars in place.ranges(self.source.form) for index in bars}
            for own in (self.places, self.spared.places)
        )
        if not (bars := (named or set(range(len(self.source.heard.song.bars)))) - spared):
            raise MusicError("that leaves no bars to change")
        return sorted(bars)

    def free(self, players: Iterable[Player]) -> list[Player]:
        """Without the notes of the parts that are to be left alone."""
        kept = [p for mention in self.spared.mentions for p in self.must_find(mention)]
        return others_of(list(players), kept)

    @property
    def where(self) -> str:
        return f" in {bars_text(self.bars)}" if self.places or self.spared.places else ""

    def named(self, mention: Mention) -> list[Player]:
        """Who in the piece a name means. "Piano" will do for an electric one, if it is the only."""
        if mention is MELODY or mention.name in ("vocals", "vocal", "voice", "vox"):
            voices = (
                [] if mention is MELODY else [p for p in self.players if p.instrument == "choir"]
            )
            return voices or list(filter(None, [melody_of(self.source, self.players)]))
        found = [player for player in self.players if player.instrument in mention.options]
        if keys := DRUM_KEYS.get(mention.name):
            return [
                own for player in found if (own := player.only(lambda n: n.pitch in keys)).notes
            ]
        if mention.name in ("keys", "keyboard", "keyboardist"):
            return [player for player in found if player.instrument in family("keys")] or found
        if mention.name == "percussion":
            return found[-1:]
        if mention.name == "bass":
            return found or self.basses
        if not found and mention.name in ("piano", "organ", "strings"):
            kin = family(INSTRUMENTS[mention.name].family)
            return [player for player in self.players if player.instrument in kin]
        return found

    @cached_property
    def basses(self) -> list[Player]:
        lines = [player for player in self.players if player.is_pitched and not player.is_melody]
        low = [p for p in lines if max(note.pitch for note in p.notes) < LOWEST_TENOR + 12]
        return [player for player in lines if player.instrument in family("bass")] or low[:1]

    @property
    def backing(self) -> list[Player]:
        """Those with neither the melody, the bass nor the drums."""
        return [
            p for p in self.players if p.is_pitched and not p.is_melody and p not in self.basses
        ]

    @cached_property
    def targets(self) -> list[Player] | None:
        """Who it is meant for, if anybody is named."""
        if self.chosen is not None:
            return list(self.chosen)
        if self.parts is not None:
            return find_players(self.source, self.players, self.parts)
        mentions = _subjects(self.clause)
        found = [player for mention in mentions for player in self.must_find(mention)]
        if mentions:
            return _distinct(found)
        guitars = [player for player in self.backing if player.instrument in family("guitar")]
        if guitars and self.clause.has(r"\b(?:strum|fingerpick|palm.mut)"):
            return guitars
        if self.clause.has(r"\b(?:chords|backing|accompaniment|comping|left hand|voicings?)\b"):
            return self.backing or None
        if self.clause.has(r"\b(?:the beat|groove|fills)\b"):
            return [player for player in self.players if not player.is_pitched] or None
        return self.basses or None if self.clause.has(r"\b(?:low|bottom) end\b") else None

    def must_find(self, mention: Mention) -> list[Player]:
        if not (found := self.named(mention)):
            band = ", ".join(player.label for player in self.players)
            raise MusicError(f"the piece has no {mention.name}: it has {band}")
        return found

    def playing(self, usual: Sequence[Player] | None = None, pitched: bool = False) -> list[Player]:
        """The notes that it is meant for. If nobody is named, the `usual` play them, or all."""
        players = self.free(self.targets or (self.players if usual is None else usual))
        if pitched and not (players := [player for player in players if player.is_pitched]):
            raise MusicError("drums have no pitch and no length of note to change")
        inside = [own for player in players if (own := player.within(self.bars)).notes]
        if not inside:
            raise MusicError(f"there are no notes of {who(players)}{self.where}")
        return inside

    def result(self) -> Arrangement:
        return self.piece.with_midi(with_pedal(self.source, self.edit.to_bytes()))

    def after(self, result: Arrangement) -> "Revision":
        """The same change, to go on with in its own result."""
        source = Source(result.document, result.timing, self.source.known_harmony)
        source.form = self.source.form
        return replace(self, piece=result, source=source, chosen=None)

    def new_notes(self, after: "Revision", old: Iterable[Player]) -> list[Player]:
        """What the result has in place of the notes of `old`: all but the ones left alone."""
        touched = {note for player in old for note in player.notes}
        alone = Counter(
            (player.instrument, note.played)
            for player in self.players
            for note in player.notes
            if note not in touched
        )
        found: dict[str, list[Note]] = {}
        for player in after.players:
            for note in player.notes:
                alone[player.instrument, note.played] -= 1
                if alone[player.instrument, note.played] < 0:
                    found.setdefault(player.instrument, []).append(note)
        return [Player(name, sorted(notes)) for name, notes in found.items()]


def reporting(result: Arrangement, *items: Item) -> Arrangement:
    result.report.items += items
    return result


def who(players: Sequence[Player]) -> str:
    return ", ".join(dict.fromkeys(player.label for player in players)) or "such a part"


def sparing_the_melody(players: list[Player]) -> list[Player]:
    """Of an instrument that has the melody and more, a change of texture means the rest."""
    doubled = {player.instrument for player in players if not player.is_melody}
    return [player for player in players if not (player.is_melody and player.instrument in doubled)]


def _subjects(clause: Clause) -> list[Mention]:
    """Without those that it only compares with, as in "the guitar drowns the melody"."""
    if len(clause.mentions) < 2 or not clause.has(r"\{0\}"):
        return clause.mentions
    if over := clause.has(r"\bhear\b.*\{\d\}.* over (?:the )?\{(\d+)\}"):
        return [clause.mentions[int(over[1])]]
    lists = re.finditer(r"\{\d+\}(?:(?:[ ,&+/]|and|the|plus|also)*\{\d+\})*", clause.marked)
    named = [[clause.mentions[int(n)] for n in re.findall(r"\d+", found[0])] for found in lists]
    if clause.has(r"\{\d+\}[^{]*(?:,|\band\b)[^{]*\{") and not clause.has(
        r"\b(?:so|because|than)\b|n't"
    ):
        return clause.mentions
    first = named[0]
    # "The piano melody" and "the drums' hi-hat" name one part twice.
    is_one = len(first) == 2 and clause.has(r"\{0\}(?:'s)? \{1\}")
    return first[1:] if is_one else first


def _distinct(players: Sequence[Player]) -> list[Player]:
    """No note is in two of them."""
    seen: set[Note] = set()
    distinct = []
    for player in players:
        if (own := player.without(seen)).notes:
            distinct.append(own)
            seen.update(own.notes)
    return distinct
