"""What a refinement starts from: the problems it may use, the stored runs and the grid's best."""

import random
from collections.abc import Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.errors import TunerError, did_you_mean
from tuner.core.outcome import Outcome
from tuner.core.results import Params
from tuner.execution.store import Store, read_results, trials
from tuner.search.coding import Setting
from tuner.search.history import Trial, needs_details
from tuner.search.settings import MOST_STORED_RUNS
from tuner.study.model import Heuristic, ProblemCase, Study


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


def stored_runs(study: Study, store: Store) -> Iterator[tuple[str | None, Trial, Outcome]]:
    """Every stored run that this study would make alike, with the search that asked for it."""
    valid = _valid_cells(study, store)
    for run in trials.runs(store, MOST_STORED_RUNS, needs_details(study)) if valid else ():
        if found := valid.get(run.cell):
            trial = Trial(run.phase or "earlier", *found, run.repetition, run.cutoff)  # type: ignore[arg-type]
            yield run.search, trial, run.outcome


def _valid_cells(study: Study, store: Store) -> dict[int, tuple[Setting, int]]:
    """The setting and the problem of each stored cell whose key still holds, by its id."""
    owners: dict[int, tuple[int, Heuristic] | None] = {}
    settings: dict[tuple[str, str], Setting] = {}
    valid = {}
    for cell in trials.cells(store):
        if cell.setup not in owners:
            owners[cell.setup] = _owner(study, cell)
        if owner := owners[cell.setup]:
            problem, heuristic = owner
            if (name := (heuristic.label, str(cell.params))) not in settings:
                settings[name] = _in_present_terms(study, heuristic, cell.params)
            valid[cell.id] = settings[name], problem
    return valid


def _owner(study: Study, cell: trials.CellRow) -> tuple[int, Heuristic] | None:
    """The problem and heuristic that give a stored cell's key. Their labels may have changed."""
    named = [at for at, it in enumerate(study.problems) if it.label == cell.problem]
    heuristics = sorted(study.heuristics, key=lambda it: it.label != cell.heuristic)
    for heuristic, at in product(heuristics, named or range(len(study.problems))):
        if study.cell(study.problems[at], heuristic, cell.params).key == cell.key:
            return at, heuristic
    return None


def _in_present_terms(study: Study, heuristic: Heuristic, params: Params) -> Setting:
    """Stored parameters, with those that are tuned only now at the defaults that they then had."""
    space = heuristic.space
    given = {**space.defaults, **params}
    now = space.filled(space.case_of(given), lambda parameter, _: given.get(parameter.name))
    now = {name: value for name, value in now.items() if value is not None}
    identities = {study.cell(study.problems[0], heuristic, it).identity for it in (now, params)}
    return Setting(heuristic, now if len(identities) == 1 else params)


def grid_best(study: Study, store: Store, valid: set[str]) -> Setting | None:
    """The stored grid's best setting, of those whose keys are `valid`."""
    if not valid or not store.shown("grid"):
        return None
    results = read_results(store.path, "grid")
    heuristics = {heuristic.label: heuristic for heuristic in study.heuristics}
    sample = Sample.of(replace(results, settings=study.report))
    try:
        order = Ranking(sample, ranking_measure(sample)).order.tolist()
    except TunerError:  # the grid was of another study, which this measure does not fit
        return None
    for it in (results.configurations[position] for position in order):
        if heuristic := heuristics.get(it.heuristic):
            setting = _in_present_terms(study, heuristic, it.params)
            if setting.key in valid:
                return setting
    return None
