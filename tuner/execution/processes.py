"""Starting and ending child processes, none of which outlives its limits or tuner."""

import itertools
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tuner.core.errors import TunerError
from tuner.core.outcome import Status
from tuner.execution import watchdog
from tuner.execution.errors import Stopped
from tuner.execution.limits import Limits

TICK_SECONDS = 0.05  # of the clock that shows a suspension by its lapses
# A scheduler signals all of a job's processes at once. This is how long it may take to reach us.
SIGNAL_GRACE_SECONDS = 0.5
# A solver may answer that signal with its best so far. So each result waits for this share of its
# run's time, and a little longer if the solver is known to catch the signal.
HOLD_SHARE = 0.01
HOLD_SECONDS = 0.005
SHORTEST_HOLD_SECONDS = 0.001  # a shorter one would only slow the shortest runs
SUSPENDED_SECONDS = 0.5  # a longer lapse between ticks was no mere wait for a core

if sys.platform == "win32":
    _OWN_GROUP: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _OWN_GROUP: dict[str, Any] = {"process_group": 0}

KILLED = 15 if sys.platform == "win32" else -9  # the exit status after `watchdog.kill_group`
# SIGINT, SIGKILL and SIGTERM, as Python and as a shell report them.
_FROM_OUTSIDE = {-2, -9, -15, 130, 137, 143}

_WATCHDOG_BOOT = "import sys; sys.path += sys.argv[2:]; import watchdog; watchdog.main(sys.argv[1])"


class WatchdogLost(TunerError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "The process that holds runs to their limits was killed. Finished runs are kept, and "
            "running the study again continues it."
        )


@dataclass(eq=False)
class ProcessTree:
    """A child process with all its descendants."""

    name: str
    pid: int = 0
    turn: int = 0  # counts the limits that it was given


class Kill(NamedTuple):
    """Why and when the watchdog killed a tree."""

    turn: int
    status: Status
    time: float
    cpu_seconds: float


