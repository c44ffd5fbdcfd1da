"""tuner's searches, each in a store of its own. A budget includes confirmation and ablation."""

import tempfile
from pathlib import Path


def searched(command, spec, seed, **options):
    import tuner  # here, so that a peer can run where tuner is not installed

    with tempfile.TemporaryDirectory() as folder:
        options |= {"store": Path(folder, "benchmark.tuner.db"), "quiet": True}
        return getattr(tuner, command)(spec | {"seed": seed}, **options).as_json()


def refined(spec, seed, jobs=1):
    return searched("refine", spec, seed, jobs=jobs)


def raced(spec, seed, jobs=1):
    return searched("grid", spec, seed, jobs=jobs, race=True)


def recommended(result):
    return result["ranking"][0]["params"]


def refine(task, budget, seed):
    """The recommended setting, the number of runs, and what they took of the budget."""
    result = refined(task.spec(budget), seed)
    return recommended(result), result["spent"]["runs"], result["spent"][task.unit]
