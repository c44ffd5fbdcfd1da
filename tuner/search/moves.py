"""Ways to draw new points of a space, without regard to any model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tuner.core.errors import TunerError
from tuner.search.coding import Coding, Floats


@dataclass
class Moves:
    coding: Coding
    rng: np.random.Generator

    def anywhere(self, count: int) -> Floats:
        """A Latin hypercube; fewer points if some coincide or are excluded."""
        for size in (count, 100 * count, 10_000):
            strata = self.rng.permuted(np.tile(np.arange(size), (len(self.coding.axes), 1)), axis=1)
            points = self.coding.valid((strata.T + self.rng.random(strata.T.shape)) / size)
            if len(points):
                return points[:count]
        raise TunerError("`exclude` leaves nothing to tune. Remove an exclusion or add values.")

    def near(self, centres: Floats, count: int) -> Floats:
        """Steps of many lengths, in some or all coordinates, mostly from the first centres."""
        rng, shape = self.rng, (count, centres.shape[1])
        starts = centres[(len(centres) * rng.random(count) ** 1.5).astype(int)]
        anywhere = rng.random(shape)
        length = np.exp(rng.uniform(np.log(0.01), np.log(0.4), (count, 1)))
        is_ranged = np.array([axis.range is not None for axis in self.coding.axes])
        steps = length * rng.standard_normal(shape)
        # Some steps multiply the distance from the nearer end, as a rate near 0 needs.
        scaled = expit(logit(np.clip(starts, 1e-3, 1 - 1e-3)) + 8 * steps)
        stepped = np.where(rng.random(shape) < 0.3, scaled, np.clip(starts + steps, 0, 1))
        moved = np.where(is_ranged & (rng.random(shape) > length / 2), stepped, anywhere)
        share = np.maximum(rng.random((count, 1)), 1.5 / shape[1]) * np.where(is_ranged, 1, 0.3)
        moved = np.where(rng.random(shape) < share, moved, starts)
        return self.coding.valid(np.where(np.isnan(moved), anywhere, moved))

    def along(self, good: Floats, count: int) -> Floats:
        """Steps by the differences between good points, which follow a ridge."""
        rng = self.rng
        starts, heads, tails = good[rng.integers(len(good), size=(3, count))]
        tails = np.where(rng.random((count, 1)) < 0.5, starts, tails)
        steps = rng.uniform(-0.6, 1, (count, 1)) * np.nan_to_num(heads - tails)
        steps += 0.01 * rng.standard_normal(steps.shape)
        moved = np.clip(starts + steps * [axis.ordered for axis in self.coding.axes], 0, 1)
        return self.coding.valid(np.where(np.isnan(moved), rng.random(moved.shape), moved))
