"""`tuner.refine` on a task. Its budget includes the confirmation and the ablation."""

import tempfile
from pathlib import Path

import tuner


def refined(spec, seed, jobs=1):
    """The JSON of a refinement in a store of its own."""
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "benchmark.tuner.db")
        return tuner.refine(spec | {"seed": seed}, store=store, jobs=jobs, quiet=True).as_json()


def refine(task, budget, seed):
    """The recommended setting, the number of runs, and what they took of the budget."""
    result = refined(task.spec(budget), seed)
    spent = result["spent"]
    return result["ranking"][0]["params"], spent["runs"], spent[task.unit]