class Supervisor:
    """tuner's side of the watchdog, for any thread. It also notices when tuner was suspended."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        """`environment` holds variables to set in every process, over those of this one."""
        self.stopped = threading.Event()
        self._lock = threading.Lock()
        self._asking = threading.Lock()
        self._running: set[ProcessTree] = set()
        self._watchdog: subprocess.Popen[bytes] | None = None
        self._prefix = uuid.uuid4().hex
        self._numbers = itertools.count()
        self.environment = {**os.environ, **(environment or {})}
        self._last_tick, self._cpu_at_tick = time.monotonic(), time.process_time()
        self._suspended = 0.0
        threading.Thread(target=self._tick, daemon=True).start()

    def new_tree(self) -> ProcessTree:
        """A tree for a process that is about to start. Pass it to `start` or `adopt`."""
        self.refuse_if_stopped()
        with self._asking:
            self._watchdog = self._watchdog or self._start_watchdog()
        return ProcessTree(f"{self._prefix}-{next(self._numbers)}")

    def _start_watchdog(self) -> subprocess.Popen[bytes]:
        # Without site packages and tuner's own, it starts in a few hundredths of a second.
        folders = [Path(watchdog.__file__).parent, Path(sys.modules["psutil"].__path__[0]).parent]
        process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _WATCHDOG_BOOT, self._prefix, *folders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **_OWN_GROUP,
        )
        assert process.stdout
        process.stdout.readline()
        return process

    def start(
        self,
        tree: ProcessTree,
        words: Sequence[str],
        env: Mapping[str, str] | None = None,
        **options: Any,
    ) -> subprocess.Popen[bytes]:
        environment = {**(env or self.environment), watchdog.MARK: tree.name}
        process = subprocess.Popen(words, env=environment, **options, **_OWN_GROUP)
        self.adopt(tree, process.pid)
        return process

    def adopt(self, tree: ProcessTree, pid: int) -> None:
        tree.pid = pid
        with self._lock:
            self._running.add(tree)
        if not self._tell("adopt", tree.name, pid) or self.stopped.is_set():
            watchdog.kill_group(pid)

    def limit(
        self, tree: ProcessTree, limits: Limits, start: float, cpu_at_start: float = 0.0
    ) -> None:
        """Replace the tree's limits by these, which count from `start`, on `time.monotonic`."""
        tree.turn += 1
        deadlines = start + limits.seconds, cpu_at_start + limits.cpu_seconds
        if not self._tell("limit", tree.name, tree.turn, *deadlines, limits.memory):
            watchdog.kill_group(tree.pid)

    def kill_of(self, tree: ProcessTree) -> Kill | None:
        """Why and when the watchdog killed the tree; None if it has not."""
        turn, status, *when, _ = self._ask(tree)
        return Kill(turn, status, *when) if turn else None

    def end(self, tree: ProcessTree) -> None:
        """Kill whatever is left of the tree."""
        with self._lock:
            self._running.discard(tree)
        watchdog.kill_group(tree.pid)
        self._tell("end", tree.name)

    def was_terminated(self, tree: ProcessTree, since: float, catches: bool) -> bool:
        """Whether a run that has just ended may have done so because the whole job got SIGTERM."""
        hold = HOLD_SHARE * (time.monotonic() - since) + HOLD_SECONDS * catches
        if hold < SHORTEST_HOLD_SECONDS:
            return False
        self.stopped.wait(min(hold, SIGNAL_GRACE_SECONDS))
        self.refuse_if_stopped()
        return hold >= HOLD_SECONDS and self._ask(tree)[-1] >= since

    def refuse_if_stopped(self, exit_status: int | None = None) -> None:
        """Raise `Stopped` if tuner is stopping, so that a run it ends is not taken for a crash."""
        is_killed = exit_status in _FROM_OUTSIDE
        if self.stopped.is_set() or (is_killed and self.stopped.wait(SIGNAL_GRACE_SECONDS)):
            raise Stopped

    def suspended(self) -> float:
        """The seconds so far for which this process did not run, as after Ctrl-Z or SIGSTOP."""
        if time.monotonic() - self._last_tick > SUSPENDED_SECONDS:
            self._note_time()
        return self._suspended

    def _note_time(self) -> None:
        with self._lock:
            now, cpu = time.monotonic(), time.process_time()
            lapse = now - self._last_tick
            # A thread that keeps the GIL also stops the ticks, but it uses the CPU.
            if lapse > SUSPENDED_SECONDS and cpu - self._cpu_at_tick < lapse / 10:
                self._suspended += lapse
            self._last_tick, self._cpu_at_tick = now, cpu

    def stop(self) -> None:
        self.stopped.set()
        self._kill_running()

    def _kill_running(self) -> None:
        with self._lock:
            for tree in self._running:
                watchdog.kill_group(tree.pid)

    def close(self) -> None:
        self.stop()
        with self._asking:
            if self._watchdog and self._watchdog.stdin and not self._watchdog.stdin.closed:
                self._watchdog.communicate()

    def _tell(self, *order: object) -> bool:
        assert self._watchdog and self._watchdog.stdin
        with suppress(OSError, ValueError):  # it was killed, or has been dismissed
            os.write(self._watchdog.stdin.fileno(), f"{' '.join(map(str, order))}\n".encode())
            return True
        return False

    def _ask(self, tree: ProcessTree) -> Any:
        assert self._watchdog and self._watchdog.stdout
        with self._asking:
            if self._tell("ask", tree.name) and (answer := self._watchdog.stdout.readline()):
                return json.loads(answer)
        self.refuse_if_stopped(-9)
        raise WatchdogLost

    def _tick(self) -> None:
        while not self.stopped.wait(TICK_SECONDS):
            self._note_time()
            if self._watchdog and self._watchdog.poll() is not None:
                self._kill_running()  # no limit would hold; their workers then find out why


def catches_sigterm(pid: int) -> bool:
    """Whether a process handles SIGTERM. Linux tells this until the process is waited for."""
    with suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb", 0) as file:  # noqa: PTH123
        caught = int(file.read().rpartition(b")")[2].split()[31])
        return bool(caught >> (signal.SIGTERM - 1) & 1)
    return sys.platform != "win32"


def describe_exit(status: int) -> str:
    if -status not in set(signal.Signals):
        return f"exited with status {status}"
    name = signal.Signals(-status).name
    hints = {"SIGKILL": ", perhaps for lack of memory", "SIGSEGV": " (segmentation fault)"}
    return f"was killed by {name}{hints.get(name, '')}"
