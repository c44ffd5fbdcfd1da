"""The held-out tasks of the solver benchmark are what their descriptions say."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy import optimize, sparse, stats

from benchmarks.solvers import auctions, simplex
from benchmarks.solvers.simulation import positions
from benchmarks.solvers.tasks import TASKS

needs_clasp = pytest.mark.skipif(not shutil.which("clasp"), reason="needs clasp")


def middle_of_portfolio(algorithm):
    space = TASKS["portfolio"].solver.__self__.space
    setting = {name: table["default"] for name, table in space.items()} | {"algorithm": algorithm}
    return TASKS["portfolio"].complete(setting)


def test_the_exact_par10_of_pipeline_is_the_mean_of_many_runs():
    task, instance = TASKS["pipeline"], 100
    losses = [task.loss(task.run({}, instance, seed)) for seed in range(1000)]
    exact = task.expected({}, instance)
    assert exact == pytest.approx(np.mean(losses), abs=3 * stats.sem(losses))
    assert task.expected({}, np.array([0, instance]))[1] == pytest.approx(exact)


def test_a_cliff_of_pipeline_ruins_only_its_fragile_instances():
    task = TASKS["pipeline"]
    solver, instances = task.solver.__self__, np.arange(2 * task.instances)
    home = positions(task.space, {})
    beyond = home.copy()
    options = beyond.reshape(len(solver.home), -1)[:, 2:]
    options.flat[solver.cliffs[0]] -= 0.6 * np.sign(solver.effort.flat[solver.cliffs[0]])
    slowdown = solver.law(beyond, instances)[0] / solver.law(home, instances)[0]
    fragile = solver.fragile[:, 0]
    assert np.median(slowdown[fragile]) > 5 and slowdown[~fragile].max() < 2


def test_the_exact_gap_of_portfolio_is_the_mean_of_many_runs():
    task, instance, setting = TASKS["portfolio"], 80, middle_of_portfolio("c")
    values = [task.run(setting, instance, seed)["best"] for seed in range(4000)]
    gap = np.mean(values) - task.solver.__self__.optima[instance]
    assert task.expected(setting, instance) == pytest.approx(gap, abs=3 * stats.sem(values))


def test_portfolio_has_no_defaults_and_its_families_want_different_algorithms():
    task = TASKS["portfolio"]
    assert not any("default" in table for table in task.space.values())
    family = task.solver.__self__.family
    a, b = (task.expected(middle_of_portfolio(it), np.arange(len(family))) for it in "ab")
    assert np.median((a / b)[family == 0]) < 0.5 and np.median((a / b)[family == 1]) > 2


@needs_clasp
@pytest.mark.parametrize("params", [{}, {"strategy": "usc", "stratify": True}])
def test_clasp_proves_the_revenue_that_scipy_finds(params):
    prices, rivals = auctions.constraints(0)
    sold = optimize.LinearConstraint([np.isin(range(len(prices)), it) for it in rivals], ub=1)
    best = optimize.milp(-np.array(prices), integrality=1, bounds=(0, 1), constraints=sold)
    command = ["clasp", *auctions.options(auctions.AUCTIONS.complete(params))]
    done = subprocess.run(command, input=auctions.opb(0, 1), capture_output=True, text=True)
    assert done.returncode == auctions.OPTIMUM_PROVED
    assert int(re.findall(r"^o (-?\d+)", done.stdout, re.MULTILINE)[-1]) == round(best.fun)


def test_the_relaxation_holds_for_a_plan_that_opens_every_site():
    pytest.importorskip("highspy")
    lp = simplex.relaxation(0)
    entries = lp.a_matrix_
    matrix = sparse.csc_array((entries.value_, entries.index_, entries.start_))
    customers = int(sum(lp.row_upper_))
    sites = lp.num_col_ // (customers + 1)
    capacity = -matrix.diagonal(-customers)[:sites]
    plan = np.r_[np.ones(sites), np.repeat(capacity / capacity.sum(), customers)]
    assert np.all(np.array(lp.row_lower_) - 1e-9 <= matrix @ plan)
    assert np.all(matrix @ plan <= np.array(lp.row_upper_) + 1e-9)
    plan[0] = 0  # a closed site may serve nobody
    assert np.sum(matrix @ plan > np.array(lp.row_upper_) + 1e-9) == 1 + customers


@pytest.mark.parametrize("name", [pytest.param("auctions", marks=needs_clasp), "simplex"])
def test_a_limit_cuts_a_run_off_and_changes_nothing_else(name):
    if name == "simplex":
        pytest.importorskip("highspy")
    task = TASKS[name]
    whole = task.run({}, 0, 1)
    needed = whole["evaluations"]
    assert whole["success"]
    assert task.run({}, 0, 1, needed) == whole
    assert task.run({}, 0, 1, needed - 1) == {"evaluations": needed - 1, "success": False}
