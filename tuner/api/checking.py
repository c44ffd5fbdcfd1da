"""`tuner check`: what a spec would run, and whether its code gives the same result twice."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tuner.api.replaying import first_point, summary
from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.execution.crew import Crew
from tuner.execution.jobs import Kit, is_built_in
from tuner.execution.progress import announcer_of_compiling
from tuner.execution.rehearsal import run_twice, same_result
from tuner.execution.store import Store
from tuner.execution.trial import describe
from tuner.search.grid import requests_of, tally
from tuner.study.model import Cell, Study


class Rehearsal(NamedTuple):
    text: str
    crashed: bool = False


def plan(study: Study, store: Path) -> list[str]:
    """The size of the grid, and how much of it is stored."""
    try:
        requests = requests_of(study)
    except TunerError as error:
        if not (study.refine.runs or study.refine.evaluations or study.refine.seconds):
            raise
        return ["The spec is valid for `tuner refine`, but has no grid.", str(error)]
    if store.exists() and store.stat().st_size:
        with Store.reading(store) as opened:
            counts = tally(opened, requests)
    else:
        counts = tally(None, requests)
    configurations = counted(len(requests) // len(study.problems), "configuration")
    return [
        f"The spec is valid: {configurations} on {counted(len(study.problems), 'problem')}, "
        f"{counted(study.runs, 'run')} each.",
        f"Runs: {counts.stored} stored, {counts.missing} missing, {counts.outdated} outdated.",
        *counts.reasons(),
    ]


def rehearse(study: Study) -> Iterator[Rehearsal]:
    """Try each heuristic twice with one seed, on one problem of each table."""
    with closing(Crew(Kit.of(study), announcer_of_compiling())) as crew:
        yield from _rehearse_all(study, crew)


def _rehearse_all(study: Study, crew: Crew) -> Iterator[Rehearsal]:
    problems = {problem.table: problem for problem in reversed(study.problems)}
    for heuristic in study.heuristics:
        for problem in reversed(problems.values()):
            cell = study.cell(problem, heuristic, first_point(heuristic.space))
            if problem.stop.seconds:
                yield Rehearsal(f"{describe(cell)} is not repeatable: it stops after some seconds.")
            elif not is_built_in(problem, heuristic):
                yield _rehearse(crew, cell)


def _rehearse(crew: Crew, cell: Cell) -> Rehearsal:
    name, outcomes = describe(cell), []
    for outcome in run_twice(crew, cell):
        if outcome.status == "crashed":
            return Rehearsal(f"{name} crashed:\n{outcome.message}", crashed=True)
        if outcome.status == "timeout":
            return Rehearsal(f"{name} ran into its timeout, so two runs could not be compared.")
        outcomes.append(outcome)
    if same_result(*outcomes):
        return Rehearsal(f"{name} is repeatable: {summary(outcomes[0])}.")
    source = "run.rng" if cell.heuristic.way == "use" else "the seed"
    return Rehearsal(
        f"{name} is not repeatable: one seed gave {summary(outcomes[0])}, then "
        f"{summary(outcomes[1])}. Draw all randomness from {source}, and keep no state."
    )
