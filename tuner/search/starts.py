"""What a refinement starts from: the grid's runs, the defaults, and the problems it may use."""

import random
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import numpy as np

from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Value
from tuner.execution.store import read_results
from tuner.search.coding import Setting, is_tuned, values_of
from tuner.search.ledger import Batch, Ledger, Slot
from tuner.search.model.surrogate import MAX_POINTS
from tuner.study.model import Heuristic, ProblemCase, Study

MOST_GRID_RUNS = 50_000  # that the model is given


def split_problems(study: Study) -> tuple[list[int], list[int]]:
    """Positions of the problems to tune on and of those held out, each in random order."""
    order = random.Random(study.seed).sample(range(len(study.problems)), len(study.problems))
    test = study.refine.test
    if test is None:
        return order, []
    if isinstance(test, float):
        held_out = set(order[: max(1, min(round(test * len(order)), len(order) - 1))])
    else:
        held_out = {position for pattern in test for position in _matching(study, pattern)}
    if len(held_out) == len(order):
        raise TunerError(
            f"refine.test holds out every problem ({len(order)} in all), which leaves none to tune "
            "on. Add problems, hold out fewer, or remove `test`."
        )
    return [it for it in order if it not in held_out], [it for it in order if it in held_out]


def _matching(study: Study, pattern: str) -> list[int]:
    found = [
        position
        for position, problem in enumerate(study.problems)
        if any(name == pattern or fnmatchcase(name, pattern) for name in _names(problem, study))
    ]
    if not found:
        hint = did_you_mean(pattern, [problem.label for problem in study.problems[:20]])
        raise TunerError(f"refine.test: '{pattern}' matches no problem. {hint}")
    return found


def _names(problem: ProblemCase, study: Study) -> list[str]:
    names = [problem.label, problem.table]
    if "file" in problem.params:
        file, folder = Path(str(problem.params["file"])), study.folder.resolve()
        names += [file.name, file.stem]
        if file.is_relative_to(folder):
            names.append(file.relative_to(folder).as_posix())
    return names


def defaults_of(heuristic: Heuristic) -> Setting | None:
    """The function's own values for whatever is tuned, if it has them."""
    space = heuristic.space
    params: dict[str, Any] = dict(space.cases[0]) if len(space.cases) == 1 else {}
    try:
        params |= {
            name: space.defaults[name]
            for case in space.cases
            for name in case
            if name not in params
        }
        for parameter in space.parameters:
            if space.is_active(parameter, params):
                name = parameter.name
                params[name] = (
                    space.defaults[name] if is_tuned(parameter) else values_of(parameter)[0]
                )
    except KeyError:
        return None
    # A default such as None is no value of a spec; leaving it out has the same effect.
    return Setting(heuristic, {name: it for name, it in params.items() if isinstance(it, Value)})


def grid_runs(ledger: Ledger, problems: list[int]) -> Batch:
    """The stored grid's runs that are still valid, with its best setting first."""
    study, store = ledger.study, ledger.runner.store
    nothing = Batch("grid", [], [])
    if not store.shown("grid"):
        return nothing
    results = read_results(store.path, "grid")
    heuristics = {heuristic.label: heuristic for heuristic in study.heuristics}
    sample = Sample.of(replace(results, settings=study.report))
    try:
        order = Ranking(sample, ranking_measure(sample)).order.tolist()
    except TunerError:  # the grid was of another study, which this measure does not fit
        return nothing
    ranked = [results.configurations[position] for position in order]
    settings = [
        Setting(heuristics[it.heuristic], it.params) for it in ranked if it.heuristic in heuristics
    ]
    if len(settings) > (kept := MAX_POINTS * 3 // 4):
        rest = np.linspace(kept // 2, len(settings) - 1, kept // 2, dtype=int)
        settings = settings[: kept // 2] + [settings[position] for position in rest]
    cells = [(trial, problem) for trial in range(len(settings)) for problem in problems[:20]]
    runs = min(results.planned_runs or 0, MOST_GRID_RUNS // max(len(cells), 1))
    stored = ledger.stored_part(Batch("grid", settings, [Slot(*cell, 0, runs) for cell in cells]))
    valid = {trial: at for at, trial in enumerate(sorted({slot.trial for slot in stored.slots}))}
    slots = [slot._replace(trial=valid[slot.trial]) for slot in stored.slots]
    return Batch("grid", [settings[trial] for trial in valid], slots)
