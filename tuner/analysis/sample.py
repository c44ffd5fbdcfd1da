"""A study's runs as plain arrays, grouped into cells."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, max_by, mean_by, sum_by
from tuner.core.outcome import Details, Outcome
from tuner.core.problem import sign_of
from tuner.core.results import ProblemInfo, ReportSettings, Results

STANDARD_NUMBERS = ("evaluations", "best", "seconds")
_OUTCOME_NUMBERS = (*STANDARD_NUMBERS, "cpu_seconds")
_NOT_NUMBERS = ("problem", "configuration", "repetition", "seed", "status", "success")

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Sample:
    """Arrays with an entry a run, sorted by problem and then configuration.

    Cells are the pairs that have runs, numbered in that same order.
    """

    problems: Sequence[ProblemInfo]
    configurations: int
    problem: Ints
    configuration: Ints
    ok: Bools  # neither crashed nor timed out
    success: Floats  # 1, 0, or NaN where there is no target
    numbers: Mapping[str, Floats]  # the standard ones, and whatever else the runs reported
    details: Callable[[int, int], Sequence[Details]] | None
    settings: ReportSettings
    timed_out: Bools | np.bool_ = np.False_
    from_elsewhere: bool = False  # so that nothing is known about the scales of its problems
    raced: bool = False  # so that a cell without runs was skipped, and has not failed
    repetition: Ints | None = None  # without it, no runs are paired
    memo: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, results: Results) -> Sample:
        runs = results.runs
        return cls(
            results.problems,
            len(results.configurations),
            runs["problem"].to_numpy(np.int64),
            runs["configuration"].to_numpy(np.int64),
            (runs["status"] == "ok").to_numpy(bool),
            runs["success"].to_numpy(np.float64, na_value=np.nan),
            {
                name: runs[name].to_numpy(np.float64)
                for name in runs.columns
                if name not in _NOT_NUMBERS
            },
            results.details,
            results.settings,
            (runs["status"] == "timeout").to_numpy(bool),
            results.from_elsewhere,
            "race" in results.searches and results.provenance.get("search") != "refine",
            runs["repetition"].to_numpy(np.int64),
        )

    @classmethod
    def from_outcomes(
        cls,
        problems: Sequence[ProblemInfo],
        cells: Mapping[tuple[int, int], Sequence[Outcome]],
        settings: ReportSettings,
    ) -> Sample:
        """From the outcomes of each (problem, configuration), as a search holds them."""
        keys = sorted(cells)
        runs = [run for key in keys for run in cells[key]]
        pairs = np.array(keys, np.int64).reshape(-1, 2)
        problem, configuration = np.repeat(pairs, [len(cells[key]) for key in keys], axis=0).T
        numbers = {name: [getattr(run, name) for run in runs] for name in _OUTCOME_NUMBERS}
        for name in dict.fromkeys(name for run in runs for name in run.extras or ()):
            numbers[name] = [(run.extras or {}).get(name) for run in runs]
        return cls(
            problems,
            int(pairs[:, 1].max(initial=-1)) + 1,
            problem,
            configuration,
            np.array([run.status == "ok" for run in runs], bool),
            np.array([run.success for run in runs], np.float64),
            {name: np.array(values, np.float64) for name, values in numbers.items()},
            lambda *cell: [run.details for run in cells[cell[0], cell[1]]],
            settings,
            np.array([run.status == "timeout" for run in runs], bool),
        )

    @cached_property
    def first_run(self) -> Ints:
        """Where each cell starts."""
        pair = self.problem * self.configurations + self.configuration
        return np.flatnonzero(np.diff(pair, prepend=-1))

    @cached_property
    def runs(self) -> Ints:
        """How many runs each cell has."""
        return np.diff(self.first_run, append=len(self.ok))

    @property
    def cells(self) -> int:
        return len(self.first_run)

    @cached_property
    def cell(self) -> Ints:
        """The cell of each run."""
        return np.repeat(np.arange(self.cells), self.runs)

    @cached_property
    def cell_problem(self) -> Ints:
        return self.problem[self.first_run]

    @cached_property
    def cell_configuration(self) -> Ints:
        return self.configuration[self.first_run]

    @cached_property
    def started(self) -> Ints:
        """The problems that have runs."""
        return np.unique(self.cell_problem)

    @cached_property
    def signs(self) -> Floats:
        """For each problem, the factor that turns its values into ones to minimise."""
        return np.array([sign_of(problem.goal) for problem in self.problems])

    @cached_property
    def paired(self) -> bool:
        """Whether tests are to pair rivals' runs by repetition."""
        stated = self.settings.paired
        return any(it.paired for it in self.problems) if stated is None else stated

    @cached_property
    def cell_table(self) -> Ints:
        """The cells as started problems x configurations; -1 where there are no runs."""
        return self._all_cells[self.started]

    @cached_property
    def _all_cells(self) -> Ints:
        cells = np.full((len(self.problems), self.configurations), -1)
        cells[self.cell_problem, self.cell_configuration] = np.arange(self.cells)
        return cells

    def find(self, problem: int, configuration: int) -> int | None:
        """The number of a cell, if it has runs."""
        cell = int(self._all_cells[problem, configuration])
        return cell if cell >= 0 else None

    def rows(self, cell: int) -> slice:
        return slice(self.first_run[cell], self.first_run[cell] + self.runs[cell])

    def details_of(self, cell: int) -> Sequence[Details]:
        if self.details is None:
            return [Details()] * int(self.runs[cell])
        return self.details(int(self.cell_problem[cell]), int(self.cell_configuration[cell]))

    def total(self, per_run: NDArray[Any]) -> Floats:
        """The sum in each cell."""
        return sum_by(self.cell, per_run, self.cells)

    def mean(self, per_run: Floats) -> Estimate:
        """The mean in each cell."""
        return mean_by(self.cell, per_run, self.cells)

    def largest(self, per_run: Floats) -> Floats:
        """For each run, the largest known value on its problem."""
        return max_by(self.problem, per_run, len(self.problems))[self.problem]

    def stated(self, fact: str) -> Floats:
        """For each run, a number of its `ProblemInfo`; NaN where that is not given."""
        return np.array([getattr(it, fact) for it in self.problems], np.float64)[self.problem]

    def over_problems(self, per_cell: NDArray[Any]) -> Floats:
        """The sum over each configuration's cells."""
        return sum_by(self.cell_configuration, per_cell, self.configurations)

    def problem_without(self, present: Bools) -> ProblemInfo | None:
        """The first problem that has finished runs, but none for which `present` holds."""
        finished, served = (
            sum_by(self.problem, mask, len(self.problems)) > 0 for mask in (self.ok, present)
        )
        lacking = np.flatnonzero(finished & ~served)
        return self.problems[lacking[0]] if len(lacking) else None


def once(function: Callable[[Sample], T]) -> Callable[[Sample], T]:
    """Compute something once for each sample, and free it with the sample."""

    @wraps(function)
    def remembered(sample: Sample) -> T:
        if function not in sample.memo:
            sample.memo[function] = function(sample)
        result: T = sample.memo[function]
        return result

    return remembered
