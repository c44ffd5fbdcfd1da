"""What the search makes of runs, for whichever measure the study ranks by."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tuner.analysis import costs
from tuner.analysis.arrays import Floats
from tuner.analysis.attempts import attempts_of, cost_name, has_target, solved
from tuner.analysis.budget import over_budget
from tuner.analysis.measures import ranking_measure
from tuner.analysis.sample import Sample
from tuner.analysis.time_to_target import PAPER_WEIGHTS
from tuner.core.errors import TunerError
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.execution.jobs import evaluations_of_cutoff, seconds_of_cutoff
from tuner.search.model.law import AT_LEAST, EXACT, NEVER, CensoredRuns
from tuner.search.model.response import (
    CostResponse,
    Lengths,
    TimeResponse,
    ValueResponse,
    shortfall,
)
from tuner.search.settings import PATIENCE, PATIENCE_FOR_COSTS

STOPPED = 0.9  # a run that fails before this share of its limit has given up by itself
CutoffByProblem = Sequence[int | None]


def _formula(name: str, settings: ReportSettings) -> Callable[[Lengths], Floats]:
    """A measure of predicted run lengths; its logarithm if it is itself a cost."""
    w1, w2, w3 = settings.weights or PAPER_WEIGHTS

    def mixed(it: Lengths, solved: Floats, failed: Floats | float) -> Floats:
        return it.rel * solved + (1 - it.rel) * failed

    formulas: dict[str, Callable[[Lengths], Floats]] = {
        "F": lambda it: w1 * it.mln + w2 * it.sln - w3 * np.log(it.rel),
        "REL": lambda it: -it.rel,
        "LNR": lambda it: -np.log(it.rel),
        "ERT": lambda it: np.log(it.ert),
        "FEO": lambda it: np.log(it.mne / it.rel),
        # A ranking by one of these charges for failures.
        "MLN": lambda it: mixed(it, it.mln, np.log(it.limit)),
        "MNE": lambda it: np.log(mixed(it, it.mne, it.limit)),
        "SLN": lambda it: np.sqrt(mixed(it, it.sln**2, np.log(it.limit) ** 2)),
        "SNE": lambda it: np.log(mixed(it, (it.mne * it.sln) ** 2, it.limit**2) + 1e-9) / 2,
        "PAR": lambda it: np.log(mixed(it, it.mne, settings.penalty * it.limit)),
    }
    if name not in formulas:
        raise TunerError(
            f"`tuner refine` cannot search by {name}. Use one of: {', '.join(formulas)}."
        )
    return formulas[name]


class SearchObjective:
    """What the search minimises, and how runs are scored for it.

    Settled by the first runs that work, since a `call` may or may not report successes.
    """

    def __init__(self, first_runs: Sample) -> None:
        self.measure = measure = ranking_measure(first_runs)
        self._settings = settings = first_runs.settings
        name, problems = measure.name, first_runs.problems
        self.sign = float(measure.signs(first_runs)[0])
        self.cost = name if measure.failure_cost and name != "PAR" else cost_name(first_runs)
        self.patience = 0.0  # how far beyond the leader's usual cost a run may go; 0 for no limit
        self.response: TimeResponse | ValueResponse = ValueResponse("mean")
        self._caps = np.array([self._cap(problem) for problem in problems])
        self._is_log = bool(measure.failure_cost) or name in ("ERT", "FEO", "MNE", "SNE")
        self._references: dict[int, float] = {}
        self._worst = -np.inf
        if measure.failure_cost:
            self.read, self.patience = self._lengths, PATIENCE_FOR_COSTS
            formula = _formula("PAR" if name == "PAR" else "MNE", settings)
            self.response = CostResponse(formula, self._caps, 0, measure.overall == "mean")
        elif not measure.per_cell:
            self.read, self.response = self._values, ValueResponse(measure.overall)
        elif any(problem.changes for problem in problems):
            self.read = self._scores_of_periods
        elif name in ("REL", "LNR"):
            self.read = self._successes
        else:
            self.read, self.patience = self._lengths, PATIENCE.get(name, 0)
            arithmetic = self._is_log and measure.overall == "mean"
            self.response = TimeResponse(
                _formula(name, settings), self._caps, settings.reliability_above, arithmetic
            )

    def _cap(self, problem: ProblemInfo) -> float:
        """The most that a run can cost."""
        if self.cost == "evaluations":
            return min(problem.max_evaluations or np.inf, self._settings.budget or np.inf)
        return (self.cost in costs.CLOCKS and problem.max_seconds) or np.inf

    def _values(self, sample: Sample, cutoffs: CutoffByProblem) -> CensoredRuns:
        losses = self.measure.losses(sample)
        if self.measure.overall == "geometric" and (self.sign * losses <= 0).any():
            self.measure = replace(self.measure, overall="rank")
        return _exact_or_never(losses)

    def _successes(self, sample: Sample, cutoffs: CutoffByProblem) -> CensoredRuns:
        return _exact_or_never(np.where(attempts_of(sample).attempts_solved, 0.0, np.nan))

    def _lengths(self, sample: Sample, cutoffs: CutoffByProblem) -> CensoredRuns:
        is_clock, cost = self.cost in costs.CLOCKS, costs.spent(sample, self.cost)
        of_cutoff = seconds_of_cutoff if is_clock else evaluations_of_cutoff
        limit = np.minimum([of_cutoff(it) or np.inf for it in cutoffs], self._caps[sample.problem])
        missed = (has_target(sample) & ~solved(sample)) | over_budget(sample)
        ended = sample.ok & ~np.isnan(cost)
        stopped = (
            ended & (np.isinf(limit) | (cost >= STOPPED * limit)) | sample.timed_out & is_clock
        )
        kind = np.where(ended & ~missed, EXACT, np.where(stopped, AT_LEAST, NEVER)).astype(np.int8)
        # A run that crashed counts as if it had taken all that it might.
        full = np.nan_to_num(np.where(np.isinf(limit), sample.largest(cost), limit), nan=1)
        cost = np.where(np.isnan(cost) | ~(ended | stopped), full, np.minimum(cost, limit))
        return CensoredRuns(cost, kind, np.where(kind == AT_LEAST, cost, limit))

    def understands(self, cutoff: int | None) -> bool:
        """Whether a run under this cut-off tells anything. It may be another search's."""
        if cutoff is None or self.read != self._lengths:
            return cutoff is None
        return self.cost in (costs.CLOCKS if seconds_of_cutoff(cutoff) else ["evaluations"])

    def _scores_of_periods(self, sample: Sample, cutoffs: CutoffByProblem) -> CensoredRuns:
        """A dynamic run has an attempt in each period, enough for a score of its own."""
        runs = attempts_of(sample)
        any_solved, period = runs.attempts_solved > 0, runs.attempts_cost / runs.attempts
        successes = np.maximum(runs.attempts_solved, 0.5)
        lengths = Lengths(
            rel=successes / runs.attempts,
            mln=np.where(any_solved, runs.mean_log_NE, np.log(period)),
            sln=np.where(runs.attempts_solved > 1, runs.sd_log_NE, 1.0),
            mne=np.where(any_solved, runs.mean_NE, period),
            ert=runs.attempts_cost / successes,
            limit=np.fmax(sample.numbers["evaluations"] / runs.attempts, period),
        )
        score = _formula(self.measure.name, self._settings)(lengths)
        score = score + shortfall(lengths.rel, self._settings.reliability_above)
        return _exact_or_never(np.where(sample.ok, score, np.nan))

    def as_score(self, loss: float) -> float | None:
        """A loss that the surrogate predicts, in the measure's own units and sign."""
        if self.read == self._successes:
            return None
        value = self.response.in_units(loss)
        return float(np.exp(value)) if self._is_log else self.sign * value

    def plain_losses(self, runs: CensoredRuns, problems: Sequence[int]) -> Floats:
        """One number a run, with no model behind it: all that Optuna's own samplers are told."""
        failed = runs.kind != EXACT
        if self.read == self._successes:
            return np.where(failed, 0.0, -1.0)
        if self.read == self._lengths:
            caps = np.where(np.isfinite(self._caps[problems]), self._caps[problems], runs.response)
            penalised = np.where(failed, self._settings.penalty * caps, runs.response)
            return np.log(np.maximum(penalised, 1e-9))
        losses = runs.response
        if len(self._caps) > 1:  # relative to the first value on each problem
            for row in np.flatnonzero(~failed).tolist():
                self._references.setdefault(problems[row], float(losses[row]))
            first = np.array([self._references.get(problem, 0.0) for problem in problems])
            losses = (losses - first) / np.where(first, np.abs(first), 1)
        self._worst = losses.max(where=~failed, initial=self._worst)
        return np.where(failed, self._worst, losses)


def _exact_or_never(losses: Floats) -> CensoredRuns:
    kind = np.where(np.isnan(losses), NEVER, EXACT).astype(np.int8)
    return CensoredRuns(np.nan_to_num(losses), kind, np.full(len(losses), np.inf))
