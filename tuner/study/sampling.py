"""Random points of a space, also where its rules forbid nearly all of them.

Points are drawn uniformly, and those that break a rule are rejected. If too few are left, the rest
come from random walks that never leave the allowed region. Those start at points which a
min-conflicts search has found: it redraws what a broken rule names until no rule is broken.
"""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.study.axes import Floats

if TYPE_CHECKING:
    from tuner.study.space import Space

REJECTION_ROUNDS = 4  # each draws four times as many as the last: enough if 2% are allowed
MOST_DRAWN = 2_000_000  # coordinates in one round
SEARCHERS, SEARCH_STEPS = 256, 600
WALK_STEPS = 30
SHORTEST_STEP = 1e-5  # of a walk, as a share of an axis: the precision of a searched real


class Sampler:
    def __init__(self, space: Space) -> None:
        self._space, self._width = space, len(space.encoding.axes)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        points = np.empty((0, self._width))
        for attempt in range(REJECTION_ROUNDS):
            if len(points) < count:
                size = max(count, min(count * 4**attempt, MOST_DRAWN // (self._width + 1)))
                drawn, broken = self._space.encoding.snap(
                    rng.random((size, self._width)), spread=True
                )
                points = np.vstack([points, drawn[~broken.any(axis=1)]])
        if len(points) < count:
            starts = rng.choice(self._footholds, count - len(points))
            points = np.vstack([points, self._walk(starts, rng)])
        return points[:count]

    @cached_property
    def _footholds(self) -> Floats:
        """Allowed points. They have their own seed, so a draw does not depend on earlier ones."""
        rng, space = np.random.default_rng(0), self._space
        rows = rng.random((SEARCHERS, self._width))
        rows[0] = np.nan  # the defaults
        broken = space.encoding.snap(rows)[1]
        at_random = broken.mean(axis=0)
        for _ in range(SEARCH_STEPS if self._width else 0):
            if (~broken.any(axis=1)).mean() > 0.5:
                break
            # A narrow region often touches an end of a range, so half of the draws are ends.
            fresh = np.clip(rng.uniform(-0.5, 1.5, rows.shape), 0, 1)
            fresh[rng.random(len(rows)) < 0.05] = rng.integers(2)
            suspects = broken.astype(np.float32) @ self._involved > 0
            moved = np.where(_some_of(suspects, rng), fresh, rows)
            now_broken = space.encoding.snap(moved)[1]
            is_kept = now_broken.sum(axis=1) <= broken.sum(axis=1)
            rows[is_kept], broken[is_kept] = moved[is_kept], now_broken[is_kept]
        if broken.any(axis=1).all():
            worst = int(np.argmax(broken.mean(axis=0) + at_random))
            raise TunerError(
                f"{space.place}: no allowed setting was found. The tightest rule forbids "
                f"{at_random[worst]:.0%} of random settings: {space.rules[worst].text}. Loosen it, "
                "write it as the bounds of a range, or give `default`s that obey every rule."
            )
        return space.encoding.snap(rows[~broken.any(axis=1)])[0]

    @cached_property
    def _involved(self) -> NDArray[np.float32]:
        """For each rule and axis, 1 if the rule names it or something that depends on it."""
        space = self._space
        involved = np.zeros((len(space.rules), self._width), np.float32)
        for row, (_, named) in zip(involved, space.rules, strict=True):
            names = set(named)
            for parameter in reversed(space.parameters):
                if parameter.name in names:
                    names.update(parameter.needs)
            row[:] = [axis.name in names for axis in space.encoding.axes]
        involved[:, : len(space.cases) > 1] = 1
        return involved

    def _walk(self, points: Floats, rng: np.random.Generator) -> Floats:
        is_free = ~self._involved.any(axis=0)
        points = self._space.encoding.snap(np.where(is_free, rng.random(points.shape), points))[0]
        is_ranged = np.array([axis.range is not None for axis in self._space.encoding.axes], bool)
        for _ in range(WALK_STEPS):
            anywhere = rng.random(points.shape)
            lengths = SHORTEST_STEP ** rng.random((len(points), 1))
            near = np.abs(points + lengths * rng.standard_normal(points.shape))
            fresh = np.where(is_ranged & (near <= 1), near, anywhere)
            is_moved = _some_of(np.broadcast_to(~is_free, points.shape), rng) | np.isnan(points)
            moved, broken = self._space.encoding.snap(np.where(is_moved, fresh, points))
            points = np.where(broken.any(axis=1, keepdims=True), points, moved)
        return points


def _some_of(marked: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random part of each row's marks: as likely about one as about ten, or all."""
    shares = np.maximum(marked.sum(axis=1, keepdims=True), 1) ** -rng.random((len(marked), 1))
    return marked & (rng.random(marked.shape) < shares)  # type: ignore[no-any-return]
