"""Performing runs one after another, in this thread. Failures become outcomes here."""

import math
import random
import re
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from time import perf_counter, thread_time
from typing import TYPE_CHECKING

import numpy as np

from tuner.core.errors import RunError, TunerError
from tuner.core.outcome import Outcome
from tuner.execution.adapters import call, command
from tuner.execution.errors import Stopped
from tuner.execution.jobs import Job, RunOrder, Workload, evaluations_of_cutoff
from tuner.execution.processes import Supervisor, WatchdogLost

if TYPE_CHECKING:
    from tuner.core.engine import Engine

KEPT_ENGINES = 256  # `refine` hops between problems
MESSAGE_CHARACTERS = 4000
# Reading the CPU's clock takes system calls, so for this long the wall clock stands in.
CPU_READING_SECONDS = 1e-4
_NUMBA_NOISE = ("Failed in nopython mode", "During: ")

# A job as a function of the seed, the seed of the problem's changes and the repetition.
Prepared = Callable[[int, int, int], Outcome]


class Executor:
    def __init__(self, workload: Workload, supervisor: Supervisor | None) -> None:
        """Without a supervisor it cannot be stopped, and runs no commands."""
        self._workload = workload
        self._supervisor = supervisor
        self._stopped = supervisor.stopped if supervisor else threading.Event()
        self._engines: dict[str, Engine] = {}
        self._prepared: tuple[Job, Prepared] | None = None
        self._cpu_read_at, self._cpu_reading = -math.inf, 0.0

    def perform(self, runs: Iterable[RunOrder], seconds: float) -> Generator[Outcome]:
        """The outcomes of the first runs, as many as begin within `seconds`."""
        until = perf_counter() + seconds
        self._cpu_read_at = -math.inf  # the last batch may have run in another thread or process
        for run in runs:
            prepared = self.prepared(run[0])
            if self._stopped.is_set():
                raise Stopped
            yield self.attempt(prepared, run)
            if perf_counter() > until:
                return

    def attempt(self, prepared: Prepared, run: RunOrder) -> Outcome:
        _, repetition, seed, change_seed = run
        start, cpu_at_start = perf_counter(), self.cpu_seconds()
        try:
            outcome = prepared(seed, change_seed, repetition)
        except BaseException as error:  # also SystemExit, from users' code
            if isinstance(error, Stopped) or self._stopped.is_set():
                raise Stopped from None
            if isinstance(error, WatchdogLost):
                raise
            outcome = Outcome("crashed", seconds=perf_counter() - start, message=explain(error))
        if outcome.cpu_seconds is not None or isinstance(prepared, command.CommandRun):
            return outcome
        return outcome._replace(cpu_seconds=max(self.cpu_seconds() - cpu_at_start, 0.0))

    def cpu_seconds(self) -> float:
        now = perf_counter()
        if now - self._cpu_read_at > CPU_READING_SECONDS:
            self._cpu_read_at, self._cpu_reading = now, self.read_cpu_clock()
        return self._cpu_reading + (now - self._cpu_read_at)

    def read_cpu_clock(self) -> float:
        return thread_time()

    def prepared(self, job: Job) -> Prepared:
        """Like `prepare`, but kept, and a failure becomes that of each run."""
        if self._prepared is None or self._prepared[0] != job:
            try:
                self._prepared = job, self.prepare(job)
            except (Exception, SystemExit) as error:
                failure = Outcome("crashed", message=explain(error))
                self._prepared = job, lambda *_: failure
        return self._prepared[1]

    def prepare(self, job: Job) -> Prepared:
        """Load and compile what the job needs, so that its runs are timed without that."""
        heuristic = self._workload.heuristics[job.heuristic]
        if heuristic.code is None:
            assert self._supervisor
            return command.CommandRun(self._workload, job, self._supervisor)
        function = heuristic.code.load()
        if not heuristic.is_driven:
            run = call.prepare(function, self._workload, job)
        else:
            engine, cutoff = self._engine_for(job.problem), evaluations_of_cutoff(job.cutoff)
            engine.prepare(function, job.arguments)

            def run(seed: int, change_seed: int, repetition: int, /) -> Outcome:
                return engine.run(function, job.arguments, seed, change_seed, cutoff, repetition)

        return _with_seeded_globals(run) if job.isolated else run

    def _engine_for(self, label: str) -> "Engine":
        from tuner.core.engine import Engine

        if label not in self._engines:
            if len(self._engines) == KEPT_ENGINES:
                self._engines.popitem()
            case = self._workload.problems[label]
            problem = case.problem
            assert problem
            self._engines[label] = Engine(problem, case.stop)
        return self._engines[label]

    def interrupt(self) -> None:
        """End the compiled run in progress: from any thread, once the supervisor has stopped."""
        for engine in list(self._engines.values()):
            engine.interrupt()


def _with_seeded_globals(run: Prepared) -> Prepared:
    def seeded(seed: int, change_seed: int, repetition: int) -> Outcome:
        short = (seed ^ seed >> 32) & 0xFFFFFFFF
        random.seed(seed)
        np.random.seed(short)
        if "numba" in sys.modules:
            from tuner.core.native import seed_numba

            seed_numba(short)
        return run(seed, change_seed, repetition)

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
