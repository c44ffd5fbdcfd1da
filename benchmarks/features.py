"""Importing, searching, racing and reading: each on a small and a large input, start-up included.

    python benchmarks/features.py [--quick] [STEP ...]

It prints CPU seconds with one worker, for the command and for the same call in Python.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from measuring import TUNER, timed

SOLVER = """
import random
import tuner

def solve(seed, **x):
    return sum((it - 0.3) ** 2 for it in x.values()) + random.gauss(0, 0.01)

@tuner.compiled
def climb(run, *, step=0.1):
    x = run.random_point()
    while not run.done:
        run.evaluate(run.mutate(x, step))
"""
# A step's command line, and its function with the arguments after the file's name.
STEPS = {
    "import": ("import space.txt -o imported.toml", None),
    "check": ("check ranges.toml", None),
    "refine": ("refine ranges.toml -j1", "refine, jobs=1, store='a.db'"),
    "refine --each": ("refine each.toml -j1 --each", "refine, jobs=1, each=True, store='b.db'"),
    "grid of very short runs": ("grid short.toml -j1", "grid, jobs=1, store='c.db'"),
    "the same with --race": (
        "grid short.toml -j1 --race --store d.db",
        "grid, jobs=1, race=True, store='e.db'",
    ),
    "grid of own compiled code": ("grid own.toml -j1", "grid, jobs=1, store='f.db'"),
    "grid on moving peaks": ("grid peaks.toml -j1", "grid, jobs=1, store='g.db'"),
    "grid by anytime": ("grid anytime.toml -j1", "grid, jobs=1, store='h.db'"),
    "its report": ("report anytime.toml", "load"),
    "export as logs": ("export anytime.toml --format ioh -o logs", None),
    "report on logs": ("report logs", "load"),
    "report on a wide table": ("report wide.csv --minimize", "load, goal='minimize'"),
    "report on a workbook": ("report wide.xlsx --minimize", "load, goal='minimize'"),
    "report on Optuna's database": ("report optuna.db", "load"),
}


def write_inputs(folder, scale):
    """Everything that can grow does so by `scale`."""
    names = [f"x{k}" for k in range(2 * scale)]
    ranges = "".join(f"{name} = {{ range = [0, 1], default = 0.5 }}\n" for name in names)
    call = f'call = "solver.py:solve"\n{ranges}'
    budget = f"[refine]\nruns = {200 + 16 * scale}\n"
    knapsack = "stop = { evaluations = 1000 }\n[problems.knapsack]\n"
    levels = "{ range = [0.01, 1], log = true, points = %d }\n"
    files = {
        "solver.py": SOLVER,
        "space.txt": "".join(f'{name} "--{name} " r (0, 1)\n' for name in names),
        "ranges.toml": f"[heuristics.a]\n{call}{budget}",
        "each.toml": f"[heuristics.a]\n{call}[heuristics.b]\n{call}y = 0\n{budget}",
        "short.toml": 'runs = 20\nstop = { evaluations = 2000, target = "optimum" }\n'
        f"[problems.grid_tsp]\n[heuristics.fsa]\nT0 = {levels % (2 * scale)}"
        f"radius = {levels % scale if scale > 1 else 1}",
        "own.toml": f'runs = {10 * scale}\n{knapsack}[heuristics.own]\nuse = "solver.py:climb"\n',
        "peaks.toml": f"runs = {scale}\n[problems.moving_peaks]\n[heuristics.mqso]\n",
        "anytime.toml": f"runs = 15\n{knapsack}instance = {list(range(1, scale + 1))}\n"
        f'[heuristics.fsa]\nT0 = {levels % 10}[report]\nrank_by = "anytime"\n'
        "targets = [1, 10, 100]\n",
    }
    for name, text in files.items():
        Path(folder, name).write_text(text)
    rng = np.random.default_rng(1)
    wide = pd.DataFrame(rng.random((20 * scale, 20))).add_prefix("v").add_prefix("p", axis=0)
    wide.to_csv(Path(folder, "wide.csv"), index_label="instance")
    wide.to_excel(Path(folder, "wide.xlsx"), index_label="instance")
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(storage=f"sqlite:///{folder}/optuna.db")
    space = {"x": optuna.distributions.FloatDistribution(0, 1)}
    study.add_trials(
        optuna.trial.create_trial(params={"x": x}, distributions=space, value=x)
        for x in rng.random(20 * scale)
    )


def time_steps(scale, steps):
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(folder, scale)
        for step in steps:
            line, call = STEPS[step]
            words = line.split()
            if words[0] == "grid":  # so that what is timed finds its compiled code on disk
                timed([*TUNER, *words[:2], "--runs", 1, "--store", "warm.db"], folder=folder)
            costs = [timed([*TUNER, *words], folder=folder)]
            if call:
                function, _, arguments = call.partition(",")
                code = f"import tuner; tuner.{function}('{words[1]}',{arguments}).ranking"
                costs.append(timed([sys.executable, "-c", code], folder=folder))
            seconds[step] = "; ".join(f"{cost.cpu_seconds:.1f}" for cost in costs)
    return seconds


if __name__ == "__main__":
    chosen = [word for word in sys.argv[1:] if word != "--quick"] or list(STEPS)
    columns = [time_steps(scale, chosen) for scale in ([1] if "--quick" in sys.argv else [1, 50])]
    for step in chosen:
        print(f"| {step} |", " | ".join(column[step] for column in columns), "|")
