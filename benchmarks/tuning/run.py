"""The regret of `tuner refine` beside irace, Optuna's TPE and SMAC3.

irace needs R with the package `irace` (set RSCRIPT if it is not on the path); SMAC needs `smac`.
Results are appended to a file, and whatever it already holds is not run again.
"""

import argparse
import json
import math
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from held_out import HELD_OUT
from ours import refine
from peers import PEERS
from real import REAL, TSPLIB
from scipy.stats import mannwhitneyu
from synthetic import RUGGED, SMOOTH

TUNERS = {"tuner": refine, **PEERS}
GROUPS = {"Smooth": SMOOTH, "Development": RUGGED + REAL, "Held out": HELD_OUT}
RIVALS = ("irace", "tpe", "tpe-wilcoxon")
BUDGET = 1000


def budgets(task, tuner):
    if tuner == "smac":
        return [500]
    if task in SMOOTH:
        return [500] * (tuner == "tuner") + [BUDGET, 2 * BUDGET]
    return [BUDGET // 4, BUDGET // 2, BUDGET] if tuner == "tuner" else [BUDGET]


def read(path):
    """(regret, evaluations) by seed, for each task, tuner and budget."""
    results = defaultdict(dict)
    for row in map(json.loads, path.read_text().splitlines() if path.exists() else []):
        key = row["task"], row["tuner"], row["budget"]
        results[key][row["seed"]] = row["regret"], row["evaluations"]
    return results


def run_missing(path, tasks, tuners, seeds, only):
    known = read(path)
    for seed in range(seeds):
        for task, tuner in ((task, tuner) for task in tasks for tuner in tuners):
            wanted = [it for it in budgets(task, tuner) if not only or it in only]
            missing = [it for it in wanted if seed not in known[task.name, tuner, it]]
            for budget, params, evaluations in (
                TUNERS[tuner](task, missing, seed) if missing else ()
            ):
                row = {"task": task.name, "tuner": tuner, "seed": seed, "budget": budget}
                row |= {"params": params, "evaluations": evaluations, "regret": task.regret(params)}
                with path.open("a") as file:
                    print(json.dumps(row), file=file)


def column(results, key, index=0):
    return np.array([pair[index] for pair in results[key].values()])


def print_smooth(results):
    print("\nSmooth: mean regret (and millions of evaluations)")
    print("| Tuner | Runs | Seeds | A | B | C | Mean |")
    for tuner in TUNERS:
        for budget in budgets(SMOOTH[0], tuner):
            keys = [(task.name, tuner, budget) for task in SMOOTH]
            if seeds := min(len(results[key]) for key in keys):
                regrets = [column(results, key).mean() for key in keys]
                cost = np.mean([column(results, key, 1).mean() for key in keys]) / 1e6
                cells = " | ".join(f"{it:.3f}" for it in [*regrets, np.mean(regrets)])
                print(f"| {tuner} | {budget} | {seeds} | {cells} ({cost:.2f}) |")


def share_needed(ours, target):
    """The share of the budget at which our mean regret, interpolated, first reaches a target.

    It counts as a quarter if that is already enough, and as 2 if the whole is not.
    """
    if ours[0] <= target:
        return 0.25
    for share, before, after in zip((0.25, 0.5), ours, ours[1:], strict=False):
        if after <= target:
            return share * 2 ** ((before - target) / (before - after))
    return 2.0


def print_group(results, title, tasks):
    print(f"\n{title}: mean regret; for real heuristics, the mean true score")
    print(f"| Task | Seeds | {' | '.join(RIVALS)} | tuner 250 | 500 | 1000 | Share | p(worse) |")
    shares = []
    for task in tasks:
        theirs = [column(results, (task.name, rival, BUDGET)) for rival in RIVALS]
        ours = [column(results, (task.name, "tuner", it)) for it in budgets(task, "tuner")]
        ours = ours[: 2 + bool(len(ours[2]))]  # the whole budget may be left out
        if seeds := min(map(len, theirs + ours)):
            best = min(theirs, key=np.mean)
            shares.append(share_needed([it.mean() for it in ours], best.mean()))
            p_value = mannwhitneyu(ours[-1], best, alternative="greater").pvalue
            cells = " | ".join(f"{it.mean():.3g}" for it in theirs + ours) + " |" * (3 - len(ours))
            print(f"| {task.name} | {seeds} | {cells} | {shares[-1]:.2f} | {p_value:.2f} |")
    if shares:
        print(f"Geometric mean of the shares: {math.exp(np.log(shares).mean()):.2f}")


def main():
    tasks = {task.name: task for group in GROUPS.values() for task in group}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="?", default=Path("tuning.jsonl"))
    parser.add_argument("--tasks", nargs="+", choices=tasks, default=list(tasks))
    parser.add_argument("--tuners", nargs="*", choices=TUNERS, default=["tuner", *RIVALS])
    parser.add_argument("--budgets", nargs="+", type=int, help="run only these of the budgets")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--quick", action="store_true", help="A to C, one seed, only against TPE")
    options = parser.parse_args()
    if options.quick:
        options.tasks, options.tuners, options.seeds = "ABC", ["tuner", "tpe"], 1
    chosen = [tasks[name] for name in options.tasks if "tsplib" not in name or TSPLIB.exists()]
    with warnings.catch_warnings(action="ignore"):  # Optuna's, about experimental features
        run_missing(options.results, chosen, options.tuners, options.seeds, options.budgets)
    results = read(options.results)
    print_smooth(results)
    for title in ("Development", "Held out"):
        print_group(results, title, GROUPS[title])


if __name__ == "__main__":
    main()
