"""A wide table, with a column an algorithm: which columns are algorithms, if that is plain."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd

from tuner.core.errors import choose
from tuner.core.numerals import is_number, without_marks
from tuner.core.rows import HEAD
from tuner.core.tables import JOINER, key_of
from tuner.formats import vocabulary as words
from tuner.formats.options import TableOptions
from tuner.formats.roles import Roles
from tuner.formats.tidy import remove_marks

_WORD = re.compile(r"(?i:run|rep|trial|seed|fold)[ _]?\d+|[^\W_]+|±")
_SYMBOLS = frozenset("nmdkpt")  # of a problem's size or of a parameter
# Results rise and fall together, since what is hard for one algorithm is mostly hard for all.
_CORRELATED, _UNCORRELATED = 0.8, 0.3  # rank correlations over the rows
_RECORDS_BROKEN = 0.1  # the share of rows in which a study may improve on best-known values
_ROWS_TO_CORRELATE = 4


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
    # Text that divides a problem's rows may be a condition too, as the files of a folder are.
    texts = [c for c in roles.unknown() if not roles.is_numeric(c) and roles.repeats(c)]
    labels = roles["problem"] + roles["repetition"] + roles["seed"]
    if dividing := [column for column in texts if not roles.follows_from(column, labels)]:
        raise roles.ask(dividing)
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
    if doubt := _doubt_names(roles, columns) or _doubt_units(roles, columns):
        raise roles.ask(unknown, doubt)
    remove_marks(roles, columns, notes)
    values = pd.DataFrame({c: roles.table.numbers(c, words.FAILURES) for c in columns})
    values = values.where(values.abs() < words.INFINITE).dropna(axis=1, how="all")
    if doubt := _doubt_scales(roles, values, options) or _doubt_strangers(roles, values, options):
        raise roles.ask(unknown, doubt)
    roles.assign("algorithms", columns)


def _doubt_names(roles: Roles, columns: list[int]) -> str:
    """Why these may not be algorithms' names, if anything suggests so."""
    names = {column: _name(roles, column) for column in columns}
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


def _doubt_units(roles: Roles, columns: list[int]) -> str:
    heads = ((column, roles.table.head(column, words.FAILURES)) for column in columns)
    units = {without_marks(head[0])[1]: column for column, head in heads if head}
    return f"{roles.names(list(units.values()))} have different units." if len(units) > 1 else ""


def _doubt_scales(roles: Roles, frame: pd.DataFrame, options: TableOptions) -> str:
    """Why these may not be results of one kind, if their sizes suggest so."""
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
    is_stranger = any(column in _strangers(roles, frame) for column in list(traits)[:1])
    for trait in zip(*traits.values(), strict=True) if is_stranger and not options.problem else []:
        if len(trait) > 1 and trait[0] and not any(trait[1:]):
            return f"{roles.names(list(traits)[:1])} is unlike the others."
    return ""


def _doubt_strangers(roles: Roles, frame: pd.DataFrame, options: TableOptions) -> str:
    """Why a column whose name is not known as an algorithm's may describe the problem instead.

    One that is hardly ever beaten, and of which nothing else tells, is left to the verdict.
    """
    columns = list(map(int, frame.columns))
    strangers = _strangers(roles, frame)
    suspects = [c for c in columns if words.MAYBE_BOUND.intersection(_words_in(_name(roles, c)))]
    if not strangers + suspects or len(columns) < 2:
        return ""
    few = 2 * len(strangers) < len(columns)
    stands_out = len(columns) > max(len(strangers), 2)  # among several, of which some are known
    # A bound is the same in every repetition of a problem, and the result of a search seldom is.
    scattering = {c for c in columns if not roles.follows_from(c, roles["problem"])}
    for goal, losses in (("minimize", frame), ("maximize", -frame)):
        is_lowest = losses.eq(losses.min(axis=1), axis=0)
        is_reached = bool((is_lowest.sum(axis=1) > 1).any())  # as best-known values are
        beaten = (~is_lowest & frame.notna()).mean()
        for column in [
            c for c in dict.fromkeys(strangers + suspects) if beaten[c] <= _RECORDS_BROKEN
        ]:
            # Descriptors usually stand first. Elsewhere, one that cannot win does little harm.
            is_first = column == columns[0]
            is_bound = few and is_first
            if options.goal in (goal, None):
                is_bound = few or (is_first and stands_out) or is_reached or column in suspects
                is_bound |= len(columns) > 2 and scattering == {*columns} - {column}
                roles.could_be_bounds += [_name(roles, column)] * (column not in scattering)
            if is_bound and len(frame) > 1 and not beaten[column]:
                return f"{roles.names([column])} could be a bound: no other column goes beyond it."
    if len(columns) > 2:
        correlations = frame.head(HEAD).corr("spearman", min_periods=_ROWS_TO_CORRELATE)
        closest = correlations.mask(np.eye(len(columns), dtype=bool)).max()
        for column in strangers if closest.median() > _CORRELATED else []:
            if closest[column] < _UNCORRELATED and (few or column == columns[0]):
                return f"{roles.names([column])} does not rise and fall with the others."
    return ""


def _strangers(roles: Roles, frame: pd.DataFrame) -> list[int]:
    """The columns without a known algorithm in their names, and in no series such as `v1`, `v2`."""
    names = {column: _name(roles, column) for column in map(int, frame.columns)}
    keys = {column: key_of(name) for column, name in names.items()}
    stems = {c: "" if len(key) == 1 else re.sub(r"\d+", "0", key) for c, key in keys.items()}
    series = Counter(stems.values())
    return [
        column
        for column, name in names.items()
        if series[stems[column]] == 1
        and words.ALGORITHM_WORDS.isdisjoint([keys[column], *_words_in(name)])
    ]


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
        column: "runs" if words.NUMBERED_RUN.fullmatch(key_of(quantity)) else quantity.casefold()
        for column, (_, quantity) in parts.items()
        if not {*words.SPREADS, "±"}.intersection(_words_in(quantity))
    }
    sizes = Counter(algorithm for algorithm, _ in parts.values())
    if roles["metric"] or not kinds or sum(size > 1 for size in sizes.values()) < 2:
        return
    owners = Counter(kind for kind, _ in dict.fromkeys((kinds[c], parts[c][0]) for c in kinds))
    choices = [kind for kind, algorithms in owners.items() if algorithms > 1]
    if len(choices) < min(2, len(owners)):  # the one that matters may be named in several ways
        return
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


def _name(roles: Roles, column: int) -> str:
    return roles.algorithm_names.get(column, roles.table.header[column])


def _words_in(text: str) -> list[str]:
    return [key_of(word) for word in _WORD.findall(text)]


def _is_quantity(text: str) -> bool:
    """Like `mean time (s)`."""
    parts = [word for word in _words_in(text) if word not in ("s", "ms")]
    return bool(parts) and all(
        it in words.QUANTITIES or words.NUMBERED_RUN.fullmatch(it) for it in parts
    )
