"""The built-in problems that change, against known answers and their plain definitions."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest

from tuner.analysis.dynamic import PeriodRecords, error_before_change, offline_error
from tuner.core.engine import Engine
from tuner.core.problem import Stop
from tuner.study.spec import load_study
from tuner.study.templates import shipped
from tuner_heuristics.mqso import mqso
from tuner_problems import gmpb
from tuner_problems.changing_knapsack import changing_knapsack
from tuner_problems.moving_peaks import moving_peaks


def first(problem, count):
    return list(itertools.islice(problem.environments(np.random.default_rng(3)), count))


def value(problem, environment, x):
    for name in environment.keys() - {"optimum"}:
        setattr(problem.data, name, environment[name])
    return problem.objective(np.asarray(x), problem.data)


def errors(outcomes):
    periods, curves, optima = zip(*(it.details[2:] for it in outcomes), strict=True)
    history = PeriodRecords(np.stack(periods), np.stack(curves), np.stack(optima), math.nan)
    return offline_error(history).mean(), error_before_change(history).mean()


def test_the_errors_of_a_known_run_on_two_cones():
    cones = [
        {"centres": [(10, 10), (22, 26)], "heights": [50, 60], "widths": [2, 5], "optimum": 60},
        {"centres": [(10, 10), (22, 27)], "heights": [55, 52], "widths": [2, 5], "optimum": 55},
    ]
    problem = replace(moving_peaks(dimension=2, period=3, periods=2), environments=lambda _: cones)
    points, values = [(13, 14), (22, 30), (10, 10), (22, 30), (13, 14), (16, 18)], []
    outcome = Engine(problem, Stop()).run(
        lambda run: values.extend(map(run.evaluate, points)), {}, 1
    )
    assert values == [-40, -40, -50, -37, -45, -35]
    assert errors([outcome]) == pytest.approx((88 / 6, 10))


@pytest.mark.parametrize("problem", [moving_peaks(shift=2.0), gmpb.gmpb(instance="F11")])
def test_peaks_move_by_the_shift_and_the_optimum_is_the_highest_top(problem):
    environments = first(problem, 200)
    centres = np.array([it["centres"] for it in environments])
    moves = np.linalg.norm(np.diff(centres, axis=0), axis=2)
    assert (np.median(moves), moves.max()) == pytest.approx((2, 2))  # a reflected move is shorter
    assert problem.domain.lower <= centres.min() < centres.max() <= problem.domain.upper
    heights = np.array([it["heights"] for it in environments])
    assert 30 <= heights.min() < 31 < 69 < heights.max() <= 70
    assert 5.5 < np.diff(heights, axis=0).std() < 7
    for it in environments[::40]:
        assert max(value(problem, it, centre) for centre in it["centres"]) == it["optimum"]


def test_fully_correlated_peaks_keep_their_course():
    centres = [it["centres"] for it in first(moving_peaks(correlation=1.0), 3)]
    assert np.median(np.abs(centres[2] - 2 * centres[1] + centres[0])) < 1e-12


@pytest.mark.parametrize(
    ("x", "power", "height"),
    [((2.4, 2.2), 1, 46.394449), ((6, 2), 1, 43.408061), ((6, 2), 2, 32.011167)],
)
def test_known_values_of_one_generalized_peak(x, power, height):
    peak = (
        [[1, 2]],
        [50],
        [[4**power, 9**power]],
        [[[0.6, 0.8], [-0.8, 0.6]]],
        [0.5],
        [[10, 20, 30, 40]],
    )
    landscape = gmpb.landscape(*map(np.array, peak))
    assert value(gmpb.gmpb(), landscape, np.array(x, float)) == pytest.approx(height, abs=1e-6)


@pytest.mark.parametrize("version", gmpb.VERSIONS)
def test_leaving_out_peaks_changes_no_value(version):
    problem, rng = gmpb.gmpb(instance="F3", version=version), np.random.default_rng(1)
    it = first(problem, 5)[-1]
    assert it["rotations"] @ it["rotations"].mT == pytest.approx(np.tile(np.eye(5), (25, 1, 1)))
    for x in rng.uniform(-50, 50, (100, 5)):
        y = np.einsum("kij,kj->ki", it["rotations"], x - it["centres"])
        alpha, beta = (np.where(y > 0, it["etas"][:, [n]], it["etas"][:, [n + 2]]) for n in (0, 1))
        log = np.log(np.abs(y))
        y *= np.exp(it["taus"][:, None] * (np.sin(alpha * log) + np.sin(beta * log)))
        plain = (it["heights"] - np.sqrt((it["widths"] * y**2).sum(axis=1))).max()
        assert value(problem, it, x) == pytest.approx(plain)


def test_each_capacity_has_the_optimum_that_brute_force_finds():
    problem = changing_knapsack(items=10, severity=0.2)
    packings = np.array(list(itertools.product((0, 1), repeat=10)), np.int8)
    environments = first(problem, 6)
    assert len({it["capacity"] for it in environments}) == 6
    for it in environments:
        assert max(value(problem, it, x) for x in packings) == it["optimum"]
    cycle = [it["capacity"] for it in first(changing_knapsack(cyclic=True), 4)]
    assert cycle == [97, 61, 97, 61]  # 80% and 50% of 122


def test_engines_on_one_problem_do_not_share_their_environments():
    problem = moving_peaks(period=2, periods=2)
    x, values = np.full(5, 50.0), []

    def outer(run):
        values.append(run.evaluate(x))
        Engine(problem, Stop()).run(lambda inner: [inner.evaluate(x) for _ in range(4)], {}, 1, 9)
        values.extend(run.evaluate(x) for _ in range(3))

    Engine(problem, Stop()).run(outer, {}, 1, 5)
    assert values[0] == values[1] != values[2]


def test_mqso_has_its_published_error_on_scenario_2():
    engine = Engine(moving_peaks(), Stop())
    params = {"cloud": "ball", "cloud_radius": 1.0, "anti_convergence": False}
    offline, _ = errors([engine.run(mqso, params, seed, seed) for seed in range(12)])
    assert offline == pytest.approx(1.75, abs=0.4)  # Blackwell and Branke; three standard errors


def test_the_shipped_swarm_has_its_reference_error_on_scenario_2():
    cell = load_study(shipped()["spso_ap_ad"]).cells()[0]
    engine, spso_ap_ad = Engine(cell.problem.problem, Stop()), cell.heuristic.code.load()
    offline, _ = errors([engine.run(spso_ap_ad, {}, seed, seed) for seed in range(3)])
    assert offline == pytest.approx(1.06, abs=0.6)  # three standard errors; mqso has 2.1
