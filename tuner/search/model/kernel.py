"""The prior over functions of a point: main effects, plus Matérn parts for interactions.

Each axis has its own weights in both, so that parameters without effect drop out. Main effects are
partly common to all points, and partly particular to each value of a choice: another operator often
wants another temperature. Distances also count along one slanted direction, across a ridge such as
the one on which a hotter start makes up for faster cooling.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tuner.core.arrays import Floats as Floats
from tuner.study.axes import Range

WAVES = np.arange(2, 13)  # cosines that let a main effect have kinks, steps and ripples
WALLS = np.array([8, 40, 200, 1000])  # decay rates from an end, where 0.003 or 0.999 may be best
DIVISORS = np.array([2, 3, 4, 8])  # of a whole number, which matter to sizes of blocks and teams
PARTICULAR, BROAD, FINE, OWN = -4, -3, -2, -1  # the last of the weights


class Features(NamedTuple):
    """Points as the kernel sees them, a row each."""

    places: Floats  # coordinates, with a column for each value of an unordered axis
    effects: Floats  # the basis functions of the main effects
    choices: Floats  # the product of two rows is the share of unordered axes on which they agree


class Kernel:
    """A covariance function. Its `weights` are, in this order, the logarithms of

    - each axis's relevance (inverse squared length), and the variances of each axis's smooth
      effect, of its rough effect, of its effect close to the ends, and of its divisors' effect;
    - the slanted direction's part in each ordered axis (an arsinh, since it has a sign);
    - particular effects' variance relative to common ones'; the variances of the broad Matérn
      part, of the fine one, and of each point by itself.
    """

    def __init__(self, categories: Sequence[int], integers: Mapping[int, Range]) -> None:
        """`categories` has the number of values of each unordered axis, and 0 for the others.

        `integers` has the ranges of whole numbers, by axis.
        """
        axes, self._integers = len(categories), integers
        widths = [count or 1 for count in categories]
        # For each column of `places`: its axis, that axis's number of values, and its own value.
        self._axis = np.repeat(np.arange(axes), widths)
        self._values = np.repeat(categories, widths)
        self._value = np.concatenate([np.arange(width) for width in widths])
        self._is_ordered = self._values == 0
        self._unordered = int(np.count_nonzero(categories))
        kinds = np.repeat([1, 2, 3], [2, len(WAVES), 2 * len(WALLS)])
        curves = self._axis[self._is_ordered, None] + axes * kinds
        divisors = np.repeat(np.array([*integers], int), len(DIVISORS)) + 4 * axes
        of_choices = axes + self._axis[~self._is_ordered]
        self._effect_weight = np.concatenate([of_choices, curves.ravel(), divisors])
        self.slant = slice(5 * axes, PARTICULAR)

        # The weights' own prior is normal. The more axes, the less each is likely to matter.
        crowding = max(axes / 4, 1)
        kinds_of_weight = [(0.0, 1.8), (-1.0, 1.8), (-4.0, 2.4), (-3.5, 2.4), (-4.5, 2.4)]
        of_an_axis = kinds_of_weight - np.log([crowding, 1])
        of_a_slant = np.tile([0.0, 1.3 / crowding**0.25], (axes - self._unordered, 1))
        of_the_last = [(0.0, 1.2), (-0.5, 1.3), (-3.5, 1.5), (-5.0, 1.8)]
        priors = np.vstack([np.repeat(of_an_axis, axes, axis=0), of_a_slant, of_the_last])
        self.typical, self.spread = priors.T

    def features(self, points: Floats) -> Features:
        x = points[:, self._axis]
        is_chosen = np.floor(x * self._values) == self._value
        places = np.where(self._values, is_chosen / 2, np.where(np.isnan(x), 0.5, x))
        x, choices = x[:, self._is_ordered, None], is_chosen[:, ~self._is_ordered]
        slope, bowl = 1.7 * (2 * x - 1), 3 * (2 * x - 1) ** 2 - 1
        waves = np.cos(np.pi * WAVES * x) * 2 / WAVES
        walls = (np.exp(-np.minimum(WALLS * gap, 40)) for gap in (x, 1 - x))
        curves = np.concatenate([slope, bowl, waves, *walls], axis=2).reshape(len(points), -1)
        divides = [
            np.rint(span.value(points[:, [axis]])) % DIVISORS == 0
            for axis, span in self._integers.items()
        ]
        effects = np.hstack([choices, np.where(np.isnan(curves), 0, curves), *divides])
        return Features(places, effects, choices / np.sqrt(max(self._unordered, 1)))

    def stretched(self, weights: Floats, a: Features) -> Floats:
        """Places in units of the kernel's lengths, with the slanted direction as a last column."""
        across = a.places[:, self._is_ordered] @ np.sinh(weights[self.slant])
        return np.column_stack([a.places * np.exp(weights[self._axis] / 2), across])

    def _distances(self, weights: Floats, a: Features, b: Features) -> Floats:
        return _distances(*(np.sqrt(5) * self.stretched(weights, it) for it in (a, b)))

    def _common(self, weights: Floats, a: Features, b: Features) -> Floats:
        return np.asarray((a.effects * np.exp(weights[self._effect_weight])) @ b.effects.T)

    def _particular(self, weights: Floats, a: Features, b: Features) -> Floats:
        return np.asarray((a.choices * np.exp(weights[PARTICULAR])) @ b.choices.T)

    def between(self, weights: Floats, a: Features, b: Features) -> Floats:
        """Covariances, without each point's variance by itself."""
        total = self._common(weights, a, b)
        if self._unordered:
            total *= 1 + self._particular(weights, a, b)
        for part in _materns(weights, self._distances(weights, a, b)):
            total += part
        return total

    def variances(self, weights: Floats, a: Features) -> Floats:
        common = a.effects**2 @ np.exp(weights[self._effect_weight])
        particular = np.exp(weights[PARTICULAR]) * (a.choices**2).sum(1)
        return np.asarray(np.exp(weights[[BROAD, FINE]]).sum() + common * (1 + particular))

    def differentiable(
        self, weights: Floats, a: Features
    ) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The covariance matrix, and the map from a gradient by its entries to one by `weights`."""
        r = self._distances(weights, a, a)
        broad, fine = _materns(weights, r)
        common, particular = self._common(weights, a, a), self._particular(weights, a, a)

        def chain(by_entry: Floats) -> Floats:
            # Twice the rate at which both parts decline with the squared distance.
            decline = 5 * broad * (1 + r) / (3 + r * (3 + r)) + 80 * fine / (1 + 4 * r)
            pull, by_common = by_entry * decline, by_entry * (1 + particular)
            by_place = pull @ a.places - pull.sum(1)[:, None] * a.places
            by_effect = (a.effects * (by_common @ a.effects)).sum(0)
            by_slant = 2 * self.stretched(weights, a)[:, -1] @ by_place[:, self._is_ordered]
            gradient = np.zeros(len(weights))
            np.add.at(gradient, self._axis, (a.places * by_place).sum(0))
            np.add.at(gradient, self._effect_weight, by_effect)
            gradient[OWN] = np.trace(by_entry)
            gradient *= np.exp(weights)
            gradient[self.slant] = by_slant * np.cosh(weights[self.slant])
            gradient[PARTICULAR] = np.vdot(by_entry, common * particular)
            gradient[[BROAD, FINE]] = np.vdot(by_entry, broad), np.vdot(by_entry, fine)
            return gradient

        own = np.exp(weights[OWN]) * np.eye(len(r))
        return broad + fine + common * (1 + particular) + own, chain


def _distances(left: Floats, right: Floats) -> Floats:
    """Distances by one matrix product, which takes less than half the time of scipy's `cdist`."""
    left = np.column_stack([-2 * left, (left**2).sum(1), np.ones(len(left))])
    right = np.column_stack([right, np.ones(len(right)), (right**2).sum(1)])
    squared = left @ right.T
    return np.asarray(
        np.sqrt(np.abs(squared, out=squared), out=squared)
    )  # rounding may dip below 0


def _materns(weights: Floats, r: Floats) -> tuple[Floats, Floats]:
    """The broad part, (1 + r + r²/3) e^-r, and the fine one, (1 + 4r) e^-4r, with their variances.

    The arithmetic is in place, since these matrices are most of a search's cost.
    """
    decay = np.exp(-r)
    broad, fine = r + 3, r + 1 / 4
    broad *= r
    broad += 3
    broad *= decay
    broad *= np.exp(weights[BROAD]) / 3
    decay *= decay
    decay *= decay
    fine *= decay
    fine *= 4 * np.exp(weights[FINE])
    return broad, fine
