"""The improvements of each run in a .dat file."""

import math
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tuner.core.outcome import IMPROVEMENT
from tuner.core.text import error_at, lines_of, quoted, read_text
from tuner.formats.ioh.schema import Best

Logged = list[tuple[int, float]]  # evaluation and value, for the evaluations that were logged

_ROUNDING = 1e-10  # a .dat file has ten decimals; the JSON file has them all


def logged_runs(path: Path) -> list[Logged]:
    """Each run starts with a line of column names. ioh writes None for an infinite value."""
    runs: list[Logged] = []
    width = value_column = 0
    for number, line in enumerate(lines_of(read_text(path)), 1):
        words = line.split()
        if words[:1] == ["evaluations"] and "raw_y" in words:
            runs.append([])
            width, value_column = len(words), words.index("raw_y")
        elif words and not runs:
            raise error_at(path, number, f"expected 'evaluations raw_y', not {quoted(line)}.")
        elif words:
            try:
                evaluation, value = int(words[0]), float(words[value_column].replace("None", "nan"))
                valid = len(words) >= width and 0 < evaluation < 2**63
            except (ValueError, IndexError):
                valid = False
            if not valid:
                message = f"expected {width} numbers, not {quoted(line)}. Is the file cut short?"
                raise error_at(path, number, message)
            if runs[-1] and evaluation < runs[-1][-1][0]:
                message = f"evaluation {evaluation} follows a later one. Is a header line missing?"
                raise error_at(path, number, message)
            runs[-1].append((evaluation, value))
    return runs


def improvements(logged: Logged, best: Best, sign: float) -> NDArray[np.void]:
    """The last row is a run's last evaluation, not its best, so only improvements are kept.

    The JSON file's best is exact and may not have been logged. It is used unless the log
    contradicts it, as where it is on another scale.
    """
    logged = [row for row in logged if not math.isnan(row[1])]
    rounded = dict(logged).get(best.evals, best.y)
    if best.evals and math.isclose(rounded, best.y, abs_tol=_ROUNDING):
        logged = [row for row in logged if row[0] < best.evals and sign * row[1] > sign * best.y]
        logged.append((best.evals, best.y))
    rows = np.array(logged, IMPROVEMENT)
    record = np.fmin.accumulate(np.concatenate([[np.inf], sign * rows["value"]]))
    improved: NDArray[np.void] = rows[record[1:] < record[:-1]]
    return improved
