"""Noticing code that keeps state from run to run, whose results depend on the number of workers."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from tuner.execution.first_runs import describe
from tuner.execution.progress import say
from tuner.execution.repeating import SHORT_SECONDS, Retrial, StoredRun, is_timed
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.execution.sameness import same_result
from tuner.study.model import Cell, Study

TIME_SHARE = 0.02  # of a long study, that one repeated run may take


@contextmanager
def checked_for_state(study: Study, runner: Runner, requests: Sequence[Request]) -> Iterator[None]:
    """After the block, repeat an early run in a used worker, and warn if its result differs."""
    firsts: dict[tuple[str, str], tuple[Cell, int]] = {}
    for request in requests:
        cell = request.cell
        group = cell.heuristic.label, cell.problem.table
        if group not in firsts and _may_keep_state(cell) and (new := runner.store.missing(request)):
            firsts[group] = cell, new[0]
    began = time.monotonic()
    yield
    limit = max(SHORT_SECONDS, TIME_SHARE * (time.monotonic() - began))
    for cell, repetition in firsts.values():
        stored = runner.store.outcomes(Request(cell, range(repetition, repetition + 1)))
        if not (first := stored.get(repetition)) or first.status != "ok" or first.seconds > limit:
            continue
        again = runner.repeat(cell, repetition)
        if again.status != "ok" or same_result(first, again):
            continue
        # Unseeded randomness also gives two results, but then fresh processes disagree too.
        runs = (StoredRun(cell, repetition, it) for it in (again, first))
        if any(Retrial(study).contradiction(run) for run in runs):
            say(caution := _caution(cell))
            runner.store.caution(cell, caution)
            return


def _may_keep_state(cell: Cell) -> bool:
    """A `call` that has no objective is left to `tuner check`: it may have effects outside."""
    is_own = cell.heuristic.is_driven and not cell.heuristic.builtin
    is_python = not cell.heuristic.command and (is_own or cell.problem.objective is not None)
    return is_python and not is_timed(cell)


def _caution(cell: Cell) -> str:
    return (
        f"{describe(cell)} is not repeatable: its code keeps state between runs, so results depend "
        "on the order of the runs and on -j. Keep no counter or random generator in a global "
        "variable; a problem that changes as it is evaluated takes `changes`."
    )
