"""Feeding a pool with batches of a size that suits the runs, and collecting what comes back."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from queue import Empty, SimpleQueue

from tuner.execution.errors import OutOfTime
from tuner.execution.jobs import Run
from tuner.execution.pool import Batch, Pool
from tuner.execution.records import Record

MAX_BATCH = 2000
TICK_SECONDS = 0.1
OVERTIME_SECONDS = 0.3

Collect = Callable[[Sequence[tuple[Run, Record]]], None]


class Dispatcher:
    """Memory stays flat: only the batches in flight exist at any time."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._size = 1
        self._flying: set[Batch] = set()
        self._landed: SimpleQueue[Batch] = SimpleQueue()

    def dispatch(self, runs: Iterator[Run], count: int, collect: Collect, deadline: float) -> None:
        """Perform `count` runs. `collect` is called at least every tick, even with nothing new."""
        returned: deque[Run] = deque()
        next_tick = time.monotonic() + TICK_SECONDS
        while count or self._flying:
            if (now := time.monotonic()) >= deadline:
                raise OutOfTime
            if now >= next_tick:
                collect(self._harvest(self._flying))
                next_tick = now + TICK_SECONDS
            workers = max(self._pool.workers(), 1)
            # A batch waits for nearly every worker, so that none idles while results are stored.
            while count and len(self._flying) < 2 * workers - 1:
                # Batches shrink towards the end, so that all workers finish together.
                size = min(self._size, math.ceil(count / (2 * workers - 1)))
                taken = [returned.popleft() for _ in range(min(size, len(returned)))]
                taken += islice(runs, size - len(taken))
                batch = Batch(taken, self._pool.batch_seconds + OVERTIME_SECONDS)
                count -= size
                self._flying.add(batch)
                self._pool.submit(batch, self._landed.put)
            try:
                batch = self._landed.get(timeout=min(next_tick, deadline) - now)
            except Empty:
                continue
            collect(self._harvest({batch}))
            self._flying.remove(batch)
            if batch.error:
                raise batch.error
            self._adapt(batch)
            returned.extendleft(reversed(batch.runs[batch.stored :]))
            count += len(batch.runs) - batch.stored

    def close(self) -> list[tuple[Run, Record]]:
        """Stop the pool, and return the finished runs that may not have been collected."""
        finished = [pair for b in self._flying for pair in zip(b.runs, b.records, strict=False)]
        self._pool.close()
        return finished

    def _harvest(self, batches: set[Batch]) -> list[tuple[Run, Record]]:
        new: list[tuple[Run, Record]] = []
        for batch in batches:
            records = batch.records[batch.stored :]
            new += zip(batch.runs[batch.stored :], records, strict=False)
            batch.stored += len(records)
        return new

    def _adapt(self, batch: Batch) -> None:
        if batch.records:
            fitting = len(batch.records) * self._pool.batch_seconds / max(batch.seconds, 1e-9)
            self._size = max(1, min(round(fitting), 4 * self._size, MAX_BATCH))
