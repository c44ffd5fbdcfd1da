"""Parameters as the factors of an experiment: which level each configuration has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tuner.analysis.arrays import Floats, Ints
from tuner.analysis.parameters import ObservedParameter
from tuner.core.results import Value

INACTIVE = -1
MOST_LEVELS_IN_ALL = 300
MOST_GROUPS = 12


@dataclass(frozen=True, eq=False)
class Factor:
    """A parameter, or several that only ever change together."""

    parameters: tuple[ObservedParameter, ...]
    codes: Ints  # each configuration's level, or INACTIVE
    levels: int

    @property
    def name(self) -> str:
        return ", ".join(parameter.name for parameter in self.parameters)

    def ranges_at(self, level: int) -> list[tuple[Value, Value]]:
        """Each parameter's first and last value at a level; they differ if it is a group."""
        chosen = [(it.values, it.index[self.codes == level]) for it in self.parameters]
        return [(values[index.min()], values[index.max()]) for values, index in chosen]

    def grouped(self, most: int) -> Factor:
        """The factor with neighbouring levels joined until at most `most` are left."""
        size = math.ceil(self.levels / most)
        codes = np.where(self.codes == INACTIVE, INACTIVE, self.codes // size)
        return Factor(self.parameters, codes, math.ceil(self.levels / size))

    def determines(self, other: Factor) -> bool:
        """Whether a configuration's level of this factor gives away its level of the other."""
        partner = np.empty(self.levels + 1, np.int64)  # the last entry serves INACTIVE
        partner[self.codes] = other.codes
        return np.array_equal(partner[self.codes], other.codes)

    def contrasts(self) -> Floats:
        """A centred indicator column for each level but the first; zero where inactive."""
        active = self.codes != INACTIVE
        indicators = self.codes[:, None] == np.arange(1, self.levels)
        return np.where(active[:, None], indicators - indicators[active].mean(axis=0), 0.0)


def factors_of(parameters: Sequence[ObservedParameter]) -> list[Factor]:
    """The factors behind the parameters of one heuristic."""
    factors: list[Factor] = []
    varied = [parameter for parameter in parameters if parameter.varies]
    for factor in (_factor(it).grouped(max(2, MOST_LEVELS_IN_ALL // len(varied))) for it in varied):
        for position, earlier in enumerate(factors):
            if _inseparable(earlier, factor):
                joined = earlier.parameters + factor.parameters
                factors[position] = replace(earlier, parameters=joined)
                break
        else:
            factors.append(factor)
    return factors


def _factor(parameter: ObservedParameter) -> Factor:
    factor = Factor((parameter,), parameter.index, len(parameter.values))
    configurations = len(parameter.members)
    # Values that were sampled rather than gridded hardly repeat, so only groups can be compared.
    if factor.levels > max(MOST_GROUPS, 0.75 * configurations):
        return factor.grouped(int(np.clip(configurations // 16, 2, MOST_GROUPS)))
    return factor


def _inseparable(first: Factor, second: Factor) -> bool:
    same_activity = np.array_equal(first.codes == INACTIVE, second.codes == INACTIVE)
    return same_activity and first.determines(second) and second.determines(first)
