import math
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import tuner
from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.execution.errors import AllCrashed
from tuner.execution.records import pack
from tuner.execution.runner import Runner
from tuner.search.dropping import by_runs, front_runners


def ranked(*configurations):
    cells = {(0, index): runs for index, runs in enumerate(configurations)}
    sample = Sample.from_outcomes([ProblemInfo("p")], cells, ReportSettings())
    return Ranking(sample, ranking_measure(sample))


def share_of_100(configurations):
    return np.array([len(it) / 100 for it in configurations])


def reasons(*configurations):
    return by_runs(ranked(*configurations), share_of_100(configurations))


def ahead(*configurations):
    return front_runners(ranked(*configurations), share_of_100(configurations))


def lengths(solved, failures=0):
    return [Outcome("ok", True, int(it)) for it in solved] + [
        Outcome("ok", False, 10**6)
    ] * failures


@pytest.mark.parametrize(("solver", "more"), [("hunt", {"op": ["a", "b"]}), ("bowl", {})])
def test_survivors_run_in_full_and_a_plain_grid_fills_in(spec_of, tmp_path, solver, more):
    params = {"x": {"range": [0, 1], "points": 11}, **more}
    spec = spec_of(solver, params, runs=60, stop={"evaluations": 20_000})
    options = {"store": tmp_path / "race.db", "jobs": 1, "quiet": True}
    report = tuner.grid(spec, race=True, **options)
    raced = report.as_json()
    runs = {str(cell["params"]): cell["runs"] for cell in raced["cells"]}
    assert all(runs[str(it["params"])] == (it["dropped_after"] or 60) for it in raced["ranking"])
    assert "The race dropped" in str(report)
    assert tuner.grid(spec, race=True, **options).as_json()["ranking"] == raced["ranking"]

    full = tuner.grid(spec, **options).as_json()
    assert {cell["runs"] for cell in full["cells"]} == {60}
    assert raced["spent"]["runs"] < 0.7 * full["spent"]["runs"]
    effective = [
        [it["params"] for it in each["ranking"] if it["effective"]] for each in (raced, full)
    ]
    assert effective[0] == effective[1]


def test_a_leader_must_finish_before_others_are_dropped_for_it():
    steady, lucky = lengths(np.linspace(500, 1500, 12)), lengths([1] * 12)
    assert reasons(lucky, steady) == {}
    assert ahead(steady, lucky) == [1]
    assert reasons(lengths([1] * 100), steady) == {1: "outclassed"}
    assert reasons(lucky + lengths([2000] * 88), steady) == {}


def test_only_those_that_would_break_the_record_run_ahead():
    record = lengths([100] * 100)
    assert ahead(record, lengths([110] * 9)) == []
    assert ahead(record, lengths([90] * 9)) == [1]


def test_a_lead_that_the_last_runs_cannot_close_is_enough():
    record = lengths([100] * 100)
    assert reasons(record, lengths([170] * 30)) == {}
    assert reasons(record, lengths([170] * 90)) == {1: "outclassed"}


def test_it_takes_many_failures_to_be_unreliable():
    assert reasons(lengths([], failures=8), lengths([100] * 8)) == {}
    assert reasons(lengths([], failures=15), lengths([100] * 15)) == {0: "unreliable"}
    assert reasons(lengths([], failures=50), lengths([], failures=50)) == {}


def test_equal_configurations_all_stay():
    rng = np.random.default_rng(1)
    runs = [100] + [20] * 200
    assert reasons(*(lengths(1 + rng.exponential(500, count)) for count in runs)) == {}
    assert reasons(*([Outcome("ok", best=3.0)] * count for count in (100, 5, 5))) == {}


@pytest.mark.parametrize("rank_by", ["F", "ERT", "best"])
def test_a_crowded_field_keeps_its_effective_set(tmp_path, rank_by):
    def solve(seed, x, hardness):
        length = math.ceil(random.Random(seed).expovariate(1) * hardness * math.exp(5 + 3 * x))
        return {"success": True, "evaluations": length, "best": math.log(length)}

    spec = {
        "runs": 50,
        "problems": {"hunt": {"hardness": [1, 5]}},
        "heuristics": {"solve": {"call": solve, "x": {"range": [0, 1], "points": 200}}},
        "report": {"rank_by": rank_by},
    }
    options = {"store": tmp_path / "race.db", "jobs": 1, "quiet": True}
    raced = tuner.grid(spec, race=True, **options)
    spent, dropped = len(raced.runs), raced.ranking["dropped"]
    full = tuner.grid(spec, **options)
    assert dropped[full.ranking["effective"]].mean() <= 0.05
    assert spent < 0.65 * len(full.runs)


