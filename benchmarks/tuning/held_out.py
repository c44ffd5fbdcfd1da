"""Tasks that were written after the sampler was frozen. Do not tune the sampler on them."""

import math
from pathlib import Path

import numpy as np
from real import FSA, GENETIC, GO, XOR, log_range, tsplib
from scipy.special import ndtri, stdtrit
from synthetic import COMMON, UNIT, choices, exponential, unit_box, units
from task import Real, Synthetic


def law_stairs(u, v, instance, t, n, p, q):
    """Steps down to a drop-off in two parameters, a power-law tail, and stuck runs."""
    a, b, _ = units(t, n)
    m = 5 + (3 if a < 0.3 else 0.6 * math.floor(5 * (a - 0.3))) + (2.5 if b > 0.8 else 0.8 - b)
    m += 3 * (p - 0.55) ** 2 + 1.5 * abs(q - p + 0.2)
    return np.where(v < 0.1, np.inf, math.exp(m) * (u / (1 - u)) ** 0.6)


def law_decoy(u, v, instance, t, p, op, x=0.5, y=0.5):
    """One choice is fair whatever the rest; another is best, once its own parameters are right."""
    a = (math.log10(t) + 3) / 5
    fair = 6.7 + (a - 0.4) ** 2 + 0.5 * (p - 0.5) ** 2
    fussy = 6 + 5 * (a - 0.7) ** 2 + 2 * (p - 0.3) ** 2 + 5 * (x - 0.25) ** 2 + 3 * abs(y - 0.6)
    return exponential(u, {"o0": fair, "o1": fair + 0.6, "o2": fussy}[op])


def law_haystack(u, v, instance, **x):
    """Twenty parameters, six of them choices, of which four matter."""
    m = 5.8 + {"o0": 0.7, "o1": 0.4, "o2": 0}[x["s4"]] + 4 * (x["x2"] - 0.35) ** 2
    m += 2 * (1 - math.exp(-10 * (x["x7"] - 0.7) ** 2)) + 3 * (x["x11"] + x["x2"] - 0.9) ** 2
    return np.exp(m + ndtri(u))


def law_moat(u, v, instance, t, n, p, q):
    """A band of crashes lies between the easy slope and the best values."""
    a, b, _ = units(t, n)
    value = 1 + 2 * (a - 0.8) ** 2 + 1.5 * (p - 0.75) ** 2 + (b - 0.4 - 0.03 * instance) ** 2
    crashes = v < (0.9 if abs(a + p - 1.25) < 0.15 else 0.02)
    return np.where(crashes, np.nan, value + abs(q - 0.3) + 0.25 * ndtri(u))


def law_eggbox(u, v, instance, t, n, p, q):
    """Ripples that depend on two parameters at once, under exponential noise."""
    a, b, _ = units(t, n)
    m = 6 + 3 * (a - 0.55) ** 2 + 2 * (p - 0.4) ** 2 + 3 * (b - 0.5) ** 2 + (q - 0.8) ** 2
    return exponential(u, m + 0.5 * (1 - math.cos(16 * (a - 0.55)) * math.cos(16 * (p - 0.4))))


def law_storm(u, v, instance, **x):
    """Noise without a variance, which grows along the parameter that matters most."""
    x = np.array([x[f"x{index}"] for index in range(6)])
    value = np.sum((3, 2, 2, 1, 0.5, 0.5) * np.abs(x - (0.7, 0.2, 0.5, 0.9, 0.3, 0.6)) ** 1.5)
    return value + (0.1 + 0.4 * x[0]) * stdtrit(2, u)


def law_parity(u, v, instance, t, n, p, k):
    """Whole numbers whose divisors matter, as block sizes do."""
    a, b, _ = units(t, n)
    value = 3 * (a - 0.35) ** 2 + 2 * (b - 0.65) ** 2 + 2 * (p - 0.1 * k) ** 2 + 0.02 * abs(k - 6)
    return value + 0.3 * (k % 2) + 0.2 * (n % 4 > 0) + 0.2 * ndtri(u)


def law_ladder(u, v, instance, t, n, p, op):
    """Eight instances, from trivial to barely solvable; the harder want a larger n."""
    a, b, _ = units(t, n)
    m = 3 + 0.8 * instance + 7 * (a - 0.45) ** 2 + 4 * (b - 0.3 - 0.06 * instance) ** 2
    m += 2 * (p - 0.8) ** 2 + {"o0": 0.0, "o1": 0.5, "o2": 0.25}[op]
    return math.exp(m) * (-np.log1p(-u)) ** 1.3


