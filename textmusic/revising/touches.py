"""Changes that the notes already there can bear: their loudness, octave, length and number."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import groupby, pairwise
from statistics import fmean

from ..core.instruments import INSTRUMENTS
from ..core.midi_performance import DEFAULT_VOLUME, SUSTAIN, VOLUME, PlayedNote, without_overlaps
from ..core.midi_song import GRID, HIGHEST, SongBar
from ..core.plan_drums import KICKS, SNARES
from ..core.plan_onsets import beat_steps
from ..core.theory import MusicError
from ..edits.players import Note, Player, onsets_of
from ..edits.song_grammars import runs_of
from ..edits.writing import velocity
from ..pieces.arrangement import Arrangement
from ..pieces.report import Item
from .gauges import LENGTH, LOUDNESS, REGISTER, THICKNESS, compared
from .revision import Revision, reporting, sparing_the_melody, who

LOUDER = 1.3  # times the velocity
ACCENTS_KEPT = 0.3  # of the differences between velocities, near the top of their range
STACCATO = 0.45  # of a note's length
FAINTEST = 0.25  # of the velocity, at the quiet end of a fade
FADED_BARS = 4
ENOUGH_LONGER = 1.25

Retouch = Callable[[list[list[Note]]], Iterable[PlayedNote]]  # from one track's onsets


def retouch(revision: Revision, player: Player, change: Retouch) -> None:
    for track, notes in player.tracks().items():
        revision.edit.replace_notes(
            track, [note.played for note in notes], change(onsets_of(notes))
        )


def chord_at(bars: Sequence[SongBar], note: Note) -> tuple[int, ...]:
    """The pitch classes of the chord that it is struck under, or else of the key's triad."""
    bar = bars[note.bar]
    chord = bar.chords[note.step >= bar.meter.midpoint * GRID]
    tonic = 7 * bar.key.tonic
    triad = tuple((tonic + step) % 12 for step in (0, 4 - bar.key.is_minor, 7))
    return chord.pitch_classes if chord else triad


def _alter_control(
    revision: Revision,
    players: Sequence[Player],
    control: bytes,
    usual: int,
    change: Callable[[int], int],
) -> None:
    """On each channel that no other notes in those bars share."""
    ours, tracks = {note for player in players for note in player.notes}, revision.edit.parts
    others = {
        tracks[note.track].source[1]  # type: ignore[index]
        for player in revision.players
        for note in player.within(revision.bars).without(ours).notes
    }
    channels = {tracks[note.track].source[1]: note.track for note in ours}  # type: ignore[index]
    for track in (track for channel, track in channels.items() if channel not in others):
        for run in runs_of(revision.bars):
            ticks = revision.source.tick(run.start), revision.source.tick(run.stop)
            revision.edit.alter_control(track, control, usual, range(*ticks), change)


def scale_loudness(revision: Revision, players: Sequence[Player], gain: float) -> None:
    """What velocities have no room for, the channel's volume makes up."""

    def scaled(level: int) -> int:
        return velocity(min(level * gain, 127 - ACCENTS_KEPT * (127 - level)))

    for player in players:
        for note in player.notes:
            revision.edit.set_velocity(note.track, note.number, scaled(note.played.velocity))
        old = [note.played.velocity for note in player.notes]
        lacking = gain * fmean(old) / fmean(map(scaled, old))
        if gain > 1 and lacking > 1.05:
            raised = lambda level, by=lacking: min(round(level * by), 127)  # noqa: E731
            _alter_control(revision, [player], VOLUME, DEFAULT_VOLUME, raised)


def loudness(revision: Revision, rises: bool) -> Arrangement:
    players, gain = revision.playing(), LOUDER**revision.clause.degree
    if decibels := revision.clause.has(r"(\d\d?(?:\.\d)?) ?db\b"):
        gain = 10 ** (float(decibels[1]) / 40)  # General MIDI's level goes by velocity squared
    scale_loudness(revision, players, gain if rises else 1 / gain)
    asked = "louder" if rises else "softer"
    result = compared(revision, players, revision.result(), LOUDNESS, asked, rises)
    if rises and not result.report.met:
        result.report.notes.append("it is as loud as MIDI goes: turn the other parts down")
    return result


