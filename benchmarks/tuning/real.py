"""The real heuristics on which the sampler was developed."""

from pathlib import Path

from synthetic import UNIT
from task import Real

TSPLIB = Path(__file__).resolve().parents[3] / "shared" / "data" / "tsplib"


def log_range(low, high, **more):
    return {"range": [low, high], "log": True, **more}


FSA = {
    "T0": log_range(1e-5, 10.0),
    "n0": log_range(1.0, 1000.0),
    "alpha": {"range": [0.5, 2.0]},
    "radius": log_range(0.05, 5.0),
    "boundary": ["clip", "mirror", "wrap"],
}
GO = {
    "N": log_range(5, 200, integer=True),
    "T_sel": log_range(0.1, 100.0),
    "R": log_range(0.001, 1.0),
    "rep": {"range": [1, 5], "integer": True},
    "gdc": [False, True],
}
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


def tsplib(*names):
    files = {
        name: {"file": str(TSPLIB / f"{name}.tsp"), "tour": str(TSPLIB / f"{name}.opt.tour")}
        for name in names
    }
    return {name: {"use": "tsp", **table} for name, table in files.items()}


REAL = [
    Real(
        "grid-3x4",
        "F",
        {
            "stop": {"evaluations": 20_000, "target": "optimum"},
            "problems": {"grid_tsp": {"width": 3, "height": 4}},
            "heuristics": {"fsa": FSA, "go": GO},
        },
        checks=1000,
    ),
    Real(
        "tsplib",
        "best",
        {
            "stop": {"evaluations": 20_000},
            "problems": tsplib("eil51", "berlin52", "st70", "kroA100"),
            "heuristics": {
                "fsa": {
                    "T0": log_range(0.01, 1e4),
                    "n0": log_range(1.0, 1e5),
                    "alpha": {"range": [0.5, 4.0]},
                }
            },
        },
    ),
    Real("knapsack", "offline", KNAPSACK, checks=200),
    Real("evolution", "best", EVOLUTION),
    Real("go-2x5", "ERT", GO_BY_ERT, checks=1000),
]
