"""Studies that tempt a report to name the wrong winner, or to claim more than the runs show."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import stats

from tuner.analysis.by_problem import problem_winners
from tuner.analysis.failures import fails_more_often
from tuner.analysis.many_problems import stretches, wilcoxon
from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.skew import error_of_log_mean
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.problem import NOISE, OUTSIDE, Xor
from tuner.core.results import ProblemInfo
from tuner.report import frames
from tuner.report.findings import Findings
from tuner.report.sections import control
from tuner.report.sections.verdict import sentences
from tuner.report.wording import with_error

pytestmark = pytest.mark.filterwarnings("error")
JITTER = np.linspace(0.999, 1.001, 10)


def verdict(findings):
    return " ".join(sentences(findings))


def order(findings):
    return frames.ranking(findings)["heuristic"].tolist()


def changed(findings, **fields):
    return Findings(replace(findings.results, **fields))


def timed(*seconds, status="ok"):
    return [Outcome(status, seconds=it, cpu_seconds=it * (status == "ok")) for it in seconds]


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Outcome("crashed"), "crashed"),
        (Outcome("memout"), "ran out of memory"),
        (Outcome("ok", best=np.inf), "gave no finite value"),
    ],
)
def test_one_that_fails_clearly_more_often_cannot_win(make, failure, words):
    cells = {"flaky": make.values([99] * 8) + [failure] * 22, "steady": make.values([100] * 30)}
    findings = make.findings(cells)
    assert order(findings) == ["steady", "flaky"]
    assert frames.ranking(findings)["contender"].tolist() == [True, False]
    assert problem_winners(findings.ranked) == [(0, 1, 1)]
    report = make.report(findings)
    assert f"22 of 60 runs {words}, none of them the winner's" in report
    assert "The score of flaky is better, but it failed in 22 of 30 runs" in report


def test_one_mishap_does_not_disqualify_but_is_told(make):
    cells = {f"h{it}": make.values([100] * 30) for it in range(50)}
    findings = make.findings(cells | {"good": [*make.values([50] * 29), make.crash]})
    assert order(findings)[0] == "good"
    assert "among them 1 of the winner's 30" in verdict(findings)


@pytest.mark.parametrize("crashes", [1, 5])
def test_a_better_score_with_more_failures_is_not_significantly_better(make, crashes):
    cells = {
        "flaky": make.values([99] * (30 - crashes)) + [make.crash] * crashes,
        "steady": make.values([100] * 30),
        "worse": make.values([101] * 30),
    }
    findings = make.findings(cells, control="steady")
    assert findings.ranked.contender.tolist() == [True, True, False]
    assert problem_winners(findings.ranked) == [(0, 0, 2)]
    assert not findings.ranked.beats(0, 1)
    assert control.standings(findings).signs[0, 1:].tolist() == [0, -1]
    assert f"than steady: it failed in {crashes} of 30 runs, against 0 of 30" in verdict(findings)
    assert "significantly" not in verdict(findings)


def test_as_many_failures_as_a_rival_cost_no_claim(make):
    cells = {name: make.values([it] * 27) + [make.crash] * 3 for name, it in (("a", 1), ("b", 2))}
    assert "significantly better than the other" in verdict(make.findings(cells))


def test_in_ranks_the_last_place_is_the_whole_price_of_a_failure(make):
    solved = {"a": make.values([-2]), "b": make.values([-1])}
    findings = make.findings([solved] * 29 + [solved | {"a": [make.crash]}])
    assert "significantly better than the other" in verdict(findings)


def test_failing_more_often_is_fishers_test_between_two():
    for ours, theirs in [(5, 0), (6, 0), (12, 4), (13, 4), (30, 24), (3, 9)]:
        table = [[ours, 30 - ours], [theirs, 30 - theirs]]
        expected = stats.fisher_exact(table, alternative="greater").pvalue <= 0.025
        assert fails_more_often([ours, theirs], [30, 30], 0.05)[0] == expected


def test_equally_flaky_rivals_are_seldom_accused(rng):
    accused = [fails_more_often(rng.binomial(30, 0.3, 220), [30] * 220, 0.05) for _ in range(20)]
    assert 0 < np.mean(accused) < 0.05


def test_a_problem_without_any_result_supports_no_claim(make):
    easy = {"a": make.values([1] * 3), "b": make.values([2] * 3)}
    findings = make.findings([easy] * 9 + [easy | {"a": [make.crash] * 3}])
    assert frames.ranking(findings)["contender"].all()
    assert not findings.ranked.beats(0, 1)
    assert "not shown to be better than b: it failed in 3 of 30 runs" in verdict(findings)
    assert verdict(findings).startswith("If a failure is no worse than the worst result, the best")


def test_a_problem_that_nobody_solves_leaves_the_scores_defined(make):
    solved = {"a": make.values([1, 3]), "b": make.values([7, 9])}
    findings = make.findings([solved, solved, dict.fromkeys("ab", [make.crash] * 2)])
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([2, 8])


@pytest.mark.parametrize("rank_by", ["seconds", "cpu_seconds"])
def test_a_timeout_costs_at_least_its_limit(make, rank_by):
    cells = {"risky": timed(0.03, 0.03) + timed(1, 1, status="timeout"), "steady": timed(0.11)}
    findings = make.findings(cells, rank_by=rank_by)
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([0.11, 0.515])


@pytest.mark.parametrize(("settings", "penalty"), [({}, 10), ({"penalty": 2}, 2)])
def test_PAR_is_the_mean_over_instances_with_a_penalty_for_no_result(make, settings, penalty):
    cells = [
        {"a": timed(1), "b": timed(4)},
        {"a": timed(5.02, status="timeout"), "b": timed(3)},
        {"a": timed(0.1, status="crashed"), "b": timed(0.5, status="memout")},
    ]
    problems = [ProblemInfo(label, max_seconds=5) for label in "pqr"]
    findings = make.findings(cells, problems, rank_by="PAR", cost="seconds", **settings)
    expected = [(7 + 5 * penalty) / 3, (1 + 10 * penalty) / 3]
    assert frames.ranking(findings)["score"].tolist() == pytest.approx(expected)
    assert f"is b, with a PAR{penalty} of" in make.report(findings)


def test_PAR_charges_a_missed_target_by_the_cap_however_rare_success_is(make):
    problem = ProblemInfo("p", target=0, max_evaluations=100)
    findings = make.findings({"a": make.hits([40], 9, cap=7)}, [problem], rank_by="PAR")
    assert (findings.ranked.winner, frames.ranking(findings)["score"][0]) == (0, pytest.approx(904))


def often_against_much(make, **settings):
    slightly = {"often": make.values([0.9999] * 5), "much": make.values([1] * 5)}
    hugely = {"often": make.values([1000] * 5), "much": make.values([1] * 5)}
    return make.findings([slightly] * 7 + [hugely] * 3, **settings)


@pytest.mark.parametrize(
    ("overall", "winner", "other_score"),
    [(None, "much", 0.9999**0.7 * 1000**0.3), ("mean", "much", 300.69993), ("rank", "often", 1.7)],
)
def test_where_ranks_and_magnitudes_disagree_nobody_is_better(make, overall, winner, other_score):
    findings = often_against_much(make, overall=overall)
    assert (order(findings)[0], frames.ranking(findings)["score"][1]) == (
        winner,
        pytest.approx(other_score),
    )
    assert "often wins more often (on 7 problems against 3), but much wins by more" in verdict(
        findings
    )
    assert "significantly" not in verdict(findings)
    assert not findings.ranked.beats(0, 1)
    assert not findings.ranked.beats(1, 0)


def test_the_default_average_follows_the_values(make):
    def kind(lowest, elsewhere=False, **settings):
        runs = [Outcome("ok", best=it, seconds=1.0) for it in (lowest, 5.0)]
        findings = make.findings([{"a": runs}] * 2, **settings)
        return changed(findings, from_elsewhere=elsewhere).ranked.scores.kind

    assert [kind(1), kind(0), kind(-1)] == ["geometric", "rank", "rank"]
    assert kind(1, rank_by="seconds") == "mean"
    assert kind(1, elsewhere=True) == kind(1, elsewhere=True, rank_by="seconds") == "rank"
    with pytest.raises(TunerError, match="needs values above 0, and 'p0' has -1"):
        kind(-1, overall="geometric")


def test_a_geometric_mean_can_be_maximised(make):
    cells = [{"a": make.values([it]), "b": make.values([3])} for it in (2, 8)]
    findings = make.findings(cells, [ProblemInfo(it, "maximize") for it in "pq"])
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([4, 3])


def test_mean_ranks_are_those_of_the_friedman_table(make, rng):
    values = rng.lognormal(0, [[0.1], [1], [3], [5]], (12, 4, 9))
    cells = [dict(zip("abcd", map(make.values, rows), strict=True)) for rows in values]
    findings = changed(make.findings(cells), from_elsewhere=True)
    expected = sorted(stats.rankdata(values.mean(axis=2), axis=1).mean(axis=0))
    assert frames.ranking(findings)["score"].tolist() == pytest.approx(expected)
    assert findings.comparison.mean_ranks == pytest.approx(expected)


def test_the_diagram_follows_the_verdict_and_nemenyis_dissent_is_told(make):
    cells = [{name: make.values([-it]) for it, name in enumerate("dcba")}] * 10
    findings = make.findings(cells)
    assert findings.comparison.groups(4) == []
    assert "Nemenyi's test cannot tell b from the winner" in make.report(findings)
    assert make.findings(cells[:3]).comparison.groups(4) == [(0, 3)]


def test_bars_are_the_longest_stretches_without_a_difference():
    ranks = np.array([1.0, 1.5, 1.9, 2.6, 5.0])
    assert stretches(ranks[None] - ranks[:, None] > 1) == [(0, 2), (2, 3)]


def dropped(make, values):
    sample = make.sample(best=values)
    return ~Ranking(sample, ranking_measure(sample)).contender


def test_two_equal_rivals_differ_in_a_twentieth_of_studies(make, rng):
    rate = np.mean([dropped(make, it).any() for it in rng.normal(size=(1000, 1, 2, 30))])
    assert 0.03 < rate < 0.065


def test_a_geometric_mean_of_skewed_runs_holds_the_rate(make, rng):
    studies = rng.lognormal(0, 2, (300, 5, 2, 5))
    assert 0 < np.mean([dropped(make, it).any() for it in studies]) < 0.07


def test_the_error_of_a_log_mean_is_the_jackknifes():
    values = np.array([1e-200, 3e-200, 2.0])
    left_out = np.log([np.delete(values, it).mean() for it in range(3)])
    assert error_of_log_mean(np.zeros(3, int), values, 1) == pytest.approx(left_out.std() * 2**0.5)


def test_three_runs_of_two_values_drop_nobody_by_luck(make, rng):
    assert np.mean([dropped(make, it) for it in rng.integers(0, 2, (40, 1, 20, 3))]) < 0.01
    assert dropped(make, np.arange(20.0).repeat(3).reshape(1, 20, 3))[1:].all()


def test_two_fair_coins_tossed_twice_never_differ(make):
    for tosses in product([0, 1], repeat=4):
        assert not dropped(make, np.reshape(tosses, (1, 2, 2))).any()
    assert dropped(make, [[[0] * 3, [1] * 3]]).tolist() == [False, True]


def test_many_short_cells_share_their_scatter(make, rng):
    means = np.repeat([0, 7], 30)
    assert (dropped(make, rng.normal(means[:, None], 1, (1, 60, 3))) == (means > 0)).all()


@pytest.mark.parametrize("overall", [None, "mean", "rank"])
@pytest.mark.parametrize(("problems", "runs"), [(1, 10), (4, 10), (12, 1)])
def test_the_scale_changes_nothing(make, rng, overall, problems, runs):
    values = rng.normal(np.array([[10], [10], [10], [15]]), 1, (problems, 4, runs))
    for scale in (1, 1e-200, 1e200):
        cells = [dict(zip("abcd", map(make.values, it * scale), strict=True)) for it in values]
        findings = make.findings(cells, overall=overall)
        assert findings.ranked.contender.tolist() == [True, True, True, False]
        make.report(findings)


@pytest.mark.parametrize(
    ("twin", "problems", "runs"), [(False, 1, 30), (True, 1, 30), (False, 30, 1)]
)
def test_a_disaster_that_has_not_shown_is_not_ruled_out(make, twin, problems, runs):
    values = {"risky": 420, "steady": 427} | ({"twin": 420} if twin else {})
    cells = {name: make.values([it] * runs) for name, it in values.items()}
    text = verdict(make.findings([cells] * problems))
    assert "as far as its 30 runs show: a far worse outcome in up to 9.5%" in text


@pytest.mark.parametrize(
    ("successes", "lead"), [(30, "significantly better"), (3, "ahead, if not")]
)
def test_a_lead_by_F_that_failures_pay_for_is_not_called_a_lead_at_large(make, successes, lead):
    cells = {"gambler": make.hits([10] * successes, successes * 7 // 3, cap=1500)}
    text = verdict(make.findings(cells | {"steady": make.hits([1000] * 100)}))
    assert "The best configuration is gambler" in text
    assert "By F, though not by ERT, it is significantly better" in text
    assert f"steady is {lead}" in text


def test_bog_and_accuracy_may_name_different_winners_and_the_verdict_says_why(make):
    def cells(**levels):
        return {name: [make.dynamic([it] * 4, 2)] * 5 for name, it in levels.items()}

    changes = Xor(period=2, periods=2, severity=0.5)
    problems = [
        ProblemInfo("wide", "maximize", optimum=100, worst=0, changes=changes),
        ProblemInfo("narrow", "maximize", optimum=100, worst=90, changes=changes),
    ]
    findings = make.findings([cells(a=80, b=60), cells(a=91, b=99)], problems, rank_by="bog")
    assert order(findings) == ["a", "b"]
    assert re.search(r"b is significantly better by [\w, ]*accuracy\.", verdict(findings))
    assert "On each problem accuracy is just bog rescaled" in verdict(findings)


def test_dropped_by_a_race_is_not_told_apart(make):
    cells = {"a": make.values(JITTER), "b": make.values(JITTER + 1), "c": make.values([0.9, 1.3])}
    race = {"dropped": [{"configuration": 2, "runs": 2, "reason": "outclassed"}]}
    text = verdict(changed(make.findings(cells), searches={"race": race}))
    assert "significantly better than every other that stayed in the race" in text
    assert "The race dropped 1 early" in text
    assert "1 of those cannot be told from it either" in text


@pytest.mark.parametrize(
    ("settings", "winner", "direction"),
    [({}, "b", "higher"), ({"minimize": ("hv",)}, "a", "lower"), ({"cost": "hv"}, "a", "lower")],
)
def test_a_reported_number_follows_the_goal(make, settings, winner, direction):
    cells = {name: [Outcome("ok", extras={"hv": hv})] * 2 for name, hv in (("a", 1), ("b", 2))}
    findings = make.findings(cells, [ProblemInfo("p", "maximize")], rank_by="hv", **settings)
    assert order(findings)[0] == winner
    assert f"({direction} is better)" in verdict(findings)


@pytest.mark.parametrize("problems", [1, 2])
@pytest.mark.parametrize("base", [10**10, 10**13, 10**15])
def test_large_whole_numbers_do_not_tie(make, base, problems):
    cells = {name: make.values([base + it] * 5) for name, it in (("c", 9), ("a", 3), ("b", 6))}
    findings = make.findings([cells] * problems)
    assert order(findings) == ["a", "b", "c"]
    assert " tie" not in verdict(findings)
    if problems == 1:
        assert f"{base + 3}. It is significantly better" in verdict(findings)
        assert f"2 b {base + 6}" in make.report(findings)


@pytest.mark.parametrize("problems", [1, 3])
def test_rounding_error_is_a_tie(make, problems):
    cells = {"a": make.values([sum([0.1] * 10)] * 500), "b": make.values([1] * 9)}
    assert "Both configurations tie" in verdict(make.findings([cells] * problems))


def test_wilcoxons_differences_tie_despite_rounding():
    first, second = np.array([8171, 7201, 6640, 9003]), np.array([8170, 7202, 6639, 9000])
    assert wilcoxon(first / 1e4, second / 1e4) == wilcoxon(1.0 * first, 1.0 * second)


def test_a_negative_cost_is_refused(make):
    cells = {"a": [Outcome("ok", True, extras={"price": it}) for it in (3, -2)]}
    with pytest.raises(TunerError, match="costs of 0 or more, and a run on 'p0' gave price = -2"):
        make.findings(cells, cost="price")


def test_overshooting_the_target_is_no_merit(make):
    cells = {
        "slow": [Outcome("ok", True, 3000, 1e-12)] * 9,
        "quick": [Outcome("ok", True, 1000, 9e-9)] * 9,
    }
    findings = make.findings(cells, [ProblemInfo("p", target=1e-8)], rank_by="best")
    assert order(findings) == ["quick", "slow"]
    assert frames.ranking(findings)["score"].tolist() == [1e-8, 1e-8]
    assert frames.cells(findings)["best"].tolist() == [1e-12, 9e-9]


def test_with_single_runs_reliability_is_over_all_problems(make):
    cells = [{"a": make.hits([10]), "b": make.hits([20])}] * 25
    cells += [dict.fromkeys("ab", make.hits([], 1))] * 5
    findings = make.findings(cells)
    assert (findings.rank_by, order(findings)) == ("PAR", ["a", "b"])
    assert frames.ranking(make.findings(cells, rank_by="REL"))["reliable"].all()
    assert "eliable on" not in make.report(make.findings(cells, rank_by="F"))


@pytest.mark.parametrize(("best", "told"), [(-2.5, True), (-1e-12, False)])
def test_runs_that_beat_the_optimum_are_pointed_out(make, best, told):
    findings = make.findings({"a": make.values([best, 1])}, [ProblemInfo("p", optimum=0)])
    assert ("1 run beat the declared optimum, with -2.5 against 0" in verdict(findings)) == told


def test_points_outside_the_domain_explain_a_missed_target(make):
    stray = Outcome("ok", False, 9, 4.0, extras={OUTSIDE: 3})
    text = verdict(make.findings({"a": [stray] * 2, "b": make.hits([], 2)}))
    assert "no run reached the target" in text
    assert "In 2 runs of a, the best point lay outside the domain. Such points, 6 in all" in text


def test_no_best_value_is_named_where_every_point_lay_outside(make):
    stray = Outcome("ok", False, 9, np.inf, extras={OUTSIDE: 9})
    text = verdict(make.findings({"a": [stray] * 2}, [ProblemInfo("p", target=0.1)]))
    assert "no run reached the target of 0.1. " in text


def test_a_noisy_objective_is_pointed_out(make):
    text = verdict(make.findings({"a": [Outcome("ok", best=1.0, extras={NOISE: 0.98})] * 2}))
    assert "The objective is noisy" in text
    assert "a standard deviation of about 0.98" in text


@pytest.mark.parametrize(("rank_by", "told"), [("seconds", True), ("PAR", True), ("best", False)])
def test_timings_say_how_many_runs_shared_the_machine(make, rank_by, told):
    findings = make.findings({"a": [Outcome("ok", best=1, seconds=2)]}, rank_by=rank_by)
    text = verdict(changed(findings, provenance={"jobs": "8"}))
    assert ("Up to 8 runs shared the machine" in text) == told


def test_an_abbreviation_is_spelled_out_once(make):
    report = make.report(make.findings({"a": make.hits([5, 9]), "b": make.hits([7, 8])}))
    for key in ("s.e.: standard error", "REL: reliability", "ERT: expected running time"):
        assert report.count(key) == 1


def test_the_luckiest_of_many_is_not_better_for_its_constant_runs(make):
    mixed = {("h", ("x", it)): make.values([1, 2, 1 + it % 2]) for it in range(1, 20)}
    ends = {("h", ("x", 0)): make.values([1] * 3), "random_search": make.values([2] * 3)}
    assert "h fails to beat random search" in verdict(make.findings(mixed | ends))


def test_missing_every_costly_failure_by_luck_drops_nobody_by_ERT(make, rng):
    def share_dropped():
        costs = np.where(rng.random((5, 40, 10)) < 0.3, np.inf, rng.uniform(1, 99, (5, 40, 10)))
        sample = make.sample(costs=costs, cap=10_000, rank_by="ERT")
        ranking = Ranking(sample, ranking_measure(sample))
        return 1 - ranking.contender[ranking.eligible].mean()

    assert np.mean([share_dropped() for _ in range(20)]) < 0.05


def test_a_few_huge_defeats_do_not_save_one_that_always_loses(make, rng):
    values = rng.uniform(1, 1.1, (40, 2, 1)) * [[1], [2]]
    values[0, 1] = 1e4
    sample = make.sample(best=values, overall="mean")
    assert Ranking(sample, ranking_measure(sample)).contender.tolist() == [True, False]


def test_a_tiny_error_has_two_digits():
    assert with_error(5.7017336, 2.4558275e-07) == "5.7017336 ± 2.5e-07"


def test_settings_that_fail_unequally_are_not_said_to_have_no_effect(make):
    flaky = make.values([99] * 15) + [Outcome("crashed")] * 15
    cells = {("h", ("a", 1)): flaky, ("h", ("a", 2)): make.values([99.5] * 29 + [100])}
    text = verdict(make.findings(cells))
    assert "failing clearly more often" in text and "No parameter shows" not in text


@pytest.mark.parametrize("name", ["time", "runtime", "Wall_Time", "elapsed"])
def test_the_slowest_does_not_win_under_a_goal_of_maximising(make, name):
    cells = {it: [Outcome("ok", extras={name: spent})] * 2 for it, spent in (("a", 2), ("b", 1))}
    assert order(make.findings(cells, [ProblemInfo("p", "maximize")], rank_by=name)) == ["b", "a"]


def test_on_a_clock_of_generations_an_idle_heuristic_does_not_win(make):
    idle = [make.dynamic([5, 5, 1, 1], 2, [1, 0])] * 5
    searching = [make.dynamic([4, 9, 4, 9], 2, [20, 20])] * 5
    changes = Xor(period=2, periods=2, severity=0.5, clock="generations")
    problem = ProblemInfo("p", "maximize", target=5, changes=changes)
    cells = {"idle": idle, "searching": searching}
    assert order(make.findings(cells, [problem], rank_by="F"))[0] == "idle"
    assert order(make.findings(cells, [problem]))[0] == "searching"


@pytest.mark.parametrize(
    ("name", "in_a_study", "in_a_table"),
    [
        *((it, "less", "less") for it in ("runtime_s", "CPUTime", "peakMemory", "n_iterations")),
        *((it, "less", "less") for it in ("hv_gap", "time_to_accuracy", "Test error (%)")),
        *((it, "more", "more") for it in ("f1", "accuracy_at_100_iterations")),
        *((it, "more", None) for it in ("lifetime", "neg_log_loss", "evals_per_second", "width")),
    ],
)
def test_a_goal_of_maximising_does_not_decide_for_every_number(make, name, in_a_study, in_a_table):
    cells = {it: [Outcome("ok", extras={name: n})] * 2 for it, n in (("less", 1), ("more", 2))}
    study = make.findings(cells, [ProblemInfo("p", "maximize")], rank_by=name)
    assert order(study)[0] == in_a_study
    if in_a_table:
        assert order(changed(study, from_elsewhere=True))[0] == in_a_table
        return
    with pytest.raises(TunerError, match=f"more or less of '{name}'.*--value"):
        changed(study, from_elsewhere=True)
    stated = replace(study.settings, minimize=(name,))
    assert order(changed(study, from_elsewhere=True, settings=stated))[0] == "less"


@pytest.mark.parametrize(("name", "winner"), [("recall", "more"), ("width", "less")])
def test_a_further_measure_beside_minimised_values(make, name, winner):
    cells = {it: [Outcome("ok", extras={name: n})] * 2 for it, n in (("less", 1), ("more", 2))}
    assert order(changed(make.findings(cells, rank_by=name), from_elsewhere=True))[0] == winner


@pytest.mark.parametrize("average", ["mean", "geometric"])
def test_the_error_beside_a_score_is_its_own(make, average):
    steady, wild = np.array([11.0, 28, 15, 22, 19, 25]), [3000, 30, 3000, 40, 50, 3000]
    cells = [
        {"a": make.values([a]), "b": make.values([b])} for a, b in zip(steady, wild, strict=True)
    ]
    findings = make.findings(cells, overall=average)
    score, se = steady.mean(), stats.sem(steady)
    if average == "geometric":
        score, se = stats.gmean(steady), stats.gmean(steady) * stats.sem(np.log(steady))
    assert frames.ranking(findings)["se"][0] == pytest.approx(se)
    assert with_error(score, se) in verdict(findings)
