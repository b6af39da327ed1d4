"""Changes of key, mode and chords. Every part keeps its rhythm, and only its pitches move."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ..converting.interval import Interval
from ..core.instruments import UNPITCHED
from ..core.midi_harmony import bass_tone, colour_tones, halves
from ..core.midi_performance import PlayedNote
from ..core.midi_song import GRID, SongBar
from ..core.plan_measure import main_key
from ..core.plan_toml import progression_text
from ..core.prompt_pitch import parse_progression, readable
from ..core.theory import QUALITIES, Chord, Key, MusicError, nearest_spelling, pitch_class
from ..edits.players import Note, Player, onsets_of
from ..edits.song_grammars import runs_of
from ..edits.writing import name_chords
from ..pieces.arrangement import Arrangement
from ..pieces.piece import Piece
from ..pieces.plan_checks import is_heard
from ..pieces.report import Item
from .clauses import Clause
from .places import bars_text
from .revision import Revision, reporting
from .touches import register, retouch

Halves = tuple[Chord | None, Chord | None]
CHORDS_HEARD = 0.8  # the share of new chords that have to be


def key_of(piece: Piece) -> Key:
    """The one that it is mostly in."""
    if (key := piece.key if piece.notated else main_key(piece.song)) is None:
        raise MusicError("the piece has only drums, and no key")
    return key


def semitones_to(tonic: int, key: Key, clause: Clause) -> int:
    """The nearer way, unless the clause says which."""
    up = pitch_class(tonic - key.tonic)
    goes_up = clause.has(r"\b(?:up|raise)\b") or (
        up <= 6 and not clause.has(r"\b(?:down|lower|drop)\b")
    )
    return up if goes_up or not up else up - 12


def transposed(piece: Piece, semitones: int) -> Piece:
    result = piece.transpose(semitones)
    old, new = (
        [n.pitch for t in p.performance.tracks if not t.is_drums for n in t.notes]
        for p in (piece, result)
    )
    moved = max(new, default=0) - max(old, default=0)
    measured = f"from {key_of(piece)} to {key_of(result)}, {moved:+} semitones"
    result.report.items.append(
        Item("key", f"{semitones:+} semitones", measured, moved == semitones)
    )
    return result


def shifted(revision: Revision, semitones: int) -> Arrangement:
    """Where everybody moves, the key and the chords of those bars move too."""
    result = register(revision, semitones)
    if revision.targets or not semitones % 12:
        return result
    after, bars = revision.after(result), revision.source.heard.song.bars
    keys, chords = {}, {}
    for index in revision.bars:
        bar = bars[index]
        interval = Interval.from_signature(bar.key.signature, semitones)
        first, second = (chord and chord.moved(interval.fifths) for chord in bar.chords)
        keys[index], chords[index] = interval.key(bar.key), (first, second)
    restated = restate(after, keys, chords)
    restated.report = result.report
    start = revision.bars[0]
    restated.report.notes.append(f"the key goes from {bars[start].key} to {keys[start]}")
    return restated


def modulated(revision: Revision) -> Arrangement:
    """Some bars go to another tonic."""
    key, tonic = revision.source.heard.song.bars[revision.bars[0]].key, revision.clause.tonic or 0
    if not (semitones := semitones_to(tonic, key, revision.clause)):
        return mode(revision, revision.clause.mode or key.mode)
    return shifted(replace(revision, chosen=[]), semitones)


def _scale(key: Key) -> list[int]:
    """Its pitch classes, from the tonic up."""
    tones = (pitch_class(key.signature + step) for step in range(-1, 6))
    return sorted(tones, key=lambda tone: (tone - pitch_class(key.tonic)) % 12)


def _recoloured(chord: Chord | None, steps: Mapping[int, int], key: Key) -> Chord | None:
    """With each of its pitch classes moved by its step."""
    if chord is None or not any(
        steps.get(tone) for tone in (*chord.pitch_classes, bass_tone(chord))
    ):
        return chord
    root, *others = ((tone + steps.get(tone, 0)) % 12 for tone in chord.pitch_classes)
    tones = {0, *((tone - root) % 12 for tone in others)}
    quality = min(QUALITIES, key=lambda name: len(tones ^ {step % 12 for step in QUALITIES[name]}))
    return Chord(nearest_spelling(7 * root, key.signature + 1), quality)


def restate(
    revision: Revision, keys: Mapping[int, Key], chords: Mapping[int, Halves]
) -> Arrangement:
    """The result, whose key signatures and chord symbols say what these bars now have."""
    source, old = revision.source, revision.source.heard.song.bars
    for run in runs_of(sorted(keys)):
        changes = {source.tick(i): keys[i] for i in run if i == run.start or keys[i] != keys[i - 1]}
        if run.stop < len(old):
            stop = source.tick(run.stop)
            stated = [key for tick, key in source.document.performance.keys if tick <= stop]
            changes[stop] = stated[-1] if stated else old[run.stop].key
        revision.edit.set_keys(range(source.tick(run.start), source.tick(run.stop) + 1), changes)
    bars = [replace(bar, chords=chords.get(index, bar.chords)) for index, bar in enumerate(old)]
    name_chords(revision.edit, source, bars, source.heard.bar_lines, sorted(chords))
    return revision.result()


def mode(revision: Revision, name: str) -> Arrangement:
    """On the same tonic. Notes outside the old scale stay as they are."""
    bars, players = revision.source.heard.song.bars, revision.free(revision.players)
    keys = {index: Key(readable(bars[index].key.tonic, name), name) for index in revision.bars}
    before = main_key(replace(revision.source.heard.song, bars=[bars[i] for i in revision.bars]))
    if before is None or before.mode == name:
        raise MusicError(f"the piece is already in {before}" if before else "drums have no mode")
    steps = {
        index: {
            old: (new - old + 6) % 12 - 6
            for old, new in zip(_scale(bars[index].key), _scale(key), strict=True)
        }
        for index, key in keys.items()
    }

    def moved(onsets: list[list[Note]]) -> Iterable[PlayedNote]:
        for note in (note for onset in onsets for note in onset):
            pitch = note.pitch + steps[note.bar].get(note.pitch % 12, 0)
            yield note.played._replace(pitch=pitch if 0 <= pitch <= 127 else note.pitch)

    pitched = [player.within(revision.bars) for player in players if player.is_pitched]
    for player in pitched:
        retouch(revision, player, moved)
    chords = {
        index: (
            _recoloured(bars[index].chords[0], steps[index], key),
            _recoloured(bars[index].chords[1], steps[index], key),
        )
        for index, key in keys.items()
    }
    result = restate(revision, keys, chords)
    scales = {key: _scale(key) for key in keys.values()}
    old, new = (
        fmean(
            [n.pitch % 12 in scales[keys[n.bar]] for p in own for n in p.within(keys).notes] or [0]
        )
        for own in (pitched, revision.new_notes(revision.after(result), pitched))
    )
    wanted = Key(readable(before.tonic, name), name)
    measured = f"{new:.0%} of the notes{revision.where} are in {wanted}, from {old:.0%} in {before}"
    return reporting(result, Item("mode", name, measured, new > old))


def stated_chords(revision: Revision) -> Arrangement:
    """They go round until the end of each place. Twice as many as it has bars go two to a bar."""
    bars, text = revision.source.heard.song.bars, revision.clause.chords or ""
    if revision.clause.replaced:
        return _substituted(revision, revision.clause.replaced, Chord.parse(text))
    places = [own for place in revision.places for own in place.ranges(revision.source.form)]
    chords: dict[int, Halves] = {}
    for run in places or [range(len(bars))]:
        key = bars[run.start].key
        progression, numerals = parse_progression(text, key.mode)
        if len(progression) > len(run):
            if len(progression) > 2 * len(run) or max(map(len, progression)) > 1:
                raise MusicError(
                    f"the chords take {len(progression)} bars, and there are {len(run)}"
                )
            progression = tuple(
                sum(progression[at : at + 2], ()) for at in range(0, len(progression), 2)
            )
        for offset, index in enumerate(run):
            own = [
                c.moved(key.tonic) if numerals else c
                for c in progression[offset % len(progression)]
            ]
            chords[index] = own[0], own[-1]
    return _reharmonized(revision, chords, progression_text(progression))


def _substituted(revision: Revision, old: Chord, new: Chord | None) -> Arrangement:
    """Any chord with the root and the third of `old` counts as it."""

    def substitute(chord: Chord | None) -> Chord | None:
        return new if chord and chord.pitch_classes[:2] == old.pitch_classes[:2] else chord

    bars = revision.source.heard.song.bars
    chords = {
        i: (substitute(bars[i].chords[0]), substitute(bars[i].chords[1])) for i in revision.bars
    }
    if not (changed := {index: own for index, own in chords.items() if own != bars[index].chords}):
        raise MusicError(f"no {old} chord is heard{revision.where}")
    return _reharmonized(revision, changed, f"{new} for {old} in {bars_text(sorted(changed))}")


def colour(revision: Revision, sevenths: bool) -> Arrangement:
    """Each chord gains the seventh that its key gives it, or is cut back to its triad."""

    def recoloured(chord: Chord | None, key: Key) -> Chord | None:
        if chord is None or (len(chord.pitch_classes) > 3) == sevenths:
            return chord
        root, third, *_ = chord.pitch_classes
        is_minor = (third - root) % 12 == 3
        if not sevenths:
            return chord._replace(quality="m" * is_minor)
        major = "maj7" if (root + 11) % 12 in _scale(key) else "7"
        return chord._replace(quality="m7" if is_minor else major)

    bars = revision.source.heard.song.bars
    chords = {
        i: (recoloured(bars[i].chords[0], bars[i].key), recoloured(bars[i].chords[1], bars[i].key))
        for i in revision.bars
    }
    changed = {index: own for index, own in chords.items() if own != bars[index].chords}
    if not changed:
        raise MusicError(f"the chords are already {'sevenths' if sevenths else 'triads'}")
    return _reharmonized(revision, changed, "sevenths" if sevenths else "triads")


def _nearest(pitch: int, tones: Iterable[int]) -> int:
    return min(
        (pitch + (tone - pitch + 6) % 12 - 6 for tone in tones), key=lambda p: abs(p - pitch)
    )


def _in_new_chord(pitch: int, old: Chord | None, new: Chord) -> int:
    """A root stays the root and a third the third, so a voicing or an arpeggio stays whole."""
    tones = new.pitch_classes
    place = (
        old.pitch_classes.index(pitch % 12)
        if old and pitch % 12 in old.pitch_classes
        else len(tones)
    )
    return _nearest(pitch, tones[place : place + 1] or tones)


def _in_melody(pitch: int, old: Chord | None, new: Chord) -> int:
    """A note moves only if it lies a semitone from one of the chord's."""
    nearest = _nearest(pitch, new.pitch_classes)
    return nearest if abs(nearest - pitch) == 1 and not (old and old.root == new.root) else pitch


