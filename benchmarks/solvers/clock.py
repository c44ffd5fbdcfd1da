"""Workers on a simulated clock: the whole search, with no time spent waiting for runs.

A run is worked out at once, and its result is held back until the clock reaches its end. The
search's own time does not move the clock; `stand_in.py` measures with that too.
"""

import heapq
import itertools
import math
from contextlib import contextmanager
from unittest import mock

import numpy as np

from tuner.core.outcome import Outcome
from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.execution.runner import Runner
from tuner.search import budget, loop

LONGEST_WAIT = 0.1  # seconds, as in `Runner.finished`


class Clock:
    """`run(cell, repetition, cutoff)` gives the time that a run takes, and its outcome."""

    def __init__(self, run, workers):
        self._run, self.workers = run, workers
        self.now, self._free, self.spans = 0.0, [0.0] * workers, []
        self._ends, self._numbers = [], itertools.count()

    def monotonic(self):
        return self.now

    def start(self, cell, repetition, cutoff, ticket):
        seconds, outcome = self._run(cell, repetition, cutoff)
        begin = max(heapq.heappop(self._free), self.now)
        heapq.heappush(self._free, begin + seconds)
        self.spans.append((begin, begin + seconds))
        heapq.heappush(self._ends, (begin + seconds, next(self._numbers), ticket, outcome))

    def finished(self, deadline):
        if deadline < math.inf:  # the search then looks at the time between runs too
            deadline = min(deadline, self.now + LONGEST_WAIT)
        if self._ends[0][0] > deadline:
            self.now = max(self.now, deadline)
            return []
        self.now, _, ticket, outcome = heapq.heappop(self._ends)
        return [(ticket, outcome)]

    def abandon(self):
        self.spans = [(begin, min(end, self.now)) for begin, end in self.spans if begin < self.now]
        self._ends, self._free = [], [self.now] * self.workers
        return []


def busy_share(spans, workers, share=1.0):
    """The share of the workers that were busy until that share of the run time was spent."""
    starts, ends = np.transpose(spans)
    moments = np.concatenate([starts, ends])
    order = np.argsort(moments)
    running = np.cumsum(np.repeat([1, -1], len(starts))[order])
    elapsed = moments[order] - starts.min()
    spent = np.append(0, np.cumsum(running[:-1] * np.diff(elapsed)))
    return share * spent[-1] / (workers * np.interp(share * spent[-1], spent, elapsed))


def runs_of(task, seed):
    """A task's solver, as a `Clock` calls it."""

    def run(cell, repetition, cutoff):
        limit = seconds_of_cutoff(cutoff) or evaluations_of_cutoff(cutoff)
        own_seed = (repetition + 1_000_003 * seed) % 2**31
        result = task.run(dict(cell.params), cell.problem.params["instance"], own_seed, limit)
        return result.get(task.cost, 1), Outcome("ok", **result)

    return run


@contextmanager
def simulated(run, workers):
    clock = Clock(run, workers)
    replaced = {name: getattr(clock, name) for name in ("workers", "start", "finished", "abandon")}
    with (
        mock.patch.multiple(Runner, **replaced),
        mock.patch.object(budget, "time", clock),
        mock.patch.object(loop, "time", clock),
    ):
        yield clock
