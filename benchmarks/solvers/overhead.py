"""The CPU time that `tuner refine` itself takes for a run, on the 80 parameters of `sparse`.

    python -m benchmarks.solvers.overhead [--runs 2000 100000]

Runs are made in a child process, so ours is the search, the store and the report.
"""

import argparse
import os
import resource

from .ours import refined
from .sparse import SPARSE


def refine_for(runs):
    return refined(SPARSE.spec() | {"refine": {"runs": runs}}, seed=0)["spent"]["runs"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--runs", nargs="+", type=int, default=[2000, 100_000])
    budgets = parser.parse_args().runs
    refine_for(50)  # for the imports
    for budget in sorted(budgets):
        before = os.times()
        runs = refine_for(budget)
        user, system, *children, wall = (
            1000 * (now - then) / runs for now, then in zip(os.times(), before, strict=True)
        )
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(
            f"{runs:,} runs: {user + system:.2f} ms of CPU a run, {sum(children):.2f} more in"
            f" child processes, {wall:.2f} by the clock; at most {megabytes:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
