"""What slow runs that are still under way will cost.

Quick runs end first, so the runs that have ended understate those that have not. With many workers
and heavy-tailed times, the difference can be a fifth of the budget.
"""

from typing import NamedTuple

from tuner.search.history import Trial

AGE_FACTOR = 2  # with a heavy tail, a run that has lasted so far lasts about as long again
UNHEARD_OF = 1.5  # times the longest run that has ended; one that is older may well be stuck
STUCK_FACTOR = 10  # for such a run. Its limit could be a mere precaution, far beyond the budget


class _Start(NamedTuple):
    number: int
    time: float
    limit: float


class Overdue:
    """Time is told by the runs' own seconds, since a solver may report others than the clock's."""

    def __init__(self) -> None:
        self._starts: dict[tuple[object, ...], _Start] = {}  # of pending runs, oldest first
        self._now = self._longest = 0.0
        self._begun = self._latest_ended = 0
        self._seconds: float | None = None

    def begin(self, trial: Trial, limit: float) -> None:
        self._begun += 1
        self._starts[trial.place, trial.cutoff] = _Start(self._begun, self._now, limit)

    def end(self, trial: Trial, seconds: float) -> None:
        if start := self._starts.pop((trial.place, trial.cutoff), None):
            self._now = max(self._now, start.time + seconds)
            self._longest = max(self._longest, seconds)
            self._latest_ended, self._seconds = max(self._latest_ended, start.number), None

    @property
    def seconds(self) -> float:
        """Beyond their usual cost. Only a run that a later one has overtaken is surely running."""
        if self._seconds is None:
            self._seconds = sum(
                min(self._lifetime(self._now - it.time), it.limit)
                for it in self._starts.values()
                if it.number < self._latest_ended
            )
        return self._seconds

    @property
    def worst(self) -> float:
        """The likely seconds of the oldest run, if it is surely running."""
        oldest = next(iter(self._starts.values()), None)
        if not oldest or oldest.number > self._latest_ended:
            return 0
        return min(AGE_FACTOR * (self._now - oldest.time), oldest.limit)

    def _lifetime(self, age: float) -> float:
        return age * (STUCK_FACTOR if age > UNHEARD_OF * self._longest else AGE_FACTOR)
