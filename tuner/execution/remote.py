"""What runs on a Dask worker: the same code as on the user's machine."""

import pickle
import platform
import threading
import time
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import WorkerPlugin, get_worker

from tuner.core.errors import TunerError
from tuner.execution.records import Record
from tuner.execution.shipment import Shipment
from tuner.execution.workers import Workers
from tuner.study.keys import digest


@cache
def edition() -> str:
    """The versions of tuner, its sources and Python, which all machines must share."""
    sources = [
        path.read_text(encoding="utf-8")
        for package in ("tuner", "tuner_heuristics", "tuner_problems")
        for path in sorted(Path(str(files(package))).rglob("*.py"))
    ]
    python = ".".join(platform.python_version_tuple()[:2])
    return f"tuner {version('heuristic-tuner')} ({digest(''.join(sources))[:7]}) on Python {python}"


def another_version(address: str, theirs: str, ours: str) -> TunerError:
    return TunerError(
        f"The worker {address} has {theirs}, but this is {ours}. "
        "Install the same version of tuner everywhere, and restart the workers."
    )


class StudyPlugin(WorkerPlugin):
    """Carries a study to every worker, those that join later included."""

    def __init__(self, shipment: Shipment) -> None:
        self._shipment = shipment
        self._edition = edition()

    def setup(self, worker: Any) -> None:
        self._lock = threading.Lock()
        self._scratch = TemporaryDirectory(dir=worker.local_directory, ignore_cleanup_errors=True)
        self._local_workers: Workers | None = None

    def workers(self, address: str) -> Workers:
        # Not in `setup`, where an error would end the worker and never reach the user.
        if edition() != self._edition:
            raise another_version(address, edition(), self._edition)
        with self._lock:
            self._local_workers = self._local_workers or Workers(
                self._shipment.unpack(Path(self._scratch.name))
            )
            return self._local_workers

    def teardown(self, worker: Any) -> None:
        if self._local_workers:
            self._local_workers.close()
        self._scratch.cleanup()


def execute(plugin_name: str, runs: bytes, limit: float) -> bytes:
    """Make a batch of runs on this worker.

    Runs and records are pickled here, since Dask would search through every tuple of them.
    """
    worker = get_worker()
    records: list[Record] = []
    seconds = 0.0
    if isinstance(plugin := worker.plugins.get(plugin_name), StudyPlugin):
        seconds = plugin.workers(worker.address).execute(pickle.loads(runs), records, limit)
    if not records:  # this worker is closing, and the runs will be sent anew
        time.sleep(0.1)
    return pickle.dumps((records, seconds))