def fade(revision: Revision, rises: bool) -> Arrangement:
    """Over the bars that are named, or else the first or last few that have notes."""
    players, source = revision.playing(), revision.source
    bars = sorted({bar for player in players for bar in player.bars})
    if not revision.places and revision.clause.has("fad"):
        bars = bars[:FADED_BARS] if rises else bars[-FADED_BARS:]
    runs = runs_of(revision.bars) if revision.places else [range(bars[0], bars[-1] + 1)]
    faintest = FAINTEST if revision.clause.has("fad") else 2 * FAINTEST
    for run in runs:
        start, stop = source.tick(run.start), source.tick(run.stop)
        for note in (note for player in players for note in player.within(run).notes):
            progress = min(max((note.played.start - start) / (stop - start), 0), 1)
            gain = faintest + (1 - faintest) * (progress if rises else 1 - progress)
            revision.edit.set_velocity(
                note.track, note.number, velocity(note.played.velocity * gain)
            )
    result = revision.result()
    new = revision.new_notes(revision.after(result), players)
    notes = sorted(note.played for player in new for note in player.within(runs[0]).notes)
    ends = max(len(notes) // 4, 1)
    first, last = (fmean([n.velocity for n in own] or [0]) for own in (notes[:ends], notes[-ends:]))
    measured = (
        f"velocity goes from {first:.0f} to {last:.0f} in bars {runs[0].start + 1}-{runs[0].stop}"
    )
    asked = "a crescendo" if rises else "a fade"
    return reporting(
        result, Item("dynamics", asked, measured, last > first if rises else last < first)
    )


def register(revision: Revision, semitones: int) -> Arrangement:
    players = revision.playing(pitched=True)
    if not all(0 <= note.pitch + semitones < 128 for own in players for note in own.notes):
        raise MusicError(f"that would take notes of {who(players)} past the range of MIDI")

    def moved(onsets: list[list[Note]]) -> Iterable[PlayedNote]:
        return (n.played._replace(pitch=n.pitch + semitones) for onset in onsets for n in onset)

    for player in players:
        retouch(revision, player, moved)
    asked = f"{abs(semitones)} semitones {'higher' if semitones > 0 else 'lower'}"
    result = compared(revision, players, revision.result(), REGISTER, asked, semitones > 0)
    for player in players:
        own = INSTRUMENTS[player.instrument]
        if fmean(own.low <= note.pitch + semitones <= own.high for note in player.notes) < 0.9:
            result.report.notes.append(f"some notes are now out of a real {own.name}'s range")
    return result


def shorter(revision: Revision) -> Arrangement:
    players, beat = revision.playing(pitched=True), revision.source.document.performance.resolution
    share = STACCATO**revision.clause.degree

    def clipped(onsets: list[list[Note]]) -> Iterable[PlayedNote]:
        for note in (note.played for onset in onsets for note in onset):
            length = max(round(min(note.end - note.start, beat) * share), beat // 16, 1)
            yield note._replace(end=min(note.end, note.start + length))

    for player in players:
        retouch(revision, player, clipped)
    _alter_control(revision, players, SUSTAIN, 0, lambda _: 0)
    return compared(revision, players, revision.result(), LENGTH, "shorter notes", rises=False)


def longer(revision: Revision) -> Arrangement:
    """Notes are joined. Where they were already, they ring on, or are tied, or weak ones go."""
    players, source = revision.playing(pitched=True), revision.source
    bars, ends = source.heard.song.bars, dict[int, int]()
    for run in runs_of(revision.bars):
        ends |= {index: source.tick(min(index + 2, run.stop)) for index in run}

    def chord_end(note: Note) -> int:
        bar = bars[note.bar]
        changes = bar.chords[0] != bar.chords[1] and note.step < bar.meter.midpoint * GRID
        return (
            source.tick(note.bar, float(bar.meter.midpoint))
            if changes
            else source.tick(note.bar + 1)
        )

    def joined(onsets: list[list[Note]], rings: bool = False) -> list[PlayedNote]:
        starts = [min(note.played.start for note in onset) for onset in onsets[1:]]
        notes = []
        for onset, following in zip(onsets, [*starts, source.tick(-1)], strict=True):
            for note in onset:
                end = max(min(following, ends[note.bar]), chord_end(note) if rings else 0)
                notes.append(note.played._replace(end=max(end, note.played.end)))
        return without_overlaps(notes)

    def tied(onsets: list[list[Note]]) -> list[PlayedNote]:
        def sound(onset: list[Note]) -> tuple[object, ...]:
            return onset[0].bar, *(note.pitch for note in onset)

        return joined([next(same) for _, same in groupby(onsets, sound)])

    def lengthened(player: Player, onsets: list[list[Note]]) -> list[PlayedNote]:
        ways = [joined(onsets)]
        if not player.is_melody:
            may_ring = player.instrument not in (bass.instrument for bass in revision.basses)
            strong = strong_onsets(bars, onsets, keep=0.5)
            ways += [joined(onsets, may_ring), tied(onsets), tied(strong)]
        old = _mean_length(note.played for onset in onsets for note in onset)
        enough = (way for way in ways if _mean_length(way) >= ENOUGH_LONGER * old)
        return next(enough, max(ways, key=_mean_length))

    for player in players:
        retouch(revision, player, partial(lengthened, player))
    return compared(revision, players, revision.result(), LENGTH, "longer notes", rises=True)


def _mean_length(notes: Iterable[PlayedNote]) -> float:
    return fmean(note.end - note.start for note in notes)


def strength(bar: SongBar, step: int) -> float:
    """Of a place in the bar: 4 for its first beat, down to 0 for the sixteenths of a weak one."""
    beat, offset = divmod(step, beat_steps(bar.meter))
    if not offset:
        return 4 if not beat else 3.5 if step == bar.meter.midpoint * GRID else 3
    return (1.5 if offset in (6, 8, 12) else 0) + 0.5 * (beat % 2 == 0) + 0.2 * (not beat)


def strong_onsets(
    bars: Sequence[SongBar], onsets: list[list[Note]], keep: float, drums: bool = False
) -> list[list[Note]]:
    """About `keep` of each bar's. Those of equal weight go together, so no bar is left lopsided."""

    def weight(onset: list[Note], following: list[Note] | None) -> float:
        note = onset[0]
        own = strength(bars[note.bar], note.step)
        if drums:
            return own + (2.2 if own >= 3 else 0.8) * (note.pitch in (*KICKS, *SNARES))
        return own + 1.7 * (
            own < 3 and following is not None and following[0].step - note.step >= GRID
        )

    kept = []
    for _, group in groupby(onsets, key=lambda onset: onset[0].bar):
        own = list(group)
        weights = [weight(onset, following) for onset, following in pairwise([*own, None])]  # type: ignore[arg-type]
        counts = {least: sum(w >= least for w in weights) for least in sorted(set(weights))[1:]}
        least = min(counts, key=lambda least: abs(counts[least] - keep * len(own)), default=0)
        kept += [onset for onset, w in zip(own, weights, strict=True) if w >= least]
    return kept


def thin_out(revision: Revision, player: Player, keep: float) -> None:
    """Weak notes go. One that ran into them is held in their place."""
    bars, slack = (
        revision.source.heard.song.bars,
        revision.source.document.performance.resolution // 8,
    )
    if not player.is_pitched:
        kept = strong_onsets(bars, [[note] for note in player.notes], keep, drums=True)
        revision.edit.remove(player.without(note for [note] in kept).notes)
        return

    def thinned(onsets: list[list[Note]]) -> list[PlayedNote]:
        strong = strong_onsets(bars, onsets, keep)
        if len(strong) > 0.8 * len(onsets):  # long chords can only lose voices
            strong = [_fewer_voices(onset, 0.55) for onset in strong]
        voices = {onset[0][:2]: onset for onset in strong}
        notes: list[PlayedNote] = []
        last: list[Note] = []
        for onset in onsets:
            if onset[0][:2] in voices:
                last = voices[onset[0][:2]]
                notes += [note.played for note in last]
            elif (
                last
                and last[0].bar == onset[0].bar
                and chord_at(bars, last[0]) == chord_at(bars, onset[0])
            ):
                dropped = onset[0].played
                notes[-len(last) :] = [
                    note._replace(end=max(note.end, dropped.end))
                    if note.end >= dropped.start - slack
                    else note
                    for note in notes[-len(last) :]
                ]
        return notes

    retouch(revision, player, thinned)


def _fewer_voices(onset: list[Note], keep: float) -> list[Note]:
    """The top stays. Doublings go first, and then the lowest."""

    def worth(note: Note) -> tuple[bool, int]:
        return not any(
            o.pitch > note.pitch and (o.pitch - note.pitch) % 12 == 0 for o in onset
        ), note.pitch

    return sorted(sorted(onset, key=worth, reverse=True)[: max(round(keep * len(onset)), 1)])


def thinner(revision: Revision) -> Arrangement:
    players = sparing_the_melody(revision.playing(revision.backing, pitched=True))
    is_line = revision.clause.has(r"single|\b1 note|mono|top (?:note|line)")
    keep = 0 if is_line else 0.55**revision.clause.degree

    def slimmed(onsets: list[list[Note]]) -> list[PlayedNote]:
        return [note.played for onset in onsets for note in _fewer_voices(onset, keep)]

    for player in players:
        retouch(revision, player, slimmed)
    return compared(revision, players, revision.result(), THICKNESS, "fewer notes at once", False)


def thicken(revision: Revision, player: Player) -> None:
    """A line gains a chord tone below, a bass its fifth above, and a chord what it lacks."""
    bars = revision.source.heard.song.bars

    def added(onset: list[Note]) -> int | None:
        low, top, tones = onset[0].pitch, onset[-1].pitch, chord_at(bars, onset[0])
        below, above = range(low - 3, low - 13, -1), range(top + 3, top + 13)
        if top < 55:  # close intervals are mud down here
            places = [*range(top + 7, top + 13)]
        else:
            places = (
                [*below]
                if len(onset) == 1 or player.is_melody
                else [*range(low + 3, top - 1), *above]
            )
        struck = {note.pitch for note in onset}
        free = [
            p
            for p in places
            if p % 12 in tones and p <= HIGHEST and all(abs(p - s) > 1 for s in struck)
        ]
        return min(free, key=lambda pitch: pitch % 12 in {s % 12 for s in struck}, default=None)

    def thickened(onsets: list[list[Note]]) -> Iterable[PlayedNote]:
        for onset in onsets:
            yield from (note.played for note in onset)
            if pitch := added(onset):
                model = onset[-1].played
                yield model._replace(pitch=pitch, velocity=velocity(0.85 * model.velocity))

    retouch(revision, player, thickened)


def thicker(revision: Revision) -> Arrangement:
    players = sparing_the_melody(revision.playing(revision.backing or None, pitched=True))
    for player in players:
        thicken(revision, player)
    return compared(revision, players, revision.result(), THICKNESS, "more notes at once", True)
