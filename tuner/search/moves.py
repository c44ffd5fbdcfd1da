"""Ways to draw new points of a space, without regard to any model."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tuner.search.coding import Coding, Floats

STEP_LENGTHS = 0.01, 0.4  # the shortest and the longest, as shares of an axis
SCALED_SHARE = 0.3  # of steps multiply the distance from the nearer end, as a rate near 0 needs
SCALING = 8  # the length of such a step in log-odds, for each unit of an ordinary one
CHOICE_SHARE = 0.3  # how often a choice changes, relative to a range
RIDGE_STEPS = -0.6, 1  # in units of the difference between two good points


def log_uniform(rng: np.random.Generator, ends: tuple[float, float], count: int) -> Floats:
    return np.exp(rng.uniform(np.log(ends[0]), np.log(ends[1]), count))


@dataclass
class Moves:
    coding: Coding
    rng: np.random.Generator

    def near(self, centres: Floats, count: int) -> Floats:
        """Steps of many lengths, in some or all coordinates, mostly from the first centres."""
        rng, shape = self.rng, (count, centres.shape[1])
        starts = centres[(len(centres) * rng.random(count) ** 1.5).astype(int)]
        anywhere = rng.random(shape)
        length = log_uniform(rng, STEP_LENGTHS, count)[:, None]
        is_ranged = np.array([axis.range is not None for axis in self.coding.axes])
        steps = length * rng.standard_normal(shape)
        scaled = expit(logit(np.clip(starts, 1e-3, 1 - 1e-3)) + SCALING * steps)
        stepped = np.where(rng.random(shape) < SCALED_SHARE, scaled, np.clip(starts + steps, 0, 1))
        moved = np.where(is_ranged & (rng.random(shape) > length / 2), stepped, anywhere)
        share = np.maximum(rng.random((count, 1)), 1.5 / shape[1]) * np.where(
            is_ranged, 1, CHOICE_SHARE
        )
        moved = np.where(rng.random(shape) < share, moved, starts)
        return self.coding.valid(np.where(np.isnan(moved), anywhere, moved))

    def along(self, good: Floats, count: int) -> Floats:
        """Steps by the differences between good points, which follow a ridge."""
        rng = self.rng
        starts, heads, tails = good[rng.integers(len(good), size=(3, count))]
        tails = np.where(rng.random((count, 1)) < 0.5, starts, tails)
        steps = rng.uniform(*RIDGE_STEPS, (count, 1)) * np.nan_to_num(heads - tails)
        steps += STEP_LENGTHS[0] * rng.standard_normal(steps.shape)
        moved = np.clip(starts + steps * [axis.ordered for axis in self.coding.axes], 0, 1)
        return self.coding.valid(np.where(np.isnan(moved), rng.random(moved.shape), moved))
