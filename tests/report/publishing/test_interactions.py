from itertools import product

import numpy as np
import pytest

from tuner.analysis.arrays import Estimate
from tuner.analysis.factors import factors_of
from tuner.analysis.interactions import Interactions
from tuner.analysis.parameters import parameters_of
from tuner.core.results import Configuration


def grid(**levels):
    return [dict(zip(levels, point, strict=True)) for point in product(*levels.values())]


FULL = grid(a=range(4), b=range(3), c=range(3))
HOLES = [point for point in FULL if point["a"] + point["b"] < 5 and point["a"] + point["c"] > 0]
CONDITIONAL = grid(op=["swap"], size=range(4), c=range(3)) + grid(op=["flip", "move"], c=range(3))


def observed(params, truth, rng, spread=lambda point: 1.0, runs=10):
    draws = np.array([rng.normal(truth(point), spread(point), runs) for point in params])
    errors = draws.std(axis=1, ddof=1) / np.sqrt(runs)
    return Estimate(draws.mean(axis=1), errors, np.full(len(params), runs - 1.0))


def exact(params, truth, error=0.0):
    values = np.array([float(truth(point)) for point in params])
    return Estimate(values, np.full(len(params), error), np.full(len(params), 9.0))


def analysed(params, scores):
    factors = factors_of(parameters_of([Configuration("h", point) for point in params]))
    return Interactions("h", factors, scores, left_out=0, significance=0.05)


def decompose(params, scores):
    return analysed(params, scores).decomposition


def by_name(decomposition):
    return {":".join(f.name for f in effect.factors): effect for effect in decomposition.effects}


def test_shares_of_a_known_function():
    params = grid(a=[-1, 1], b=[-1, 1], c=[-1, 1])
    scores = exact(params, lambda p: 3 * p["a"] + 2 * p["a"] * p["b"] + p["a"] * p["b"] * p["c"])
    result = decompose(params, scores)
    shares = {name: effect.share for name, effect in by_name(result).items()}
    expected = {"a": 9 / 14, "a:b": 4 / 14, "b": 0, "c": 0, "a:c": 0, "b:c": 0}
    assert shares == pytest.approx(expected, abs=1e-12)
    assert result.rest == pytest.approx(1 / 14)
    assert {name for name, e in by_name(result).items() if e.p_value < 0.05} == {"a", "a:b"}


def test_a_grid_with_holes_gets_type_two_sums_of_squares():
    y = np.random.default_rng(0).normal(size=len(HOLES))

    def residual(*terms):
        labels = [[(term, *(p[name] for name in term)) for p in HOLES] for term in terms]
        x = np.array([[own == level for own in row] for row in labels for level in set(row)]).T
        return np.sum((y - x @ np.linalg.lstsq(x.astype(float), y)[0]) ** 2)

    effects = by_name(decompose(HOLES, Estimate(y, np.zeros(len(y)), np.ones(len(y)))))
    total = np.sum((y - y.mean()) ** 2)
    pair = residual("ac", "bc") - residual("ab", "ac", "bc")
    assert effects["a:b"].share == pytest.approx(pair / total)
    assert effects["a"].share == pytest.approx((residual("bc") - residual("a", "bc")) / total)


def test_shares_are_net_of_noise():
    rng = np.random.default_rng(1)
    draws = [decompose(FULL, observed(FULL, lambda p: 0.4 * p["a"], rng)) for _ in range(60)]
    assert np.mean([result.noise for result in draws]) == pytest.approx(1 / 3, abs=0.04)
    assert np.mean([by_name(result)["a"].share for result in draws]) > 0.9


@pytest.mark.parametrize("params", [FULL, HOLES], ids=["full", "holes"])
def test_a_planted_interaction_is_found(params):
    def truth(point):
        return point["c"] + 1.5 * (point["a"] - point["b"]) ** 2

    scores = observed(params, truth, np.random.default_rng(2))
    effects = by_name(decompose(params, scores))
    assert [name for name, e in effects.items() if ":" in name and e.p_value < 0.05] == ["a:b"]
    found = analysed(params, scores)
    case = found.crossover(*found.pairs_that_matter[0].factors)
    assert case.best == case.at == (0, 2)


