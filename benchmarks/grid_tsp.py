"""The F paper's study beside a numpy loop and straightforward numba.

python benchmarks/grid_tsp.py [--quick]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numba
import numpy as np
from baselines import grid_tsp
from measuring import STUDIES, TUNER, fastest, kernel_rate, timed

from tuner.study.spec import load_study

QUICK = "--quick" in sys.argv
SPEC = STUDIES / "grid_tsp.toml"


def baseline_rate(function, cells, runs):
    """Evaluations a second, over `runs` runs of each cell."""
    case = cells[0].problem
    places = case.problem.coordinates
    distances = np.linalg.norm(places[:, None] - places[None], axis=2)
    task = (distances, case.stop.target + 1e-9, case.stop.evaluations)
    function(*task, **cells[0].params)
    started = time.process_time()
    used = sum(function(*task, **cell.params) for cell in cells for _ in range(runs))
    return used / (time.process_time() - started)


def compare_kernels():
    """Prints the rates, and returns the seconds that straightforward numba needs for the study."""
    plain, compiled = grid_tsp.build(lambda function: function), grid_tsp.build(numba.njit)
    study, seconds = load_study(SPEC), 0.0
    for name in ("fsa", "go"):
        cells = [cell for cell in study.cells() if cell.heuristic.label == name]
        ours, evaluations = kernel_rate(cells, study.runs)
        straightforward = baseline_rate(getattr(compiled, name), cells, 5 if QUICK else 25)
        loop = baseline_rate(getattr(plain, name), cells[:: 7 if QUICK else 1], 1)
        seconds += evaluations / straightforward
        print(
            f"{name}: {ours / 1e6:.1f} million evaluations a second; straightforward numba "
            f"{straightforward / 1e6:.2f} ({ours / straightforward:.1f}x); "
            f"numpy loop {loop / 1e6:.3f} ({ours / loop:.0f}x)"
        )
    return seconds


def time_command(baseline):
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(shutil.copy(SPEC, folder))
        cache = {"TUNER_CACHE_DIR": str(Path(folder, "cache"))}
        cold, *warm = (
            timed([*TUNER, "grid", spec, "--store", Path(folder, f"{i}.db")], cache)
            for i in range(4)
        )
    best = min(warm)
    print(
        f"tuner grid: {best.seconds:.2f} s in {best.megabytes:.0f} MB; straightforward numba "
        f"{baseline:.1f} s on one core ({baseline / best.seconds:.1f}x); "
        f"compiling adds {cold.seconds - best.seconds:.1f} s"
    )
    ours, numpy = fastest([*TUNER, "--help"]), fastest([sys.executable, "-c", "import numpy"])
    print(f"tuner --help: {ours:.3f} s; import numpy {numpy:.3f} s ({ours / numpy:.2f} times)")


if __name__ == "__main__":
    time_command(compare_kernels())
