"""FSA and GO on the grid TSP in array expressions. Each returns the evaluations that it used.

The same source is the numpy loop and, under `numba.njit`, the straightforward compiled version.
"""

from types import SimpleNamespace

import numpy as np


def build(compile):  # noqa: C901  (five short functions, nested so that each can be compiled)
    @compile
    def tour_length(x, distances):
        unvisited = list(range(1, len(distances)))
        here, length = 0, 0.0
        for pick in x:
            city = unvisited.pop(pick)
            length += distances[here, city]
            here = city
        return length + distances[here, 0]

    @compile
    def random_point(upper):
        return (np.random.random(len(upper)) * (upper + 1)).astype(np.int64)

    @compile
    def mutate(x, radius, upper):
        step = np.rint(radius * np.random.standard_cauchy(len(x)))
        return np.minimum(np.maximum(x + step, 0), upper).astype(np.int64)

    @compile
    def fsa(distances, target, cap, T0, n0, alpha):
        upper = np.arange(len(distances) - 2, -1, -1)
        x = random_point(upper)
        fx = fy = tour_length(x, distances)
        used = 1
        while used < cap and fy > target:
            T = T0 / (1 + ((used - 1) / n0) ** alpha)
            y = mutate(x, 0.5, upper)
            fy = tour_length(y, distances)
            used += 1
            if np.random.random() < 0.5 + np.arctan((fx - fy) / T) / np.pi:
                x, fx = y, fy
        return used

    @compile
    def go(distances, target, cap, N, T_sel, R, rep, gdc):
        upper = np.arange(len(distances) - 2, -1, -1)
        parents = np.empty((0, len(upper)), np.int64)
        used = 0
        while True:
            cooling = 1 - used / cap if gdc else 1.0
            count = rep * N if used else N
            children, values = np.empty((count, len(upper)), np.int64), np.empty(count)
            for i in range(count):
                if len(parents):
                    ranks = np.minimum(-cooling * T_sel * np.log(np.random.random(2)), N - 1)
                    coins = np.random.random(len(upper)) < 0.5
                    child = np.where(coins, parents[int(ranks[0])], parents[int(ranks[1])])
                    children[i] = mutate(child, cooling * R * upper, upper)
                else:
                    children[i] = random_point(upper)
                values[i] = tour_length(children[i], distances)
                used += 1
                if used == cap or values[i] <= target:
                    return used
            parents = children[np.argsort(values)[:N]]

    return SimpleNamespace(fsa=fsa, go=go)
