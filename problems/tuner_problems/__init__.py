"""The built-in problems. Each is a function from its parameters to a `Problem`."""

from tuner.core.builtin import Builtin
from tuner_problems import (
    bbob,
    changing_knapsack,
    gmpb,
    grid_tsp,
    knapsack,
    moving_peaks,
    onemax,
    tsp,
)

PROBLEMS = {
    "grid_tsp": Builtin(grid_tsp.grid_tsp, revision=1),
    "tsp": Builtin(tsp.tsp, revision=1),
    "knapsack": Builtin(knapsack.knapsack, revision=1),
    "onemax": Builtin(onemax.onemax, revision=1),
    "changing_knapsack": Builtin(changing_knapsack.changing_knapsack, revision=1),
    "moving_peaks": Builtin(moving_peaks.moving_peaks, revision=1),
    "gmpb": Builtin(gmpb.gmpb, revision=1),
    "bbob": Builtin(bbob.bbob, revision=1),
}
