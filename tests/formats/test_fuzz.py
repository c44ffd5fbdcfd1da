"""Damaged files give a result or a clear error. FUZZ_EXAMPLES=5000 makes a long run."""

import json
import os
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.core.errors import TunerError
from tuner.formats.best_known import read_best_known
from tuner.formats.ioh import read_ioh
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results
from tuner.report.build import build_document
from tuner.report.findings import Findings
from tuner_problems.knapsack_optimum import knapsack_optimum
from tuner_problems.readers.knapsack import read_knapsack
from tuner_problems.readers.tsplib import read_tour, read_tsp

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)), derandomize=True, deadline=None
)

PIECES = [
    *("", " ", "\n", ",", ";", "\t", '"', "'", "#", "-", ":", "\0", "é", "²", "9" * 30, "0", "-1"),
    *("1", "1,234", "1.234", "0,5", "1e308", "1e-320", "inf", "nan", "true", "EOF", "Total", "n"),
    *("best", "seed", "run", "size", "status", "success", "goal", "target", "metric", "param."),
    *("time", "evals", "algorithm", "problem", "report.weights", "capacity", "timeout", "max"),
]


@st.composite
def damaged(draw, *samples):
    """A sample with a few tokens replaced or added, lines moved, or its end cut off."""
    tokens = re.findall(r"[\w.]+|.|\n", draw(st.sampled_from(samples)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        tokens[at : at + draw(st.integers(0, 1))] = [draw(st.sampled_from(PIECES))]
    lines = "".join(tokens).splitlines(keepends=True)
    at = draw(st.integers(0, len(lines)))
    lines[at : at + 1] *= draw(st.sampled_from([1, 1, 0, 2]))
    text = "".join(lines)
    return text[: draw(st.none() | st.integers(0, len(text)))]


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")

    def save(text, name="file.txt"):
        (folder / name).write_bytes(text.encode())
        return folder / name

    return save


@fuzz
@given(
    damaged(
        "DIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 1.5 0\n3 0 1\nEOF\n",
        "TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: FULL_MATRIX\n"
        "EDGE_WEIGHT_SECTION\n0 1 2\n1 0 3\n2 3 0\n",
        "id,x,y\n1,0,0\n2,1.5,0\n3,0,1\n",
        "1 0 0\n2 1.5 0\n3 0 1\n",
    )
)
def test_tour_instances(save, text):
    with suppress(TunerError):
        instance = read_tsp(save(text))
        numbers = instance.coordinates if instance.matrix is None else instance.matrix
        assert len(numbers) >= 3
        assert np.isfinite(numbers).all()


@fuzz
@given(damaged("DIMENSION: 3\nTOUR_SECTION\n1\n3 2\n-1\nEOF\n", "0 2 1\n"))
def test_tours(save, text):
    with suppress(TunerError):
        assert sorted(read_tour(save(text), 3)) == [0, 1, 2]


@fuzz
@given(
    damaged(
        "2 5\n3 4\n1 2\n1 0\n",
        "2\n0 3 4\n1 1 2\n5\n",
        "2\n5\n\n3 4\n1 2\n",
        "name\nn 2\nc 5\nz 3\ntime 0\n1,3,4,1\n2,1,2,0\n-----\n",
        "profit,weight,capacity\n3,4,5\n1.5,2,5\n",
    ),
    st.sampled_from([None, "weight profit"]),
)
def test_knapsacks(save, text, layout):
    with suppress(TunerError):
        profits, weights, capacity, _ = read_knapsack(save(text), layout)
        assert 0 <= knapsack_optimum(profits, weights, capacity) <= profits.sum() * (1 + 1e-9)


@fuzz
@given(damaged("name,optimum\na,1\nb,2.5\n", "a : 1\nb : 2\n"))
def test_best_known_values(save, text):
    with suppress(TunerError):
        value = read_best_known(save(text)).lookup("a", "b")
        assert value is None or np.isfinite(value)


def check(results):
    keys = results.runs[["problem", "configuration"]]
    assert keys.nunique().tolist() == [len(results.problems), len(results.configurations)]
    assert build_document(Findings(results)).sections


@fuzz
@given(
    damaged(
        "data;A;B\nf;1,5;2\ng;3;4,5\nh;5;inf\n",
        "alg,T,run,evals,solved,best\nA,1,1,9,1,0\nA,1,2,8,1,0\nA,2,1,9,0,3\nA,2,2,7,1,0\n",
        "problem,method,metric,k,value\nf,A,x,1,1\nf,B,x,1,2\ng,A,x,2,3\ng,B,x,2,4\n",
        "problem,heuristic,T,repetition,seed,status,success,evaluations,best,seconds,goal,target,"
        "max_evaluations,report.significance\np,A,1,0,5,ok,True,9,1.0,0.1,minimize,1.0,9,0.1\n"
        "p,A,1,1,6,crashed,False,,,0.1,minimize,1.0,9,0.1\n",
    ),
    st.sampled_from([{}, {}, {"target": 2}, {"value": "2,3"}, {"algorithms": "2,3"}]),
)
def test_result_tables(save, text, options):
    with suppress(TunerError):
        check(read_results(save(text), TableOptions("minimize", **options)))


LOG = {
    "function_id": 1,
    "maximization": False,
    "algorithm": {"name": "A"},
    "experiment_attributes": [{"step": "1"}],
    "scenarios": [
        {"dimension": 2, "path": "f.dat", "runs": [{"evals": 9, "best": {"evals": 4, "y": 1}}]}
    ],
}
DAT = "evaluations raw_y\n1 5\n4 1\n9 3\n"


@fuzz
@given(
    st.tuples(damaged(json.dumps(LOG, indent=0)), st.just(DAT))
    | st.tuples(st.just(json.dumps(LOG)), damaged(DAT)),
    st.sampled_from([None, 2.0]),
)
def test_logs(save, files, target):
    save(files[0], "IOHprofiler_f1.json")
    with suppress(TunerError):
        check(read_ioh(save(files[1], "f.dat").parent, target))
