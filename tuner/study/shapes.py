"""Read a problem's `domain`, `xor` and `stop` tables."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, cast, get_args

from tuner.core.errors import TunerError
from tuner.core.problem import Domain, DomainKind, Goal, Stop, Xor, sign_of
from tuner.study.mistakes import Mistakes, shown
from tuner.study.tables import DomainTable, StopTable, XorTable, read_table

MAX_PROBLEMS = 10_000
GIVE_OPTIMUM = "Give `optimum` in the problem's table (a number or a file of best-known values)"


def read_domain(data: object, place: str, mistakes: Mistakes) -> Domain | None:
    table = read_table(DomainTable, data, place, mistakes)
    if not mistakes.within(place):
        with mistakes.at(place):
            return _domain(table)
    return None


def _domain(table: DomainTable) -> Domain:
    kinds = [kind for kind in get_args(DomainKind) if getattr(table, kind) not in (None, False)]
    if len(kinds) != 1:
        raise TunerError(
            "Give exactly one of real = [low, high], integer = [low, high], binary = true "
            "and permutation = true."
        )
    kind, bounds = kinds[0], cast(list[Any], table.real or table.integer or [])
    per_gene = bool(bounds) and isinstance(bounds[0], list)
    size = table.size or (len(bounds) if per_gene else None)
    if size is None:
        raise TunerError("Add `size`, the number of genes.")
    if kind in ("binary", "permutation"):
        if kind == "permutation" and size < 2:
            raise TunerError("A permutation needs a size of at least 2.")
        return Domain(kind, size)
    pairs = bounds if per_gene else [bounds]
    if not bounds or (per_gene and len(pairs) != size):
        raise TunerError(f"The size is {size}, but there are {len(bounds)} pairs of bounds.")
    for low, high in pairs:
        _check_bounds(low, high, kind, may_be_fixed=per_gene)
    lower, upper = zip(*pairs, strict=True)
    return Domain(kind, size, lower, upper) if per_gene else Domain(kind, size, *bounds)


def _check_bounds(low: float, high: float, kind: DomainKind, may_be_fixed: bool) -> None:
    if low > high or (low == high and not may_be_fixed) or math.isinf(high - low):
        raise TunerError(f"The bounds [{low:g}, {high:g}] have to rise by a finite amount.")
    if kind == "integer" and not all(end.is_integer() and abs(end) <= 2**52 for end in (low, high)):
        raise TunerError(f"The integer bounds [{low:g}, {high:g}] have to be whole, up to 2^52.")


def read_changes(data: Mapping[str, Any], place: str, mistakes: Mistakes) -> list[Xor]:
    """One schedule for each combination of the values that are listed."""
    choices = [each if isinstance(each, list) and each else [each] for each in data.values()]
    if math.prod(map(len, choices)) > MAX_PROBLEMS:
        mistakes.add(place, f"This has more than {MAX_PROBLEMS:,} combinations, the limit.")
        return []
    schedules = []
    for values in itertools.product(*choices):
        table = read_table(XorTable, dict(zip(data, values, strict=True)), place, mistakes)
        with mistakes.at(place):
            if ("periods" in data) == ("changes" in data):
                raise TunerError("Give either `periods`, or `changes`, which is one fewer.")
            if table.noise and "states" not in data:
                raise TunerError("`noise` disturbs the states of a cycle, so it needs `states`.")
        if mistakes.within(place):
            return []
        periods = table.periods or (table.changes or 0) + 1
        schedules.append(
            Xor(table.period, periods, table.severity, table.clock, table.states, table.noise)
        )
    return list(dict.fromkeys(schedules))


def require_binary(domain: Domain | None) -> None:
    if domain is None or domain.kind != "binary":
        what = f"its domain is {domain.kind}" if domain else "it has no domain"
        raise TunerError(f"`xor` flips bits, so it needs a binary problem, but {what}.")


def stop_of(table: StopTable, goal: Goal, optimum: float | None, name: str) -> Stop:
    """The rule with its target as a number."""
    target = table.target
    if isinstance(target, str | dict):
        if optimum is None:
            raise TunerError(
                f"The target {shown(target)} needs the optimum of {name}, which is unknown. "
                f"{GIVE_OPTIMUM}, or a number as the target."
            )
        gap = target["gap"] if isinstance(target, dict) else 0.0
        if gap and optimum == 0:
            raise TunerError(
                f"A gap is a share of the optimum, and that of {name} is 0. "
                f"Give a number, as in target = {sign_of(goal) * gap:g}."
            )
        target = optimum + sign_of(goal) * gap * abs(optimum)
    return Stop(table.evaluations, target, table.seconds)
