"""Which environment variables are inputs, and shards that were made under different ones."""

import sys

import pytest

from tests.execution.test_stale import command, grid, script
from tuner.study.inputs.named import variables_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")


def merged(lab, monkeypatch, name, values):
    script(lab, "solver", 'SEED=$1; echo "$SCRATCH $SLURM_JOB_ID" >&2; echo $((SEED + OFFSET))')
    command(lab, ["./solver", "{repetition}"], "", runs=2)
    for shard, value in enumerate(values, 1):
        with monkeypatch.context() as patch:
            if value:
                patch.setenv(name, value)
            grid(lab, f"-j 1 --shard {shard}/2")
    return lab.tuner("merge study.toml")


@pytest.mark.parametrize("values", [("0", "100"), (None, "100"), ("100", None)])
def test_shards_under_different_inputs_are_refused(lab, monkeypatch, values):
    status, _, err = merged(lab, monkeypatch, "OFFSET", values)
    assert status == 2 and "the variable OFFSET" in err
    assert not lab.store.exists()


@pytest.mark.parametrize("name", ["SLURM_JOB_ID", "SCRATCH", "UNNAMED", "SEED"])
def test_shards_of_different_jobs_merge(lab, monkeypatch, name):
    assert merged(lab, monkeypatch, name, ("11", "12"))[0] == 0
    assert lab.count() == 2


@pytest.mark.parametrize(
    ("text", "is_input"),
    [
        ("X=$1\necho $((X + 1))", False),
        ('A=1 X="$(dirname "$0")/a b"  # why\necho $X', False),
        ("X=$(mktemp -d); cd $X", False),
        ("X=$(($1 * (2 + 3)))\necho $X", False),
        ("export X=3\nif true; then echo $X; else echo $X; fi\necho $X", False),
        ("f() {\n  local X=$1\n  echo $X\n}", False),
        ("for X in 1 2; do echo $X; done", False),
        ("read -r A X < file\necho $X", False),
        ("echo $X\nX=1", True),
        ("X=${X:-1}\necho $X", True),
        ("echo $((X==1))", True),
        ("X=1 ./solver\necho $X", True),
        ('[ -n "$1" ] && X=$1\necho $X', True),
        ('if [ -n "$1" ]; then\nX=$1\nfi\necho $X', True),
        ("if true; then X=1; else echo $X; fi", True),
        ("case $1 in\na)\nX=1;;\nb) echo $X;;\nesac", True),
        ("f() {\nX=1\n}\necho $X", True),
    ],
)
def test_a_name_in_a_shell_script(tmp_path, text, is_input):
    (path := tmp_path / "run").write_text(f"#!/usr/bin/env bash\n{text}\n")
    assert ("X" in variables_in([path])) == is_input


@pytest.mark.parametrize(
    ("texts", "is_input"),
    [
        (["settings = {'X': 1}"], False),
        (["os.getenv('X')"], True),
        (["NAME = 'X'", "os.environ[NAME]"], True),
        (["os.system('solver ${X}')"], True),
    ],
)
def test_a_word_in_python(tmp_path, texts, is_input):
    for number, text in enumerate(texts):
        (tmp_path / f"m{number}.py").write_text(text)
    assert ("X" in variables_in(tmp_path.iterdir())) == is_input
