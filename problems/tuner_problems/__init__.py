"""The built-in problems. Each is a function from its parameters to a `Problem`."""

from tuner.core.builtin import Builtin
from tuner_problems import grid_tsp, knapsack, onemax, tsp

PROBLEMS = {
    "grid_tsp": Builtin(grid_tsp.grid_tsp, revision=1),
    "tsp": Builtin(tsp.tsp, revision=1),
    "knapsack": Builtin(knapsack.knapsack, revision=1),
    "onemax": Builtin(onemax.onemax, revision=1),
}
