import json
import tomllib

import optuna
import pytest

import tuner
from tuner import TunerError

UNIT = {"range": [0, 1]}
BOWL = {"x": UNIT, "y": UNIT, "idle": UNIT}
HUNT = {"x": UNIT, "op": ["a", "b", "c"], "w": UNIT | {"when": {"op": "b"}}}
CAP = {"evaluations": 5000}


def flowing(report):
    return " ".join(str(report).split())


def test_finds_the_optimum_and_what_matters(spec_of, refine, stored_runs):
    report = refine(spec_of("bowl", BOWL, refine={"runs": 250}))
    result = json.loads(json.dumps(report.as_json(), allow_nan=False))
    best, defaults = result["ranking"]
    assert best["params"]["x"] == pytest.approx(0.3, abs=0.07)
    assert best["params"]["y"] == pytest.approx(0.6, abs=0.1)
    assert best["low"] < best["score"] < best["high"] < 0.2
    assert (defaults["params"], defaults["is"]) == ({"x": 0.9, "y": 0.9, "idle": 0.5}, "worse")
    assert [it["parameter"] for it in result["refine"]["parameters"] if it["matters"]] == ["x", "y"]
    assert result["spent"]["runs"] == len(stored_runs(report.store)) <= 250
    assert report.ranking["x"][0] == best["params"]["x"]
    assert "significantly better than the defaults" in flowing(report)
    pasted = tomllib.loads(str(report).partition("To paste")[2].partition("\n")[2])
    assert pasted == {"heuristics": {"bowl": {"call": "solvers.py:bowl", **best["params"]}}}
    assert tuner.load(report.store).as_json() == report.as_json()


def test_finds_a_tiny_value_in_a_linear_range(spec_of, refine):
    best = refine(spec_of("rate", {"x": UNIT}, refine={"runs": 300})).as_json()["ranking"][0]
    assert 0.001 < best["params"]["x"] < 0.016


def test_maximises_and_notices_an_edge(spec_of, refine):
    report = refine(spec_of("slope", {"x": UNIT}, goal="maximize", refine={"runs": 60}))
    assert report.as_json()["ranking"][0]["score"] == pytest.approx(1, abs=0.03)
    assert "x is at the high end of its range" in flowing(report)
    assert report.optuna_study().best_value > 0.95


def test_cut_offs_save_evaluations_and_stay_out_of_every_report(spec_of, refine, stored_runs):
    spec = spec_of("hunt", HUNT, stop=CAP, refine={"runs": 300})
    uncut = spec | {"refine": {"runs": 300, "cutoff": False}}
    reports = [[refine(each | {"seed": seed}) for seed in range(3)] for each in (spec, uncut)]
    spent = [sum(it.as_json()["spent"]["evaluations"] for it in each) for each in reports]
    assert spent[0] < 0.9 * spent[1]
    cut, whole = (each[0] for each in reports)
    best = cut.as_json()["ranking"][0]["params"]
    assert best["op"] == "b"
    assert best["x"] == pytest.approx(0.3, abs=0.2)
    runs = stored_runs(cut.store)
    assert any(cutoff == evaluations for _, cutoff, *_, evaluations, _ in runs)
    assert not any(cutoff for _, cutoff, *_ in stored_runs(whole.store))
    assert set(cut.runs["seed"]) <= {seed for _, cutoff, _, seed, *_ in runs if not cutoff}
    assert cut.runs["success"].all()


def test_a_call_that_plans_by_its_budget_is_tuned_for_the_whole_one(spec_of, refine, stored_runs):
    report = refine(spec_of("planner", {"x": UNIT}, stop=CAP, refine={"runs": 200}))
    assert report.as_json()["ranking"][0]["params"]["x"] == pytest.approx(0.8, abs=0.15)
    assert 1 <= sum(bool(cutoff) for _, cutoff, *_ in stored_runs(report.store)) <= 2  # the checks


@pytest.mark.parametrize(
    ("measure", "greedy"), [("F", True), ("ERT", False), ("REL", False), ("MNE", False)]
)
def test_follows_the_measure(spec_of, refine, measure, greedy):
    params = {"greedy": [False, True], "x": UNIT}
    spec = spec_of("gamble", params, stop=CAP, refine={"runs": 200}, report={"rank_by": measure})
    assert refine(spec).as_json()["ranking"][0]["params"]["greedy"] is greedy


def test_rare_disasters_count_as_they_do_in_the_mean(spec_of, refine):
    best = refine(spec_of("daring", {"risk": UNIT}, refine={"runs": 500})).as_json()["ranking"][0]
    assert best["params"]["risk"] < 0.55  # the mean is least at 0.24, the median at 1


def test_keeps_clear_of_a_crashing_region(spec_of, refine):
    report = refine(spec_of("fragile", {"x": UNIT}, refine={"runs": 150}))
    assert 0.4 <= report.as_json()["ranking"][0]["params"]["x"] < 0.55
    assert "crashed or timed out" in flowing(report)


@pytest.mark.parametrize("problems", [{}, {"problems": {"same": {"copy": [1, 2, 3, 4]}}}])
def test_a_budget_in_evaluations_holds(spec_of, refine, stored_runs, problems):
    spec = spec_of("hunt", {"x": UNIT}, stop=CAP, refine={"evaluations": 70_000}, **problems)
    report = refine(spec)
    spent = sum(evaluations for *_, evaluations, _ in stored_runs(report.store))
    assert 50_000 < spent == report.as_json()["spent"]["evaluations"] <= 70_000
    assert report.as_json()["ranking"][0]["high"] is not None


