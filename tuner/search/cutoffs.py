"""When a search may end a run early, and at what cost.

A run can be stopped at any time, and the engine cuts a heuristic off at any evaluation without
its knowing. A `call` or `command` can only be handed a smaller `max_evaluations`, and one that
plans by that number would become another algorithm. So some of its successes are repeated under
another limit, and it is cut only while they end alike.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator

from tuner.analysis.costs import CLOCKS
from tuner.core.outcome import Outcome
from tuner.execution.jobs import cutoff_of_seconds, evaluations_of_cutoff, seconds_of_cutoff
from tuner.search.history import Trial
from tuner.search.settings import FIRST_CHECKS, SHORTEST_CUTOFF
from tuner.study.model import Heuristic, Study

RUNS_BEFORE_MORE_CHECKS = 32  # then one more follows whenever the runs have doubled
CANDIDATES = 8  # recent successes, of which the longest is checked


class Cutoffs:
    def __init__(self, study: Study, say: Callable[[str], None]) -> None:
        self._problems, self._say = [it.info for it in study.problems], say
        self._asked, self._passed = Counter[str](), Counter[str]()
        self._evaluations: dict[tuple[str, int, int], int] = {}  # of successes, by their place
        # Runs to repeat, of each heuristic that is handed its limit and may yet be cut.
        self._twins: dict[str, list[tuple[int, Trial]]] = {
            heuristic.label: []
            for heuristic in study.heuristics
            if heuristic.takes_cutoff and not heuristic.is_driven
        }

    def at(self, cost: str, amount: float, heuristic: Heuristic, problem: int) -> int | None:
        """The cut-off at that amount of a cost; None if it cannot be had, or would save nothing."""
        if cost in CLOCKS and not heuristic.is_driven:
            seconds = max(amount, SHORTEST_CUTOFF)
            is_sooner = seconds < min(
                heuristic.timeout or 1e9, self._problems[problem].max_seconds or 1e9
            )
            return cutoff_of_seconds(seconds) if is_sooner else None
        label = heuristic.label
        has_passed = label in self._twins and self._passed[label] >= FIRST_CHECKS
        if cost == "evaluations" and (heuristic.is_driven or has_passed):
            return self._if_sooner(problem, amount)
        return None

    def _if_sooner(self, problem: int, evaluations: float) -> int | None:
        cap = self._problems[problem].max_evaluations or 2**62
        return max(math.ceil(evaluations), 1) if evaluations + 1 < cap else None

    def note(self, trial: Trial, run: Outcome) -> None:
        """Judge a check, or remember a success that one could repeat."""
        label, place = trial.setting.heuristic.label, trial.place
        if label not in self._twins or seconds_of_cutoff(trial.cutoff):
            return
        if trial.phase != "check":
            if run.status == "ok" and run.success and run.evaluations:
                self._evaluations[place] = run.evaluations
                other = (
                    None if trial.cutoff else self._if_sooner(trial.problem, 2 * run.evaluations)
                )
                if other != evaluations_of_cutoff(trial.cutoff):
                    twin = run.evaluations, trial._replace(phase="check", cutoff=other)
                    self._twins[label] = [*self._twins[label], twin][-CANDIDATES:]
        elif run.success and run.evaluations == self._evaluations.get(place, run.evaluations):
            self._passed[label] += 1
            self._asked[label] = max(self._asked[label], self._passed[label])
            self._twins[label] = [it for it in self._twins[label] if it[1].place != place]
        else:
            del self._twins[label]
            self._say(
                f"A run of {label} ended differently with the same seed and another "
                "max_evaluations, so its runs will not be cut off."
            )

    def due_checks(self, runs_made: int) -> Iterator[Trial]:
        wanted = FIRST_CHECKS + (runs_made // RUNS_BEFORE_MORE_CHECKS).bit_length()
        for label, twins in list(self._twins.items()):
            while twins and self._asked[label] < wanted:
                self._asked[label] += 1
                twins.remove(longest := max(twins, key=lambda it: it[0]))
                yield longest[1]
