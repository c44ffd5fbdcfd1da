"""Read a problem's `domain` and `stop` tables."""

import math
from collections.abc import Mapping
from typing import Any, cast, get_args

from tuner.core.errors import TunerError
from tuner.core.problem import Changes, Domain, DomainKind, Stop, sign_of, target_at
from tuner.core.results import ProblemInfo
from tuner.study.mistakes import Mistakes, shown
from tuner.study.problem_tables import DomainTable
from tuner.study.tables import StopTable, validate

MAX_PROBLEMS = 10_000
GIVE_OPTIMUM = "Give `optimum` in the problem's table (a number or a file of best-known values)"


def read_domains(data: Mapping[str, Any], place: str, mistakes: Mistakes) -> list[Domain]:
    """A domain for each size that is listed."""
    sizes = data.get("size")
    variants: list[Any] = (
        [{**data, "size": each} for each in sizes] if isinstance(sizes, list) else []
    )
    domains = []
    for variant in variants or [data]:
        table = validate(DomainTable, variant, place, mistakes)
        if mistakes.within(place):
            return []
        with mistakes.at(place):
            domains.append(_domain(table))
    return list(dict.fromkeys(domains))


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


def stop_of(table: StopTable, info: ProblemInfo) -> Stop:
    """The rule with its target as a number or, where the optimum moves, as a gap."""
    target, goal, optimum, name = table.target, info.goal, info.optimum, info.label
    if isinstance(target, str | dict):
        gap = target["gap"] if isinstance(target, dict) else 0.0
        if isinstance(info.changes, Changes) and info.changes.optimum_moves:
            return Stop(table.evaluations, None, table.seconds, gap)
        if optimum is None:
            raise TunerError(
                f"The target {shown(target)} needs the optimum of {name}, which is unknown. "
                f"{GIVE_OPTIMUM}, or a number as the target."
            )
        if gap and optimum == 0:
            raise TunerError(
                f"A gap is a share of the optimum, and that of {name} is 0. "
                f"Give a number, as in target = {sign_of(goal) * gap:g}."
            )
        target = target_at(gap, goal, optimum)
    return Stop(table.evaluations, target, table.seconds)
