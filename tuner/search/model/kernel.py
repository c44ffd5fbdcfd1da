"""The prior over functions of a point: main effects, plus a Matérn-5/2 part for interactions.

Each axis has its own weights in both parts, so that parameters without effect drop out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]

TYP = [0.0, -1.0, -3.5]
MAT = -0.5
WAVES = np.arange(2, 13)  # cosines that let a main effect have kinks, steps and ripples


class Features(NamedTuple):
    """Points as the kernel sees them, a row each."""

    places: Floats  # coordinates, with a column for each choice of an unordered axis
    effects: Floats  # the basis functions of the main effects


class Kernel:
    """A covariance function. Its `weights` are logarithms of, in this order:

    a relevance (inverse squared length) for each axis; a variance for each axis's smooth effect,
    and for its rough one; the variance of the Matérn part; the variance of each point by itself.
    """

    def __init__(self, categories: Sequence[int]) -> None:
        """`categories` has the number of choices of each unordered axis, and 0 for the others."""
        axes = len(categories)
        widths = [count or 1 for count in categories]
        # For each column of `places`: its axis, that axis's number of choices, and its own choice.
        self._place_weight = np.repeat(np.arange(axes), widths)
        self._choices = np.repeat(categories, widths)
        self._choice = np.concatenate([np.arange(width) for width in widths])
        ordered = self._place_weight[self._choices == 0, None]
        curves = ordered + np.repeat([axes, 2 * axes], [2, len(WAVES)])
        self._effect_weight = np.append(axes + self._place_weight[self._choices > 0], curves)
        sharing = -np.log(max(axes, 4) / 4)  # the more axes, the less each is likely to matter
        self.typical = np.concatenate([np.repeat(np.array(TYP) + sharing, axes), [MAT, -5.0]])
        self.spread = np.concatenate([np.repeat([1.5, 1.5, 1.5], axes), [1.0, 1.5]])

    def features(self, points: Floats) -> Features:
        x = points[:, self._place_weight]
        is_chosen = np.floor(x * self._choices) == self._choice
        places = np.where(self._choices, is_chosen / 2, np.where(np.isnan(x), 0.5, x))
        x = x[:, self._choices == 0, None]
        centred, waves = 2 * x - 1, np.cos(np.pi * WAVES * x) * 2 / WAVES
        curves = np.concatenate([1.7 * centred, 3 * centred**2 - 1, waves], axis=2)
        curves[np.isnan(curves)] = 0
        effects = np.hstack([is_chosen[:, self._choices > 0], curves.reshape(len(points), -1)])
        return Features(places, effects)

    def _matern(self, weights: Floats, a: Features, b: Features) -> tuple[Floats, Floats]:
        """The Matérn part, and 6/5 of its rate of decline with the squared distance."""
        stretch = np.sqrt(5 * np.exp(weights[self._place_weight]))
        squared = cdist(a.places * stretch, b.places * stretch, "sqeuclidean")
        decline = np.sqrt(squared)
        decay = np.exp(weights[-2] - decline)
        decline += 1  # in place from here, since these matrices are most of a search's cost
        decline *= decay
        squared *= decay
        squared *= 1 / 3
        squared += decline
        return squared, decline

    def _additive(self, weights: Floats, a: Features, b: Features) -> Floats:
        return (a.effects * np.exp(weights[self._effect_weight])) @ b.effects.T

    def between(self, weights: Floats, a: Features, b: Features) -> Floats:
        """Covariances, without each point's variance by itself."""
        return self._matern(weights, a, b)[0] + self._additive(weights, a, b)

    def variances(self, weights: Floats, a: Features) -> Floats:
        return np.asarray(np.exp(weights[-2]) + a.effects**2 @ np.exp(weights[self._effect_weight]))

    def differentiable(
        self, weights: Floats, a: Features
    ) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The covariance matrix, and the map from a gradient by its entries to one by `weights`."""
        matern, slope = self._matern(weights, a, a)

        def chain(by_entry: Floats) -> Floats:
            pull = by_entry * slope
            by_place = 5 / 3 * ((a.places * (pull @ a.places)).sum(0) - pull.sum(1) @ a.places**2)
            by_effect = (a.effects * (by_entry @ a.effects)).sum(0)
            gradient = np.bincount(self._place_weight, by_place, len(weights))
            gradient += np.bincount(self._effect_weight, by_effect, len(weights))
            gradient[-1] = np.trace(by_entry)
            gradient *= np.exp(weights)
            gradient[-2] = np.vdot(by_entry, matern)
            return np.asarray(gradient, dtype=float)

        own = np.exp(weights[-1]) * np.eye(len(matern))
        return matern + self._additive(weights, a, a) + own, chain
