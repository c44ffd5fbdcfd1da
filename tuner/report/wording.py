"""Numbers, lists and configurations as a report writes them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from tuner.analysis.arrays import rounding_error
from tuner.analysis.parameters import ObservedParameter
from tuner.core.results import Configuration, Value
from tuner.core.words import MOST_IN_FULL
from tuner.report.document import Label, Number

UNDEFINED = Number("-", None)
AVERAGES = {"mean": "mean ", "geometric": "geometric mean ", "rank": "mean rank by "}
_MOST_DECIMALS = 6
_DAMPED = ("F", "MLN", "SLN", "REL", "LNR")  # logarithms and shares, which a rare run hardly moves


def number(value: float, digits: int = 4) -> Number:
    """At least `digits` significant digits, and never an exponent where it is not needed."""
    if not math.isfinite(value):
        return UNDEFINED
    if value and not 1e-4 <= abs(value) < 1e12:
        return Number(f"{value:.{digits - 1}e}", float(value))
    return fixed(value, max(digits - 1 - _magnitude(value), 0) if value else 0)


def fixed(value: float, decimals: int) -> Number:
    if not math.isfinite(value):
        return UNDEFINED
    return Number(f"{value:z.{decimals}f}", float(value))


def whole(value: float) -> Number:
    return fixed(value, 0)


def column(values: Iterable[float], errors: Iterable[float] = (), digits: int = 4) -> list[Number]:
    """Values with their points aligned, as precise as their standard errors warrant.

    Without errors, the smallest value gets that many significant digits.
    """
    values = list(values)
    sizes = sorted(abs(value) for value in values if math.isfinite(value) and value)
    errors = sorted(error for error in errors if math.isfinite(error) and error > 0)
    if not sizes:
        return [whole(value) for value in values]
    if errors:
        typical = _magnitude(errors[len(errors) // 2])
        decimals = max(1 - typical, -_magnitude(errors[0]))
        digits = min(max(_magnitude(sizes[len(sizes) // 2]) - typical + 1, 3), 15)
    else:
        spread = sizes[-1] - sizes[0]
        if spread > rounding_error(np.array(sizes[0])):  # enough digits to tell them apart
            digits = max(digits, _magnitude(sizes[0]) - _magnitude(spread) + 2)
        are_whole = all(size == round(size) for size in sizes)
        decimals = 0 if are_whole else digits - 1 - _magnitude(sizes[0])
    if decimals > _MOST_DECIMALS or sizes[-1] >= 10.0 ** max(digits, 12):
        return [number(value, digits) for value in values]
    return [fixed(value, max(decimals, 0)) for value in values]


def with_error(value: float, se: float, exact: bool = False) -> str:
    """'5.71 ± 0.10'; without an error just the value, in full if it is `exact`."""
    if not (math.isfinite(se) and se > 0):
        return _in_full(value) if exact else number(value).text
    shown, error = column([value, se], [se])
    return f"{shown.text} ± {number(se, 2).text if 'e' in error.text else error.text}"


def _in_full(value: float) -> str:
    return f"{value:z.0f}" if 1e9 <= abs(value) < 2**53 else f"{value:z.10g}"


def p_value(p: float) -> Number:
    return Number("<0.001", float(p)) if p < 0.001 else fixed(p, 3)


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def unseen(measure: str, average: str | None, runs: int, significance: float) -> str:
    """The limit of a claim about means: no test rules out a disaster too rare to have shown."""
    if average == "rank" or measure in _DAMPED:
        return ""
    share = 1 - significance ** (1 / runs)  # that so many runs may well miss
    return (
        f", as far as its {runs:,} runs show: a far worse outcome in up to "
        f"{100 * share:.2g}% of runs could have gone unseen"
    )


def listing(items: Sequence[str], most: int = 5, last: str = "and") -> str:
    """'a, b and c', or 'a, b and 7 more'."""
    shown = (
        list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1} more"]
    )
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def value_text(value: Value) -> str:
    """A parameter's value as a spec would give it, without quotes."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


class Labels:
    """Names configurations by the parameters that tell them apart.

    Where those are many, a heuristic's configurations name only what is not at its default.
    """

    def __init__(
        self, configurations: Sequence[Configuration], parameters: Sequence[ObservedParameter]
    ):
        self._configurations = configurations
        self._telling = {
            (it.heuristic, it.name) for it in parameters if it.varies or (it.index < 0).any()
        }
        self.shortened = {
            it.heuristic
            for position, it in enumerate(configurations)
            if it.at_default and len(self._telling_params(position)) > MOST_IN_FULL
        }

    def _telling_params(self, configuration: int) -> dict[str, Value]:
        chosen = self._configurations[configuration]
        params = chosen.params.items()
        return {name: it for name, it in params if (chosen.heuristic, name) in self._telling}

    def settings(self, configuration: int) -> str:
        """'T0=0.1 n0=10'."""
        chosen, params = self._configurations[configuration], self._telling_params(configuration)
        left_out = {*chosen.at_default} if chosen.heuristic in self.shortened else set()
        named = [f"{name}={value_text(it)}" for name, it in params.items() if name not in left_out]
        return " ".join(named) or "defaults" * bool(left_out)

    def __getitem__(self, configuration: int) -> Label:
        """'fsa T0=0.1 n0=10'."""
        heuristic = self._configurations[configuration].heuristic
        text = f"{heuristic} {self.settings(configuration)}".rstrip()
        return Label.of(text, heuristic, self._telling_params(configuration))

    def in_prose(self, configuration: int) -> str:
        """'fsa (T0=0.1 n0=10)'."""
        heuristic = self._configurations[configuration].heuristic
        settings = self.settings(configuration)
        return f"{heuristic} ({settings})" if settings else heuristic
