import importlib
import os
import pickle
import shutil
import subprocess
import sys
import threading
from types import ModuleType

import pytest

from tuner.core.errors import TunerError
from tuner.study.spec import load_study

TWO = """
import math
from helpers import double, triple
LIMIT = 5

def first(seed):
    return double(LIMIT)

def second(seed):
    return triple(math.pi)

if __name__ == "__main__":
    print(first(1))
"""
HELPERS = "def double(x): return 2 * x\ndef triple(x): return 3 * x\n"


def calling(target, name="h"):
    return f"[heuristics.{name}]\ncall = '{target}'\n"


def solve(study):
    return study.heuristics[0].code.load()(0)


def key_of(function):
    return load_study({"heuristics": {"h": {"call": function}}}).cells()[0].key


def python(*arguments, **options):
    command = [sys.executable, *arguments]
    return subprocess.run(command, capture_output=True, check=True, **options).stdout


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        ("heuristics.py", "double(LIMIT)", "double(LIMIT) + 1", ["first"]),
        ("heuristics.py", "LIMIT = 5", "LIMIT = 6", ["first"]),
        ("helpers.py", "3 * x", "4 * x", ["second"]),
        ("heuristics.py", "import math", "import cmath as math", ["second"]),
        ("heuristics.py", "LIMIT = 5", "LIMIT = 5\nprint(LIMIT)", ["first", "second"]),
        ("heuristics.py", "LIMIT = 5", "# why\n\nLIMIT = (5)", []),
        ("heuristics.py", "LIMIT = 5", "LIMIT = 5\nimport os\ndef third(): return os", []),
        ("heuristics.py", "first(1)", "first(2)", []),
    ],
)
def test_an_edit_outdates_only_the_functions_that_reach_it(load, write, file, old, new, affected):
    texts = {"heuristics.py": TWO, "helpers.py": HELPERS}
    spec = "".join(calling(f"heuristics.py:{name}", name) for name in ("first", "second"))
    for name, text in texts.items():
        write(name, text)
    before = {cell.key for cell in load(spec).cells()}
    write(file, texts[file].replace(old, new))
    cells = load(spec).cells()
    assert [cell.heuristic.label for cell in cells if cell.key not in before] == affected


@pytest.mark.parametrize(
    "code",
    [
        "def solve(seed): return globals()['st' + 'ep']()\ndef step(): return 1",
        "ALL = []\n@ALL.append\ndef step(): return 1\ndef solve(seed): return ALL[0]()",
        "class A: pass\nclass B(A): x = 1\ndef solve(seed): return A.__subclasses__()[0].x",
        "class A: x = 0\nb = A\nb.x = 1\ndef solve(seed): return A.x",
    ],
)
def test_code_that_is_reached_indirectly_counts(load, write, code):
    write("solver.py", code)
    before = load(calling("solver.py:solve"))
    write("solver.py", code.replace("1", "2"))
    after = load(calling("solver.py:solve"))
    assert (solve(before), solve(after)) == (1, 2)
    assert before.cells()[0].key != after.cells()[0].key


def test_studies_with_equal_file_names_do_not_mix(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "helpers", callers_own := ModuleType("helpers"))
    studies = []
    for number in 1, 2:
        write(f"{number}/helpers.py", f"VALUE = {number}")
        write(f"{number}/problems.py", "def solve(seed):\n import helpers\n return helpers.VALUE")
        studies.append(load_study(write(f"{number}/spec.toml", calling("problems.py:solve"))))
    assert [solve(study) for study in studies * 2] == [1, 2, 1, 2]
    assert sys.modules["helpers"] is callers_own


def test_an_edit_of_equal_size_and_time_is_seen(load, write, tmp_path):
    write("solver.py", "from helpers import VALUE\ndef solve(seed): return VALUE")
    for value in 1, 2:
        os.utime(write("helpers.py", f"VALUE = {value}"), (1e9, 1e9))
        assert solve(load(calling("solver.py:solve"))) == value
    assert not list(tmp_path.rglob("*.pyc"))


def test_data_that_a_module_reads_on_import_is_read_again(load, write):
    write(
        "solver.py",
        """
        from pathlib import Path
        VALUE = Path(__file__).with_name("value.txt").read_text()
        def solve(seed): return VALUE
        """,
    )
    for value in "12":
        write("value.txt", value)
        assert solve(load(calling("solver.py:solve"))) == value


