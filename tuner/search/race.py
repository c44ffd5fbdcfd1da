"""`grid --race`: the grid, but a configuration that is clearly out gets no further runs.

All configurations follow one course, and are compared at fixed points of it, the looks. A look
judges exactly the runs that it asked for, whenever they ended and whatever else is stored. So quick
runs cannot bias it, and a race has the same result for any number of workers and interruptions.
"""

import math
import random
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tuner.analysis.arrays import Floats, Ints
from tuner.analysis.ranking import Ranking, measure_of_study
from tuner.core.words import counted
from tuner.execution.progress import Advance, progress_bar, say
from tuner.execution.runner import Runner
from tuner.search import dropping
from tuner.search.grid_runs import GridPosition, GridRuns
from tuner.study.model import Cell, Study

FIRST_LOOK = 5  # steps; fewer say too little about the scatter
GROWTH = 1.25  # from look to look, so a configuration stays at most a quarter too long
LAST_LOOK = 0.9  # as a share of the course; a later one would save next to nothing
# A repetition covers all problems and so tells more than a problem does. To race across problems
# pays only where they outnumber the repetitions by this factor.
PROBLEMS_A_REPETITION = 3


class Course:
    """The steps of a race: each is a repetition on all problems, or a problem with all its runs."""

    def __init__(self, study: Study) -> None:
        self._runs, problems = study.runs, len(study.problems)
        self.across_problems = problems > FIRST_LOOK and (
            study.runs <= FIRST_LOOK or problems > PROBLEMS_A_REPETITION * study.runs
        )
        self.length = problems if self.across_problems else study.runs
        # Lists are often sorted by size or family. Adding a problem keeps the others' order.
        lots = [random.Random(f"{study.seed} {it.label}").random() for it in study.problems]
        self._turn = np.argsort(np.argsort(lots))

    def looks(self) -> Iterator[int]:
        """The numbers of steps after which configurations are compared."""
        look = FIRST_LOOK
        while look < LAST_LOOK * self.length:
            yield look
            look = math.ceil(look * GROWTH)

    def runs(self, steps: Ints) -> Ints:
        """How many runs each problem (row) has of configurations that made so many steps."""
        if self.across_problems:
            return self._runs * (self._turn[:, None] < steps)
        return np.tile(steps, (len(self._turn), 1))

    def step(self, number: int) -> list[tuple[int, int]]:
        """The problems and repetitions of a step, counting from 0."""
        if self.across_problems:
            return [(int((self._turn == number).argmax()), it) for it in range(self._runs)]
        return [(it, number) for it in range(len(self._turn))]


class Race:
    def __init__(self, study: Study, runner: Runner, cells: Sequence[Cell]) -> None:
        self.study, self.runner = study, runner
        self.course, self.runs = Course(study), GridRuns(study, runner, cells)
        self._total = len(cells) * study.runs
        self._alive = np.arange(len(cells) // len(study.problems))
        self._steps = np.zeros(len(self._alive), np.int64)  # that count, for each configuration
        self._dropped: list[dict[str, Any]] = []
        self._ahead = self._step_by_step()

    def run(self) -> None:
        course = self.course
        reasons_to_drop = dropping.by_problems if course.across_problems else dropping.by_runs
        self._note(running=True)
        with progress_bar("Racing", self._total) as advance:
            for look in course.looks():
                ranking = self._bring(self._alive, look, advance)
                if front := dropping.front_runners(ranking, self._share_made()):
                    ranking = self._bring(self._alive[front], course.length, advance)
                out = reasons_to_drop(ranking, self._share_made())
                if ranking.scores.kind == "rank" and ranking.other_view:
                    # As the field shrinks, ranks no longer show how badly a leader loses.
                    by_size = reasons_to_drop(ranking.other_view, self._share_made())
                    out = {
                        at: why for at, why in out.items() if at in by_size or why == "unreliable"
                    }
                advance(len(out) * (course.length - look) * len(course.step(0)))
                self._drop(out, look)
            self._make(self._alive, course.length, advance)
        if surplus := self.runs.close():
            say(
                f"Workers that would have been idle made {counted(surplus, 'more run')} of dropped "
                "configurations. The report leaves those out; a plain grid will use them."
            )
        self.runner.store.show("grid", self.study, self.runs.required(), self.study.runs)
        self._note(running=False)

    def _share_made(self) -> Floats:
        return self._steps[self._alive] / self.course.length

    def _make(self, configurations: Ints, steps: int, advance: Advance) -> None:
        self._steps[configurations] = np.maximum(self._steps[configurations], steps)
        self.runs.require(self.course.runs(self._steps), self._ahead, advance)

    def _bring(self, configurations: Ints, steps: int, advance: Advance) -> Ranking:
        """Have these make so many steps. Then rank all that are alive, numbered from 0."""
        self._make(configurations, steps, advance)
        ranking = Ranking(*measure_of_study(self.runs.sample(self._alive), self.study.runs))
        self._ahead = self._best_first(ranking, self._alive)
        return ranking

    def _drop(self, out: dict[int, dropping.Reason], look: int) -> None:
        extent = {"runs": look}
        if self.course.across_problems:
            extent = {"runs": self.study.runs, "problems": look}
        for at, reason in out.items():
            self._dropped.append(
                {"configuration": int(self._alive[at]), **extent, "reason": reason}
            )
        self._alive = np.delete(self._alive, list(out))
        self._note(running=True)

    def _note(self, running: bool) -> None:
        self.runner.store.set_note("race", {"dropped": self._dropped, "running": running})

    def _step_by_step(self) -> Iterator[GridPosition]:
        """Runs for idle workers while nothing is known: the next ones of every configuration."""
        for step in range(self.course.length):
            for problem, repetition in self.course.step(step):
                yield from ((problem, it, repetition) for it in self._alive.tolist())

    def _best_first(self, ranking: Ranking, ranked: Ints) -> Iterator[GridPosition]:
        """Runs for idle workers: all that remain of the likeliest survivor, then of the next."""
        order = ranked[ranking.order]
        for configuration in order[np.isin(order, self._alive)].tolist():
            for step in range(self._steps[configuration], self.course.length):
                yield from ((it, configuration, run) for it, run in self.course.step(step))


def race(study: Study, runner: Runner, cells: Sequence[Cell]) -> None:
    Race(study, runner, cells).run()
