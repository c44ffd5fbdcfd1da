"""Time and memory to read a large table of runs, beside pandas.read_csv, which only parses it."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

REPEATS = 3  # of which the fastest counts
MEASURE = """
import resource, sys, time
from pathlib import Path
import pandas
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results
path, start = Path(sys.argv[1]), time.process_time()
{call}
unit = 2**20 if sys.platform == "darwin" else 2**10
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
print(time.process_time() - start, peak)
"""
READERS = {
    "tuner": "read_results(path, TableOptions('minimize', params='T0,n0'))",
    "pandas.read_csv": "pandas.read_csv(path)",
}


def runs(rows: int) -> pd.DataFrame:
    """As `tuner export` writes them, with 100 runs a configuration."""
    rng, configuration = np.random.default_rng(1), np.arange(rows) // 100
    return pd.DataFrame(
        {
            "problem": "grid_tsp",
            "heuristic": "fsa",
            "T0": np.geomspace(1e-5, 10, 100)[configuration % 100],
            "n0": configuration // 100 + 1,
            "repetition": np.arange(rows) % 100,
            "seed": rng.integers(2**48, size=rows),
            "status": "ok",
            "success": rng.random(rows) < 0.9,
            "evaluations": rng.integers(1, 10_000, rows),
            "best": rng.random(rows),
            "seconds": rng.random(rows) / 1000,
            "goal": "minimize",
            "target": 0.9,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="50,000 rows, not a million")
    frame = runs(50_000 if parser.parse_args().quick else 1_000_000)
    tables = {
        "export": frame,
        "foreign": frame[["heuristic", "T0", "n0", "repetition", "best"]],
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            path = Path(folder, f"{name}.csv")
            table.to_csv(path, index=False)
            print(f"{name}: {len(table):,} rows, {path.stat().st_size / 1e6:.0f} MB")
            for reader, call in READERS.items():
                command = [sys.executable, "-c", MEASURE.format(call=call), path]
                answers = (subprocess.check_output(command).split() for _ in range(REPEATS))
                seconds, peak = min(tuple(map(float, answer)) for answer in answers)
                print(f"  {reader:18}{seconds:6.2f} s {peak:6.0f} MB")


if __name__ == "__main__":
    main()
