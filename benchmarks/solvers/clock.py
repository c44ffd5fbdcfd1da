"""Workers on a simulated clock: the whole search, with no time spent waiting for runs.

A run is worked out at once, and its result is held back until the clock reaches its end. The
search's own time does not move the clock; `stand_in.py` measures with that too.
"""

import heapq
import itertools
from contextlib import contextmanager
from unittest import mock

from tuner.core.outcome import Outcome
from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.execution.runner import Runner


class Clock:
    def __init__(self, task, workers, seed):
        self.task, self.seed = task, seed
        self.now, self.free, self.spans = 0.0, [0.0] * workers, []
        self._ends, self._numbers = [], itertools.count()

    def start(self, cell, repetition, cutoff, ticket):
        params = dict(cell.params)
        limit = seconds_of_cutoff(cutoff) or evaluations_of_cutoff(cutoff)
        seed = (repetition + 1_000_003 * self.seed) % 2**31
        result = self.task.run(params, cell.problem.params["instance"], seed, limit)
        begin = max(heapq.heappop(self.free), self.now)
        end = begin + result.get(self.task.cost, 1)
        heapq.heappush(self.free, end)
        self.spans.append((begin, end))
        heapq.heappush(self._ends, (end, next(self._numbers), ticket, Outcome("ok", **result)))

    def finished(self, deadline):
        self.now, _, ticket, outcome = heapq.heappop(self._ends)
        return [(ticket, outcome)]


@contextmanager
def simulated(task, workers, seed):
    clock = Clock(task, workers, seed)
    with mock.patch.multiple(Runner, workers=workers, start=clock.start, finished=clock.finished):
        yield clock
