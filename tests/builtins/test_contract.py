"""What every registered heuristic and problem must do. A new one is tested by registering it."""

import inspect
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tuner.core.engine import Engine
from tuner.core.problem import Domain, Problem, Stop, Xor, sign_of
from tuner_heuristics import HEURISTICS
from tuner_problems import PROBLEMS

REQUIRED = {"tsp": {"file": Path(__file__).with_name("circle.csv")}}
PAIRINGS = [(name, kind) for name, builtin in HEURISTICS.items() for kind in builtin.domains]

# The revision, and the sum of the best values of five runs. If a change to a built-in moves the
# sum, raise its revision, so that stored runs count as outdated.
PINNED_HEURISTICS = {
    "fsa": (1, 146312),
    "go": (1, 202076),
    "random_search": (1, 169464),
    "ga": (1, 170472),
    "random_immigrants": (1, 175004),
    "hypermutation": (1, 168550),
    "local_search": (1, 169956),
    "mqso": (1, 324.3496854),
}
PINNED_PROBLEMS = {
    "grid_tsp": (1, 56.61427),
    "tsp": (1, 7718.39308),
    "knapsack": (1, 371.0),
    "onemax": (1, 305.0),
    "changing_knapsack": (1, 362.0),
    "moving_peaks": (1, -389.56232),
    "gmpb": (1, -43.42227),
    "bbob": (1, 45.65208),
}


def build(name):
    return PROBLEMS[name].function(**REQUIRED.get(name, {}))


def total(problem, heuristic, evaluations):
    engine = Engine(problem, Stop(evaluations))
    return sum(engine.run(HEURISTICS[heuristic].function, {}, s, s).best for s in range(5))


@pytest.mark.parametrize("builtin", [*HEURISTICS.values(), *PROBLEMS.values()])
def test_every_parameter_is_annotated_and_explained(builtin):
    for name, parameter in inspect.signature(builtin.function).parameters.items():
        if name != "run":
            assert parameter.kind is parameter.KEYWORD_ONLY
            assert parameter.annotation is not parameter.empty
            assert f"\n{name}: " in inspect.getdoc(builtin.function)


@pytest.mark.parametrize(("name", "kind"), PAIRINGS)
def test_a_heuristic_spends_its_budget_inside_the_domain_repeatably(name, kind):
    seen = []
    domain = Domain(kind, 9, -3, 4) if kind in ("integer", "real") else Domain(kind, 9)
    problem = Problem(domain, lambda x: seen.append(x) or x @ np.arange(9))
    engine = Engine(problem, Stop(777))
    outcomes = [engine.run(HEURISTICS[name].function, {}, seed) for seed in (1, 2, 1)]
    first, other, again = np.reshape(seen, (3, 777, 9))
    assert (first == again).all()
    assert (first != other).any()
    assert outcomes[0].best == pytest.approx((first @ np.arange(9)).min())
    assert outcomes[0].best == pytest.approx(outcomes[0].details.solution @ np.arange(9))
    if kind == "permutation":
        assert (np.sort(first) == np.arange(9)).all()
    else:
        assert domain.lower <= first.min() < first.max() <= domain.upper


@pytest.mark.parametrize("clock", ["generations", "evaluations"])
@pytest.mark.parametrize("name", [name for name, kind in PAIRINGS if kind == "binary"])
def test_a_heuristic_sees_a_dynamic_problem_through(name, clock):
    problem = replace(build("onemax"), changes=Xor(250, 4, 0.3, clock))
    details = Engine(problem, Stop()).run(HEURISTICS[name].function, {}, 1).details
    assert details.periods[clock].tolist() == [250] * 4
    assert (details.curve.reshape(4, -1).max(axis=1) <= details.periods["best"]).all()
    assert details.curve.min() > 30


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_problems_shortcuts_change_nothing_and_its_optimum_holds(name):
    problem = build(name)
    bare = replace(problem, flips=None)
    heuristic = "local_search" if problem.flips else "fsa"
    best = total(problem, heuristic, 3000)
    assert best == total(bare, heuristic, 3000)
    if problem.optimum is not None:
        assert sign_of(problem.goal) * (best / 5 - problem.optimum) > -1e-9


@pytest.mark.parametrize("name", HEURISTICS)
def test_a_heuristics_results_are_those_of_its_revision(name):
    problem = replace(PROBLEMS["knapsack"].function(items=100), changes=Xor(10, 5, 0.6))
    if "binary" not in HEURISTICS[name].domains:
        problem = PROBLEMS["moving_peaks"].function(period=1000)
    found = (HEURISTICS[name].revision, total(problem, name, 9999))
    assert found == pytest.approx(PINNED_HEURISTICS[name], rel=1e-8)


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_problems_results_are_those_of_its_revision(name):
    found = (PROBLEMS[name].revision, total(build(name), "fsa", 30))
    assert found == pytest.approx(PINNED_PROBLEMS[name])
