"""The operators that the steady-state algorithms share. A generation replaces one member."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.problem import Point
from tuner.core.runs import Run
from tuner.core.runs.base import copy


class Population(NamedTuple):
    points: Point  # a row a member
    values: NDArray[np.float64]
    children: Point  # room for two


@compiled
def populate(run: Run, size: int) -> Population:
    """Generation 0: evaluated random points."""
    members = Population(run.new_points(size), np.full(size, np.inf), run.new_points(2))
    restart(run, members)
    end_generation(run, members)
    return members


@kernel
def restart(run: Run, members: Population) -> None:
    for i in range(len(members.values)):
        renew(run, members, i)


@inlined
def renew(run: Run, members: Population, i: int) -> None:
    run.randomize(members.points[i])
    appraise(run, members, i)


@kernel
def reevaluate(run: Run, members: Population) -> None:
    for i in range(len(members.values)):
        appraise(run, members, i)


@kernel
def appraise(run: Run, members: Population, i: int) -> None:
    members.values[i] = np.inf if run.done else run.evaluate(members.points[i])


@kernel
def end_generation(run: Run, members: Population) -> None:
    run.next_generation(members.values[lowest(members.values, 1.0)])


@kernel
def select(run: Run, members: Population, tournament: int) -> int:
    """The best of `tournament` members, drawn with replacement."""
    values = members.values
    winner = run.draw.index(len(values))
    for _ in range(tournament - 1):
        rival = run.draw.index(len(values))
        winner = rival if values[rival] < values[winner] else winner
    return winner


@kernel
def breed(
    run: Run, members: Population, tournament: int, crossover_rate: float, mutation_rate: float
) -> None:
    """Cross two winners at two points; the better child is mutated and replaces the worst."""
    mother = members.points[select(run, members, tournament)]
    father = members.points[select(run, members, tournament)]
    child, sibling = members.children[0], members.children[1]
    copy(mother, child)
    copy(father, sibling)
    if run.draw.uniform() < crossover_rate:
        i, j = run.draw.index(run.size + 1), run.draw.index(run.size + 1)
        first, last = min(i, j), max(i, j)
        copy(father[first:last], child[first:last])
        copy(mother[first:last], sibling[first:last])
    if run.evaluate(child) > run.evaluate(sibling):
        child = sibling
    run.perturb(child, mutation_rate)
    if not run.done:
        replace_worst(members, child, run.evaluate(child))


@kernel
def replace_worst(members: Population, x: Point, value: float) -> None:
    worst = lowest(members.values, -1.0)
    copy(x, members.points[worst])
    members.values[worst] = value


@inlined
def lowest(values: NDArray[np.float64], sign: float) -> int:
    """The first position of the lowest `sign * value`."""
    position, least = 0, sign * values[0]
    for i in range(1, len(values)):
        if sign * values[i] < least:
            position, least = i, sign * values[i]
    return position
