"""The multi-swarm optimiser with quantum points (Blackwell and Branke, 2006)."""

import math
from typing import Annotated, Literal, NamedTuple

import numpy as np
from annotated_types import Ge, Le
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.problem import Point
from tuner.core.runs import Run
from tuner.core.runs.base import copy
from tuner_heuristics.parameters import NonNegative, Share

Few = Annotated[int, Ge(1), Le(1000)]
FIRST_SHIFT = 0.01  # of the domain's side, until a change has been measured: 1 on Moving Peaks


class Swarms(NamedTuple):
    """The first index of each array is the swarm. In the first four, the second is the particle."""

    x: Point  # positions
    v: Point  # velocities
    p: Point  # each particle's best point
    p_value: NDArray[np.float64]
    g: Point  # each swarm's best point
    g_value: NDArray[np.float64]
    anchor: Point  # g at the last change
    changes: NDArray[np.int64]  # that the swarm has lived through
    travelled: NDArray[np.float64]  # by g, from anchor to anchor


@compiled
def mqso(
    run: Run,
    *,
    swarms: Few = 10,
    particles: Few = 5,
    quantum_points: Annotated[int, Ge(0), Le(1000)] = 5,
    constriction: Share = 0.729843788,
    cognitive: NonNegative = 2.05,
    social: NonNegative = 2.05,
    cloud: Literal["cube", "ball"] = "cube",
    cloud_scale: NonNegative = 1.0,
    cloud_radius: NonNegative = 0.0,
    exclusion: NonNegative = 0.5,
    anti_convergence: bool = True,
) -> None:
    """Particle swarms that keep to a peak each, and sample a cloud round it to follow its moves.

    swarms: the number of swarms
    particles: the particles of each swarm
    quantum_points: points drawn from the cloud round a swarm's best, in each iteration
    constriction: the factor on a particle's velocity
    cognitive: the pull towards a particle's own best
    social: the pull towards its swarm's best
    cloud: the shape in which quantum points are uniform
    cloud_scale: the cloud's radius, as a multiple of the shift that the swarms have observed
    cloud_radius: if above 0, a fixed radius instead
    exclusion: how near two swarms may come, as a share of side / swarms^(1 / size)
    anti_convergence: whether the worst swarm restarts once all have converged
    """
    side = np.mean(run.upper - run.lower)
    reach, shift = exclusion * side / swarms ** (1 / run.size), FIRST_SHIFT * side
    state, point = allocate(run, swarms, particles), run.new_points(1)[0]
    for swarm in range(swarms):
        restart(run, state, swarm)
    run.next_generation(state.g_value.min())
    while not run.done:
        if run.changed:
            shift = observe_shift(state, shift)
            for swarm in range(swarms):
                reevaluate(run, state, swarm)
        else:
            radius = cloud_radius if cloud_radius else cloud_scale * shift
            for swarm in range(swarms):
                fly(run, state, swarm, constriction, cognitive, social)
                scatter(run, state, swarm, quantum_points, radius, cloud == "ball", point)
            exclude(run, state, reach)
            if anti_convergence and not run.cut_short() and have_converged(state, reach):
                restart(run, state, int(state.g_value.argmax()))
        run.next_generation(state.g_value.min())


@compiled
def allocate(run: Run, swarms: int, particles: int) -> Swarms:
    each_particle, each_swarm = (swarms, particles, run.size), (swarms, run.size)
    return Swarms(
        np.zeros(each_particle),
        np.zeros(each_particle),
        np.zeros(each_particle),
        np.zeros((swarms, particles)),
        np.zeros(each_swarm),
        np.zeros(swarms),
        np.zeros(each_swarm),
        np.zeros(swarms, np.int64),
        np.zeros(swarms),
    )


@kernel
def restart(run: Run, state: Swarms, swarm: int) -> None:
    state.changes[swarm], state.travelled[swarm] = 0, 0.0
    for particle in range(state.x.shape[1]):
        run.randomize(state.x[swarm, particle])
        copy(state.x[swarm, particle], state.p[swarm, particle])
        for i in range(run.size):
            state.v[swarm, particle, i] = 0.0
    reevaluate(run, state, swarm)