@pytest.mark.parametrize("params", [FULL, HOLES, CONDITIONAL], ids=["full", "holes", "when"])
def test_noise_of_unequal_size_holds_the_error_rate(params):
    rng = np.random.default_rng(3)
    draws = [
        decompose(params, observed(params, lambda p: 0, rng, lambda p: 3.0 ** p["c"], runs=5))
        for _ in range(300)
    ]
    assert np.mean([min(e.p_value for e in result.effects) < 0.05 for result in draws]) < 0.075
    assert np.mean([result.p_value < 0.05 for result in draws]) < 0.075


def test_additive_effects_in_a_grid_with_holes_are_no_interaction():
    scores = exact(HOLES, lambda p: 5 * p["a"] ** 2 - 7 * p["b"] + p["c"], error=0.01)
    effects = by_name(decompose(HOLES, scores))
    assert {name for name, effect in effects.items() if effect.p_value < 0.05} == {"a", "b", "c"}


def test_an_interaction_that_keeps_the_order_is_no_crossover():
    scores = observed(FULL, lambda p: 5 * (1 + p["a"]) * (1 + p["b"]), np.random.default_rng(4))
    assert by_name(decompose(FULL, scores))["a:b"].p_value < 1e-6
    found = analysed(FULL, scores)
    assert found.crossover(*found.factors[:2]) is None


def test_level_means_do_not_reward_missing_neighbours():
    found = analysed(HOLES, exact(HOLES, lambda p: 10 * p["b"] + 3 * p["c"]))
    assert np.ptp(found.means(found.factors[0]).value) == pytest.approx(0, abs=1e-9)


def test_a_conditional_parameter_does_not_take_its_parents_share():
    effects = by_name(decompose(CONDITIONAL, exact(CONDITIONAL, lambda p: p["op"] == "swap")))
    assert effects["op"].share == pytest.approx(1)
    assert effects["size"].share == pytest.approx(0, abs=1e-12)
    assert "op:size" not in effects


def test_cases_form_one_factor():
    params = [{"n": n, "rep": rep, "c": c} for n, rep in [(5, 3), (50, 1)] for c in range(3)]
    effects = by_name(decompose(params, exact(params, lambda p: p["n"])))
    assert effects["n, rep"].share == pytest.approx(1)


def test_single_runs_are_tested_against_the_residuals():
    rng = np.random.default_rng(5)

    def pair_found(strength):
        scores = exact(FULL, lambda p: strength * p["a"] * p["b"] + rng.normal(), error=np.nan)
        return by_name(decompose(FULL, scores))["a:b"].p_value < 0.05

    assert pair_found(5)
    assert np.mean([pair_found(0) for _ in range(100)]) < 0.05


def test_sampled_values_are_grouped():
    rng = np.random.default_rng(6)
    params = [dict(zip("xyz", rng.uniform(-1, 1, 3).tolist(), strict=True)) for _ in range(400)]
    scores = observed(params, lambda p: 4 * p["x"] * p["y"] + p["z"], rng)
    effects = by_name(decompose(params, scores))
    assert {name for name, effect in effects.items() if effect.share > 0.05} == {"x:y", "z"}
    assert effects["x:y"].p_value < 0.01 < min(effects["x:z"].p_value, effects["y:z"].p_value)


def test_nothing_to_split():
    assert decompose(FULL, exact(FULL, lambda p: 7)) is None
    line = grid(a=range(5), fixed=[1])
    assert decompose(line, exact(line, lambda p: p["a"])) is None


def test_shares_never_add_up_to_more_than_all():
    # Along the diagonal the two effects cancel, so each alone explains more than there is.
    params = [{"a": a, "b": b} for a in range(5) for b in range(5) if abs(a - b) <= 1]
    y = np.array([float(p["a"] - p["b"]) for p in params])
    result = decompose(params, Estimate(y, np.zeros(len(y)), np.ones(len(y))))
    assert by_name(result)["a"].share == pytest.approx(0.5)
    assert result.rest + sum(effect.share for effect in result.effects) == pytest.approx(1)
