"""After an edit to anything that runs use, the winner flips; after any other, nothing runs."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

import tuner
from tuner.api import suspects
from tuner.execution import readings
from tuner.execution.store import guard, read_results

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


def script(lab, name, text):
    lab.write(name, f"#!/bin/sh\n{text}\n").chmod(0o755)


def command(lab, words, settings="a = [1, 2]", runs=1):
    lab.write("study.toml", f"runs = {runs}\n[heuristics.mine]\ncommand = {words!r}\n{settings}\n")


def grid(lab, options="-j 1"):
    status, _, err = lab.tuner(f"grid study.toml {options}")
    assert status == 0, err
    return err


def winner(lab):
    runs = tuner.load(lab.store).runs
    return runs["a"][runs["best"].idxmin()]


def assert_flips(lab, edit, cause):
    """Every solver here returns the distance from `a` to a target, which `edit` sets."""
    edit(1)
    grid(lab)
    assert winner(lab) == 1
    edit(2)
    assert f"outdated: {cause} has changed" in grid(lab)
    assert winner(lab) == 2
    assert "Nothing to run" in grid(lab)


def writer(lab, name, text="{}"):
    return lambda target: lab.write(name, text.format(target))


DISTANCE = "echo $((($1 - target) * ($1 - target)))"
UNNAMED_LEVEL = "printenv LE''VEL || echo 0"


@pytest.mark.parametrize(
    ("word", "settings"),
    [
        ("conf/my settings.cfg", ""),
        ("--config=conf/my settings.cfg", ""),
        ("{config}", "config = 'conf/my settings.cfg'"),
        ("conf/{name} settings.cfg", "name = 'my'"),
    ],
)
def test_a_settings_file_on_the_command_line(lab, word, settings):
    script(lab, "solver", f'target=$(cat "${{2#--config=}}"); {DISTANCE}')
    command(lab, ["./solver", "{a}", word], f"a = [1, 2]\n{settings}")
    edit = writer(lab, "conf/my settings.cfg")
    assert_flips(lab, edit, "the input conf/my settings.cfg")
    edit(1)
    assert "Nothing to run" in grid(lab)
    assert winner(lab) == 1


@pytest.mark.parametrize("call", ['"$(dirname "$0")/build/real"', "cd build; ./real", "real"])
def test_a_program_behind_a_wrapper(lab, monkeypatch, call):
    if call == "real":
        monkeypatch.setenv("PATH", f"{lab.folder / 'build'}:{os.environ['PATH']}")
    script(lab, "wrapper", f'{call} "$@"')
    command(lab, ["./wrapper", "{a}"])
    assert_flips(
        lab,
        lambda it: script(lab, "build/real", f"target={it}; {DISTANCE}"),
        "the input build/real",
    )


def test_a_data_file_that_two_heuristics_read_once(lab):
    source = """
        import functools, pathlib
        target = functools.cache(lambda: int(pathlib.Path("tar" + "get").read_text()))
        def solve(seed, a): return abs(a - target())
        def worse(seed, a): return abs(a - target()) + 0.5
    """
    lab.write("other.py", "def solve(seed, a): return 9")
    rivals = "[heuristics.b]\ncall = 'solver.py:worse'\na = [1, 2]\n"
    lab.call(source, f"a = [1, 2]\n{rivals}[heuristics.c]\ncall = 'other.py:solve'\na = 3", runs=1)
    assert_flips(lab, writer(lab, "target"), "the input target")
    assert list(tuner.load(lab.store).runs["best"]) == [1, 0, 1.5, 0.5, 9]
    assert lab.count() == 9


def test_a_data_file_of_an_objective(lab):
    lab.write("cost.py", "def cost(x): return float(open('level').read())")
    lab.write("own.py", "def solve(seed, problem): return problem([0.5])")
    problem = {"use": "cost.py:cost", "domain": {"real": [0, 1], "size": 1}}
    spec = {"runs": 1, "stop": {"evaluations": 2}, "problems": {"p": problem}}
    for level in 1, 2:
        lab.write("level", str(level))
        report = tuner.grid({**spec, "heuristics": {"h": {"call": "own.py:solve"}}}, jobs=1)
        assert list(report.runs["best"]) == [level]


def test_a_helper_on_the_path_counts_as_far_as_it_is_reached(lab):
    source = "import sys; sys.path.insert(0, 'lib')\nimport helper\n"
    lab.call(source + "def solve(seed, a): return abs(a - helper.target())", "a = [1, 2]", runs=1)
    helper = "def target(): return {0}{0} // 11\ndef unrelated(): return 5\n"
    assert_flips(
        lab,
        lambda it: lab.write("lib/helper.py", helper.format(it) + "#" * it),
        "the input lib/helper.py",
    )
    lab.edit("lib/helper.py", "return 5", "return 66")
    assert "Nothing to run" in grid(lab)


def test_a_helper_of_a_python_command(lab, monkeypatch, tmp_path_factory):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.setenv("PYTHONPATH", str(elsewhere))
    lab.write("run.py", "import sys, helper; print(abs(int(sys.argv[1]) - helper.TARGET))")
    command(lab, [sys.executable, "-B", "run.py", "{a}"])
    name = f"../{elsewhere.name}/helper.py"
    assert_flips(lab, writer(lab, name, "TARGET = {}"), f"the input {name}")


def test_a_program_that_a_call_starts(lab):
    source = """
        import subprocess
        def solve(seed, a): return float(subprocess.check_output(["./real", str(a)]))
    """
    lab.call(source, "a = [1, 2]", runs=1)
    assert_flips(lab, lambda it: script(lab, "real", f"target={it}; {DISTANCE}"), "the input real")


EXTENSION = """
#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "fast"};
PyMODINIT_FUNC PyInit_fast(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "target", TARGET);
    return module;
}
"""


@needs_compiler
@pytest.mark.parametrize(
    ("text", "target"),
    [
        (EXTENSION, "__import__('fast').target"),
        ("int target(void) { return TARGET; }", "__import__('ctypes').CDLL('./fast.so').target()"),
    ],
    ids=["extension", "ctypes"],
)
def test_a_rebuilt_library(lab, text, target):
    def build(target):
        line = f"cc -shared -fPIC -DTARGET={target} -I{sysconfig.get_path('include')} -o fast.so"
        subprocess.run([*line.split(), lab.write("fast.c", text)], check=True)

    imports = "import fast\n" if text == EXTENSION else ""
    lab.call(f"{imports}def solve(seed, a): return abs(a - {target})", "a = [1, 2]", runs=1)
    assert_flips(lab, build, "the input fast.so")


@pytest.mark.parametrize("way", ["call", "command"])
def test_a_helper_of_a_function_in_numbas_cache(lab, way):
    source = """
        import numba
        from helper import target
        @numba.njit(cache=True)
        def distance(a): return abs(a - target())
        def solve(seed, a): return distance(a)
        if __name__ == "__main__": print(distance(int(__import__("sys").argv[1])))
    """
    lab.call(source, "a = [1, 2]", runs=1)
    if way == "command":
        command(lab, [sys.executable, "-B", "solver.py", "{a}"])
    edit = writer(lab, "helper.py", "import numba\n@numba.njit\ndef target(): return {}")
    assert_flips(
        lab, edit, "the code of solve in helper.py" if way == "call" else "the file helper.py"
    )
    assert list(lab.folder.glob("__pycache__/*.nbc"))


def test_what_runs_write_is_no_input(lab):
    source = """
        import os
        def solve(seed, a):
            if not os.path.exists("cache"):
                open("cache", "w").write("1")
            os.system(f"echo {a} > answer")
            return int(open("cache").read()) * int(open("answer").read())
    """
    script(lab, "solver", 'echo $1 >> "$2"; echo $1 > "$3"; echo $1')
    lab.write("history", "there before")
    lab.call(
        source, "a = [1, 2]\n[heuristics.b]\ncommand = './solver {a} history last'\na = [1, 2]"
    )
    grid(lab)
    for name in "cache", "answer", "history", "last":
        (lab.folder / name).unlink()
    assert "Nothing to run" in grid(lab)
    assert not (lab.folder / "history").exists()  # nor was any run repeated


def test_outputs_that_some_cells_write_are_no_inputs_though_they_existed(lab):
    for name in "abc":
        lab.write(f"{name}.sol", "of an earlier study")
    script(lab, "solver", "sleep 0.03; echo $$ > $1; echo 1")
    command(lab, ["./solver", "{name}.sol"], "name = ['a', 'b', 'c']", runs=2)
    grid(lab)
    (lab.folder / "b.sol").unlink()
    assert "Nothing to run" in grid(lab)


def test_a_program_that_its_wrapper_builds(lab):
    script(lab, "wrapper", "sort -r source -o real; chmod +x real; ./real $1")
    command(lab, ["./wrapper", "{a}"])
    text = f"{DISTANCE}\n#!/bin/sh\ntarget={{}}\n"
    assert_flips(lab, writer(lab, "source", text), "the input source")


def test_an_edit_during_the_very_first_run_is_not_taken_for_an_output(lab, monkeypatch):
    monkeypatch.setattr(guard, "DELIVERY_SECONDS", 0)
    lab.write("settings.cfg", "0")
    script(lab, "solver", "sleep 0.05; cat $1; [ $2 != 0 ] || sed -i s/0/7/ $1")
    command(lab, ["./solver", "settings.cfg", "{repetition}"], "", runs=200)
    status, _, err = lab.tuner("grid study.toml -j 1")
    assert status == 2 and "settings.cfg changed" in err
    assert lab.count() == 0


def test_an_unseen_file_is_noticed_by_repeating_a_run(lab, monkeypatch):
    monkeypatch.setattr(readings, "MAX_FILES", 0)  # as on a cluster
    monkeypatch.setattr(suspects, "UNNOTICED_SECONDS", 0)  # as if runs took a second
    script(lab, "solver", f"echo >> calls.log; target=$(cat go*); {DISTANCE}")
    command(lab, ["./solver", "{a}"])
    edit = writer(lab, "goal")
    assert_flips(lab, edit, "something that tuner does not watch, probably goal,")
    edit(1)
    assert "Nothing to run" in grid(lab)
    assert winner(lab) == 1
    calls = (lab.folder / "calls.log").read_text()
    grid(lab)
    assert (lab.folder / "calls.log").read_text() == calls


def test_a_quick_command_is_repeated_though_nothing_is_known_to_have_changed(lab, monkeypatch):
    monkeypatch.setattr(suspects, "UNNOTICED_SECONDS", 1)  # also on a busy machine
    script(lab, "solver", f"target=$(cat .hidden/go*); {DISTANCE}")
    command(lab, ["./solver", "{a}"])
    assert_flips(lab, writer(lab, ".hidden/goal"), "something that tuner does not watch")


def test_a_report_says_that_an_input_has_changed(lab):
    command(lab, ["cat", "data"], "")
    lab.write("data", "1")
    grid(lab)
    assert not read_results(lab.store, folder=lab.folder).notes
    lab.write("data", "2")
    assert "the input data" in read_results(lab.store, folder=lab.folder).notes[0]


def test_chance_is_not_taken_for_a_change(lab):
    script(lab, "solver", "echo $$")
    command(lab, ["./solver"], "")
    grid(lab)
    lab.write("notes.txt", "new")
    assert "Nothing to run" in grid(lab)


def test_another_environment_is_noticed_by_repeating_a_run(lab, monkeypatch):
    monkeypatch.setattr(suspects, "UNNOTICED_SECONDS", 0)
    script(lab, "solver", UNNAMED_LEVEL)
    command(lab, ["./solver"], "", runs=2)
    grid(lab)
    monkeypatch.setenv("IDLE", "1")
    assert "Nothing to run" in grid(lab)
    monkeypatch.setenv("LEVEL", "64")
    assert list(tuner.grid("study.toml").runs["best"]) == [64, 64]


def test_check_compares_with_the_stored_run(lab, monkeypatch):
    script(lab, "solver", UNNAMED_LEVEL)
    command(lab, ["./solver"], "", runs=2)
    grid(lab)
    assert "2 stored, 0 missing, 0 outdated" in lab.tuner("check study.toml")[1]
    monkeypatch.setenv("LEVEL", "64")
    out = lab.tuner("check study.toml")[1]
    assert "0 stored, 0 missing, 2 outdated" in out
    assert "now gives best 64.0, but the store has best 0.0" in out
    assert list(tuner.grid("study.toml").runs["best"]) == [64, 64]


def test_a_reported_timing_is_no_unrepeatability(lab):
    script(lab, "solver", """echo '{"conflicts": 7, "solve_time": '$$'}'""")
    command(lab, ["./solver"], "[report]\nrank_by = 'conflicts'")
    grid(lab)
    out = lab.tuner("check study.toml")[1]
    assert "is repeatable" in out and "0 outdated" in out


@pytest.mark.parametrize("name", ["real", "settings.cfg"])
def test_a_change_during_the_study_stops_it_and_leaves_only_certain_runs(lab, name):
    def restore():
        script(lab, "real", "echo $(($(cat settings.cfg) + 0))")
        lab.write("settings.cfg", "0")

    restore()
    # The sixth run stands in for the user, who edits the file.
    edit = f"sed -i s/0/7/ {name[:-1]}?"
    script(lab, "wrapper", f"sleep 0.05; [ $1 = 5 ] && env | grep -q ^EDIT= && {edit}; ./real")
    command(lab, ["./wrapper", "{repetition}"], "", runs=9)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDIT", "yes")
        status, _, err = lab.tuner("grid study.toml -j 1")
    assert status == 2 and f"{name} changed while the study was running" in err
    assert lab.query("SELECT DISTINCT best FROM runs") == [(0,)]
    restore()
    assert "outdated" not in grid(lab)
    assert lab.query("SELECT best FROM runs") == [(0,)] * 9


def test_shards_that_read_different_data_are_refused(lab):
    script(lab, "solver", "cat data")
    command(lab, ["./solver"], "", runs=2)
    for shard in 1, 2:
        lab.write("data", str(shard))
        grid(lab, f"--shard {shard}/2")
    status, _, err = lab.tuner("merge study.toml")
    assert status == 2 and "different versions of data" in err


@pytest.mark.parametrize(("value", "is_noticed"), [("next(calls)", True), ("1.0", False)])
def test_an_objective_that_keeps_state(lab, value, is_noticed):
    lab.write(
        "own.py",
        f"""
        import itertools
        calls = itertools.count()
        def cost(x): return {value}
        def solve(seed, problem): return problem([0.5])
        """,
    )
    problem = "[problems.p]\nuse = 'own.py:cost'\ndomain = { real = [0, 1], size = 1 }"
    lab.write(
        "study.toml",
        f"runs = 2\nstop.evaluations = 5\n{problem}\n[heuristics.h]\ncall = 'own.py:solve'",
    )
    assert ("keeps state" in grid(lab)) == is_noticed
    assert any("keeps state" in it for it in tuner.load(lab.store).results.notes) == is_noticed
