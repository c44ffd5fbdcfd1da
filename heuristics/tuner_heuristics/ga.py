"""The steady-state genetic algorithm."""

from tuner.core.compiled import compiled
from tuner.core.runs import Run
from tuner_heuristics.parameters import Count, NonNegative, Share
from tuner_heuristics.steady_state import breed, end_generation, populate, restart


@compiled
def ga(
    run: Run,
    *,
    population: Count = 100,
    tournament: Count = 2,
    crossover_rate: Share = 1.0,
    mutated_bits: NonNegative = 2.0,
) -> None:
    """A steady-state genetic algorithm that restarts when the problem changes.

    population: the number of members
    tournament: members that compete to be a parent
    crossover_rate: the probability of two-point crossover
    mutated_bits: the mean number of bits that mutation flips
    """
    members = populate(run, population)
    while not run.done:
        if run.changed:
            restart(run, members)
        else:
            breed(run, members, tournament, crossover_rate, mutated_bits / run.size)
        end_generation(run, members)
