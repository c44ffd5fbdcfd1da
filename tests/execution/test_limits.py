"""Runs with limits on their time and memory, in real processes."""

import math
import os
import signal
import sys
import time
from contextlib import closing

import psutil
import pytest

from tuner.core.outcome import Outcome
from tuner.execution.jobs import Workload, cutoff_of_seconds, job_of, runs_of, seconds_of_cutoff
from tuner.execution.limits import Allowance
from tuner.execution.records import unpack
from tuner.execution.workers import Workers
from tuner.study.spec import load_study

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and runs shell scripts")


def perform(spec, *plan):
    """The outcomes of one worker, for pairs of a cell's position and a time limit."""
    study, records = load_study(spec), []
    with closing(Workers(Workload.of(study))) as workers:
        for repetition, (position, limit) in enumerate(plan):
            cell = study.cells()[position]
            job = job_of(cell, cutoff=limit and cutoff_of_seconds(limit))
            workers.execute(list(runs_of(cell, job, [repetition])), records)
    return [unpack(*record) for record in records]


def solver(lab, way, body, arguments="a", settings="a = [0, 1]", **spec):
    """One function, as a `call` or behind a shell script as a `command`."""
    lab.write("solver.py", f"import os, sys, time\ndef solve({arguments}):\n    {body}\n")
    how = 'call = "solver.py:solve"'
    if way == "command":
        main = "import sys, json, solver; print(json.dumps(solver.solve(*map(eval, sys.argv[1:]))))"
        lab.write("run.sh", f"{sys.executable} -S -c '{main}' \"$@\"; exit $?")
        how = f"command = {['sh', 'run.sh', *(f'{{{n}}}' for n in arguments.split(', '))]}"
    top = "".join(f"{name} = {{ {value} }}\n" for name, value in spec.items())
    return lab.write("study.toml", f"{top}[heuristics.s]\n{how}\n{settings}")


both_ways = pytest.mark.parametrize("way", ["call", "command"])


def test_a_time_limit_as_a_cutoff():
    assert cutoff_of_seconds(1.5) == -1_500_000 and cutoff_of_seconds(0) == -1
    assert [seconds_of_cutoff(each) for each in (-250, 250, 0, None)] == [0.00025, None, None, None]


@both_ways
def test_a_run_is_cut_at_its_own_limit_or_at_the_timeout(lab, way):
    spec = solver(lab, way, "time.sleep(600 * a); return 7")
    cut, quick = perform(spec, (1, 0.05), (0, 300))
    assert cut.status == "timeout" and 0.05 <= cut.seconds < 100
    assert (quick.status, quick.best) == ("ok", 7)
    lab.edit("study.toml", "a = [0, 1]", "a = [0, 1]\ntimeout = 0.1")
    (late,) = perform(spec, (1, 300))
    assert late.status == "timeout" and 0.1 <= late.seconds < 100


@both_ways
def test_a_cpu_limit_counts_work_and_not_waiting(lab, way):
    body = "time.sleep(0.7 - 0.7 * a); return sum(range(a * 10**15))"
    spec = solver(lab, way, body, report='cost = "cpu_seconds"')
    asleep, busy = perform(spec, (0, 0.4), (1, 0.2))
    assert asleep.status == "ok" and asleep.cpu_seconds < 0.4 < asleep.seconds
    assert busy.status == "timeout" and 0.2 <= busy.cpu_seconds < 5


@both_ways
def test_max_seconds_is_the_least_limit(lab, way):
    settings = "a = 0\ntimeout = 500"
    spec = solver(lab, way, "return max_seconds", "a, max_seconds", settings)
    assert [run.best for run in perform(spec, (0, None), (0, 90.5), (0, 900))] == [500, 90.5, 500]
    spec = solver(lab, way, "return max_seconds", "a, max_seconds", settings, stop="seconds = 70")
    assert [run.best for run in perform(spec, (0, 80), (0, 60))] == [70, 60]


