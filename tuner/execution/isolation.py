"""The parent's side of a child process. If the child dies or hangs, that costs exactly one run."""

import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.execution import child
from tuner.execution.jobs import Kit, Run
from tuner.execution.processes import Process, Supervisor, describe_exit
from tuner.execution.records import Record, pack

# Unlike multiprocessing, this never imports the user's script, so that needs no __main__ guard.
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {0} import main; main()"

_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",  # else the order of a set of strings differs from child to child
    # Runs fill the cores already, and a sum's rounding can depend on the number of threads.
    **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
}


class Isolated:
    """Performs runs in a child process, which is started when needed and then kept."""

    def __init__(
        self,
        kit: Kit,
        pickled_kit: Callable[[], bytes],
        supervisor: Supervisor,
        on_compile: Callable[[], None],
    ) -> None:
        self._timeouts = {name: each.timeout or math.inf for name, each in kit.heuristics.items()}
        self._pickled_kit = pickled_kit
        self._supervisor = supervisor
        self._on_compile = on_compile
        self._process: Process | None = None

    def perform(self, runs: Sequence[Run], seconds: float) -> Iterator[Record]:
        """The records of the first runs: at least one, and none after the child's death."""
        if self._process and (self._process.timed_out or self._process.poll() is not None):
            self.close()
        process = self._process or self._start()
        _send(process, pickle.dumps((runs, seconds)))
        for job, *_ in runs:
            start, timeout = perf_counter(), self._timeouts[job.heuristic]
            message = self._await_record(process, timeout)
            if message == child.DONE:
                return
            if message is None:
                yield pack(self._post_mortem(process, min(perf_counter() - start, timeout)))
                return
            yield message
            if process.timed_out:  # it was killed just as it had finished: nobody is to blame
                break
        if process.timed_out or self._await_record(process, math.inf) is None:
            self.close()

    def _await_record(self, process: Process, timeout: float) -> Any:
        timed = timeout < math.inf
        if timed:
            self._supervisor.set_deadline(process, timeout)
        while (message := _receive(process)) in (child.PAUSE, child.RESUME, child.COMPILING):
            if message == child.PAUSE:
                timeout = self._supervisor.set_deadline(process, math.inf)
            elif message == child.RESUME:
                self._supervisor.set_deadline(process, timeout)
            else:
                self._on_compile()
        if timed:
            self._supervisor.set_deadline(process, math.inf)
        return message

    def _start(self) -> Process:
        kit = self._pickled_kit()
        paths = [str(Path(entry).absolute()) for entry in sys.path]
        self._process = process = self._supervisor.start(
            [sys.executable, "-c", _BOOT.format(child.__name__), *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ENVIRONMENT, **os.environ},
        )
        _send(process, kit)
        if _receive(process) != child.READY:
            self.close()
            self._supervisor.refuse_if_stopped(process)
            raise TunerError(
                f"A worker process {describe_exit(process.returncode)} before its first run. "
                "Its own message, if any, is above."
            )
        return process

    def _post_mortem(self, process: Process, seconds: float) -> Outcome:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        self.close()
        self._supervisor.refuse_if_stopped(process)
        if process.timed_out:
            return Outcome(
                "timeout", seconds=seconds, message="The run took longer than its timeout."
            )
        message = f"The run's process {describe_exit(process.returncode)}."
        return Outcome("crashed", seconds=seconds, message=message)

    def dismiss(self) -> Process | None:
        """Let an idle child exit by itself, so that it flushes the files that users keep open."""
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()
        return self._process

    def close(self) -> None:
        if process := self._process:
            self._process = None
            with suppress(OSError), process:  # which may fail to flush input to the dead child
                self._supervisor.end(process)


def _send(process: Process, message: bytes) -> None:
    assert process.stdin
    with suppress(OSError):  # the child has died, which the next read will show
        process.stdin.write(message)
        process.stdin.flush()


def _receive(process: Process) -> Any:
    """The next message, or None if the child has died."""
    assert process.stdout
    try:
        return pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError):
        return None
