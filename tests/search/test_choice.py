"""The parts of a search that a good model would otherwise hide."""

import numpy as np
import pytest

from tuner.core.outcome import Outcome
from tuner.search import final
from tuner.search.budget import Budget
from tuner.search.coding import Coding, Setting
from tuner.search.history import History, Trial, sample_of
from tuner.search.searching import Search
from tuner.study.spec import load_study


@pytest.fixture
def searched(spec_of):
    """A search that has seen runs of `value(**params)` at random settings."""

    def build(params, value, runs):
        study = load_study(spec_of("bowl", params, refine={"runs": 1000}))
        history, coding = History(study), Coding(study.heuristics)
        rng = np.random.default_rng(0)
        for number, point in enumerate(coding.sample(rng, runs)):
            trial = Trial("earlier", setting := coding.setting(point), 0, number)
            history.begin(trial)
            history.end(trial, Outcome("ok", best=value(**setting.params) + rng.normal(0, 0.1)))
        search = Search(history, Budget(study), coding, [0], 0, print)
        search.learn()
        return search

    return build


@pytest.mark.parametrize(("lead", "expected"), [(0.01, 0.0), (1.0, 0.5)])
def test_the_final_overrules_the_model_only_with_clear_runs(searched, lead, expected):
    search = searched({"x": {"range": [0, 1]}}, lambda x: x, runs=60)
    finalists = [Setting(search.study.heuristics[0], {"x": x}) for x in (0.0, 0.5)]
    rng = np.random.default_rng(0)
    runs = [(0, it, Outcome("ok", best=rng.normal(-lead * it, 0.1))) for it in (0, 1) * 12]
    assert final.winner(search, finalists, sample_of(search.study, runs)).params["x"] == expected


def test_a_choice_that_trails_is_challenged_while_it_may_still_win(searched):
    params = {"x": {"range": [0, 1]}, "y": {"values": [0, 1], "ordered": False}}
    optimizer = searched(params, lambda x, y: x + 0.1 * y, runs=100).optimizer
    batches = [optimizer.propose(8)[:, 1] != optimizer.leaders[0, 1] for _ in range(20)]
    assert min(map(sum, batches)) >= 2


@pytest.mark.parametrize(("runs", "mean"), [(30, 0.5), (100, 0.0)])
def test_a_small_space_is_surveyed_before_the_search_settles(searched, runs, mean):
    optimizer = searched({"x": {"range": [0, 1]}}, lambda x: 3 * x, runs=runs).optimizer
    assert optimizer.propose(32).mean() == pytest.approx(mean, abs=0.2)
