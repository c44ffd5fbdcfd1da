"""The genetic algorithm with hypermutation."""

from tuner.core.compiled import compiled
from tuner.core.runs import Run
from tuner_heuristics.parameters import Count, NonNegative, Share
from tuner_heuristics.steady_state import breed, end_generation, populate, reevaluate


@compiled
def hypermutation(
    run: Run,
    *,
    population: Count = 100,
    tournament: Count = 2,
    crossover_rate: Share = 1.0,
    mutated_bits: NonNegative = 2.0,
    hyper_rate: Share = 0.5,
) -> None:
    """A genetic algorithm that keeps its population at a change and mutates one child heavily.

    population: the number of members
    tournament: members that compete to be a parent
    crossover_rate: the probability of two-point crossover
    mutated_bits: the mean number of bits that ordinary mutation flips
    hyper_rate: each bit's probability of flipping in the generation of a change
    """
    members = populate(run, population)
    while not run.done:
        if run.changed:
            reevaluate(run, members)
        mutation_rate = hyper_rate if run.changed else mutated_bits / run.size
        breed(run, members, tournament, crossover_rate, mutation_rate)
        end_generation(run, members)
