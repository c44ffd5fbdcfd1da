"""The parent's side of child processes. If one dies or hangs, that costs exactly one run."""

import io
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.execution import child, usage
from tuner.execution.jobs import THREAD_VARIABLES, Job, RunOrder, Workload, seconds_of_cutoff
from tuner.execution.limits import UNLIMITED, Allowance, Limits, killed
from tuner.execution.processes import (
    KILLED,
    ProcessTree,
    Supervisor,
    catches_sigterm,
    describe_exit,
)
from tuner.execution.records import Record, pack

# Unlike multiprocessing, this never imports the user's script, so that needs no __main__ guard.
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; from {0} import main; main()"

# Runs fill the cores already, and a sum's rounding can depend on the number of threads.
_ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")

MAX_TEMPLATES = 4  # of one worker, which makes another whenever it has loaded or compiled more
QUICK_SECONDS = 0.01
GATHERING_SECONDS = 0.001
MANY_RUNS = 500  # in a batch, which shows that each is far shorter than that
EXIT_SECONDS = 1.0  # between closing its channel and exiting, for a child that ends by itself


class _Inbox(socket.SocketIO):
    """It can let messages gather. Waking for each one takes longer than the shortest runs do."""

    gathers = False

    def readinto(self, buffer: Any) -> int | None:
        if self.gathers:
            time.sleep(GATHERING_SECONDS)
        return super().readinto(buffer)


class Child:
    """A process that runs `child.py`: a new interpreter, or the fork of another child."""

    def __init__(self, supervisor: Supervisor, on_compile: Callable[[], None]) -> None:
        self._supervisor, self._on_compile = supervisor, on_compile
        self.tree: ProcessTree = supervisor.new_tree()
        self._talking = threading.Lock()  # a template may serve many workers
        self._origin: Child | subprocess.Popen[bytes]
        if child.CAN_FORK:  # only a socket can carry the channel of a fork
            self._socket, self._far_end = socket.socketpair()
            for end in self._socket, self._far_end:
                end.settimeout(None)  # whatever default the user's script has set
            self._inbox: IO[bytes] = io.BufferedReader(_Inbox(self._socket, "rb"), 2**18)
            self._outbox: IO[bytes] = self._socket.makefile("wb")

    def spawn(self, pickled_workload: bytes) -> "Child":
        paths = [str(Path(entry).absolute()) for entry in sys.path]
        channel: Any = self._far_end if child.CAN_FORK else subprocess.PIPE
        self._origin = process = self._supervisor.start(
            self.tree,
            [sys.executable, "-c", _BOOT.format(child.__name__), *paths],
            _ONE_THREAD | self._supervisor.environment,
            stdin=channel,
            stdout=channel,
        )
        if process.stdin and process.stdout:
            self._outbox, self._inbox = process.stdin, process.stdout
        else:
            self._far_end.close()
        self._write(pickled_workload)
        if self.receive() is None:
            status = self.end(EXIT_SECONDS)
            self._supervisor.refuse_if_stopped(status)
            raise TunerError(
                f"A worker process {describe_exit(status)} before its first run. "
                "Its own message, if any, is above."
            )
        return self

    def fork(self, job: Job | None = None) -> "Child | None":
        """A copy of this process, which first prepares the job. None if it refuses or has died."""
        with self._talking:
            if not self.ask(child.FORK, job):
                return None
            copy = Child(self._supervisor, self._on_compile)
            with suppress(OSError), copy._far_end:
                socket.send_fds(self._socket, [copy.tree.name.encode()], [copy._far_end.fileno()])
        if (pid := copy.receive()) is None:
            copy._disconnect()
            return None
        copy._origin = self
        self._supervisor.adopt(copy.tree, pid)
        return copy

    def send(self, *order: object) -> None:
        self._write(pickle.dumps(order))

    def _write(self, message: bytes) -> None:
        with suppress(OSError, ValueError):  # it has died, which the next read will show
            self._outbox.write(message)
            self._outbox.flush()

    def receive(self) -> Any:
        """The next message, or None if the child has died."""
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):
            while (message := pickle.load(self._inbox)) == child.COMPILING:
                self._on_compile()
            return message
        return None

    def let_messages_gather(self, gathers: bool) -> None:
        if isinstance(raw := getattr(self._inbox, "raw", None), _Inbox):
            raw.gathers = gathers

    def ask(self, *order: object) -> Any:
        self.send(*order)
        return self.receive()

    def dismiss(self) -> None:
        """Let the child exit by itself, so that it flushes the files that users keep open."""
        with suppress(OSError):
            self._outbox.close()
            if child.CAN_FORK:
                self._socket.shutdown(socket.SHUT_WR)

    def has_hung_up(self) -> bool:
        """Whether it has died while idle. This is quicker than `has_ended`."""
        if not child.CAN_FORK:
            return self.has_ended()
        try:
            return not self._socket.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    def has_ended(self) -> bool:
        if isinstance(self._origin, Child):
            return usage.has_ended(self.tree.pid)
        return self._origin.poll() is not None

    def end(self, patience: float = 0.0) -> int:
        """Kill what is left of it after `patience` seconds, and return its exit status."""
        until = time.monotonic() + patience
        while time.monotonic() < until and not self.has_ended():
            time.sleep(0.001)
        self._supervisor.end(self.tree)
        self._disconnect()
        if not isinstance(self._origin, Child):
            return self._origin.wait()
        with self._origin._talking:
            status: int | None = self._origin.ask(child.WAIT, self.tree.pid)
        return KILLED if status is None else status

    def _disconnect(self) -> None:
        with suppress(OSError):  # it may fail to flush input to the dead child
            self._outbox.close()
        self._inbox.close()
        if child.CAN_FORK:
            self._socket.close()


