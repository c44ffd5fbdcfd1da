"""Work in the form that travels to workers: a kit once, then batches of runs that refer to it."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

from tuner.study.model import Cell, Heuristic, ProblemCase, Study


class Job(NamedTuple):
    """A cell under a cutoff. Its problem and heuristic are labels in the kit."""

    cell: int  # its id in the store
    cutoff: int | None
    problem: str
    heuristic: str
    arguments: dict[str, Any]
    isolated: bool  # whether it needs a Python process of its own, which may die or be killed


Run = tuple[Job, int, int, int]  # with its repetition, seed, and the seed of the problem's changes


class Kit(NamedTuple):
    """What every worker of a study needs."""

    problems: dict[str, ProblemCase]
    heuristics: dict[str, Heuristic]
    folder: Path  # where users' code runs

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(
            {problem.label: problem for problem in study.problems},
            {heuristic.label: heuristic for heuristic in study.heuristics},
            study.folder.absolute(),
        )


def is_built_in(problem: ProblemCase, heuristic: Heuristic) -> bool:
    return heuristic.builtin is not None and problem.objective is None


def job_of(cell: Cell, cell_id: int = 0, cutoff: int | None = None) -> Job:
    problem, heuristic = cell.problem, cell.heuristic
    in_thread = heuristic.command or (is_built_in(problem, heuristic) and not heuristic.timeout)
    return Job(cell_id, cutoff, problem.label, heuristic.label, cell.arguments, not in_thread)


def runs_of(cell: Cell, job: Job, repetitions: Iterable[int]) -> Iterator[Run]:
    dynamic = cell.problem.info.changes
    for each in repetitions:
        yield job, each, cell.seed(each), cell.change_seed(each) if dynamic else 0
