"""Child processes, each in a group of its own that is killed whole at a timeout or a stop."""

import math
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, Any, cast

from tuner.execution import janitor
from tuner.execution.errors import Stopped

WATCH_SECONDS = 0.01
# A scheduler signals all of a job's processes at once. This is how long it may take to reach us.
SIGNAL_GRACE_SECONDS = 0.5

if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"process_group": 0}


class Process(subprocess.Popen[bytes]):
    deadline = math.inf  # on time.monotonic
    timed_out = False
    on_watch: Callable[[], None] | None = None  # called once, if it runs long enough to be seen


class Supervisor:
    """Starts processes for any thread, and sees to it that none outlives its time or its parent."""

    def __init__(self) -> None:
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._running: set[Process] = set()
        self._janitor: subprocess.Popen[bytes] | None = None

    def start(self, words: Sequence[str], **options: Any) -> Process:
        self.refuse_if_stopped()
        with self._lock:
            if self._janitor is None:
                self._janitor = subprocess.Popen(
                    [sys.executable, "-I", "-S", janitor.__file__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    bufsize=0,
                    **_OWN_GROUP,
                )
                threading.Thread(target=self._watch, daemon=True).start()
        process = Process(words, **options, **_OWN_GROUP)
        self._tell_janitor(b"+%d\n" % process.pid)
        with self._lock:
            self._running.add(process)
        if self.stopped.is_set():
            janitor.kill_group(process.pid)
        return process

    def set_deadline(self, process: Process, seconds: float) -> float:
        """Give a process `seconds` from now, and return what it had left."""
        with self._lock:
            now = time.monotonic()
            left, process.deadline = process.deadline - now, now + seconds
        return left

    def end(self, process: Process) -> None:
        """Kill whatever is left of the process's group. Its pipes stay open."""
        with self._lock:
            self._running.discard(process)
        janitor.kill_group(process.pid)
        self._tell_janitor(b"-%d\n" % process.pid)
        process.wait()

    def refuse_if_stopped(self, ended: Process | None = None) -> None:
        """Raise `Stopped` if it is time to, lest a process that `ended` for that be blamed."""
        killed = ended is not None and not ended.timed_out and ended.returncode in _FROM_OUTSIDE
        if self.stopped.is_set() or (killed and self.stopped.wait(SIGNAL_GRACE_SECONDS)):
            raise Stopped

    def stop(self) -> None:
        self.stopped.set()
        with self._lock:
            for process in self._running:
                janitor.kill_group(process.pid)

    def close(self) -> None:
        self.stop()
        if self._janitor:
            self._janitor.communicate()

    def _tell_janitor(self, line: bytes) -> None:
        with suppress(OSError, ValueError):  # it was killed, or has been dismissed
            cast(IO[bytes], self._janitor and self._janitor.stdin).write(line)

    def _watch(self) -> None:
        while not self.stopped.wait(WATCH_SECONDS):
            with self._lock:
                for process in list(self._running):
                    if on_watch := process.on_watch:
                        process.on_watch = None
                        on_watch()
                    if process.poll() is None:
                        if time.monotonic() < process.deadline:
                            continue
                        process.timed_out = True
                    # Also once the leader has ended: its children would hold its output open.
                    janitor.kill_group(process.pid)
                    self._running.remove(process)


# SIGINT, SIGKILL and SIGTERM, as Python and as a shell report them.
_FROM_OUTSIDE = {-2, -9, -15, 130, 137, 143}


def describe_exit(status: int) -> str:
    if -status not in set(signal.Signals):
        return f"exited with status {status}"
    name = signal.Signals(-status).name
    hints = {"SIGKILL": ", perhaps for lack of memory", "SIGSEGV": " (segmentation fault)"}
    return f"was killed by {name}{hints.get(name, '')}"
