"""`tuner report` to the terminal and to HTML, beside importing pandas and scipy.stats.

python benchmarks/report.py [--quick]

The large store is made by really running a million short runs, which is not timed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from measuring import STUDIES, TUNER, fastest, timed

QUICK = "--quick" in sys.argv
LARGE = f"""
runs = 100
stop = {{ evaluations = 300, target = "optimum" }}

[problems.grid_tsp]
width = 2
height = 4

[heuristics.fsa]
T0 = {{ range = [1e-3, 10], log = true, points = 10 }}
n0 = {{ range = [1, 1000], log = true, points = 10 }}
alpha = {{ range = [0.5, 2], points = 10 }}
radius = {{ range = [0.1, 2], points = {2 if QUICK else 10} }}
"""


def time_reports(name, spec, yardstick):
    timed([*TUNER, "grid", spec])
    page = spec.with_suffix(".html")
    for form, options in {"terminal": [], "JSON": ["--json"], "HTML": ["-o", page]}.items():
        cost = min(timed([*TUNER, "report", spec, *options]) for _ in range(1 if QUICK else 3))
        size = f", a page of {page.stat().st_size / 1e6:.1f} MB" if form == "HTML" else ""
        print(
            f"{name}, {form}: {cost.seconds:.2f} s ({cost.seconds / yardstick:.1f}x), "
            f"{cost.megabytes:.0f} MB of memory{size}"
        )


def main():
    yardstick = fastest([sys.executable, "-c", "import pandas, scipy.stats"], 2 if QUICK else 5)
    print(f"import pandas, scipy.stats: {yardstick:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        for name in ("grid_tsp", "dynamic_knapsack"):
            time_reports(name, Path(shutil.copy(STUDIES / f"{name}.toml", folder)), yardstick)
        large = Path(folder, "large.toml")
        large.write_text(LARGE)
        time_reports("200,000 runs" if QUICK else "1,000,000 runs", large, yardstick)


if __name__ == "__main__":
    main()
