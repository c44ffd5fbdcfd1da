"""The engine, which makes the `run` object for a problem and calls heuristics with it."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tuner.core.compiled import as_compiled
from tuner.core.environments import Environments
from tuner.core.errors import RunError
from tuner.core.objective import Callbacks, connect
from tuner.core.outcome import Outcome
from tuner.core.problem import Problem, Stop
from tuner.core.runs import run_for
from tuner.core.runs.base import Overrun
from tuner.core.runs.plain import PlainRun

CLOCK_TICK = 0.01  # seconds between updates of `run.progress()` under a time limit


class Interrupted(BaseException):
    """The run was stopped from outside, and has no outcome."""


class Engine:
    """Runs heuristics on one problem, any number of times, in one thread at a time."""

    def __init__(self, problem: Problem, stop: Stop) -> None:
        from tuner.core.native import compile_for

        self._problem, self._stop = problem, stop
        self._run = run = run_for(problem, stop)
        self._callbacks = Callbacks()
        self._objective = connect(run, problem, self._callbacks)
        self._environments = None
        if problem.environments:
            self._environments = Environments(run, problem, stop, self._objective, self._callbacks)
        self._begin = compile_for(type(run).begin, run, 0, 0, 0).entry_point
        self._finish = compile_for(type(run).finish, run).entry_point
        self._pose(0, 0)  # compiles the objective
        self._interrupted = False
        self._heuristic: Callable[..., Any] | None = None
        self._params: Mapping[str, Any] | None = None
        self._start: Callable[[], object]

    def prepare(self, heuristic: Callable[..., Any], params: Mapping[str, Any]) -> None:
        """Compile what these runs need, so that it does not count as their time."""
        from tuner.core.native import compile_for

        run = self._run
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
        repetition: int = 0,
    ) -> Outcome:
        """One run. With a cutoff it ends early, while the heuristic still sees the full budget."""
        if heuristic is not self._heuristic or params is not self._params:
            self.prepare(heuristic, params)
        run, budget = self._run, self._run.max_evaluations
        self._begin(run, seed, change_seed, min(cutoff or budget, budget))
        if self._problem.wants or self._environments:
            self._pose(repetition, change_seed)
        started = time.perf_counter()
        if self._stop.seconds is None:
            self._search()
        else:
            with self._time_limit(self._stop.seconds):
                self._search()
        seconds = time.perf_counter() - started
        try:
            self._finish(run)
        finally:
            self._callbacks.raise_error()
        outcome = run.outcome(seconds)
        if self._environments:
            outcome = self._environments.with_optima(outcome)
        if not outcome.evaluations:
            raise RunError("the heuristic returned without calling run.evaluate")
        return outcome

    def interrupt(self) -> None:
        """From any thread: make the current run, and all later ones, raise `Interrupted`."""
        self._interrupted = True
        self._run.done = True

    def _pose(self, repetition: int, change_seed: int) -> None:
        """Give the objective its keywords for the start of a run."""
        keywords = self._problem.arguments_for(repetition, change_seed)
        if self._environments:
            self._environments.begin(keywords, change_seed)
        else:
            self._objective.supply(keywords)

    def _search(self) -> None:
        try:
            if not self._interrupted:
                self._start()
        except Overrun:
            pass
        finally:
            self._callbacks.raise_error()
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