@pytest.mark.parametrize(("cost", "status"), [("evaluations", "ok"), ("seconds", "timeout")])
def test_a_solver_that_is_told_its_limit_may_stop_by_itself_and_report(lab, cost, status):
    body, settings = "time.sleep(max_seconds + 0.02); return 3", "a = 0\ntimeout = 0.05"
    spec = solver(lab, "call", body, "a, max_seconds", settings, report=f'cost = "{cost}"')
    (run,) = perform(spec, (0, None))
    assert (run.status, run.best) == (status, 3)


@both_ways
def test_rivals_share_repetition_and_problem_seed(lab, way):
    body = "return dict(best=repetition, shared=problem_seed, own=seed)"
    spec = solver(lab, way, body, "a, repetition, problem_seed, seed")
    first, second = (perform(spec, (each, None), (each, None)) for each in (0, 1))
    assert [run.best for run in first] == [0, 1]
    shared = [[run.extras["shared"] for run in runs] for runs in (first, second)]
    cell = load_study(spec).cells()[0]
    assert shared[0] == shared[1] == [cell.change_seed(r) % 2**31 for r in (0, 1)]
    assert first[0].extras["own"] != second[0].extras["own"]


def test_a_name_that_is_taken_keeps_its_meaning(lab):
    body = "return 100 * max_seconds + 10 * repetition + problem_seed"
    settings = "repetition = 2\ntimeout = 500\n[problems.p]\nproblem_seed = 3"
    spec = solver(lab, "call", body, "repetition, problem_seed, max_seconds=1", settings)
    assert perform(spec, (0, 300))[0].best == 123


LOADING = """
    import os, time
    with open("imports", "a") as file:
        file.write("x")
    {}
    memory = []

    def solve(a):
        memory.append(a)
        time.sleep(600 * a)
        return sum(memory)
"""


@pytest.mark.parametrize(
    ("extra", "imports"),
    [
        ("", 1),
        ("data = open('study.toml')", 4),
        ("import _thread; _thread.start_new_thread(time.sleep, (600,))", 4),
    ],
)
def test_a_cut_call_is_not_imported_again_unless_a_fork_would_be_unsafe(lab, extra, imports):
    spec = lab.call(LOADING.format(extra), "a = [0, 1]")
    runs = perform(spec, (1, 0.01), (1, 0.01), (1, 0.01), (0, 300))
    assert [run.status for run in runs] == ["timeout"] * 3 + ["ok"]
    assert runs[-1].best == 0  # nothing is left of the runs that were cut
    assert len((lab.folder / "imports").read_text()) == 1 + imports  # this process's is the first


@both_ways
def test_a_run_past_its_memory_limit_fails_in_its_own_way(lab, way):
    body = "held = b'x' * (a * 300_000_000); time.sleep(600 * (a == 2)); return 1"
    spec = solver(lab, way, body, settings='a = [0, 1, 2]\nmemory_limit = "200 MB"')
    runs = perform(spec, (2, None), (0, None), (1, None), (0, None))
    assert [run.status for run in runs] == ["memout", "ok", "memout", "ok"]
    assert "memory_limit" in runs[0].message


@both_ways
def test_cpu_seconds_include_those_of_children(lab, way):
    work = "import time\\nwhile time.process_time() < 0.2: pass"
    body = f"import subprocess; return subprocess.call([sys.executable, '-Sc', '{work}'])"
    (run,) = perform(solver(lab, way, body), (0, None))
    assert 0.2 <= run.cpu_seconds <= run.seconds + 0.05


ESCAPES = {
    "timeout": "timeout 600 sh -c 'echo $$ > pid; exec sleep 600'",
    "orphan": "(setsid sh -c 'echo $$ > pid; exec sleep 600' &); sleep 600",
    "bare": "env -i setsid sh -c 'echo $$ > pid; exec sleep 600' & wait",
}


def _escaped(lab):
    file = lab.folder / "pid"
    lab.wait_until(lambda: file.exists() and file.read_text())
    return [each for each in psutil.process_iter() if each.pid == int(file.read_text())]


