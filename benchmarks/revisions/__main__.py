"""Whether edits do what they are asked: python -m benchmarks.revisions SECTION --midi FOLDER"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice
from pathlib import Path
from statistics import median

from textmusic import Composer, MusicError
from textmusic.console import reporting_errors
from textmusic.publishing.results import share, table

from ..plans.trial import DEFAULT, UNCONSTRAINED, read_cases, side_by_side
from .edits import BARS, Outcomes, case, chart_outcomes, edit_outcomes, results
from .judges import Subject, Trial, difference
from .subjects import composed, real

MOST_PIECES = {"ours": 8, "real": 60}
EDITED_PIECES = 4  # of each kind
SECTIONS = ("instructions", "variations", "edits", "charts")


@dataclass
class Benchmark:
    composer: Composer
    midi: Path
    split: str
    leadsheets: Path | None = None

    @cached_property
    def pieces(self) -> dict[str, list[Subject]]:
        found = {"ours": composed(self.composer, self.split), "real": real(self.midi, self.split)}
        return {kind: list(islice(own, MOST_PIECES[kind])) for kind, own in found.items()}

    def _having(self, *parts: str) -> list[Subject]:
        """The first of each kind in which these play in `BARS`."""

        def has(subject: Subject) -> bool:
            return all(Trial(case(part), subject).fits() for part in parts)

        return [s for own in self.pieces.values() for s in islice(filter(has, own), EDITED_PIECES)]

    def trials(self) -> Iterator[tuple[str, Trial]]:
        """Ours and real songs take turns. An instruction gets the next piece that it applies to."""
        wordings = "test" if self.split == "test" else "development"
        for number, row in enumerate(read_cases(f"revisions-{wordings}")):
            kinds = list(self.pieces)[:: 1 if number % 2 else -1]
            turns = ((k, own) for k in kinds for own in _rotated(self.pieces[k], number // 2))
            yield next((kind, trial) for kind, own in turns if (trial := Trial(row, own)).fits())

    def instructions(self) -> str:
        """A refusal is a miss."""
        columns, trials = {}, list(self.trials())
        for heading, options in (DEFAULT | UNCONSTRAINED).items():
            outcomes: Outcomes = defaultdict(list)
            for seed, (kind, trial) in enumerate(trials):
                words, said = trial.case["instruction"], object()
                try:
                    result = self.composer.revise(trial.subject.piece, words, seed=seed, **options)
                    made, kept = trial.is_made(result), trial.leaves_the_rest(result)
                    said, claimed = result.report, result.report.met
                except MusicError as error:
                    made, kept, said, claimed = False, True, error, False
                outcomes["makes the change"].append(made)
                outcomes[f"makes the change, {kind}"].append(made)
                outcomes["leaves the rest"].append(kept)
                outcomes["refused"].append(isinstance(said, MusicError))
                outcomes["reported as met, but not made"].append(claimed and not made)
                if not (made and kept):
                    print(f"{heading}, {seed}, {kind}, made {made}, kept {kept}: {words!r}: {said}")
            columns[heading] = results(dict(sorted(outcomes.items())))
        return side_by_side(columns)

    def variations(self) -> str:
        """Four takes of eight bars of one part, by `infill`."""
        rows = []
        for name in ("bass", "drums", "guitar", "piano"):
            least = []
            for subject in self._having(name):
                parts = [number + 1 for number in Trial(case(name), subject).numbers]
                arguments = subject.piece, (BARS.start + 1, BARS.stop), "", parts
                takes = self.composer.variations(4, "infill", *arguments, seed=0)
                pairs = [difference(*pair, name, BARS) for pair in combinations(takes, 2)]
                least.append(min(pairs) if len(takes) == 4 else 0)
            label = f"{name}: least {min(least):.0%}, median {median(least):.0%}; over a third"
            rows += share(label, [value >= 1 / 3 for value in least])
        return table(rows)

    def edits(self) -> str:
        return table(results(edit_outcomes(self.composer, self._having("melody", "drums"))))

    def charts(self) -> str:
        if self.leadsheets is None:
            raise MusicError("the charts need --leadsheets")
        return table(results(chart_outcomes(self.composer, self.leadsheets)))


def _rotated(subjects: list[Subject], by: int) -> list[Subject]:
    return subjects[by % len(subjects) :] + subjects[: by % len(subjects)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.revisions")
    add = parser.add_argument
    add("sections", nargs="+", choices=SECTIONS)
    add("--model", default="midi")
    add("--midi", type=Path, required=True, help="the folder of songs that has lakh/")
    add("--leadsheets", type=Path, help="Impro-Visor's folder of that name")
    add(
        "--split",
        choices=("test", "validation"),
        default="test",
        help="validation takes the development wordings",
    )
    arguments = parser.parse_args()
    with reporting_errors():
        composer = Composer.load(arguments.model)
        benchmark = Benchmark(composer, arguments.midi, arguments.split, arguments.leadsheets)
        for name in arguments.sections:
            print(f"## {name}\n\n{getattr(benchmark, name)()}\n", flush=True)


if __name__ == "__main__":
    main()
