"""Where batches go: joblib's threads on this machine, or a cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from tuner.execution.jobs import RunOrder, Workload
from tuner.execution.records import Record
from tuner.execution.workers import Workers


@dataclass(eq=False)
class Batch:
    """Runs for one worker, which may finish only the first of them."""

    runs: list[RunOrder]
    limit: float  # after these seconds the rest goes back to the queue, for any worker to take
    records: list[Record] = field(default_factory=list)  # on this machine they arrive one by one
    stored: int = 0
    seconds: float = 0.0
    error: BaseException | None = None


class Pool(Protocol):
    batch_seconds: float  # long enough to hide the cost of sending a batch

    def workers(self) -> int:
        """How many there are now. Raises `TunerError` if the pool has failed."""

    def submit(self, batch: Batch, done: Callable[[Batch], None]) -> None: ...

    def close(self) -> None: ...


class LocalPool:
    """A thread for each worker. Compiled runs release the GIL; others go to child processes.

    This uses joblib's back end directly: `Parallel` polls for results every 10 ms, which is longer
    than a whole request of `refine` takes.
    """

    batch_seconds = 0.1

    def __init__(
        self, workload: Workload, jobs: int | None, on_compile: Callable[[], None]
    ) -> None:
        from joblib import cpu_count
        from joblib.parallel import ThreadingBackend

        self._jobs: int = jobs or cpu_count()
        self._local_workers = Workers(workload, on_compile)
        self._backend = ThreadingBackend()
        # joblib has no pool of one thread, but a single worker is only ever sent one batch.
        self._backend.configure(n_jobs=max(self._jobs, 2))

    def workers(self) -> int:
        return self._jobs

    def submit(self, batch: Batch, done: Callable[[Batch], None]) -> None:
        def execute() -> None:
            try:
                batch.seconds = self._local_workers.execute(batch.runs, batch.records, batch.limit)
            except BaseException as error:
                batch.error = error
            done(batch)

        self._backend.submit(execute)

    def close(self) -> None:
        self._local_workers.close()
        self._backend.terminate()
