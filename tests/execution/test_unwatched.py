"""Files and variables that only a program sees, where comparing a few short runs shows nothing."""

import os
import subprocess
import sys

import pytest

import tuner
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


@pytest.fixture
def too_long_to_repeat_all(monkeypatch):
    monkeypatch.setattr(suspects, "WITNESS_SECONDS", 0)


def is_doubted(lab, subject):
    """Whether the verdict says so."""
    text = " ".join(lab.tuner("report study.toml")[1].split())
    return f"may have used {subject}, which has changed" in text.partition("Ranking")[0]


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


def test_a_new_file_is_worth_a_long_run(lab, too_long_to_repeat_all):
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
    assert "may have used goal, which has changed" in grid(lab)
    assert is_quiet(lab) and is_doubted(lab, "goal")
    (lab.folder / "goal").unlink()
    assert is_quiet(lab) and not is_doubted(lab, "goal")


def composing(lab, name):
    """Only the slowest cell would read the new file."""
    study(lab, f"[ $1 = 3 ] && sleep 0.05; cat {name} || echo 1$1", "a = [1, 2, 3]")


def test_every_cell_is_repeated_if_that_is_cheap(lab):
    composing(lab, "cfg/c$(($1 * 7)).txt")
    grid(lab)
    lab.write("cfg/c21.txt", "1")
    assert "probably cfg/c21.txt" in grid(lab) and winner(lab) == 3


def test_a_new_file_that_is_named_after_a_value(lab, too_long_to_repeat_all):
    composing(lab, "cfg/c$1.txt")
    grid(lab)
    lab.write("cfg/c3.txt", "1")
    assert "outdated" in grid(lab) and winner(lab) == 3


@pytest.mark.parametrize(("name", "best"), [("cfg/c21.txt", 3), ("cfg/c99.txt", 2)])
def test_a_new_file_among_read_ones_is_a_doubt_until_checked(
    lab, too_long_to_repeat_all, name, best
):
    composing(lab, "cfg/c$(($1 * 7)).txt")
    lab.write("cfg/c14.txt", "5")
    grid(lab)
    lab.write(name, "1")
    grid(lab)
    assert is_quiet(lab) and is_doubted(lab, name)
    lab.tuner("check study.toml")
    grid(lab)
    assert winner(lab) == best and not is_doubted(lab, name)


def test_a_folder_beside_the_specs(lab):
    script(lab, "exp/solver", f'D=$(dirname "$PWD")/data; target=$(cat $D/tab.txt); {DISTANCE}')
    spec = f"runs = 1\n{TIMED}[heuristics.mine]\ncommand = ['./solver', '{{a}}']\na = [1, 2]"
    lab.write("exp/study.toml", spec)
    for target in 1, 2:
        lab.write("data/tab.txt", str(target))
        runs = tuner.grid("exp/study.toml", jobs=1).runs
        assert runs["a"][runs["best"].idxmin()] == target


def assert_level_is_an_input(lab, monkeypatch):
    assert_flips(lab, lambda it: monkeypatch.setenv("LEVEL", str(it)), "the variable LEVEL")
    monkeypatch.setenv("LEVEL", "1")
    assert grid(lab).startswith("Nothing to run") and winner(lab) == 1


@pytest.mark.parametrize("top", ["", TIMED])
def test_a_variable_that_a_script_names_is_an_input(lab, monkeypatch, top):
    study(lab, f"target=$LEVEL; {DISTANCE}", top=top)
    assert_level_is_an_input(lab, monkeypatch)
    monkeypatch.setenv("LEVEL", "2")
    assert is_quiet(lab) and winner(lab) == 2
    monkeypatch.delenv("LEVEL")
    assert "outdated: the variable LEVEL" in grid(lab) and winner(lab) == 1


def test_a_variable_that_a_command_names_is_an_input(lab, monkeypatch):
    command(lab, ["sh", "-c", "echo $((({a} - LEVEL) * ({a} - LEVEL)))"])
    assert_level_is_an_input(lab, monkeypatch)


