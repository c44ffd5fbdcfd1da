"""Specs whose problems change, come in several sizes, or are told what rivals share."""

import numpy as np
import pytest
from scipy.stats import sem

import tuner
from tuner.core.errors import TunerError
from tuner.core.problem import Changes
from tuner.report.findings import Findings
from tuner.report.summary import as_json
from tuner.study.spec import load_study

CODE = """
import numpy as np

def cost(x, centre, floor=0.0):
    return floor + np.abs(x - centre).sum()

def environments(rng, size, step=0.1):
    centre = rng.uniform(-4, 4, size)
    while True:
        floor = rng.uniform(10, 20)
        yield {"centre": centre, "floor": floor, "optimum": floor}
        centre += rng.normal(0, step, size)

def unseeded(rng):
    while True:
        yield {"centre": np.random.rand(2)}

def misspelt(rng):
    yield from [{"center": 1}] * 9

def lacking(rng):
    yield from [{"floor": 1}] * 9

def returning(rng):
    return {"centre": 1}

def failing(rng):
    yield {"centre": 1 / 0}

def solver(period, periods, lag):
    optima = 10.0 * np.arange(periods)
    return {"curve": (optima[:, None] + lag * np.arange(period)[::-1]).ravel(), "optima": optima}

def shared(x, repetition, problem_seed):
    return repetition + problem_seed / 2**31
"""
DRIFT = """
[problems.drift]
use = "problems.py:cost"
domain = { real = [-5, 5], size = 2 }
changes = { use = "problems.py:environments", period = 100, periods = 4 }
"""


@pytest.fixture
def spec(tmp_path):
    def spec(text, code=CODE):
        (tmp_path / "problems.py").write_text(code)
        heuristic = "[heuristics.random_search]\npopulation = [1, 5]"
        (tmp_path / "spec.toml").write_text(f"runs = 3\n{text}\n{heuristic}")
        return tmp_path / "spec.toml"

    return spec


def test_rivals_face_the_same_optima_and_every_measure_follows_them(spec):
    report = tuner.grid(spec("stop = { target = { gap = 0.05 } }" + DRIFT), jobs=1)
    one, other = ([it.optima for it in report.results.details(0, rival)] for rival in (0, 1))
    assert np.array_equal(one, other)
    assert len(np.unique(one)) == 12
    bests = np.array([it.periods["best"] for it in report.results.details(0, 0)])
    cell = report.cells.iloc[0]
    assert cell["error_before_change"] == pytest.approx((bests - one).mean())
    assert cell["REL"] == pytest.approx((bests <= 1.05 * np.array(one)).mean())
    (area,) = as_json(Findings(report.results))["abc"]
    gaps = bests - [it.periods["best"] for it in report.results.details(0, 1)]
    assert area["curves"]["offline"] == pytest.approx(
        {"abc": -abs(gaps.mean()), "se": sem(gaps.mean(axis=1))}
    )
    assert cell[["F", "offline_error", "accuracy", "stability", "degradation"]].notna().all()


def test_sizes_and_the_environments_parameters_may_be_lists(spec):
    study = load_study(spec(DRIFT.replace("size = 2", "size = [2, 7]") + "step = [0.0, 1.0]"))
    assert [case.label for case in study.problems] == [
        f"drift size={size} step={step}" for step in (0, 1) for size in (2, 7)
    ]
    assert len({case.identity for case in study.problems}) == 4
    problem = study.problems[1].problem
    assert problem.changes == Changes(100, 4, "evaluations", optimum_moves=True)
    upcoming = problem.environments(np.random.default_rng(0))
    assert next(upcoming)["centre"].tolist() == next(upcoming)["centre"].tolist()
    assert len(next(upcoming)["centre"]) == 7


def test_a_size_has_the_same_runs_in_a_list_as_by_itself(spec):
    alone = load_study(spec(DRIFT)).cells()[0].key
    assert load_study(spec(DRIFT.replace("size = 2", "size = [2, 3]"))).cells()[0].key == alone


def test_an_edit_to_the_environments_outdates_runs(spec):
    before = load_study(spec(DRIFT)).cells()[0].key
    assert load_study(spec(DRIFT, CODE.replace("(10, 20)", "(10, 30)"))).cells()[0].key != before


def test_an_objective_is_given_the_repetition_and_a_seed_that_rivals_share(spec):
    table = '[problems.p]\nuse = "problems.py:shared"\ndomain = { real = [0, 1], size = 1 }'
    runs = tuner.grid(spec("stop = { evaluations = 3 }\n" + table), jobs=1).runs
    assert (runs["best"] // 1 == runs["repetition"]).all()
    assert (runs["best"] % 1).round(12).nunique() == 3


def test_a_solver_with_its_own_environments_gets_the_dynamic_measures(spec):
    path = spec("[problems.own]\nchanges = { period = 5, periods = 3 }")
    own = '[heuristics.s]\ncall = "problems.py:solver"\nlag = [1, 3]'
    path.write_text(path.read_text().partition("[heuristics")[0] + own)
    cells = tuner.grid(path, jobs=1).cells
    assert cells[["offline_error", "error_before_change", "offline"]].values.tolist() == [
        [2, 0, 10],
        [6, 0, 10],
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (DRIFT.replace(":environments", ":unseeded"), "from the same `rng`"),
        (DRIFT.replace(":environments", ":misspelt"), "Did you mean 'centre'"),
        (DRIFT.replace(":environments", ":lacking"), "cost needs `centre`"),
        (DRIFT.replace(":environments", ":returning"), "has to `yield`"),
        (DRIFT.replace(":environments", ":failing"), r"(?s)line \d+ .*ZeroDivisionError"),
        (DRIFT.replace('use = "problems.py:environments", ', ""), "needs both"),
        (DRIFT.replace(", periods = 4", ""), "either `periods`"),
        (DRIFT.replace("periods = 4", "periods = 4, step = 1"), "the problem's own table"),
        (DRIFT.replace("size = 2", "size = [2, 0]"), "0 is not allowed"),
        (DRIFT + "floor = 3", "yields it too"),
        (DRIFT + "steps = 3", "Did you mean 'step'"),
        ("[problems.gmpb]\nchanges = { period = 5, periods = 5 }", "Set its `period`"),
        ("[problems.gmpb]\noptimum = 70", "optimum of each period"),
        ("[problems.changing_knapsack]\nxor = {period=5, periods=5, severity=0.1}", "by itself"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(spec, text, words):
    with pytest.raises(TunerError, match=words):
        load_study(spec(text))
