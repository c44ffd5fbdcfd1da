"""The SAT solver CaDiCaL on random graph colouring, by PAR10 of its conflicts.

Conflicts stand for time, so that a busy machine changes nothing. The defaults are those of
version sc2021, and ranges reach down to intervals that such short runs can meet.
"""

import re
import subprocess
from functools import cache
from itertools import combinations

import numpy as np

from .task import Task, choice, integer

COLOURS = 4
VERTICES = 45, 65
DEGREE = 8.4  # near the threshold, so that some graphs can be coloured and others cannot
SOLVED = 10, 20  # the exit codes for satisfiable and unsatisfiable


def switch(default):
    return choice([False, True], default)


def count(low, high, default):
    return integer(low, high, default, log=True)


def technique(name, default, **options):
    """A switch, and the options that matter only while it is on."""
    return {name: switch(default)} | {it: options[it] | {"when": {name: True}} for it in options}


SPACE = {
    "phase": switch(True),
    "forcephase": switch(False),
    "lucky": switch(True),
    "reverse": switch(False),
    "target": choice([0, 1, 2], 1, ordered=False),
    "shrink": choice([0, 1, 2, 3], 3, ordered=True),
    "chrono": choice([0, 1, 2], 1, ordered=False),
    "chronoalways": switch(False) | {"when": {"chrono": [1, 2]}},
    "chronolevelim": count(1, 1000, 100) | {"when": {"chrono": [1, 2]}},
    "chronoreusetrail": switch(True) | {"when": {"chrono": [1, 2]}},
    "emagluefast": count(2, 1000, 33),
    "emaglueslow": count(100, 1_000_000, 100_000),
    **technique("bump", True, bumpreason=switch(True), bumpreasondepth=integer(1, 3, 1)),
    **technique("score", True, scorefactor=integer(500, 1000, 950)),
    **technique("minimize", True, minimizedepth=count(1, 1000, 1000)),
    **technique("eagersubsume", True, eagersubsumelim=count(1, 1000, 20)),
    **technique("rephase", True, rephaseint=count(10, 100_000, 1000)),
    **technique("walk", True, walknonstable=switch(True), walkredundant=switch(False)),
    **technique("shuffle", False, shufflequeue=switch(True), shufflerandom=switch(False)),
    **technique(
        "restart",
        True,
        restartint=count(1, 1000, 2),
        restartmargin=integer(0, 100, 10),
        restartreusetrail=switch(True),
    ),
    **technique(
        "reduce",
        True,
        reduceint=count(10, 10_000, 300),
        reducetarget=integer(10, 100, 75),
        reducetier1glue=integer(1, 6, 2),
        reducetier2glue=integer(2, 20, 6),
    ),
    **technique(
        "stabilize",
        True,
        stabilizeonly=switch(False),
        stabilizeint=count(10, 100_000, 1000),
        stabilizefactor=count(101, 1000, 200),
        reluctant=count(8, 8192, 1024),
    ),
    **technique(
        "elim",
        True,
        elimint=count(200, 20_000, 2000),
        elimrounds=integer(1, 4, 2),
        elimocclim=count(5, 1000, 100),
    ),
    **technique("probe", True, probeint=count(200, 50_000, 5000), probehbr=switch(True)),
    **technique("subsume", True, subsumeint=count(200, 100_000, 10_000)),
    "vivify": switch(True),
    "ternary": switch(True),
    "block": switch(False),
}


@cache
def formula(instance):
    """The header and the clauses, as lines of DIMACS, that say a random graph has a colouring."""
    rng = np.random.default_rng(instance)
    vertices = int(rng.integers(*VERTICES))
    variables = 1 + np.arange(vertices * COLOURS).reshape(vertices, COLOURS)
    pairs = list(combinations(range(vertices), 2))
    edges = rng.choice(pairs, round(vertices * DEGREE / 2), replace=False)
    clauses = variables.tolist()
    clauses += [(-a, -b) for u, v in edges for a, b in zip(*variables[[u, v]], strict=True)]
    lines = [" ".join(map(str, clause)) + " 0\n" for clause in clauses]
    return f"p cnf {variables.size} {len(lines)}\n", np.array(lines, dtype=object)


def run_cadical(params, header, clauses, seed, limit):
    """CaDiCaL draws few random numbers, so the seed also shuffles the clauses."""
    options = [f"--{name}={int(value)}" for name, value in params.items()]
    done = subprocess.run(
        ["cadical", "-n", "--profile=0", f"--seed={seed % 10**9}", "-c", str(int(limit)), *options],
        input=header + "".join(np.random.default_rng(seed).permutation(clauses)),
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, *SOLVED):
        raise RuntimeError(f"cadical failed with {options}: {done.stderr}")
    counted = re.search(r"^c conflicts: +(\d+)", done.stdout, re.MULTILINE)
    conflicts = int(counted[1]) if counted else 1  # a count of zero is not printed
    solved = done.returncode in SOLVED and conflicts <= limit
    return {"evaluations": conflicts if solved else int(limit), "success": solved}


def solve(params, instance, seed, limit):
    return run_cadical(params, *formula(instance), seed, limit)


CADICAL = Task(
    "cadical",
    SPACE,
    solve,
    budget=250_000,
    instances=100,
    cost="evaluations",
    cap=3000,
    repetitions=6,
)
