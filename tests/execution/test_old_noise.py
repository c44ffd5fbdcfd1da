"""Version 0.1.0 scored a noisy objective by its luckiest value, and those runs stay current."""

import sqlite3
from contextlib import closing

import pytest

SPEC = """
    runs = 3
    stop = { evaluations = 20 }
    [problems.mine]
    use = "own.py:cost"
    domain = { real = [0, 1], size = 2 }
    [heuristics.climb]
    use = "own.py:climb"
"""
CODE = """
    import random
    def cost(x):
        return x.sum() + {noise} * random.random()
    def climb(run):
        while not run.done:
            run.evaluate(run.random_point())
"""


@pytest.mark.parametrize("noise", [0, 1])
def test_the_verdict_tells_of_lucky_runs(lab, noise):
    lab.write("study.toml", SPEC)
    lab.write("own.py", CODE.format(noise=noise))
    assert "0.1.0" not in lab.tuner("grid study.toml -j 1")[1]
    with closing(sqlite3.connect(lab.store)) as store:  # as a migration from format 1 leaves it
        store.executescript("UPDATE runs SET extras = NULL, cpu_seconds = NULL; DELETE FROM inputs")
    before = lab.query("SELECT best FROM runs")
    assert "Nothing to run" in lab.tuner("grid study.toml -j 1")[2]
    assert lab.query("SELECT best FROM runs") == before
    verdict = " ".join(lab.tuner("grid study.toml -j 1 --runs 5")[1].split())
    assert ("0.1.0 scored 3 runs by the luckiest evaluation" in verdict) == bool(noise)
