"""Refinements on many workers, whose runs take heavy-tailed times on a simulated clock."""

import itertools
import math
import random

import pytest

import tuner
from benchmarks.solvers.clock import busy_share, simulated
from tuner.core.outcome import Outcome
from tuner.execution.jobs import seconds_of_cutoff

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
        return 1 if x == 0.9 else one_in(20, 15)(x, rng)

    spec = spec_of("slope", {"x": KNOBS["x"]}, refine={"seconds": 30})
    with simulated(runs(seconds), 32):
        report = refine(spec)
    (comparison,) = result_of(report)["comparisons"]
    assert comparison["low"] > 0
    assert (comparison["verdict"], comparison["despite"]) == ("unclear", "unfinished")
    assert "leaves out more unfinished runs" in " ".join(str(report).split())


def hanging(x, rng):
    """The better the value, the likelier a run is to hang."""
    return 1000 if x < 0.6 and rng.random() < 0.3 else rng.uniform(0.1, 0.2)


@pytest.mark.parametrize("seed", range(3))
def test_runs_that_hang_beyond_the_time_count_against_their_setting(spec_of, refine, seed):
    spec = spec_of("slope", {"x": KNOBS["x"], "timeout": 1000}, refine={"seconds": 8})
    with simulated(runs(hanging, seed), 128):
        assert result_of(refine(spec))["confirmed"][0]["params"]["x"] >= 0.6


def test_no_heuristic_is_crowned_for_the_runs_that_ended(spec_of, tmp_path):
    spec = spec_of("slope", {"x": {"range": [0.25, 0.35]}, "timeout": 1000}, refine={"seconds": 20})
    spec["heuristics"]["steady"] = spec["heuristics"]["slope"] | {"x": {"range": [0.8, 1]}}
    refusal = pytest.raises(tuner.TunerError, match=r"ran out during \d+ runs of slope")
    with simulated(runs(hanging), 64), refusal:
        tuner.refine(spec, store=tmp_path / "each.db", each=True, quiet=True)


def test_a_sharp_edge_and_a_heavy_tail_do_not_pass_for_stuck_runs(spec_of, refine):
    def run(cell, repetition, cutoff):
        limit = seconds_of_cutoff(cutoff) or 3
        took = min(
            0.1 * math.exp(4 * (cell.params["x"] - 0.3) ** 2) * rng.paretovariate(1.2), limit
        )
        return took, Outcome("ok" if took < limit else "timeout", seconds=took)

    rng, found = random.Random(0), []
    spec = spec_of("slope", {"x": KNOBS["x"], "timeout": 3}, refine={"run_seconds": 200})
    for seed in range(4):
        with simulated(run, 24):
            report = refine(spec | {"seed": seed, "report": {"rank_by": "PAR", "cost": "seconds"}})
        found.append(result_of(report)["course"][-1]["params"]["x"])
    assert found == pytest.approx([0.3] * 4, abs=0.15)
