import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import tuner
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.execution import records
from tuner.execution.store import Store, results

FIXTURES = Path(__file__).parent / "format_1"


@pytest.mark.parametrize(
    "solution",
    [np.array([0.5, -1]), np.arange(3), np.arange(129), np.arange(-200, 1), np.arange(99) << 40],
)
def test_an_outcome_survives_packing(solution):
    trace = np.array([(1, 3.0), (7, -np.inf)], IMPROVEMENT)
    outcome = Outcome("ok", np.True_, np.int64(7), np.float32(2), 0.5, Details(solution, trace))
    values, details, _ = records.pack(outcome)
    assert {type(value) for value in values} <= {str, int, float, type(None)}
    back = records.unpack(values, details)
    assert back[:5] == outcome[:5]
    assert back.details.solution.dtype == solution.dtype
    assert np.array_equal(back.details.solution, solution)
    assert np.array_equal(back.details.trace, trace)


def test_results_are_the_same_in_any_number_of_queries(lab, monkeypatch):
    source = "def solve(seed, a): return {'best': a, **({'rare': 5} if a == 2 else {})}"
    whole = tuner.grid(lab.call(source)).results.runs
    assert whole["rare"].isna().tolist() == [True] * 6 + [False] * 3
    monkeypatch.setattr(results, "RUNS_A_QUERY", 2)
    assert results.read_results(lab.store).runs.equals(whole)


def test_a_store_is_one_file_that_is_complete_in_itself(lab):
    expected = tuner.grid("study.toml").as_json()
    assert {path.name for path in lab.folder.glob("*.db*")} == {lab.store.name}
    odd = lab.store.rename(lab.folder / "sent ?#%20")
    for name in ("study.toml", "solver.py"):
        (lab.folder / name).unlink()
    before = odd.read_bytes()
    assert tuner.load(odd).as_json() == expected
    assert odd.read_bytes() == before


def _foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE runs (km)")


def _newer(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 3")


def _overwritten(path):
    content = path.read_bytes()
    path.write_bytes(content[:-4096] + b"\xff" * 4096)


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (_foreign, "another program's"),
        (_newer, "newer version"),
        (_overwritten, "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
        (lambda path: path.write_text("my notes"), "not a tuner store"),
    ],
)
def test_an_unusable_store_is_refused_and_left_untouched(lab, harm, message):
    shutil.copy(FIXTURES / "static.db", lab.store)
    harm(lab.store)
    before = {path: path.read_bytes() for path in lab.folder.iterdir()}
    for command in ("grid", "refine", "report", "check", "export", "prune"):
        status, _, err = lab.tuner(f"{command} study.toml")
        assert status == 2 and message in err, command
    assert {path: path.read_bytes() for path in lab.folder.iterdir()} == before


def test_a_second_writer_is_refused(lab):
    with Store.writing(lab.store):
        status, _, err = lab.tuner("grid study.toml")
        assert status == 2 and "in use" in err
    assert lab.tuner("grid study.toml --runs 1")[0] == 0


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
def test_a_full_disk_is_a_clear_error_and_loses_nothing(lab):
    import resource

    tuner.grid("study.toml")
    before, size = lab.contents(), lab.store.stat().st_size
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with pytest.raises(tuner.TunerError, match="disk is full"):
            tuner.grid("study.toml", runs=500)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert set(before) <= set(lab.contents())
    assert len(tuner.grid("study.toml", runs=500).runs) == 4000


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux permissions")
def test_a_read_only_folder_can_be_read_but_not_written(lab):
    tuner.grid("study.toml")
    before = lab.store.read_bytes()
    # Root ignores permissions, so the script first gives that right up, for its own thread.
    lab.write(
        "unprivileged.py",
        """
        import ctypes, tuner.cli
        ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)())
        lines = "report study.toml", "grid study.toml", "grid study.toml --store new.db"
        print([tuner.cli.run(line.split()) for line in lines])
        """,
    )
    lab.folder.chmod(0o555)
    try:
        out, err = lab.start("", module="unprivileged").communicate()
    finally:
        lab.folder.chmod(0o755)
    assert out.splitlines()[-1] == "[0, 2, 2]"
    assert err.count("read-only") == 2
    assert lab.store.read_bytes() == before


def _assert_contains(actual, expected, place="report"):
    """Later versions may add to a report, but not change what it said."""
    if isinstance(expected, dict):
        for key in expected:
            _assert_contains(actual[key], expected[key], f"{place}.{key}")
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            _assert_contains(*pair, f"{place}[{index}]")
    else:
        assert actual == (pytest.approx(expected) if type(expected) is float else expected), place


@pytest.mark.parametrize("name", ["static", "dynamic"])
def test_a_store_of_format_1_reports_as_it_did_when_it_was_made(name):
    report = tuner.load(FIXTURES / f"{name}.db").as_json()
    _assert_contains(report, json.loads((FIXTURES / f"{name}.json").read_text()))
