"""Changes to how parts play that need new notes: their density, pattern and energy."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

from ..core.instruments import DRUMS, family
from ..core.midi_performance import PlayedNote
from ..core.midi_song import GRID, bar_steps
from ..core.plan_drums import CLAP, HI_HATS, KICKS, RIDES, SNARES, TOMS
from ..core.plan_measure import measure_traits, plays_role
from ..core.plan_model import Part
from ..core.plan_onsets import beat_steps, playing_of
from ..core.plan_terms import manners_of
from ..core.prompt_names import Mention
from ..core.theory import MusicError
from ..edits import songs
from ..edits.players import Player, phrases_of
from ..edits.playing import with_pedal
from ..edits.song_grammars import runs_of
from ..edits.writing import Task, Writing, hand_back
from ..pieces.arrangement import Arrangement
from ..pieces.plan_checks import manner_item
from ..pieces.report import Item
from .clauses import MELODY
from .gauges import DENSITY, ENERGY, compared
from .lineup import bring_in, joining
from .places import PLACE, Place, placed
from .revision import Revision, reporting, sparing_the_melody, who
from .touches import LOUDER, retouch, scale_loudness, strength, thicken, thin_out

BUSIER = 0.6  # new notes for each old one
SPARSER = 0.5  # of the notes stay
# The drums that each mark of a kit speaks of. The others stay as they are.
_DRUMS_OF = {"kick": KICKS, "snare": SNARES, "cymbal": (*HI_HATS, *RIDES)}
_DRUMS_OF |= {"claps": (CLAP,), "rim": SNARES, "toms": TOMS}
# What a pattern also needs of the rest of the kit.
_WITH = {"half time": {"kick": "downbeat"}, "one drop": {"snare": "half time"}}
_ROLES = {"held": ("pad", {"length": "held"}), "arpeggio": ("arpeggio", {"polyphony": "single"})}


def _afresh(revision: Revision, players: list[Player]) -> tuple[Revision, list[Player]]:
    """For a further take, the parts are written again first. A melody stays itself."""
    backing = [player for player in players if not player.is_melody and player.notes]
    if not (revision.source.unlike and backing):
        return revision, players
    edited = songs.infill(revision.decoding, revision.source, revision.bars, backing, True)
    after = revision.after(revision.piece.with_midi(edited.data))
    return after, revision.new_notes(after, players)


def rewrite(revision: Revision) -> Arrangement:
    """Other notes in the same character, or in the style that the decoding's prompt names."""
    backing = [player for player in revision.players if not player.is_melody]
    players = revision.targets or (backing if revision.decoding.prompt else revision.players)
    if not (players := revision.free(players)):
        raise MusicError("that leaves no part to rewrite")
    edited = songs.infill(revision.decoding, revision.source, revision.bars, players, True)
    result = revision.piece.with_midi(with_pedal(revision.source, edited.data))
    old = {(p.instrument, *note[:3]) for p in players for note in p.within(revision.bars).notes}
    written = revision.new_notes(revision.after(result), [p.within(revision.bars) for p in players])
    new = {(player.instrument, *note[:3]) for player in written for note in player.notes}
    measured = f"rewritten{revision.where}: {len(new - old)} of {len(new)} notes are new"
    return reporting(
        result, Item(who(players), "other notes", measured, 3 * len(new - old) >= len(new) > 0)
    )


def sparser(revision: Revision) -> Arrangement:
    usual = [player for player in revision.players if not player.is_melody]
    old = sparing_the_melody(revision.playing(usual or None))
    current, players = _afresh(revision, old)
    for player in players:
        thin_out(current, player, SPARSER**revision.clause.degree)
    return compared(revision, old, current.result(), DENSITY, "fewer notes", rises=False)


