"""WalkSAT and probSAT on random 3-SAT formulas with a planted solution."""

from functools import cache

import numba
import numpy as np

VARIABLES, CLAUSES = 80, 340


@cache
def formula(number):
    """Each clause's variables, and the values that satisfy it. All true is a solution."""
    rng = np.random.default_rng(number)
    variables = np.argsort(rng.random((CLAUSES, VARIABLES)))[:, :3].copy()
    # Fewer clauses with many true literals, or counting signs would give the solution away.
    odds = np.array([0.618 ** pattern.bit_count() for pattern in range(1, 8)])
    patterns = 1 + rng.choice(7, CLAUSES, p=odds / odds.sum())
    return variables, (patterns[:, None] >> np.arange(3) & 1).astype(bool)


@numba.njit(cache=True)
def unsatisfied(true_literals):
    """The first clause without a true literal from a random one on, or -1."""
    start = np.random.randint(CLAUSES)
    for clause in range(start - CLAUSES, start):
        if not true_literals[clause]:
            return clause % CLAUSES
    return -1


@numba.njit(cache=True)
def walk(seed, variables, wanted, limit, by_odds, noise, exponent, restart):
    """The flips needed, or 0 if the limit is not enough."""
    np.random.seed(seed)
    places = np.argsort(variables.ravel())  # of each variable's literals, from starts[variable] on
    starts = np.searchsorted(variables.ravel()[places], np.arange(VARIABLES + 1))
    clauses, signs = places // 3, wanted.ravel()[places]
    values, true, breaks = np.empty(VARIABLES, np.bool_), np.empty(CLAUSES, np.int64), np.empty(3)
    for flip in range(limit):
        if flip % restart == 0:
            values[:] = np.random.random(VARIABLES) < 0.5
            holds = values[variables.ravel()] == wanted.ravel()
            true[:] = np.bincount(np.flatnonzero(holds) // 3, minlength=CLAUSES)
        clause = unsatisfied(true)
        if clause < 0:
            return flip + 1
        for i in range(3):
            variable = variables[clause, i]
            breaks[i] = 0.5 * np.random.random()  # to break ties
            for at in range(starts[variable], starts[variable + 1]):
                breaks[i] += true[clauses[at]] == 1 and signs[at] == values[variable]
        pick = np.argmin(breaks)
        if by_odds:
            odds = np.cumsum((1 + np.floor(breaks)) ** -exponent)
            pick = np.searchsorted(odds, np.random.random() * odds[-1])
        elif breaks[pick] >= 1 and np.random.random() < noise:
            pick = np.random.randint(3)
        variable = variables[clause, pick]
        values[variable] = not values[variable]
        for at in range(starts[variable], starts[variable + 1]):
            true[clauses[at]] += 1 if signs[at] == values[variable] else -1
    return 0


def solve(seed, max_evaluations, number, rule, noise, exponent, restart):
    options = rule == "probsat", float(noise), float(exponent), restart
    flips = walk(seed % 2**32, *formula(number), max_evaluations, *options)
    return {"success": flips > 0, "evaluations": flips or max_evaluations}
