import json

import numpy as np
import pytest

import tuner
from tuner.core.benchmarks import BBOB_FUNCTIONS
from tuner.core.errors import TunerError

ioh = pytest.importorskip("ioh")

SPEC = {
    "runs": 3,
    "stop": {"evaluations": 60},
    "problems": {"bbob": {"function": [3, 8], "dimension": [2, 3]}},
    "heuristics": {"fsa": {"T0": 0.5}, "random_search": {}},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return tuner.grid(SPEC, store=tmp_path_factory.mktemp("bbob") / "bbob.tuner.db", jobs=1)


def logged(folder):
    """(algorithm, function, dimension, instance, best) for each run."""
    logs = [json.loads(path.read_text()) for path in sorted(folder.rglob("*.json"))]
    return [
        (
            log["algorithm"]["name"],
            log["function_id"],
            it["dimension"],
            run["instance"],
            run["best"],
        )
        for log in logs
        for it in log["scenarios"]
        for run in it["runs"]
    ]


def test_the_names_are_those_of_ioh():
    names = {number: it.name for number, it in BBOB_FUNCTIONS.items()}
    assert names == ioh.ProblemClass.BBOB.problems


def test_each_logged_best_is_that_of_its_function_and_instance(study, tmp_path):
    study.export(tmp_path / "logs", "ioh")
    runs = logged(tmp_path / "logs")
    assert [run[1:4] for run in runs] == 2 * [
        (f, d, i) for f in (3, 8) for d in (2, 3) for i in (1, 2, 3)
    ]
    for _, function, dimension, instance, best in runs:
        problem = ioh.get_problem(function, instance, dimension)
        assert problem(best["x"]) - problem.optimum.y == pytest.approx(best["y"])


def test_logs_read_back_and_keep_their_numbers(study, tmp_path):
    study.export(tmp_path / "first", "ioh")
    again = tuner.load(tmp_path / "first")
    again.export(tmp_path / "second", "ioh")
    first, second = (logged(tmp_path / it) for it in ("first", "second"))
    assert [it[:4] for it in first] == [it[:4] for it in second]
    assert again.results.configurations[0].params == {"T0": 0.5}
    assert np.array_equal(again.cells["anytime"], study.cells["anytime"])
    assert again.as_json()["paired"] is study.as_json()["paired"] is True


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"targets": [1, -1]}, "none negative"),
        ({"targets": {"range": [0, 1], "log": True}}, "stay above 0"),
        ({"targets": {"range": [1, 2], "points": 10**9}}, "from 2 to 500"),
        ({"rank_by": ["best", "second"]}, "Did you mean 'seconds'"),
        ({"rank_by": ["best", "best"]}, "are the same"),
        ({"control": "fas"}, "no heuristic 'fas'"),
    ],
)
def test_mistakes_are_found_before_anything_runs(report, message, tmp_path):
    with pytest.raises(TunerError, match=message):
        tuner.grid(SPEC | {"report": report}, store=tmp_path / "x.tuner.db")
    assert not list(tmp_path.iterdir())
