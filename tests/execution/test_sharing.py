"""A store among other writers and readers, on other systems."""

import sqlite3
import threading
from contextlib import closing
from pathlib import PurePosixPath, PureWindowsPath

import pytest

import tuner
from tuner.execution.store import Store, database, lock


def test_a_lock_on_a_file_that_was_just_deleted_is_not_taken_for_the_lock(lab, monkeypatch):
    connect, side = sqlite3.connect, lab.folder / f"{lab.store.name}-lock"

    def connect_as_the_last_writer_leaves(*arguments, **options):
        monkeypatch.setattr(sqlite3, "connect", connect)
        connection = connect(*arguments, **options)
        side.unlink()
        side.touch()
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_as_the_last_writer_leaves)
    with lock.writing(lab.store):
        assert "in use" in lab.tuner("grid study.toml")[2]  # which must not end our lock
        assert "in use" in lab.start("grid study.toml").communicate()[1]
    assert not side.exists()


def test_a_study_outlasts_an_open_reader(lab, monkeypatch):
    tuner.grid("study.toml", runs=1)
    monkeypatch.setattr(database, "READERS_PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(database, "SILENT_WAIT_SECONDS", 0.3)
    with closing(sqlite3.connect(lab.store, check_same_thread=False)) as reader:
        reader.executescript("BEGIN; SELECT * FROM runs")
        told = []

        def let_go(text):
            told.append(text)
            threading.Timer(0.3, reader.rollback).start()

        monkeypatch.setattr(database, "say", let_go)
        assert len(tuner.grid("study.toml", runs=2).runs) == 16
    assert len(told) == 1 and "Another program" in told[0]


def test_an_unknown_error_is_not_called_damage(lab):
    tuner.grid("study.toml", runs=1)
    with pytest.raises(tuner.TunerError, match="no sign of damage"), Store.reading(lab.store) as it:
        it.database.query("SYNTAX OF A LATER RELEASE")


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\host\share\a b.db"), "file:////host/share/a%20b.db?mode=rw"),
        (PureWindowsPath(r"C:\runs\a.db"), "file:///C:/runs/a.db?mode=rw"),
        (PurePosixPath("/runs/what?.db"), "file:///runs/what%3F.db?mode=rw"),
    ],
)
def test_a_uri_has_no_host(path, uri):
    assert lock.uri_of(path, "rw") == uri


def test_a_report_knows_the_most_workers_that_its_runs_had(lab):
    spec = {"heuristics": {"h": {"command": "echo 1"}}}
    for runs, jobs in (1, 3), (1, 1), (2, 2):
        assert tuner.grid(spec, runs=runs, jobs=jobs).results.provenance["jobs"] == "3"
    assert tuner.grid({**spec, "seed": 5}, runs=1, jobs=1).results.provenance["jobs"] == "1"
