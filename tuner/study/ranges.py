"""Read a parameter's `range`, whose ends may depend on other parameters."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from tuner.core.errors import TunerError
from tuner.study.axes import SLACK, Range
from tuner.study.expressions import ChoiceColumn, Expression, constant
from tuner.study.keys import normal
from tuner.study.mistakes import shown
from tuner.study.signature import Slot
from tuner.study.syntax import AllowedValues, Formula
from tuner.study.tables import ParameterTable

PROBES = 1000  # combinations at which a bound is evaluated to see how far it reaches
MAX_PROBES = 1_000_000
MAX_STEPS = 2**53


def read_range(
    ends: Sequence[float | Formula],
    table: ParameterTable,
    slot: Slot,
    possible: Mapping[str, AllowedValues],
) -> tuple[Range, tuple[Expression, Expression] | None]:
    """The range at its widest, and its bounds if they depend on other parameters."""
    lower, upper = (
        end.bound(possible)
        if isinstance(end, Formula)
        else Expression(shown(normal(end)), (), partial(constant, end))
        for end in ends
    )
    low, high = _reach(lower, possible)[0], _reach(upper, possible)[1]
    depends, integer = bool(lower.names or upper.names), table.integer or slot.kinds == {int}
    text = f"[{lower.text}, {upper.text}]"
    step = table.step if integer or table.digits is None else float(f"1e-{table.digits}")
    if integer:
        low, high = (
            math.ceil(low) if lower.names else low,
            math.floor(high) if upper.names else high,
        )
    elif step and (lower.names or table.digits is not None):
        low = normal(math.ceil(low / step - SLACK) * step)
    if low > high or (low == high and not depends):
        raise TunerError(f"The range {text} has to rise: write [low, high], or one fixed value.")
    if table.log and low <= 0:
        raise TunerError(
            f"The log range {text} has to stay above 0. Raise its low end or drop `log`."
        )
    if integer and not all(end % 1 == 0 and abs(end) <= MAX_STEPS for end in (low, high)):
        raise TunerError(f"The range {text} is of integers, so it needs whole ends up to 2^53.")
    if integer and step and step % 1:
        raise TunerError(f"The range {text} is of integers, so its step cannot be {step:g}.")
    if step and not depends and not 1 - SLACK <= (high - low) / step <= MAX_STEPS:
        raise TunerError(f"A step of {step:g} does not suit the range {text}. Change one of them.")
    kind = int if integer else float
    for end in low, high:
        slot.check(kind(end))
    span = Range(kind(low), kind(high), table.log, integer, step and kind(step))
    return span, (lower, upper) if depends else None


def _reach(bound: Expression, possible: Mapping[str, AllowedValues]) -> tuple[float, float]:
    """The least and the greatest that a bound can be, over a grid of the parameters it names."""
    count = max(2, round(PROBES ** (1 / max(len(bound.names), 1))))
    levels = []
    for name in bound.names:
        values, span, _ = possible[name]
        levels.append((*values, *(span.points(min(count, 33)) if span else ())))
    if math.prod(map(len, levels)) > MAX_PROBES:
        raise TunerError(f"The bound {shown(bound.text)} names too many parameters. Use fewer.")
    positions = np.indices([len(each) for each in levels])
    columns = {
        name: ChoiceColumn(choices, at.ravel())
        for name, choices, at in zip(bound.names, levels, positions, strict=True)
    }
    found = np.atleast_1d(bound.evaluate(columns))
    found = found[~np.isnan(found)]
    if not len(found) or np.isinf(found).any():
        raise TunerError(
            f"The bound {shown(bound.text)} is not always a finite number. "
            "Limit it with min(...) or max(...)."
        )
    return float(found.min()), float(found.max())
