"""Single runs that are not stored: to check stored ones, to test repeatability and to debug."""

from collections.abc import Iterator
from contextlib import chdir, closing
from typing import NamedTuple

from tuner.core.outcome import Outcome
from tuner.execution.executor import Executor
from tuner.execution.jobs import Workload, job_of, runs_of
from tuner.execution.processes import Supervisor
from tuner.execution.records import Record, unpack
from tuner.execution.sameness import differences, same_result
from tuner.execution.workers import Workers
from tuner.study.model import Cell, Study

SHORT_SECONDS = 2.0  # what may be spent, unasked, on one heuristic and table of problems
WITNESSES = 3  # fresh processes that must agree, lest chance be taken for a change
CUTOFF = 10_000  # enough evaluations for two runs to drift apart


class StoredRun(NamedTuple):
    cell: Cell
    repetition: int
    outcome: Outcome


def is_timed(cell: Cell) -> bool:
    """Whether the clock ends its runs, so that they are not expected to repeat."""
    return bool(cell.problem.stop.seconds) or "max_seconds" in cell.heuristic.wants


def made_by(workers: Workers, cell: Cell, repetition: int, cutoff: int | None = None) -> Outcome:
    records: list[Record] = []
    workers.execute(list(runs_of(cell, job_of(cell, cutoff=cutoff), [repetition])), records)
    return unpack(*records[0])


def run_twice(workers: Workers, cell: Cell) -> Iterator[Outcome]:
    """One run twice in one process, which also shows state that a run leaves to the next."""
    for _ in range(2):
        yield made_by(workers, cell, 0, CUTOFF if cell.heuristic.is_driven else None)


def run_here(study: Study, cell: Cell, repetition: int) -> Outcome:
    """Run in this very thread, where a debugger can follow. Exceptions are not caught."""
    job = job_of(cell)
    ((_, _, seed, change_seed),) = runs_of(cell, job, [repetition])
    with closing(Supervisor()) as supervisor, chdir(study.folder):
        return Executor(Workload.of(study), supervisor).prepare(job)(seed, change_seed, repetition)


def contradiction(study: Study, run: StoredRun) -> Outcome | None:
    """What fresh processes agree that the run gives, if that is not its outcome."""
    witnesses = _in_fresh_processes(study, run)
    first = next(witnesses)
    disputed = differences(first, run.outcome) if first.status == "ok" else set()
    while disputed and (other := next(witnesses, None)):
        if not same_result(first, other):
            return None
        disputed -= differences(first, other)
    return first if disputed else None


def _in_fresh_processes(study: Study, run: StoredRun) -> Iterator[Outcome]:
    for _ in range(WITNESSES):
        with closing(Workers(Workload.of(study))) as workers:
            outcome = made_by(workers, run.cell, run.repetition)
        yield outcome
