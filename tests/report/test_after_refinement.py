"""The report of a store that holds a refinement."""

import pytest

import tuner
from tuner.report.build import build_document
from tuner.report.findings import Findings


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refined")
    (folder / "bowl.py").write_text(
        "def run(x, seed):\n    return {'best': 1 + (x - 0.3) ** 2, 'size': 2 - x}\n"
    )
    spec = folder / "study.toml"
    spec.write_text(
        'runs = 3\n[heuristics.bowl]\ncall = "bowl.py:run"\nx = { range = [0, 1], points = 2 }\n'
        "[refine]\nruns = 60\n"
    )
    tuner.grid(spec, jobs=1, quiet=True)
    return tuner.refine(spec, jobs=1, quiet=True).store


def test_the_report_opens_with_the_refinement(store):
    report, refined = tuner.load(store), tuner.load(store, search="refine")
    sections = build_document(Findings(report.results)).sections
    assert sections[0].title == "Verdict"
    assert sections[0].blocks[0].text == refined.as_json()["verdict"][0]
    assert report.as_json()["verdict"][0] == refined.as_json()["verdict"][0]
    assert "The grid alone" in [it.title for it in sections]


@pytest.mark.parametrize("search", ["grid", "refine"])
def test_rank_by_is_not_ignored(store, search):
    report = tuner.load(store, search=search, rank_by="size")
    assert report.as_json()["rank_by"] == "size"
    assert "with a mean size of" in report.as_json()["verdict"][0]
    assert report.ranking["x"][0] == report.ranking["x"].max() > 0
    assert ("ranks the refinement's fresh runs by size" in " ".join(str(report).split())) == (
        search == "refine"
    )
