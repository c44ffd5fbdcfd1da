"""Genetic optimisation with selection by rank."""

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.problem import Point
from tuner.core.runs import Run
from tuner_heuristics.parameters import Boundary, Count, NonNegative


@compiled
def go(
    run: Run,
    *,
    N: Count = 50,
    T_sel: NonNegative = 10.0,
    R: NonNegative = 0.1,
    rep: Count = 1,
    gdc: bool = False,
    boundary: Boundary = "clip",
) -> None:
    """Genetic optimisation: the best N of each brood of children are the next population.

    N: the size of the population
    T_sel: the selection temperature, which is about the mean rank of a parent
    R: the radius of mutation, as a share of each gene's range
    rep: children in a brood, for each member of the population
    gdc: whether T_sel and R fall to zero as the budget is spent
    boundary: how a mutation returns to an integer or real domain
    """
    run.set_boundary(boundary)
    children = min(rep * N, max(N, run.max_evaluations))
    parents, brood = run.new_points(children), run.new_points(children)
    ranking, values = np.empty(N + 1, np.int64), np.empty(N + 1)  # of the best rows, best first
    for row in range(N):
        run.randomize(parents[row])
    keep_best(run, parents[:N], ranking, values)
    while not run.done:
        cooling = 1 - run.progress() if gdc else 1.0
        for row in range(children):
            mother = parents[ranking[draw_rank(run, cooling * T_sel, N)]]
            father = parents[ranking[draw_rank(run, cooling * T_sel, N)]]
            run.cross(mother, father, brood[row])
        for row in range(children):
            run.perturb(brood[row], cooling * R)
        keep_best(run, brood, ranking, values)
        parents, brood = brood, parents


@inlined
def draw_rank(run: Run, temperature: float, N: int) -> int:
    return int(min(temperature * run.rng.standard_exponential(), N - 1))


@kernel
def keep_best(run: Run, points: Point, ranking: Point, values: NDArray[np.float64]) -> None:
    """Evaluate a generation, and rank its best by insertion. The last rank is scratch space."""
    for row in range(len(points)):
        value, rank = run.evaluate(points[row]), min(row, len(ranking) - 1)
        while rank > 0 and values[rank - 1] > value:
            ranking[rank], values[rank] = ranking[rank - 1], values[rank - 1]
            rank -= 1
        ranking[rank], values[rank] = row, value
        if run.done:
            break
    run.next_generation(values[0])
