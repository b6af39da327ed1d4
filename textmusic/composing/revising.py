"""Conducting a revision: read the instruction, and make each change in turn."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from string import ascii_uppercase
from typing import Any, Unpack

from ..core.instruments import DRUMS
from ..core.midi_song import Span
from ..core.plan_toml import progression_text
from ..core.prompt_pitch import parse_progression
from ..core.theory import Key, MusicError
from ..edits.parts import Parts, are_all
from ..engine.checkpoints import locate
from ..engine.model import Model
from ..pieces.arrangement import Arrangement
from ..pieces.measure import instruments_of
from ..pieces.piece import Piece
from ..pieces.report import Item, Report
from ..revising import form, harmony, lineup, manners, timing, touches
from ..revising.clauses import MELODY, Clause
from ..revising.places import PLACE, Place, bars_text, place_of
from ..revising.reading import Change, Reader, is_pattern, unheeded_words
from ..revising.revision import Revision
from .arrangement_editing import source_of
from .jobs import read_edit
from .options import REQUEST_OPTIONS, EditOptions, given_options
from .tune_editor import TuneEditor

Step = Callable[[Revision], Arrangement]
USUAL_TRANSPOSITION = 2  # semitones

ENDING = Place(share=-4)
_OF_THE_FORM = ("repeat", "lengthen", "shorten", "cut", "first", "last", "move")
_BEYOND = "it is not understood, or is nothing that notes can do"
_ORNAMENTS = r"ornament|grac(?:e|ing)|slur|trill|\brolls\b|embellish|decorat"
_TUNE_PROMPTS = {"rewrite": "", "busier": "busier", "sparser": "plainer"}
# Changes that have one result, and need no model.
RETOUCHES: dict[str, Step] = {
    "louder": partial(touches.loudness, rises=True),
    "softer": partial(touches.loudness, rises=False),
    "builds": partial(touches.fade, rises=True),
    "fades": partial(touches.fade, rises=False),
    "shorter": touches.shorter,
    "longer": touches.longer,
    "thicker": touches.thicker,
    "thinner": touches.thinner,
    "less energy": partial(manners.energy, rises=False),
    "swung": partial(timing.swing, swung=True),
    "straight": partial(timing.swing, swung=False),
    "minor": partial(harmony.mode, name="minor"),
    "major": partial(harmony.mode, name="major"),
    "chords": harmony.stated_chords,
    "sevenths": partial(harmony.colour, sevenths=True),
    "triads": partial(harmony.colour, sevenths=False),
    "remove": lineup.remove,
    "only": lineup.only,
    "swap": lineup.swap,
    "double": lineup.double,
    "repeat": form.repeat,
    "lengthen": form.lengthen,
    "shorten": form.shorten,
    "cut": form.cut,
    "first": partial(form.to_an_end, first=True),
    "last": partial(form.to_an_end, first=False),
    "move": form.move,
}
# Changes for which the model writes notes, and which are drawn again if they miss.
REWRITES: dict[str, Step] = {
    "busier": manners.busier,
    "sparser": manners.sparser,
    "more energy": partial(manners.energy, rises=True),
    "add": lineup.add,
    "fill": manners.fill,
    "rewrite": manners.rewrite,
    "style": manners.rewrite,
}


class Reviser(TuneEditor):
    """The edits that are asked for in words."""

    def revise(
        self,
        piece: Piece,
        instruction: str,
        *,
        bars: int | tuple[int, int] | str | None = None,
        parts: Parts | None = None,
        **options: Unpack[EditOptions],
    ) -> Piece:
        """Make the changes that `instruction` asks for, and no others.

        Args:
            bars, parts: As `infill` takes them. They take the place of any that the words name.
        """
        if stated := stated_options(options):
            raise MusicError(f"a revision takes its {stated[0]} from the words of the instruction")
        changes = self._reader(piece, bars is not None, not are_all(parts)).read(instruction)
        return self._follow(piece, instruction, changes, bars, parts, options)

    def _reader(self, piece: Piece, has_bars: bool = False, has_parts: bool = False) -> Reader:
        encode = self._bundled_model().engine.encode
        return Reader(encode, instruments_of(piece), has_bars, has_parts)

    def _follow(
        self,
        piece: Piece,
        instruction: str,
        changes: Sequence[Change],
        bars: int | tuple[int, int] | str | None,
        parts: Parts | None,
        options: EditOptions,
    ) -> Piece:
        given = given_options(options)
        # Checks the sampling options, and settles the one seed that every change starts from.
        given["seed"] = read_edit(self.models.main, "", given).decoding.seed
        place, parts = None if bars is None else place_of(bars), None if are_all(parts) else parts
        report = Report(instruction, given["seed"], unheeded=unheeded_words(instruction))
        for change in changes:
            if change.intent == "unsupported":
                report.items.append(Item("instruction", repr(change.clause.text), _BEYOND, False))
                continue
            piece = self._changed(piece, change, place, parts, given)
            report.items += piece.report.items
            report.notes += [note for note in piece.report.notes if note not in report.notes]
        piece.report = report
        return piece

    def _bundled_model(self) -> Model:
        """The intents were learned from its text encoder, which another model may lack."""
        main = self.models.main
        if main.folder == locate(main.kind):
            return main
        return self.models["abc" if main.kind == "midi" else "midi"]

    def _changed(
        self, piece: Piece, change: Change, place: Place | None, parts: Parts | None, options: Any
    ) -> Piece:
        intent, clause = change.intent, change.clause
        if intent in ("faster", "slower") and not (place or clause.places):
            place = ENDING if clause.has(timing.GRADUAL) else None
        spares_pitches = any(m.options[:1] != (DRUMS,) for m in change.spared.mentions)
        if (change.spared.places and intent in _OF_THE_FORM) or (
            any(change.spared) and not isinstance(piece, Arrangement)
        ):
            raise MusicError(f"{clause.text!r} cannot leave a part or a section out")
        if intent in ("key", "higher", "lower") and spares_pitches or change.spared.places:
            return self._revised(piece, change, place, parts, options)
        if intent == "style" and change.spared.mentions:
            return self._revised(piece, change, place, parts, options)
        if intent == "key" and not (place or clause.places):
            return self._in_key(piece, clause, options)
        names_part = parts is not None or any(
            mention is not MELODY or not (piece.notated or "tune" in clause.text.lower())
            for mention in clause.mentions
        )
        is_whole = not (place or clause.places)
        if is_whole and intent in ("faster", "slower", "tempo"):
            return timing.whole_tempo(piece, clause, intent)
        if is_whole and intent in ("higher", "lower") and not names_part:
            if not (
                MELODY in clause.mentions and (piece.notated or clause.semitones in (None, 12))
            ):
                return harmony.transposed(piece, _interval(change, USUAL_TRANSPOSITION))
            if piece.notated and len(piece.tune.voices) == 1:
                return harmony.transposed(piece, _interval(change, 12))
        if is_whole and (result := self._by_an_edit(piece, change, names_part, options)):
            return result
        if isinstance(piece, Arrangement):
            return self._revised(piece, change, place, parts, options)
        return self._in_notation(piece, change, [place] if place else clause.places, parts, options)

    def _in_notation(
        self, piece: Piece, change: Change, places: list[Place], parts: Parts | None, options: Any
    ) -> Piece:
        intent, clause = change.intent, change.clause
        place, *others = places or [Place()]
        if intent == "rewrite" and clause.has(r"\bvariation\b") and not (place.bars or others):
            strain = ascii_uppercase.find(place.section or "A") + 1
            return self.vary(piece, strain, **options)
        if intent in _TUNE_PROMPTS and not (others or place.section):
            [bars] = place.ranges([Span("theme", "A", piece.written_bars)])
            span, prompt = (bars.start + 1, bars.stop), _TUNE_PROMPTS[intent]
            return _counted(self.infill(piece, span, prompt, parts, **options), piece, intent)
        raise MusicError(
            f"written music cannot take {clause.text!r}. All of it can change its key, tempo or"
            " chords, or gain bars, ornaments, a second voice or a band, and bars can be rewritten."
            " For anything else, save it as MIDI and revise that"
        )

    def _in_key(self, piece: Piece, clause: Clause, options: Any) -> Piece:
        """Without a mode, the piece keeps its own."""
        assert clause.tonic is not None
        key, items = harmony.key_of(piece), []
        wanted = Key(clause.tonic, clause.mode or key.mode)
        semitones = harmony.semitones_to(clause.tonic, key, clause)
        changes_mode = wanted.mode != key.mode and not (
            wanted.mode in ("major", "minor") and wanted.is_minor == key.is_minor
        )
        if not (semitones or changes_mode):
            raise MusicError(f"the piece is already in {key}")
        if changes_mode:
            change = Change("mode", replace(clause, mode=wanted.mode))
            piece = self._changed(piece, change, None, None, options)
            items = piece.report.items
        if semitones:
            piece = harmony.transposed(piece, semitones)
            piece.report.items[:0] = items
        return piece

    def _by_an_edit(
        self, piece: Piece, change: Change, names_part: bool, options: Any
    ) -> Piece | None:
        """What one of the other edits does to a whole piece."""
        intent, clause = change.intent, change.clause
        if intent == "lengthen":
            return self.extend(piece, form.bar_count(clause), **options)
        if piece.notated and intent in ("busier", "longer") and clause.has(_ORNAMENTS):
            return self.ornament(piece, clause.text, **options)
        if piece.notated and (
            intent == "thicker" or (intent == "add" and clause.has(r"\bsecond\b"))
        ):
            return self.second_voice(piece, clause.text, **options)
        if intent == "harmonize":
            return _with_item(self.harmonize(piece, **options), piece, "chords", "added")
        if intent == "chords" and piece.notated and not clause.replaced:
            chords, numerals = parse_progression(clause.chords or "", piece.key.mode)
            text = clause.chords if numerals else progression_text(chords)
            return self.harmonize(piece, f"chords {text}", **options)
        if intent == "band" or (intent == "add" and piece.notated):
            return _with_item(self.accompany(piece, clause.text, **options), piece, "band", "added")
        if intent == "style" and not names_part:
            return _with_item(self.restyle(piece, clause.text, **options), piece, "band", "new")
        return None

    def _revised(
        self,
        piece: Piece,
        change: Change,
        place: Place | None,
        parts: Parts | None,
        options: Any,
    ) -> Piece:
        assert isinstance(piece, Arrangement)
        intent, clause = change.intent, change.clause
        # Only a style is a caption: "too busy" would ask the model for the opposite.
        job = read_edit(self.models["midi"], clause.text * (intent == "style"), options, stated="")
        source = source_of(piece, self.unlike)
        if not place and len(clause.places) == 1 and intent not in (*_OF_THE_FORM, "fill"):
            place = _beside(clause, source.form)

        def revision() -> Revision:
            return Revision(piece, source, job.decoding, clause, place, parts, change.spared)

        step = (
            partial(manners.pattern, intent=intent) if is_pattern(intent) else REWRITES.get(intent)
        )
        if step and (intent != "sparser" or self.unlike):
            return self._edit(job, piece, lambda: step(revision()), insists=True)
        return (step or _retouch(change))(revision())


def stated_options(options: EditOptions) -> list[str]:
    """Those that say what the music is to be, which an instruction says for itself."""
    given = given_options(options)
    return [name for name in REQUEST_OPTIONS if name in given and name != "quantize"]


def _beside(clause: Clause, form: Sequence[Span]) -> Place | None:
    """All the bars before or after the clause's place, if it says so."""
    if not (side := clause.has(rf"\b(?:(after)|before|until|till|up to) {PLACE}")):
        return None
    bars, total = clause.places[0].ranges(form)[0], sum(span.bars for span in form)
    first, last = (bars.stop + 1, total) if side[1] else (1, bars.start)
    if first > last:
        raise MusicError(f"there are no bars {'after' if side[1] else 'before'} {bars_text(bars)}")
    return Place((first, last))


