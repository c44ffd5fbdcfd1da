"""Stopping at once when a study's first runs all crash."""

import json
import random
from collections import Counter
from collections.abc import Sequence

from tuner.core.words import MOST_IN_FULL, counted
from tuner.execution.errors import AllCrashed
from tuner.study.model import Cell

FIRST_RUNS = 12


def spread(cells: Sequence[Cell], runs: Sequence[int]) -> list[int]:
    """Positions of the cells whose runs go first, given how many each needs; they may repeat.

    They come from every heuristic and from all over the grid, so that one corner of it which
    crashes does not stop the study.
    """
    order = random.Random(0).sample(range(len(cells)), len(cells))
    seen: Counter[str] = Counter()
    turn = {}
    for position in order:
        turn[position] = seen[cells[position].heuristic.label]
        seen[cells[position].heuristic.label] += 1
    count = max(FIRST_RUNS, len(seen))
    chosen = sorted(order, key=turn.__getitem__)[:count]
    return [each for lap in range(count) for each in chosen if lap < runs[each]][:count]


def describe(cell: Cell) -> str:
    """A long configuration is given by its differences from the defaults."""
    is_long = len(cell.params) > MOST_IN_FULL
    shown = cell.heuristic.space.changed(cell.params) if is_long else cell.params
    words = [f"{name}={json.dumps(value)}" for name, value in shown.items()]
    if len(shown) < len(cell.params):
        words.append(f"{'the rest' if shown else 'all'} at their defaults")
    params = ", ".join(words)
    is_blank = cell.problem.outline is None and not cell.problem.params
    name = f"{cell.heuristic.label}({params})" if params else cell.heuristic.label
    return f"{name}{'' if is_blank else f' on {cell.problem.label}'}"


def all_crashed(count: int, cell: Cell, message: str) -> AllCrashed:
    return AllCrashed(
        f"Stopped: every run so far has crashed ({counted(count, 'run')}). "
        f"For instance, {describe(cell)}:\n\n{message}\n\n"
        "Fix the cause and run the study again. If crashes are expected, `tuner grid` takes "
        "--keep-going."
    )
