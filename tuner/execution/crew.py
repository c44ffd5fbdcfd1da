"""The workers of one machine. joblib's threads, or Dask's, borrow one for each batch."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from time import perf_counter, sleep

from tuner.core.errors import TunerError
from tuner.execution.errors import Stopped
from tuner.execution.isolation import Isolated
from tuner.execution.jobs import Kit, Run
from tuner.execution.performer import Performer
from tuner.execution.processes import Supervisor
from tuner.execution.records import Record, pack

CLOSING_SECONDS = 0.5  # a thread that is compiling cannot be stopped, and is left behind


class Crew:
    def __init__(self, kit: Kit, on_compile: Callable[[], None] = lambda: None) -> None:
        self._kit = kit
        self._on_compile = on_compile
        self._supervisor = Supervisor()
        self._workers: list[tuple[Performer, Isolated]] = []
        self._idle: list[tuple[Performer, Isolated]] = []
        self._changed = threading.Condition()

    def execute(self, runs: Sequence[Run], records: list[Record], seconds: float = 0) -> float:
        """Append a record as each run ends, beginning none but the first after `seconds`.

        Returns the time this took.
        """
        start = perf_counter()
        worker = performer, isolated = self._borrow()
        alike = list(takewhile(lambda run: run[0].isolated == runs[0][0].isolated, runs))
        try:
            with suppress(Stopped):
                if runs[0][0].isolated:
                    records.extend(isolated.perform(alike, seconds))
                else:
                    records.extend(map(pack, performer.perform(alike, seconds)))
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify_all()
        return perf_counter() - start

    def _borrow(self) -> tuple[Performer, Isolated]:
        with self._changed:
            if not self._idle:
                self._workers.append(
                    (
                        Performer(self._kit, self._supervisor),
                        Isolated(
                            self._kit, lambda: self._pickled, self._supervisor, self._on_compile
                        ),
                    )
                )
                return self._workers[-1]
            return self._idle.pop()

    @cached_property
    def _pickled(self) -> bytes:
        return pickle_kit(self._kit)

    def close(self) -> None:
        """Abandon the runs in progress and end every child process."""
        with self._changed:
            if len(self._idle) == len(self._workers):
                self._dismiss_children()
            self._supervisor.stop()
            for performer, _ in self._workers:
                performer.interrupt()
            self._changed.wait_for(lambda: len(self._idle) == len(self._workers), CLOSING_SECONDS)
            for _, isolated in self._idle:
                isolated.close()
        self._supervisor.close()

    def _dismiss_children(self) -> None:
        until = perf_counter() + CLOSING_SECONDS
        children = [child for _, isolated in self._idle if (child := isolated.dismiss())]
        while any(child.poll() is None for child in children) and perf_counter() < until:
            sleep(0.002)


def pickle_kit(kit: Kit) -> bytes:
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(kit))
    except Exception as error:
        raise TunerError(
            f"The study's functions cannot be sent to a worker process: {error}. "
            "Open files, locks and connections inside the function rather than outside it."
        ) from None
