"""Kill studies at random moments, and compare their stores with those of undisturbed ones.

python benchmarks/soak.py [--quick]

Each of grid, grid --race and refine meets 100 SIGKILLs (--quick: 10), and a SIGTERM or Ctrl-C for
every fifth of those. Exits with status 1 if a store differs or a process is left behind.
"""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
from measuring import TUNER, timed

import tuner

KILLS = 10 if "--quick" in sys.argv else 100

# Each run notes when it finished, which shows how old the work is that a kill loses.
SOLVER = """
import os, random, time

def solve(seed, a, b, max_evaluations):
    time.sleep(float(os.environ.get("PAUSE", 0)))
    needed = 1 + int(random.expovariate(1 / (20 * b * 2 ** abs(a - 2))))
    with open("finished", "a") as file:
        file.write(f"{seed} {time.time()}\\n")
    return {"success": needed <= max_evaluations, "evaluations": min(needed, max_evaluations)}
"""

SPEC = """
runs = 60
stop = { evaluations = 10_000 }
[heuristics.mine]
call = "solver.py:solve"
a = { range = [0, 6], points = 7 }
b = [1, 2, 4]
[refine]
runs = 800
repeatable = true
"""

RUNS = """
    SELECT seed, key, cutoff, repetition, status, success, evaluations
    FROM runs JOIN cells ON cell = id
"""


def stored(store):
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(store)) as database:
        return set(database.execute(RUNS))
    return set()


def result(search, store):
    """What must not depend on kills. A race's free workers make runs ahead that it may not use."""
    if "--race" in search:
        return tuner.load(store).runs[["seed", "status", "success", "evaluations"]].to_csv()
    return stored(store)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def disturb(command, folder, number, rng):
    """Signal one sitting. Returns when, and the seconds it took to end; None if it had finished."""
    log = folder / "finished"
    log.write_text("")
    process = subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "PAUSE": "0.01"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    # Most signals come while runs are made, and the others while the study starts or resumes.
    if number != signal.SIGKILL or rng.random() < 0.8:
        while process.poll() is None and not log.stat().st_size:
            time.sleep(0.01)
    with suppress(subprocess.TimeoutExpired):
        if process.wait(rng.uniform(0, 1.5)):
            raise SystemExit(f"{command} failed with status {process.returncode}")
        return None
    children, sent = psutil.Process(process.pid).children(recursive=True), time.time()
    process.send_signal(number)
    process.wait()
    while any(map(is_alive, children)):
        if time.time() - sent > 10:
            raise SystemExit(f"{command} left a process behind")
        time.sleep(0.005)
    return sent, time.time() - sent


def soak(search, folder, rng):
    command, store = [*TUNER, *search.split(), "study.toml"], folder / "study.tuner.db"
    calm = folder / f"{search}.db"
    timed([*command, "--store", calm], folder=folder)
    signals = [signal.SIGKILL] * KILLS + rng.choices([signal.SIGINT, signal.SIGTERM], k=KILLS // 5)
    rng.shuffle(signals)
    studies, oldest_lost, slowest_stop, before = 0, 0.0, 0.0, set()
    while signals or before:
        jobs = ["-j", str(rng.randint(1, 3))]
        ended = disturb(command + jobs, folder, signals[-1], rng) if signals else None
        if not signals:
            timed(command, folder=folder)
        after = stored(store)
        if not before <= after:
            raise SystemExit(f"{search}: a stored run was lost or changed")
        if ended:
            signals.pop()
            seeds = {run[0] for run in after}
            finished = [line.split() for line in (folder / "finished").read_text().splitlines()]
            lost = [ended[0] - float(when) for seed, when in finished if int(seed) not in seeds]
            oldest_lost, slowest_stop = max([oldest_lost, *lost]), max(slowest_stop, ended[1])
            before = after
        elif result(search, store) != result(search, calm):
            raise SystemExit(f"{search}: the store differs from that of an undisturbed study")
        else:
            store.unlink()
            studies, before = studies + 1, set()
    print(f"{search:12}{KILLS:9}{studies:19}{oldest_lost:18.2f}{slowest_stop:17.2f}", flush=True)


if __name__ == "__main__":
    print("search       SIGKILLs  identical studies  oldest loss (s)  slowest stop (s)")
    for each in "grid", "grid --race", "refine":
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "solver.py").write_text(SOLVER)
            Path(scratch, "study.toml").write_text(SPEC)
            soak(each, Path(scratch), random.Random(1))
