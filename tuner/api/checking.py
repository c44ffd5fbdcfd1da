"""`tuner check`: what a spec would run, and whether its code gives the same result twice."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from tuner.api.current import Current
from tuner.api.replaying import summary
from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.execution.first_runs import describe
from tuner.execution.jobs import Workload, is_built_in
from tuner.execution.progress import announcer_of_compiling
from tuner.execution.repeating import is_timed, run_twice
from tuner.execution.sameness import same_result
from tuner.execution.store import Store
from tuner.execution.store.inputs import save_versions
from tuner.execution.workers import Workers
from tuner.search.grid import requests_of, tally
from tuner.study.model import Cell, Study
from tuner.study.scenarios import is_scenario


class Rehearsal(NamedTuple):
    text: str
    crashed: bool = False


def plan(study: Study, store: Path, run: bool = False) -> tuple[Study, list[str]]:
    """The study as the store knows it, and how much is stored. It may `run` some of that again."""
    current = Current(study, store)
    study = current.verified(thoroughly=True) if run else current.study
    if current.contradicted:
        # So that `grid` knows it too. A read-only store can still be checked.
        with suppress(TunerError), Store.writing(store) as opened:
            save_versions(opened.database, set(study.inputs.values()))
    return study, _counts(study, store) + [
        f"{describe(stored.cell)} now gives {summary(now)}, but the store has "
        f"{summary(stored.outcome)}. Its runs now count as outdated."
        for stored, now in current.contradicted
    ]


def _counts(study: Study, store: Path) -> list[str]:
    if study.path and is_scenario(study.path):
        return [_for_refine(study)]
    try:
        requests = requests_of(study)
    except TunerError:
        budget = study.refine
        if not (budget.runs or budget.evaluations or budget.seconds or budget.run_seconds):
            raise
        return [_for_refine(study), "It has no grid."]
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


def _for_refine(study: Study) -> str:
    spaces = [heuristic.space for heuristic in study.heuristics]
    parameters = [parameter for space in spaces for parameter in space.parameters]
    conditional = sum(bool(parameter.when) for parameter in parameters)
    exclusions = counted(sum(len(space.exclude) for space in spaces), "exclusion")
    return (
        f"The spec is valid for `tuner refine`: {counted(len(parameters), 'parameter')} "
        f"({conditional} conditional), {exclusions}, "
        f"{counted(len(study.problems), 'problem')}."
    )


def rehearse(study: Study) -> Iterator[Rehearsal]:
    """Try each heuristic twice with one seed, on one problem of each table."""
    with closing(Workers(Workload.of(study), announcer_of_compiling())) as workers:
        yield from _rehearse_all(study, workers)


def _rehearse_all(study: Study, workers: Workers) -> Iterator[Rehearsal]:
    problems = {problem.table: problem for problem in reversed(study.problems)}
    for heuristic in study.heuristics:
        for problem in reversed(problems.values()):
            cell = study.cell(problem, heuristic, heuristic.space.first())
            if problem.stop.seconds:
                yield Rehearsal(f"{describe(cell)} is not repeatable: it stops after some seconds.")
            elif not is_built_in(problem, heuristic):
                yield _rehearse(workers, cell)


def _rehearse(workers: Workers, cell: Cell) -> Rehearsal:
    name, outcomes = describe(cell), []
    for outcome in run_twice(workers, cell):
        if outcome.status == "crashed":
            return Rehearsal(f"{name} crashed:\n{outcome.message}", crashed=True)
        if outcome.status == "timeout":
            return Rehearsal(f"{name} ran into its timeout, so two runs could not be compared.")
        outcomes.append(outcome)
    if same_result(*outcomes):
        return Rehearsal(f"{name} is repeatable: {summary(outcomes[0])}.")
    if is_timed(cell):
        return Rehearsal(f"{name} is not repeatable: it stops after some seconds.")
    source = "run.rng" if cell.heuristic.is_driven else "the seed"
    return Rehearsal(
        f"{name} is not repeatable: one seed gave {summary(outcomes[0])}, then "
        f"{summary(outcomes[1])}. Draw all randomness from {source}, and keep no state."
    )
