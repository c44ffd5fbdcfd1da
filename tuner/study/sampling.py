"""Random points of a space, also where its rules forbid nearly all of them.

Points are drawn uniformly, and those that break a rule are rejected. If too few are left, the rest
come from random walks that never leave the allowed region. Those start at points which a
min-conflicts search has found: it redraws what a broken rule names until no rule is broken.
"""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.study.axes import Floats
from tuner.study.constraints import Constraints
from tuner.study.encoding import Encoding

LEAST_ALLOWED = 0.03  # of uniform points; below that, walking is cheaper than rejecting
LEAST_DRAWN = 100  # at a time, which is enough to judge that share
SEARCHED = 20_000  # coordinates that the search moves at a time, in at least `LEAST_DRAWN` points
PATIENCE = 150  # steps without progress after which it ends
WALK_STEPS = 30
SHORTEST_STEP = 1e-5  # of a walk, as a share of an axis: the precision of a searched real


class PointSampler:
    def __init__(self, space: Constraints, encoding: Encoding) -> None:
        self._space, self._axes, self._snap = space, encoding.axes, encoding.snap
        self._width = len(encoding.axes)

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        points, drawn = np.empty((0, self._width)), 0
        while LEAST_ALLOWED * drawn <= len(points) < count:
            rows = rng.random((max(count + count // 4, LEAST_DRAWN), self._width))
            uniform, broken = self._snap(rows, spread=True)
            points, drawn = np.vstack([points, uniform[~broken.any(axis=1)]]), drawn + len(rows)
        if len(points) < count:
            starts = rng.choice(self._footholds, count - len(points))
            points = np.vstack([points, self._walk(starts, rng)])
        return points[:count]

    @cached_property
    def _footholds(self) -> Floats:
        """Allowed points. They have their own seed, so a draw does not depend on earlier ones."""
        rng, space = np.random.default_rng(0), self._space
        rows = rng.random((max(SEARCHED // (self._width + 1), LEAST_DRAWN), self._width))
        rows[0] = np.nan  # the defaults
        broken = self._snap(rows)[1]
        at_random, fewest, waited = broken.mean(axis=0), len(space.rules), 0
        while waited < PATIENCE and broken.any(axis=1).mean() > 0.5:
            fresh = rng.random(rows.shape)
            # A narrow region often touches the ends of ranges, so some points try only those.
            fresh[::8], fresh[1::16], fresh[9::16] = np.rint(fresh[::8]), 0, 1
            suspects = broken.astype(np.float32) @ self._involved > 0
            moved = np.where(_some_of(suspects, rng), fresh, rows)
            now_broken = self._snap(moved)[1]
            is_kept = now_broken.sum(axis=1) <= broken.sum(axis=1)
            rows[is_kept], broken[is_kept] = moved[is_kept], now_broken[is_kept]
            least = broken[1:].sum(axis=1).min()
            fewest, waited = least, 0 if least < fewest else waited + 1
        if broken.any(axis=1).all():
            worst = int(np.argmax(broken.mean(axis=0) + at_random))
            raise TunerError(
                f"{space.place}: no allowed setting was found. The tightest rule forbids "
                f"{at_random[worst]:.0%} of random settings: {space.rules[worst].text}. Loosen it, "
                "write it as the bounds of a range, or give `default`s that obey every rule."
            )
        return self._snap(rows[~broken.any(axis=1)])[0]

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
            row[:] = [axis.name in names for axis in self._axes]
        involved[:, : len(space.cases) > 1] = 1
        return involved

    def _walk(self, points: Floats, rng: np.random.Generator) -> Floats:
        is_free = ~self._involved.any(axis=0)
        points = self._snap(np.where(is_free, rng.random(points.shape), points))[0]
        is_ranged = np.array([axis.range is not None for axis in self._axes], bool)
        for _ in range(WALK_STEPS):
            anywhere = rng.random(points.shape)
            lengths = SHORTEST_STEP ** rng.random((len(points), 1))
            near = np.abs(points + lengths * rng.standard_normal(points.shape))
            fresh = np.where(is_ranged & (near <= 1), near, anywhere)
            is_moved = _some_of(np.broadcast_to(~is_free, points.shape), rng) | np.isnan(points)
            moved, broken = self._snap(np.where(is_moved, fresh, points))
            points = np.where(broken.any(axis=1, keepdims=True), points, moved)
        return points


def _some_of(marked: NDArray[np.bool_], rng: np.random.Generator) -> NDArray[np.bool_]:
    """A random part of each row's marks: as likely about one as about ten, or all."""
    shares = np.maximum(marked.sum(axis=1, keepdims=True), 1) ** -rng.random((len(marked), 1))
    return marked & (rng.random(marked.shape) < shares)  # type: ignore[no-any-return]
