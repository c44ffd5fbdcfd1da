"""The templates and the examples of users' code really run, with fewer repetitions."""

import shutil

import pytest

import tuner
from tuner.study.spec import load_study
from tuner.study.templates import STUDIES, WAYS, copy_out, shipped


@pytest.fixture
def run(tmp_path):
    def run(name, replacements=(), runs=2):
        spec = tmp_path / "spec.toml"
        copy_out(name, spec)
        text = spec.read_text()
        for old, new in dict(replacements).items():
            assert old in text
            text = text.replace(old, new)
        spec.write_text(text)
        result = tuner.grid(spec, runs=runs, jobs=1)
        assert len(result.runs) == runs * len(load_study(spec).cells())
        assert set(result.runs["status"]) == {"ok"}
        return result

    return run


@pytest.mark.parametrize("way", WAYS)
def test_a_template_runs_and_its_parameters_matter(run, way):
    runs = run(way).runs
    assert len(runs[["best", "evaluations"]].drop_duplicates()) > 4


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs cadical")
def test_cadical_is_ranked_by_conflicts_and_a_capped_run_is_no_crash(run):
    cheaper = {"10_000 }": "3_000 }", "*.cnf": "random[26].cnf", "points = 3": "points = 1"}
    runs = run("cadical", cheaper).runs
    hard, easy = (runs[runs["problem"] == name] for name in ("random2", "random6"))
    assert not hard["success"].any()
    assert hard["evaluations"].between(3000, 3100).all()
    assert easy["success"].any()
    assert runs["stabilizeint"].notna().tolist() == runs["stabilize"].tolist()


def test_differential_evolution_keeps_to_its_budget(run):
    runs = run("differential_evolution", {"2_000": "300", "points = 3": "points = 1"}).runs
    assert runs["evaluations"].between(200, 300).all()
    assert runs["best"].between(0, 2000).all()


def test_the_readmes_study_is_shown_as_shipped_and_beats_its_defaults(tmp_path):
    spec = tmp_path / "spec.toml"
    copy_out("annealing", spec)
    text = spec.read_text()
    assert text[text.index("[problems") :] in (STUDIES.parent / "README.md").read_text("utf-8")
    spec.write_text(text.replace("runs = 500", "runs = 150"))
    comparisons = tuner.refine(spec, jobs=1).as_json()["refine"]["comparisons"]
    verdicts = {each["on"]: each["verdict"] for each in comparisons}
    assert verdicts == {"training": "better", "held_out": "better"}


def test_a_compiled_heuristic_of_ones_own_rivals_fsa(run):
    runs = run("threshold_tsp", {"100_000": "30_000"}).runs
    best = runs.groupby(["problem", "heuristic"], observed=True)["best"].min().unstack()
    assert (best["threshold"] / best["fsa"]).between(0.8, 1.1).all()


@pytest.mark.parametrize("variant", ["", "_calibrated", "_equal_evaluations"])
def test_the_dynamic_studies_pose_the_papers_problems(variant):
    study = load_study(shipped()[f"dynamic_knapsack{variant}"])
    assert [(case.info.optimum, case.info.changes.periods) for case in study.problems] == [
        (87, 30),
        (47254, 30),
        (243683, 100),
        (486678, 300),
    ]
    assert (len(study.cells()), study.runs) == (20, 30)


def test_the_f_papers_grids_have_its_sizes():
    heuristics = load_study(shipped()["grid_tsp"]).heuristics
    assert [len(heuristic.space.grid()) for heuristic in heuristics] == [112, 108]
