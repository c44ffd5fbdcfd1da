"""Real processes, killed and signalled."""

import signal
import sys

import psutil
import pytest

import tuner

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

SEARCHES = ["grid study.toml", "grid study.toml --race", "refine study.toml"]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_study_that_is_killed_and_resumed_ends_as_an_undisturbed_one(lab, search):
    assert lab.tuner(f"{search} --store calm.db -j 1")[0] == 0
    calm = lab.contents("calm.db")
    for number, status in (signal.SIGKILL, -9), (signal.SIGTERM, 143):
        before = lab.count()
        process = lab.start(f"{search} -j 2", env={"PAUSE": "0.1"})
        lab.wait_until(lambda before=before: lab.count() > before)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
        assert process.wait() == status
        lab.wait_until_gone(children)
        assert set(lab.contents()) & set(calm) < set(calm)
    assert lab.tuner(f"{search} -j 3")[0] == 0
    # A race's free workers may make runs ahead, which its report leaves out.
    assert [it for it in lab.contents() if it in calm or "--race" not in search] == calm
    notes = "SELECT name FROM notes"
    assert lab.query(notes) == lab.query(notes, "calm.db")
    assert tuner.load(lab.store).ranking.equals(tuner.load("calm.db").ranking)


HANGING = """
    import subprocess

    def solve(seed, a):
        if a:
            subprocess.Popen(["sh", "-c", "touch hanging; exec sleep 600"])
            sum(range(10**15))
        return 1
"""


def _hang(lab, way):
    """Start a study with one run stored and another that would never end."""
    if way == "call":
        lab.call(HANGING, "a = [0, 1]", runs=1)
    else:
        lab.write("solver.sh", "if [ $1 = 1 ]; then sleep 600 & touch hanging; wait; fi; echo 1")
        spec = 'runs = 1\n[heuristics.s]\ncommand = ["sh", "solver.sh", "{a}"]\na = [0, 1]'
        lab.write("study.toml", spec)
    process = lab.start("grid study.toml -j 2")
    lab.wait_until(lambda: (lab.folder / "hanging").exists() and lab.count() == 1)
    return process, psutil.Process(process.pid).children(recursive=True)


@pytest.mark.parametrize("way", ["call", "command"])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_process_is_left_behind(lab, way, number, status):
    process, children = _hang(lab, way)
    assert len(children) >= 3
    process.send_signal(number)
    assert process.wait() == status
    lab.wait_until_gone(children)
    assert "Traceback" not in process.stderr.read()
    assert lab.query("SELECT status FROM runs") == [("ok",)]


def test_runs_are_not_blamed_when_a_scheduler_signals_the_whole_job(lab):
    process, children = _hang(lab, "command")
    for each in [*children, process]:
        each.terminate()
    assert process.wait() == 143
    assert lab.query("SELECT status FROM runs") == [("ok",)]


def test_a_running_study_can_be_reported_but_not_run_twice(lab):
    _hang(lab, "command")
    status, _, err = lab.tuner("grid study.toml")
    assert status == 2 and "in use" in err
    status, out, _ = lab.tuner("report study.toml")
    assert status == 0 and "still running: 1 of 2 runs" in " ".join(out.split())


def test_ctrl_c_ends_a_long_compiled_run(lab):
    spec = """
        runs = 1
        stop = { evaluations = 1_000_000_000_000 }
        [problems.quick]
        use = "grid_tsp"
        stop = { evaluations = 10 }
        [problems.endless]
        use = "grid_tsp"
        width = 4
        [heuristics.fsa]
    """
    lab.write("study.toml", spec)
    process = lab.start("grid study.toml -j 2")
    lab.wait_until(lambda: lab.count() == 1 or process.poll() is not None)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert lab.count() == 1
