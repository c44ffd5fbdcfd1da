"""Single runs that are not stored: to check stored ones, to test repeatability and to debug."""

from collections.abc import Iterator, Sequence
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
WITNESSES = 4  # fresh processes that must agree, lest chance be taken for a change
# They also agree against a stored run that was a solver's rare deviation, up to one time in twelve.
# So a change must show in several stored runs. It may leave a few others as they were.
PROOFS = 5
SPARED = 2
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


class Retrial:
    """Puts stored runs of one heuristic and objective before fresh processes, each run once."""

    def __init__(self, study: Study, is_repeatable: bool = True) -> None:
        self._study = study
        self.is_repeatable = is_repeatable  # until two fresh processes disagree
        self._truths: dict[tuple[str, int], Outcome | None] = {}

    def contradiction(self, run: StoredRun) -> Outcome | None:
        """What fresh processes agree that the run gives, if that is not its outcome."""
        place = run.cell.key, run.repetition
        if self.is_repeatable and place not in self._truths:
            self._truths[place] = self._hear(run)
        return self._truths[place] if self.is_repeatable else None

    def shows_change(self, runs: Sequence[StoredRun]) -> bool:
        """Whether more of the first runs are contradicted than chance explains; of a few, all."""
        proofs = spared = 0
        needed = min(PROOFS, len(runs))
        while proofs < needed and spared <= min(SPARED, len(runs) - needed):
            if self.contradiction(runs[proofs + spared]):
                proofs += 1
            else:
                spared += 1
        return proofs == needed

    def _hear(self, run: StoredRun) -> Outcome | None:
        witnesses = _in_fresh_processes(self._study, run)
        first = next(witnesses)
        disputed = differences(first, run.outcome) if first.status == "ok" else set()
        while disputed and (other := next(witnesses, None)):
            if not same_result(first, other):
                self.is_repeatable = other.status != "ok"  # a crash may be the machine's fault
                return None
            disputed -= differences(first, other)
        return first if disputed else None


def _in_fresh_processes(study: Study, run: StoredRun) -> Iterator[Outcome]:
    for _ in range(WITNESSES):
        with closing(Workers(Workload.of(study))) as workers:
            outcome = made_by(workers, run.cell, run.repetition)
        yield outcome
