"""Local search from a population of starting points."""

import numpy as np

from tuner.core.compiled import compiled
from tuner.core.runs.base import copy
from tuner.core.runs.binary import BinaryRun
from tuner_heuristics.parameters import Count
from tuner_heuristics.steady_state import (
    end_generation,
    lowest,
    populate,
    replace_worst,
    restart,
    select,
)


@compiled
def local_search(run: BinaryRun, *, population: Count = 100, tournament: Count = 2) -> None:
    """The best one-bit neighbour of a tournament's winner replaces the worst member.

    population: the number of members, which restart when the problem changes
    tournament: members that compete to be improved
    """
    members = populate(run, population)
    x, neighbours = members.children[0], np.empty(run.size)
    while not run.done:
        if run.changed:
            restart(run, members)
        else:
            copy(members.points[select(run, members, tournament)], x)
            run.evaluate_flips(x, neighbours)
            bit = lowest(neighbours, 1.0)
            x[bit] ^= 1
            replace_worst(members, x, neighbours[bit])
        end_generation(run, members)
