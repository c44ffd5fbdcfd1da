"""The five dynamic algorithms with DEAP's individuals and operators."""

import random
from itertools import compress
from operator import xor

from deap import base, creator, tools

creator.create("Fitness", base.Fitness, weights=(1.0,))
creator.create("Individual", list, fitness=creator.Fitness)

POPULATION = 100
LOW_BIT = bytes(byte & 1 for byte in range(256))


class Search:
    def __init__(self, profits, weights, capacity):
        self.profits, self.weights = profits.astype(int).tolist(), weights.astype(int).tolist()
        self.capacity = capacity
        self.size, self.total_weight = len(profits), sum(self.weights)
        self.mask = [0] * self.size
        self.members = []

    def totals(self, individual):
        bits = list(map(xor, individual, self.mask))
        return sum(compress(self.profits, bits)), sum(compress(self.weights, bits))

    def fitness(self, profit, load):
        return profit if load <= self.capacity else 1e-10 * (self.total_weight - load)

    def evaluate(self, individual):
        individual.fitness.values = (self.fitness(*self.totals(individual)),)
        return individual

    def newcomer(self):
        return self.evaluate(creator.Individual(random.randbytes(self.size).translate(LOW_BIT)))

    def restart(self):
        self.members = [self.newcomer() for _ in range(POPULATION)]

    def reevaluate(self):
        for member in self.members:
            self.evaluate(member)

    def replace_worst(self, individual):
        worst = min(range(POPULATION), key=lambda i: self.members[i].fitness.wvalues)
        self.members[worst] = individual

    def breed(self, rate=None):
        parents = map(creator.Individual, tools.selTournament(self.members, 2, 2))
        child = tools.selBest([self.evaluate(c) for c in tools.cxTwoPoint(*parents)], 1)[0]
        tools.mutFlipBit(child, rate or 2 / self.size)
        self.replace_worst(self.evaluate(child))

    def ga(self, changed):
        self.restart() if changed else self.breed()

    def random_immigrants(self, changed):
        if changed:
            return self.reevaluate()
        for seat in random.sample(range(POPULATION), 30):
            self.members[seat] = self.newcomer()
        return self.breed()

    def hypermutation(self, changed):
        if changed:
            self.reevaluate()
        self.breed(0.5 if changed else None)

    def local_search(self, changed):
        if changed:
            return self.restart()
        (winner,) = tools.selTournament(self.members, 1, 2)
        profit, load = self.totals(winner)
        values = [
            self.fitness(profit - p, load - w) if bit else self.fitness(profit + p, load + w)
            for bit, p, w in zip(
                map(xor, winner, self.mask), self.profits, self.weights, strict=True
            )
        ]
        neighbour = creator.Individual(winner)
        neighbour[values.index(max(values))] ^= 1
        neighbour.fitness.values = (max(values),)
        return self.replace_worst(neighbour)

    def random_search(self, changed):
        self.restart() if changed else self.replace_worst(self.newcomer())

    def best(self):
        return max(member.fitness.wvalues[0] for member in self.members)
