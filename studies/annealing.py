"""Simulated annealing for the travelling salesman. Its defaults are a first guess."""

import math
import random
from pathlib import Path

STEPS = 3_000


def solve(seed, file, heat=1000.0, cooling=0.999, start="random"):
    """The length of the tour through the cities in `file` with which the annealing ends."""
    rng = random.Random(seed)
    tour = [tuple(map(float, line.split())) for line in Path(file).read_text().splitlines()]
    rng.shuffle(tour)
    if start == "greedy":
        for i in range(1, len(tour)):
            tour[i:] = sorted(tour[i:], key=lambda city, last=tour[i - 1]: math.dist(last, city))
    for _ in range(STEPS):
        i, j = sorted((rng.randrange(len(tour)), rng.randrange(len(tour))))
        a, b, c, d = tour[i - 1], tour[i], tour[j - 1], tour[j]
        longer_by = math.dist(a, c) + math.dist(b, d) - math.dist(a, b) - math.dist(c, d)
        if longer_by < heat * rng.expovariate(1):
            tour[i:j] = reversed(tour[i:j])
        heat *= cooling
    return sum(math.dist(tour[i - 1], city) for i, city in enumerate(tour))
