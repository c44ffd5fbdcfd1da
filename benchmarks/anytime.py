"""ERT and the ECDF beside iohinspector's, on the same IOHprofiler logs, and the time of each.

python benchmarks/anytime.py [FOLDER ...]

It checks logs that ioh writes, a study's exported logs, and any further folders of BBOB logs.
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path

import ioh
import iohinspector
import numpy as np
import polars as pl
from iohinspector.metrics import aggregate_running_time, get_data_ecdf

import tuner

FUNCTIONS, DIMENSIONS, INSTANCES, BUDGET = (1, 3, 8, 15, 21), (2, 5), 15, 2000
TARGETS = np.logspace(2, -8, 50)  # those that iohinspector takes between these ends
CELL = ["algorithm_name", "function_id", "dimension"]


def log_with_ioh(folder: Path) -> None:
    """Two (1+1) evolution strategies, logged by ioh itself."""
    rng = np.random.default_rng(1)
    for name, growth in ("adaptive", 1.5), ("fixed", 1.0):
        logger = ioh.logger.Analyzer(root=str(folder), folder_name=name, algorithm_name=name)
        for function, dimension in itertools.product(FUNCTIONS, DIMENSIONS):
            for instance in range(1, INSTANCES + 1):
                problem = ioh.get_problem(function, instance, dimension)
                problem.attach_logger(logger)
                x, best, step = np.zeros(dimension), np.inf, 1.0
                for noise in rng.normal(size=(BUDGET, dimension)):
                    if improved := (value := problem(trial := x + step * noise)) < best:
                        x, best = trial, value
                    step *= growth if improved else growth**-0.25
                problem.reset()
                problem.detach_logger()
        logger.close()


def log_a_study(folder: Path) -> None:
    spec = {
        "runs": INSTANCES,
        "stop": {"evaluations": BUDGET},
        "problems": {"bbob": {"function": list(FUNCTIONS), "dimension": list(DIMENSIONS)}},
        "heuristics": {"fsa": {}, "random_search": {}},
    }
    tuner.grid(spec, store=folder.with_suffix(".tuner.db")).export(folder, "ioh")


def theirs(folder: Path, evaluations: list[int]) -> tuple[dict, dict, pl.DataFrame]:
    manager = iohinspector.DataManager()
    manager.add_folder(str(folder))
    data = manager.load(monotonic=True, include_meta_data=True)
    times = aggregate_running_time(
        data, free_vars=CELL, f_min=1e-8, f_max=1e2, eval_max=data["evals"].max()
    )
    ERT = {cell: rows["ERT"].to_numpy()[::-1] for cell, rows in times.groupby(CELL)}
    numeric = data.select("data_id", "algorithm_name", "evaluations", "raw_y")
    curves = get_data_ecdf(numeric, f_min=1e-8, f_max=1e2, eval_values=evaluations)
    ECDF = {name: rows["eaf"].to_numpy() for name, rows in curves.groupby("algorithm_name")}
    return ERT, ECDF, data


def counted(data: pl.DataFrame, name: str, evaluations: list[int]) -> np.ndarray:
    """The ECDF over our targets, from the values that iohinspector aligns."""
    own = data.filter(pl.col("algorithm_name") == name).cast({"evaluations": pl.Int64})
    aligned = iohinspector.turbo_align(own, evaluations).sort("evaluations")
    best = aligned["raw_y"].to_numpy().reshape(len(evaluations), -1, 1)
    return (best <= TARGETS).mean(axis=(1, 2))


def compare(title: str, folder: Path) -> bool:
    started = time.process_time()
    report = tuner.load(folder, targets=TARGETS.tolist())
    ours = report.as_json()["anytime"]
    middle = time.process_time()
    ERT, ECDF, data = theirs(folder, ours["evaluations"])
    ended = time.process_time()

    problems = {it.label: (it.benchmark.function, it.size) for it in report.results.problems}
    found = np.array([it["ERT"] for it in ours["cells"]], float)
    wanted = np.array([ERT[it["heuristic"], *problems[it["problem"]]] for it in ours["cells"]])
    same = np.isclose(np.nan_to_num(found, nan=np.inf), wanted, rtol=1e-9)
    shares = {it["heuristic"]: np.array(it["shares"]) for it in ours["ecdf"]}
    exact = max(abs(shares[it] - counted(data, it, ours["evaluations"])).max() for it in shares)
    smooth = max(abs(shares[it] - ECDF[it]).max() for it in shares)
    print(
        f"{title}: {len(report.runs)} runs\n"
        f"  ERT   {same.sum()} of {same.size} equal, {np.isfinite(wanted).sum()} of them finite\n"
        f"  ECDF  differs by {exact:.1g} at most on the same targets, and by {smooth:.3f} from\n"
        f"        iohinspector's continuum of targets\n"
        f"  CPU   {middle - started:.2f} s for the whole report, against {ended - middle:.2f} s"
    )
    return bool(same.all() and exact < 1e-9 and smooth <= 1 / len(TARGETS))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {"logged by ioh": Path(scratch, "ioh"), "a study's export": Path(scratch, "ours")}
        log_with_ioh(folders["logged by ioh"])
        log_a_study(folders["a study's export"])
        folders |= {name: Path(name) for name in sys.argv[1:]}
        agreed = [compare(*each) for each in folders.items()]
    sys.exit(not all(agreed))


if __name__ == "__main__":
    main()
