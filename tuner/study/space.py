"""The values that parameters may take: choices, ranges, conditions, cases and exclusions.

A setting, or `Params`, has a value for each active parameter. A search sees it as a point, which
the space's `encoding` gives.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tuner.core.errors import TunerError
from tuner.core.results import Params, Value
from tuner.core.words import first_few
from tuner.study import counting
from tuner.study.axes import Floats, Range, same
from tuner.study.constraints import Constraints, Parameter
from tuner.study.encoding import Encoding
from tuner.study.expressions import Values
from tuner.study.keys import canonical
from tuner.study.sampling import PointSampler

__all__ = ["Parameter", "Range", "Space", "refuse_beyond_limit", "same"]

MAX_CELLS = 1_000_000
FIRST_POINTS = 2_000  # of the grid that are tried for an example, before one is drawn


@dataclass(frozen=True)
class Space(Constraints):
    """All settings that obey the constraints: their number, the grid, and random ones."""

    def count(self) -> int:
        """The size of the grid before exclusions, found without listing it."""
        if bare := [parameter.name for parameter in self.parameters if parameter.is_bare]:
            raise TunerError(
                f"{self.place}: a grid needs `points` or `values` for the range of "
                f"{first_few(bare)}. Add `points = 5`, or search the range with `tuner refine`."
            )
        return counting.grid_size(self)

    def grid(self) -> list[Params]:
        """Every setting of the grid, once, with the last parameter changing fastest."""
        refuse_beyond_limit(self.count(), f"{self.place} expands to", "combinations")
        if settings := self._distinct(Parameter.options):
            return settings
        cause = "`exclude` drops" if self.exclude else "the bounds of the ranges drop"
        raise TunerError(
            f"{self.place}: the grid is empty, since {cause} every combination. "
            "Loosen that, or add values."
        )

    @cached_property
    def size(self) -> float:
        """How many settings a search has at most. It is exact for most small spaces."""
        return counting.search_size(self)

    def settings(self) -> list[Params]:
        """Every setting that a search may try, if the `size` is small."""
        return self._distinct(lambda parameter, values: parameter.options(values, searched=True))

    def first(self, given: Params | None = None) -> Params:
        """An example: the spec's defaults, and otherwise first values or the middles of ranges.

        Values that are `given` are taken as they are, whether the space allows them or not.
        """

        def options(parameter: Parameter, values: Values) -> Iterable[Value]:
            if parameter.values or not (span := parameter.range):
                listed = parameter.options(values)
                return sorted(listed, key=lambda value: not same(value, parameter.default))
            ends = parameter.ends(values) or (span.low, span.high)
            if ends[0] > ends[1]:
                return []
            default: Any = self.baseline.get(parameter.name)
            is_usable = default in span and ends[0] <= default <= ends[1]
            return [span.typed(default) if is_usable else span.at(0.5, ends)]

        cases = [{**case, **(given or {})} for case in self.cases]
        for params in itertools.islice(self._combinations(cases, options), FIRST_POINTS):
            if given or not self.is_excluded(params):
                return params
        return {
            **self.encoding.decode(self.sample(np.random.default_rng(0), 1)[0]),
            **(given or {}),
        }

    def _distinct(self, options: Callable[[Parameter, Values], Iterable[Value]]) -> list[Params]:
        settings: Iterable[Params] = self._combinations(self.cases, options)
        if len(self.cases) > 1:
            settings = {canonical(params): params for params in settings}.values()
        return [it for it in settings if not (self.exclude and self.is_excluded(it))]

    def _combinations(
        self, cases: Iterable[Params], options: Callable[[Parameter, Values], Iterable[Value]]
    ) -> Iterator[Params]:
        pending = [(0, case) for case in cases][::-1]
        while pending:
            depth, params = pending.pop()
            if depth == len(self.parameters):
                yield params
            elif self.is_active(each := self.parameters[depth], params):
                values = [*options(each, self.seen(params))][::-1]
                pending += [(depth + 1, {**params, each.name: value}) for value in values]
            else:
                pending.append((depth + 1, params))

    # Settings as points.

    @cached_property
    def encoding(self) -> Encoding:
        return Encoding(self)

    def sample(self, rng: np.random.Generator, count: int) -> Floats:
        """Random points that are allowed. In a small space, some will be the same."""
        return self._sampler.draw(rng, count)

    @cached_property
    def _sampler(self) -> PointSampler:
        return PointSampler(self, self.encoding)


def refuse_beyond_limit(count: int, subject: str, unit: str) -> None:
    if count > MAX_CELLS:
        amount = f"{count:,}" if count < 10**18 else f"about 10^{math.log10(count):.0f}"
        raise TunerError(
            f"{subject} {amount} {unit}; the limit is {MAX_CELLS:,}. "
            "Use fewer values, or search the space with `tuner refine`."
        )
