"""Makes a refinement's runs, within its budget, and keeps the record from which it resumes."""

import time
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.search.budget import Budget
from tuner.search.coding import Setting
from tuner.search.objective import cap_of
from tuner.study.model import Study

FIRST_REPETITION = 10**9  # beyond any grid's, so that no run serves both

Phase = Literal["grid", "search", "check", "final", "confirm"]


class Slot(NamedTuple):
    """Runs of one setting on one problem. `trial` tells the settings of a batch apart."""

    trial: int
    problem: int  # a position in the study's problems
    first: int
    runs: int
    cutoff: int | None = None


class Batch(NamedTuple):
    phase: Phase
    settings: Sequence[Setting]
    slots: Sequence[Slot]

    def as_json(self) -> dict[str, Any]:
        settings = [[setting.heuristic.label, dict(setting.params)] for setting in self.settings]
        return {"phase": self.phase, "settings": settings, "slots": self.slots}

    @classmethod
    def from_json(cls, entry: dict[str, Any], study: Study) -> "Batch":
        heuristics = {heuristic.label: heuristic for heuristic in study.heuristics}
        settings = [Setting(heuristics[label], params) for label, params in entry["settings"]]
        return cls(entry["phase"], settings, [Slot(*slot) for slot in entry["slots"]])


class Done(NamedTuple):
    """A batch with the outcomes of each slot."""

    batch: Batch
    outcomes: Sequence[Sequence[Outcome]]


def sample_of(study: Study, *parts: Done) -> tuple[Sample, Floats]:
    """The runs, with trials as configurations, and the cut-off of each."""
    cells: dict[tuple[int, int], list[Outcome]] = {}
    cutoffs: dict[tuple[int, int], list[float]] = {}
    for batch, outcomes in parts:
        for slot, runs in zip(batch.slots, outcomes, strict=True):
            cell = slot.problem, slot.trial
            cells.setdefault(cell, []).extend(runs)
            cutoffs.setdefault(cell, []).extend([slot.cutoff or np.inf] * len(runs))
    problems = [problem.info for problem in study.problems]
    sample = Sample.from_outcomes(problems, cells, study.report)
    return sample, np.array([cutoff for cell in sorted(cells) for cutoff in cutoffs[cell]])


def needs_details(study: Study) -> bool:
    """Whether measures are computed from a run's arrays."""
    return bool(study.report.budget) or any(problem.info.changes for problem in study.problems)


class Ledger:
    def __init__(self, study: Study, runner: Runner, budget: Budget) -> None:
        self.study, self.runner, self.budget = study, runner, budget
        self.next_repetition = FIRST_REPETITION
        self.evaluations = 0  # as reported; the budget also charges for runs that report none
        self.failures = {"crashed": 0, "timeout": 0}
        self.advance: Callable[[int], None] | None = None

    def requests(self, batch: Batch) -> list[Request]:
        study = self.study
        return [
            Request(
                study.cell(study.problems[slot.problem], *batch.settings[slot.trial]),
                range(slot.first, slot.first + slot.runs),
                slot.cutoff,
            )
            for slot in batch.slots
        ]

    def limits(self, slots: Sequence[Slot]) -> list[float]:
        """The most evaluations that each run may take."""
        problems = self.study.problems
        return [
            slot.cutoff or cap_of(problems[slot.problem].info)
            for slot in slots
            for _ in range(slot.runs)
        ]

    def trimmed(self, batch: Batch, share: float) -> Batch:
        """As much of the batch as is sure to fit into a share of the budget."""
        left, slots = self.budget.affordable(self.limits(batch.slots), share), []
        for slot in batch.slots:
            if left > 0:
                slots.append(slot._replace(runs=min(slot.runs, left)))
            left -= slot.runs
        return batch._replace(slots=slots)

    def run(self, batch: Batch, deadline: float | None = None) -> Done:
        """Make or fetch the runs, and charge them. Past the deadline, only what has finished."""
        details = needs_details(self.study)
        if deadline and deadline < np.inf:
            left = 0
            for cell, repetitions, cutoff in self.requests(batch):
                for repetition in repetitions:
                    self.runner.start(cell, repetition, cutoff, None)
                    left += 1
            while left and time.monotonic() < deadline:
                left -= len(self.runner.finished(deadline))
            if left:
                self.runner.abandon()
                return self.run(self.stored_part(batch))
        outcomes = self.runner.run(self.requests(batch), details, self.advance)
        if batch.phase != "grid":
            self._charge(batch, [run for runs in outcomes for run in runs])
        return Done(batch, outcomes)

    def stored_part(self, batch: Batch) -> Batch:
        slots = []
        for slot, request in zip(batch.slots, self.requests(batch), strict=True):
            stored = sorted(set(request.repetitions) - set(self.runner.store.missing(request)))
            for _, pairs in groupby(enumerate(stored), lambda pair: pair[1] - pair[0]):
                stretch = [repetition for _, repetition in pairs]
                slots.append(slot._replace(first=stretch[0], runs=len(stretch)))
        return batch._replace(slots=slots)

    def _charge(self, batch: Batch, runs: Sequence[Outcome]) -> None:
        self.budget.runs += len(runs)
        for run, limit in zip(runs, self.limits(batch.slots), strict=True):
            self.evaluations += run.evaluations or 0
            unreported = int(limit) if limit < np.inf else 0
            self.budget.evaluations += unreported if run.evaluations is None else run.evaluations
            if run.status != "ok":
                self.failures[run.status] += 1
        ends = (slot.first + slot.runs for slot in batch.slots)
        self.next_repetition = max([self.next_repetition, *ends])
