"""Changes of who plays: parts that join, leave, or change their instrument."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ..core.instruments import DRUMS, INSTRUMENTS, PERCUSSION, UNPITCHED, family
from ..core.midi_performance import BANK_SELECT, PlayedNote, Track
from ..core.plan_drums import HAND_KEYS
from ..core.plan_model import Manner
from ..core.prompt_names import Mention
from ..core.theory import MusicError
from ..edits.bands import usual_instrument, usual_role
from ..edits.midi_file import track_title
from ..edits.players import Player
from ..edits.songs import others_of
from ..edits.writing import Task, Writing, hand_back
from ..pieces.arrangement import Arrangement
from ..pieces.report import Item
from .clauses import MELODY
from .places import PLACE, Place, bars_text
from .revision import DRUM_KEYS, Revision, reporting, who

MELODY_INSTRUMENT = "flute"
# Between two instruments, these put the new one first.
_NEW_FIRST = (
    r"\{0\}.*\b(?:instead of|in place of|than|over(?! to)|not|replac\w+|takes?|plays?|carr\w+|cover"
    r"|handle|stand in|do)\b(?!.*\b(?:on|by|to)\b).*\{1\}"
    r"|\b(?:prefer|use|substitute)\b.*\{0\} (?:to|for)"
)


def _playable(mention: Mention) -> Sequence[str]:
    if not mention.options:
        raise MusicError(f"the model has no {mention.name}: choose from {', '.join(INSTRUMENTS)}")
    return mention.options


def _newcomers(revision: Revision) -> list[Mention]:
    """Not those that only say where, as in "strings under the piano"."""
    clause = revision.clause
    named = [
        mention
        for number, mention in enumerate(clause.mentions)
        if not (clause.has(rf"\b(?:the|my|that) \{{{number}\}}") and revision.named(mention))
    ]
    return list(dict.fromkeys(named or clause.mentions))


def joining(
    revision: Revision, mention: Mention, role: str | None = None, asked: Manner | None = None
) -> Task:
    """A player who rests in most of the bars comes in. Otherwise there is a new one."""
    sounding = {bar for player in revision.players for bar in player.bars}
    bars = [
        bar for bar in revision.bars if revision.places or min(sounding) <= bar <= max(sounding)
    ]
    options = _playable(mention)
    taken = [player.instrument for player in revision.players]
    name = PERCUSSION if PERCUSSION in options else usual_instrument(options, taken)
    if name == PERCUSSION and (keys := DRUM_KEYS.get(mention.name)):
        asked = {"pattern": next(way for way, own in HAND_KEYS.items() if own == keys)}
    for player in revision.players:
        resting = sorted(set(bars) - set(player.bars))
        if (
            player.instrument in (options if name not in UNPITCHED else [name])
            and not player.is_melody
        ):
            if 2 * len(resting) > len(bars) and not (asked and name == PERCUSSION):
                return Task(player, resting, role, asked or {})
            if name == DRUMS:
                raise MusicError(f'drums already play{revision.where}: try "busier drums"')
    return Task(Player(name, (), role == "melody"), bars, role or usual_role(name), asked or {})


def add(revision: Revision) -> Arrangement:
    mentions = _newcomers(revision)
    if revision.clause.has(rf"\b(?:in|enters?|starts?) (?:at|on) {PLACE}"):
        entering = [player for mention in mentions for player in revision.named(mention)]
        early = [own for p in entering if (own := p.within(range(revision.bars[0]))).notes]
        if early and any(player.within(revision.bars).notes for player in entering):
            return _silenced(replace(revision, place=Place((1, revision.bars[0]))), early)
    if MELODY not in mentions:
        return bring_in(revision, [joining(revision, mention) for mention in mentions])
    lead, *others = [m for m in mentions if m is not MELODY] or [
        Mention("", (MELODY_INSTRUMENT,), False)
    ]
    has_melody = any(
        player.is_melody and player.within(revision.bars).notes for player in revision.players
    )
    first = joining(
        revision,
        lead,
        "counter-line" if has_melody and revision.source.heard.song.lead else "melody",
    )
    return bring_in(revision, [first, *(joining(revision, mention) for mention in others)])


def bring_in(revision: Revision, tasks: Sequence[Task]) -> Arrangement:
    staying = others_of(revision.players, [task.player for task in tasks])
    writing = Writing(revision.source, staying, tasks)
    own_chords = writing.has_own_chords
    writing.write(revision.decoding, own_chords, echo=own_chords)
    for task in tasks:
        if task.player.notes:
            hand_back(revision.edit, task.player, writing.played(task))
    new_tracks = len(writing.join(revision.edit, [task for task in tasks if not task.player.notes]))
    result = revision.result()
    result.new_tracks = new_tracks
    new = {player.instrument: player for player in revision.new_notes(revision.after(result), [])}
    for task in tasks:
        own = new.get(task.player.instrument, Player(""))
        span = range(min(task.bars), max(task.bars) + 1)
        where = bars_text(revision.bars if revision.places else span)
        measured = f"added, with {len(own.notes)} notes in {len(own.bars)} of {where}"
        reporting(result, Item(task.player.label, "a new part", measured, bool(own.notes)))
    return result


def _silenced(revision: Revision, players: Sequence[Player]) -> Arrangement:
    staying = others_of(revision.players, players)
    if not staying:
        raise MusicError("that would leave nothing of the piece")
    revision.edit.remove(note for player in players for note in player.notes)
    for track in {t for p in players for t in p.tracks()} - {
        t for p in staying for t in p.tracks()
    }:
        revision.edit.drop_if_idle(track)
    result = revision.result()
    left = sum(len(player.notes) for player in revision.new_notes(revision.after(result), players))
    count = sum(len(player.notes) for player in players)
    measured = f"{count - left} notes removed{revision.where}"
    return reporting(result, Item(who(players), "silence", measured, not left))


def remove(revision: Revision) -> Arrangement:
    if revision.targets is None and not revision.spared.mentions:
        raise MusicError(f"say which part to remove: the piece has {who(revision.players)}")
    return _silenced(revision, revision.playing())


def only(revision: Revision) -> Arrangement:
    kept = [p for mention in revision.clause.mentions for p in revision.must_find(mention)]
    others = [
        p.within(revision.bars)
        for p in revision.free(others_of(revision.players, kept or revision.playing()))
    ]
    if not (others := [player for player in others if player.notes]):
        raise MusicError(f"nothing else plays{revision.where}")
    return _silenced(revision, others)


def _old_and_new(revision: Revision) -> tuple[list[Player], Mention]:
    mentions = list(dict.fromkeys(revision.clause.mentions))
    instruments = [mention for mention in mentions if mention is not MELODY]
    absent = [mention for mention in instruments if not revision.named(mention)]
    is_first = len(instruments) == 2 and revision.clause.has(_NEW_FIRST)
    new = absent[0] if len(absent) == 1 else instruments[0 if is_first else -1]
    if revision.parts is not None:
        return revision.playing(), new
    if others := [mention for mention in mentions if mention is not new]:
        return revision.must_find(MELODY if MELODY in others else others[0]), new
    kin = set(family(INSTRUMENTS[_playable(new)[0]].family)) - set(new.options)
    if not (old := [player for player in revision.players if player.instrument in kin]):
        raise MusicError(
            f"say which part the {new.name} replaces: the piece has {who(revision.players)}"
        )
    return old, new


def swap(revision: Revision) -> Arrangement:
    """The same notes, in the octave that suits the new instrument."""
    old, mention = _old_and_new(revision)
    options = _playable(mention)
    if options == family("synth") and all(player in revision.basses for player in old):
        options = ("synth bass",)
    old = [player for player in old if (player.instrument,) != tuple(options)]
    if not old:
        raise MusicError(f"that part is already on {mention.name}")
    name = usual_instrument(options, [player.instrument for player in old])
    players = replace(revision, chosen=old).playing()
    if name in UNPITCHED or not all(player.is_pitched for player in players):
        after = revision.after(gone := _silenced(revision, players))
        result = bring_in(after, [joining(after, mention)])
        result.report.items[:0] = gone.report.items
        return result
    _hand_over(revision, players, name)
    result = revision.result()
    new = revision.new_notes(revision.after(result), players)
    count = sum(len(player.notes) for player in new if player.instrument == name)
    measured = f"{count} notes are now on {name}{revision.where}"
    return reporting(
        result, Item(who(players), name, measured, {p.instrument for p in new} == {name})
    )


def double(revision: Revision) -> Arrangement:
    """Another instrument plays a part's notes with it."""
    first, second, *_ = revision.clause.mentions
    part, mention = (first, second) if revision.clause.has(r"^[^{]*\bdoubl") else (second, first)
    players = replace(revision, chosen=revision.must_find(part)).playing(pitched=True)
    name = usual_instrument(_playable(mention), [player.instrument for player in revision.players])
    if name in UNPITCHED:
        raise MusicError(f"{name} cannot play the notes of {who(players)}")
    _hand_over(revision, players, name, stays=True)
    result = revision.result()
    count = sum(len(player.notes) for player in revision.new_notes(revision.after(result), []))
    measured = f"doubles {count} notes of {who(players)}{revision.where}"
    return reporting(result, Item(name, "a doubling", measured, bool(count)))


