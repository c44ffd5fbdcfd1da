"""Performing runs one after another, in this thread. Failures become outcomes here."""

import random
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from tuner.core.errors import RunError, TunerError
from tuner.core.outcome import Outcome
from tuner.execution.adapters import call, command
from tuner.execution.errors import Stopped
from tuner.execution.jobs import Job, Kit, Run
from tuner.execution.processes import Supervisor

if TYPE_CHECKING:
    from tuner.core.engine import Engine

KEPT_ENGINES = 256  # `refine` hops between problems
MESSAGE_CHARACTERS = 4000
_NUMBA_NOISE = ("Failed in nopython mode", "During: ")

Prepared = Callable[[int, int], Outcome]  # of the seed and the seed of the problem's changes


class Performer:
    def __init__(self, kit: Kit, supervisor: Supervisor) -> None:
        self._kit = kit
        self._supervisor = supervisor
        self._engines: dict[str, Engine] = {}
        self._prepared: tuple[Job, Prepared] | None = None

    def perform(self, runs: Iterable[Run], seconds: float) -> Iterator[Outcome]:
        """The outcomes of the first runs, as many as begin within `seconds`."""
        until = perf_counter() + seconds
        for job, _, seed, change_seed in runs:
            if self._prepared is None or self._prepared[0] != job:
                self._prepared = job, self._prepare_or_fail(job)
            self._supervisor.refuse_if_stopped()
            start = perf_counter()
            try:
                outcome = self._prepared[1](seed, change_seed)
            except BaseException as error:  # also SystemExit, from users' code
                if isinstance(error, Stopped) or self._supervisor.stopped.is_set():
                    raise Stopped from None
                outcome = Outcome("crashed", seconds=perf_counter() - start, message=explain(error))
            yield outcome
            if perf_counter() > until:
                return

    def _prepare_or_fail(self, job: Job) -> Prepared:
        try:
            return self.prepare(job)
        except (Exception, SystemExit) as error:
            failure = Outcome("crashed", message=explain(error))
            return lambda *_: failure

    def prepare(self, job: Job) -> Prepared:
        """Load and compile what the job needs, so that its runs are timed without that."""
        problem, heuristic = self._kit.problems[job.problem], self._kit.heuristics[job.heuristic]
        if heuristic.code is None:
            return command.CommandRun(problem, heuristic, job, self._supervisor)
        function = heuristic.code.load()
        if heuristic.way == "call":
            run = call.prepare(function, problem, heuristic, job)
        else:
            engine = self._engine_for(job.problem)
            engine.prepare(function, job.arguments)

            def run(seed: int, change_seed: int, /) -> Outcome:
                return engine.run(function, job.arguments, seed, change_seed, job.cutoff)

        return _with_seeded_globals(run) if job.isolated else run

    def _engine_for(self, label: str) -> "Engine":
        from tuner.core.engine import Engine

        if label not in self._engines:
            if len(self._engines) == KEPT_ENGINES:
                self._engines.popitem()
            case = self._kit.problems[label]
            problem = case.problem
            assert problem
            self._engines[label] = Engine(problem, case.stop)
        return self._engines[label]

    def interrupt(self) -> None:
        """End the compiled run in progress: from any thread, once the supervisor has stopped."""
        for engine in list(self._engines.values()):
            engine.interrupt()


def _with_seeded_globals(run: Prepared) -> Prepared:
    def seeded(seed: int, change_seed: int) -> Outcome:
        short = (seed ^ seed >> 32) & 0xFFFFFFFF
        random.seed(seed)
        np.random.seed(short)
        # numba's public way to seed its two generators is a function that must be compiled first.
        # They get other seeds than numpy's, whose stream they would otherwise repeat.
        if native := sys.modules.get("numba._helperlib"):
            native.rnd_seed(native.rnd_get_np_state_ptr(), short ^ 0x85EBCA6B)
            native.rnd_seed(native.rnd_get_py_state_ptr(), short ^ 0x9E3779B9)
        return run(seed, change_seed)

    return seeded


def explain(error: BaseException) -> str:
    """A headline, then the traceback without our own frames."""
    if isinstance(error, RunError | TunerError):
        return str(error)[:MESSAGE_CHARACTERS]
    if type(error).__module__ == "numba.core.errors":
        return _explain_compiling(error)
    report = traceback.TracebackException.from_exception(error)
    ours = Path(__file__).parents[1]
    report.stack[:] = [each for each in report.stack if ours not in Path(each.filename).parents]
    first_line = str(error).strip().partition("\n")[0]
    headline = f"{type(error).__name__}: {first_line:.300}".removesuffix(": ")
    rest = "".join(report.format()).rstrip().removesuffix(headline)
    return f"{headline}\n{rest[-MESSAGE_CHARACTERS:]}".rstrip()


def _explain_compiling(error: BaseException) -> str:
    """numba's message names the user's line; its traceback shows only numba."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    lines = [it for it in plain.splitlines() if it.strip() and not it.startswith(_NUMBA_NOISE)]
    cause = "\n".join(lines)[:MESSAGE_CHARACTERS]
    return (
        f"numba cannot compile this code: {cause}\n"
        "Put @tuner.compiled on the helpers too, or take it off to run the code as plain Python."
    )