@kernel
def reevaluate(run: Run, state: Swarms, swarm: int) -> None:
    copy(state.p[swarm, 0], state.g[swarm])
    state.g_value[swarm] = math.inf
    for particle in range(state.x.shape[1]):
        p = state.p[swarm, particle]
        state.p_value[swarm, particle] = value = math.inf if run.cut_short() else run.evaluate(p)
        offer(state, swarm, p, value)


@inlined
def offer(state: Swarms, swarm: int, x: Point, value: float) -> None:
    if value < state.g_value[swarm]:
        state.g_value[swarm] = value
        copy(x, state.g[swarm])


@kernel
def fly(
    run: Run, state: Swarms, swarm: int, constriction: float, cognitive: float, social: float
) -> None:
    """All particles move towards the same g, which is updated afterwards."""
    g, lower, upper, draw = state.g[swarm], run.lower, run.upper, run.draw
    for particle in range(state.x.shape[1]):
        if run.cut_short():
            return
        x, v, p = state.x[swarm, particle], state.v[swarm, particle], state.p[swarm, particle]
        for i in range(len(x)):
            pull = cognitive * draw.uniform() * (p[i] - x[i])
            pull += social * draw.uniform() * (g[i] - x[i])
            v[i] = constriction * (v[i] + pull)
            x[i] += v[i]
            if not lower[i] <= x[i] <= upper[i]:
                x[i], v[i] = min(max(x[i], lower[i]), upper[i]), 0.0
        value = run.evaluate(x)
        if value < state.p_value[swarm, particle]:
            state.p_value[swarm, particle] = value
            copy(x, p)
    for particle in range(state.x.shape[1]):
        offer(state, swarm, state.p[swarm, particle], state.p_value[swarm, particle])


@kernel
def scatter(
    run: Run, state: Swarms, swarm: int, count: int, radius: float, ball: bool, point: Point
) -> None:
    g, lower, upper = state.g[swarm], run.lower, run.upper
    for _ in range(count):
        if run.cut_short():
            return
        scale = radius * (draw_in_ball(run, point) if ball else draw_in_cube(run, point))
        for i in range(len(point)):
            point[i] = min(max(g[i] + scale * point[i], lower[i]), upper[i])
        offer(state, swarm, point, run.evaluate(point))


@inlined
def draw_in_cube(run: Run, point: Point) -> float:
    """Fill `point` so that, times the factor returned, it is uniform in the unit cube."""
    for i in range(len(point)):
        point[i] = run.draw.uniform() - 0.5
    return 2.0


@kernel
def draw_in_ball(run: Run, point: Point) -> float:
    """Likewise for the unit ball."""
    squares = 0.0
    for i in range(len(point)):
        point[i] = run.rng.standard_normal()
        squares += point[i] ** 2
    return float(run.draw.uniform() ** (1 / len(point)) / math.sqrt(squares))


@kernel
def exclude(run: Run, state: Swarms, reach: float) -> None:
    """Of two swarms on one peak, the worse restarts."""
    for i in range(len(state.g)):
        for j in range(i + 1, len(state.g)):
            if squared_distance(state.g[i], state.g[j]) < reach**2 and not run.cut_short():
                restart(run, state, i if state.g_value[i] > state.g_value[j] else j)


@kernel
def have_converged(state: Swarms, reach: float) -> bool:
    swarms, particles, size = state.x.shape
    for swarm in range(swarms):
        for i in range(size):
            low = high = state.x[swarm, 0, i]
            for particle in range(1, particles):
                gene = state.x[swarm, particle, i]
                low, high = min(low, gene), max(high, gene)
            if high - low >= reach:
                return False
    return True


@kernel
def observe_shift(state: Swarms, shift: float) -> float:
    """The mean distance that the swarms' bests have moved in a period; `shift` if none is known."""
    total, count = 0.0, 0
    for swarm in range(len(state.g)):
        if state.changes[swarm]:
            moved = math.sqrt(squared_distance(state.g[swarm], state.anchor[swarm]))
            state.travelled[swarm] += moved
        total, count = total + state.travelled[swarm], count + state.changes[swarm]
        state.changes[swarm] += 1
        copy(state.g[swarm], state.anchor[swarm])
    return total / count if count else shift


@inlined
def squared_distance(x: Point, y: Point) -> float:
    squares = 0.0
    for i in range(len(x)):
        squares += (x[i] - y[i]) ** 2
    return squares
