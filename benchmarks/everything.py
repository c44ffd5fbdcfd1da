"""Runs every timing benchmark in turn. Keep the machine quiet meanwhile.

python benchmarks/everything.py [--quick]
"""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "grid_tsp",
    "dynamic_knapsack",
    "moving_peaks",
    "heuristics",
    "commands",
    "features",
    "overhead",
    "report",
    "reading",
    "scale",
)

if __name__ == "__main__":
    for name in BENCHMARKS:
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *sys.argv[1:]], check=True)
