"""Files and variables that only a program sees, where comparing a few short runs shows nothing."""

import os
import subprocess
import sys

import pytest

from tests.execution.test_stale import (
    DISTANCE,
    assert_flips,
    command,
    grid,
    needs_compiler,
    script,
    winner,
    writer,
)
from tuner.api import current, suspects
from tuner.execution import readings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of readings")

COUNTED = "echo >> calls.log"
TIMED = "stop.seconds = 5\n"


@pytest.fixture(autouse=True)
def all_runs_are_long(monkeypatch):
    monkeypatch.setattr(suspects, "SHORT_SECONDS", 0)
    monkeypatch.setattr(current, "NOTICED_SECONDS", 0)


def calls(lab):
    return len((lab.folder / "calls.log").read_text())


def study(lab, text, settings="a = [1, 2]", top=""):
    script(lab, "solver", f"{COUNTED}; {text}")
    command(lab, ["./solver", "{a}"], settings)
    lab.edit("study.toml", "runs", top + "runs")


def is_quiet(lab):
    before = calls(lab)
    said = grid(lab)
    return said.startswith("Nothing to run") and calls(lab) == before


@pytest.mark.parametrize("top", ["", TIMED])
def test_a_file_that_nothing_names_becomes_an_input(lab, top):
    study(lab, f"target=$(cat go*); {DISTANCE}", top=top)
    edit = writer(lab, "goal")
    assert_flips(lab, edit, "the input goal")
    edit(1)
    assert is_quiet(lab) and winner(lab) == 1
    edit(3)
    assert "outdated: the input goal" in grid(lab)


def test_a_file_that_one_slow_cell_in_thirty_reads(lab):
    text = "if [ $1 = 17 ]; then sleep 0.05; cat t$1.*; else echo 5; fi"
    study(lab, text, f"a = {[*range(30)]}")
    lab.write("t17.dat", "9")
    grid(lab)
    assert winner(lab) != 17
    lab.write("t17.dat", "1")
    assert "outdated: the input t17.dat" in grid(lab)
    assert winner(lab) == 17


@needs_compiler
def test_a_library_that_a_program_elsewhere_links(lab, tmp_path_factory):
    home = tmp_path_factory.mktemp("elsewhere")
    for name in "bin", "lib":
        (home / name).mkdir()

    def build(text, options):
        line = ["cc", "-xc", "-", *options.split()]
        subprocess.run(line, input=text, text=True, cwd=home, check=True)

    def edit(target):
        build(f"int target(void) {{ return {target}; }}", "-shared -fPIC -o lib/libt.so")

    edit(5)
    main = """
        #include <stdio.h>
        #include <stdlib.h>
        int target(void);
        int main(int n, char **words) { printf("%d", abs(atoi(words[1]) - target())); }
    """
    build(main, f"-o bin/solver -Llib -lt -Wl,-rpath,{home}/lib")
    command(lab, [str(home / "bin/solver"), "{a}"])
    lab.edit("study.toml", "runs", TIMED + "runs")
    assert_flips(lab, edit, f"the input ../{home.name}/lib/libt.so")


def test_a_file_that_is_only_touched_or_that_no_run_reads(lab):
    study(lab, "cat go*", top=TIMED)
    lab.write("goal", "1")
    lab.write("ideas.txt", "none")
    grid(lab)
    lab.write("goal", "1")
    lab.write("ideas.txt", "some")
    lab.write("notes.txt", "new")
    assert lab.tuner("export study.toml -o runs.csv")[0] == 0
    assert is_quiet(lab)


def test_a_file_that_another_program_read_meanwhile_is_no_input(lab, monkeypatch):
    study(lab, "echo $1")
    note, hear = lab.write("ideas.txt", "none"), readings.Onlooker.hear
    with monkeypatch.context() as patch:
        patch.setattr(readings.Onlooker, "hear", lambda *it: (note.read_text(), hear(*it)))
        grid(lab)
    lab.write("ideas.txt", "some")
    said = grid(lab)
    assert "Repeating 2 stored runs" in said and "Nothing to run" in said and "may" not in said
    assert is_quiet(lab)


def test_a_file_that_runs_read_and_write_is_no_input(lab):
    study(lab, "for f in scr*; do echo $$ > $f; cat $f > /dev/null; done; echo $1")
    lab.write("scratch", "0")
    grid(lab)
    assert "Nothing to run" in (said := grid(lab)) and "may" not in said
    lab.write("scratch", "0")
    assert is_quiet(lab)


def test_a_new_file_is_worth_a_long_run(lab):
    study(lab, f"target=$(cat go* || echo 1); {DISTANCE}")
    grid(lab)
    lab.write("goal", "2")
    said = grid(lab)
    assert "Repeating 1 stored run, for about 0 s, to see whether a change in goal matters" in said
    assert winner(lab) == 2


def test_a_new_file_that_timed_runs_read_is_named(lab):
    study(lab, "cat go* || echo 1", top=TIMED)
    grid(lab)
    lab.write("goal", "2")
    lab.write("other", "2")
    assert "mine still count, but may have used goal, which has changed" in grid(lab)


def test_a_variable_that_the_program_names_is_worth_a_long_run(lab, monkeypatch):
    study(lab, f"target=$LEVEL; {DISTANCE}")
    assert_flips(
        lab, lambda it: monkeypatch.setenv("LEVEL", str(it)), "something that tuner does not watch"
    )


@pytest.mark.parametrize("name", ["LEVEL", "OMP_NUM_THREADS"])
def test_a_variable_of_timed_runs_is_named(lab, monkeypatch, name):
    study(lab, "echo $((LEVEL + 0))", top=TIMED)
    grid(lab)
    monkeypatch.setenv(name, "31415926")
    assert f"may have used the variable {name}, which has changed" in grid(lab)
    assert b"31415926" not in lab.store.read_bytes()


def test_a_new_shell_repeats_no_long_run(lab, monkeypatch):
    study(lab, 'echo "$TERM $SLURM_JOB_ID $MY_PANE_2" >&2; echo 1')
    grid(lab)
    for name in "TERM", "SLURM_JOB_ID", "PANE", "MY_PANE":
        monkeypatch.setenv(name, os.environ.get(name, "") + "7")
    assert is_quiet(lab)


def test_an_upgraded_library_that_gives_other_results(lab, monkeypatch, tmp_path_factory):
    (packages := tmp_path_factory.mktemp("venv") / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(packages))
    lab.call("import bought\ndef solve(seed, a): return abs(a - bought.TARGET)", "a = [1, 2]", 1)

    for target in 1, 2:
        (packages / "bought.py").write_text(f"TARGET = {target}" + "\n" * target)
        said = lab.start("grid study.toml -j 1").communicate()[1]
        assert winner(lab) == target, said
