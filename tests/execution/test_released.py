"""The stores in released/ were written by version 0.1.0, from the specs beside them.

Never edit that folder. keys.json has each cell's key, and the seeds of its third repetition.
"""

import json
import os
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

import tuner
from tuner.execution.store import Store
from tuner.study.keys import key_fields
from tuner.study.spec import load_study

RELEASED = Path(__file__).parent / "released"
KEYS = json.loads((RELEASED / "keys.json").read_text())

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="one solver is a shell script")


@pytest.fixture
def released(lab):
    shutil.copytree(RELEASED, lab.folder, dirs_exist_ok=True)
    return lab


@pytest.mark.parametrize("name", KEYS)
def test_keys_and_seeds_are_the_released_ones(name):
    cells = load_study(RELEASED / f"{name}.toml").cells()
    assert [[cell.key, cell.seed(2), cell.change_seed(2)] for cell in cells] == KEYS[name]


def test_a_new_field_enters_a_key_only_where_it_is_set():
    @dataclass
    class Settings:
        size: int
        later: int = 0

    assert key_fields(Settings(3)) == {"size": 3}
    assert key_fields(Settings(3, later=1)) == {"size": 3, "later": 1}


@pytest.mark.parametrize("name", KEYS)
def test_an_upgrade_keeps_every_run_and_makes_none(released, name):
    store = f"{name}.db"
    before = released.contents(store)
    assert "Nothing to run" in released.tuner(f"grid {name}.toml --store {store}")[2]
    assert released.contents(store) == before
    assert released.query("PRAGMA user_version", store) == [(2,)]


def test_a_file_edited_before_the_upgrade_is_noticed(released):
    released.write("solver.sh", "#!/bin/sh\necho Best: $(cat level)")
    released.write("level", "1")
    tuner.grid("command.toml")
    released.query("DELETE FROM inputs", "command.tuner.db")  # which format 1 lacks
    later = time.time() + 10
    os.utime(released.write("level", "2"), (later, later))
    assert set(tuner.grid("command.toml").runs["best"]) == {2}


def test_new_runs_get_the_released_seeds(released):
    runs = tuner.grid("command.toml", store="command.db", runs=3).runs
    assert list(runs["seed"][runs["repetition"] == 2]) == [seed for _, seed, _ in KEYS["command"]]


@pytest.mark.parametrize("name", ["builtin", "call"])
def test_a_refinement_is_shown_before_and_after_the_upgrade(released, name):
    store = Path(f"{name}.db")
    content = store.read_bytes()
    before = tuner.load(store, search="refine").as_json()["refine"]
    assert before and store.read_bytes() == content
    tuner.grid(f"{name}.toml", store=store)
    assert tuner.load(store, search="refine").as_json()["refine"] == before


def test_the_runs_of_a_refinement_become_trials(released):
    store = Path("call.db")
    with Store.reading(store) as opened:
        read = opened.database.query("SELECT * FROM trials")
    with Store.writing(store):
        pass
    assert released.query("SELECT * FROM trials", store) == read
    runs = "SELECT cell, cutoff, repetition FROM runs WHERE repetition >= 1e9 ORDER BY 3, 1"
    assert [trial[3:] for trial in read] == released.query(runs, store)
    confirming = len(tuner.load(store, search="refine").results.runs)
    phases = [trial[2] for trial in read]
    assert phases == ["search"] * (len(read) - confirming) + ["confirm"] * confirming


def test_trials_survive_merging_and_pruning(released):
    trials = "SELECT phase, key, repetition FROM trials LEFT JOIN cells ON cell = cells.id"
    assert released.tuner("merge command.db call.db -o both.db")[0] == 0
    with Store.reading(Path("call.db")) as opened:
        expected = opened.database.query(trials)
    for command in "merge call.db -o both.db", "prune both.db --unused":
        assert released.tuner(command)[0] == 0
        assert released.query(trials, "both.db") == expected != []
