"""Scores and comparisons from fresh, whole runs that played no part in the choice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import bdtr, betaincinv, stdtrit

from tuner.analysis.arrays import Estimate, Floats, Ints, differs, mean_by
from tuner.analysis.failures import fails_more_often
from tuner.analysis.measure import Measure
from tuner.analysis.measures import MEASURES
from tuner.analysis.overall import Overall, loss_table
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.search.coding import Setting
from tuner.search.result import (
    Comparison,
    ConfirmedSetting,
    On,
    ProblemScores,
    Rival,
    Role,
    Verdict,
    finite,
)
from tuner.search.settings import (
    CONFIDENCE,
    FALLBACK,
    FALLBACK_TO_FLAWLESS,
    FAR_WORSE,
    OVERRULING,
    RUNS_A_CELL,
)

SUBSETS = 4000  # of the problems, whose means give the interval of a paired difference
FEWEST_FOR_SUBSETS = 9  # problems; fewer have too few subsets, and get Student's t


def runs_a_cell(measure: Measure, sample_is_dynamic: bool) -> int:
    """How many runs on a problem it takes to give the measure a value there."""
    return (
        RUNS_A_CELL if measure.per_cell and measure.name != "REL" and not sample_is_dynamic else 1
    )


@dataclass(frozen=True)
class Confirmation:
    """Settings that were run in the same blocks. The first is the one to be judged."""

    sample: Sample
    wanted: Measure
    on: On
    unfinished: Sequence[int] = ()  # runs of each setting, whose blocks the sample lacks

    @cached_property
    def measure(self) -> Measure:
        """A measure such as F needs several runs on each problem. Without them, PAR stands in."""
        sample, measure = self.sample, self.wanted
        needed = runs_a_cell(measure, any(it.changes for it in sample.problems))
        if len(sample.started) > 1 and self.on == "held_out" and sample.runs.min() < needed:
            return replace(MEASURES["PAR"], overall="geometric")
        if measure.overall == "rank" and sample.configurations == 1:  # alone, it always comes first
            return replace(measure, overall="mean")
        return measure

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.sample, self.measure)

    @property
    def order(self) -> list[int]:
        """The settings, best first."""
        return [int(it) for it in self._ranking.order]

    @property
    def _scores(self) -> Overall:
        return self._ranking.scores

    @cached_property
    def _samples_problems(self) -> bool:
        """Whether the problems are the sample, so that findings hold for others of their kind."""
        is_sparse = self.on == "held_out" or self.sample.runs.min() == 1
        return len(self.sample.started) > 1 and bool(is_sparse)

    @cached_property
    def _table(self) -> Floats:
        """The loss of each setting (row) on each problem."""
        return loss_table(self.sample, self._scores, np.arange(self.sample.configurations))

    @cached_property
    def _loss(self) -> Estimate:
        if not self._samples_problems or self._scores.kind == "rank":
            return self._scores.loss
        count, problems = self._table.shape
        _, se, df = mean_by(np.repeat(np.arange(count), problems), self._table.ravel(), count)
        return Estimate(self._scores.loss.value, se, df)

    @property
    def _sign(self) -> float:
        return float(self.measure.signs(self.sample)[self.sample.started[0]])

    @cached_property
    def _is_positive(self) -> bool:
        """Whether the score is an amount: it cannot be negative, and has percentages."""
        if self._scores.kind == "rank":
            return False
        if self.measure.per_cell:
            return self.measure.overall == "geometric" or self.measure.name == "REL"
        return not (self.measure.values(self.sample) < 0).any()

    @property
    def _is_logarithmic(self) -> bool:
        """Whether the losses are logarithms of the scores."""
        kind = self._scores.kind
        is_single = kind == "value" and self.measure.overall == "geometric"
        return kind == "geometric" or (is_single and self._is_positive)

    def interval(self) -> tuple[Floats, Floats]:
        """The ends of each setting's confidence interval, in the units of its score."""
        score, (_, se, df) = self._scores.score, self._loss
        if self._scores.kind == "rank":
            se, df = self._scores.se, np.full(len(score), len(self.sample.started) - 1)
        reach = stdtrit(df, (1 + CONFIDENCE) / 2) * se
        if self._is_logarithmic:
            return score * np.exp(-reach), score * np.exp(reach)
        least, most = 0 if self._is_positive else -np.inf, np.inf
        if self._scores.kind == "rank" or self.measure.name == "REL":
            least, most = (1, len(score)) if self._scores.kind == "rank" else (0, 1)
        return np.maximum(score - reach, least), np.minimum(score + reach, most)

    def entry(self, index: int, role: Role, setting: Setting, in_space: bool) -> ConfirmedSetting:
        ranking, sample, (low, high) = self._ranking, self.sample, self.interval()
        own = sample.configuration == index
        return ConfirmedSetting(
            role=role,
            heuristic=setting.heuristic.label,
            params=dict(setting.params),
            runs=int(ranking.runs[index]),
            problems=len(sample.started),
            score=finite(self._scores.score[index]),
            se=finite(self._scores.own_se[index]),
            low=finite(low[index]),
            high=finite(high[index]),
            gap=finite(self._gaps[index]),
            reliability=float(ranking.reliability[index]),
            reliable=bool(ranking.reliable[index]),
            effective=bool(ranking.effective[index]),
            contender=bool(ranking.contender[index]),
            in_space=in_space,
            measure=self.measure.name,
            score_is=self._scores.kind,
            failures=int(ranking.failures[index]),
            unfinished=int(self._unfinished[index]),
            seconds=finite(sample.numbers["seconds"][own].mean()),
        )

    @property
    def _unfinished(self) -> Ints:
        return np.array(self.unfinished or [0] * self.sample.configurations)

    @cached_property
    def _gaps(self) -> Floats:
        """Each setting's mean relative distance from the optima; NaN where that has no sense."""
        sample, measure = self.sample, self.measure
        optima = np.array([it.optimum or np.nan for it in sample.problems])[sample.cell_problem]
        if measure.better != "goal":
            return np.full(sample.configurations, np.nan)
        excess = (measure.estimate(sample).value - optima) * sample.signs[sample.cell_problem]
        return sample.over_problems(excess / np.abs(optima)) / len(sample.started)

    def lead(self, first: int, rival: int, significance: float) -> tuple[float, float, float]:
        """By how much one setting's loss is less than a rival's, with the interval."""
        if not self._samples_problems:
            value, se, df = self._loss.take(np.array([rival, first]))
            lead, error = value[0] - value[1], np.hypot(*se)
            freedom = 1 / np.sum((se / error) ** 4 / df) if error else df.sum()
        else:
            leads = self._table[rival] - self._table[first]
            if self._scores.kind == "rank":
                return _share_won(leads, significance)
            if len(leads) >= FEWEST_FOR_SUBSETS:
                return leads.mean(), *_typical_means(leads, significance)
            one = mean_by(np.zeros(len(leads), int), leads, 1)
            lead, error, freedom = leads.mean(), one.se[0], one.df[0]
        reach = stdtrit(freedom, 1 - significance / 2) * error
        return lead, lead - reach, lead + reach

    def _fails_more(self, rival: int, significance: float) -> tuple[bool, bool]:
        """Whether the first setting, and whether the rival, is ruled out by its failures."""
        ranking, pair = self._ranking, [0, rival]
        more = fails_more_often(ranking.failures[pair], ranking.runs[pair], significance)
        # Where the measure has a price for failing, that decides as long as there is a score.
        first, second = more & (self.measure.failing_could_pay | ~ranking.eligible[pair])
        return bool(first), bool(second)

    def is_displaced_by(self, rival: int) -> bool:
        """Whether the first setting should give way to one that was known before the search."""
        ranking = self._ranking
        level = FALLBACK / 2 if ranking.failures[rival] else FALLBACK_TO_FLAWLESS
        fails, rival_fails = self._fails_more(rival, level)
        if rival_fails or not ranking.reliable[rival]:
            return False
        own, theirs = self._scores.score[[0, rival]]
        is_cost = self.measure.failure_cost and self._scores.kind != "rank"
        if fails or not ranking.reliable[0] or (is_cost and own > FAR_WORSE * theirs > 0):
            return True
        unfinished = self._unfinished[[0, rival]]
        asked = ranking.runs[[0, rival]] + unfinished.max()
        # They may hang. Unless time is what counts, that takes stronger evidence.
        if fails_more_often(unfinished, asked, FALLBACK / 2 if is_cost else 2 * OVERRULING)[0]:
            return True
        return self.lead(0, rival, FALLBACK)[2] < 0

    def verdict(self, rival: int) -> tuple[Verdict, str | None]:
        """Whether the first setting is better, and what overrode the scores, if anything did."""
        level = self.sample.settings.significance / max(self.sample.configurations - 1, 1)
        if self.measure.failing_could_pay and self._ranking.failures.any():
            level /= 2  # the failures and the scores can each decide
        fails, rival_fails = self._fails_more(rival, level)
        lead, low, high = self.lead(0, rival, level)
        if fails or rival_fails:
            is_as_scored = high < 0 if fails else low > 0
            return "worse" if fails else "better", None if is_as_scored else "failures"
        if not abs(lead) > 0:
            return "unclear", None
        ranking, is_clear = self._ranking, low > 0 or high < 0
        ahead, behind = (0, rival) if lead > 0 else (rival, 0)
        if is_clear and ranking.unpriced_failures[ahead] > ranking.unpriced_failures[behind]:
            return "unclear", "failures"
        if is_clear and self._unfinished[ahead] > self._unfinished[behind]:
            return "unclear", "unfinished"
        by_rank = self._scores.kind == "rank"
        if ranking.is_disputed(ahead, behind) if by_rank else self._wins_less(ahead, behind, level):
            return "unclear", "ranks"
        rivals = self.sample.configurations - 1
        if is_clear and (self._samples_problems or ranking.beats(ahead, behind, rivals)):
            return "better" if low > 0 else "worse", None
        return "unclear", "ranks" if self._wins_less(ahead, behind, 1) else None

    def _wins_less(self, first: int, second: int, significance: float) -> bool:
        """By the sign test over the problems."""
        leads = self._table[second] - self._table[first]
        wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
        return wins < losses and bool(2 * bdtr(wins, wins + losses, 0.5) <= significance)

    def _gain(self, rival: int) -> tuple[Floats, Floats]:
        """The gain with its interval: in the score's units, and in percent (NaN if none)."""
        leads = np.array(self.lead(0, rival, 1 - CONFIDENCE) if rival else (0.0, 0.0, 0.0))
        theirs, sign = self._scores.score[rival], self._sign
        if self._is_logarithmic:
            leads = -sign * theirs * np.expm1(-sign * leads)
        elif self._scores.kind == "rank":
            leads = leads.clip(1 - len(self._table), len(self._table) - 1)
        elif self._is_positive and sign > 0:  # nothing can be saved twice
            leads = np.minimum(leads, theirs)
        percents = 100 * leads / theirs if self._is_positive and theirs > 0 else leads * np.nan
        if self._scores.kind == "rank":  # which has no percentages, but the values may
            leads = leads.clip(1 - self.sample.configurations, self.sample.configurations - 1)
            is_amount = not self.measure.per_cell and (self.measure.values(self.sample) > 0).all()
            if is_amount:
                by_ratios = replace(self, wanted=replace(self.measure, overall="geometric"))
                percents = by_ratios._gain(rival)[1]
        elif self.measure.name in ("F", "MLN"):  # logs of costs
            percents = -100 * np.expm1(-leads)
        return leads, percents

    def comparison(self, name: Rival, rival: int) -> Comparison:
        """The first setting's gain over a rival, which is none if the rival is that setting."""
        leads, percents = self._gain(rival)
        verdict, despite = self.verdict(rival) if rival else ("unclear", None)
        return Comparison.model_validate(
            {
                "rival": name,
                "on": self.on,
                "problems": len(self.sample.started),
                **dict(zip(("gain", "low", "high"), map(finite, leads), strict=True)),
                "verdict": verdict,
                "despite": despite,
                "percent": finite(percents[0]),
                "percent_low": finite(percents[1]),
                "percent_high": finite(percents[2]),
                "by_problem": self._pairs(rival) if rival else [],
            }
        )

    def _pairs(self, rival: int) -> list[ProblemScores]:
        sample = self.sample
        values = self.measure.estimate(sample).value.reshape(-1, sample.configurations)
        ours, theirs = values[:, 0], values[:, rival]
        signs = self.measure.signs(sample)[sample.started]
        # To have no score on a problem is to lose there.
        our_loss, their_loss = (np.nan_to_num(signs * it, nan=1e300) for it in (ours, theirs))
        results = np.where(our_loss < their_loss, "win", "loss")
        results = np.where(differs(our_loss, their_loss), results, "tie")
        rows = zip(sample.started, ours, theirs, results.tolist(), strict=True)
        return [
            ProblemScores(
                problem=sample.problems[at].label, tuned=finite(a), rival=finite(b), result=it
            )
            for at, a, b, it in rows
        ]


def _share_won(leads: Floats, significance: float) -> tuple[float, float, float]:
    """Wins less losses, as a share of the problems, with the sign test's interval."""
    wins, losses = (leads > 0).sum(), (leads < 0).sum()
    low = betaincinv(wins, losses + 1, significance / 2) if wins else 0
    high = betaincinv(wins + 1, losses, 1 - significance / 2) if losses else 1
    decided = (wins + losses) / len(leads)
    return np.sign(leads).mean(), (2 * low - 1) * decided, (2 * high - 1) * decided


def _typical_means(leads: Floats, significance: float) -> tuple[float, float]:
    """Hartigan's interval, from the means of random subsets: it inverts the sign-flip test.

    Student's t would let one timeout of a rival hide that it lost on every other problem too.
    """
    chosen = np.random.default_rng(0).random((SUBSETS, len(leads))) < 0.5
    chosen = chosen[chosen.any(axis=1)]
    means = chosen @ leads / chosen.sum(axis=1)
    low, high = np.quantile(means, [significance / 2, 1 - significance / 2])
    return float(low), float(high)
