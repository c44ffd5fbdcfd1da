"""How often each value of a parameter occurs among the effective configurations."""

from typing import NamedTuple

import numpy as np

from tuner.analysis.arrays import Bools, Ints, divide
from tuner.analysis.parameters import ObservedParameter
from tuner.core.results import Value

PERMUTATIONS = 4999


class Impact(NamedTuple):
    heuristic: str
    parameter: str
    value: Value
    configurations: int  # that have this value
    times_present: int  # effective ones that have it
    impact_ratio: float  # their share of all effective configurations
    lift: float  # P(effective | value) / P(effective | heuristic)
    p_value: float  # the parameter's, the same for each of its values


def impact_of(parameter: ObservedParameter, effective: Bools) -> list[Impact]:
    """A row for each value. `effective` has an entry for every configuration of the study."""
    chosen, active = effective[parameter.members], parameter.index >= 0
    offered = np.bincount(parameter.index[active], minlength=len(parameter.values))
    present = np.bincount(parameter.index[active & chosen], minlength=len(parameter.values))
    ratio = divide(present, effective.sum())
    lift = divide(present / offered, chosen.mean())
    p_value = permutation_p_value(parameter.levels[active], chosen[active])
    columns = (array.tolist() for array in (offered, present, ratio, lift))
    return [
        Impact._make((parameter.heuristic, parameter.name, *row, p_value))
        for row in zip(parameter.values, *columns, strict=True)
    ]


def permutation_p_value(levels: Ints, effective: Bools) -> float:
    """How often shuffled labels spread the effective ones as unevenly over the levels.

    Unevenness is Pearson's chi-square. The counts after a shuffle are hypergeometric, so they are
    drawn directly, from a fixed seed. NaN if nothing is effective.
    """
    if not effective.any():
        return np.nan
    offered = np.bincount(levels)
    observed = np.bincount(levels[effective], minlength=len(offered))
    if offered.max() == 1:  # every shuffle looks the same
        return 1.0
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(
        offered, int(effective.sum()), size=PERMUTATIONS
    )
    weights = divide(1, offered, otherwise=0)
    as_uneven = shuffled**2 @ weights >= observed**2 @ weights * (1 - 1e-12)
    return (1 + int(as_uneven.sum())) / (1 + PERMUTATIONS)