@pytest.mark.parametrize(
    ("way", "escape"), [*(("command", each) for each in ESCAPES), ("call", "orphan")]
)
def test_a_timeout_ends_descendants_in_any_group(lab, way, escape):
    lab.write("escape.sh", ESCAPES[escape])
    study = load_study(solver(lab, way, "os.system('sh escape.sh')", settings="a = 0"))
    (cell,), records, limit = study.cells(), [], 0.25
    with closing(Workers(Workload.of(study))) as workers:
        while not (lab.folder / "pid").exists():  # a busy machine may need longer to get there
            job = job_of(cell, cutoff=cutoff_of_seconds(limit := 2 * limit))
            workers.execute(list(runs_of(cell, job, [0])), records)
        lab.wait_until_gone(_escaped(lab))
    assert unpack(*records[-1]).status == "timeout"


def _start(lab, script, settings=""):
    lab.write("solver.sh", script)
    lab.write("study.toml", f'runs = 1\n[heuristics.s]\ncommand = ["sh", "solver.sh"]\n{settings}')
    return lab.start("grid study.toml -j 1")


def test_descendants_in_any_group_do_not_outlive_tuner(lab):
    process = _start(lab, ESCAPES["orphan"])
    escaped = _escaped(lab)
    process.kill()
    lab.wait_until_gone(escaped)
    assert escaped


def test_an_answer_to_a_schedulers_sigterm_is_no_result(lab):
    process = _start(lab, "trap 'echo 99; exit 0' TERM; sleep 600 & echo $$ > pid; wait")
    (first,) = _escaped(lab)
    for each in psutil.Process(process.pid).children():  # tuner itself hears of it last
        each.terminate()
    lab.wait_until(lambda: process.poll() is not None or _escaped(lab) not in ([first], []))
    process.terminate()
    assert process.wait() == 143
    assert lab.count() == 0


@pytest.mark.parametrize("whole_job", [True, False])
def test_time_spent_suspended_is_not_the_runs(lab, whole_job):
    # It fills its pipe while tuner is suspended, so it cannot finish even if it is left to run.
    script = "echo $$ > pid; until [ -e go ]; do sleep 0.01; done; yes | head -n 100000; echo 1"
    process = _start(lab, script, "timeout = 2")
    (leader,) = _escaped(lab)
    tuner = psutil.Process(process.pid)
    suspended = [tuner, *(tuner.children() if whole_job else [])]
    assert (leader in suspended) == whole_job
    for each in suspended:
        os.kill(each.pid, signal.SIGSTOP)
    lab.write("go", "")
    time.sleep(2.5)
    for each in suspended:
        os.kill(each.pid, signal.SIGCONT)
    assert process.wait() == 0
    ((status, seconds),) = lab.query("SELECT status, seconds FROM runs")
    assert status == "ok" and seconds < 2


def test_many_workers_are_not_short_of_open_files(lab):
    import resource

    def lower_the_limit():
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (40, hard))

    lab.write("study.toml", 'runs = 24\n[heuristics.s]\ncommand = ["sh", "-c", "sleep 1; echo 1"]')
    assert lab.start("grid study.toml -j 24", preexec_fn=lower_the_limit).wait() == 0
    assert lab.query("SELECT DISTINCT status FROM runs") == [("ok",)]


def test_a_run_is_not_blamed_for_memory_that_earlier_ones_kept(lab):
    source = "kept = []\ndef solve(a): kept.append(b'x' * 150_000_000); return 1"
    spec = lab.call(source, 'a = 0\nmemory_limit = "300 MB"')
    assert [run.status for run in perform(spec, (0, None), (0, None))] == ["ok", "ok"]


def test_a_study_stops_if_no_process_is_left_to_hold_its_limits(lab):
    process = _start(lab, "echo $$ > pid; sleep 600")
    solvers = _escaped(lab)
    (watchdog,) = set(psutil.Process(process.pid).children()) - {*solvers}
    watchdog.kill()
    assert process.wait() == 2 and "holds runs to their limits" in process.stderr.read()
    lab.wait_until_gone(solvers)
    assert lab.count() == 0


@pytest.mark.parametrize(("seconds", "status"), [(0.9, "ok"), (1.1, "timeout")])
def test_a_run_that_ends_by_itself_after_its_cutoff_has_timed_out(seconds, status):
    allowance = Allowance(math.inf, 1.0, math.inf, math.inf, "seconds", is_told=True)
    assert allowance.judge(Outcome("ok", best=1, seconds=seconds)).status == status
