"""A pool on a Dask cluster, through joblib's Dask back end."""

import logging
import pickle
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from joblib import parallel_config
from joblib.parallel import BatchedCalls, get_active_backend

from tuner.core.errors import TunerError
from tuner.execution.jobs import Workload
from tuner.execution.pool import Batch
from tuner.execution.progress import say
from tuner.execution.shipment import Shipment, inputs_of
from tuner.study.keys import digest
from tuner.study.model import Study

try:
    from distributed import Client, KilledWorker

    from tuner.execution import remote
except ModuleNotFoundError:
    raise TunerError("--scheduler needs Dask: pip install 'heuristic-tuner[cluster]'") from None

# These log tracebacks of a lost connection, which `Cluster` reports in a sentence.
_LOGS = [logging.getLogger(name) for name in ("distributed", "distributed.client")]

CONNECT_SECONDS = 5
CENSUS_SECONDS = 1.0
MAX_RESENDS = 10  # in a row, of batches under which several workers died
TASKS_A_SECOND = 150  # well within what a Dask scheduler manages


def batch_seconds(workers: int) -> float:
    """How long a batch should take: longer on a large cluster, or the scheduler would lag."""
    return max(0.3, workers / TASKS_A_SECOND)


class Cluster:
    def __init__(
        self, workload: Workload, address: str, store: Path, study: Study | None = None
    ) -> None:
        self._address = address
        # A store has one writer, so this name replaces only what a killed sitting left behind.
        self._plugin_name = f"tuner-{digest(f'{socket.gethostname()} {store.resolve()}')}"
        self._workers, self._counted = -1, -CENSUS_SECONDS
        self._resends = 0
        self.batch_seconds = batch_seconds(1)
        plugin = remote.StudyPlugin(Shipment.pack(workload, inputs_of(study) if study else ()))
        with self._talking():
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        self._log_levels = {log: log.level for log in _LOGS}
        for log in _LOGS:
            log.setLevel(logging.CRITICAL)
        try:
            with self._talking():
                self._refuse_other_versions()
                self._client.register_plugin(plugin, name=self._plugin_name)
        except BaseException:
            self._disconnect()
            raise
        with parallel_config(backend="dask", client=self._client):
            self._backend = get_active_backend()[0]
        self._backend.start_call()

    def _refuse_other_versions(self) -> None:
        def edition() -> str:  # a local function travels whole, so it also runs without tuner
            try:
                from tuner.execution import remote
            except ImportError:
                return "no usable tuner"
            return remote.edition()

        for address, theirs in self._client.run(edition).items():
            if theirs != remote.edition():
                raise remote.another_version(address, theirs, remote.edition())

    def workers(self) -> int:
        if time.monotonic() - self._counted > CENSUS_SECONDS:
            with self._talking():
                if self._client.status != "running":
                    raise ConnectionError("the connection was lost")
                before, self._workers = self._workers, sum(self._client.nthreads().values())
            self._counted = time.monotonic()
            self.batch_seconds = batch_seconds(self._workers)
            if before and not self._workers:
                say(f"Waiting for workers to join {self._address}.")
        return self._workers

    def submit(self, batch: Batch, done: Callable[[Batch], None]) -> None:
        def landed(future: Future[Any]) -> None:
            try:
                (answer,) = self._backend.retrieve_result_callback(future.result())
                batch.records, batch.seconds = pickle.loads(answer)
                self._resends = 0
            except TunerError as error:
                batch.error = error
            except BaseException as error:
                # Workers that die are not the runs' fault: those have their own processes.
                self._resends += 1
                if not isinstance(error, KilledWorker) or self._resends > MAX_RESENDS:
                    batch.error = self._failure(error)
            done(batch)

        arguments = self._plugin_name, pickle.dumps(batch.runs), batch.limit
        calls = BatchedCalls([(remote.execute, arguments, {})], (None, None))
        # The back end's own callback is never told of an error.
        self._backend.submit(calls, lambda _: None).add_done_callback(landed)

    def close(self) -> None:
        self._backend.abort_everything()
        self._backend.stop_call()
        with suppress(Exception):  # the scheduler may be gone
            if self._client.status == "running":
                self._client.unregister_worker_plugin(self._plugin_name)
        self._disconnect()

    def _disconnect(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=1)
        for log, level in self._log_levels.items():
            log.setLevel(level)

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except TunerError:
            raise
        except Exception as error:
            raise self._failure(error) from None

    def _failure(self, error: BaseException) -> TunerError:
        return TunerError(
            f"The Dask scheduler at {self._address} cannot be reached, or has failed ({error}). "
            "Check the address, as in tcp://HOST:8786, and that scheduler and workers have the "
            "same packages as this machine. Finished runs are stored."
        )