class Launcher:
    """Makes a pool's children: as forks of a template that has imported the study's libraries.

    The user's own modules are left to each worker, since importing them may open files, start
    threads or pick names for scratch files, which workers must not share.
    """

    def __init__(
        self, workload: Workload, supervisor: Supervisor, on_compile: Callable[[], None]
    ) -> None:
        self._workload, self._supervisor, self._on_compile = workload, supervisor, on_compile
        self._lock = threading.Lock()
        self._pickled_workload = b""
        self._template: Child | None = None

    def new_child(self) -> Child:
        with self._lock:
            self._pickled_workload = self._pickled_workload or pickle_workload(self._workload)
            if child.CAN_FORK and not self._template:
                self._template = self._spawn()
                self._template.ask(child.PRELOAD)
        return (self._template and self._template.fork()) or self._spawn()

    def _spawn(self) -> Child:
        return Child(self._supervisor, self._on_compile).spawn(self._pickled_workload)

    def close(self) -> None:
        if template := self._template:
            self._template = None
            template.end()


class IsolatedExecutor:
    """Performs runs in a child process, which is started when needed and then kept.

    Where runs are likely to be killed, the child that has loaded the user's code stays behind as a
    template and a fork of it does the work. The next fork then has nothing to load or compile.
    """

    def __init__(self, workload: Workload, launcher: Launcher, supervisor: Supervisor) -> None:
        self._workload, self._launcher, self._supervisor = workload, launcher, supervisor
        self._child: Child | None = None
        self._templates: list[Child] = []  # each is a fork of the one before
        self._has_killed = False
        self._has_history = False  # whether any of its processes has finished a run

    def perform(self, runs: Sequence[RunOrder], seconds: float) -> Generator[Record]:
        """The records of the first runs. There are none after the child's death."""
        process = self._child_for(runs[0][0])
        process.send(child.RUN, runs, seconds)
        is_idle = False
        try:
            is_idle = yield from self._records(process, runs)
        finally:
            if not is_idle and self._child:
                self._end_child()

    def _records(self, process: Child, runs: Sequence[RunOrder]) -> Generator[Record, None, bool]:
        """Returns whether the child is fit for more."""
        for job, alike in groupby(run[0] for run in runs):
            limits = Allowance.of(self._workload, job).limits
            process.let_messages_gather(len(runs) >= MANY_RUNS and limits == UNLIMITED)
            for _ in alike:
                start = time.monotonic()
                message, is_alive = self._await_record(process, limits)
                if message == child.DONE:
                    break
                if message is None or (is_alive and self._was_terminated(process, start)):
                    return False
                is_memout = message[0][0] == "memout"
                if is_memout and self._has_history:
                    self.close()  # the memory may be what earlier runs left, so try afresh
                    return False
                yield message
                if is_memout or not is_alive:
                    return False
                self._has_history = True
            if limits != UNLIMITED:
                self._supervisor.limit(process.tree, UNLIMITED, start)
            if message == child.DONE:
                return True
        return bool(process.receive() == child.DONE)

    def _child_for(self, job: Job) -> Child:
        if self._child and self._child.has_hung_up():
            self._end_child()
        process = self._child = self._child or self._new_child()
        is_at_risk = self._has_killed or seconds_of_cutoff(job.cutoff)
        has_room = child.CAN_FORK and len(self._templates) < MAX_TEMPLATES
        if is_at_risk and has_room and (copy := process.fork(job)):
            self._templates.append(process)
            process = self._child = copy
        return process

    def _new_child(self) -> Child:
        while self._templates:
            if copy := self._templates[-1].fork():
                return copy
            self._templates.pop().end()
        return self._launcher.new_child()

    def _await_record(self, process: Child, limits: Limits) -> tuple[Any, bool]:
        """The child's next record, and whether the child lives. None if no run is to blame."""
        # The clock's readings, as if the run had begun without the pauses that it has had since.
        start, cpu_at_start = time.monotonic(), 0.0
        paused = None
        while isinstance(message := process.receive(), list):
            event, now, cpu_now = message
            if event == child.PAUSE:
                paused = now - start, cpu_now - cpu_at_start
                self._supervisor.limit(process.tree, UNLIMITED, start)
            else:
                seconds, cpu_seconds = paused or (0, 0)
                start, cpu_at_start = now - seconds, cpu_now - cpu_seconds
                self._supervisor.limit(process.tree, limits, start, cpu_at_start)
        if message is None:
            outcome = self._post_mortem(process, start, cpu_at_start)
            return outcome and pack(outcome), False
        process.tree.turn += 1  # so that a kill from now on is not blamed on the next run
        return message, True

    def _was_terminated(self, process: Child, start: float) -> bool:
        if time.monotonic() - start < QUICK_SECONDS:  # asking would slow the shortest runs
            return False
        tree = process.tree
        return self._supervisor.was_terminated(tree, start, catches_sigterm(tree.pid))

    def _post_mortem(self, process: Child, start: float, cpu_at_start: float) -> Outcome | None:
        seconds = time.monotonic() - start
        kill = self._supervisor.kill_of(process.tree)
        status = self._end_child(0 if kill else EXIT_SECONDS)
        self._supervisor.refuse_if_stopped(None if kill else status)
        if not kill:
            message = f"The run's process {describe_exit(status)}."
            return Outcome("crashed", seconds=seconds, message=message)
        self._has_killed = True
        if kill.turn != process.tree.turn:  # it was meant for a run that had just finished
            return None
        return killed(kill.status, kill.time - start, kill.cpu_seconds - cpu_at_start)

    def _end_child(self, patience: float = 0.0) -> int:
        assert self._child
        process, self._child = self._child, None
        return process.end(patience)

    def dismiss(self) -> Child | None:
        """Let the idle child exit by itself. Only one may, since copies share their exit hooks."""
        if last := self._child or next(reversed(self._templates), None):
            last.dismiss()
        return last

    def close(self) -> None:
        if self._child:
            self._end_child()
        while self._templates:
            self._templates.pop().end()
        self._has_history = False


def pickle_workload(workload: Workload) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(workload))
    except Exception as error:
        raise TunerError(
            f"The study's functions cannot be sent to a worker process: {error}. "
            "Open files, locks and connections inside the function rather than outside it."
        ) from None
