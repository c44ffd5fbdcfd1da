import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from tuner.study.spec import load_study, read_outline

SPEC = """
runs = 5
stop = { evaluations = 100 }
[problems.onemax]
size = 8
xor = { period = 5, periods = 3, severity = 0.5 }
[heuristics.fsa]
T0 = [1, 0.3]
"""

OUTSIDE = """
[problems.data]
file = { glob = "in/*.txt" }
[heuristics.call]
call = "solver.py:solve"
depends_on = "weights"
[heuristics.command]
command = ["python", "run.py", "{file}", "log.txt"]
"""


@pytest.fixture
def outside(write):
    for name in "in/a.txt", "in/b.txt", "weights/w.txt", "log.txt", "shared.py":
        write(f"study/{name}", "1")
    write("study/solver.py", "def solve(seed, file): return 0")
    write("study/run.py", "import shared")
    return write("study/spec.toml", OUTSIDE)


def keys(study):
    return [cell.key for cell in study.cells()]


def seeds(study):
    return [cell.seed(3) for cell in study.cells()]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("runs = 5", "runs = 50"),
        ("[1, 0.3]", "[1.0, 0.30000000000000004]"),
        ("[heuristics.fsa]", "[heuristics.renamed]\nuse = 'fsa'"),
        ("[problems.onemax]", "[problems.renamed]\nuse = 'onemax'"),
        ("[heuristics.fsa]", "[heuristics.fsa]\nboundary = 'clip'"),
        ("[heuristics.fsa]", "[report]\nsignificance = 0.01\n[heuristics.fsa]"),
        ("periods = 3", "changes = 2"),
    ],
)
def test_what_decides_no_result_changes_no_key_or_seed(load, old, new):
    before, after = load(SPEC), load(SPEC.replace(old, new))
    assert (keys(before), seeds(before)) == (keys(after), seeds(after))


@pytest.mark.parametrize(
    ("old", "new", "same_seeds"),
    [
        ("runs = 5", "seed = 2", False),
        ("size = 8", "size = 9", False),
        ("severity = 0.5", "severity = 0.6", False),
        ("evaluations = 100", "evaluations = 101", True),
        ("[heuristics.fsa]", "[heuristics.fsa]\ntimeout = 5", True),
    ],
)
def test_what_decides_a_result_changes_the_key(load, old, new, same_seeds):
    before, after = load(SPEC), load(SPEC.replace(old, new))
    assert not {*keys(before)} & {*keys(after)}
    assert (seeds(before) == seeds(after)) == same_seeds


def test_identities_and_seeds_stay_what_stores_already_hold(load):
    cell = load(SPEC).cells()[0]
    assert (cell.identity, cell.seed(0), cell.change_seed(0)) == (
        "1582a3d6ee03ddca86b793847b1483ab",
        131121173086254,
        77106932010405,
    )


@pytest.mark.parametrize(("word", "cells"), [("{problem}", 2), ("{size}", 1)])
def test_a_name_counts_only_for_code_that_is_told_it(load, word, cells):
    tables = "[problems.easy]\nsize = 1\n[problems.hard]\nsize = 1\n"
    study = load(tables + f"[heuristics.h]\ncommand = ['python', '{word}']")
    assert len({*keys(study)}) == cells


def test_rivals_share_their_changes_but_not_their_seeds(load):
    a, b = load(SPEC).cells()
    assert a.change_seed(0) == b.change_seed(0) != a.change_seed(1)
    assert len({a.seed(0), b.seed(0), a.change_seed(0)}) == 3


def test_seeds_for_outside_code_are_31_bits_distinct_and_uniform(outside):
    first, second, *_ = load_study(outside).cells()
    repetitions = np.arange(1_000_000, dtype=np.uint64)
    drawn = first.seed(repetitions)
    assert drawn[:50].tolist() == [first.seed(repetition) for repetition in range(50)]
    assert len(np.unique(drawn)) == len(drawn)
    assert stats.kstest(drawn[:10_000] / 2**31, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(drawn[1:], drawn[:-1])[0, 1]) < 0.005
    assert np.isin(second.seed(repetitions[:10_000]), drawn[:10_000]).sum() < 3


def test_moving_the_folder_changes_nothing(outside, tmp_path):
    moved = shutil.copytree(outside.parent, tmp_path / "elsewhere" / "deep")
    before, after = load_study(outside), load_study(moved / "spec.toml")
    assert (keys(before), seeds(before)) == (keys(after), seeds(after))
    assert before.fingerprints == after.fingerprints


@pytest.mark.parametrize(
    ("file", "affected"),
    [
        ("in/b.txt", [("b", "call"), ("b", "command")]),
        ("weights/w.txt", [("a", "call"), ("b", "call")]),
        ("shared.py", [("a", "command"), ("b", "command")]),
        ("log.txt", []),
    ],
)
def test_an_edit_outdates_exactly_its_cells_and_is_named(outside, file, affected):
    before = load_study(outside)
    old_cells = before.cells()
    (outside.parent / file).write_text("2")
    changed = []
    for old, new in zip(old_cells, load_study(outside).cells(), strict=True):
        assert (old.identity, old.seed(0)) == (new.identity, new.seed(0))
        if old.key != new.key:
            changed.append((new.problem.label, new.heuristic.label))
            assert [*dict(new.components.items() - old.components.items())] == [f"the file {file}"]
    assert changed == affected
    assert (read_outline(outside).fingerprints != before.fingerprints) == bool(affected)


def test_an_outline_runs_no_code_and_imports_nothing_heavy(outside, write):
    write("study/solver.py", "raise SystemExit(9)")
    write("study/spec.toml", OUTSIDE + "[problems.tsp]\nfile = 'in/a.txt'\n[heuristics.fsa]")
    script = (
        "import sys; from tuner.study.spec import read_outline;"
        f"print(*read_outline({str(outside)!r}).fingerprints);"
        "print({'numba', 'pandas', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert "solver.py" in done.stdout
    assert done.stdout.endswith("set()\n")
