"""`tuner.refine`, in the form of the peers. Its budget includes the confirmation."""

import tempfile
from pathlib import Path


def refine(task, budgets, seed):
    import tuner

    for budget in budgets:
        spec = task.spec() | {"seed": seed, "refine": {"runs": budget}}
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "benchmark.tuner.db")
            result = tuner.refine(spec, store=store, jobs=1, quiet=True).as_json()
        assert result["spent"]["runs"] <= budget
        best = result["ranking"][0]
        yield budget, task.flat(best["heuristic"], best["params"]), result["spent"]["evaluations"]
