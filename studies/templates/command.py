"""A stand-in for your program: it takes options and prints a result."""

import argparse
import random

parser = argparse.ArgumentParser()
parser.add_argument("--size", type=int)
parser.add_argument("--seed", type=int)
parser.add_argument("--step", type=float)
options = parser.parse_args()


def sphere(x):
    return sum(gene * gene for gene in x)


rng = random.Random(options.seed)
x = [rng.uniform(-5, 5) for _ in range(options.size)]
for _ in range(500):
    x = min(x, [gene + rng.gauss(0, options.step) for gene in x], key=sphere)
print("Best:", sphere(x))
