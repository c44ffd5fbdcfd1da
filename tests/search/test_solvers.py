"""What people who tune real solvers need: many parameters, many instances, and run times."""

from collections import Counter

import numpy as np
import pytest

from tuner.search.coding import Coding
from tuner.search.sampler import SpecSampler
from tuner.search.thompson import ThompsonOptimizer
from tuner.study.spec import load_study

UNIT = {"range": [0, 1]}
KNOBS = {f"x{number}": UNIT | {"default": 0.5} for number in range(24)}


def comparison(report, rival="defaults", on="training"):
    rows = report.as_json()["refine"]["comparisons"]
    (row,) = (it for it in rows if (it["rival"], it["on"]) == (rival, on))
    return row


def test_changes_only_what_pays_and_draws_on_every_instance(spec_of, refine):
    problems = {"train": {"size": list(range(1, 61))}, "test": {"size": list(range(101, 126))}}
    spec = spec_of("knobs", KNOBS, problems=problems, refine={"runs": 600, "test": ["test"]})
    # Idle changes pass the ablation by luck in about three searches in ten, so take the median.
    reports = [refine(spec | {"seed": seed}) for seed in range(3)]
    report = sorted(reports, key=lambda it: len(it.as_json()["refine"]["changed"]))[1]
    result = report.as_json()["refine"]
    assert result["changed"]["x3"] == pytest.approx(0.9, abs=0.12)
    assert result["changed"]["x7"] < 0.2
    assert len(result["changed"]) <= 4
    assert [step["parameter"] for step in result["ablation"][:2]] == ["x3", "x7"]
    assert result["ablation"][0]["share"] == pytest.approx(0.7, abs=0.2)
    held_out = comparison(report, on="held_out")
    assert (held_out["problems"], held_out["verdict"]) == (25, "better")
    assert held_out["percent_low"] < 100 * (1 - np.exp(-0.32 - 0.15)) + 3 < 60
    searched = report.trials.query("phase == 'search'")["problem"]
    assert searched.nunique() == 60
    assert not searched.str.contains("test").any()
    repeats = Counter(report.runs[report.runs["problem"].str.contains("test")]["problem"])
    assert max(repeats.values()) - min(repeats.values()) <= 2  # one block, of two settings


def test_finds_the_compromise_between_instances(spec_of, refine):
    problems = {"all": {"wish": [0.0, 0.1, 0.2, 0.25, 0.75, 0.8, 0.9, 1.0]}}
    report = refine(spec_of("taste", {"x": UNIT}, problems=problems, refine={"runs": 250}))
    assert report.as_json()["ranking"][0]["params"]["x"] == pytest.approx(0.5, abs=0.15)


def test_crashing_often_does_not_pay(spec_of, refine):
    spec = spec_of("reckless", {"x": UNIT}, refine={"runs": 300})
    assert refine(spec | {"seed": 1}).as_json()["ranking"][0]["params"]["x"] <= 0.2


def test_rare_far_better_runs_count_in_full(spec_of, refine):
    spec = spec_of("lottery", {"x": UNIT}, refine={"runs": 200})
    found = [refine(spec | {"seed": it}).as_json()["ranking"][0]["params"]["x"] for it in range(8)]
    assert sum(x > 0.66 for x in found) >= 6


@pytest.mark.parametrize(("heuristics", "is_small"), [(1, False), (3, True)])
def test_parameters_of_rival_heuristics_leave_a_space_small(spec_of, heuristics, is_small):
    spec = spec_of("idle", dict(list(KNOBS.items())[: 18 // heuristics]))
    spec["heuristics"] = {f"h{it}": spec["heuristics"]["idle"] for it in range(heuristics)}
    optimizer = SpecSampler(Coding(load_study(spec).heuristics), 0).optimizer
    assert isinstance(optimizer, ThompsonOptimizer) == is_small


def test_a_small_gain_on_most_instances_does_not_buy_a_disaster_on_the_rest(spec_of, refine):
    problems = {"all": {"number": list(range(10))}}
    params = {"fast": [False, True], "x": UNIT}
    report = refine(spec_of("lopsided", params, problems=problems, refine={"runs": 200}))
    assert report.as_json()["ranking"][0]["params"]["fast"] is False


def test_a_start_that_no_search_would_find_is_kept(spec_of, refine):
    start = {"x": 0.123, "y": 0.456}
    report = refine(
        spec_of("needle", {"x": UNIT, "y": UNIT}, refine={"runs": 60, "start": [start]})
    )
    assert report.as_json()["ranking"][0]["params"] == start
    assert comparison(report, "start")["gain"] == 0


def test_defaults_outside_the_ranges_win_if_they_are_better(spec_of, refine):
    report = refine(spec_of("taste", {"x": {"range": [0.5, 1]}, "wish": 0}, refine={"runs": 60}))
    recommended, displaced = report.as_json()["ranking"]
    assert recommended["params"]["x"] == 0
    assert (displaced["role"], displaced["is"]) == ("search's best", "worse")


def test_slow_runs_are_cut_by_time_within_a_budget_of_run_time(spec_of, refine, stored_runs):
    spec = spec_of(
        "timed",
        {"x": UNIT, "timeout": 1000},
        problems={"all": {"size": [1, 2, 3, 5, 8, 13]}},
        report={"rank_by": "PAR", "cost": "seconds"},
        refine={"run_seconds": 4000},
    )
    cut = refine(spec)
    result = cut.as_json()
    assert result["ranking"][0]["params"]["x"] == pytest.approx(0.2, abs=0.07)
    assert 3000 < result["spent"]["run_seconds"] <= 4000
    censored = [run for run in stored_runs(cut.store) if run[4] == "timeout"]
    assert censored
    assert all(cutoff < 0 for _, cutoff, *_ in censored)
    assert result["refine"]["failures"]["timeout"] == 0


@pytest.mark.parametrize("seed", range(2))
def test_speed_does_not_pay_for_a_few_stuck_runs(spec_of, refine, seed):
    spec = spec_of(
        "hasty",
        KNOBS | {"haste": {"values": [False, True], "default": False}, "timeout": 100},
        problems={"all": {"size": list(range(1, 13))}},
        report={"rank_by": "PAR", "cost": "seconds"},
        refine={"run_seconds": 5000},
    )
    changed = refine(spec | {"seed": seed}).as_json()["refine"]["changed"]
    assert "haste" not in changed
    assert changed["x0"] == pytest.approx(0.2, abs=0.15)


def test_ruinous_settings_do_not_hide_a_plain_gain(spec_of, refine):
    spec = spec_of(
        "touchy",
        KNOBS | {"timeout": 1000},
        problems={"all": {"size": [1, 2, 4, 8, 16]}},
        report={"rank_by": "PAR", "cost": "seconds"},
        refine={"run_seconds": 4000},
    )
    assert refine(spec).as_json()["refine"]["changed"]["x0"] > 0.7


def test_a_run_that_ignores_its_limit_is_ended(spec_of, refine):
    spec = spec_of("sleeper", {"x": UNIT}, report={"rank_by": "seconds"}, refine={"runs": 40})
    spec["heuristics"]["sleeper"]["timeout"] = 2
    report = refine(spec)
    assert report.as_json()["ranking"][0]["params"]["x"] < 0.5
    ended = report.trials.query("status == 'timeout'")["seconds"]
    assert (ended < 1).any()
