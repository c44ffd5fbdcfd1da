"""Inputs behind a build tool or an editable install, and outputs that are seldom written."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.execution.test_stale import assert_flips, command, grid, needs_compiler, script, writer
from tuner.api import suspects
from tuner.execution.store import guard
from tuner.study.inputs import named

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")


@pytest.fixture(autouse=True)
def no_run_is_repeated(monkeypatch):
    monkeypatch.setattr(suspects.Suspects, "to_repeat", lambda *_: [])


@needs_compiler
@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_a_wrapper_that_runs_make(lab):
    source = """
        #include <stdio.h>
        #include <stdlib.h>
        #include "target.h"
        int main(int n, char **words) { printf("%d", abs(atoi(words[1]) - TARGET)); }
    """
    lab.write("src/main.c", source)
    (lab.folder / "Makefile").write_text("real: $(wildcard src/*)\n\tcc -o $@ src/*.c\n")
    script(lab, "wrapper", "make -s >&2; ./real $1")
    command(lab, ["./wrapper", "{a}"], runs=2)
    edit = writer(lab, "src/target.h", "#define TARGET {}\n")
    edit(5)
    subprocess.run(["make", "-s"], cwd=lab.folder, check=True)  # out of date at the first sitting
    assert_flips(lab, edit, "the input src/target.h")


@pytest.mark.parametrize("words", [["main.py"], ["-m", "mine.cli"]])
def test_an_editable_install_of_a_commands_own_python(lab, tmp_path_factory, words):
    home = tmp_path_factory.mktemp("elsewhere")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    (next(home.glob("venv/lib/*/site-packages")) / "mine.pth").write_text(str(home / "src"))
    (package := home / "src" / "mine").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "cli.py").write_text(
        "import sys\nfrom .core import TARGET\nprint(abs(int(sys.argv[1]) - TARGET))"
    )
    lab.write("main.py", "import mine.cli")
    command(lab, [str(home / "venv/bin/python"), "-B", *words, "{a}"])

    def edit(target):
        (package / "core.py").write_text(f"TARGET = {target}")

    assert_flips(lab, edit, f"the input ../{home.name}/src/mine/core.py")


def test_the_command_that_an_editable_install_provides(tmp_path, monkeypatch):
    (scripts := tmp_path / "site-packages" / "bin").mkdir(parents=True)
    monkeypatch.setattr(named, "_OUR_SCRIPTS", scripts)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (scripts / "solve").write_text("#!/usr/bin/python\nfrom mine import main\nmain()")
    (tmp_path / "mine.py").touch()
    assert named.Finder(Path(tmp_path)).new_in([str(scripts / "solve")]) == [tmp_path / "mine.py"]


@pytest.mark.parametrize("repetition", [0, 4])
def test_an_output_that_one_run_in_many_writes(lab, monkeypatch, repetition):
    monkeypatch.setattr(guard, "DELIVERY_SECONDS", 0.3)
    lab.write("tour", "of a trial by hand")
    writing = 'echo $$ > "$2" && sleep 0.1'
    script(lab, "solver", f"sleep 0.03; [ $1 = {repetition} ] && {writing}; echo 1")
    command(lab, ["./solver", "{repetition}", "tour"], "", runs=40)
    grid(lab, "-j 2")  # another run ends between the writing and the writer's own end
    assert lab.count() == 40
    (lab.folder / "tour").unlink()
    assert "Nothing to run" in grid(lab)
