"""What one run leaves behind: raw facts, from which every measure is computed later."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Status = Literal["ok", "crashed", "timeout", "memout"]

# An improvement of the best value so far; the first evaluation is number 1.
IMPROVEMENT = np.dtype([("evaluation", "<i8"), ("value", "<f8")])

# One period of a dynamic run.
PERIOD = np.dtype(
    [
        ("evaluations", "<i8"),
        ("hit", "<i8"),  # evaluations from the change until the target was met; 0 if never
        ("best", "<f8"),  # NaN if nothing was evaluated
        ("best_sum", "<f8"),  # of the best since the change, summed over the evaluations
        ("generations", "<i8"),
        ("bog_sum", "<f8"),  # of the population's best, summed over the generations
    ]
)


class Details(NamedTuple):
    """The arrays of one run, with the user's sign. They are loaded only when asked for."""

    solution: NDArray[Any] | None = None  # int64 or float64
    trace: NDArray[np.void] | None = None  # IMPROVEMENT; static problems only
    periods: NDArray[np.void] | None = None  # PERIOD; dynamic problems only
    # The population's best at equally many ticks in each period of the problem's clock.
    curve: NDArray[np.float64] | None = None
    optima: NDArray[np.float64] | None = None  # of each period, where the optimum moves


class Use(NamedTuple):
    """A file that a worker was seen to use for a heuristic on a problem, given by their labels."""

    heuristic: str
    problem: str
    file: str  # relative to the study's folder
    how: Literal["read", "imported", "written"]
    modified: int = 0  # the file's mtime then, in nanoseconds


class Outcome(NamedTuple):
    """One run. A field is None where the run did not report it."""

    status: Status
    success: bool | None = None  # None without a target; if dynamic, met in any period
    evaluations: int | None = None
    best: float | None = None  # with the user's sign
    seconds: float = 0.0
    details: Details = Details()
    extras: dict[str, float] | None = None  # further numbers from a `call` or `command`
    message: str | None = None  # why it crashed
    cpu_seconds: float | None = None  # of the run and the processes that it started
    uses: tuple[Use, ...] = ()  # those that are new; they are not stored with the run
