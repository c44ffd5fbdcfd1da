"""The shipped studies against figures from independent implementations of the same definitions."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tuner
from tuner.report import frames
from tuner.report.findings import Findings

STUDIES = Path(__file__).parents[2] / "studies"


def run(name, folder, runs=None, **changes):
    spec = tomllib.loads((STUDIES / f"{name}.toml").read_text()) | changes
    return tuner.grid(spec, store=folder / "study.db", runs=runs, quiet=True)


@pytest.fixture(scope="module")
def grid_tsp(tmp_path_factory):
    return run("grid_tsp", tmp_path_factory.mktemp("grid_tsp"))


def assert_characteristics(cells, REL, MNE, SNE, Fmin, F, reliable):
    defined = cells.dropna(subset="F")
    assert cells["REL"].mean() == pytest.approx(REL, abs=0.015)
    assert defined["MNE"].mean() == pytest.approx(MNE, rel=0.1)
    assert defined["SNE"].mean() == pytest.approx(SNE, rel=0.1)
    assert defined["F"][defined["REL"] > 0.2].min() == pytest.approx(Fmin, abs=0.3)
    assert defined["F"].mean() == pytest.approx(F, abs=0.1)
    assert (cells["REL"] > 0.2).sum() == pytest.approx(reliable, abs=4)


def test_fsa_on_the_grid(grid_tsp):
    cells = grid_tsp.cells.query("heuristic == 'fsa'")
    assert_characteristics(cells, 0.953, 748, 1199, 5.71, 6.32, 112)


def test_go_on_the_grid(grid_tsp):
    cells = grid_tsp.cells.query("heuristic == 'go'")
    assert_characteristics(cells, 0.691, 1292, 1161, 5.80, 7.29, 95)


def test_fsa_judged_at_a_budget_of_3000(grid_tsp):
    results = grid_tsp.results
    shortened = Findings(replace(results, settings=replace(results.settings, budget=3000)))
    cells = frames.cells(shortened).query("heuristic == 'fsa'")
    assert_characteristics(cells, 0.901, 482, 553, 5.67, 6.14, 112)


def test_the_report_on_the_grid_has_the_papers_tables(grid_tsp):
    text = str(grid_tsp)
    assert max(map(len, text.splitlines())) <= 80
    for part in ("Effective", "Mean MNE", "Impact ratios", "For go as if it were alone", "ERT"):
        assert part in text


# Mean BOG and the standard deviation of a mean of 30 runs.
HEURISTICS = ["ga", "random_immigrants", "hypermutation", "local_search", "random_search"]
BOG = {
    "n17": [(72.91, 0.12), (72.73, 0.09), (74.23, 0.38), (73.92, 0.12), (72.67, 0.13)],
    "n100": [(32296, 43), (32208, 28), (33632, 134), (32282, 43), (32189, 39)],
    "n500": [(145327, 40), (145122, 35), (156433, 318), (145077, 46), (145053, 53)],
    "n1000": [(277895, 51), (277610, 28), (310116, 457), (277514, 41), (277532, 43)],
}


def test_best_of_generation_on_the_dynamic_knapsack(tmp_path):
    report = run("dynamic_knapsack", tmp_path)
    bog = report.cells.pivot(index="problem", columns="heuristic", values="bog")
    expected, sd = np.array(list(BOG.values())).transpose(2, 0, 1)
    deviations = (bog.loc[list(BOG), HEURISTICS] - expected) / sd
    assert (deviations.abs() <= 4).all(axis=None), deviations
    verdict = " ".join(report.as_json()["verdict"])
    assert "The measures disagree: random_search is significantly better by stability" in verdict
    assert "very unequal numbers of evaluations: local_search" in verdict


def test_the_target_of_the_dynamic_grid_separates_the_variants(tmp_path):
    report = run("dynamic_knapsack_grid", tmp_path, runs=3)
    cells = report.cells
    assert cells["F"].fillna(np.inf).rank().corr(cells["offline"].rank()) < -0.8
    assert 0 < report.ranking["effective"].sum() < len(cells) / 4
