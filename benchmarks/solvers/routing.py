"""PyVRP on random routing problems with time windows, by the length of its best solution.

A run ends after a fixed amount of work, counted in evaluated moves. So a costly operator or a large
neighbourhood is paid for in iterations, as under a time limit, and yet runs repeat exactly.
"""

import warnings
from functools import cache

import numpy as np

from .task import Task, choice, integer, real

CLIENTS = 70
WORK = 400_000
ITERATION_WORK = 500  # what an iteration costs besides its moves, in moves of equal time
SIDE = 1000
HORIZON = 5000
SERVICE = 50

USUAL = ["Relocate1", "Relocate2", "Swap11", "Swap21", "Swap22", "SwapTails"]
OPERATORS = [*USUAL, "Relocate3", "Swap31", "Swap32", "Swap33"]
ILS = {
    "num_iters_no_improvement": integer(2, 150_000, 150_000, log=True),
    "history_length": integer(1, 1000, 300, log=True),
    "exhaustive_on_best": choice([False, True], True),
}
PENALTIES = {
    "solutions_between_updates": integer(1, 1000, 500, log=True),
    "penalty_increase": real(1.0, 5.0, 1.5),
    "penalty_decrease": real(0.1, 1.0, 0.9),
    "target_feasible": real(0.05, 0.95, 0.65),
    "feas_tolerance": real(0.0, 0.3, 0.05),
    "min_penalty": real(0.01, 1.0, 0.1, log=True),
    "max_penalty": real(2.0, 100_000.0, 100_000.0, log=True),
}
NEIGHBOURHOOD = {
    "weight_wait_time": real(0.0, 2.0, 0.2),
    "num_neighbours": integer(2, 50, 50, log=True),
    "symmetric_proximity": choice([False, True], True),
}
SPACE = {
    **ILS,
    **PENALTIES,
    **NEIGHBOURHOOD,
    "min_perturbations": integer(1, 15, 1),
    "more_perturbations": integer(0, 40, 24),  # the maximum, less the minimum
    **{name: choice([False, True], name in USUAL) for name in OPERATORS},
}


@cache
def problem(instance):
    """An instance, and the length of its worst solution: a route of its own for each client."""
    from pyvrp import Client, Depot, Location, ProblemData, VehicleType

    rng = np.random.default_rng(instance)
    points = np.vstack([[SIDE / 2] * 2, rng.uniform(0, SIDE, (CLIENTS, 2))])
    distances = np.linalg.norm(points[:, None] - points, axis=-1).round().astype(int)
    width = int(rng.integers(HORIZON // 10, HORIZON // 2))
    opening = rng.integers(SIDE // 2, HORIZON - SIDE - width, CLIENTS).tolist()
    clients = [
        Client(place, [int(rng.integers(1, 20))], [], SERVICE, early, early + width)
        for place, early in enumerate(opening, start=1)
    ]
    fleet = VehicleType(CLIENTS // 2, [int(rng.integers(50, 120))], tw_late=HORIZON)
    places = [Location(*it) for it in points]
    data = ProblemData(places, clients, [Depot(0)], [fleet], [distances], [distances])
    return data, 2 * int(distances[0].sum())


class MeteredSearch:
    """A local search that counts its work."""

    def __init__(self, search):
        self.search, self.work = search, 0

    def __call__(self, *arguments, **keywords):
        solution = self.search(*arguments, **keywords)
        self.work += ITERATION_WORK + self.search.statistics.num_moves
        return solution


def solve(params, instance, seed, limit):
    import pyvrp
    from pyvrp import search

    def among(names):
        return {name: params[name] for name in names}

    data, worst = problem(instance)
    rng = pyvrp.RandomNumberGenerator(seed=seed)
    fewest = params["min_perturbations"]
    perturbation = search.PerturbationParams(fewest, fewest + params["more_perturbations"])
    neighbours = search.compute_neighbours(data, search.NeighbourhoodParams(**among(NEIGHBOURHOOD)))
    local = search.LocalSearch(data, rng, neighbours, search.PerturbationManager(perturbation))
    for name in filter(params.get, OPERATORS):
        local.add_operator(getattr(search, name)(data))
    metered = MeteredSearch(local)
    rules = pyvrp.PenaltyParams(**among(PENALTIES))
    penalties = pyvrp.PenaltyManager(rules.midpoint_penalties(data), rules)
    start = pyvrp.Solution.make_random(data, rng)
    start = metered(start, penalties.max_cost_evaluator(), exhaustive=True)
    settings = pyvrp.IteratedLocalSearchParams(**among(ILS))
    iterated = pyvrp.IteratedLocalSearch(data, penalties, metered, start, settings)
    with warnings.catch_warnings(action="ignore"):  # of penalties that reach their bound
        result = iterated.run(lambda best: metered.work >= WORK, collect_stats=False)
    return {"best": min(result.cost(), worst)}  # an infeasible solution's cost is infinite


ROUTING = Task("routing", SPACE, solve, budget=520, instances=50)  # irace refuses fewer than 504
