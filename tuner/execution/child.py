"""The process in which users' Python runs. It reads batches and streams their outcomes back."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from time import perf_counter
from typing import IO, Any

from tuner.core.compiled import on_compile
from tuner.execution.jobs import Job, Kit
from tuner.execution.performer import Performer, Prepared
from tuner.execution.processes import Supervisor
from tuner.execution.records import pack

# Messages other than records.
READY, DONE, COMPILING, PAUSE, RESUME = "ready", "done", "compiling", "pause", "resume"


class _Child(Performer):
    """Loading and compiling stop the clock, for a run's timeout and for its seconds."""

    def __init__(self, kit: Kit, channel: IO[bytes]) -> None:
        super().__init__(kit, Supervisor())
        self._channel = channel
        self._timed = any(heuristic.timeout for heuristic in kit.heuristics.values())
        self._watches_numba = False
        self._pauses = 0
        self._paused_at = 0.0
        self._paused_for = 0.0

    def send(self, message: object) -> None:
        self._channel.write(pickle.dumps(message))
        self._channel.flush()

    def serve(self, inbox: BufferedReader) -> None:
        self.send(READY)
        while inbox.peek(1):
            for outcome in self.perform(*pickle.load(inbox)):
                if self._paused_for:
                    outcome = outcome._replace(seconds=max(outcome.seconds - self._paused_for, 0))
                    self._paused_for = 0.0
                sys.stdout.flush()  # a later run may crash, and take the buffer with it
                self.send(pack(outcome))
            self.send(DONE)

    def prepare(self, job: Job) -> Prepared:
        with self._clock_stopped():
            run = super().prepare(job)
            if not self._watches_numba and "numba" in sys.modules:
                self._watch_numba()
        self._paused_for = 0.0
        return run

    @contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        self._pause()
        try:
            yield
        finally:
            self._resume()

    def _pause(self) -> None:
        self._pauses += 1
        if self._pauses == 1:
            self._paused_at = perf_counter()
            if self._timed:
                self.send(PAUSE)

    def _resume(self) -> None:
        self._pauses -= 1
        if self._pauses == 0:
            self._paused_for += perf_counter() - self._paused_at
            if self._timed:
                self.send(RESUME)

    def _watch_numba(self) -> None:
        """Users' own numba functions compile in the middle of the run that first calls them."""
        from numba.core import event

        child = self

        class Listener(event.Listener):  # type: ignore[misc]
            def on_start(self, _: Any) -> None:
                child._pause()

            def on_end(self, _: Any) -> None:
                child._resume()

        event.register("numba:compiler_lock", Listener())
        self._watches_numba = True


def main() -> None:
    # The channel moves to private descriptors; whatever users print goes to stderr.
    inbox, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    # When a whole job is signalled, the parent decides what becomes of the run in progress.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    with suppress(OSError):  # when memory runs out, Linux should kill this and not the parent
        Path("/proc/self/oom_score_adj").write_text("800")
    with suppress(EOFError, BrokenPipeError):  # the parent is gone
        kit: Kit = pickle.load(inbox)
        os.chdir(kit.folder)
        child = _Child(kit, channel)
        with on_compile(lambda: child.send(COMPILING)):
            child.serve(inbox)
    gc.freeze()  # to exit sooner