class Simulation:
    """A pool on a clock of its own, in which a run takes as long as its evaluations."""

    batch_seconds = 0  # so that each batch is one run

    def __init__(self, solve, workers, interrupt_after=math.inf):
        self.solve, self.count, self.interrupt_after = solve, workers, interrupt_after
        self.now, self.free_at, self.due, self.spans, self.made = (
            0,
            [0] * workers,
            [],
            [],
            Counter(),
        )

    def workers(self):
        return self.count

    def submit(self, batch, done):
        ((job, repetition, seed, _),) = batch.runs
        length = self.solve(
            random.Random(seed), int(job.problem.partition("=")[2]), job.arguments["x"]
        )
        start = max(self.now, min(self.free_at))
        self.free_at[self.free_at.index(min(self.free_at))] = start + length
        outcome = Outcome("ok", length < LIMIT, length, float(length))
        self.due.append((start + length, batch, done, outcome))
        self.spans.append((start, start + length))
        self.made[job.cell, repetition] += 1

    def end_a_run(self):
        if len(self.spans) - len(self.due) >= self.interrupt_after:
            raise KeyboardInterrupt
        self.due.sort(key=lambda it: it[0])
        self.now, batch, done, outcome = self.due.pop(0)
        batch.records.append(pack(outcome))
        done(batch)

    def close(self):
        pass

    def busy(self):
        """The share of busy workers until the last run starts."""
        starts, ends = np.transpose(self.spans)
        return (np.minimum(ends, starts.max()) - starts).sum() / (self.count * starts.max())


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    collect, pools = Runner.collect, []
    monkeypatch.setattr(Runner, "_open_pool", lambda _: pools[-1])
    monkeypatch.setattr(Runner, "collect", lambda it: pools[-1].end_a_run() or collect(it))

    def run(spec, pool, store=None, race=True):
        pools.append(pool)
        store = tmp_path / f"{store or len(pools)}.db"
        return tuner.grid(spec, race=race, store=store, quiet=True)

    return run


LIMIT = 100_000


def heavy_tailed(rng, instance, x):
    slowness = random.Random(instance).gauss(0, 1) + 4 * x + rng.gauss(0, 0.7)
    return min(math.ceil(100 * math.exp(slowness)), LIMIT)


def never_called(seed, instance, x):
    raise AssertionError


def study(instances, runs, points=8, **report):
    return {
        "runs": runs,
        "stop": {"evaluations": LIMIT},
        "problems": {"set": {"instance": list(range(instances))}},
        "heuristics": {"s": {"call": never_called, "x": {"range": [0, 1], "points": points}}},
        "report": report,
    }


def by_x(report):
    return report.ranking.set_index("x").sort_index()


