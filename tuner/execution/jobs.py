"""Work in the form that travels to workers: a kit once, then batches of runs that refer to it."""

from pathlib import Path
from typing import Any, NamedTuple, Self

from tuner.study.model import Heuristic, ProblemCase, Study


class Kit(NamedTuple):
    """What every worker of a study needs."""

    problems: tuple[ProblemCase, ...]
    heuristics: tuple[Heuristic, ...]
    folder: Path  # where users' code runs

    @classmethod
    def of(cls, study: Study) -> Self:
        return cls(study.problems, study.heuristics, study.folder.absolute())


class Job(NamedTuple):
    """A cell under a cutoff. Problem and heuristic are positions in the kit."""

    cell: int  # its id in the store
    cutoff: int | None
    problem: int
    heuristic: int
    arguments: dict[str, Any]
    isolated: bool


Run = tuple[Job, int, int, int]  # with its repetition, seed, and the seed of the problem's changes


def needs_isolation(problem: ProblemCase, heuristic: Heuristic) -> bool:
    """Whether runs need a Python process of their own, which may die or be killed."""
    if heuristic.way == "command":
        return False
    return heuristic.builtin is None or problem.objective is not None or bool(heuristic.timeout)
