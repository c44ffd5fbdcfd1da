import numpy as np
from scipy.optimize import differential_evolution, rosen


def rastrigin(x):
    return np.sum(x**2 + 10 * (1 - np.cos(2 * np.pi * x)), axis=0)


FUNCTIONS = {"rosenbrock": rosen, "rastrigin": rastrigin}


def solve(
    seed,
    max_evaluations,
    function,
    dimensions,
    strategy="best1bin",
    popsize: int = 15,
    mutation=0.75,
    recombination=0.7,
):
    members = max(5, popsize * dimensions)
    result = differential_evolution(
        FUNCTIONS[function],
        bounds=[(-5, 5)] * dimensions,
        strategy=strategy,
        popsize=popsize,
        mutation=mutation,
        recombination=recombination,
        maxiter=max_evaluations // members - 1,  # the first population is not counted in it
        tol=0,
        polish=False,  # which would spend evaluations beyond the budget
        rng=seed,
    )
    return {"best": result.fun, "evaluations": result.nfev}
