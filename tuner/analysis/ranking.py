"""Configurations in order, and which of them are reliable, effective and contenders."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tuner.analysis import selection, time_to_target
from tuner.analysis.arrays import Bools, Floats, Ints, divide, places
from tuner.analysis.contests import Contests
from tuner.analysis.failures import fails_more_often, unbeaten_at_any_price
from tuner.analysis.measure import Measure
from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.overall import (
    Overall,
    cell_reliability,
    natural_average,
    overall,
    unsolved_problems,
)
from tuner.analysis.sample import Sample


def measure_of_study(
    sample: Sample, planned_runs: int | None, value_name: str | None = None
) -> tuple[Sample, Measure]:
    """The measure to rank by. F needs two successes a problem, so single runs go by PAR."""
    measure = ranking_measure(sample, value_name)
    is_default = not sample.settings.rank_by and measure.name == "F"
    single = is_default and planned_runs == 1 and (time_to_target.attempts(sample) == 1).all()
    if single and len(sample.started) > 1:
        sample = replace(sample, settings=replace(sample.settings, rank_by="PAR"))
        measure = ranking_measure(sample)
    return sample, measure


@dataclass(frozen=True)
class Ranking:
    """A sample judged by one measure. Arrays have an entry a configuration, unless noted."""

    sample: Sample
    measure: Measure
    dropped: tuple[int, ...] = ()  # by a race; their few runs would let them pass any test

    @cached_property
    def scores(self) -> Overall:
        return overall(self.sample, self.measure)

    @cached_property
    def contests(self) -> Contests:
        return Contests(self.sample, self.measure, self.scores)

    @cached_property
    def cell_reliable(self) -> Bools:
        """For each cell: enough of its runs reached the target or, by value, gave one."""
        return self._cell_reliability > self._least_reliability

    @property
    def _least_reliability(self) -> float:
        return 0 if self.measure.prices_failures else self.sample.settings.reliability_above

    @cached_property
    def _cell_reliability(self) -> Floats:
        return cell_reliability(self.sample, self.measure)

    @cached_property
    def reliability(self) -> Floats:
        """The mean share of runs that reached the target or, by value, gave one."""
        return divide(self.sample.over_problems(self._cell_reliability), self._problems_due, 0)

    @cached_property
    def _problems_due(self) -> Floats:
        """On how many problems it is judged: all, less those that a race skipped."""
        sample = self.sample
        if sample.raced:
            return np.maximum(sample.over_problems(np.ones(sample.cells)), 1)
        return np.full(sample.configurations, float(len(sample.started)))

    @cached_property
    def reliable_on(self) -> Floats:
        """On how many problems it is reliable."""
        return self.sample.over_problems(self.cell_reliable)

    @cached_property
    def judged_by_problem(self) -> bool:
        """Whether it takes being reliable on each problem, and not just over all of them.

        A score by value charges for failures itself, and a single attempt shows no share.
        """
        if not self.measure.per_cell or not self.sample.cells:
            return False
        return bool(np.median(time_to_target.attempts(self.sample)) > 1)

    @cached_property
    def unsolved(self) -> Ints:
        """The problems that the score leaves out, since no configuration has one there."""
        return np.flatnonzero(unsolved_problems(self.sample, self.measure))

    @cached_property
    def _counts(self) -> Bools:
        """For each cell, whether the score counts it."""
        return ~np.isin(self.sample.cell_problem, self.unsolved)

    @property
    def _counted(self) -> int:
        return len(self.sample.started) - len(self.unsolved)

    @cached_property
    def reliable(self) -> Bools:
        if self.judged_by_problem and self.scores.kind == "rank":  # a miss costs the last place
            return self.reliable_on > 0
        if self.judged_by_problem:
            due = self.sample.over_problems(self._counts) if self.sample.raced else self._counted
            return np.asarray(self.sample.over_problems(self.cell_reliable & self._counts) == due)
        return self.reliability > self._least_reliability

    @cached_property
    def cell_failures(self) -> Floats:
        if self.measure.per_cell:  # the periods of a run are not independent, so it counts once
            return np.round((1 - self._cell_reliability) * self.sample.runs)
        return self.sample.total(self.measure.failures(self.sample))

    @cached_property
    def failures(self) -> Floats:
        """How many of its runs have no result that the measure could use."""
        return self.sample.over_problems(self.cell_failures)

    @cached_property
    def unpriced_failures(self) -> Floats:
        """The share of its runs that failed, and for which the score holds only a guess."""
        unpriced = self.measure.unpriced_failures(self.sample)
        if self.scores.kind == "rank":  # no result at all costs the last place, the highest price
            unpriced = unpriced * (self._cell_reliability > 0)
        return divide(self.sample.over_problems(unpriced), self.runs, 0)

    @cached_property
    def fails_more(self) -> Bools:
        """In a ranking by value, those that fail clearly more often than a reliable rival."""
        judged = self._has_score & self.measure.failing_could_pay
        significance = self.sample.settings.significance
        return fails_more_often(self.failures * judged, self.runs * judged, significance)

    @cached_property
    def _has_score(self) -> Bools:
        return self.reliable & ~np.isnan(self.scores.loss.value)

    @cached_property
    def eligible(self) -> Bools:
        """Reliable, with a score, and failing no more than the rest: only these can win."""
        return self._has_score & ~self.fails_more

    @cached_property
    def in_the_running(self) -> Bools:
        """The eligible ones that no race dropped, if any are left."""
        left = self.eligible & ~np.isin(np.arange(len(self.eligible)), self.dropped)
        return left if left.any() else self.eligible

    @cached_property
    def order(self) -> Ints:
        """Configurations, best first: the reliable, the unreliable, then those without a score."""
        sample, failed = self.sample, divide(self.failed, self.runs, otherwise=2)
        place = places(self.scores.shown.value)
        keys: list[Bools | Ints | Floats] = [
            ~self.eligible,
            ~self._has_score,
            place,
            -self.reliability,
            failed,
        ]
        if self.judged_by_problem:
            keys.insert(2, -divide(self.reliable_on, self._problems_due, 0))
        if self.measure.per_cell and np.isnan(self.scores.loss.value).any():
            # Let whatever is known order those without a score.
            keys += [places(overall(sample, MEASURES[n]).shown.value) for n in ("ERT", "best")]
        elif self.measure.per_run and place.max(initial=0) + 1 < len(failed):
            keys += self._tie_breakers()
        order = np.lexsort(keys[::-1])
        first = int(self.in_the_running[order].argmax()) if self.dropped else 0
        order[: first + 1] = np.roll(order[: first + 1], 1)  # a few lucky runs win nothing
        return order

    def _tie_breakers(self) -> list[Ints]:
        """Of equal scores, the one that wins more often, and then the quicker to its target."""
        keys = [places(self.other_view.scores.shown.value)] if self.other_view else []
        if (self.sample.success == 1).any():
            keys.append(places(overall(self.sample, MEASURES["PAR"]).shown.value))
        return keys

    @cached_property
    def other_view(self) -> "Ranking | None":
        """Over several problems: by ranks if this one goes by magnitudes, and the reverse."""
        if self.scores.kind == "value":
            return None
        if self.scores.kind != "rank":
            return replace(self, measure=replace(self.measure, overall="rank"))
        average = natural_average(self.sample, self.measure)
        return replace(self, measure=replace(self.measure, overall=average or "relative"))

    @cached_property
    def tried(self) -> Ints:
        """The configurations that have runs, best first."""
        return self.order[self.runs[self.order] > 0]

    @cached_property
    def failed(self) -> Floats:
        """How many runs did not finish."""
        return self.sample.over_problems(self.sample.total(~self.sample.ok))

    @cached_property
    def runs(self) -> Floats:
        return self.sample.over_problems(self.sample.runs)

    @cached_property
    def winner(self) -> int | None:
        return int(self.order[0]) if self.eligible.any() else None

    @cached_property
    def contender(self) -> Bools:
        return self.contenders_among(self.eligible)

    @cached_property
    def effective(self) -> Bools:
        return self.effective_among(self.eligible)

    def contenders_among(self, group: Bools) -> Bools:
        """Those that cannot be told from the best of a group, as if it were alone."""
        members = self._best_first(group)
        # Those that a race dropped were rivals too, so they keep their share of the error rate.
        share = len(members) / max(int((group & self.eligible).sum()), 1)
        level, kept = self.sample.settings.significance * share, np.zeros(len(group), bool)
        failures = self.unpriced_failures
        kept[unbeaten_at_any_price(members, failures, self.contests.unbeaten, level)] = True
        if not kept[members].all() and (rival := self._dissenter(members)) is not None:
            kept[rival] = True
        return kept

    def _best_first(self, group: Bools) -> Ints:
        return self.order[(group & self.in_the_running)[self.order]]

    @cached_property
    def dissenter(self) -> int | None:
        """The best by `other_view`, if it is significantly better than the winner there."""
        return None if self.winner is None else self._dissenter(self._best_first(self.eligible))

    def _dissenter(self, members: Ints) -> int | None:
        if not (view := self.other_view):
            return None
        rival = int(view.order[np.isin(view.order, members)][0])
        return rival if self.is_disputed(int(members[0]), rival) else None

    def is_disputed(self, first: int, second: int) -> bool:
        """Whether the second is significantly better than the first by `other_view`."""
        view, level = self.other_view, self.sample.settings.significance
        return view is not None and view.contests.is_better(second, first, level)

    @cached_property
    def steadier_rival(self) -> int | None:
        """The best one that is a contender only because it fails less often than the winner."""
        members, failures = self._best_first(self.eligible), self.unpriced_failures
        if not len(members) or failures[members[0]] == failures[members].min():
            return None
        beaten = members[~self.contests.unbeaten(members, self.sample.settings.significance)]
        spared = beaten[self.contender[beaten] & (failures[beaten] < failures[members[0]])]
        return int(spared[0]) if len(spared) else None

    @cached_property
    def is_paired(self) -> bool:
        """Whether the contenders were found by tests that pair runs by repetition."""
        members, level = np.flatnonzero(self.in_the_running), self.sample.settings.significance
        return len(members) > 1 and bool(self.contests.paired(members, level))

    def effective_among(self, group: Bools) -> Bools:
        """Those within F's acceptance bound; where that does not apply, the contenders."""
        if not self.has_bound:
            return self.contenders_among(group)
        return group & self.in_the_running & (self.scores.score <= self.bound_among(group))

    @property
    def has_bound(self) -> bool:
        return self.measure == MEASURES["F"] and self._weight_of_MLN > 0

    @property
    def _weight_of_MLN(self) -> float:
        return (self.sample.settings.weights or time_to_target.PAPER_WEIGHTS)[0]

    def bound_among(self, group: Bools) -> Floats:
        """The largest F that is effective. It varies only with unequal numbers of runs."""
        sample, F = self.sample, np.where(group & self.eligible, self.scores.score, np.nan)
        if np.isnan(F).all():
            return F
        best = int(np.nanargmin(F))
        # The bound is built on the variance of MLN, so it shrinks and scales as MLN's term does.
        inverse = sample.over_problems(self._counts / time_to_target.attempts(sample))
        margin = selection.acceptance_margin(inverse, best, sample.settings.significance)
        bound: Floats = F[best] + margin * self._weight_of_MLN / self._counted
        return bound

    @cached_property
    def pareto(self) -> Bools:
        """Not dominated in REL, MLN and SLN. It needs a target."""
        names = ("REL", "MLN", "SLN")
        losses = np.column_stack([overall(self.sample, MEASURES[n]).loss.value for n in names])
        defined = ~np.isnan(losses).any(axis=1)
        front = np.zeros(len(losses), bool)
        front[defined] = selection.pareto_front(losses[defined])
        return front

    def effort_to_halve(self) -> float:
        """The factor in runs that would leave half as many others beside the winner."""
        members = np.flatnonzero(self.eligible)
        loss, significance = self.scores.loss.take(members), self.sample.settings.significance
        if paired := self.contests.paired(members, significance):
            se = paired.against(int(loss.value.argmin()), np.arange(len(members))).se
            loss = loss._replace(se=se)
        return selection.effort_to_halve(loss, self.contender[members], significance)

    def beats(self, first: int, second: int, comparisons: float = 1) -> bool:
        """Whether one is significantly better than another, in one of several two-sided tests.

        It is not if it fails more often, or if ranks and magnitudes clearly disagree about the two.
        """
        pair, level = np.array([first, second]), self.sample.settings.significance
        if not self.eligible[first]:
            return False
        if not self.eligible[second]:
            if fails_more_often(self.failures[pair], self.runs[pair], level / comparisons)[1]:
                return True
            if np.isnan(self.scores.loss.value[second]):
                return False
        return (
            bool(self.unpriced_failures[first] <= self.unpriced_failures[second])
            and self.contests.is_better(first, second, level / comparisons)
            and not self.is_disputed(first, second)
        )
