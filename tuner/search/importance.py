"""Which parameters matter, by their main effects in the surrogate."""

from collections.abc import Callable

import numpy as np

from tuner.search.coding import Floats, Setting
from tuner.search.optimizer import DRAWS, Optimizer
from tuner.search.result import Importance

STEPS = 7  # values at which a range is tried
BASES, ALL_BASES = 24, 300  # the most of the search's points that one axis, and all, are swept at
EDGE = 0.03  # of a range
CERTAINTY = 0.9  # the model's belief that the best value beats the worst, for it to matter
ORDINARY = 0.85  # the share of the sweeps whose losses count in full
LEAST_SHARE = 0.05  # of all effects, for a parameter to matter


def importance(optimizer: Optimizer, recommended: Setting) -> list[Importance]:
    """A row for each axis that is active in the recommendation, the most important first."""
    coding = optimizer.coding
    if (centre := coding.encode(recommended)) is None:  # the defaults may lie outside the space
        return []
    positions = np.flatnonzero(~np.isnan(centre)).tolist()
    sweeps = [_sweep(optimizer, centre, position) for position in positions]
    losses = [[optimizer.model.loss(group) for group in groups] for groups in sweeps]
    mean_of = _tamed_mean(optimizer, losses)
    effects = [_effect(optimizer, *sweep, mean_of) for sweep in zip(sweeps, losses, strict=True)]
    total = sum(variance for variance, _ in effects) or 1.0
    values = coding.named(recommended)
    rows: list[Importance] = []
    for position, (variance, is_certain) in zip(positions, effects, strict=True):
        axis, coordinate = coding.axes[position], centre[position]
        is_at_edge = axis.range and not EDGE < coordinate < 1 - EDGE
        rows.append(
            Importance(
                parameter=axis.name,
                value=values[axis.name],
                share=variance / total,
                matters=is_certain and variance / total >= LEAST_SHARE,
                edge=("low" if coordinate < 0.5 else "high") if is_at_edge else None,
            )
        )
    return sorted(rows, key=lambda row: -row.share)


def _sweep(optimizer: Optimizer, centre: Floats, position: int) -> list[Floats]:
    """For each of several values of an axis, some of the search's points with that value."""
    axis, points = optimizer.coding.axes[position], optimizer.model.points
    points = np.vstack([centre, points[~np.isnan(points[:, position])]])
    count = np.clip(ALL_BASES // len(centre), 1, BASES)
    bases = points[np.unique(np.linspace(0, len(points) - 1, count, dtype=int))]
    # Whatever another value makes active is set as in the best point that has it.
    known = np.vstack([centre, optimizer.leaders, np.full(len(centre), 0.5)])
    bases = np.where(
        np.isnan(bases), known[np.isnan(known).argmin(0), np.arange(len(centre))], bases
    )
    count, groups = len(axis.choices) or STEPS, []
    for step in range(count):
        bases[:, position] = (step + 0.5) / count
        groups.append(optimizer.coding.valid(bases))
    return [group for group in groups if len(group)]


def _tamed_mean(optimizer: Optimizer, sweeps: list[list[Floats]]) -> Callable[[Floats], Floats]:
    """A mean on a scale that is linear over most of the sweeps' losses: no disaster dominates."""
    least = optimizer.model.loss(optimizer.leaders[:1])
    typical = [np.median(losses) for sweep in sweeps for losses in sweep]
    unit = max(float(np.quantile(typical - least, ORDINARY)), 1.0)
    return lambda losses: np.arcsinh((losses - least) / unit).mean(-1)


def _effect(
    optimizer: Optimizer,
    groups: list[Floats],
    losses: list[Floats],
    mean_of: Callable[[Floats], Floats],
) -> tuple[float, bool]:
    """The variance of the groups' mean losses, and whether the best surely beats the worst."""
    if len(groups) < 2:
        return 0.0, False
    means = np.array([mean_of(each) for each in losses])
    best, worst = groups[means.argmin()], groups[means.argmax()]
    rng = np.random.default_rng(0)
    draws = optimizer.model.draw_losses(np.vstack([best, worst]), np.ones(DRAWS), rng)
    is_worse = mean_of(draws[:, len(best) :]) > mean_of(draws[:, : len(best)])
    return float(means.var()), bool(is_worse.mean() >= CERTAINTY)