@pytest.mark.parametrize(("instances", "runs"), [(2, 80), (150, 1)])
def test_workers_stay_busy_and_neither_they_nor_an_interruption_change_the_result(
    simulate, instances, runs
):
    spec, one, many = study(instances, runs), *(Simulation(heavy_tailed, it) for it in (1, 32))
    alone, crowded = simulate(spec, one), simulate(spec, many)
    assert alone.ranking["dropped"].sum() >= 3
    assert len(one.spans) == len(alone.runs) < len(many.spans)
    assert many.busy() > 0.99
    assert max(many.made.values()) == 1

    with pytest.raises(KeyboardInterrupt):
        simulate(spec, Simulation(heavy_tailed, 7, len(alone.runs) // 2), "resumed")
    meanwhile = tuner.load(alone.store.with_name("resumed.db"))
    assert "The race is not over" in " ".join(str(meanwhile).split())
    resumed = simulate(spec, Simulation(heavy_tailed, 3), "resumed")
    for other in crowded, resumed:
        assert other.as_json()["ranking"] == alone.as_json()["ranking"]
        assert other.runs.equals(alone.runs)


@pytest.mark.parametrize(("runs", "report"), [(1, {}), (2, {}), (1, {"rank_by": "best"})])
def test_bad_configurations_go_after_a_few_instances(simulate, runs, report):
    raced = simulate(study(200, runs, points=5, **report), Simulation(heavy_tailed, 1))
    rows = by_x(raced)
    assert rows["rank"].tolist() == [1, 2, 3, 4, 5]
    assert rows["reliable"].all()
    assert rows["runs"][0] == 200 * runs
    assert (rows["runs"][0.75:] <= 12 * runs).all()
    assert "After problems" in str(raced)
    assert "counts as a failure" not in " ".join(str(raced).split())


@pytest.mark.parametrize("report", [{"rank_by": "PAR"}, {"rank_by": "best"}])
def test_a_dropped_configuration_scores_as_if_it_had_every_instance(simulate, report):
    def proportional(rng, instance, x):
        return LIMIT if x == 1 else (1 + instance) * round(10 + 90 * x)

    rows = by_x(simulate(study(60, 1, points=4, **report), Simulation(proportional, 1)))
    assert rows["dropped"].tolist() == [False, True, True, True]
    assert rows["score"][:0.9].tolist() == pytest.approx(rows["score"][0] * np.array([1, 4, 7]))


@pytest.mark.parametrize(
    ("instances", "runs", "report"),
    [(60, 1, {}), (60, 1, {"rank_by": "best", "overall": "rank"}), (30, 4, {}), (2, 30, {})],
)
def test_the_export_of_a_race_ranks_like_the_race(simulate, tmp_path, instances, runs, report):
    raced = simulate(study(instances, runs, **report), Simulation(heavy_tailed, 1))
    raced.export(tmp_path / "runs.csv")
    exported = tuner.load(tmp_path / "runs.csv")
    assert raced.ranking["dropped"].any()
    pd.testing.assert_frame_equal(exported.ranking, raced.ranking)
    assert exported.as_json()["verdict"][:3] == raced.as_json()["verdict"][:3]
    assert "Missing" not in str(exported)


@pytest.mark.parametrize("seed", range(3))
def test_a_race_by_ranks_keeps_the_full_grids_winner_in_a_shrinking_field(simulate, seed):
    def gambler_and_steady(rng, instance, x):
        """Between the first two, the gambler leads. In the whole field, it is often last."""
        if x == 0:
            return 10_000 if instance % 5 == 0 else 99
        return round(100 + 700 * (x - 1 / 15))

    spec = study(100, 1, points=16, rank_by="best", overall="rank") | {"seed": seed}
    raced, full = (simulate(spec, Simulation(gambler_and_steady, 1), race=it) for it in (1, 0))
    assert full.ranking["x"][0] == pytest.approx(1 / 15)
    assert by_x(raced)["contender"][full.ranking["x"][0]]
    assert raced.ranking["dropped"].sum() >= 10


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("runs", "rank_by"), [(1, "PAR"), (2, "F")])
def test_a_leader_that_fails_on_rare_instances_drops_nobody(simulate, runs, rank_by, seed):
    def fast_or_steady(rng, instance, x):
        return rng.randint(300, 330) if x else LIMIT if instance == 17 else rng.randint(100, 110)

    spec = study(100, runs, points=2, rank_by=rank_by) | {"seed": seed}
    winner = simulate(spec, Simulation(fast_or_steady, 1)).ranking.iloc[0]
    assert (winner["x"], winner["runs"]) == (1, 100 * runs)


def test_a_problem_that_nobody_solves_rules_nobody_out(simulate):
    def but_the_first(rng, instance, x):
        return heavy_tailed(rng, instance, 2 * max(x - 0.7, 0)) if instance else LIMIT

    rows = by_x(simulate(study(2, 60, points=5), Simulation(but_the_first, 1)))
    assert rows["dropped"].tolist() == [False, False, False, False, True]


def test_a_sorted_list_of_instances_does_not_mislead(simulate):
    def better_late(rng, instance, x):
        return rng.randint(0, 9) + (200 if not x else 300 if instance < 20 else 100)

    winner = simulate(study(100, 1, points=2), Simulation(better_late, 1)).ranking.iloc[0]
    assert (winner["x"], winner["runs"]) == (1, 100)


def test_equal_configurations_keep_all_their_instances(simulate):
    equal = Simulation(lambda rng, instance, x: heavy_tailed(rng, instance, 0), 1)
    assert len(simulate(study(60, 1, points=20), equal).runs) == 1200


def test_two_labels_for_one_heuristic_share_their_runs(simulate):
    spec, pool = study(40, 1, points=3), Simulation(heavy_tailed, 8)
    spec["heuristics"]["again"] = spec["heuristics"]["s"]
    assert simulate(spec, pool).ranking.groupby("x")["score"].nunique().tolist() == [1, 1, 1]
    assert max(pool.made.values()) == 1


def test_a_race_whose_first_runs_all_crash_stops(spec_of, tmp_path, stored_runs):
    with pytest.raises(AllCrashed):
        spec = spec_of("broken", {"x": 1}, runs=5000)
        tuner.grid(spec, race=True, store=tmp_path / "race.db", jobs=2, quiet=True)
    assert len(stored_runs(tmp_path / "race.db")) < 2500
