"""The genetic algorithm with random immigrants."""

import numpy as np

from tuner.core.compiled import compiled
from tuner.core.runs import Run
from tuner_heuristics.parameters import Count, NonNegative, Share
from tuner_heuristics.steady_state import breed, end_generation, populate, reevaluate, renew


@compiled
def random_immigrants(
    run: Run,
    *,
    population: Count = 100,
    tournament: Count = 2,
    crossover_rate: Share = 1.0,
    mutated_bits: NonNegative = 2.0,
    replacement_rate: Share = 0.3,
) -> None:
    """A genetic algorithm that stays diverse by taking in random points every generation.

    population: the number of members
    tournament: members that compete to be a parent
    crossover_rate: the probability of two-point crossover
    mutated_bits: the mean number of bits that mutation flips
    replacement_rate: the share of the members that immigrants replace in a generation
    """
    members = populate(run, population)
    seats = np.arange(population)
    while not run.done:
        if run.changed:
            reevaluate(run, members)
        else:
            for i in range(round(replacement_rate * population)):
                j = i + run.draw.index(population - i)  # a partial shuffle keeps the seats distinct
                seats[i], seats[j] = seats[j], seats[i]
                renew(run, members, seats[i])
            breed(run, members, tournament, crossover_rate, mutated_bits / run.size)
        end_generation(run, members)
