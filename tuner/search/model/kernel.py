"""The prior over functions of a point: main effects, plus a Matérn-5/2 part for interactions.

Each axis has its own weights in both parts, so that parameters without effect drop out. Main
effects are partly common to all points, and partly particular to each value of a choice: another
operator often wants another temperature.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]

WAVES = np.arange(2, 13)  # cosines that let a main effect have kinks, steps and ripples
PARTICULAR, MATERN, OWN = -3, -2, -1  # the last of the weights


class Features(NamedTuple):
    """Points as the kernel sees them, a row each."""

    places: Floats  # coordinates, with a column for each value of an unordered axis
    effects: Floats  # the basis functions of the main effects
    choices: Floats  # the product of two rows is the share of unordered axes on which they agree


class Kernel:
    """A covariance function. Its `weights` are logarithms of, in this order:

    each axis's relevance (inverse squared length); the variance of each axis's smooth effect; that
    of each rough effect; particular effects' variance relative to common ones'; the variance of
    the Matérn part; the variance of each point by itself.
    """

    def __init__(self, categories: Sequence[int]) -> None:
        """`categories` has the number of values of each unordered axis, and 0 for the others."""
        axes = len(categories)
        widths = [count or 1 for count in categories]
        # For each column of `places`: its axis, that axis's number of values, and its own value.
        self._axis = np.repeat(np.arange(axes), widths)
        self._values = np.repeat(categories, widths)
        self._value = np.concatenate([np.arange(width) for width in widths])
        self._unordered = int(np.count_nonzero(categories))
        curves = self._axis[self._values == 0, None] + np.repeat([axes, 2 * axes], [4, len(WAVES)])
        self._effect_weight = np.append(axes + self._axis[self._values > 0], curves)

        # The weights' own prior is normal. The more axes, the less each is likely to matter.
        of_an_axis = np.array([0.0, -1.3, -4.0]) - np.log(max(axes, 4) / 4)
        self.typical = np.append(np.repeat(of_an_axis, axes), [0.0, -0.5, -5.0])
        self.spread = np.append(np.repeat([1.5, 1.5, 2.0], axes), [1.0, 1.0, 1.5])

    def features(self, points: Floats) -> Features:
        x = points[:, self._axis]
        is_chosen = np.floor(x * self._values) == self._value
        places = np.where(self._values, is_chosen / 2, np.where(np.isnan(x), 0.5, x))
        x, choices = x[:, self._values == 0, None], is_chosen[:, self._values > 0]
        slope, bowl = 1.7 * (2 * x - 1), 3 * (2 * x - 1) ** 2 - 1
        walls = 2 * np.exp(-8 * x), 2 * np.exp(8 * (x - 1))  # a steep rise at either end
        waves = np.cos(np.pi * WAVES * x) * 2 / WAVES
        curves = np.concatenate([slope, bowl, *walls, waves], axis=2).reshape(len(points), -1)
        effects = np.hstack([choices, np.where(np.isnan(curves), 0, curves)])
        return Features(places, effects, choices / np.sqrt(max(self._unordered, 1)))

    def stretched(self, weights: Floats, a: Features) -> Floats:
        return np.asarray(a.places * np.exp(weights[self._axis] / 2))

    def _matern(self, weights: Floats, a: Features, b: Features) -> tuple[Floats, Floats]:
        """The Matérn part, and 6/5 of its rate of decline with the squared distance."""
        left, right = (np.sqrt(5) * self.stretched(weights, it) for it in (a, b))
        squared = cdist(left, right, "sqeuclidean")
        decline = np.sqrt(squared)
        decay = np.exp(weights[MATERN] - decline)
        decline += 1  # in place from here, since these matrices are most of a search's cost
        decline *= decay
        squared *= decay
        squared *= 1 / 3
        squared += decline
        return squared, decline

    def _common(self, weights: Floats, a: Features, b: Features) -> Floats:
        return np.asarray((a.effects * np.exp(weights[self._effect_weight])) @ b.effects.T)

    def _particular(self, weights: Floats, a: Features, b: Features) -> Floats:
        return np.asarray((a.choices * np.exp(weights[PARTICULAR])) @ b.choices.T)

    def between(self, weights: Floats, a: Features, b: Features) -> Floats:
        """Covariances, without each point's variance by itself."""
        effects = self._common(weights, a, b) * (1 + self._particular(weights, a, b))
        return self._matern(weights, a, b)[0] + effects

    def variances(self, weights: Floats, a: Features) -> Floats:
        common = a.effects**2 @ np.exp(weights[self._effect_weight])
        particular = np.exp(weights[PARTICULAR]) * (a.choices**2).sum(1)
        return np.asarray(np.exp(weights[MATERN]) + common * (1 + particular))

    def differentiable(
        self, weights: Floats, a: Features
    ) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The covariance matrix, and the map from a gradient by its entries to one by `weights`."""
        matern, decline = self._matern(weights, a, a)
        common, particular = self._common(weights, a, a), self._particular(weights, a, a)

        def chain(by_entry: Floats) -> Floats:
            pull, by_common = by_entry * decline, by_entry * (1 + particular)
            by_place = 5 / 3 * ((a.places * (pull @ a.places)).sum(0) - pull.sum(1) @ a.places**2)
            by_effect = (a.effects * (by_common @ a.effects)).sum(0)
            gradient = np.zeros(len(weights))
            np.add.at(gradient, self._axis, by_place)
            np.add.at(gradient, self._effect_weight, by_effect)
            gradient[OWN] = np.trace(by_entry)
            gradient *= np.exp(weights)
            gradient[PARTICULAR] = np.vdot(by_entry, common * particular)
            gradient[MATERN] = np.vdot(by_entry, matern)
            return gradient

        own = np.exp(weights[OWN]) * np.eye(len(matern))
        return matern + common * (1 + particular) + own, chain
