import numpy as np


def climb(run, *, step=0.1, patience: int = 100):
    """Hill climbing that starts afresh after `patience` steps without a gain."""
    while not run.done:
        x = run.random_point()
        fx = run.evaluate(x)  # always minimised here, whatever the problem's goal
        idle = 0
        while idle < patience and not run.done:
            y = run.mutate(x, step)
            fy = run.evaluate(y)
            idle = 0 if fy < fx else idle + 1
            if fy <= fx:
                x, fx = y, fy


def cost(x):
    """Rosenbrock's valley."""
    return np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)
