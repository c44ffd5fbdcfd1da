"""Which instance a search's next run is made on, and with which repetition.

Instances come into play one by one, so that each has enough runs to be compared within. A run
goes to the one that has had the least.
"""

from collections.abc import Sequence

import numpy as np

from tuner.search.coding import Floats, Setting
from tuner.search.history import History, Trial
from tuner.search.settings import (
    ALL_IN_PLAY,
    FEWEST_VISITS,
    FIRST_INSTANCES,
    SHARED_SEEDS,
    SLOWEST_VISITS,
    THRIFT,
)


class Schedule:
    def __init__(self, problems: Sequence[int], history: History) -> None:
        self._problems, self._history = problems, history
        self._position = {problem: at for at, problem in enumerate(problems)}
        self._visits = np.zeros(len(problems))
        self._spent = np.zeros(len(problems))
        self._has_result = np.zeros(len(problems), bool)
        self._shared: dict[int, int] = {}  # repetitions, by problem

    def __contains__(self, problem: int) -> bool:
        return problem in self._position

    @property
    def tried(self) -> int:
        """On how many instances there is a run."""
        return int(self._has_result.sum())

    def note(self, problem: int, was_scheduled: bool, cost: float) -> None:
        """`cost` is what the run took of the budget, or 0 if every run takes the same."""
        at = self._position[problem]
        self._has_result[at] = True
        self._visits[at] += not was_scheduled
        self._spent[at] += cost

    def _loads(self) -> Floats:
        """A dear instance teaches no more than a cheap one, so its runs count for more."""
        if not (spent := self._spent > 0).any():
            return self._visits
        typical = np.median(self._spent[spent] / self._visits[spent])
        return self._visits + THRIFT * self._spent / typical

    def is_new_one_due(self, progress: float) -> bool:
        """`progress` is the share of the search that is over."""
        runs, in_play = self._visits.sum(), np.count_nonzero(self._visits)
        wanted = max(len(self._problems) * progress / ALL_IN_PLAY, runs / SLOWEST_VISITS)
        wanted = FIRST_INSTANCES + min(wanted, runs / FEWEST_VISITS)
        return bool(in_play < min(int(wanted), len(self._problems)))

    def trial(self, setting: Setting, on_new_one: bool) -> Trial:
        """Instances with a result are preferred, since only there can a run be cut off."""
        pools = [self._visits == 0] if on_new_one else [self._has_result, self._visits > 0]
        pool = np.flatnonzero(next(it for it in [*pools, self._visits >= 0] if it.any()))
        at = int(pool[self._loads()[pool].argmin()])
        self._visits[at] += 1
        problem, fresh = self._problems[at], self._history.next_repetition
        trial = Trial("search", setting, problem, fresh)
        # The instance's offset then takes up the luck of that seed too.
        if len(self._problems) > 1 and self._visits[at] <= SHARED_SEEDS:
            shared = trial._replace(repetition=self._shared.setdefault(problem, fresh))
            return trial if shared in self._history else shared
        return trial
