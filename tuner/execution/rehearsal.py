"""Single runs that are not stored: to see whether code is repeatable, and to debug it."""

import contextlib
from collections.abc import Iterator

from tuner.core.outcome import Outcome
from tuner.execution.crew import Crew
from tuner.execution.jobs import Kit, job_of, runs_of
from tuner.execution.performer import Performer
from tuner.execution.processes import Supervisor
from tuner.execution.repeating import made_by
from tuner.study.model import Cell, Study

CUTOFF = 10_000  # enough evaluations for two runs to drift apart


def run_twice(crew: Crew, cell: Cell) -> Iterator[Outcome]:
    """Both in one process, which also shows state that one run leaves to the next."""
    for _ in range(2):
        yield made_by(crew, cell, 0, CUTOFF if cell.heuristic.is_driven else None)


def run_here(study: Study, cell: Cell, repetition: int) -> Outcome:
    """Run in this very thread, where a debugger can follow. Exceptions are not caught."""
    job = job_of(cell)
    ((_, _, seed, change_seed),) = runs_of(cell, job, [repetition])
    with contextlib.closing(Supervisor()) as supervisor, contextlib.chdir(study.folder):
        return Performer(Kit.of(study), supervisor).prepare(job)(seed, change_seed, repetition)
