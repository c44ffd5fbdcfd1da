"""Genetic optimisation with selection by rank."""

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined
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
    # The best N points so far of this brood lie in `brood`, in the rows that `order` lists; its
    # last entry is a spare row for the next child.
    parents, brood = run.new_points(N + 1), run.new_points(N + 1)
    ranked, order, values = np.arange(N + 1), np.arange(N + 1), np.empty(N + 1)
    generation = 0
    while not run.done:
        cooling = 1 - run.progress() if gdc else 1.0
        for born in range(rep * N if generation else N):
            child = brood[order[min(born, N)]]
            if generation:
                mother = parents[ranked[draw_rank(run, cooling * T_sel, N)]]
                father = parents[ranked[draw_rank(run, cooling * T_sel, N)]]
                run.cross(mother, father, child)
                run.perturb(child, cooling * R)
            else:
                run.randomize(child)
            insert(order, values, min(born, N), run.evaluate(child))
            if run.done:
                break
        run.next_generation(values[0])
        parents, brood, ranked, order = brood, parents, order, ranked
        generation += 1


@inlined
def draw_rank(run: Run, temperature: float, N: int) -> int:
    return int(min(temperature * run.draw.exponential(), N - 1))


@inlined
def insert(order: NDArray[np.int64], values: NDArray[np.float64], at: int, value: float) -> None:
    """Move the newcomer at position `at` forward until `values` is sorted again."""
    row = order[at]
    while at > 0 and values[at - 1] > value:
        order[at], values[at] = order[at - 1], values[at - 1]
        at -= 1
    order[at], values[at] = row, value
