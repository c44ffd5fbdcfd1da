"""The keys of a `[problems.NAME]` table. A field's description says what it has to be."""

from typing import Any

from tuner.core.problem import Clock, Goal
from tuner.study.tables import (
    FLAG,
    FUNCTION,
    GOAL,
    ExpandingTable,
    FunctionReference,
    MaybeWhole,
    SpecTable,
    TwoNumbers,
    Whole,
    count,
    key,
)

MAX_SIZE = 10_000_000
MAX_PERIODS = 1_000_000
CLOCK = '"generations" or "evaluations"'


class DomainTable(SpecTable):
    real: TwoNumbers | list[TwoNumbers] | None = key(
        "[low, high], or a list with such a pair for each gene"
    )
    integer: TwoNumbers | list[TwoNumbers] | None = key(
        "[low, high], or a list with such a pair for each gene"
    )
    binary: bool = key(FLAG, False)
    permutation: bool = key(FLAG, False)
    size: MaybeWhole = count(MAX_SIZE)


class ClockTable(SpecTable):
    period: Whole = count(10**12, ...)
    periods: MaybeWhole = count(MAX_PERIODS)
    changes: MaybeWhole = count(MAX_PERIODS - 1, least=0)


class ChangesTable(ClockTable):
    use: FunctionReference | None = key(FUNCTION)
    clock: Clock = key(CLOCK, "evaluations")


class XorTable(ClockTable):
    severity: float = key("a share of the bits, from 0 to 1", ..., ge=0, le=1)
    clock: Clock = key(CLOCK, "generations")
    states: MaybeWhole = key("an even number, at least 2", ge=2, multiple_of=2)
    noise: float = key("a share of the bits, from 0 to 1", 0.0, ge=0, le=1)


class ProblemTable(ExpandingTable):
    domain: dict[str, Any] | None = key("a table, such as { real = [-5, 5], size = 10 }")
    goal: Goal | None = key(GOAL)
    optimum: float | str | dict[str, float] | None = key(
        "a number, a tour file, a file of best-known values, or a table of them by instance"
    )
    worst: float | None = key("a number")
    stop: dict[str, Any] = key("a table, such as { evaluations = 10_000 }", {})
    xor: dict[str, Any] | None = key("a table, such as { period = 10, periods = 30, ... }")
    changes: dict[str, Any] | None = key(
        'a table, such as { use = "file.py:environments", period = 500, periods = 20 }'
    )
