"""Settle the columns that names and options have left, where that is plain. Otherwise ask.

A long table has a row a run; `wide.py` is for those with a column an algorithm. The values in a
column may show that it cannot change the ranking, or raise a doubt. They never make a rival of it.
"""

import numpy as np
import pandas as pd

from tuner.core.numerals import is_number
from tuner.core.tables import key_of
from tuner.formats import vocabulary as words
from tuner.formats.options import TableOptions
from tuner.formats.roles import UNIT, WIDE_ROLES, Roles

_NEARLY_ALL = 0.9  # leaves room for a few missing or duplicate rows
_MAX_ITERATIONS = 100  # more are the steps of a run, not its repetitions


def settle_runs(roles: Roles) -> None:
    """Recognise a column for each run, as in `Run 1,Run 2` or `folds,0,1`; ignore their mean."""
    header = roles.table.header
    numbered = [column for column in roles.unknown() if header[column].isdecimal()]
    corner = roles.key(0).removesuffix("s") in words.RUN and not roles.is_numeric(0)
    if corner and numbered[1:] and not roles.results:  # it names its row, not its column
        roles["repetition"].clear()
        roles.folds = bool(words.FOLD.match(roles.key(0)))
        roles.assign("runs", numbered)
        roles.assign("problem", [0] if roles["algorithm"] else [])
    runs = [
        c for c in roles["value"] or roles.unknown() if words.NUMBERED_RUN.fullmatch(roles.key(c))
    ]
    if len(runs) > 1 and roles.results in ([], runs):
        roles["value"].clear()
        roles.assign("runs", runs)
    roles.folds |= any(words.FOLD.match(roles.key(c)) for c in roles["repetition"] + roles["runs"])
    if roles["runs"]:
        roles.assign("ignore", roles.named(words.STATISTICS))


def is_wide(roles: Roles) -> bool:
    long = any(columns and role not in WIDE_ROLES for role, columns in roles.columns.items())
    return bool(roles["algorithms"]) or not (long or _values_by_name(roles))


def settle_long(roles: Roles, options: TableOptions) -> None:
    _confirm_names(roles, options)
    roles.assign("ignore", [column for column in roles.unknown() if not roles.table.head(column)])
    others = [column for column in roles.unknown() if not _is_named_as_value(roles, column)]
    roles.assign("ignore", [column for column in others if _is_fact(roles, column)])
    roles.assign("problem", [c for c in others if not options.problem and _is_subproblem(roles, c)])
    if roles.results:
        for column in roles.unknown():
            # Unless an option or the format has named the value, numbers may be the true one.
            numeric = roles.is_numeric(column)
            stated = options.value or roles["runs"] or roles.source
            may_be_value = not stated and (numeric or column not in others)
            if not may_be_value and _splits_no_cell(roles, column, options):
                roles.assign("measures" if numeric else "ignore", [column])
    else:
        _find_value(roles)
    if roles["value"] and not roles["repetition"] + roles["seed"]:
        roles.assign("repetition", [c for c in roles.named(words.ITERATION) if _counts(roles, c)])
    if unknown := roles.unknown():
        raise roles.ask(unknown)
    if not (roles.results or roles["evaluations"] or roles["success"] or roles["status"]):
        raise roles.error(f"no column holds results. It has {roles.describe()}.")


def _confirm_names(roles: Roles, options: TableOptions) -> None:
    """Apply the names that have several meanings, where the rest of the table agrees."""
    numbered = filter(roles.is_numeric, roles.named(words.ROW_NUMBER))
    roles.assign("ignore", [c for c in numbered if roles.count(c) == len(roles.table)])
    for column in [] if options.problem else roles.named(words.MAYBE_PROBLEM):
        if _is_shared(roles, column) or (roles["problem"] and _is_fact(roles, column)):
            roles.assign("problem", [column])
    roles.assign("params", roles.named(words.CONFIGURATION))
    varied = (column for column in roles.named(words.PARAMETER) if not _is_fact(roles, column))
    roles.assign("params", filter(roles.repeats, varied))
    values = _values_by_name(roles)
    if options.value or (len(values) == 1 and not roles.results):
        roles.assign("measures" if options.value else "value", values)


def _values_by_name(roles: Roles) -> list[int]:
    return [c for c in roles.unknown() if _is_named_as_value(roles, c) and roles.is_numeric(c)]


def _is_named_as_value(roles: Roles, column: int) -> bool:
    return key_of(UNIT.sub("", roles.table.header[column])) in words.VALUE


def _is_shared(roles: Roles, *columns: int) -> bool:
    """Whether every algorithm meets the same values of them."""
    possible = roles.count(*roles["algorithm"]) * roles.count(*columns)
    return roles.count(*roles["algorithm"], *columns) >= _NEARLY_ALL * possible


def _is_subproblem(roles: Roles, column: int) -> bool:
    """Whether each problem has values of its own, on each of which all algorithms ran alike.

    As a part of the problem, it leaves the rivals as they are and compares like with like.
    """
    problem, algorithm = roles["problem"], roles["algorithm"]
    if min(roles.count(*problem), roles.count(*algorithm)) < 2:
        return False
    own = 2 * roles.count(*problem, column) <= roles.count(*problem) * roles.count(column)
    sizes = np.bincount(roles.groups(*problem, *algorithm, column))
    return own and _is_shared(roles, *problem, column) and bool(1 < sizes.min() == sizes.max())


def _is_fact(roles: Roles, column: int) -> bool:
    """Whether it has one value for all runs on a problem, and so tells no rivals apart."""
    problem = roles["problem"]
    return roles.count(*problem) < len(roles.table) and roles.follows_from(column, problem)


def _find_value(roles: Roles) -> None:
    """Where no column is named as the value, it is the only one that can be."""
    numeric = list(filter(roles.is_numeric, roles.unknown()))
    if roles["evaluations"] or roles["success"] or (roles["seconds"] and roles["status"]):
        return  # it is about the cost of reaching a target
    if len(numeric + roles["seconds"]) == 1:
        roles["value"].append((numeric or roles["seconds"]).pop())


def _counts(roles: Roles, column: int) -> bool:
    """Whether an `iteration` numbers runs, and not the steps of one run that keeps improving."""
    levels = roles.table.text(column).levels
    if len(levels) > _MAX_ITERATIONS or not all(map(is_number, levels)):
        return False
    numbers = np.unique(roles.table.numbers(column))
    values = pd.Series(roles.table.numbers(roles["value"][0], words.FAILURES))
    steps = values.groupby(roles.groups(*roles["problem"], *roles["algorithm"], *roles["params"]))
    monotone = steps.is_monotonic_increasing | steps.is_monotonic_decreasing
    return bool(numbers[0] <= 1 and (np.diff(numbers) == 1).all() and not monotone.all())


def _splits_no_cell(roles: Roles, column: int, options: TableOptions) -> bool:
    """Whether the column can be neither a parameter nor a part of the problem that matters."""
    configuration = roles["algorithm"] + roles["params"]
    cell, run = roles["problem"] + configuration, roles["repetition"] + roles["seed"]
    if not configuration or roles.follows_from(column, cell):
        return bool(configuration)
    # Runs that are numbered anew in each cell show that the cells are all told apart.
    numbered = roles.count(*run) < len(roles.table) == roles.count(*cell, *run)
    return numbered and (bool(options.params) or not roles.repeats(column))
