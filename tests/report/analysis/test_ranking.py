import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tuner.analysis.by_problem import problem_winners
from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.core.outcome import Outcome
from tuner.core.results import ProblemInfo
from tuner.report import frames


def order(findings):
    return "".join(frames.ranking(findings)["heuristic"])


def test_reliable_come_first_then_unreliable_then_undefined(make):
    findings = make.findings(
        {
            "d": make.hits([], 100),
            "c": make.hits([1], 99),
            "b": make.hits([2, 2, 3, 3], 96),
            "a": make.hits(range(900, 1000)),
        }
    )
    assert order(findings) == "abcd"
    assert frames.ranking(findings)["score"].iloc[1] < frames.ranking(findings)["score"].iloc[0]
    for mark in ("reliable", "effective", "contender"):
        assert frames.ranking(findings)[mark].tolist() == [True, False, False, False]


def test_reliable_means_strictly_above_the_threshold(make):
    cells = {"a": make.hits([5] * 21, 79), "b": make.hits([5] * 20, 80)}
    assert frames.ranking(make.findings(cells))["reliable"].tolist() == [True, False]
    assert frames.ranking(make.findings(cells, reliability_above=0.1))["reliable"].all()


def test_over_several_problems_F_is_the_mean_and_reliability_is_counted(make):
    good, slow, rare = make.hits([10, 10]), make.hits([1000, 1000]), make.hits([1, 1], 18)
    findings = make.findings(
        [
            {"c": rare, "b": rare, "a": good},
            {"c": rare, "b": slow, "a": slow},
            {"c": good, "b": slow, "a": slow},
        ]
    )
    assert order(findings) == "abc"
    assert frames.ranking(findings)["score"].iloc[0] == pytest.approx(np.log(10 * 1000 * 1000) / 3)
    assert frames.ranking(findings)["reliable"].tolist() == [True, False, False]


def test_no_problems_scale_dominates(make):
    small = {"b": make.values([2, 2.1]), "a": make.values([1, 1.1])}
    huge = {"b": make.values([1e9, 1e9 + 1]), "a": make.values([2e9, 2e9 + 1])}
    findings = make.findings([small, huge, small], overall="rank")
    assert order(findings) == "ab"
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([4 / 3, 5 / 3])
    winners = [cell for _, cell, _ in problem_winners(findings.ranked)]
    assert findings.sample.cell_configuration[winners].tolist() == [1, 0, 1]


def test_each_problem_has_its_own_goal(make):
    problems = [ProblemInfo("low"), ProblemInfo("high", "maximize")]
    low, high = make.values([1, 2]), make.values([8, 9])
    findings = make.findings([{"b": high, "a": low}, {"b": low, "a": high}], problems)
    assert frames.ranking(findings)["score"].tolist() == [1, 2]
    assert order(findings) == "ab"
    assert frames.cells(findings)["best"].tolist() == [8.5, 1.5, 1.5, 8.5]


def test_with_one_run_a_cell_the_score_is_friedmans_mean_rank(make, rng):
    values = rng.integers(0, 4, (12, 5, 1))
    score = Ranking(make.sample(best=values), MEASURES["best"]).scores.score
    assert score == pytest.approx(stats.rankdata(values[..., 0], axis=1).mean(axis=0))


@pytest.mark.parametrize("goal", ["minimize", "maximize"])
@pytest.mark.parametrize("failure", [Outcome("crashed"), Outcome("timeout", best=5.0)])
def test_a_failed_run_counts_as_the_worst_value_seen(make, goal, failure):
    cells = {"a": [*make.values([4]), failure], "b": make.values([0, 10])}
    findings = make.findings(cells, [ProblemInfo("p", goal)])
    assert frames.cells(findings)["best"][0] == (7 if goal == "minimize" else 2)
    assert order(findings) == "ba"


@pytest.mark.parametrize("rank_by", ["best", "evaluations"])
@pytest.mark.parametrize("absence", ["crashes", "missing"])
def test_failing_on_the_hard_problem_does_not_pay(make, rank_by, absence):
    easy, hard = make.values([1, 1], 10), make.values([900, 900], 5000)
    on_hard = {"a": hard} | ({"b": [make.crash] * 2} if absence == "crashes" else {})
    assert order(make.findings([{"b": easy, "a": easy}, on_hard], rank_by=rank_by)) == "ab"


def test_giving_up_early_does_not_win_on_effort(make):
    cells = {"b": make.hits([50], 3, cap=1), "a": make.hits([50, 60, 70, 80])}
    assert order(make.findings(cells, rank_by="evaluations")) == "ab"


