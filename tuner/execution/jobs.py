"""What travels to workers: the workload once, then batches of runs that refer to it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from tuner.execution.libraries import libraries_of
from tuner.study.model import Cell, Heuristic, ProblemCase, Study

TIME_COSTS = ("seconds", "cpu_seconds")
THREAD_VARIABLES = [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")]


def cutoff_of_seconds(seconds: float) -> int:
    """A time limit as a cutoff: minus its microseconds. A positive cutoff counts evaluations."""
    return -max(round(seconds * 1e6), 1)


def seconds_of_cutoff(cutoff: int | None) -> float | None:
    return -cutoff / 1e6 if cutoff and cutoff < 0 else None


def evaluations_of_cutoff(cutoff: int | None) -> int | None:
    return cutoff if cutoff and cutoff > 0 else None


class Job(NamedTuple):
    """A cell under a cutoff. Its problem and heuristic are labels in the workload."""

    cell: int  # its id in the store
    cutoff: int | None  # evaluations, or a time limit: see `cutoff_of_seconds`
    problem: str
    heuristic: str
    arguments: dict[str, Any]
    isolated: bool  # whether it needs a Python process of its own, which may die or be killed


RunOrder = tuple[Job, int, int, int]  # with the repetition, seed, and seed of the changes


class Workload(NamedTuple):
    """What every worker of a study needs."""

    problems: dict[str, ProblemCase]
    heuristics: dict[str, Heuristic]
    folder: Path  # where users' code runs
    time_cost: str | None  # one of TIME_COSTS if the study judges by it; time limits count it
    needs_only_time: bool  # so that a command need print no result
    problem_keys: frozenset[str]  # of all problems together
    libraries: tuple[str, ...]  # modules to import once for all workers
    environment: dict[str, str]  # variables that decide results, and so are the same everywhere

    @classmethod
    def of(cls, study: Study) -> Self:
        measures = study.report.cost, study.report.rank_by
        ranked = study.report.cost if study.report.ranks_by("PAR") else study.report.rank_by
        return cls(
            {problem.label: problem for problem in study.problems},
            {heuristic.label: heuristic for heuristic in study.heuristics},
            study.folder.absolute(),
            next((each for each in reversed(TIME_COSTS) if each in measures), None),
            ranked in TIME_COSTS and not study.report.against,
            frozenset(key for problem in study.problems for key in problem.params),
            libraries_of(study),
            # Without a fixed hash seed, the order of a set of strings differs in each process.
            {"PYTHONHASHSEED": "0"}
            | {
                it: os.environ[it]
                for it in ("PYTHONHASHSEED", *THREAD_VARIABLES)
                if it in os.environ
            },
        )


def is_built_in(problem: ProblemCase, heuristic: Heuristic) -> bool:
    """Whether all of a run is our own compiled code, which holds no lock and cannot crash."""
    return bool(heuristic.builtin and problem.outline and problem.outline.data is not None)


def job_of(cell: Cell, cell_id: int = 0, cutoff: int | None = None) -> Job:
    problem, heuristic = cell.problem, cell.heuristic
    is_limited = heuristic.timeout or heuristic.memory_limit or seconds_of_cutoff(cutoff)
    in_thread = heuristic.command or (is_built_in(problem, heuristic) and not is_limited)
    return Job(cell_id, cutoff, problem.label, heuristic.label, cell.arguments, not in_thread)


def runs_of(cell: Cell, job: Job, repetitions: Iterable[int]) -> Iterator[RunOrder]:
    for each in repetitions:
        yield job, each, cell.seed(each), cell.change_seed(each)
