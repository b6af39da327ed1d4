"""Whether the other edits follow their prompts, keep a line a line, and bring a whole band."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

from textmusic import Composer, MusicError, Piece
from textmusic.core.midi_performance import Performance
from textmusic.core.theory import Chord
from textmusic.publishing.results import Result, share

from ..plans.parts import BEAT, Band, Part
from .judges import Subject, Trial, thickness
from .subjects import STYLES

BARS = range(12, 20)
CHARTS_READ, CHARTS_PLAYED = 200, 12
Outcomes = dict[str, list[bool]]


def results(outcomes: Outcomes) -> list[Result]:
    return [row for name, own in outcomes.items() for row in share(name, own)]


def case(part: str, value: str = "more") -> dict[str, object]:
    bars = [BARS.start + 1, BARS.stop]
    return {"change": "density", "value": value, "part": part, "section": None, "bars": bars}


def _excerpt(subject: Subject, melody_alone: bool) -> Piece:
    """`BARS`, with the melody as its first track."""
    whole = subject.piece.performance
    lines, early = whole.bar_lines()[0], whole.resolution // 8
    start, stop = lines[BARS.start], lines[BARS.stop]
    others = [] if melody_alone else [t for n, t in enumerate(whole.tracks) if n != subject.melody]
    tracks = []
    for track in [whole.tracks[subject.melody], *others]:
        notes = [
            note._replace(start=max(note.start - start, 0), end=min(note.end, stop) - start)
            for note in track.notes
            if start - early <= note.start < stop - early and note.end > start
        ]
        tracks += [replace(track, notes=notes, controls=[], pedals=[], chords=[])] * bool(notes)
    tempos = [(0, whole.tempo_at(start))]
    own = Performance(tracks, resolution=whole.resolution, tempos=tempos, end=stop - start)
    return Piece(own.to_midi())


def _is_a_band(parts: Sequence[Part], with_drums: bool) -> bool:
    """Under the melody are a low line and another pitched part, each in most bars."""
    playing = [part for part in parts if 2 * len(part.heard_in) > part.band.bars]
    pitches = sorted(fmean(n.pitch for n in p.notes) for p in playing if p in p.band.pitched)
    has_drums = any(part.instrument == "drums" for part in playing)
    return len(pitches) >= 2 and pitches[0] < 50 and (has_drums or not with_drums)


def edit_outcomes(composer: Composer, subjects: Sequence[Subject]) -> Outcomes:
    outcomes: Outcomes = defaultdict(list)
    for seed, subject in enumerate(subjects):
        for prompt, value in (("busier drums", "more"), ("much simpler drums", "less")):
            trial = Trial(case("drums", value), subject)
            result = composer.infill(subject.piece, (BARS.start + 1, BARS.stop), prompt, seed=seed)
            made = trial.is_made(result) and trial.leaves_the_rest(result)
            outcomes[f'infill "{prompt}"'].append(made)
            outcomes["the report agrees"].append(made == result.report.met)
        whole, alone = (_excerpt(subject, melody_alone) for melody_alone in (False, True))
        if thickness(Band(alone).tracks[0].notes) < 1.02:
            line = Band(composer.extend(whole, 4, seed=seed)).tracks[0]
            new = [note for note in line.notes if note.bar >= len(BARS)]
            outcomes["extend: the melody goes on as a line"].append(0 < thickness(new) < 1.02)
        band = Band(composer.accompany(alone, "add a band", seed=seed))
        outcomes['accompany "add a band"'].append(_is_a_band(band.tracks[1:], with_drums=True))
        style = STYLES[-1 - seed % len(STYLES)]
        band = Band(composer.restyle(whole, f"as {style}", melody=1, seed=seed))
        outcomes["restyle as a style"].append(_is_a_band(band.tracks[1:], with_drums=False))
    return outcomes


def _leadsheets(folder: Path) -> Iterator[list[str]]:
    """The bars of Impro-Visor's charts in 4/4, as they were typed."""
    paths = sorted(folder.rglob("*.ls"))
    for path in paths[:: max(len(paths) // (2 * CHARTS_READ), 1)]:
        text = path.read_text("latin-1")
        lines = re.findall(r"(?m)^[^(\n]*\|\s*$", text)
        if "(meter 4 4)" in text and lines:
            yield " ".join(lines).split("|")[:-1]


def _is_heard(chord: Chord, band: Band, steps: range) -> bool:
    """The lowest note in its first beat is its bass, and its third sounds."""
    opening, during = (
        [note.pitch for part in band.pitched for at in own for note in part.sounding(at)]
        for own in (steps[1:BEAT], steps[1:-1])
    )
    root, third, *_ = chord.pitch_classes
    bass = root if chord.bass is None else 7 * chord.bass % 12
    return bool(opening) and min(opening) % 12 == bass and third in {p % 12 for p in during}


def chart_outcomes(composer: Composer, folder: Path) -> Outcomes:
    outcomes: Outcomes = defaultdict(list)
    for seed, bars in enumerate(islice(_leadsheets(folder), CHARTS_READ)):
        try:
            is_read = Piece.from_bytes("|".join([*bars, ""]).encode()).bars == len(bars)
        except MusicError as error:
            is_read = False
            print(error)
        outcomes["read, with the right number of bars"].append(is_read)
        if not is_read or seed % (CHARTS_READ // CHARTS_PLAYED + 1):
            continue
        chart = Piece.from_bytes("|".join([*bars[:8], ""]).encode())
        band = Band(composer.accompany(chart, STYLES[seed % len(STYLES)], seed=seed))
        *_, melody = Band(composer.revise(chart, "add a melody", seed=seed)).tracks
        outcomes["given a melody in most bars"].append(melody.is_musical)
        for bar, signs in enumerate(own.split() for own in bars[:8]):
            for place, chord in enumerate(map(Chord.parse, signs)):
                start, length = (4 * bar + 4 * place / len(signs)) * BEAT, 4 * BEAT // len(signs)
                steps = range(round(start), round(start) + length)
                for note in (n for n in melody.notes if chord and n.start in steps[::BEAT]):
                    is_tone = note.pitch % 12 in chord.pitch_classes
                    outcomes["melody notes on beats that are in the chord"].append(is_tone)
                if chord:
                    outcomes["chords heard in the band"].append(_is_heard(chord, band, steps))
    return outcomes
