"""How busy many workers are kept, what that costs in quality, and the wall-clock time beside irace.

    python -m benchmarks.solvers.busy [--parts refine race irace] [--workers 32 256] [--clock]

The runs are sleeping stand-ins with heavy-tailed times, on a milder form of the landscape of
`tangled` or of `sparse`. On the latter irace rarely beats the defaults, so its score is no goal.
Runs are longer with more workers, so that the search has as many to ask for in a second. Scores are
held-out PAR10 as a share of the defaults'. irace's wall clock is not measured but computed from its
batches and their run times, as if it took no time itself. With `--clock` the same goes for
`refine`, whose workers are then simulated, so that many seeds can be afforded.
"""

import argparse
import heapq
import math
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np

from .clock import busy_share, runs_of, simulated
from .ours import raced, recommended, refined
from .peers import irace_batches
from .run import summary
from .sparse import Sparse
from .stand_in import sleeping
from .tangled import Tangled
from .timed import INSTANCES, MEAN_SECONDS, Timed, random_hardness

STRENGTH = 0.4  # tuned runs are then a few times shorter than the defaults', not thirty times
SEARCH_SHARE = 0.75  # the search is taken to last until this share of the run time is spent
WALL_SHARE = 0.1  # of irace's wall-clock time, which `refine` is given as its budget
RACE = {"switches": 5, "instances": 12, "runs": 8}


class TimedTangled(Timed):
    """The landscape of `tangled` as a run time: the smaller the gap, the faster the run."""

    def __init__(self, seed, strength, unit):
        self.tangled, self.strength, self.unit = Tangled(seed, INSTANCES), strength, unit
        self.space, self.hardness = self.tangled.space, random_hardness(np.random.default_rng(seed))

    def law(self, setting, instances):
        ratio = self.tangled.gap(setting, instances) / self.tangled.gap(
            self.tangled.home, instances
        )
        return self.unit * np.exp(self.hardness[instances]) * ratio**self.strength, 2


SOLVERS = {"tangled": TimedTangled, "sparse": Sparse}


class Sitting(NamedTuple):
    result: dict
    seconds: float
    searching: float  # the share of the workers that were busy while searching
    overall: float  # and from the first run's start to the last one's end


def busy_shares(spans, workers):
    return [busy_share(spans, workers, share) for share in (SEARCH_SHARE, 1)]


def sit_asleep(search, task, spec, seed, workers):
    """Search in a process of its own, where the stand-ins' threads do not slow it."""
    with (
        sleeping(task, spec) as (spec, spans),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        started = time.monotonic()
        result = pool.submit(search, spec, seed, workers).result()
        seconds = time.monotonic() - started
    return Sitting(result, seconds, *busy_shares(spans, workers))


def sit_on_a_clock(search, task, spec, seed, workers):
    with simulated(runs_of(task, seed), workers) as clock:
        result = search(spec, seed)
    return Sitting(result, clock.now, *busy_shares(clock.spans, workers))


def relative(task, params):
    return task.score(params) / task.score({})


def shares_of(sittings):
    searching, overall = np.mean([(it.searching, it.overall) for it in sittings], axis=0)
    return f"{searching:.0%} busy while searching, {overall:.0%} overall"


def measure_refine(sit, task, seeds, workers):
    sittings = [sit(refined, task, task.spec(), seed, workers) for seed in seeds]
    many = [relative(task, recommended(it.result)) for it in sittings]
    alone = [sit_on_a_clock(refined, task, task.spec(), seed, 1) for seed in seeds]
    one = [relative(task, recommended(it.result)) for it in alone]
    seconds = np.mean([it.seconds for it in sittings])
    spent = max(it.result["spent"]["run_seconds"] for it in sittings) / task.budget
    yield f"refine: {shares_of(sittings)}; {seconds:.0f} s; at most {spent:.1%} of the budget"
    yield f"  score {summary(many)}, with -j 1 {summary(one)}"


def race_spec(task):
    """A grid over the switches without a condition that matter most."""
    switches = [it for it, table in task.space.items() if table.keys() == {"values", "default"}]
    switches = [it for it in switches if isinstance(task.defaults[it], bool)]
    switches.sort(key=lambda it: -abs(math.log(relative(task, {it: not task.defaults[it]}))))
    spec = task.spec() | {"runs": RACE["runs"]}
    spec["heuristics"]["tuned"]["params"] = {
        it: [False, True] for it in switches[: RACE["switches"]]
    }
    spec["problems"]["train"]["instance"] = list(range(RACE["instances"]))
    return spec


def measure_race(_, task, seeds, workers):
    sittings = [sit_asleep(raced, task, race_spec(task), seed, workers) for seed in seeds]
    yield f"grid --race: {shares_of(sittings)}; {np.mean([it.seconds for it in sittings]):.0f} s"


def makespan(durations, workers):
    """The time that a batch takes if each run goes to the first free worker."""
    free_at = [0.0] * workers
    for duration in durations:
        heapq.heapreplace(free_at, free_at[0] + duration)
    return max(free_at)


def measure_irace(sit, task, seeds, workers):
    for multiple in (1, 4):
        scores, walls, work = [], [], 0
        for seed in seeds:
            options = {"parallel": workers, "boundDigits": 3, "minMeasurableTime": 0.001}
            best, batches = irace_batches(task, multiple * task.budget, seed, **options)
            scores.append(relative(task, best))
            walls.append(sum(makespan(it, workers) for it in batches))
            work += sum(map(sum, batches))
        busy, wall = work / (workers * sum(walls)), np.mean(walls)
        yield f"irace, {multiple}x: {busy:.0%} busy; score {summary(scores)} in {wall:.0f} s"
        spec = task.spec() | {"refine": {"seconds": WALL_SHARE * wall}}
        sittings = [sit(refined, task, spec, seed, workers) for seed in seeds]
        ours = [relative(task, recommended(it.result)) for it in sittings]
        yield f"  refine: score {summary(ours)} in {max(it.seconds for it in sittings):.0f} s"


PARTS = {"refine": measure_refine, "race": measure_race, "irace": measure_irace}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--solver", choices=SOLVERS, default="tangled")
    parser.add_argument("--workers", nargs="+", type=int, default=[32, 256])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument(
        "--rounds", type=int, default=32, help="the budget, in runs of the defaults for each worker"
    )
    parser.add_argument(
        "--rate", type=float, default=12, help="runs of the defaults that all workers end a second"
    )
    parser.add_argument("--clock", action="store_true", help="simulate the workers of `refine`")
    options = parser.parse_args()
    sit = sit_on_a_clock if options.clock else sit_asleep
    for workers in options.workers:
        seconds = workers / options.rate
        solver = SOLVERS[options.solver](seed=1, strength=STRENGTH, unit=seconds / MEAN_SECONDS)
        task = solver.task("stand-in", runs=options.rounds * workers)
        print(f"\n{workers} workers; a run of the defaults takes {seconds:.1f} s on average")
        for part in options.parts:
            for line in PARTS[part](sit, task, range(options.seeds), workers):
                print(line, flush=True)


if __name__ == "__main__":
    main()