def _new_onsets(revision: Revision, player: Player, bars: Sequence[int]) -> dict[int, list[int]]:
    """For each bar, the strongest free places. A drummer can also add to those that are taken."""
    song, rng = revision.source.heard.song, revision.decoding.rng
    is_swung = measure_traits(song.parts, [song.bars[index] for index in bars])["feel"] == "swung"
    whims = rng.random(12 * GRID)  # the same in every bar, so that a groove stays one
    phrases, onsets = phrases_of(revision.source, player), {}
    for index in bars:
        bar, struck = song.bars[index], list(phrases[index][::4])
        beats = bar_steps(bar.meter) // beat_steps(bar.meter)
        in_triplets = any(step % 3 for step in struck) or is_swung
        places = range(0, bar_steps(bar.meter), 4 if in_triplets else 3)
        free = [step for step in places if step not in struck or not player.is_pitched]
        free.sort(key=lambda step: 2 * struck.count(step) - strength(bar, step) - 2 * whims[step])
        old = len(set(struck)) if player.is_pitched else len(struck)
        count = max(round(BUSIER * revision.clause.degree * old), beats // 2) if old else beats
        onsets[index] = sorted(free[:count])
    return onsets


def add_notes(revision: Revision, players: Sequence[Player]) -> None:
    """The old notes stay, and the model writes more between them."""
    tasks = []
    for player in players:
        bars = player.within(revision.bars).bars
        if revision.places and not player.is_melody and 2 * len(bars) < len(revision.bars):
            bars = revision.bars
        task = Task(player, bars, asked={"density": "very busy"})
        if revision.decoding.request.holds_to_plan:
            task = Task(player, bars, onsets=_new_onsets(revision, player, bars))
        tasks.append(task)
    writing = Writing(revision.source, songs.others_of(revision.players, players), tasks)
    writing.write(revision.decoding, revision.source.has_own_chords(writing.song), echo=True)
    for task in tasks:
        notes, old = writing.played(task), task.player.within(task.bars)
        if not task.onsets:
            revision.edit.remove(old.notes)
        elif task.player.is_pitched and notes:
            notes = _interleaved(revision, old, notes)
        hand_back(revision.edit, old if old.notes else task.player, notes)


def _interleaved(revision: Revision, old: Player, new: list[PlayedNote]) -> list[PlayedNote]:
    """Each note ends as the next is struck, if one of them is new. Returns the new ones."""
    fresh = sorted({note.start for note in new})
    every = sorted({*fresh, *(note.played.start for note in old.notes)})
    slack = revision.source.document.performance.resolution // 8

    def ending(note: PlayedNote, starts: list[int]) -> PlayedNote:
        at = bisect_right(starts, note.start + slack)
        return note._replace(end=min([note.end, *starts[at : at + 1]]))

    retouch(
        revision, old, lambda onsets: [ending(n.played, fresh) for onset in onsets for n in onset]
    )
    return [ending(note, every) for note in new]


def busier(revision: Revision) -> Arrangement:
    usual = [player for player in revision.players if not player.is_melody]
    named = sparing_the_melody(revision.free(revision.targets or []))
    players = (
        named if named and revision.places else sparing_the_melody(revision.playing(usual or None))
    )
    old = [player.within(revision.bars) for player in players]
    current, written = _afresh(revision, old)
    add_notes(current, players if current is revision else written)
    return compared(revision, old, current.result(), DENSITY, "more notes", rises=True)


def energy(revision: Revision, rises: bool) -> Arrangement:
    """More is louder, with busier drums and fuller chords. Less is softer and sparser."""
    old, degree = revision.playing(), revision.clause.degree
    band = [player for player in old if not player.is_melody] or old
    if rises:
        driving = [player for player in band if player.instrument == DRUMS] or band[:1]
        add_notes(revision, driving)
        backing = {player.instrument for player in revision.backing}
        for player in band:
            if player.instrument in backing and player not in driving:
                thicken(revision, player)
    else:
        for player in band:
            thin_out(revision, player, SPARSER**degree)
    after = revision.after(revision.result())
    scale_loudness(
        after, revision.new_notes(after, old), LOUDER ** (degree * (0.6 if rises else -0.8))
    )
    return compared(revision, old, after.result(), ENERGY, "more" if rises else "less", rises)


def pattern(revision: Revision, intent: str) -> Arrangement:
    """An intent such as "kick one drop" is a mark of a plan, for the part to be written under."""
    mark, way = intent.split(" ", 1)
    if mark != "pattern" or way in manners_of(DRUMS, "drums")["pattern"]:
        return _drum_pattern(revision, {mark: way, **_WITH.get(way, {})})
    mentions = [m for m in revision.clause.mentions if m is not MELODY and m.options != (DRUMS,)]
    is_bass = way not in (*manners_of("piano", "chords")["pattern"], *_ROLES)
    is_bass |= way in manners_of("bass", "bass")["pattern"] and any(
        m.options[:1] and m.options[0] in family("bass") for m in mentions
    )
    role, asked = _ROLES.get(way, ("bass" if is_bass else "chords", {"pattern": way}))
    if revision.parts is None and mentions and not revision.named(mentions[0]):
        result = bring_in(revision, [joining(revision, mentions[0], role, asked)])
        return _checked(revision, [], result, role, asked)
    usual = revision.basses if is_bass else revision.backing
    if not usual and not revision.targets:
        newcomer = Mention("", family("bass") if is_bass else ("piano",), False)
        return _checked(
            revision,
            [],
            bring_in(revision, [joining(revision, newcomer, role, asked)]),
            role,
            asked,
        )
    players = sparing_the_melody(
        [player for player in revision.free(revision.targets or usual) if player.is_pitched]
    )
    if not players:
        raise MusicError(f"drums cannot play {way}")
    tasks = [Task(replace(p, is_melody=False), _bars_of(revision, p), role, asked) for p in players]
    if not (tasks := [task for task in tasks if task.bars]):
        raise MusicError(f"there are no notes of {who(players)}{revision.where}")
    writing = Writing(revision.source, songs.others_of(revision.players, players), tasks)
    writing.write(revision.decoding, revision.source.has_own_chords(writing.song), echo=True)
    old = [task.player.within(task.bars) for task in tasks]
    revision.edit.remove(note for player in old for note in player.notes)
    for task, player in zip(tasks, old, strict=True):
        hand_back(revision.edit, player if player.notes else task.player, writing.played(task))
    return _checked(revision, old, revision.result(), role, asked)


def _bars_of(revision: Revision, player: Player) -> list[int]:
    """Those that it plays in, or all of a place that it was asked to play in."""
    own = player.within(revision.bars).bars
    return revision.bars if revision.places and revision.targets and not own else own


def _drum_pattern(revision: Revision, asked: dict[str, str]) -> Arrangement:
    kit = next((player for player in revision.players if player.instrument == DRUMS), None)
    if kit is None or not kit.within(revision.bars).notes:
        result = bring_in(
            revision, [joining(revision, Mention(DRUMS, (DRUMS,), False), "drums", asked)]
        )
        return _checked(revision, [], result, "drums", asked)
    keys = {key for mark, way in asked.items() for key in _DRUMS_OF.get(mark) or _DRUMS_OF[way]}
    if revision.source.unlike:  # a further take changes the rest of the kit too
        keys = set(range(128))
    old = kit.within(revision.bars)
    task = Task(kit, old.bars, asked=asked)
    writing = Writing(revision.source, songs.others_of(revision.players, [kit]), [task])
    writing.write(revision.decoding, own_chords=True, echo=True)
    revision.edit.remove(note for note in old.notes if note.pitch in keys)
    hand_back(revision.edit, old, [note for note in writing.played(task) if note.pitch in keys])
    return _checked(revision, [old], revision.result(), "drums", asked)


def fill(revision: Revision) -> Arrangement:
    """Toms in the last bar of each place, or in the bar before one that it leads into."""
    runs = (
        runs_of(revision.bars)
        if revision.places
        else [bars for _, bars in placed(revision.source.form)]
    )
    leads_in = revision.clause.has(rf"\b(?:into|before|to|set up) {PLACE}")
    bars = [run.start - 1 for run in runs if run.start] if leads_in else [run[-1] for run in runs]
    if not bars:
        raise MusicError("nothing comes before the first bar, for a fill to be in")
    clause = replace(revision.clause, places=[Place((bar + 1, bar + 1)) for bar in bars])
    return _drum_pattern(replace(revision, clause=clause, place=None), {"pattern": "toms"})


def _checked(
    revision: Revision, old: Sequence[Player], result: Arrangement, role: str, asked: dict[str, str]
) -> Arrangement:
    """With an item for each part that was written, measured as a plan's marks are."""
    after = revision.after(result)
    bars = after.source.heard.song.bars
    for player in revision.new_notes(after, old):
        phrases = zip(bars, phrases_of(after.source, player), strict=True)
        playing = playing_of([replace(bar, phrases=[phrase]) for bar, phrase in phrases], 0)
        item = manner_item(player.instrument, Part(player.instrument, role, asked), playing)
        if role == "arpeggio":
            met = plays_role(playing, role)
            item = Item(item.name, "arpeggios", "arpeggios" if met else "another figure", met)
        reporting(result, replace(item, measured=item.measured + revision.where))
    if not result.report.items:
        reporting(result, Item("change", "new notes", "none were written", False))
    return result
