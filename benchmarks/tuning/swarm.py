"""Particle swarm optimisation, compiled so that the benchmark can afford many runs of it."""

import numba
import numpy as np

SIZE, EVALUATIONS, BOUND = 8, 2500, 20.0


@numba.njit(cache=True)
def ackley(x):
    squares = waves = 0.0
    for gene in x:
        squares += (gene - 3) ** 2 / SIZE
        waves += np.cos(2 * np.pi * (gene - 3)) / SIZE
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(squares)) - np.exp(waves)


@numba.njit(cache=True)
def fly(seed, particles, inertia, own, social, top_speed, ring):
    np.random.seed(seed)
    places = np.random.uniform(-BOUND, BOUND, (particles, SIZE))
    speeds, bests, values = np.zeros_like(places), places.copy(), np.empty(particles)
    for particle in range(particles):
        values[particle] = ackley(places[particle])
    leader = np.argmin(values)
    for step in range(EVALUATIONS - particles):
        it = step % particles
        left, right = it - 1, (it + 1) % particles
        neighbour = left if values[left] < values[right] else right
        guide = neighbour if ring else leader
        for i in range(SIZE):
            speed = inertia * speeds[it, i]
            speed += own * np.random.random() * (bests[it, i] - places[it, i])
            speed += social * np.random.random() * (bests[guide, i] - places[it, i])
            speeds[it, i] = min(max(speed, -top_speed), top_speed)
            places[it, i] += speeds[it, i]
        value = ackley(places[it])
        if value < values[it]:
            bests[it], values[it] = places[it], value
            leader = it if value < values[leader] else leader
    return values[leader]


def solve(seed, particles, inertia, own, social, top_speed, topology):
    weights = map(float, (inertia, own, social, top_speed))
    return fly(seed % 2**32, particles, *weights, topology == "ring")