@pytest.mark.parametrize("target", ["heuristics/random.py:solve", "heuristics.random:solve"])
def test_code_in_a_folder_loads_in_a_process_without_it(write, tmp_path, target):
    write("study/problems.py", "A = 1")
    write("study/heuristics/common.py", "B = 20")
    write("study/heuristics/moves.py", "C = 300")
    write(
        "study/heuristics/random.py",
        """
        import random, problems
        from .common import B
        def solve(seed):
            from moves import C
            return problems.A + B + C + random.choice([4000])
        """,
    )
    study = load_study(write("study/spec.toml", calling(target)))
    shutil.rmtree(tmp_path / "study")
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).load()(0))"
    assert int(python("-c", script, input=pickle.dumps(study.heuristics[0].code))) == 4321


def test_a_package_on_the_path_is_followed_and_an_installed_one_imported(load, write, monkeypatch):
    monkeypatch.syspath_prepend(write("lib/mylib/__init__.py", "").parent.parent)
    write("lib/mylib/core.py", "from .parts import VALUE\ndef solve(seed): return VALUE")
    keys = set()
    for value in 1, 2:
        write("lib/mylib/parts.py", f"VALUE = {value}")
        study = load(calling("mylib.core:solve"))
        assert solve(study) == value
        keys.add(study.cells()[0].key)
    assert len(keys) == 2
    installed = load(calling("numpy.random:default_rng")).heuristics[0]
    assert installed.code.load() is importlib.import_module("numpy.random").default_rng


def test_an_import_error_shows_the_users_lines_only(refusal, write, capsys):
    write("helpers.py", "print('loading')\n1 / 0")
    write("solver.py", "import helpers")
    message = refusal(calling("solver.py:solve"))
    files = [line.split('"')[1] for line in message.splitlines() if "File " in line]
    assert [os.path.split(file)[1] for file in files] == ["solver.py", "helpers.py"]
    assert "1 / 0" in message
    assert message.endswith("ZeroDivisionError: division by zero")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("def solve(:", "line 1"),
        ("raise SystemExit(2)", "__main__"),
        ("solve = 3", "not a function"),
    ],
)
def test_unusable_code_is_explained(refusal, write, code, message):
    write("solver.py", code)
    assert message in refusal(calling("solver.py:solve"))


NOTEBOOK = """
import functools
import numpy as np
TABLE = np.arange(3)
WORDS = {"a", "b", "c"}
UNUSED = 1
class Model:
    def score(self): return 7
@functools.lru_cache
def helper(n): return helper(n - 1) if n else TABLE.sum() + len(WORDS)
def make(scale):
    def solve(seed, step=0.5): return scale * helper(2) + Model().score() + sum(i for i in [5])
    return solve
solve = make(10)
"""


def from_notebook(text):
    namespace = {"__name__": "__main__"}
    exec(text, namespace)
    return namespace["solve"]


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("arange(3)", "arange(4)", True),
        ('"c"', '"d"', True),
        ("return 7", "return 8", True),
        ("make(10)", "make(11)", True),
        ("step=0.5", "step=0.6", True),
        ("[5]", "[6]", True),
        ("UNUSED = 1", "\n\nUNUSED = 2", False),
    ],
)
def test_a_functions_fingerprint_covers_what_it_uses(old, new, matters):
    before, after = (key_of(from_notebook(text)) for text in (NOTEBOOK, NOTEBOOK.replace(old, new)))
    assert (before != after) == matters


def test_a_scripts_function_has_one_key_in_every_process(write):
    write("mylib.py", "def offset(): return 1")
    script = write(
        "script.py",
        NOTEBOOK
        + """
import mylib
from tuner.study.spec import load_study
def outer(seed): return solve(seed) + mylib.offset()
for _ in range(2):
    study = load_study({"heuristics": {"h": {"call": outer}}})
    print(study.cells()[0].key, study.heuristics[0].code.load()(0), outer(0))
""",
    )

    def run(hash_seed):
        return python("-B", script, env={**os.environ, "PYTHONHASHSEED": hash_seed}).splitlines()

    lines = run("1") + run("2")
    assert len(set(lines)) == 1
    assert lines[0].endswith(b" 73 73")
    write("mylib.py", "def offset(): return 2")
    assert run("1")[0].split()[0] != lines[0].split()[0]


def test_an_objective_counts_beside_a_heuristic_of_the_same_name():
    def key(objective):
        problem = {"use": objective, "domain": {"binary": True, "size": 2}}
        spec = {"problems": {"p": problem}, "heuristics": {"h": {"call": lambda problem: 0}}}
        return load_study(spec).cells()[0].key

    assert key(lambda x: 1) != key(lambda x: 2)


def test_a_function_that_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(TunerError, match="cannot be sent to workers"):
        key_of(lambda seed: lock)
