"""Whether edits do what they are asked: python -m benchmarks.revisions SECTION --midi FOLDER"""

import argparse
import time
from collections.abc import Iterator
from itertools import combinations, islice
from pathlib import Path
from statistics import median

from textmusic import Composer, MusicError, Piece
from textmusic.console import reporting_errors
from textmusic.publishing.results import markdown, share, table

from ..plans.trial import DEFAULT, UNCONSTRAINED, read_cases, side_by_side
from .judges import Subject, Trial, difference
from .subjects import composed, real

MOST_PIECES = {"ours": 24, "real": 60}
VARIED_PIECES, VARIED_BARS = 6, range(12, 20)  # of each kind
TIMED = (
    "make the bass louder",
    "repeat the chorus",
    "busier drums in the chorus",
    "walking bass",
    "add a cello",
)


def trials(wordings: str, pieces: dict[str, list[Subject]]) -> Iterator[tuple[str, Trial]]:
    """Ours and real songs take turns. An instruction gets the next piece that it applies to."""
    for number, case in enumerate(read_cases(f"revisions-{wordings}")):
        kinds = list(pieces)[:: 1 if number % 2 else -1]
        turns = ((kind, own) for kind in kinds for own in _rotated(pieces[kind], number // 2))
        found = ((kind, trial) for kind, own in turns if (trial := Trial(case, own)).fits())
        yield next(found)


def _rotated(subjects: list[Subject], by: int) -> list[Subject]:
    return subjects[by % len(subjects) :] + subjects[: by % len(subjects)]


def instructions(composer: Composer, pieces: dict[str, list[Subject]], wordings: str) -> str:
    """A refusal is a miss."""
    columns, cases = {}, list(trials(wordings, pieces))
    for heading, options in (DEFAULT | UNCONSTRAINED).items():
        rows: dict[str, list[bool]] = {}
        for seed, (kind, trial) in enumerate(cases):
            words = trial.case["instruction"]
            try:
                result = composer.revise(trial.subject.piece, words, seed=seed, **options)
                made, kept, said = (
                    trial.is_made(result),
                    trial.leaves_the_rest(result),
                    result.report,
                )
            except MusicError as error:
                made, kept, said = False, True, error
            outcomes = {"makes the change": made, f"makes the change, {kind}": made}
            outcomes |= {"leaves the rest": kept, "refused": isinstance(said, MusicError)}
            for name, outcome in outcomes.items():
                rows.setdefault(name, []).append(outcome)
            if not (made and kept):
                print(f"{heading}, {kind}, made {made}, kept {kept}: {words!r}: {said}", flush=True)
        columns[heading] = [row for name in sorted(rows) for row in share(name, rows[name])]
    return side_by_side(columns)


def variations(composer: Composer, pieces: dict[str, list[Subject]], _: str) -> str:
    """Four takes of eight bars of one part, by `infill`."""
    rows = []
    for name in ("bass", "drums", "guitar", "piano"):
        case = {
            "change": "density",
            "value": "more",
            "part": name,
            "section": None,
            "bars": [13, 20],
        }
        least = {"four seeds": list[float](), "variations": list[float]()}
        for own in pieces.values():
            for subject in islice((s for s in own if Trial(case, s).fits()), VARIED_PIECES):
                parts = [number + 1 for number in Trial(case, subject).numbers]
                arguments = subject.piece, (VARIED_BARS.start + 1, VARIED_BARS.stop), "", parts
                takes = {
                    "four seeds": [composer.infill(*arguments, seed=seed) for seed in range(4)],
                    "variations": composer.variations(4, "infill", *arguments, seed=0),
                }
                for way, four in takes.items():
                    pairs = [difference(*pair, name, VARIED_BARS) for pair in combinations(four, 2)]
                    least[way].append(min(pairs) if len(four) == 4 else 0)
        for way, values in least.items():
            label = f"{name}, {way}: every pair differs by a third (least {min(values):.0%})"
            rows += share(label, [value >= 1 / 3 for value in values])
    return table(rows)


def speed(composer: Composer, pieces: dict[str, list[Subject]], _: str) -> str:
    """Processor seconds with the model loaded, from the file's bytes. The median of three."""

    def size(subject: Subject) -> int:
        return sum(len(track.notes) for track in subject.piece.performance.tracks)

    case = {"change": "density", "value": "more", "section": "chorus", "bars": None}
    whole = [
        s
        for s in pieces["real"]
        if all(Trial(case | {"part": p}, s).fits() for p in ("bass", "drums"))
    ]
    subjects = [pieces["ours"][0], max(whole, key=size)]
    rows = [["Instruction", *(f"{s.piece.bars} bars, {size(s):,} notes" for s in subjects)]]
    for words in TIMED:
        rows.append([words])
        for subject in subjects:
            seconds = []
            for seed in range(3):
                start = time.process_time()
                composer.revise(Piece(subject.piece.midi), words, seed=seed)
                seconds.append(time.process_time() - start)
            rows[-1].append(f"{median(seconds):.2f} s")
    return markdown(rows)


def main() -> None:
    sections = {section.__name__: section for section in (instructions, variations, speed)}
    parser = argparse.ArgumentParser("python -m benchmarks.revisions")
    add = parser.add_argument
    add("sections", nargs="+", choices=sections)
    add("--model", default="midi")
    add("--midi", type=Path, required=True, help="the folder of songs that has lakh/")
    add(
        "--split",
        choices=("test", "validation"),
        default="test",
        help="validation takes the development wordings",
    )
    arguments = parser.parse_args()
    with reporting_errors():
        composer = Composer.load(arguments.model)
        found = {
            "ours": composed(composer),
            "real": real(arguments.midi, arguments.split),
        }
        pieces = {kind: list(islice(own, MOST_PIECES[kind])) for kind, own in found.items()}
        wordings = "test" if arguments.split == "test" else "development"
        for name in arguments.sections:
            print(f"## {name}\n\n{sections[name](composer, pieces, wordings)}\n", flush=True)


if __name__ == "__main__":
    main()
