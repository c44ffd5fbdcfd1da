"""Single runs that are not stored: to see whether code is repeatable, and to debug it."""

import contextlib
from collections.abc import Iterator

from tuner.core.outcome import Outcome
from tuner.execution.crew import Crew
from tuner.execution.jobs import Kit, job_of, runs_of
from tuner.execution.performer import Performer
from tuner.execution.processes import Supervisor
from tuner.execution.records import Record, unpack
from tuner.study.model import Cell, Study

CUTOFF = 10_000  # enough evaluations for two runs to drift apart


def run_twice(crew: Crew, cell: Cell) -> Iterator[Outcome]:
    """Both in one process, which also shows state that one run leaves to the next."""
    job = job_of(cell, cutoff=CUTOFF if cell.heuristic.way == "use" else None)
    for _ in range(2):
        records: list[Record] = []
        crew.execute(list(runs_of(cell, job, [0])), records)
        yield unpack(*records[0])


def run_here(study: Study, cell: Cell, repetition: int) -> Outcome:
    """Run in this very thread, where a debugger can follow. Exceptions are not caught."""
    job = job_of(cell)
    ((_, _, seed, change_seed),) = runs_of(cell, job, [repetition])
    with contextlib.closing(Supervisor()) as supervisor, contextlib.chdir(study.folder):
        return Performer(Kit.of(study), supervisor).prepare(job)(seed, change_seed)


def same_result(first: Outcome, second: Outcome) -> bool:
    """Further numbers count only if there is nothing else, since they are often timings."""
    core = [(each.success, each.evaluations, each.best) for each in (first, second)]
    if first.status != second.status or core[0] != core[1]:
        return False
    return first.extras == second.extras or core[0][1:] != (None, None)