def _interval(change: Change, usual: int) -> int:
    return (change.clause.semitones or usual) * (1 if change.intent == "higher" else -1)


def _retouch(change: Change) -> Step:
    intent, clause = change.intent, change.clause
    if intent in ("higher", "lower"):
        return lambda own: harmony.shifted(
            own, _interval(change, 12 if own.targets else USUAL_TRANSPOSITION)
        )
    if intent in ("faster", "slower", "tempo"):
        return partial(timing.tempo_of_bars, intent=intent)
    if intent == "mode":
        return partial(harmony.mode, name=clause.mode or "")
    if intent == "key":
        return harmony.modulated
    if intent not in RETOUCHES:
        raise MusicError(f"{clause.text!r} can only be done to the whole piece")
    return RETOUCHES[intent]


def _with_item(result: Piece, source: Piece, name: str, done: str) -> Piece:
    tracks = getattr(result, "new_tracks", 0)
    measured = f"{done}: {', '.join(instruments_of(result)[-tracks:])}" if tracks else done
    result.report.items.insert(0, Item(name, f"{done} {name}", measured, result != source))
    return result


def _counted(result: Piece, source: Piece, intent: str) -> Piece:
    """With an item on how many notes written music now has."""
    old, new = (
        sum(bool(note.pitches) for voice in piece.tune.voices for note in voice.notes())
        for piece in (source, result)
    )
    met = {"busier": new > old, "sparser": new < old}.get(intent, result != source)
    result.report.items.insert(
        0, Item("notes", intent, f"rewritten, from {old} to {new} notes", met)
    )
    return result
