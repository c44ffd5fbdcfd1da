"""The CPU time that `tuner refine` itself takes for a run, beside Optuna's TPE with pruning.

Runs are made in a child process, so ours is the sampler, Optuna, the store and the report.
"""

import argparse
import time
import warnings

from ours import refine
from peers import tpe_wilcoxon
from synthetic import RUGGED, SMOOTH


def milliseconds_a_run(tuner, task, runs):
    started = time.process_time()
    list(tuner(task, [runs], 0))
    return 1000 * (time.process_time() - started) / runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the 50,000 runs")
    quick = parser.parse_args().quick
    warnings.simplefilter("ignore")
    list(refine(SMOOTH[0], [20], 0))  # for the imports
    for task in (SMOOTH[1], *(it for it in RUGGED if it.name in ("sparse", "ripples"))):
        pairs = [
            [milliseconds_a_run(it, task, 2000) for it in (refine, tpe_wilcoxon)] for _ in range(3)
        ]
        ours, theirs = map(min, zip(*pairs, strict=True))
        line = f"{task.name}: at 2,000 runs {ours:.2f} ms a run (TPE with pruning {theirs:.2f})"
        if not quick:
            line += f", at 50,000 runs {milliseconds_a_run(refine, task, 50_000):.2f} ms"
        print(line, flush=True)


if __name__ == "__main__":
    main()
