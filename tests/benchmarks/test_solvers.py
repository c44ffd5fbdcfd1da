"""The solver benchmark's own yardsticks, on which its published figures rest."""

import json
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.solvers import busy, null, peers, run
from benchmarks.solvers.simulation import positions
from benchmarks.solvers.stand_in import sleeping
from benchmarks.solvers.task import Task, choice, integer, real
from benchmarks.solvers.tasks import TASKS


def test_the_exact_par10_is_that_of_the_law_that_runs_follow():
    task, instance = TASKS["sparse"], 100
    median, exponent = task.solver.__self__.law(positions(task.space, {}), instance)
    law = stats.fisk(exponent, scale=median)
    runs = [task.run({}, instance, seed)["seconds"] for seed in range(2000)]
    assert stats.kstest(runs, law.cdf).pvalue > 0.01
    par10 = law.expect(ub=task.cap) + 10 * task.cap * law.sf(task.cap)
    assert task.expected({}, instance) == pytest.approx(par10)


def test_the_exact_gap_is_the_mean_of_many_runs():
    task, instance = TASKS["tangled"], 60
    values = [task.run({}, instance, seed)["best"] for seed in range(5000)]
    gap = np.mean(values) - task.solver.__self__.optima[instance]
    assert task.expected({}, instance) == pytest.approx(gap, abs=3 * stats.sem(values))


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs CaDiCaL")
def test_a_limit_cuts_cadical_off_and_changes_nothing_else():
    task = TASKS["cadical"]
    whole = task.run({}, 0, 1)
    needed = whole["evaluations"]
    assert whole["success"]
    assert task.run({}, 0, 1, needed + 5) == whole
    assert task.run({}, 0, 1, needed - 1) == {"evaluations": needed - 1, "success": False}


def test_null_settings_differ_on_instances_but_not_on_the_population():
    settings = {"x0": 0.0, "x1": 1.0, "on": True}, {}
    ours, theirs = np.log([[null.draw(0, it, at, 0) for at in range(3000)] for it in settings])
    assert np.std(ours - theirs) > 2 * null.NOISE * np.sqrt(2)
    assert stats.ttest_rel(ours, theirs).pvalue > 0.01
    assert ours.std() == pytest.approx(theirs.std(), rel=0.05)


def test_busy_shares():
    # Two workers: both busy for 3 s, then one for 2 s, of which the last after a pause of 5 s.
    spans = [(10, 13), (10, 11), (11, 14), (19, 20)]
    assert busy.busy_shares(spans, workers=2) == pytest.approx((1, 0.4))


def test_a_batch_waits_for_its_slowest_worker():
    assert busy.makespan([3, 1, 1, 5], workers=2) == 7


def test_worse_means_higher():
    assert float(run.p_worse([5, 6, 7], [1, 2, 3])) < 0.01
    assert float(run.p_worse([5, 6, 7], [20])) > 0.99
    assert float(run.p_worse([5, 5], [5])) == 1


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_a_stand_in_answers_as_its_solver_and_lasts_as_long():
    task = TASKS["sparse"]
    task = replace(task, solver=lambda params, *run: {"seconds": 0.05, "given": [params, *run]})
    words = task.defaults | {"instance": 3, "seed": 4, "max_seconds": 2.5}
    with sleeping(task, task.spec()) as (spec, spans):
        command = spec["heuristics"]["tuned"]["command"][:4]
        command += [f"{name}={str(value).lower()}" for name, value in words.items()]
        answer = json.loads(subprocess.check_output(command))
    assert answer["given"] == [task.defaults, 3, 4, 2.5]
    ((start, end),) = spans
    assert end - start >= 0.05


@pytest.mark.skipif("RSCRIPT" not in os.environ, reason="needs irace, named by RSCRIPT")
def test_irace_starts_from_the_defaults_and_keeps_to_conditions_and_caps():
    space = {
        "way": choice(["x", "y", "z"], "y"),
        "size": integer(1, 100, 7, log=True, when={"way": ["y", "z"]}),
        "rate": real(0.0, 1.0, 0.9),
    }
    asked = []

    def solver(params, instance, seed, limit):
        asked.append((params, limit))
        needed = 20 + round(500 * params["rate"]) + instance + 300 * (params["way"] != "z")
        return {"evaluations": min(needed, limit), "success": needed <= limit}

    task = Task("toy", space, solver, 200_000, 10, "evaluations", 1000)
    best, runs, spent = peers.irace(task, task.budget, seed=0)
    assert asked[0][0] == task.defaults
    assert best["way"] == "z" and best["rate"] < 0.1 and "size" in best
    assert min(limit for _, limit in asked) < 200
    assert runs == len(asked) and 0.5 < spent / task.budget < 1.1
