"""Which parameters matter near the recommendation, by the surrogate."""

from typing import Any

import numpy as np

from tuner.search.coding import Floats, Setting
from tuner.search.guide import Guide

STEPS = 11
DRAWS = 200
EDGE = 0.03  # of a range
LEAST_SHARE = 0.04  # of all effects, for a parameter to matter


def importance(guide: Guide, recommended: Setting) -> list[dict[str, Any]]:
    """For each active axis, how much is lost on average by moving it alone; the largest first."""
    coding, rng = guide.coding, np.random.default_rng(0)
    centre = coding.encode(recommended)
    assert centre is not None
    values = coding.named(recommended)
    rows: list[dict[str, Any]] = []
    for position in np.flatnonzero(~np.isnan(centre)).tolist():
        axis, coordinate = coding.axes[position], centre[position]
        losses = guide.model.draw_losses(_line(guide, centre, position), DRAWS, rng)
        rises = np.arcsinh(losses[:, 1:] - losses[:, :1])  # so that one disaster does not dominate
        is_at_edge = axis.range and not EDGE < coordinate < 1 - EDGE
        rows.append(
            {
                "parameter": axis.name,
                "value": values[axis.name],
                "share": max(float(rises.mean()), 0.0) if rises.size else 0.0,
                "matters": bool(rises.size and (rises > 0).mean(0).max() > 0.99),
                "edge": ("low" if coordinate < 0.5 else "high") if is_at_edge else None,
            }
        )
    total = sum(row["share"] for row in rows) or 1.0
    for row in rows:
        row["share"] /= total
        row["matters"] &= row["share"] >= LEAST_SHARE
    return sorted(rows, key=lambda row: -row["share"])


def _line(guide: Guide, centre: Floats, position: int) -> Floats:
    """The centre, then points that differ from it along one axis."""
    axis = guide.coding.axes[position]
    steps = np.linspace(0, 1, STEPS if axis.ordered else len(axis.choices))
    # Whatever a move makes active takes its value from the best point that has one.
    known = np.vstack([centre, guide.leaders, np.full(len(centre), 0.5)])
    filled = known[np.isnan(known).argmin(0), np.arange(len(centre))]
    line = np.tile(filled, (len(steps), 1))
    line[:, position] = steps
    line = guide.coding.valid(line)
    return np.vstack([centre, line[line[:, position] != centre[position]]])
