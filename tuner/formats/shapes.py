"""Settle the columns that names and options have left, where that is plain. Otherwise ask.

A long table has a row a run, and a wide one a column an algorithm. The values in a column may
show that it cannot change the ranking, or raise a doubt. They never make a rival of it.
"""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from tuner.core.errors import choose
from tuner.core.numerals import is_number
from tuner.core.tables import JOINER, key_of
from tuner.formats import vocabulary as words
from tuner.formats.options import TableOptions
from tuner.formats.roles import WIDE_ROLES, Roles
from tuner.formats.tidy import remove_marks

_RUN = re.compile(r"(?:run|rep|repetition|replicate|trial|seed|fold|split)\d+")
_WORD = re.compile(r"(?i:run|rep|trial|seed|fold)[ _]?\d+|[^\W_]+|±")
_UNIT = re.compile(r"[(\[].*[)\]]$")
_SYMBOLS = frozenset("nmdkpt")  # of a problem's size or of a parameter
_NEARLY_ALL = 0.9  # leaves room for a few missing or duplicate rows
_MAX_ITERATIONS = 100  # more are the steps of a run, not its repetitions


def settle_runs(roles: Roles) -> None:
    """Recognise a column for each run, as in `Run 1,Run 2` or `folds,0,1`; ignore their mean."""
    header = roles.table.header
    numbered = [column for column in roles.unknown() if header[column].isdecimal()]
    corner = roles.key(0).removesuffix("s") in words.RUN and not roles.is_numeric(0)
    if corner and numbered[1:] and not roles.results:  # it names its row, not its column
        roles["repetition"].clear()
        roles.assign("runs", numbered)
        roles.assign("problem", [0] if roles["algorithm"] else [])
    runs = [c for c in roles["value"] or roles.unknown() if _RUN.fullmatch(roles.key(c))]
    if len(runs) > 1 and roles.results in ([], runs):
        roles["value"].clear()
        roles.assign("runs", runs)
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
    return key_of(_UNIT.sub("", roles.table.header[column])) in words.VALUE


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