class _Span(NamedTuple):
    """The time of one new chord."""

    bar: int
    steps: range
    ticks: range
    chord: Chord


def _reharmonized(revision: Revision, chords: Mapping[int, Halves], asked: str) -> Arrangement:
    source, bars = revision.source, revision.source.heard.song.bars
    spans = [
        _Span(
            i,
            steps,
            range(source.tick(i, steps.start / GRID), source.tick(i, steps.stop / GRID)),
            chord,
        )
        for i in sorted(chords)
        for steps, chord in halves(replace(bars[i], chords=chords[i]))
    ]
    free = revision.free(revision.players)
    players = [own for p in free if p.is_pitched and (own := p.within(chords)).notes]
    if not players:
        raise MusicError(f"only drums play{revision.where}, so there are no chords to change")
    basses = {bass.instrument for bass in revision.basses}
    written: dict[int, list[PlayedNote]] = {note.track: [] for p in players for note in p.notes}
    for span, struck in _sounding_in(spans, players, source.document.performance.resolution):
        for track, note in _voiced(span, struck, bars[span.bar], basses):
            written[track].append(note)
    for track, notes in written.items():
        old = [note.played for player in players for note in player.notes if note.track == track]
        revision.edit.replace_notes(track, old, notes)
    result = restate(revision, {}, chords)
    song = result.heard.song
    pitched = [part for part, name in enumerate(song.parts) if name not in UNPITCHED]
    heard = [
        is_heard(
            s.chord,
            song.bars[s.bar].chords[bool(s.steps.start)],
            [song.bars[s.bar].phrases[p] for p in pitched],
            s.steps,
        )
        for s in spans
        if any(song.bars[s.bar].phrases[part] for part in pitched)
    ]
    measured = f"{asked}: {sum(heard)} of {len(heard)} chords are heard{revision.where}"
    return reporting(
        result, Item("chords", asked, measured, sum(heard) >= CHORDS_HEARD * len(heard))
    )


