"""Stopwatches that the benchmarks share. They need a POSIX system."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

STUDIES = Path(__file__).resolve().parent.parent / "studies"
TUNER = [str(Path(sys.executable).with_name("tuner"))]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float  # without those of forked workers, which it does not wait for


def timed(command, environment=None, folder=None):
    """The wall time of a command that must succeed, and the peak memory of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [str(word) for word in command],
        env={**os.environ, **(environment or {})},
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed:\n{errors.decode()}")
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024, cpu_seconds)


def fastest(command, repeats=7):
    return min(timed(command).seconds for _ in range(repeats))


def kernel_rate(cells, runs):
    """Evaluations a CPU second through the engine, once compiled, and how many were made."""
    from tuner.core.engine import Engine

    evaluations, seconds = 0, 0.0
    for cell in cells:
        engine = Engine(cell.problem.problem, cell.problem.stop)
        heuristic, arguments = cell.heuristic.code.load(), cell.arguments
        engine.run(heuristic, arguments, 0, cutoff=1)
        seeds = [
            (cell.seed(repetition), cell.change_seed(repetition)) for repetition in range(runs)
        ]
        started = time.process_time()
        evaluations += sum(engine.run(heuristic, arguments, *pair).evaluations for pair in seeds)
        seconds += time.process_time() - started
    return evaluations / seconds, evaluations