def law_mesa(u, v, instance, **x):
    """Flat but for one hollow."""
    x = np.array([x[f"x{index}"] for index in range(5)])
    distance = np.sum((1, 1, 1, 0.4, 0.1) * (x - (0.25, 0.7, 0.8, 0.4, 0.5)) ** 2)
    return exponential(u, 6 + min(2.5, 14 * distance))


def law_restarts(u, v, instance, t, patience, p):
    """Attempts have a heavy tail, and start again when their patience runs out."""
    m = 6 + 6 * ((math.log10(t) + 3) / 5 - 0.6) ** 2 + 3 * (p - 0.25) ** 2
    chance = 1 / (1 + (math.exp(m) / patience) ** 0.9)
    failures = np.floor(np.log1p(-v) / math.log1p(-chance))
    return failures * (patience + 60) + 60 + math.exp(m) * (u * chance / (1 - u * chance)) ** 1.1


def own(file):
    return f"{Path(__file__).with_name(file)}:solve"


FOUR = COMMON | {"q": UNIT}
FUSSY = UNIT | {"when": {"op": "o2"}}
DECOY = {"t": COMMON["t"], "p": UNIT, "op": choices(3), "x": FUSSY, "y": FUSSY}
HAYSTACK = unit_box(14) | {f"s{index}": choices(3) for index in range(6)}
PARITY = COMMON | {"k": {"range": [1, 10], "integer": True}}
RESTARTS = {"t": COMMON["t"], "patience": log_range(1.0, 1e5), "p": UNIT}

WALKSAT = {
    "stop": {"evaluations": 4000},
    "problems": {"formula": {"number": [1, 2, 3]}},
    "heuristics": {
        "walk": {
            "call": own("walksat.py"),
            "rule": ["walksat", "probsat"],
            "noise": UNIT,
            "exponent": {"range": [0.0, 8.0]},
            "restart": log_range(10, 10_000, integer=True),
        }
    },
}
SWARM = {
    "heuristics": {
        "pso": {
            "call": own("swarm.py"),
            "particles": log_range(4, 200, integer=True),
            "inertia": UNIT,
            "own": {"range": [0.0, 3.0]},
            "social": {"range": [0.0, 3.0]},
            "top_speed": log_range(0.1, 40.0),
            "topology": ["star", "ring"],
        }
    }
}
GO_ON_TOURS = {
    "stop": {"evaluations": 3000},
    "problems": tsplib("bayg29", "att48", "eil51"),
    "heuristics": {"go": GO},
}
FSA_ON_KNAPSACK = {
    "stop": {"evaluations": 3000},
    "problems": {"knapsack": {"items": 150}},
    "heuristics": {"fsa": FSA | {"T0": log_range(0.01, 1e3), "boundary": "clip"}},
}
GA_TO_THE_TOP = {
    "stop": {"evaluations": 5000, "target": "optimum"},
    "problems": {"onemax": {"size": 60}},
    "heuristics": {"ga": GENETIC},
}
MOVING_ONEMAX = {
    "problems": {"onemax": {"size": 80, "xor": XOR | {"period": 300, "severity": 0.15}}},
    "heuristics": {"ga": GENETIC, "hypermutation": GENETIC | {"hyper_rate": UNIT}},
}

HELD_OUT = [
    Synthetic("stairs", "F", FOUR, law_stairs, 5.599),
    Synthetic("decoy", "F", DECOY, law_decoy, 5.998),
    Synthetic("haystack", "ERT", HAYSTACK, law_haystack, 6.301),
    Synthetic("moat", "best", FOUR, law_moat, 1.081, (1, 10, 100, 1000), crash=5),
    Synthetic("eggbox", "F", FOUR, law_eggbox, 5.998),
    Synthetic("storm", "best", unit_box(6), law_storm, 0),
    Synthetic("parity", "best", PARITY, law_parity, 0),
    Synthetic("ladder", "ERT", COMMON | {"op": choices(3)}, law_ladder, 6.025, (1,) * 8),
    Synthetic("mesa", "F", unit_box(5), law_mesa, 5.998),
    Synthetic("restarts", "ERT", RESTARTS, law_restarts, 6.447),
    Real("walksat", "F", WALKSAT, checks=900),
    Real("swarm", "best", SWARM),
    Real("go-tsplib", "best", GO_ON_TOURS, checks=300),
    Real("fsa-knapsack", "best", FSA_ON_KNAPSACK),
    Real("ga-onemax", "F", GA_TO_THE_TOP),
    Real("moving-onemax", "offline", MOVING_ONEMAX, checks=200),
]
