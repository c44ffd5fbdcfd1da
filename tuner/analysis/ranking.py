"""Configurations in order, and which of them are reliable, effective and contenders."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tuner.analysis import selection, time_to_target
from tuner.analysis.arrays import Bools, Estimate, Floats, Ints, divide, places
from tuner.analysis.failures import fails_more_often
from tuner.analysis.measure import Measure
from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.overall import (
    Overall,
    cell_losses,
    cell_reliability,
    loss_table,
    natural_average,
    overall,
    run_ranks,
    unsolved_problems,
)
from tuner.analysis.pairing import PairedScores
from tuner.analysis.sample import Sample
from tuner.analysis.skew import capped_means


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


def _contenders(
    loss: Estimate,
    paired: PairedScores | None,
    significance: float,
    floors: list[Estimate],
    relative: bool = False,
) -> Bools:
    """No t-test can drop one whose worst runs dwarf the rest, so its floors apply either way."""
    kept = selection.contenders(loss, significance, floors, relative)
    if not paired:
        return kept
    is_skewed = np.any([np.isfinite(floor.value) for floor in floors], axis=0)
    return np.asarray(paired.contenders(significance) & (kept | ~is_skewed))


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
        return divide(self.sample.over_problems(self._cell_reliability), self.problems_due, 0)

    @cached_property
    def problems_due(self) -> Floats:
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
    def _cell_failures(self) -> Floats:
        if self.measure.per_cell:  # the periods of a run are not independent, so it counts once
            return np.round((1 - self._cell_reliability) * self.sample.runs)
        return self.sample.total(self.measure.failures(self.sample))

    @cached_property
    def failures(self) -> Floats:
        """How many of its runs have no result that the measure could use."""
        return self.sample.over_problems(self._cell_failures)

    @property
    def _failing_could_pay(self) -> bool:
        """A failure has no value, and the worst one seen may be a mild charge."""
        return not (self.measure.per_cell or self.measure.prices_failures)

    @cached_property
    def fails_more(self) -> Bools:
        """In a ranking by value, those that fail clearly more often than a reliable rival."""
        judged = self._has_score & self._failing_could_pay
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
            keys.insert(2, -divide(self.reliable_on, self.problems_due, 0))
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

    @property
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
        members = np.flatnonzero(group & self.in_the_running)
        # Those that a race dropped were rivals too, so they keep their share of the error rate.
        share = len(members) / max(int((group & self.eligible).sum()), 1)
        significance = self.sample.settings.significance * share
        kept = np.zeros(len(group), bool)
        kept[members] = self._unbeaten(members, significance)
        if not kept[members].all():
            kept[self._challengers(members)] = True
        return kept

    def _challengers(self, members: Ints) -> list[int]:
        """Those that lose by the score, but have a claim that the score does not see."""
        lost = self.lost_problems[members]
        found = self._dissenter(members), self._first_of(members[lost == lost.min()])
        return [it for it in found if it is not None]

    @cached_property
    def dissenter(self) -> int | None:
        """The best by `other_view`, if it is significantly better than the winner there."""
        return None if self.winner is None else self._dissenter(np.flatnonzero(self.in_the_running))

    def _dissenter(self, members: Ints) -> int | None:
        if not (view := self.other_view):
            return None
        rival, level = view._first_of(members), self.sample.settings.significance
        return rival if view._scores_better(rival, self._first_of(members), level) else None

    def _first_of(self, members: Ints) -> int:
        return int(self.order[np.isin(self.order, members)][0])

    @cached_property
    def lost_problems(self) -> Floats:
        """On how many problems all its runs failed, so that a mean has a guess in their place."""
        guessed = self._failing_could_pay and self.scores.kind != "rank"
        return self.sample.over_problems((self._cell_reliability == 0) & guessed)

    def _unbeaten(self, members: Ints, significance: float) -> Bools:
        """The contender rule among some configurations, over all problems."""
        if self.scores.paired:
            table = loss_table(self.sample, self.scores, members)
            return selection.paired_contenders(table, significance)
        loss, floors = self.scores.loss.take(members), []
        if self.scores.kind == "value":  # a configuration has one cell
            cells = np.searchsorted(self.sample.cell_configuration, members)
            floors = [floor.take(cells) for floor in self._floors]
        paired = self._paired(members, significance)
        kept = _contenders(loss, paired, significance, floors, self._is_logarithmic)
        if self.scores.kind == "rank" and len(members):
            # The ranks of the runs may only bear out the order of the scores.
            place = places(self.scores.score[members])
            kept |= place <= place[loss.value.argmin()]
        return kept

    def _unbeaten_cells(self, cells: Ints, significance: float) -> Bools:
        """The same among some cells of one problem."""
        floors = [floor.take(cells) for floor in self._floors]
        paired = self._pair(cells[None], self._run_losses, self._cell_loss, significance)
        return _contenders(self._cell_loss.take(cells), paired, significance, floors)

    @cached_property
    def is_paired(self) -> bool:
        """Whether the contenders were found by tests that pair runs by repetition."""
        members = np.flatnonzero(self.in_the_running)
        return len(members) > 1 and bool(self._paired(members, self.sample.settings.significance))

    def _paired(self, members: Ints, significance: float) -> PairedScores | None:
        if self._run_losses is None:
            return None
        losses = self._run_ranks if self.scores.kind == "rank" else self._run_losses
        cells = self.sample.cell_table[:, members]
        return self._pair(cells, losses, self.scores.cell_loss, significance)

    def _pair(
        self, cells: Ints, losses: Floats | None, scores: Estimate, significance: float
    ) -> PairedScores | None:
        """Paired scores; None if there are too few pairs, where the unpaired test is stronger."""
        found = None if losses is None else PairedScores.of(self.sample, cells, losses, scores)
        return found if found and found.are_enough(found.losses.shape[1], significance) else None

    @cached_property
    def _run_losses(self) -> Floats | None:
        """Each run's charged loss, if runs can be paired; otherwise None."""
        can_pair = self.sample.paired and self.measure.per_run
        return self.measure.charged_losses(self.sample) if can_pair else None

    @cached_property
    def _run_ranks(self) -> Floats:
        return run_ranks(self.sample, self.measure.losses(self.sample))

    @cached_property
    def _cell_loss(self) -> Estimate:
        """Each cell's loss in the measure's units, or its logarithm for a cost of a success."""
        if self.measure.per_cell and self.scores.kind != "rank":
            return self.scores.cell_loss
        return cell_losses(self.sample, self.measure)

    @cached_property
    def _floors(self) -> list[Estimate]:
        if self.measure.per_cell:
            return []
        sample = self.sample
        return capped_means(sample.cell, self.measure.charged_losses(sample), sample.cells)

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
        if paired := self._paired(members, significance):
            se = paired.against(int(loss.value.argmin()), np.arange(len(members))).se
            loss = loss._replace(se=se)
        return selection.effort_to_halve(loss, self.contender[members], significance)

    def beats(self, first: int, second: int, comparisons: float = 1) -> bool:
        """Whether one is significantly better than another, in one of several two-sided tests.

        It is not if ranks and magnitudes clearly disagree about the two.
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
            self._scores_better(first, second, level / comparisons)
            and bool(self.lost_problems[first] <= self.lost_problems[second])
            and not (self.other_view and self.other_view._scores_better(second, first, level))
        )

    def _scores_better(self, first: int, second: int, significance: float) -> bool:
        pair, loss = np.array([first, second]), self.scores.loss
        if first == second or self._unbeaten(pair, significance)[1]:
            return False
        if self.scores.paired or self._paired(pair, significance):
            return True
        return selection.stands_out(loss, first, second, significance, self._is_logarithmic)

    @property
    def _is_logarithmic(self) -> bool:
        return self.measure.overall == "geometric" and self.scores.kind != "rank"

    def record(self, first: int, second: int) -> tuple[int, int]:
        """On how many problems the first has the better value, and on how many the second."""
        loss = self._cell_loss.value[self._shared_cells(first, second)]
        loss = np.where(np.isnan(loss), np.inf, loss)
        return int((loss[:, 0] < loss[:, 1]).sum()), int((loss[:, 0] > loss[:, 1]).sum())

    def _shared_cells(self, first: int, second: int) -> Ints:
        """A row for each problem on which both ran, with their two cells."""
        sample = self.sample
        a, b = (np.flatnonzero(sample.cell_configuration == it) for it in (first, second))
        problems = sample.cell_problem[a], sample.cell_problem[b]
        return np.column_stack([a[np.isin(*problems)], b[np.isin(*problems[::-1])]])

    def problems_without_lead(self, first: int, second: int, comparisons: int = 1) -> list[int]:
        """The problems with repeated runs of both on which `first` is not significantly better."""
        sample, loss, lacking = self.sample, self._cell_loss, []
        significance = sample.settings.significance / comparisons
        for pair in self._shared_cells(first, second):
            testable = np.isfinite(loss.se[pair]).all() and self.cell_reliable[pair].all()
            if testable and self._unbeaten_cells(pair, significance)[1]:
                lacking.append(int(sample.cell_problem[pair[0]]))
        return lacking

    def problem_winners(self) -> list[tuple[int, int | None, int]]:
        """For each problem: itself, its best reliable cell, and how many cells contend there."""
        sample, loss, winners = self.sample, self._cell_loss, []
        ends = np.searchsorted(sample.cell_problem, np.arange(len(sample.problems) + 1))
        eligible, position = self.cell_reliable & ~np.isnan(loss.value), np.argsort(self.order)
        for problem in sample.started.tolist():
            cells = np.arange(ends[problem], ends[problem + 1])
            cells = cells[eligible[cells]]
            if self._failing_could_pay:
                failures, level = self._cell_failures[cells], sample.settings.significance
                cells = cells[~fails_more_often(failures, sample.runs[cells], level)]
            cells = cells[np.argsort(position[sample.cell_configuration[cells]])]  # settles ties
            best = int(cells[places(loss.value[cells]).argmin()]) if len(cells) else None
            kept = self._unbeaten_cells(cells, sample.settings.significance)
            winners.append((problem, best, int(kept.sum())))
        return winners
