"""Tasks that were written after the sampler was frozen. Do not tune the sampler on them."""

import math
from pathlib import Path

import numpy as np
from real import GO, log_range
from scipy.special import ndtri
from synthetic import COMMON, UNIT, choices, exponential, unit_box, units
from task import Real, Synthetic


def law_island(u, v, instance, t, n, p, q):
    """Runs finish only on a small island, and have a power-law tail there."""
    a, b, _ = units(t, n)
    distance = math.hypot(a - 0.7, b - 0.35, p - 0.25)
    never = 1 - 0.9 / (1 + math.exp(18 * (distance - 0.33)))
    scale = math.exp(5 + 5 * abs(a - 0.8) + 2 * (q - 0.5) ** 2 + 3 * abs(p - 0.25))
    return np.where(v < never, np.inf, scale * (u / (1 - u)) ** 0.8)


def law_needles(u, v, instance, **x):
    """Twenty parameters of which four matter, one of them through how often runs get stuck."""
    m = 6 + 5 * (x["x1"] - 0.8) ** 2 + 2.5 * abs(x["x6"] - x["x14"]) + 3 * (x["x14"] - 0.3) ** 2
    return np.where(v < 0.5 * (x["x19"] - 0.9) ** 2, np.inf, exponential(u, m))


SWITCH_COSTS = (0.5, 0.1, 0.35, 0.0, 0.25, 0.6)


def law_switches(u, v, instance, t, p, **switches):
    """Six choices, of which two go in pairs and one moves the best value of t."""
    picks = [int(switches[f"s{index}"][1]) for index in range(6)]
    m = 5.5 + sum(cost * (pick != 1) for cost, pick in zip(SWITCH_COSTS, picks, strict=True))
    m += 0.7 * (picks[3] != picks[1]) + 2 * (p - 0.15) ** 2
    m += 7 * ((math.log10(t) + 3) / 5 - 0.2 - 0.3 * picks[0]) ** 2
    return np.exp(m + 1.2 * ndtri(u))


def law_valley(u, v, instance, **x):
    """A narrow curved valley with terraces, and rare disasters towards one side."""
    x = np.array([x[f"x{index}"] for index in range(6)])
    value = np.sum(8 * (x[1:] - 0.3 - 0.6 * x[:-1] ** 2) ** 2) + (x[0] - 0.8) ** 2
    value += 0.15 * math.floor(6 * abs(x[5] - 0.4))
    return value + 0.2 * ndtri(u) + 20 * (v < 0.1 * max(0.35 - x[2], 0))


def law_fleet(u, v, instance, t, n, p, op):
    """Thirty instances that each want other values, and crash now and then if n is small."""
    a, b, _ = units(t, n)
    shift = 0.15 * math.sin(2.4 * instance)
    value = 1 + 3 * (a - 0.45 - shift) ** 2 + 2 * abs(p - 0.6 + shift) + 1.2 * b
    value += {"o0": 0.3 + shift, "o1": 0.0, "o2": 0.15 - shift}[op]
    return np.where(v < 0.5 * max(0.4 - b, 0), np.nan, value * np.exp(0.3 * ndtri(u)))


ISLAND = COMMON | {"q": UNIT}
SWITCHES = {"t": COMMON["t"], "p": UNIT} | {f"s{index}": choices(3) for index in range(6)}
FLEET_SCALES = tuple(10 ** (index % 5) for index in range(30))
GENETIC = {
    "population": log_range(2, 200, integer=True),
    "tournament": log_range(1, 20, integer=True),
    "crossover_rate": UNIT,
    "mutated_bits": log_range(0.2, 20.0),
}
XOR = {"period": 500, "clock": "evaluations", "periods": 10, "severity": 0.6, "states": 2}
KNAPSACK = {
    "problems": {"knapsack": {"items": 100, "capacity_ratio": 0.75, "xor": XOR}},
    "heuristics": {
        "ga": GENETIC,
        "random_immigrants": GENETIC | {"replacement_rate": log_range(0.01, 0.5)},
        "hypermutation": GENETIC | {"hyper_rate": UNIT},
    },
}
EVOLUTION = {
    "problems": {"test": {"function": ["rastrigin", "rosenbrock"]}},
    "heuristics": {
        "de": {
            "call": f"{Path(__file__).with_name('evolution.py')}:solve",
            "strategy": ["rand1", "best1", "current-to-best1"],
            "members": log_range(5, 200, integer=True),
            "weight": {"range": [0.1, 1.2]},
            "crossover": UNIT,
        }
    },
}
GO_BY_ERT = {
    "stop": {"evaluations": 5_000, "target": "optimum"},
    "problems": {"grid_tsp": {"width": 2, "height": 5}},
    "heuristics": {"go": GO},
}

HELD_OUT = [
    Synthetic("island", "F", ISLAND, law_island, 5.755),
    Synthetic("needles", "ERT", unit_box(20), law_needles, 6.001),
    Synthetic("switches", "F", SWITCHES, law_switches, 6.041),
    Synthetic("valley", "best", unit_box(6), law_valley, 0),
    Synthetic(
        "fleet", "best", COMMON | {"p": UNIT, "op": choices(3)}, law_fleet, 1.795, FLEET_SCALES, 8
    ),
    Real("knapsack", "offline", KNAPSACK, checks=200),
    Real("evolution", "best", EVOLUTION),
    Real("go-2x5", "ERT", GO_BY_ERT, checks=1000),
]
