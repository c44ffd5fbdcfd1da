"""Feeding a pool with batches of a size that suits the runs, and collecting what comes back."""

import math
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from queue import Empty, SimpleQueue

from tuner.execution.jobs import RunOrder
from tuner.execution.pool import Batch, Pool
from tuner.execution.records import Record

MAX_BATCH = 2000
TICK_SECONDS = 0.1
OVERTIME_SECONDS = 0.3

Finished = list[tuple[RunOrder, Record]]


class RunQueue:
    """A queue of runs before a pool. Memory stays flat: only the batches in flight exist."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._size = 1
        self._queue: deque[Iterator[RunOrder]] = deque()
        self._queued = 0
        self._flying: set[Batch] = set()
        self._landed: SimpleQueue[Batch] = SimpleQueue()
        self._next_tick = 0.0

    @property
    def is_busy(self) -> bool:
        return bool(self._queued or self._flying)

    @property
    def free_workers(self) -> int:
        """How many have nothing to do, and nothing queued for them."""
        return max(self.pool.workers() - len(self._flying) - self._queued, 0)

    def add(self, runs: Iterable[RunOrder], count: int) -> None:
        """Queue `count` runs. Very short ones wait to fill a batch, unless a worker is free."""
        self._queue.append(iter(runs))
        self._queued += count
        if self._size == 1 or len(self._flying) < self.pool.workers():
            self._feed()

    def collect(self, deadline: float) -> Finished:
        """The runs that have ended, as soon as a batch has, and at the latest after a tick."""
        self._feed()
        landed = []
        with suppress(Empty):
            patience = min(self._next_tick, deadline) - time.monotonic()
            landed.append(self._landed.get(timeout=max(patience, 0)))
            while not landed[-1].error:
                landed.append(self._landed.get_nowait())
        for batch in landed:
            if batch.error:
                raise batch.error
        if is_tick := time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + TICK_SECONDS
        finished = _harvest(self._flying if is_tick else landed)
        for batch in landed:
            self._flying.remove(batch)
            self._adapt(batch)
            if unbegun := batch.runs[batch.stored :]:
                self._queue.appendleft(iter(unbegun))
                self._queued += len(unbegun)
        self._feed()
        return finished

    def close(self) -> Finished:
        """Stop the pool, and return the finished runs that have not been collected."""
        finished = _harvest(self._flying)
        self.pool.close()
        return finished

    def _feed(self) -> None:
        # A batch waits for nearly every worker, so that none idles while the caller is busy.
        room = 2 * max(self.pool.workers(), 1) - 1
        while self._queued and len(self._flying) < room:
            # Batches shrink towards the end, so that all workers finish together.
            runs = self._take(min(self._size, math.ceil(self._queued / room)))
            batch = Batch(runs, self.pool.batch_seconds + OVERTIME_SECONDS)
            self._flying.add(batch)
            self.pool.submit(batch, self._landed.put)

    def _take(self, count: int) -> list[RunOrder]:
        runs = list(islice(self._queue[0], count))
        while len(runs) < count:
            self._queue.popleft()
            runs += islice(self._queue[0], count - len(runs))
        self._queued -= count
        return runs

    def _adapt(self, batch: Batch) -> None:
        if batch.records:
            fitting = len(batch.records) * self.pool.batch_seconds / max(batch.seconds, 1e-9)
            self._size = max(1, min(round(fitting), 4 * self._size, MAX_BATCH))


def _harvest(batches: Iterable[Batch]) -> Finished:
    new: Finished = []
    for batch in batches:
        records = batch.records[batch.stored :]
        new += zip(batch.runs[batch.stored :], records, strict=False)
        batch.stored += len(records)
    return new
