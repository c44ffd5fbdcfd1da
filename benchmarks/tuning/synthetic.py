"""Tasks A to C and the rugged tasks on which the sampler was developed."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit
from task import Synthetic

UNIT = {"range": [0.0, 1.0]}
COMMON = {
    "t": {"range": [1e-3, 1e2], "log": True},
    "n": {"range": [2, 100], "integer": True},
    "p": UNIT,
}
RATE = {"range": [1e-4, 1.0], "log": True}


def units(t, n, r=1.0):
    return (math.log10(t) + 3) / 5, math.log(n / 2) / math.log(50), (math.log10(r) + 4) / 4


def exponential(u, log_mean):
    return -math.exp(log_mean) * np.log1p(-u)


def law_a(u, v, instance, t, n, p, op):
    a, b, _ = units(t, n)
    m = 6 + 10 * (a - 0.3) ** 2 + 6 * (b - 0.6) ** 2 + 5 * (p - 0.7 - 0.5 * (a - 0.3)) ** 2
    return exponential(u, m + {"o0": 0.4, "o1": 0, "o2": 0.9}[op])


def law_b(u, v, instance, t, n, p, op, r, z, k, w=0.8):
    a, b, c = units(t, n, r)
    centre, offset = {"o0": (0.75, 0.5), "o1": (0.25, 0), "o2": (0.6, 0.8), "o3": (0.5, 1.2)}[op]
    m = 5.5 + 3 * (1 - math.exp(-8 * (a - centre) ** 2)) + 3 * abs(b - 0.5) + offset
    m += 4 * (p - c + 0.2) ** 2 + 1.5 * (c - 0.6) ** 2 + 3 * (w - 0.8) ** 2 + 0.02 * abs(k - 4)
    never = 0.6 / (1 + math.exp(12 * (b - 0.3)))
    return np.where(v < never, np.inf, np.exp(m + (0.5 + 0.8 * p) * ndtri(u)))


def law_c(u, v, instance, t, n, p, op, r, w=0.2):
    a, b, c = units(t, n, r)
    hardness, shift = [(-1.5, -0.1), (-0.7, 0.05), (0, 0), (0.7, -0.05), (1.5, 0.1)][instance]
    m = 6.5 + hardness + 8 * (a - 0.6 - shift) ** 2 + 4 * (b - 0.45 - shift) ** 2
    m += 6 * max(p - 0.3, 0) + 1.5 * max(0.3 - p, 0) + 2 * (c - 0.25) ** 2 + 4 * (w - 0.2) ** 2
    return exponential(u, m + {"o0": 0.3, "o1": 0.7, "o2": 0}[op])


def law_cliff(u, v, instance, t, n, p, q, op):
    """A cliff beside the optimum, ripples, heavy tails, and 15% of runs that never finish."""
    a, b, _ = units(t, n)
    m = 5.5 + (3.5 if a > 0.62 else 3 * (0.62 - a)) + 4 * (b - 0.7) ** 2 + 3 * (q - p) ** 2
    m += 2 * (p - 0.35) ** 2 + 0.25 * (1 - math.cos(25 * (p - 0.35)))
    m += {"o0": 0.5, "o1": 0.3, "o2": 0}[op]
    return np.where(v < 0.15, np.inf, np.exp(np.minimum(m + 0.8 * stdtrit(3, u), 50)))


def law_gamble(u, v, instance, t, greed, p, q):
    """Greed makes runs fast or stuck, so that F and ERT want different settings."""
    a = (math.log10(t) + 3) / 5
    m = 7.5 - 2.5 * greed + 6 * (a - 0.3 - 0.4 * greed) ** 2 + 3 * (p - 0.6) ** 2
    stuck = min(1.0, greed**3 * (1 + 2 * (q - 0.3) ** 2))
    return np.where(v < stuck, np.inf, exponential(u, m))


def law_sparse(u, v, instance, **x):
    """Twenty parameters of which four matter, under heavy-tailed noise."""
    value = 4 * (x["x3"] - 0.25) ** 2 + 2 * abs(x["x8"] - 0.7) + 5 * (x["x12"] - x["x3"] - 0.3) ** 2
    return value + 1.5 * (1 - math.exp(-12 * (x["x17"] - 0.8) ** 2)) + 0.4 * stdtrit(3, u)


def law_crash(u, v, instance, t, n, p, q, op):
    """Values fall towards a region that crashes, and span orders of magnitude elsewhere."""
    a, b, _ = units(t, n)
    log_value = 2.5 * (1.2 - a - p) + 4 * (a - p) ** 2 + 5 * (b - 0.5 - 0.05 * instance) ** 2
    log_value += 3 * (q - 0.2) ** 2 + {"o0": 0, "o1": 0.4, "o2": 1}[op]
    crashes = v < np.clip(8 * (a + p - 1.2), 0, 1)
    return np.where(crashes, np.nan, np.exp(log_value + 0.4 * ndtri(u)))


def law_ripples(u, v, instance, **x):
    """Many local optima and little noise."""
    gaps = np.array([x[f"x{i}"] for i in range(5)]) - (0.2, 0.75, 0.6, 0.35, 0.85)
    return np.sum(3 * gaps**2 + 0.15 * (1 - np.cos(22 * gaps))) + 0.05 * ndtri(u)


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


def choices(count):
    return [f"o{index}" for index in range(count)]


def unit_box(size):
    return {f"x{index}": UNIT for index in range(size)}


B_SPACE = COMMON | {
    "op": choices(4),
    "r": RATE,
    "w": UNIT | {"when": {"op": "o1"}},
    "z": UNIT,
    "k": {"range": [1, 10], "integer": True},
}
C_SPACE = COMMON | {"op": choices(3), "r": RATE, "w": UNIT | {"when": {"op": "o2"}}}
CLIFF_SPACE = COMMON | {"q": UNIT, "op": choices(3)}
GAMBLE_SPACE = {"t": COMMON["t"], "greed": UNIT, "p": UNIT, "q": UNIT}
ISLAND = COMMON | {"q": UNIT}
SWITCHES = {"t": COMMON["t"], "p": UNIT} | {f"s{index}": choices(3) for index in range(6)}
FLEET_SCALES = tuple(10 ** (index % 5) for index in range(30))

SMOOTH = [
    Synthetic("A", "F", COMMON | {"op": choices(3)}, law_a, 5.998),
    Synthetic("B", "F", B_SPACE, law_b, 5.961),
    Synthetic("C", "F", C_SPACE, law_c, 6.557, scales=(1.0,) * 5),
]
RUGGED = [
    Synthetic("cliff", "F", CLIFF_SPACE, law_cliff, 6.164),
    Synthetic("gamble-F", "F", GAMBLE_SPACE, law_gamble, 6.164),
    Synthetic("gamble-ERT", "ERT", GAMBLE_SPACE, law_gamble, 7.136),
    Synthetic("sparse", "best", unit_box(20), law_sparse, 0),
    Synthetic("crash", "best", CLIFF_SPACE, law_crash, 1.092, scales=(1, 30, 1000), crash=100),
    Synthetic("ripples", "best", unit_box(5), law_ripples, 0),
    Synthetic("island", "F", ISLAND, law_island, 5.755),
    Synthetic("needles", "ERT", unit_box(20), law_needles, 6.001),
    Synthetic("switches", "F", SWITCHES, law_switches, 6.041),
    Synthetic("valley", "best", unit_box(6), law_valley, 0),
    Synthetic(
        "fleet", "best", COMMON | {"p": UNIT, "op": choices(3)}, law_fleet, 1.795, FLEET_SCALES, 8
    ),
]
