"""`refine --each`."""

import pytest

import tuner
from tuner import cli
from tuner.execution.runner import Runner
from tuner.study import toml

UNIT = {"range": [0, 1]}


@pytest.fixture
def rivals(spec_of):
    """Untuned, `fixed` is the best and `wide` the worst. Two labels share one function."""
    spec = spec_of("shifted", {})
    call = spec["heuristics"]["shifted"]["call"]
    return {
        "runs": 2,
        "problems": {"p": {"centre": 0.2, "scale": [1, 2, 3, 4, 5, 6]}},
        "heuristics": {
            "narrow": {"call": call, "x": {"range": [0.6, 1], "points": 2, "default": 0.8}},
            "wide": {"call": call, "x": {"range": [0, 0.55], "points": 2, "default": 0.55}},
            "fixed": {"call": call, "x": 0.4},
        },
        "report": {"overall": "mean"},
        "refine": {"runs": 150, "test": 0.5},
    }


def each(spec, store="s.tuner.db"):
    return tuner.refine(spec, store=store, each=True, jobs=1, quiet=True)


def test_tuned_versions_are_ranked_on_held_out_problems_within_the_budget(rivals, stored_runs):
    report = each(rivals)
    result, trials = report.as_json(), report.trials
    assert [it["heuristic"] for it in result["ranking"]] == ["wide", "fixed", "narrow"]
    assert result["ranking"][0]["params"]["x"] == pytest.approx(0.2, abs=0.1)
    assert 140 < result["spent"]["runs"] == len(stored_runs(report.store)) == len(trials) <= 150
    narrow, wide, fixed = result["each"]["heuristics"]
    assert 55 < narrow["spent"]["runs"] <= 60 and 55 < wide["spent"]["runs"] <= 60
    assert not fixed["is_tuned"]

    ranked = trials.tail(len(report.runs))
    searched = trials.head(len(trials) - len(ranked))
    assert {*ranked["seed"]} == {*report.runs["seed"]}
    assert len({*ranked["problem"]}) == 3 and {*ranked["problem"]}.isdisjoint(searched["problem"])
    assert "on all 3 held-out problems" in " ".join(result["verdict"])

    assert each(rivals).as_json()["ranking"] == result["ranking"]
    assert len(stored_runs(report.store)) == len(trials)
    assert tuner.load(report.store).as_json()["verdict"] == result["verdict"]
    alone = tuner.load(report.store, search="each:wide")
    assert alone.as_json()["ranking"][0]["params"] == wide["params"]
    assert "significantly better than the defaults" in " ".join(str(alone).split())

    raised = each(rivals | {"refine": {"runs": 260, "test": 0.5}})
    assert 240 < raised.as_json()["spent"]["runs"] == len(stored_runs(report.store)) <= 260
    assert {*raised.runs["seed"]}.isdisjoint(searched["seed"])

    rivals["heuristics"]["late"] = rivals["heuristics"]["wide"]
    with pytest.raises(tuner.TunerError, match="more than an equal share"):
        each(rivals | {"refine": {"runs": 260, "test": 0.5}})


@pytest.mark.parametrize("after", [90, 135], ids=["tuning", "ranking"])
def test_it_resumes_and_a_grid_stays(rivals, stored_runs, monkeypatch, tmp_path, after):
    spec = tmp_path / "s.toml"
    spec.write_text(toml.document(rivals))
    grid = tuner.grid(spec, jobs=1, quiet=True)
    start, started = Runner.start, []

    def interrupted(*arguments):
        started.append(start(*arguments))
        if len(started) == after:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runner, "start", interrupted)
        each(spec)
    unfinished = tuner.load(spec)
    assert "unfinished" in str(unfinished) and "Tuned: narrow" in str(unfinished)
    assert after - 10 < len(unfinished.runs) <= after

    report = each(spec)
    made = len(stored_runs(report.store)) - len(grid.runs)
    assert 140 < made == report.as_json()["spent"]["runs"] <= 150
    assert cli.run(["prune", str(spec), "--unused"]) == 0
    assert tuner.load(spec).as_json()["ranking"] == report.as_json()["ranking"]
    assert tuner.load(spec, search="grid").as_json()["ranking"] == grid.as_json()["ranking"]


def test_one_that_never_reaches_the_target_still_takes_part(spec_of):
    spec = spec_of("hunt", {"x": UNIT}, stop={"evaluations": 5000}, refine={"evaluations": 200_000})
    spec["heuristics"] |= spec_of("hopeless", {"x": UNIT})["heuristics"]
    spec["refine"]["runs"] = 100
    result = each(spec).as_json()
    assert [it["heuristic"] for it in result["ranking"]] == ["hunt", "hopeless"]
    assert "No run of the search for hopeless reached the target" in " ".join(result["verdict"])
    assert result["spent"]["evaluations"] <= 200_000


def test_mistakes_name_the_remedy(rivals):
    with pytest.raises(tuner.TunerError, match=r"refine\.runs = 40 .* at least 50"):
        each(rivals | {"refine": {"runs": 40}})
    fixed = rivals["heuristics"]["fixed"]
    with pytest.raises(tuner.TunerError, match="nothing to tune"):
        each(rivals | {"heuristics": {"a": fixed, "b": fixed | {"x": 0.1}}})
