"""What confirms a recommendation must have played no part in choosing it."""

import pytest

import tuner


def bowl(seed, centre, x=0.9, y=0.9):
    return (x - centre) ** 2 + (y - 0.5) ** 2 + seed % 100 / 1000


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    spec = {
        "problems": {"old": {"centre": [0.2, 0.3]}, "new": {"centre": 0.4}},
        "heuristics": {"bowl": {"call": bowl, "x": {"range": [0, 1]}, "y": {"range": [0, 1]}}},
        "refine": {"runs": 200, "test": ["new"]},
    }
    store = tmp_path_factory.mktemp("fresh") / "study.tuner.db"
    return tuner.refine(spec, store=store, jobs=1, quiet=True).trials


def test_held_out_problems_are_run_only_to_confirm(trials):
    assert set(trials["phase"][trials["problem"] == "new"]) == {"confirm"}


def test_confirming_repeats_no_repetition_of_an_earlier_phase(trials):
    confirming = trials["phase"] == "confirm"
    assert set(trials["phase"]) >= {"search", "final", "confirm"}
    assert not set(trials["repetition"][confirming]) & set(trials["repetition"][~confirming])
