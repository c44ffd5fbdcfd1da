"""Settle the columns of a table with a column an algorithm, or ask about them."""

import numpy as np

from tuner.core.tables import Table, key_of
from tuner.formats.options import TableOptions
from tuner.formats.roles import WIDE_ROLES, Roles
from tuner.formats.vocabulary import FAILURES, PROBLEM, ROW_NUMBER, SUMMARY, VALUE


def is_wide(roles: Roles) -> bool:
    long = roles.values or roles.named(VALUE) or roles.parameters
    return bool(roles.algorithms) or not (
        long or roles.single.keys() & {"algorithm", "success", "evaluations"}
    )


def settle_wide(roles: Roles, options: TableOptions) -> None:
    table = roles.table
    roles.ignored += [column for role, column in roles.single.items() if role not in WIDE_ROLES]
    roles.single = {role: column for role, column in roles.single.items() if role in WIDE_ROLES}
    words = [c for c in roles.open_columns() if not roles.is_numeric(c, if_empty=True)]
    if words[:1] == [0] and not options.problem:
        roles.problem.insert(0, words.pop(0))
    labelled = _rows_have_labels(roles)
    roles.ignored += words
    roles.ignored += roles.named(ROW_NUMBER)
    numeric = roles.open_columns()
    while numeric and key_of(table.header[numeric[-1]]) in SUMMARY:
        roles.ignored.append(numeric.pop())
    if roles.algorithms:
        if not options.problem:
            leading = [column for column in numeric if column < min(roles.algorithms)]
            roles.problem += [c for c in leading if _stands_apart(table, c, roles.algorithms)]
        roles.ignored += roles.open_columns()
        return
    if not numeric:
        raise roles.ask(
            f"none of its columns ({roles.names(list(range(len(table.header))))}) holds results. "
            "A table needs a row a run, or a column of numbers for each algorithm."
        )
    apart = [
        c
        for at, c in enumerate(numeric[:3])
        if _stands_apart(table, c, numeric[at + 1 :]) or _is_symbol(table, c, numeric)
    ]
    if not (options.problem or (labelled and numeric[0] not in apart)):
        likely = roles.option("algorithms", [c for c in numeric if c not in apart] or numeric)
        raise roles.ask(
            f"which of the columns {roles.names(numeric)} are algorithms? Name them with "
            f"--algorithms, and those that describe the problem with --problem. Perhaps: {likely}"
        )
    roles.algorithms = numeric


def _rows_have_labels(roles: Roles) -> bool:
    table = roles.table
    named = any(
        key_of(table.header[c]) in PROBLEM or not table.is_numeric(c) for c in roles.problem
    )
    return named or bool(roles.named(ROW_NUMBER) or roles.single.keys() & {"repetition", "seed"})


def _is_symbol(table: Table, column: int, numeric: list[int]) -> bool:
    """Like the n of `instance, n, GA, SA`."""
    return len(table.header[column]) == 1 < len(table.header[numeric[-1]])


def _stands_apart(table: Table, column: int, others: list[int]) -> bool:
    """Whether a column is unlike the others, as a problem's size is unlike results."""
    columns = [table.numbers(c, FAILURES) for c in [column, *others[-10:]]]
    columns = [values[np.isfinite(values)] for values in columns]
    if not others or not all(map(len, columns)):
        return False
    whole = [(values % 1 == 0).all() for values in columns]
    in_blocks = [np.count_nonzero(np.diff(values)) + 1 <= len(values) / 2 for values in columns]
    digits = np.log10([np.median(np.abs(values)) + 1e-300 for values in columns])
    off_scale = len(others) > 1 and np.abs(digits[1:] - digits[0]).min() > 1 + 2 * np.ptp(
        digits[1:]
    )
    return bool(off_scale) or any(trait[0] and not any(trait[1:]) for trait in (whole, in_blocks))