def settle_wide(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    if not options.problem:
        labels = [0] if not roles.is_numeric(0) else []
        roles.assign("problem", labels + roles.named(words.MAYBE_PROBLEM))
        roles["problem"].sort()
    if not roles["algorithms"]:
        _find_algorithms(roles, options, notes)
    elif not options.problem:
        # What repeats to the left of the results is a condition under which they were compared.
        left = [column for column in roles.unknown() if column < min(roles["algorithms"])]
        left = [column for column in left if not roles.follows_from(column, roles["problem"])]
        roles.assign("problem", [c for c in left if roles.repeats(c) or not roles.is_numeric(c)])
    roles.assign("ignore", roles.unknown())


def _find_algorithms(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    """Take the remaining columns as algorithms, if rows have labels and nothing raises a doubt."""
    roles.assign("ignore", filter(roles.is_numeric, roles.named(words.ROW_NUMBER | words.BOUND)))
    if any(roles.key(column) in words.NAMES["problem"] for column in roles["problem"]):
        texts = [column for column in roles.unknown() if not roles.is_numeric(column)]
        roles.assign("ignore", [c for c in texts if roles.follows_from(c, roles["problem"])])
    _choose_quantity(roles, options)
    unknown = roles.unknown()
    columns = list(unknown)
    while len(columns) > 1 and roles.key(columns[-1]) in words.SUMMARIES:
        columns.pop()
    named = [c for c in roles["problem"] if roles.key(c) not in words.MAYBE_PROBLEM]
    if not unknown:
        raise roles.error(f"no column holds results. It has {roles.describe()}.")
    if not (options.problem or named or roles["repetition"] + roles["seed"]):
        raise roles.ask(unknown, "None names the problem or the run.")
    for column in [] if options.problem else roles["problem"]:
        if len(words.ALGORITHMS.intersection(map(key_of, roles.table.head(column)))) > 1:
            roles["problem"].remove(column)
            raise roles.ask([column, *unknown], "Its rows are named like algorithms.")
    if not all(map(roles.is_numeric, unknown)):
        raise roles.ask(unknown)
    remove_marks(roles, columns, notes)
    if doubt := _doubt_names(roles, columns) or _doubt_values(roles, columns, options):
        raise roles.ask(unknown, doubt)
    roles.assign("algorithms", columns)


def _doubt_names(roles: Roles, columns: list[int]) -> str:
    """Why these may not be algorithms' names, if anything suggests so."""
    names = {c: roles.algorithm_names.get(c, roles.table.header[c]) for c in columns}
    keys = {column: key_of(name) for column, name in names.items()}
    if any(map(is_number, names.values())):
        return "Some have numbers for names. If the file has no header row, add one."
    if all(re.fullmatch(r"f\d+", key) for key in keys.values()):
        return "They are named like problems."
    parts = {column: set(_words_in(name)) for column, name in names.items()}
    telling = words.MEASURED | words.DESCRIPTORS | words.SPREADS - {"dev", "se"} | {"mean", "avg"}
    telling -= set.intersection(*parts.values())
    odd = [c for c in columns if parts[c] & telling]
    if not words.PARAMETER.issuperset(keys.values()):  # unlike algorithms `alpha` and `beta`
        odd += [c for c, key in keys.items() if key in words.PARAMETER]
    if any(len(key) > 1 for key in keys.values()):  # unlike algorithms `A` to `D`
        odd += [c for c, key in keys.items() if key in _SYMBOLS]
    return f"{roles.names(odd[:1])} is not named like an algorithm." if odd else ""


def _doubt_values(roles: Roles, columns: list[int], options: TableOptions) -> str:
    """Why these may not be results of one kind, if anything suggests so."""
    frame = pd.DataFrame({c: roles.table.numbers(c, words.FAILURES) for c in columns})
    frame = frame.where(frame.abs() < words.INFINITE).dropna(axis=1, how="all")
    for column in roles.named(words.AVERAGES):  # a hundredth allows for rounding
        average = pd.Series(roles.table.numbers(column, words.FAILURES))
        outside = (average - average.clip(frame.min(axis=1), frame.max(axis=1))).abs()
        if (outside > average.abs() / 100).mean() > 0.5:
            return f"{roles.names([column])} does not sum up the others."
    size, low, high = frame.abs().mean(), frame.min(), frame.max()
    traits = {c: (bool((frame[c].dropna() % 1 == 0).all()), roles.repeats(c)) for c in size.index}
    for small, large in pairwise(size.sort_values().index):
        apart = size[large] > 10 * size[small] and (low[large] > high[small] or high[large] < 0)
        if apart or (size[large] > 2 * size[small] and traits[small] != traits[large]):
            return f"{roles.names([small])} and {roles.names([large])} are on different scales."
    for trait in [] if options.problem else zip(*traits.values(), strict=True):
        if len(trait) > 1 and trait[0] and not any(trait[1:]):
            return f"{roles.names(columns[:1])} is unlike the others."
    return ""


def _choose_quantity(roles: Roles, options: TableOptions) -> None:
    """Of several columns an algorithm, as in `GA mean,GA std,SA mean,SA std`, keep one kind."""
    header, numeric = roles.table.header, list(filter(roles.is_numeric, roles.unknown()))
    if parts := {c: tuple(header[c].split(JOINER, 1)) for c in numeric if JOINER in header[c]}:
        uppers = {key_of(upper): upper for upper, _ in parts.values()}
        if key_of(options.metric or "") in uppers or all(map(_is_quantity, uppers.values())):
            parts = {column: both[::-1] for column, both in parts.items()}
    else:
        parts = {column: both for column in numeric if (both := _split(header[column]))}
        algorithms = {algorithm for algorithm, _ in parts.values()}
        parts |= {c: (header[c], "value") for c in numeric if header[c] in algorithms}
    kinds = {
        column: "runs" if _RUN.fullmatch(key_of(quantity)) else quantity.casefold()
        for column, (_, quantity) in parts.items()
        if not {*words.SPREADS, "±"}.intersection(_words_in(quantity))
    }
    sizes = Counter(algorithm for algorithm, _ in parts.values())
    if roles["metric"] or not kinds or sum(size > 1 for size in sizes.values()) < 2:
        return
    choices = list(dict.fromkeys(kinds.values()))
    cause = f"{roles.table.path} has several metrics of each algorithm"
    wanted = choose(
        "metric", options.metric or ("runs" if "runs" in choices else None), choices, cause
    )
    roles.algorithm_names = {c: parts[c][0] for c, kind in kinds.items() if kind == wanted}
    roles.assign("ignore", sorted(parts.keys() - roles.algorithm_names.keys()))


def _split(name: str) -> tuple[str, ...]:
    """The algorithm and the quantity in a name such as `GA mean` or `mean GA`, if it has both."""
    starts = [] if _is_quantity(name) else [word.start() for word in _WORD.finditer(name)][1:8]
    cuts = [(name[:at].rstrip(" _.-:/(["), name[at:].strip(" _.-:/")) for at in starts]
    cuts += [(last, first) for first, last in reversed(cuts)]
    return next((cut for cut in cuts if _is_quantity(cut[1])), ())


def _words_in(text: str) -> list[str]:
    return [key_of(word) for word in _WORD.findall(text)]


def _is_quantity(text: str) -> bool:
    """Like `mean time (s)`."""
    parts = [word for word in _words_in(text) if word not in ("s", "ms")]
    return bool(parts) and all(it in words.QUANTITIES or _RUN.fullmatch(it) for it in parts)