def test_unequal_numbers_of_runs_do_not_shift_the_ranks(make):
    cells = {
        "a": make.values(np.linspace(0, 1, 50)),
        "b": make.values([2, 3]),
        "c": make.values([4]),
    }
    assert make.findings([cells, cells]).ranked.scores.loss.value.tolist() == pytest.approx(
        [1, 2, 3]
    )


def test_a_single_run_among_repeated_ones_can_be_dropped(make, rng):
    cells = {"a": make.values(rng.normal(size=30)), "b": make.values([50])}
    assert frames.ranking(make.findings(cells))["contender"].tolist() == [True, False]


def test_without_Fs_bound_the_contenders_are_the_effective_set(make, rng):
    ranking = Ranking(make.sample(costs=1 + rng.exponential(99, (1, 40, 20))), MEASURES["ERT"])
    assert not ranking.has_bound
    assert (ranking.effective == ranking.contender).all()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 2**32), st.integers(2, 4), st.integers(1, 3))
def test_the_ranking_ignores_the_order_of_configurations_and_the_units(make, seed, problems, runs):
    rng = np.random.default_rng(seed)
    values, shuffle = rng.normal(size=(problems, 5, runs)), rng.permutation(5)
    rescaled = values[:, shuffle] * rng.lognormal(0, 5, (problems, 1, 1))
    plain, other = (Ranking(make.sample(best=it), MEASURES["best"]) for it in (values, rescaled))
    assert other.scores.score == pytest.approx(plain.scores.score[shuffle])
    assert (other.contender == plain.contender[shuffle]).all()
    assert plain.contender[plain.winner]


OF_SUCCESSES = ["MNE", "SNE", "MLN", "SLN"]


@pytest.mark.parametrize("rank_by", OF_SUCCESSES)
@pytest.mark.parametrize(
    "failure", [Outcome("crashed"), Outcome("timeout"), Outcome("ok", False, 1, 1.0)]
)
def test_measures_of_the_successes_are_not_won_by_failing(make, rank_by, failure):
    easy, hard = make.hits([10, 11, 12, 13, 14, 15]), make.hits([900, 1000])
    findings = make.findings({"b": [*easy, failure, failure], "a": easy + hard}, rank_by=rank_by)
    assert order(findings) == "ab"
    own = frames.cells(findings)[rank_by]
    assert own[0] == frames.cells(make.findings({"b": easy}))[rank_by][0] < own[1]
    assert frames.ranking(findings)["score"].iloc[0] == pytest.approx(own[1])
    assert f"with charged {rank_by}" in make.report(findings)


def test_the_charges_for_a_failure(make):
    cells = {"a": make.hits([10, 30], 1, cap=100)}
    scores = [make.findings(cells, rank_by=it).ranked.scores.score[0] for it in OF_SUCCESSES]
    log_squares = np.log(3) ** 2 / 2 + np.log(10) ** 2
    assert scores == pytest.approx(
        [140 / 3, np.sqrt((200 + 90**2) / 2), np.log(30_000) / 3, np.sqrt(log_squares / 2)]
    )


@pytest.mark.parametrize("rank_by", OF_SUCCESSES)
def test_without_failures_nothing_is_charged(make, rng, rank_by):
    findings = make.findings({"a": make.hits(rng.integers(1, 99, 20))}, rank_by=rank_by)
    charged = findings.measure.estimate(findings.sample)
    assert np.allclose(charged, findings.estimate(rank_by))
    assert "charged" not in make.report(findings)


@pytest.mark.parametrize(("dropped", "expected"), [((0,), [1, 0, 2]), ((0, 1, 2), [0, 1, 2])])
def test_the_winner_is_a_contender_whatever_a_race_dropped(make, dropped, expected):
    ranking = Ranking(make.sample(best=[[[1, 2], [3, 4], [5, 6]]]), MEASURES["best"], dropped)
    assert ranking.order.tolist() == expected
    assert ranking.contender[ranking.winner]


def test_rivals_that_a_race_dropped_keep_their_share_of_the_error_rate(make):
    noise = np.tile([-1.0, 1.0], 10)
    # The second trails by 2.5 standard errors: enough between two rivals, but not among twenty.
    values = [noise, noise + 0.81, *(noise + 100 + each for each in range(18))]
    alone, among = make.sample([values[:2]]), make.sample([values])
    assert Ranking(alone, ranking_measure(alone)).contender.tolist() == [True, False]
    raced = Ranking(among, ranking_measure(among), dropped=tuple(range(2, 20)))
    assert np.flatnonzero(raced.contender).tolist() == [0, 1]
