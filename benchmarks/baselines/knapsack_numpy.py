"""The five dynamic algorithms on numpy arrays, evaluating whole batches at once."""

import numpy as np

POPULATION = 100


class Search:
    def __init__(self, profits, weights, capacity):
        self.items, self.capacity = np.column_stack([profits, weights]), capacity
        self.size, self.total_weight = len(profits), weights.sum()
        self.mask = np.zeros(self.size, bool)
        self.rng = np.random.default_rng(1)

    def fitness(self, totals):
        profit, load = totals.T
        return np.where(load <= self.capacity, profit, 1e-10 * (self.total_weight - load))

    def evaluate(self, points):
        return self.fitness((points ^ self.mask).astype(float) @ self.items)

    def newcomers(self, count):
        points = self.rng.integers(0, 2, (count, self.size), bool)
        return points, self.evaluate(points)

    def restart(self):
        self.points, self.values = self.newcomers(POPULATION)

    def replace_worst(self, point, value):
        worst = self.values.argmin()
        self.points[worst], self.values[worst] = point, value

    def select(self):
        rivals = self.rng.integers(0, POPULATION, 2)
        return self.points[rivals[self.values[rivals].argmax()]]

    def breed(self, rate=None):
        children = np.array([self.select(), self.select()])
        first, last = sorted(self.rng.integers(0, self.size + 1, 2))
        children[:, first:last] = children[::-1, first:last].copy()
        child = children[self.evaluate(children).argmax()]
        child ^= self.rng.random(self.size) < (rate or 2 / self.size)
        self.replace_worst(child, self.evaluate(child))

    def ga(self, changed):
        self.restart() if changed else self.breed()

    def random_immigrants(self, changed):
        if changed:
            self.values = self.evaluate(self.points)
        else:
            seats = self.rng.choice(POPULATION, 30, replace=False)
            self.points[seats], self.values[seats] = self.newcomers(30)
            self.breed()

    def hypermutation(self, changed):
        if changed:
            self.values = self.evaluate(self.points)
        self.breed(0.5 if changed else None)

    def local_search(self, changed):
        if changed:
            return self.restart()
        x = self.select().copy()
        bits = (x ^ self.mask).astype(float)
        values = self.fitness(bits @ self.items + (1 - 2 * bits)[:, None] * self.items)
        x[values.argmax()] ^= True
        return self.replace_worst(x, values.max())

    def random_search(self, changed):
        if changed:
            return self.restart()
        points, values = self.newcomers(1)
        return self.replace_worst(points[0], values[0])

    def best(self):
        return self.values.max()
