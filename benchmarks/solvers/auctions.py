"""The pseudo-Boolean optimiser clasp on combinatorial auctions, by PAR10 of its conflicts.

A run succeeds when it has proved which bids, with no good in common, pay most. The defaults are
close to its configuration `frumpy` in version 3.3, and ranges suit such short runs.
"""

import re
import subprocess
from functools import cache

import numpy as np

from .task import Task, choice, integer, real

BIDS = 24, 38
GOODS = 22
BUNDLE = 2, 6  # goods in a bid
CAP = 1000
OPTIMUM_PROVED = 30  # an exit code
FAILED = 33  # and the lowest one for errors

SWITCHES = ["init-moms", "sign-fix", "restart-on-model", "local-restarts"]
PLAIN = ["score-res", "score-other", "sign-def", "init-watches", "otfs", "reverse-arcs"]
PLAIN += ["save-progress", "rand-freq", "update-lbd", "del-glue", "opt-heuristic"]


def switch(**when):
    return choice([False, True], False, when=when) if when else choice([False, True], False)


def first_of(*values, **more):
    return choice(values, values[0], **more)


SPACE = {
    "strategy": first_of("bb", "usc"),
    "descent": first_of("lin", "inc", "dec", when={"strategy": "bb"}),
    "relaxation": first_of("oll", "one", "k", "pmres", when={"strategy": "usc"}),
    "disjoint": switch(strategy="usc"),
    "succinct": switch(strategy="usc"),
    "stratify": switch(strategy="usc"),
    "opt_heuristic": first_of("no", "sign", "model", "sign,model"),
    "heuristic": first_of("Berkmin", "Vmtf", "Vsids", "None"),
    "berkmin": integer(1, 1024, 1024, log=True, when={"heuristic": "Berkmin"}),
    "huang": switch(heuristic="Berkmin"),
    "vmtf": integer(2, 64, 8, log=True, when={"heuristic": "Vmtf"}),
    "vsids": integer(70, 99, 95, when={"heuristic": "Vsids"}),
    "acids": switch(heuristic="Vsids"),
    "score_res": first_of("auto", "min", "set", "multiset"),
    "score_other": first_of("auto", "no", "loop", "all"),
    "sign_def": first_of("asp", "pos", "neg", "rnd"),
    "init_watches": first_of("rnd", "first", "least"),
    "save_progress": integer(0, 30, 0),
    "rand_freq": real(0.0, 0.2, 0.0),
    **{name.replace("-", "_"): switch() for name in SWITCHES},
    "strengthen": first_of("local", "recursive", "no"),
    "antecedents": first_of("all", "short", "binary", when={"strengthen": ["local", "recursive"]}),
    "otfs": first_of(0, 1, 2, ordered=True),
    "reverse_arcs": first_of(0, 1, 2, 3, ordered=True),
    "update_lbd": first_of("no", "less", "glucose", "pseudo"),
    "restarts": first_of("x", "L", "F", "no"),
    "interval": integer(4, 2000, 100, log=True, when={"restarts": ["x", "L", "F"]}),
    "growth": real(1.0, 2.0, 1.5, when={"restarts": "x"}),
    "deletion": first_of("basic", "sort", "ipHeap"),
    "deleted": integer(10, 100, 75),
    "deleted_by": first_of("activity", "lbd", "mixed"),
    "kept": integer(20, 2000, 200, log=True),
    "del_glue": integer(0, 8, 0),
}


@cache
def constraints(instance):
    """An auction in the OPB format: the objective, and that each good is sold at most once."""
    rng = np.random.default_rng(instance)
    worth = rng.uniform(5, 15, GOODS)
    bids = [
        rng.choice(GOODS, it, replace=False) for it in rng.integers(*BUNDLE, rng.integers(*BIDS))
    ]
    prices = [round(worth[it].sum() * rng.uniform(0.8, 1.3)) for it in bids]
    rivals = [[bid for bid, it in enumerate(bids) if good in it] for good in range(GOODS)]
    return prices, [it for it in rivals if len(it) > 1]


def opb(instance, seed):
    """clasp draws few random numbers, so the seed also renumbers the bids."""
    prices, rivals = constraints(instance)
    names = [f"x{1 + it}" for it in np.random.default_rng(seed).permutation(len(prices))]
    lines = [
        f"* #variable= {len(prices)} #constraint= {len(rivals)}",
        f"min: {' '.join(f'-{price} {name}' for price, name in zip(prices, names, strict=True))};",
        *(f"{' '.join(f'-1 {names[bid]}' for bid in it)} >= -1;" for it in rivals),
    ]
    return "\n".join(lines) + "\n"


def options(params):
    def listed(*names):
        return ",".join(str(params[name]) for name in names if name in params)

    tactics = "".join(f",{it}" for it in ["disjoint", "succinct", "stratify"] if params.get(it))
    valued = {name: params[name.replace("-", "_")] for name in PLAIN} | {
        "opt-strategy": listed("strategy", "descent", "relaxation") + tactics,
        "heuristic": listed("heuristic", "berkmin", "vmtf", "vsids"),
        "strengthen": listed("strengthen", "antecedents"),
        "restarts": listed("restarts", "interval", "growth"),
        "deletion": listed("deletion", "deleted", "deleted_by"),
        "del-init": f"3.0,{params['kept']},0",
    }
    flags = {name: params[name.replace("-", "_")] for name in SWITCHES}
    flags |= {"berk-huang": params.get("huang"), "vsids-acids": params.get("acids")}
    return [
        *(f"--{name}={value}" for name, value in valued.items()),
        *(f"--{name}" if on else f"--no-{name}" for name, on in flags.items()),
    ]


def solve(params, instance, seed, limit):
    """clasp's own limit can change its search, so it is always the cap, and `limit` cuts after."""
    fixed = ["--configuration=frumpy", "--sat-prepro=no", "--stats", "--quiet=2,1"]
    done = subprocess.run(
        ["clasp", *fixed, f"--seed={seed}", f"--solve-limit={CAP + 1}", *options(params)],
        input=opb(instance, seed),
        capture_output=True,
        text=True,
    )
    if not 0 <= done.returncode < FAILED or "ERROR" in done.stderr:
        raise RuntimeError(f"clasp failed with {options(params)}: {done.stderr}")
    conflicts = max(1, int(re.search(r"^c Conflicts +: (\d+)", done.stdout, re.MULTILINE)[1]))
    solved = done.returncode == OPTIMUM_PROVED and conflicts <= limit
    return {"evaluations": conflicts if solved else int(limit), "success": solved}


AUCTIONS = Task("auctions", SPACE, solve, budget=75_000, instances=100, cost="evaluations", cap=CAP)
