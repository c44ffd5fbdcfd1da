"""Luck on a noisy objective: in a `call`, and in the runs of version 0.1.0, which stay current."""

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


@pytest.mark.parametrize(
    ("goal", "pick", "sign"), [("minimize", "min", 1), ("maximize", "max", -1)]
)
def test_a_call_is_not_scored_by_its_luckiest_evaluation(lab, goal, pick, sign):
    source = f"""
        import random
        def cost(x):
            return {sign} * x[0] + random.gauss(0, 1)
        def solve(seed, problem, x):
            return {pick}(problem([x]) for _ in range(1000 if x else 10))
    """
    spec = f"""
        runs = 10
        goal = "{goal}"
        [problems.mine]
        use = "own.py:cost"
        domain = {{ real = [0, 1], size = 1 }}
        [heuristics.stay]
        call = "own.py:solve"
        x = [0, 1]
    """
    lab.write("own.py", source)
    lab.write("study.toml", spec)
    verdict = lab.tuner("grid study.toml -j 1")[1]
    assert "is stay (x=0)" in verdict and "noisy" in verdict
    means = lab.query("SELECT avg(best) FROM runs GROUP BY cell")
    assert [mean for (mean,) in means] == pytest.approx([0, sign], abs=0.4)
