import pytest

import tuner
from tuner.execution.request import Request
from tuner.execution.runner import Options, Runner
from tuner.execution.store import read_results
from tuner.study.spec import load_study

BUILT_IN = {
    "runs": 8,
    "stop": {"evaluations": 2000, "target": "optimum"},
    "problems": {"grid_tsp": {"width": 3, "height": 3}},
    "heuristics": {"fsa": {"T0": [0.1, 1, 10]}},
}

COUNTING = """
def solve(seed, a):
    with open("calls", "a") as file:
        file.write(f"{a} {seed}\\n")
    return a + seed % 7
"""


def calls(lab):
    return (lab.folder / "calls").read_text().splitlines()


def test_results_depend_neither_on_workers_nor_on_order_nor_on_sittings(lab):
    tuner.grid(BUILT_IN, store="one.db", jobs=1)
    backwards = {**BUILT_IN, "heuristics": {"fsa": {"T0": [10, 1, 0.1]}}}
    tuner.grid(backwards, store="three.db", jobs=3, runs=3)
    tuner.grid(backwards, store="three.db", jobs=3)
    assert len(lab.contents("one.db")) == 24
    assert lab.contents("one.db") == lab.contents("three.db")


def test_global_generators_are_seeded_for_each_run(lab):
    spec = lab.call("""
        import random, numba, numpy as np

        @numba.njit
        def compiled():
            return np.random.random(), random.random()

        def solve(a):
            return dict(zip("wxyz", (random.random(), np.random.rand(), *compiled())), best=a)
    """)
    one = tuner.grid(spec, store="one.db", jobs=1).runs[list("wxyz")]
    two = tuner.grid(spec, store="two.db", jobs=2).runs[list("wxyz")]
    assert one.equals(two)
    assert one.stack().is_unique


def test_only_missing_runs_are_made(lab):
    spec = lab.call(COUNTING)
    tuner.grid(spec)
    tuner.grid(spec)
    assert len(calls(lab)) == 9
    lab.edit("study.toml", "[0, 1, 2]", "[0, 1, 2, 3]")
    assert len(tuner.grid(spec, runs=5).runs) == 20
    assert len(calls(lab)) == len(set(calls(lab))) == 20
    assert len(tuner.grid(spec, runs=2).runs) == 8


def test_two_labels_for_one_cell_run_once_and_show_twice(lab):
    spec = lab.call(COUNTING, 'a = 1\n[heuristics.twin]\ncall = "solver.py:solve"\na = 1')
    assert list(tuner.grid(spec).runs["heuristic"]) == ["mine"] * 3 + ["twin"] * 3
    assert len(calls(lab)) == 3


def test_cut_off_and_unshown_runs_stay_out_of_results(lab):
    before = tuner.grid(BUILT_IN, store=lab.store).results.runs
    study = load_study(BUILT_IN)
    cell = study.cells()[2]
    with Runner.open(study, lab.store, Options()) as runner:
        whole, cut, _ = runner.run(
            [Request(cell, range(8)), Request(cell, range(8), 50), Request(cell, range(100, 104))]
        )
    assert [run.evaluations for run in cut] == [min(run.evaluations, 50) for run in whole]
    assert lab.count() == 24 + 8 + 4
    assert read_results(lab.store).runs.equals(before)


def test_started_runs_return_as_they_end_and_can_be_abandoned(lab):
    study = load_study(lab.call("import time\ndef solve(seed, a): time.sleep(600 * a); return 1"))
    quick, slow, _ = study.cells()
    with Runner.open(study, lab.store, Options(jobs=2)) as runner:
        runner.start(slow, 0, None, "slow")
        for repetition in (0, 1, 1, 0):  # some are stored already
            runner.start(quick, repetition, None, repetition)
            while not (ended := runner.finished()):
                pass
            assert [(ticket, run.best) for ticket, run in ended] == [(repetition, 1)]
        assert runner.abandon() == []
        assert list(runner.store.missing(Request(slow, range(1)))) == [0]
    assert lab.count() == 2


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        ("raise ValueError('no good')", "crashed", "line 5, in solve"),
        ("return float('nan')", "crashed", "NaN"),
        ("return 'fine'", "crashed", "not a number"),
        ("sys.exit(3)", "crashed", "SystemExit: 3"),
        ("os._exit(3)", "crashed", "status 3"),
        ("ctypes.string_at(0)", "crashed", "SIGSEGV"),
        ("os.kill(os.getpid(), 9)", "crashed", "memory"),
        ("bytearray(10**18)", "crashed", "MemoryError"),
        ("sum(range(10**15))", "timeout", ""),  # never lets go of the GIL
    ],
)
def test_a_failure_costs_exactly_its_own_run(lab, failure, status, message):
    source = f"""
        import ctypes, os, sys

        def solve(seed, a):
            if a == 17:
                {failure}
            return a
    """
    timeout = 1 if status == "timeout" else 600
    report = tuner.grid(lab.call(source, f"a = {list(range(40))}\ntimeout = {timeout}", 1), jobs=1)
    assert report.runs.query("status != 'ok'")[["a", "status"]].values.tolist() == [[17, status]]
    assert report.runs.query("status == 'ok'").eval("a == best").all()
    assert message in "".join(report.results.failures)
    assert report.crashed == (status == "crashed")