def test_a_budget_in_seconds_abandons_long_runs(spec_of, refine):
    with pytest.raises(TunerError, match="too small"):  # rather than wait a minute
        refine(spec_of("slow", {"x": {"range": [0.8, 1]}}, refine={"seconds": 1}))


def test_a_larger_budget_continues_and_the_same_one_runs_nothing(spec_of, refine, stored_runs):
    spec = spec_of("bowl", BOWL, refine={"runs": 80})
    first = refine(spec)
    before = stored_runs(first.store)
    assert refine(spec, first.store).as_json() == first.as_json()
    second = refine(spec | {"refine": {"runs": 200}}, first.store)
    after = stored_runs(first.store)
    assert set(before) < set(after)
    assert 180 < second.as_json()["spent"]["runs"] == len(after) <= 200
    assert not set(second.runs["seed"]) & {seed for _, _, _, seed, *_ in before}


def test_starts_from_the_grid_and_leaves_its_figures_alone(spec_of, refine, tmp_path):
    params = {name: UNIT | {"points": 4} for name in ("x", "y")}
    spec, store = spec_of("bowl", params, runs=5, refine={"runs": 60}), tmp_path / "grid.db"
    grid = tuner.grid(spec, store=store, jobs=1, quiet=True).as_json()
    report = refine(spec, store)
    roles = {entry["role"]: entry for entry in report.as_json()["ranking"]}
    assert roles["grid's best"]["params"] == grid["ranking"][0]["params"]
    assert "80 stored runs" in flowing(report)
    assert report.as_json()["spent"]["runs"] <= 60
    later = tuner.load(store)
    assert later.as_json()["cells"] == grid["cells"]
    assert "The recommendation is" in flowing(later)


def test_a_small_space_ends_when_exhausted(spec_of, refine):
    params = {"x": [0.1, 0.3, 0.8], "y": [0.2, 0.6], "exclude": [{"x": 0.8, "y": 0.2}]}
    report = refine(spec_of("bowl", params, runs=10, refine={"runs": 100_000}))
    assert report.as_json()["ranking"][0]["params"] == {"x": 0.3, "y": 0.6}
    assert report.as_json()["spent"]["runs"] < 150
    assert len({tuple(trial.params.values()) for trial in report.optuna_study().trials}) == 5
    assert "exhausted" in flowing(report)


def test_held_out_problems_show_over_tuning(spec_of, refine):
    problems = {"seen": {"centre": 0.9, "scale": [1, 1000]}, "new": {"centre": 0.4, "scale": 1}}
    spec = spec_of("shifted", {"x": UNIT}, problems=problems, refine={"runs": 150, "test": ["new"]})
    report = refine(spec)
    result = report.as_json()
    assert result["ranking"][0]["params"]["x"] == pytest.approx(0.9, abs=0.05)
    assert result["refine"]["held_out"][0]["score"] == pytest.approx(0.5, abs=0.06)
    assert "over-tuned" in flowing(report)


def test_built_ins_on_a_dynamic_problem(refine):
    xor = {"period": 200, "clock": "evaluations", "periods": 6, "severity": 0.5}
    bits = {"mutated_bits": {"range": [0.5, 20], "log": True}, "population": 10}
    spec = {
        "stop": {"target": 30},
        "problems": {"onemax": {"size": 40, "xor": xor}},
        "heuristics": {"ga": bits, "random_search": {}},
        "refine": {"runs": 80},
    }
    for measure in ("F", "offline"):
        best = refine(spec | {"report": {"rank_by": measure}}).as_json()["ranking"][0]
        assert best["heuristic"] == "ga"
        assert best["gap"] == (None if measure == "F" else pytest.approx(1 - best["score"] / 40))
        assert best["params"]["mutated_bits"] < 8


def test_exports_a_study_that_optuna_loads(spec_of, refine, tmp_path):
    report = refine(spec_of("hunt", HUNT, stop=CAP, refine={"runs": 100, "sampler": "random"}))
    report.export(tmp_path / "optuna.db", "optuna")
    study = optuna.load_study(study_name=None, storage=f"sqlite:///{tmp_path / 'optuna.db'}")
    assert len(study.trials) > 10
    assert all(("w" in trial.params) == (trial.params["op"] == "b") for trial in study.trials)
    assert study.user_attrs["recommended"] == report.as_json()["ranking"][0]


@pytest.mark.parametrize(
    ("solver", "x", "top", "message"),
    [
        ("slope", UNIT, {}, "needs a budget"),
        ("slope", UNIT, {"refine": {"runs": 5}}, "too small a budget"),
        ("slope", UNIT, {"refine": {"runs": 40, "confirm": 30}}, "leaves too little"),
        ("slope", UNIT, {"refine": {"evaluations": 10**6}}, "nothing limits the evaluations"),
        ("hunt", UNIT, {"stop": CAP, "refine": {"evaluations": 6000}}, "at least 25,000"),
        ("slope", 0.5, {"refine": {"runs": 50}}, "nothing to tune"),
        ("slope", UNIT | {"log": True}, {"refine": {"runs": 50}}, "log"),
        ("slope", UNIT, {"refine": {"runs": 50, "test": 0.5}}, "none to tune on"),
        ("slope", UNIT, {"refine": {"runs": 50, "test": ["other"]}}, "matches no problem"),
        ("broken", UNIT, {"refine": {"runs": 5000}}, r"(?s)crashed \(48 runs\).*no such thing"),
        ("hopeless", UNIT, {"refine": {"runs": 40}}, "No run reached the target"),
    ],
)
def test_bad_input(spec_of, refine, solver, x, top, message):
    with pytest.raises(TunerError, match=message):
        refine(spec_of(solver, {"x": x}, **top))
