"""Which instance a search's next run is made on, and with which repetition.

Instances come into play one by one, so that each has enough runs to be compared within. A run
goes to the one that has had the least.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from tuner.search.coding import Setting
from tuner.search.history import History, Trial
from tuner.search.settings import (
    AFFORDABLE,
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
        self._ended = np.zeros(len(problems))
        self._visited: dict[str, Counter[int]] = defaultdict(Counter)  # by the key of a setting
        self._at = self._left_in_burst = 0
        self._shared: dict[int, int] = {}  # repetitions, by problem

    def __len__(self) -> int:
        return len(self._problems)

    def __contains__(self, problem: int) -> bool:
        return problem in self._position

    @property
    def tried(self) -> int:
        """On how many instances there is a run."""
        return int(np.count_nonzero(self._ended))

    def note(self, problem: int, was_scheduled: bool, cost: float) -> None:
        """Count an ended run. `cost` is what it took of the budget, or 0 if all cost the same."""
        at = self._position[problem]
        self._ended[at] += 1
        self._visits[at] += not was_scheduled
        self._spent[at] += cost

    def is_new_one_due(self, progress: float) -> bool:
        """Whether a new instance should come into play, with `progress` of the search over."""
        runs, in_play = self._visits.sum(), np.count_nonzero(self._visits)
        wanted = max(len(self._problems) * progress / ALL_IN_PLAY, runs / SLOWEST_VISITS)
        wanted = FIRST_INSTANCES + min(wanted, runs / FEWEST_VISITS)
        return bool(in_play < min(int(wanted), len(self._problems)))

    def trial(self, setting: Setting, on_new_one: bool, burst: int) -> Trial:
        """The setting's next run. A `burst` of runs stays on one instance and repetition."""
        if not self._left_in_burst:
            self._at, self._left_in_burst = self._next(setting, on_new_one or burst > 1), burst
            if burst > 1:
                self._shared.pop(self._problems[self._at], None)
        self._left_in_burst -= 1
        self._visits[self._at] += 1
        self._visited[setting.key][self._at] += 1
        problem, fresh = self._problems[self._at], self._history.next_repetition
        trial = Trial("search", setting, problem, fresh)
        # The model's offset for these runs then takes up the luck of that seed too.
        if burst > 1 or (len(self._problems) > 1 and self._visits[self._at] <= SHARED_SEEDS):
            shared = trial._replace(repetition=self._shared.setdefault(problem, fresh))
            return trial if shared in self._history else shared
        return trial

    def affordable(self) -> list[int]:
        """The problems without the dearest."""
        costs = self._spent / np.maximum(self._ended, 1)
        is_kept = (costs <= np.quantile(costs, AFFORDABLE)) | (len(costs) <= FIRST_INSTANCES)
        return [problem for problem, kept in zip(self._problems, is_kept, strict=True) if kept]

    def _next(self, setting: Setting, may_be_new: bool) -> int:
        if may_be_new and not self._visits.all():
            return int(self._visits.argmin())
        # Until an instance has a result, neither its cost nor a cut-off for it is known.
        pool = np.flatnonzero(self._ended if self._ended.any() else self._visits)
        costs = self._spent[pool] / np.maximum(self._ended[pool], 1)
        prices = 1 + THRIFT * costs / (np.median(costs) or 1) if costs.any() else 1
        # A setting that is run again should meet the other instances too.
        own, visited = np.zeros(len(self)), self._visited[setting.key]
        own[list(visited)] = list(visited.values())
        return int(pool[((self._visits[pool] + 1) * (own[pool] + 1) * prices).argmin()])
