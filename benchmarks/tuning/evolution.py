"""Differential evolution, compiled so that the benchmark can afford many runs of it."""

import numba
import numpy as np

STRATEGIES = ("rand1", "best1", "current-to-best1")
SIZE, EVALUATIONS = 10, 4000


@numba.njit(cache=True)
def objective(x, rosenbrock):
    total = 0.0
    for i in range(SIZE):
        if not rosenbrock:
            total += x[i] ** 2 + 10 * (1 - np.cos(2 * np.pi * x[i]))
        elif i:
            total += 100 * (x[i] - x[i - 1] ** 2) ** 2 + (1 - x[i - 1]) ** 2
    return total


@numba.njit(cache=True)
def evolve(seed, rosenbrock, strategy, members, weight, crossover):
    np.random.seed(seed)
    points = np.random.uniform(-5, 5, (members, SIZE))
    values = np.array([objective(point, rosenbrock) for point in points])
    best, child = values.argmin(), np.empty(SIZE)
    for step in range(EVALUATIONS - members):
        own, forced = step % members, np.random.randint(SIZE)
        a, b, c = np.random.randint(members), np.random.randint(members), np.random.randint(members)
        base = (a, best, own)[strategy]
        for i in range(SIZE):
            child[i] = points[own, i]
            if i == forced or np.random.random() < crossover:
                pull = points[best, i] - points[own, i] if strategy == 2 else 0.0
                moved = points[base, i] + weight * (points[b, i] - points[c, i] + pull)
                child[i] = min(max(moved, -5), 5)
        value = objective(child, rosenbrock)
        if value <= values[own]:
            points[own], values[own] = child, value
            best = own if value < values[best] else best
    return values[best]


def solve(seed, function, strategy, members, weight, crossover):
    """The logarithm of the best value, so that neither function's scale dominates."""
    options = STRATEGIES.index(strategy), members, float(weight), float(crossover)
    return float(np.log10(1e-8 + evolve(seed % 2**32, function == "rosenbrock", *options)))
