"""The workers of one machine. joblib's threads, or Dask's, borrow one for each batch."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from itertools import takewhile
from time import perf_counter, sleep

from tuner.core.outcome import Outcome
from tuner.execution.errors import Stopped
from tuner.execution.executor import Executor
from tuner.execution.isolation import IsolatedExecutor, Launcher
from tuner.execution.jobs import RunOrder, Workload
from tuner.execution.limits import Allowance
from tuner.execution.processes import TICK_SECONDS, Supervisor
from tuner.execution.records import Record, pack, unpack
from tuner.execution.usage import allow_open_files

CLOSING_SECONDS = 0.5  # a thread that is compiling cannot be stopped, and is left behind
EXIT_SECONDS, EXIT_SECONDS_EACH = 2.0, 0.05  # for idle children to flush users' files and exit
OWN_FILES, FILES_A_WORKER = 200, 8  # the most that are open at a time
SPOILING_SHARE = 0.02  # a suspension for this much of a run's time may have decided its result
LATE_TICK_SECONDS = 4 * TICK_SECONDS  # on a loaded machine
MAX_REPEATS = 2  # of such a run, since some schedulers suspend jobs again and again


class Worker:
    """Makes one run at a time, in the calling thread or in a child process."""

    def __init__(self, workload: Workload, launcher: Launcher, supervisor: Supervisor) -> None:
        self._workload, self._supervisor = workload, supervisor
        self.executor = Executor(workload, supervisor)
        self.isolated = IsolatedExecutor(workload, launcher, supervisor)

    def execute(self, runs: Sequence[RunOrder], records: list[Record], seconds: float) -> None:
        alike = list(takewhile(lambda run: run[0].isolated == runs[0][0].isolated, runs))
        count, repeats = len(records), 0
        while len(records) == count:
            repeats += self._attempt(alike, records, seconds, may_repeat=repeats < MAX_REPEATS)

    def _attempt(
        self, runs: Sequence[RunOrder], records: list[Record], seconds: float, may_repeat: bool
    ) -> bool:
        """Append the records of the first runs. True if a suspension spoiled the next one."""
        suspended, allowed = self._supervisor.suspended(), None
        with closing(self._perform(runs, seconds)) as performed:
            for record, (job, *_) in zip(performed, runs, strict=False):
                if job is not allowed:
                    allowed, allowance = job, Allowance.of(self._workload, job)
                    is_judged = allowance.is_judged
                before, suspended = suspended, self._supervisor.suspended()
                if (lapse := suspended - before) or is_judged:
                    outcome = unpack(*record)
                    is_timed = allowance.depends_on_time or outcome.status == "timeout"
                    if is_timed and may_repeat and lapse > SPOILING_SHARE * outcome.seconds:
                        return True
                    record = pack(allowance.judge(_without(lapse, outcome)))
                records.append(record)
        return False

    def _perform(self, runs: Sequence[RunOrder], seconds: float) -> Generator[Record]:
        if runs[0][0].isolated:
            return self.isolated.perform(runs, seconds)
        return (pack(outcome) for outcome in self.executor.perform(runs, seconds))


def _without(lapse: float, outcome: Outcome) -> Outcome:
    """Deduct a suspension from the run's seconds, but never go below its CPU time."""
    # The lapse counts from the last tick, which may have come before the run began.
    if not 0 < lapse <= outcome.seconds + LATE_TICK_SECONDS or outcome.status == "timeout":
        return outcome
    busy = min(outcome.cpu_seconds or 0, outcome.seconds)
    return outcome._replace(seconds=max(outcome.seconds - lapse, busy))


class Workers:
    def __init__(self, workload: Workload, on_compile: Callable[[], None] = lambda: None) -> None:
        self._workload = workload
        self._supervisor = Supervisor(workload.environment)
        self._launcher = Launcher(workload, self._supervisor, on_compile)
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._changed = threading.Condition()

    def execute(self, runs: Sequence[RunOrder], records: list[Record], seconds: float = 0) -> float:
        """Append a record as each run ends, beginning none but the first after `seconds`.

        Returns the time this took.
        """
        start = perf_counter()
        worker = self._borrow()
        try:
            with suppress(Stopped):
                worker.execute(runs, records, seconds)
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify_all()
        return perf_counter() - start

    def _borrow(self) -> Worker:
        with self._changed:
            if not self._idle:
                self._workers.append(Worker(self._workload, self._launcher, self._supervisor))
                allow_open_files(OWN_FILES + FILES_A_WORKER * len(self._workers))
                return self._workers[-1]
            return self._idle.pop()

    def close(self) -> None:
        """Abandon the runs in progress and end every child process."""
        with self._changed:
            if len(self._idle) == len(self._workers):
                self._dismiss_children()
            self._supervisor.stop()
            for worker in self._workers:
                worker.executor.interrupt()
            self._changed.wait_for(lambda: len(self._idle) == len(self._workers), CLOSING_SECONDS)
            for worker in self._idle:
                worker.isolated.close()
        self._launcher.close()
        self._supervisor.close()

    def _dismiss_children(self) -> None:
        children = [child for worker in self._idle if (child := worker.isolated.dismiss())]
        until = perf_counter() + EXIT_SECONDS + EXIT_SECONDS_EACH * len(children)
        for child in children:
            while not child.has_ended() and perf_counter() < until:
                sleep(0.002)
