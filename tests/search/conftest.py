import itertools
import sqlite3
from contextlib import closing

import pytest

import tuner

SOLVERS = """
import math
import random
import time


def bowl(seed, x=0.9, y=0.9, idle=0.5):
    return 10 * (x - 0.3) ** 2 + 5 * (y - 0.6) ** 2 + random.Random(seed).gauss(0, 0.1)


def rate(seed, x):
    return math.log10((x + 1e-5) / 0.004) ** 2 + random.Random(seed).gauss(0, 0.3)


def slope(seed, x):
    return x + random.Random(seed).gauss(0, 0.01)


def jittery(seed, x):
    time.sleep(random.SystemRandom().random() / 200)  # so that runs end in another order each time
    return slope(seed, x)


def hunt(seed, max_evaluations, x, op="a", w=0.5):
    mean = 100 * math.exp(12 * (x - 0.3) ** 2 + (op != "b") + 4 * (w - 0.5) ** 2)
    length = math.ceil(random.Random(seed).expovariate(1 / mean))
    return {"success": length <= max_evaluations, "evaluations": min(length, max_evaluations)}


def planner(seed, max_evaluations, x):
    # Its best x is 0.8 with the whole budget, and far lower with a small one.
    return hunt(seed, max_evaluations, 0.3 + x - 0.8 * max_evaluations / 5000, "b")


def gamble(seed, max_evaluations, greedy, x):
    rng = random.Random(seed)
    length = math.ceil(rng.expovariate(1 / (30 if greedy else 400)) * (1 + x))
    if greedy and rng.random() < 0.5:
        length = math.inf
    return {"success": length <= max_evaluations, "evaluations": min(length, max_evaluations)}


def daring(seed, risk):
    rng = random.Random(seed)
    return 2 - risk + rng.gauss(0, 0.1) + 20 * (rng.random() < 0.3 * risk**3)


def fragile(seed, x):
    if x < 0.4:
        raise OverflowError("x is too small")
    return slope(seed, x)


def shifted(seed, centre, scale, x=0.5):
    return scale * (abs(x - centre) + random.Random(seed).gauss(0, 0.02))


def slow(seed, x):
    time.sleep(0.01 if x < 0.8 else 60)
    return x


def idle(seed, **x):
    return 0


def knobs(seed, size, **x):
    # Of many parameters, two are worth changing, two are best left alone, and the rest are idle.
    loss = 2 * (x["x3"] - 0.9) ** 2 + 0.3 * (x["x7"] - 0.1)
    loss += (x["x1"] - 0.5) ** 2 + abs(x["x2"] - 0.5)
    return size * math.exp(loss + random.Random(seed).gauss(0, 0.05))


def taste(seed, wish, x=0.0):
    return 1 + (x - wish) ** 2 + random.Random(seed).gauss(0, 0.01)


def reckless(seed, x=0.0):
    rng = random.Random(seed)
    if rng.random() < 0.3 * (x > 0.2):
        raise MemoryError
    return 100 - 50 * (x > 0.2) + rng.gauss(0, 0.01)


def lopsided(seed, number, fast, x):
    usual = 10 + random.Random(seed).gauss(0, 0.1)
    return usual * ((0.7 if number % 5 else 100) if fast else 1)


def timed(seed, max_seconds, size, x=0.9):
    seconds = size * math.exp(6 * (x - 0.2) ** 2 + random.Random(seed).gauss(0, 0.3))
    return {"seconds": min(seconds, max_seconds), "success": seconds < max_seconds}


def hasty(seed, max_seconds, size, haste, x0, **idle):
    # Haste makes most runs faster, and leaves a few stuck.
    stuck = haste and random.Random(seed + 1).random() < 0.08
    return timed(seed, max_seconds, size * (math.inf if stuck else 1 - haste / 3), x0)


def touchy(seed, max_seconds, size, x0, **x):
    # One parameter is worth raising. Leaving the default of any other is costly.
    harm = 10 * sum((it - 0.5) ** 2 for it in x.values())
    return timed(seed, max_seconds, size * math.exp(1 - 2 * x0 + harm), 0.2)


def lottery(seed, x):
    rng = random.Random(seed)
    return (98 if x <= 0.66 else 1 if rng.random() < 0.3 else 101) + rng.gauss(0, 0.1)


def sleeper(seed, x=0.1):
    time.sleep(0.002 if x < 0.5 else 60)
    return 1


def needle(seed, x, y):
    return (x, y) != (0.123, 0.456)


def broken(seed, x):
    raise KeyError("no such thing")


def hopeless(seed, x):
    return {"success": False, "evaluations": 10}
"""


@pytest.fixture
def spec_of(tmp_path, monkeypatch):
    """A spec that tunes one of the solvers; further keywords are its top-level keys."""
    (tmp_path / "solvers.py").write_text(SOLVERS)
    monkeypatch.chdir(tmp_path)

    def build(solver, params, **top):
        return {"heuristics": {solver: {"call": f"solvers.py:{solver}", **params}}, **top}

    return build


@pytest.fixture
def refine(tmp_path):
    """Refine in a new store, or in the one given, and return the report."""
    names = (tmp_path / f"{number}.tuner.db" for number in itertools.count())

    def run(spec, store=None, jobs=1):
        return tuner.refine(spec, store=store or next(names), jobs=jobs, quiet=True)

    return run


@pytest.fixture
def stored_runs():
    """Every run in a store, whatever search made it."""

    def read(store):
        columns = "key, cutoff, repetition, seed, status, evaluations, best"
        with closing(sqlite3.connect(store)) as database:
            return sorted(database.execute(f"SELECT {columns} FROM runs JOIN cells ON cell = id"))

    return read
