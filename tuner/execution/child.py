"""The process in which users' Python runs. It takes orders and streams outcomes back.

On Linux it can also serve as a template: asked to, it forks a copy of itself that takes orders over
a socket of its own. A copy is ready in milliseconds, and shares its template's memory.
"""

import faulthandler
import gc
import importlib
import math
import os
import pickle
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tuner.core.compiled import on_compile
from tuner.core.outcome import Outcome
from tuner.execution import usage, watchdog
from tuner.execution.executor import Executor, Prepared
from tuner.execution.file_watcher import FileWatcher
from tuner.execution.importable import make_importable
from tuner.execution.jobs import Job, RunOrder, Workload
from tuner.execution.limits import UNLIMITED, Allowance, killed
from tuner.execution.records import pack

CAN_FORK = sys.platform == "linux"  # the system libraries of macOS do not survive a fork

# Orders, each with its arguments in a tuple.
RUN, PRELOAD, FORK, WAIT = "run", "preload", "fork", "wait"
# Messages other than records. A run with limits sends [START or PAUSE, time, CPU time] when its
# time begins to count, and when it ceases to.
START, PAUSE, DONE, COMPILING = "start", "pause", "done", "compiling"

_alive_at_exit: list[object] = []


class _Child(Executor):
    """Loading and compiling stop the clock, for a run's limits and for its seconds."""

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload, None)
        self._watcher = FileWatcher(workload)  # which hears nothing until it is told of a job
        self._watches_numba = False
        self._limits = UNLIMITED
        self._is_limited = False
        self._pauses = 0
        self._paused_at = 0.0, 0.0  # by the wall clock and the CPU's
        self._paused_for = self._cpu_of_compiling = 0.0
        self._has_compiled = False
        self._modules = len(sys.modules)

    def connect(self, inbox: int, outbox: int) -> None:
        self._inbox, self._outbox = os.fdopen(inbox, "rb"), os.fdopen(outbox, "wb")
        self._own_files = usage.open_files()
        self.send(os.getpid())

    def disconnect(self) -> None:
        """Close the channel. Every fork must, or the parent would not see this process die."""
        self._inbox.close()
        self._outbox.close()

    def send(self, message: object) -> None:
        if not self._outbox.closed:
            self._outbox.write(pickle.dumps(message))
            self._outbox.flush()

    def serve(self) -> None:
        orders: dict[str, Any] = {
            RUN: self._run,
            PRELOAD: self._preload,
            FORK: self._fork,
            WAIT: self._wait,
        }
        while True:
            order, *arguments = pickle.load(self._inbox)
            orders[order](*arguments)

    def _run(self, runs: Sequence[RunOrder], seconds: float) -> None:
        for outcome in self.perform(runs, seconds):
            sys.stdout.flush()  # a later run may crash, and take the buffer with it
            self.send(pack(outcome))
            if outcome.status == "memout":  # the next run must not inherit the memory
                break
        self.send(DONE)

    def _preload(self) -> None:
        for name in self._workload.libraries:
            with suppress(Exception):  # the user's own import will say why
                importlib.import_module(name)
        if "numba" in sys.modules:
            importlib.import_module("tuner.core.native")
        self.send(DONE)

    def _fork(self, job: Job | None) -> None:
        """With a job, fork only if that saves loading or compiling something again."""
        agreed = True
        if job:
            self.prepared(job)
            has_news = self._has_compiled or len(sys.modules) > self._modules
            agreed = has_news and not usage.has_children()
        # A fork has none of its parent's threads, and would share its place in any open file.
        agreed = agreed and usage.threads() == 1 and usage.open_files() <= self._own_files
        self.send(agreed)
        if not agreed:
            return
        with socket.socket(fileno=os.dup(self._inbox.fileno())) as channel:
            channel.settimeout(None)  # whatever default the user's code has set
            name, (descriptor,), *_ = socket.recv_fds(channel, 1024, 1)
        sys.stdout.flush()
        gc.freeze()  # a collection would touch, and so copy, every page
        if os.fork():
            os.close(descriptor)
            return
        os.setpgid(0, 0)
        os.environ[watchdog.MARK] = name.decode()
        os.set_inheritable(descriptor, False)
        self._has_compiled, self._modules = False, len(sys.modules)
        self.connect(descriptor, os.dup(descriptor))

    def _wait(self, pid: int) -> None:
        self.send(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))

    def prepare(self, job: Job) -> Prepared:
        self._watcher.begin(job)
        make_importable(
            self._workload.heuristics[job.heuristic].code,
            self._workload.problems[job.problem].objective,
        )
        run = super().prepare(job)
        if not self._watches_numba and "numba" in sys.modules:
            from tuner.core.native import while_compiling

            # Users' own numba functions compile in the middle of the run that first calls them.
            while_compiling(self._pause, self._resume)
            self._watches_numba = True
        self._limits = Allowance.of(self._workload, job).limits
        return run

    def attempt(self, prepared: Prepared, run: RunOrder) -> Outcome:
        self._is_limited, self._paused_for = self._limits != UNLIMITED, 0.0
        peak = usage.peak_memory() if self._limits.memory < math.inf else math.inf
        self._watcher.begin(run[0])
        self._tell_time(START)
        outcome = super().attempt(prepared, run)
        self._is_limited = False
        if peak < math.inf and usage.peak_memory() > max(peak, self._limits.memory):
            outcome = killed("memout", outcome.seconds, outcome.cpu_seconds)  # between two looks
        if self._paused_for:
            outcome = outcome._replace(seconds=max(outcome.seconds - self._paused_for, 0))
        return outcome._replace(uses=uses) if (uses := self._watcher.take()) else outcome

    def read_cpu_clock(self) -> float:
        return usage.cpu_seconds() - self._cpu_of_compiling

    def _tell_time(self, event: str) -> None:
        if self._is_limited:
            cpu_seconds = usage.cpu_seconds()
            self.send([event, time.monotonic(), cpu_seconds])

    def _pause(self) -> None:
        self._pauses += 1
        if self._pauses == 1:
            self._tell_time(PAUSE)
            self._paused_at = time.perf_counter(), time.process_time()

    def _resume(self) -> None:
        self._pauses -= 1
        if self._pauses == 0:
            self._has_compiled = True
            self._paused_for += time.perf_counter() - self._paused_at[0]
            self._cpu_of_compiling += time.process_time() - self._paused_at[1]
            self._tell_time(START)


def main() -> None:
    # The channel moves to private descriptors; whatever users print goes to stderr.
    inbox, outbox = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    # When a whole job is signalled this dies, and the parent sees that no run is to blame.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with suppress(OSError):  # when memory runs out, Linux should kill this and not the parent
        Path("/proc/self/oom_score_adj").write_text("800")
    with suppress(EOFError, ConnectionError):  # the parent is gone, or has no more work
        with os.fdopen(inbox, "rb", closefd=False) as first:
            workload: Workload = pickle.load(first)
        os.chdir(workload.folder)
        child = _Child(workload)
        child.connect(inbox, outbox)
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=child.disconnect)
        with on_compile(lambda: child.send(COMPILING)):
            child.serve()
    # Without a last collection it exits sooner. Python still empties the modules that are alive
    # then, which flushes the files that users keep open in them.
    _alive_at_exit.extend(sys.modules.values())
    gc.freeze()
