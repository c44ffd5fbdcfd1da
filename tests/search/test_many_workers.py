"""Refinements on many workers, whose runs take heavy-tailed times on a simulated clock."""

import itertools
import random

import pytest

from benchmarks.solvers.clock import busy_share, simulated
from tuner.core.outcome import Outcome

UNIT = {"range": [0, 1]}
KNOBS = {name: UNIT | {"default": 0.9} for name in ["x", *(f"x{it}" for it in range(14))]}


def runs(seconds, seed=0):
    """Runs that take `seconds(x, rng)`. Their value is least where all parameters are 0.3."""
    rng = random.Random(seed)

    def run(cell, repetition, cutoff):
        took = seconds(cell.params["x"], rng)
        value = sum((it - 0.3) ** 2 for it in cell.params.values()) + rng.gauss(0, 0.05)
        return took, Outcome("ok", best=value, seconds=took)

    return run


def result_of(report):
    return report.results.searches["refine"]


@pytest.mark.parametrize("workers", [32, 256])
def test_no_worker_waits_for_a_slow_run(spec_of, refine, workers):
    with simulated(runs(lambda x, rng: rng.lognormvariate(0, 1.5)), workers) as clock:
        report = refine(spec_of("slope", {"x": UNIT}, refine={"runs": 12 * workers}))
    assert busy_share(clock.spans, workers, 0.6) > 0.99
    assert result_of(report)["confirmed"][0]["params"]["x"] == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("seed", [0, 3, 8])
def test_a_budget_of_run_time_holds_when_the_defaults_are_far_slower(spec_of, refine, seed):
    spec = spec_of("slope", {"x": UNIT | {"default": 1}}, refine={"run_seconds": 8000})
    with simulated(runs(lambda x, rng: rng.uniform(5, 15) * (10 if x == 1 else 0.5), seed), 64):
        assert 6000 < result_of(refine(spec))["spent"]["run_seconds"] <= 8000


@pytest.mark.parametrize("seed", range(3))
def test_a_budget_of_run_time_allows_for_slow_runs_under_way(spec_of, refine, seed):
    spec = spec_of("slope", {"x": UNIT, "timeout": 100}, refine={"run_seconds": 5000})
    with simulated(runs(lambda x, rng: min(rng.lognormvariate(0, 2), 100), seed), 64):
        assert 4250 < result_of(refine(spec))["spent"]["run_seconds"] <= 5100


def one_in(count, slow):
    return lambda x, rng: slow if rng.random() < 1 / count else rng.uniform(0.5, 1.5)


def test_only_the_last_phase_waits_for_its_slowest_run(spec_of, refine):
    count = itertools.count(1)
    with simulated(runs(lambda x, rng: 1 if next(count) % 80 else 1000), 160) as clock:
        result = result_of(refine(spec_of("idle", KNOBS, refine={"runs": 2000})))
    assert result["ablation_runs"] >= 5
    assert max(begin for begin, _ in clock.spans) < 100


def test_workers_do_not_idle_to_spend_the_last_of_a_budget(spec_of, refine):
    spec = spec_of("idle", KNOBS | {"timeout": 100}, refine={"run_seconds": 9000})
    with simulated(runs(lambda x, rng: min(rng.lognormvariate(0, 1.7), 100)), 64) as clock:
        assert result_of(refine(spec))["spent"]["run_seconds"] > 8100
    assert busy_share(clock.spans, 64) > 0.55


def test_a_budget_of_run_time_allows_for_stuck_runs_before_any_has_ended(spec_of, refine):
    spec = spec_of("slope", {"x": UNIT, "timeout": 100}, refine={"run_seconds": 6000})
    with simulated(runs(one_in(25, 100)), 64):
        assert 5100 < result_of(refine(spec))["spent"]["run_seconds"] <= 6100


@pytest.mark.parametrize("seed", range(3))
def test_runs_that_outlast_the_time_leave_the_others_confirmed(spec_of, refine, seed):
    with simulated(runs(one_in(12, 12), seed), 32) as clock:
        report = refine(spec_of("idle", KNOBS, refine={"seconds": 40}))
    confirmed = result_of(report)["confirmed"]
    assert clock.now <= 40
    assert confirmed[0]["runs"] >= 20
    assert confirmed[0]["score"] < confirmed[1]["score"] / 2
    assert sum(it["unfinished"] for it in confirmed) > 0
    assert "The time ran out during" in " ".join(str(report).split())
    assert [it["runs"] for it in report.as_json()["ranking"]] == [it["runs"] for it in confirmed]


def test_the_last_runs_get_time_to_end(spec_of, refine):
    with simulated(runs(one_in(12, 4)), 32):
        confirmed = result_of(refine(spec_of("idle", KNOBS, refine={"seconds": 40})))["confirmed"]
    assert [it["unfinished"] for it in confirmed] == [0, 0]


def test_no_lead_is_claimed_for_a_setting_whose_slow_runs_went_unseen(spec_of, refine):
    def seconds(x, rng):
        return 1 if x == 0.9 else one_in(5, 15)(x, rng)

    spec = spec_of("slope", {"x": KNOBS["x"]}, refine={"seconds": 30})
    with simulated(runs(seconds), 32):
        report = refine(spec)
    (comparison,) = result_of(report)["comparisons"]
    assert comparison["low"] > 0
    assert (comparison["verdict"], comparison["despite"]) == ("unclear", "unfinished")
    assert "more runs of that one outlasted the budget" in " ".join(str(report).split())