def test_loading_and_compiling_count_neither_as_seconds_nor_against_the_timeout(lab):
    source = """
        import time, numba
        from numba.extending import overload

        def helper(a): ...

        @overload(helper)
        def slow_to_compile(a):
            time.sleep(1.5)
            return lambda a: a

        kernel = numba.njit(lambda a: helper(a))

        def solve(seed, a):
            return kernel(a)
    """
    runs = tuner.grid(lab.call(source, "a = 1\ntimeout = 1"), jobs=1).runs
    assert list(runs["status"]) == ["ok"] * 3
    assert runs["seconds"].sum() < 1.5


def test_a_study_whose_first_runs_all_crash_stops_and_recovers(lab):
    lab.call("def solve(seed, a):\n    return float(open('data').read())", runs=20_000)
    status, out, err = lab.tuner("grid study.toml")
    assert (status, out) == (1, "")
    assert "return float(open('data').read())" in err and "FileNotFoundError" in err
    assert "executor.py" not in err
    assert lab.count() < 30_000
    lab.write("data", "1")
    assert lab.tuner("grid study.toml --runs 5")[0] == 0


def test_files_that_users_keep_open_are_flushed_at_the_end(lab):
    tuner.grid(lab.call("log = open('log', 'a')\ndef solve(seed, a): return log.write('x')"))
    assert (lab.folder / "log").read_text() == "x" * 9


def test_code_that_cannot_be_compiled_gets_its_cause_and_a_remedy(lab):
    lab.call("""
        import tuner

        def helper(a): return a

        @tuner.compiled
        def kernel(a): return helper(a)

        def solve(seed, a): return kernel(a)
    """)
    status, out, _ = lab.tuner("check study.toml")
    assert status == 1 and "cannot compile this code: Untyped global name 'helper'" in out
    assert "on the helpers too" in out and "Traceback" not in out


def test_one_crashing_corner_does_not_stop_a_study_and_can_be_retried(lab):
    lab.call("import os\ndef solve(seed, a): return 1 / (a or os.path.exists('fix'))", runs=20)
    assert lab.tuner("grid study.toml")[0] == 1
    assert lab.query("SELECT count(*) FROM runs WHERE status = 'crashed'") == [(20,)]
    lab.write("fix", "")
    assert lab.tuner("grid study.toml")[0] == 1
    assert lab.tuner("grid study.toml --retry")[0] == 0
    assert lab.query("SELECT count(*), sum(best = 1) FROM runs") == [(60, 40)]


def test_keep_going_runs_everything(lab):
    lab.call("def solve(seed, a): raise ValueError", runs=20)
    assert lab.tuner("grid study.toml --keep-going")[0] == 1
    assert lab.count() == 60


def test_a_call_is_given_its_problem_and_its_numbers_become_measures(lab):
    lab.write(
        "solver.py",
        """
        import numpy as np

        def cost(x):
            return x.sum()

        def solve(seed, problem, max_evaluations):
            best = problem(np.ones(problem.domain.size))
            return {"best": np.float32(best), "evaluations": np.int64(max_evaluations),
                    "letters": len(problem), "seed": seed, "solution": [1, 2]}
        """,
    )
    report = tuner.grid(
        {
            "runs": 1,
            "goal": "maximize",
            "stop": {"evaluations": 50, "target": 3},
            "problems": {"sum": {"use": "solver.py:cost", "domain": {"binary": True, "size": 4}}},
            "heuristics": {"mine": {"call": "solver.py:solve"}},
        }
    )
    run = report.results.runs.iloc[0]
    assert (run["best"], run["evaluations"], run["success"], run["letters"]) == (4, 50, True, 3)
    assert run["reported_seed"] == run["seed"]


def test_functions_from_a_script_without_a_main_guard(lab):
    lab.write(
        "script.py",
        """
        import tuner
        print("script runs")
        SHIFT = 3

        def solve(seed, a):
            print("noise")
            return (a - SHIFT) ** 2

        report = tuner.grid({"runs": 2, "heuristics": {"f": {"call": solve, "a": [1, 3, 4]}}})
        print(report.ranking["a"].tolist())
        """,
    )
    out, err = lab.start("", module="script").communicate()
    assert out.splitlines() == ["script runs", "[3, 4, 1]"]
    assert err.count("noise") == 6
