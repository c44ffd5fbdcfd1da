"""The runs of a grid as a race holds them: which are required, which have ended, and how."""

from collections.abc import Iterator, Sequence

import numpy as np

from tuner.analysis.arrays import Bools, Floats, Ints
from tuner.analysis.sample import STANDARD_NUMBERS, Sample
from tuner.core.outcome import Details, Outcome
from tuner.execution.progress import Advance
from tuner.execution.records import unpack
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.search.history import needs_details
from tuner.study.model import Cell, Study

GridPosition = tuple[int, int, int]  # of a run: its problem, configuration and repetition

COLUMNS = (*STANDARD_NUMBERS, "cpu_seconds")  # that every sample has
UNFILED = 10_000  # outcomes that may wait as objects, which take ten times the room of an entry


class GridRuns:
    """Arrays have a row a cell and a column a repetition. Labels for one cell share its row."""

    def __init__(self, study: Study, runner: Runner, cells: Sequence[Cell]) -> None:
        self._study, self._runner, self._cells = study, runner, cells
        self._problems = [problem.info for problem in study.problems]
        self._needs_details = needs_details(study)
        ids = [runner.store.register(cell) for cell in cells]
        by_id = dict(zip(ids, cells, strict=True))
        self._cell_in_row = list(by_id.values())
        self._row_of_id = {it: row for row, it in enumerate(by_id)}
        # These two are by problem and configuration.
        self._rows = np.reshape([self._row_of_id[it] for it in ids], (len(self._problems), -1))
        self._required = np.zeros_like(self._rows)

        shape = len(by_id), study.runs
        self._asked = np.zeros(len(by_id), np.int64)  # each cell's runs are asked for in order
        self._ended = np.zeros(shape, bool)
        self._made_ahead = np.zeros(shape, bool)
        self._ok, self._timed_out = np.empty(shape, bool), np.empty(shape, bool)
        self._success = np.empty(shape)
        self._numbers: dict[str, Floats] = {}
        self._details: dict[tuple[int, int], Details] = {}
        self._unfiled: dict[tuple[int, int], Outcome] = {}
        for row, cell in enumerate(self._cell_in_row):
            stored = runner.store.outcomes(Request(cell, range(study.runs)), self._needs_details)
            for repetition, outcome in stored.items():
                self._add(row, repetition, outcome)

    def require(self, runs: Ints, ahead: Iterator[GridPosition], advance: Advance) -> None:
        """Wait until each problem (row) has the first so many runs of each configuration.

        Meanwhile a worker that has nothing to do takes a run from `ahead`.
        """
        more, self._required = int((runs - self._required).sum()), runs
        wanted = self._wanted()
        self._runner.submit(
            [self._ask(it, wanted[it]) for it in np.flatnonzero(wanted > self._asked).tolist()]
        )
        lacking = int((self._first(wanted) & ~self._ended).sum())
        advance(more - lacking)
        while lacking:
            self._work_ahead(ahead)
            arrived = 0
            for (job, repetition, _, _), (values, details, _) in self._runner.collect():
                row = self._row_of_id[job.cell]
                self._add(row, repetition, unpack(values, details if self._needs_details else None))
                arrived += repetition < wanted[row]
            lacking -= arrived
            advance(int(arrived))

    def required(self) -> list[Request]:
        counts = self._required.ravel().tolist()
        return [Request(cell, range(it)) for cell, it in zip(self._cells, counts, strict=True)]

    def sample(self, configurations: Ints) -> Sample:
        """The required runs of some configurations, which are numbered from 0 in it."""
        self._file()
        rows, counts = self._rows[:, configurations], self._required[:, configurations]
        problem, configuration, repetition = np.nonzero(self._first(counts))
        at = rows[problem, configuration], repetition
        columns = {name: column[at] for name, column in self._numbers.items()}
        # A number that only other runs reported does not exist for these.
        numbers = {n: it for n, it in columns.items() if n in COLUMNS or not np.isnan(it).all()}

        def details(*cell: int) -> list[Details]:
            return [self._details.get((rows[cell], it), Details()) for it in range(counts[cell])]

        return Sample(
            self._problems,
            len(configurations),
            problem,
            configuration,
            self._ok[at],
            self._success[at],
            numbers,
            details,
            self._study.report,
            self._timed_out[at],
            raced=True,
            repetition=repetition,
        )

    def close(self) -> int:
        """Give up the runs that are under way. Returns how many were made and never required."""
        if (self._made_ahead & ~self._ended).any():
            self._runner.abandon()
        return int((self._made_ahead & self._ended & ~self._first(self._wanted())).sum())

    def _wanted(self) -> Ints:
        wanted = np.zeros_like(self._asked)
        np.maximum.at(wanted, self._rows, self._required)
        return wanted

    def _first(self, counts: Ints) -> Bools:
        """With one more axis, on which the first so many repetitions are marked."""
        return np.arange(self._study.runs) < counts[..., None]

    def _ask(self, row: int, runs: int) -> Request:
        request = Request(self._cell_in_row[row], range(self._asked[row], runs))
        self._asked[row] = runs
        return request

    def _work_ahead(self, places: Iterator[GridPosition]) -> None:
        while self._runner.free_workers and (place := next(places, None)):
            row, repetition = self._rows[place[:2]], place[2]
            if repetition >= self._asked[row] and not self._ended[row, repetition]:
                self._made_ahead[row, repetition] = True
                self._runner.submit([self._ask(row, repetition + 1)])

    def _add(self, row: int, repetition: int, outcome: Outcome) -> None:
        self._ended[row, repetition] = True
        self._unfiled[row, repetition] = outcome
        if self._needs_details:
            self._details[row, repetition] = outcome.details
        if len(self._unfiled) >= UNFILED:
            self._file()

    def _file(self) -> None:
        """Move the latest outcomes into the arrays."""
        if not self._unfiled:
            return
        at, outcomes = tuple(np.transpose(list(self._unfiled))), list(self._unfiled.values())
        new = Sample.from_outcomes(self._problems, {(0, 0): outcomes}, self._study.report)
        self._ok[at], self._timed_out[at], self._success[at] = new.ok, new.timed_out, new.success
        for name, values in new.numbers.items():
            if name not in self._numbers:
                self._numbers[name] = np.full(self._ended.shape, np.nan)
            self._numbers[name][at] = values
        self._unfiled.clear()
