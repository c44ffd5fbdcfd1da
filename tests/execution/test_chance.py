"""A solver that is nearly repeatable is not taken for one that has changed."""

import random
import sys
from types import SimpleNamespace

import pytest

from tests.execution.test_stale import command, grid, script
from tuner.api import suspects
from tuner.core.outcome import Outcome
from tuner.execution import repeating
from tuner.execution.repeating import WITNESSES, Retrial, StoredRun

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")


@pytest.mark.parametrize("share", [0.01, 0.05, 0.1, 0.2, 0.3])
def test_simulated_studies_are_hardly_ever_outdated(monkeypatch, share):
    rng, cell = random.Random(1), SimpleNamespace(key="")
    usual, rare = (Outcome(status="ok", best=it) for it in (0.0, 1.0))

    def draw():
        return rare if rng.random() < share else usual

    monkeypatch.setattr(
        repeating, "_in_fresh_processes", lambda *_: (draw() for _ in range(WITNESSES))
    )
    studies = ([StoredRun(cell, it, draw()) for it in range(7)] for _ in range(3000))
    assert sum(Retrial(None).shows_change(runs) for runs in studies) <= 3


@pytest.fixture
def finished(lab, monkeypatch):
    """A study whose solver prints what a hidden script does."""
    monkeypatch.setattr(suspects, "UNNOTICED_SECONDS", 1)

    def finish(text):
        script(lab, "solver", ". ./.hidden/co*")
        lab.write(".hidden/code", text)
        command(lab, ["./solver", "{repetition}"], "", runs=7)
        grid(lab)

    return finish


def test_one_contradicted_run_is_only_a_doubt(lab, finished):
    finished("[ $1 = 3 ] && echo 1 || { sleep 0.05; echo 0; }")
    lab.write(".hidden/code", "echo 0")
    said = grid(lab)
    assert "Nothing to run" in said and "may have used something that" in said
    lab.write(".hidden/code", "echo 1")
    assert "may have" not in grid(lab)


def test_a_change_that_spares_some_runs_outdates_all(lab, finished):
    finished("[ $1 -lt 2 ] && sleep 0.05; echo 0")
    lab.write(".hidden/code", "echo $(($1 >= 2))")
    assert "outdated: something that" in grid(lab)


def test_unrepeatable_code_is_remembered(lab, finished):
    finished("echo $$")
    assert "Nothing to run" in grid(lab)
    lab.write(".hidden/code", "echo 0")  # a streak of one result
    assert "Nothing to run" in grid(lab)
