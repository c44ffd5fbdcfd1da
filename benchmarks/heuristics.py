"""Every heuristic on every domain, small and large, in nanoseconds an evaluation.

    python benchmarks/heuristics.py [--quick]

The baseline is the objective alone, written in numpy: no loop that evaluates one point at a time in
numpy can be faster than that, whatever its algorithm.
"""

import sys
import tempfile
import time
import timeit
from pathlib import Path

import numpy as np

import tuner
from tuner.core.engine import Engine
from tuner.core.problem import Domain, Problem, Stop
from tuner_heuristics import HEURISTICS
from tuner_heuristics.fsa import fsa
from tuner_problems.grid_tsp import grid_tsp
from tuner_problems.knapsack import knapsack
from tuner_problems.tsp import tsp

SECONDS = 0.05 if "--quick" in sys.argv else 0.3
RNG = np.random.default_rng(1)


def rastrigin(x):
    return (x * x + 10 - 10 * np.cos(2 * np.pi * x)).sum()


def distances_of(problem):
    return np.linalg.norm(problem.coordinates[:, None] - problem.coordinates[None], axis=2)


def grid_case(side):
    problem = grid_tsp(width=side, height=side)
    distances, x = distances_of(problem), RNG.integers(0, problem.domain.upper, endpoint=True)

    def objective():
        unvisited = list(range(1, side * side))
        tour = np.array([0, *map(unvisited.pop, x.tolist()), 0])
        return distances[tour[:-1], tour[1:]].sum()

    return f"{side}x{side} grid", problem, objective


def tour_case(cities):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "cities.csv")
        np.savetxt(file, RNG.random((cities, 2)), delimiter=",", header="x,y", comments="")
        problem = tsp(file=file)
    distances, tour = distances_of(problem), np.append(RNG.permutation(cities - 1) + 1, [0, 1])
    return f"{cities} cities", problem, lambda: distances[tour[:-1], tour[1:]].sum()


def knapsack_case(items):
    problem = knapsack(items=items, instance=7)
    table = np.array([problem.data.profits, problem.data.weights], float)
    x = RNG.integers(0, 2, items)
    return f"{items} items", problem, lambda: table @ x


def real_case(size):
    problem = Problem(Domain("real", size, -5.12, 5.12), tuner.compiled(rastrigin))
    x = RNG.uniform(-5, 5, size)
    return f"{size} reals", problem, lambda: rastrigin(x)


def nanoseconds(problem, heuristic):
    engine, params = Engine(problem, Stop(seconds=SECONDS)), {}
    engine.prepare(heuristic, params)
    started = time.process_time()
    evaluations = engine.run(heuristic, params, 1).evaluations
    return 1e9 * (time.process_time() - started) / evaluations


def compare_domains():
    cases = [
        *map(grid_case, (4, 10)),
        *map(tour_case, (50, 1002)),
        *map(knapsack_case, (50, 10_000)),
        *map(real_case, (5, 100)),
    ]
    print("| Problem | numpy objective |", " | ".join(HEURISTICS), "|")
    for name, problem, objective in cases:
        baseline = 1e9 * min(timeit.repeat(objective, number=1000, repeat=3)) / 1000
        times = [
            f"{nanoseconds(problem, b.function):.0f}" if problem.domain.kind in b.domains else ""
            for b in HEURISTICS.values()
        ]
        print(f"| {name} | {baseline:.0f} |", " | ".join(times), "|")


def own_annealer(run, *, T0=0.01, n0=10.0):
    """`fsa` as a user would write it, with the public interface and no tuning."""
    x = run.random_point()
    fx = run.evaluate(x)
    while not run.done:
        fy = run.try_move(x, fx, 0.5)
        if T0 / (1 + run.evaluations / n0) * run.draw.cauchy() < fx - fy:
            run.take_move(x)
            fx = fy


def compare_own_code():
    own = tuner.compiled(own_annealer)
    for name, problem, _ in (grid_case(4), tour_case(1002)):
        ours, theirs = nanoseconds(problem, fsa), nanoseconds(problem, own)
        plain = nanoseconds(problem, own_annealer)
        print(
            f"{name}: fsa {ours:.0f} ns; a user's, compiled {theirs:.0f} ns, plain {plain:.0f} ns"
        )


if __name__ == "__main__":
    compare_domains()
    compare_own_code()
