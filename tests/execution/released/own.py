import random


def solve(seed, a, size):
    return {"best": size * (a - 2) ** 2 + random.Random(seed).random(), "nodes": seed % 7}


def cost(x, shift=0.0):
    return float(((x - shift) ** 2).sum())


def guess(run, tries=2):
    while not run.done:
        for _ in range(tries):
            run.evaluate(run.random_point())
