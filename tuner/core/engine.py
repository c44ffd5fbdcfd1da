"""Runs heuristics on one problem: the only way in which a `run` comes to life."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tuner.core.compiled import as_compiled
from tuner.core.errors import RunError
from tuner.core.objective import connect
from tuner.core.outcome import Outcome
from tuner.core.problem import Problem, Stop
from tuner.core.runs import run_for
from tuner.core.runs.base import Overrun
from tuner.core.runs.plain import PlainRun

CLOCK_TICK = 0.01  # seconds between updates of `run.progress()` under a time limit


class Interrupted(BaseException):
    """The run was stopped from outside, and has no outcome."""


class Engine:
    """Reusable for any number of runs, by one thread at a time."""

    def __init__(self, problem: Problem, stop: Stop) -> None:
        self._stop = stop
        self._run = run_for(problem, stop)
        self._bridge = connect(self._run, problem)
        self._interrupted = False
        self._heuristic: Callable[..., Any] | None = None
        self._params: Mapping[str, Any] | None = None
        self._start: Callable[[], object]

    def prepare(self, heuristic: Callable[..., Any], params: Mapping[str, Any]) -> None:
        """Compile what these runs need, so that it does not count as their time."""
        from tuner.core.native import compile_for

        run = self._run
        run.begin(0, 0, 0)
        if function := as_compiled(heuristic):
            arguments = (run, *function.positional(params))
            entry = compile_for(function, *arguments).entry_point
            self._start = lambda: entry(*arguments)
        else:
            plain = PlainRun(run)
            self._start = lambda: heuristic(plain, **params)
        self._heuristic, self._params = heuristic, params

    def run(
        self,
        heuristic: Callable[..., Any],
        params: Mapping[str, Any],
        seed: int,
        change_seed: int = 0,
        cutoff: int | None = None,
    ) -> Outcome:
        """One run. With a cutoff it ends early, while the heuristic still sees the full budget."""
        if heuristic is not self._heuristic or params is not self._params:
            self.prepare(heuristic, params)
        run, budget = self._run, self._run.max_evaluations
        run.begin(seed, change_seed, min(cutoff or budget, budget))
        started = time.perf_counter()
        if self._stop.seconds is None:
            self._search()
        else:
            with self._time_limit(self._stop.seconds):
                self._search()
        outcome = run.outcome(time.perf_counter() - started)
        if not outcome.evaluations:
            raise RunError("the heuristic returned without calling run.evaluate")
        return outcome

    def interrupt(self) -> None:
        """From any thread: make the current run, and all later ones, raise `Interrupted`."""
        self._interrupted = True
        self._run.done = True

    def _search(self) -> None:
        try:
            if not self._interrupted:
                self._start()
        except Overrun:
            pass
        finally:
            if self._bridge and (error := self._bridge.error):
                self._bridge.error = None
                raise error from None
        if self._interrupted:
            raise Interrupted

    @contextmanager
    def _time_limit(self, seconds: float) -> Iterator[None]:
        run, finished, deadline = self._run, threading.Event(), time.perf_counter() + seconds

        def watch() -> None:
            while (left := deadline - time.perf_counter()) > 0 or not run.evaluations:
                run.time_spent = min(1 - left / seconds, 1.0)
                if finished.wait(min(abs(left), CLOCK_TICK)):
                    return
            run.done = True

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            finished.set()
            watcher.join()
