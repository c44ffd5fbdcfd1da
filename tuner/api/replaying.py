"""`tuner replay`: finding the run that a user means, and making it again."""

import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

import numpy as np

from tuner.core.errors import RunError, TunerError, did_you_mean
from tuner.core.outcome import Outcome
from tuner.core.results import Value
from tuner.execution.first_runs import describe
from tuner.execution.repeating import run_here
from tuner.execution.request import Request
from tuner.execution.sameness import same_result
from tuner.execution.store import Store
from tuner.study.model import Cell, Heuristic, ProblemCase, Study
from tuner.study.space import same

Labelled = TypeVar("Labelled", Heuristic, ProblemCase)


class Choice(NamedTuple):
    cell: Cell
    repetition: int
    stored: Outcome | None

    def __str__(self) -> str:
        seed = self.cell.seed(self.repetition)
        return f"{describe(self.cell)}, repetition {self.repetition}, seed {seed}"


def matching_cells(
    study: Study, heuristic: str | None, problem: str | None, settings: Sequence[str]
) -> list[Cell]:
    """The grid's cells with these NAME=VALUE settings, or else one off the grid that has them."""
    given = dict(map(_parse_setting, settings))
    problems, heuristics = _named(study.problems, problem), _named(study.heuristics, heuristic)
    names = {each: {*each.space.names, *each.space.defaults} for each in heuristics}
    known = {name for each in names.values() for name in each}
    for name in given.keys() - known:
        raise TunerError(f"There is no parameter '{name}'. {did_you_mean(name, sorted(known))}")
    if not (heuristics := [each for each in heuristics if given.keys() <= names[each]]):
        raise TunerError(f"No one heuristic has all of {', '.join(given)}. Leave some out.")
    with suppress(TunerError):  # a spec for `refine` need have no grid
        if cells := [
            cell
            for cell in study.cells()
            if cell.problem in problems and cell.heuristic in heuristics
            if all(same(cell.arguments.get(name), value) for name, value in given.items())
        ]:
            return cells
    return [study.cell(problems[0], heuristics[0], heuristics[0].space.first(given))]


def choose(
    study: Study,
    cells: Sequence[Cell],
    store: Store | None,
    repetition: int | None,
    seed: int | None,
) -> Choice:
    """The run with this seed; otherwise the first that crashed, or failing that the first."""

    def stored(cell: Cell, repetitions: range) -> dict[int, Outcome]:
        return store.outcomes(Request(cell, repetitions)) if store else {}

    if seed is not None:
        cells, repetition = _with_seed(cells, study.runs, seed)
    wanted = range(study.runs) if repetition is None else range(repetition, repetition + 1)
    for cell in cells:
        for each, outcome in stored(cell, wanted).items():
            if outcome.status == "crashed":
                return Choice(cell, each, outcome)
    return Choice(cells[0], wanted[0], stored(cells[0], wanted[:1]).get(wanted[0]))


def _with_seed(cells: Sequence[Cell], runs: int, seed: int) -> tuple[list[Cell], int]:
    repetitions = np.arange(runs, dtype=np.uint64)
    for cell in cells:
        for found in np.flatnonzero(cell.seed(repetitions) == seed):
            return [cell], int(found)
    raise TunerError(f"No run of the grid has the seed {seed}. Take it from `tuner export`.")


def replay(study: Study, choice: Choice) -> Outcome:
    """Make the run in this thread. Users' exceptions pass through, for a debugger to catch."""
    try:
        return run_here(study, choice.cell, choice.repetition)
    except RunError as error:
        return Outcome("crashed", message=str(error))


def account(outcome: Outcome, choice: Choice) -> Iterator[str]:
    yield f"Result: {summary(outcome)}, in {outcome.seconds:.3g} s"
    if outcome.message:
        yield outcome.message
    if (solution := outcome.details.solution) is not None:
        yield f"Solution: {solution.tolist()}"
    if choice.stored and same_result(outcome, choice.stored):
        yield "The stored run has the same result."
    elif choice.stored:
        yield f"The stored run differs: {summary(choice.stored)}"


def summary(outcome: Outcome) -> str:
    if outcome.status != "ok":
        return outcome.status
    named = {"best": outcome.best, "evaluations": outcome.evaluations, "success": outcome.success}
    given = {**named, **(outcome.extras or {})}.items()
    return ", ".join(f"{name} {value}" for name, value in given if value is not None)


def _named(candidates: Sequence[Labelled], label: str | None) -> list[Labelled]:
    if found := [each for each in candidates if label in (None, each.label)]:
        return found
    labels = [each.label for each in candidates]
    raise TunerError(f"The spec has no '{label}'. {did_you_mean(str(label), labels)}")


def _parse_setting(text: str) -> tuple[str, Value]:
    name, equals, value = map(str.strip, text.partition("="))
    if not equals:
        raise TunerError(f"'{text}' is no setting. Write NAME=VALUE, as in T0=0.5.")
    # As TOML, but for the spelling of booleans in an exported table.
    with suppress(tomllib.TOMLDecodeError):
        spelled = value.lower() if value.lower() in ("true", "false") else value
        if isinstance(parsed := tomllib.loads(f"v = {spelled}")["v"], Value):
            return name, parsed
    return name, value
