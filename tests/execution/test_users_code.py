"""What works in plain Python works in a run, and what a run reports is kept."""

import sys

import numpy as np
import pytest

import tuner

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="forks")

POOLS = """
    import importlib, multiprocessing, time

    def square(x):
        return x * x

    def solve(a):
        context = multiprocessing.get_context(a)
        sleeper = context.Process(target=time.sleep, args=[600])
        sleeper.start()
        sleeper.terminate()
        sleeper.join()
        with context.Pool(1) as pool:
            return {"best": sum(pool.map(square, [1, 2, 3])), "code": sleeper.exitcode}
"""


def test_multiprocessing(lab):
    lab.write("code/pools.py", POOLS)
    heuristic = {"call": "code/pools.py:solve", "a": ["fork", "spawn"], "timeout": 60}
    runs = tuner.grid({"runs": 2, "heuristics": {"s": heuristic}}, jobs=1).runs
    assert runs[["best", "code"]].values.tolist() == [[14, -15]] * 4


def test_multiprocessing_with_a_scripts_own_functions(lab):
    main = """
    if __name__ == "__main__":
        import tuner
        spec = {"runs": 1, "heuristics": {"s": {"call": solve, "a": ["fork", "spawn"]}}}
        print(tuner.grid(spec, jobs=1).runs["best"].tolist())
    """
    lab.write("script.py", POOLS + main)
    out, err = lab.start("", module="script").communicate()
    assert out == "[14.0, 14.0]\n", err


def test_siblings_are_imported_by_a_computed_name_and_do_not_mix(lab):
    source = "import importlib\ndef solve(name): return importlib.import_module(name).VALUE"
    for folder, value in ("one", 1), ("two", 2):
        lab.write(f"{folder}/solver.py", source)
        lab.write(f"{folder}/move.py", f"VALUE = {value}")
    tables = {each: {"call": f"{each}/solver.py:solve", "name": "move"} for each in ("one", "two")}
    runs = tuner.grid({"runs": 8, "heuristics": tables}, jobs=1).runs
    assert runs["best"].tolist() == [1] * 8 + [2] * 8


def test_an_inactive_parameter_is_not_replaced_by_what_tuner_supplies(lab):
    table = {
        "command": ["sh", "-c", "echo $#", "sh", "{a}", "{repetition}"],
        "a": [0, 1],
        "repetition": {"values": [5], "when": {"a": 1}},
    }
    assert tuner.grid({"runs": 1, "heuristics": {"s": table}}).runs["best"].tolist() == [1, 2]


def test_an_objective_gets_the_repetition_from_the_engine_and_from_a_call(lab):
    source = """
        def cost(x, repetition): return repetition
        def driven(run): run.evaluate([0])
        def solve(problem): return problem([0])
    """
    lab.write("mine.py", source)
    spec = {
        "runs": 3,
        "stop": {"evaluations": 1},
        "problems": {"p": {"use": "mine.py:cost", "domain": {"binary": True, "size": 1}}},
        "heuristics": {"u": {"use": "mine.py:driven"}, "c": {"call": "mine.py:solve"}},
    }
    assert tuner.grid(spec, jobs=1).runs["best"].tolist() == [0, 1, 2] * 2


def reported(lab, result, **spec):
    lab.write(
        "solver.py", f"import numpy as np\ndef solve({spec.pop('takes', '')}): return {result}"
    )
    return tuner.grid({"runs": 1, "heuristics": {"s": {"call": "solver.py:solve"}}, **spec})


def stored(lab, column, dtype):
    (store,) = lab.folder.glob("*.tuner.db")
    return np.frombuffer(lab.query(f"SELECT {column} FROM details", store)[0][0], dtype).tolist()


@pytest.mark.parametrize(
    ("result", "goal", "trace"),
    [
        ("{'trace': [9, 7, 8, 7, 3]}", "minimize", [(1, 9), (2, 7), (5, 3)]),
        ("{'trace': np.array([1, 7, 8, 7])}", "maximize", [(1, 1), (2, 7), (3, 8)]),
        ("{'trace': [(0, 9), (1, 8), (40, 9), (70, 2)]}", "minimize", [(1, 8), (70, 2)]),
    ],
)
def test_a_trace_is_kept_as_its_improvements(lab, result, goal, trace):
    run = reported(lab, result, goal=goal, stop={"target": 5}).runs.iloc[0]
    assert (run["best"], run["success"]) == (trace[-1][1], True)
    assert stored(lab, "trace", "<i8,<f8") == trace


def test_a_curve_gives_its_measures(lab):
    run = reported(lab, "{'curve': [6, 2, 4]}").runs.iloc[0]
    assert (run["best"], run["bog"], run["final"]) == (2, 4, 4)
    assert stored(lab, "curve", "<f8") == [6, 2, 4]


def test_a_series_that_cannot_be_read_costs_no_result(lab, capfd):
    run = reported(lab, "{'best': 1, 'curve': [{'x': 2}], 'trace': 'off'}").runs.iloc[0]
    assert (run["status"], run["best"]) == ("ok", 1)
    assert "`curve` must be a list of numbers" in capfd.readouterr().err
