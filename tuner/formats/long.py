"""Settle the columns of a table with a row a run, or ask about them."""

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.tables import key_of
from tuner.formats.design import Design
from tuner.formats.options import TableOptions
from tuner.formats.roles import Roles
from tuner.formats.vocabulary import CONFIGURATION, FAILURES, PROBLEM_SIZE, ROW_NUMBER, VALUE

MAX_UNEXPLAINED = 200  # columns whose role is worked out; any number can be named by options


def settle_long(roles: Roles, options: TableOptions) -> None:
    design = Design(roles)
    roles.ignored += list(filter(design.rarely_repeats, roles.named(ROW_NUMBER)))
    if not options.problem:
        _drop_sizes_of_algorithms(roles, design)
    if not roles.values:
        roles.values = _find_value(roles, design, options)
    for column in [] if options.problem else roles.open_columns():
        if design.describes_problem(column):
            splits = design.splits(column, roles.problem)
            (roles.problem if splits else roles.ignored).append(column)
    if not options.params:
        roles.parameters += roles.named(CONFIGURATION)
        _find_parameters(roles, design)
    for column in roles.open_columns():
        usable = roles.table.header[column] and roles.is_numeric(column)
        (roles.measures if usable else roles.ignored).append(column)
    roles.parameters.sort()


def _drop_sizes_of_algorithms(roles: Roles, design: Design) -> None:
    """A `size` that differs between algorithms is not the problem's."""
    for column in list(roles.problem):
        if key_of(roles.table.header[column]) in PROBLEM_SIZE and not design.is_shared([column]):
            others = [other for other in roles.problem if other != column]
            if design.splits(column, others):
                roles.problem = others


def _find_value(roles: Roles, design: Design, options: TableOptions) -> list[int]:
    """The column of results; none if the table is about the cost of reaching a target."""
    named = roles.named(frozenset({"best"})) or roles.named(VALUE)
    found = list(filter(roles.is_numeric, named))
    numeric = list(filter(roles.is_numeric, roles.open_columns()))
    if not found:
        found = [c for c in numeric if not (design.was_set(c) or design.describes_problem(c))]
        if _shows_failures(roles) and not (options.goal and len(found) == 1):
            return []
    if not found and (roles.having("evaluations") or len(roles.having("status", "seconds")) == 2):
        return []
    if not found and "seconds" in roles.single:
        found = [roles.single.pop("seconds")]
    if len(found := found or named or numeric) != 1:
        choices = f": {roles.names(found)}" if found else ""
        every = roles.option("value", found) if found else "--value A,B"
        raise roles.ask(
            f"which column holds the results{choices}? Name it with --value. If each of several "
            f"columns is a problem, give them all: {every}"
        )
    return found


def _shows_failures(roles: Roles) -> bool:
    costs = (roles.table.numbers(column, FAILURES) for column in roles.having("evaluations"))
    return "success" in roles.single or any(not np.isfinite(cost).all() for cost in costs)


def _find_parameters(roles: Roles, design: Design) -> None:
    """Runs that are numbered anew in each cell show which columns it takes to name a cell."""
    if len(columns := roles.open_columns()) > MAX_UNEXPLAINED:
        raise _ask_about(roles, columns)
    roles.ignored += [c for c in columns if design.count(c) == 1 and not roles.is_numeric(c)]
    numbering = [c for c in roles.having("repetition", "seed") if design.count(c) < design.rows][:1]
    results = min([*roles.values, *roles.having("success", "evaluations", "seconds")])

    def cell() -> list[int]:
        return [*roles.problem, *design.algorithm, *roles.parameters]

    def name_cells(columns: list[int]) -> bool:
        return bool(numbering) and design.tell_rows_apart(columns + numbering)

    repeating = [column for column in roles.open_columns() if not design.rarely_repeats(column)]
    roles.parameters += [c for c in repeating if c < results and design.was_set(c)]
    suffice = name_cells(cell() + repeating)
    for column in sorted(set(repeating) - set(roles.parameters)):
        if name_cells(cell()):
            wanted = design.was_set(column) and not design.splits(column, cell())
        else:
            wanted = suffice or design.was_set(column)
        if wanted:
            roles.parameters.append(column)

    doubtful = roles.open_columns()
    if design.algorithm or roles.parameters:
        own_seeds = roles.having("repetition", "seed") and not numbering
        leading = [c for c in doubtful if c < results and roles.is_numeric(c) and not own_seeds]
        doubtful = [] if name_cells(cell()) else [c for c in doubtful if c in repeating + leading]
    if doubtful:
        raise _ask_about(roles, doubtful)


def _ask_about(roles: Roles, columns: list[int]) -> TunerError:
    return roles.ask(
        f"what is in {roles.names(columns)}? Name parameters with --params, what describes the "
        "problem with --problem, a column of algorithms' names with --algorithm, columns that are "
        "algorithms with --algorithms, and the rest with --ignore. For instance: "
        + roles.option("params", sorted(roles.parameters + columns))
    )
