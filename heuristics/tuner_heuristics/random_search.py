"""Random search, the baseline that every heuristic should beat."""

import math

from tuner.core.compiled import compiled
from tuner.core.runs import Run
from tuner_heuristics.parameters import Count


@compiled
def random_search(run: Run, *, population: Count = 100) -> None:
    """Uniform random points: one a generation, and a whole population after each change.

    population: points drawn at the start and after a change; it matters on dynamic problems only
    """
    x = run.random_point()
    best, restart = math.inf, True  # a newcomer replaces the worst, so only the best need be kept
    while not run.done:
        if restart:
            best = math.inf
        for _ in range(population if restart else 1):
            best = min(best, run.evaluate(x))
            if run.done:
                break
            run.randomize(x)
        run.next_generation(best)
        restart = run.changed
