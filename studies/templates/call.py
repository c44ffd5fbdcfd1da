import random


def solve(seed, max_evaluations, step=0.1, noise="gauss"):
    """Put your solver here. Return its best value, or a dict of numbers."""
    rng = random.Random(seed)
    draw = {"gauss": lambda: rng.gauss(0, step), "uniform": lambda: rng.uniform(-step, step)}[noise]
    x = [rng.uniform(-5, 5) for _ in range(5)]
    for _ in range(max_evaluations - 1):
        x = min(x, [gene + draw() for gene in x], key=sphere)
    return {"best": sphere(x), "evaluations": max_evaluations}


def sphere(x):
    return sum(gene * gene for gene in x)