def _sounding_in(
    spans: Sequence[_Span], players: Sequence[Player], beat: int
) -> list[tuple[_Span, list[Player]]]:
    """Each player's notes in each span. One that is held well into a new chord is struck again."""
    struck: list[list[Player]] = [[] for _ in spans]
    firsts = [(span.bar, span.steps.start) for span in spans]
    for player in players:
        own: list[list[Note]] = [[] for _ in spans]
        for note in player.notes:
            at = max(bisect_right(firsts, note[:2]) - 1, 0)
            while at + 1 < len(spans) and note.played.end > spans[at].ticks.stop + beat // 2:
                span, following = spans[at], spans[at + 1]
                if following.ticks.start != span.ticks.stop or player.is_melody:
                    break
                own[at].append(note._replace(played=note.played._replace(end=span.ticks.stop)))
                held = note.played._replace(start=span.ticks.stop)
                note, at = (
                    note._replace(bar=following.bar, step=following.steps.start, played=held),
                    at + 1,
                )
            own[at].append(note)
        for players_here, notes in zip(struck, own, strict=True):
            players_here += [replace(player, notes=sorted(notes))] * bool(notes)
    return list(zip(spans, struck, strict=True))


def _voiced(
    span: _Span, players: Sequence[Player], old: SongBar, basses: Collection[str]
) -> list[tuple[int, PlayedNote]]:
    """The span's notes and their tracks, with its chord's bass and colour all heard."""
    chord, moved = span.chord, dict[Note, int]()
    for player in players:
        move = _in_melody if player.is_melody else _in_new_chord
        for note in player.notes:
            moved[note] = move(
                note.pitch, old.chords[note.step >= old.meter.midpoint * GRID], chord
            )
    backing = [player for player in players if not player.is_melody]
    if not backing:
        return [(note.track, note.played._replace(pitch=pitch)) for note, pitch in moved.items()]
    lines = [player for player in backing if player.instrument in basses]
    lowest = min(lines or backing, key=lambda player: min(note.pitch for note in player.notes))
    opening = onsets_of(lowest.notes)[0]
    floor = moved[opening[0]] = _nearest(min(moved[note] for note in opening), [bass_tone(chord)])
    for note, pitch in moved.items():
        if chord.bass is not None and note in lowest.notes and lines:
            moved[note] = _nearest(pitch, [bass_tone(chord)])
        elif pitch < floor and note.step <= opening[0].step:
            moved[note] = pitch + 12
    notes = [(note.track, note.played._replace(pitch=pitch)) for note, pitch in moved.items()]
    upper = [player for player in backing if player not in lines]
    sounded = {moved[note] % 12 for player in upper for note in player.notes}
    if upper:
        fullest = max(upper, key=lambda player: len(player.notes) / len(onsets_of(player.notes)))
        onsets = onsets_of(fullest.notes)
        for onset in [own for own in onsets if len(own) > 1] or onsets[:1]:
            top = onset[-1]
            for tone in sorted(colour_tones(chord) - sounded):
                pitch = _nearest(max(moved[top] - 2, floor + 12), [tone])
                notes.append((top.track, top.played._replace(pitch=pitch)))
    return notes
