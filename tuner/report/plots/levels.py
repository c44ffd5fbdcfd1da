"""A parameter's values along an axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from tuner.analysis.factors import Factor
from tuner.core.results import Value
from tuner.report.plots.parts import wrapped
from tuner.report.sections.interactions import level_text
from tuner.report.wording import value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def brief(values: Sequence[Value]) -> Callable[[Value], str]:
    """Writes these values with three digits, if that still tells them apart."""

    def rounded(value: Value) -> str:
        return value_text(float(f"{value:.3g}") if isinstance(value, float) else value)

    return rounded if len(set(map(rounded, values))) == len(values) else value_text


def level_texts(factor: Factor) -> list[str]:
    show = brief(factor.parameters[0].values)
    return [level_text(factor, level, show) for level in range(factor.levels)]


def level_ticks(axes: Axes, levels: Sequence[str], room: int) -> None:
    """Name a parameter's values along an x axis that is `room` characters wide."""
    step = math.ceil(3 * len(levels) / room)
    labels = [wrapped(level, 22, 1) for level in levels[::step]]
    crowded = (max(map(len, labels)) + 1) * len(labels) > room
    slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(0, len(levels), step), labels, **(slant if crowded else {}))