def test_a_variable_that_python_names_is_an_input(lab, monkeypatch):
    code = "import os\nN = 1\ndef solve(seed, a): return N * abs(a - int(os.environ['LEVEL']))"
    lab.call(code, "a = [1, 2]", 1)
    for level in 1, 2:
        monkeypatch.setenv("LEVEL", str(level))
        said = lab.start("grid study.toml -j 1").communicate()[1]
    assert "outdated: the variable LEVEL" in said and winner(lab) == 2
    monkeypatch.setenv("N", "5")
    assert grid(lab).startswith("Nothing to run")


@needs_compiler
@pytest.mark.parametrize("size", [1, 300_000])
def test_a_variable_that_a_binary_names_is_an_input_unless_it_is_large(lab, monkeypatch, size):
    main = f"""
        #include <stdio.h>
        #include <stdlib.h>
        char ballast[{size}] = {{1}};
        int main(int n, char **w) {{ printf("%d", abs(atoi(w[1]) - atoi(getenv("LEVEL")))); }}
    """
    subprocess.run(["cc", "-xc", "-", "-osolver"], input=main, text=True, check=True)
    command(lab, ["./solver", "{a}"])
    lab.edit("study.toml", "runs", TIMED + "runs")
    if size == 1:
        assert_level_is_an_input(lab, monkeypatch)
        return
    for level in "1", "2":
        monkeypatch.setenv("LEVEL", level)
        said = grid(lab)
    assert "Nothing to run" in said and is_doubted(lab, "the variable LEVEL")


def test_a_doubt_stays_in_the_verdict_until_the_change_is_undone(lab, monkeypatch):
    study(lab, "echo $1", top=TIMED)
    grid(lab)
    monkeypatch.setenv("OMP_SCHEDULE", "31415926")
    grid(lab, "-q")
    assert is_quiet(lab) and is_doubted(lab, "the variable OMP_SCHEDULE")
    assert "the variable OMP_SCHEDULE" in lab.tuner("check study.toml")[2]
    assert b"31415926" not in lab.store.read_bytes()
    monkeypatch.delenv("OMP_SCHEDULE")
    assert is_quiet(lab) and not is_doubted(lab, "the variable OMP_SCHEDULE")


def test_check_settles_a_doubt_for_good(lab, monkeypatch, too_long_to_repeat_all):
    study(lab, "echo $1")
    grid(lab)
    monkeypatch.setenv("OMP_SCHEDULE", "static")
    lab.tuner("check study.toml")
    assert "may have" not in grid(lab) and not is_doubted(lab, "the variable OMP_SCHEDULE")


def test_a_new_job_reruns_nothing(lab, monkeypatch):
    study(lab, 'echo "$WORK $CUDA_VISIBLE_DEVICES $HF_TOKEN" >&2; echo 1\n# PANE')
    for job in "4711", "4712":
        for name in "SLURM_JOB_ID", "CUDA_VISIBLE_DEVICES", "HF_TOKEN", "PANE":
            monkeypatch.setenv(name, job)
        monkeypatch.setenv("WORK", f"/scratch/{job}/work")
        lab.write(f"slurm-{job}.out", "")
        assert job == "4711" or is_quiet(lab)
        grid(lab)


def test_tuners_own_output_is_no_suspect(lab):
    study(lab, "sleep 0.11; echo $1")  # too long to be repeated without cause
    for _ in range(2):
        with (lab.folder / "said.txt").open("w") as file:
            assert lab.start("grid study.toml -j 1", stdout=file, stderr=file).wait() == 0
    (lab.folder / "said.txt").unlink()
    with (lab.folder / "new.txt").open("w") as file:
        assert lab.start("grid study.toml -j 1", stdout=file, stderr=file).wait() == 0
    assert calls(lab) == 2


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
