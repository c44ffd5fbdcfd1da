"""The SAT solver MiniSat on multiplier circuits, by PAR10 of its propagations.

A formula asks for two factors of a number. Half of the numbers have them, and half are primes.
The defaults are those of version 2.2.1. The count does not charge for eliminating variables.
"""

import re
import subprocess
from functools import cache
from itertools import count, product
from math import isqrt

import numpy as np

from .task import Task, choice, integer, real

BITS = 9, 12  # of a factor
CAP = 500_000
SOLVED = 10, 20  # the exit codes for satisfiable and unsatisfiable
CPU_SECONDS = 1  # MiniSat has no limit on work. This one stops a run long after the cap
FALSE = 1  # a variable that a clause of its own keeps false


def switch(default, **more):
    return choice([False, True], default, **more)


SPACE = {
    "var_decay": real(0.5, 0.999, 0.95),
    "cla_decay": real(0.5, 0.9999, 0.999),
    "rnd_freq": real(0.0, 0.3, 0.0),
    "rnd_init": switch(False),
    "phase_saving": choice([0, 1, 2], 2, ordered=True),
    "ccmin_mode": choice([0, 1, 2], 2, ordered=True),
    "luby": switch(True),
    "rfirst": integer(2, 2000, 100, log=True),
    "rinc": real(1.1, 4.0, 2.0),
    "gc_frac": real(0.05, 0.9, 0.2),
    "pre": switch(True),
    "asymm": switch(False, when={"pre": True}),
    "rcheck": switch(False, when={"pre": True}),
    "sub_lim": integer(2, 10_000, 1000, log=True, when={"pre": True}),
    "simp_gc_frac": real(0.05, 0.9, 0.5, when={"pre": True}),
    "elim": switch(True, when={"pre": True}),
    "grow": integer(0, 16, 0, when={"elim": True}),
    "cl_lim": integer(2, 50, 20, log=True, when={"elim": True}),
}


def random_prime(rng, low, high):
    while True:
        number = int(rng.integers(low, high))
        if all(number % it for it in range(2, isqrt(number) + 1)):
            return number


def question(instance):
    """The number to factor, and the bits of each factor: too few to hold the number itself."""
    rng = np.random.default_rng(instance)
    m, n = map(int, rng.integers(*BITS, 2))
    if instance % 2:
        return random_prime(rng, 2 ** (m + n - 2), 2 ** (m + n - 1)), m, n
    return random_prime(rng, 2 ** (m - 1), 2**m) * random_prime(rng, 2 ** (n - 1), 2**n), m, n


def multiplier(number, m, n):
    """The clauses of a long multiplication that gives `number`, and how many variables they use."""
    clauses, fresh = [[-FALSE]], count(FALSE + 1)

    def conjunction(a, b):
        both = next(fresh)
        clauses.extend([[a, -both], [b, -both], [-a, -b, both]])
        return both

    def full_adder(a, b, c):
        digit, carry = next(fresh), next(fresh)
        for x, y, z in product([1, -1], repeat=3):
            clauses.append([x * a, y * b, z * c, -x * y * z * digit])
        for (x, y), sign in product([(a, b), (a, c), (b, c)], [1, -1]):
            clauses.append([sign * x, sign * y, -sign * carry])
        return digit, carry

    left, right = ([next(fresh) for _ in range(bits)] for bits in (m, n))
    total = [FALSE] * (m + n)
    for i, a in enumerate(left):
        carry = FALSE
        for j, b in enumerate(right):
            total[i + j], carry = full_adder(total[i + j], conjunction(a, b), carry)
        total[i + n] = carry
    clauses.extend([bit if number >> place & 1 else -bit] for place, bit in enumerate(total))
    return clauses, next(fresh) - 1


@cache
def template(instance):
    """The formula in the DIMACS format, with a field to fill in for each variable."""
    clauses, variables = multiplier(*question(instance))
    lines = ["".join(f"{'-' * (it < 0)}{{{abs(it) - 1}}} " for it in each) for each in clauses]
    return f"p cnf {variables} {len(clauses)}\n" + "0\n".join([*lines, ""]), variables


def dimacs(instance, seed):
    """By default MiniSat draws no random numbers, so the seed also renumbers the variables."""
    text, variables = template(instance)
    return text.format(*map(str, 1 + np.random.default_rng(seed).permutation(variables)))


def option(name, value):
    name = name.replace("_", "-")
    if isinstance(value, bool):
        return f"-{name}" if value else f"-no-{name}"
    return f"-{name}={value}"


def solve(params, instance, seed, limit):
    """The run goes on to its end, and `limit` cuts it afterwards."""
    options = [option(*it) for it in params.items()]
    done = subprocess.run(
        ["minisat", f"-rnd-seed={seed + 1}", f"-cpu-lim={CPU_SECONDS}", *options],
        input=dimacs(instance, seed),
        capture_output=True,
        text=True,
    )
    counted = re.search(r"^propagations +: (\d+)", done.stdout, re.MULTILINE)
    if not counted or (done.returncode not in SOLVED and int(counted[1]) <= CAP):
        raise RuntimeError(f"minisat failed with {options}: {done.stderr}")
    propagations = max(1, int(counted[1]))
    solved = propagations <= limit
    return {"evaluations": propagations if solved else int(limit), "success": solved}


FACTORING = Task(
    "factoring", SPACE, solve, budget=18_000_000, instances=100, cost="evaluations", cap=CAP
)
