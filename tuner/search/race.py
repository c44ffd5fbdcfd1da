"""`grid --race`: the grid, but a configuration that is clearly out gets no further runs."""

import math
from collections.abc import Callable, Iterator, Sequence

from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.execution.progress import progress_bar
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.search.dropping import front_runners, reasons_to_drop
from tuner.search.history import needs_details
from tuner.study.model import Cell, Study

FIRST_LOOK = 5
GROWTH = 1.25


def looks(runs: int) -> Iterator[int]:
    """The numbers of runs after which configurations are compared."""
    look = FIRST_LOOK
    while look < 0.9 * runs:
        yield look
        look = math.ceil(look * GROWTH)


def race(study: Study, runner: Runner, cells: Sequence[Cell]) -> None:
    """Decisions rest only on the runs that the race asked for, so it resumes to the same result."""
    dropped = []
    field = Field(study, runner, cells)
    with progress_bar("Racing", len(cells) * study.runs) as advance:
        for look in looks(study.runs):
            field.run(field.alive, look, advance)
            ranking = field.ranking()
            if ahead := front_runners(ranking, study.runs):
                field.run([field.alive[it] for it in ahead], study.runs, advance)
                ranking = field.ranking()
            out = {field.alive[at]: why for at, why in reasons_to_drop(ranking, study.runs).items()}
            dropped += [{"configuration": it, "runs": look, "reason": out[it]} for it in out]
            field.alive = [it for it in field.alive if it not in out]
            advance(len(out) * len(study.problems) * (study.runs - look))
        runner.complete(list(field.missing(field.alive, study.runs).values()), advance)
    runner.store.set_note("race", {"dropped": dropped})


class Field:
    """The configurations that are still in the race, and their runs so far."""

    def __init__(self, study: Study, runner: Runner, cells: Sequence[Cell]) -> None:
        self.study, self.runner, self.cells = study, runner, cells
        self._size = len(self.cells) // len(study.problems)
        self.alive = list(range(self._size))
        self._outcomes: list[list[Outcome]] = [[] for _ in self.cells]

    def _positions(self, configurations: Sequence[int]) -> list[int]:
        starts = range(0, len(self.cells), self._size)
        return [start + it for start in starts for it in configurations]

    def missing(self, configurations: Sequence[int], runs: int) -> dict[int, Request]:
        """What would bring these up to so many runs, by the position of the cell."""
        return {
            it: Request(self.cells[it], range(len(self._outcomes[it]), runs))
            for it in self._positions(configurations)
            if len(self._outcomes[it]) < runs
        }

    def run(self, configurations: Sequence[int], runs: int, advance: Callable[[int], None]) -> None:
        requests = self.missing(configurations, runs)
        fresh = self.runner.run(list(requests.values()), needs_details(self.study), advance)
        for position, outcomes in zip(requests, fresh, strict=True):
            self._outcomes[position] += outcomes

    def ranking(self) -> Ranking:
        """Of those alive, numbered from 0."""
        positions = enumerate(self._positions(self.alive))
        table = {divmod(at, len(self.alive)): self._outcomes[it] for at, it in positions}
        problems = [problem.info for problem in self.study.problems]
        sample = Sample.from_outcomes(problems, table, self.study.report)
        return Ranking(sample, ranking_measure(sample))