def _hand_over(
    revision: Revision, players: Sequence[Player], name: str, stays: bool = False
) -> None:
    """A whole track changes its program. Part of one moves to a new track, with its controllers."""
    edit, instrument = revision.edit, INSTRUMENTS[name]
    tracks = Player("", [note for player in players for note in player.notes]).tracks()
    whole = {track for track, notes in tracks.items() if len(notes) == len(edit.parts[track].notes)}
    for track, notes in tracks.items():
        old = [note.played for note in notes]

        def misfits(shift: int, old: list[PlayedNote] = old) -> float:
            outside = fmean(
                not instrument.low <= note.pitch + shift <= instrument.high for note in old
            )
            return outside + 0.2 * abs(shift) / 12

        shift = min(range(-36, 37, 12), key=misfits)
        new = [
            note._replace(pitch=note.pitch + shift) for note in old if 0 <= note.pitch + shift < 128
        ]
        if not stays and edit.sharing_a_program(track) <= whole:
            edit.set_instrument(track, name)
            edit.replace_notes(track, old, new)
        else:
            edit.remove([] if stays else notes)
            sounded = revision.piece.sounded.tracks[track]
            controls = [event for event in sounded.controls if event[1][:2] not in BANK_SELECT]
            title = track_title(
                name, not stays and any(p.is_melody and track in p.tracks() for p in players)
            )
            edit.add_track(
                Track(
                    title, instrument.program, notes=new, controls=controls, origin=sounded.origin
                )
            )
