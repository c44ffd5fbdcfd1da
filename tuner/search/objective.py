"""What the search makes of runs, for whichever measure the study ranks by."""

from collections.abc import Callable, Sequence

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.attempts import attempts_of, cost_name
from tuner.analysis.measures import ranking_measure
from tuner.analysis.sample import Sample
from tuner.analysis.time_to_target import PAPER_WEIGHTS
from tuner.core.errors import TunerError
from tuner.core.results import ProblemInfo, ReportSettings
from tuner.search.model.law import AT_LEAST, EXACT, NEVER, Runs
from tuner.search.model.response import Lengths, TimeResponse, ValueResponse, shortfall

# How far beyond the leader's usual cost a run may go. The other measures need whole runs, and
# all but F depend on telling slow runs from stuck ones.
PATIENCE = {"F": 1.0, "MLN": 2.0, "FEO": 2.0, "MNE": 4.0, "ERT": 4.0}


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
    }
    if name not in formulas:
        raise TunerError(
            f"`tuner refine` cannot search by {name}. Use one of: {', '.join(formulas)}."
        )
    return formulas[name]


def cap_of(problem: ProblemInfo) -> float:
    """The most evaluations that a run can take."""
    return problem.max_evaluations or np.inf


class Objective:
    """Settled by the first runs that work, since a `call` may or may not report successes."""

    def __init__(self, first_runs: Sample) -> None:
        self.measure = ranking_measure(first_runs)
        self._settings = settings = first_runs.settings
        name, problems = self.measure.name, first_runs.problems
        self._counts_evaluations = cost_name(first_runs) == "evaluations"
        self._caps = np.array([min(cap_of(it), settings.budget or np.inf) for it in problems])
        self.sign = float(self.measure.signs(first_runs)[0])
        self.allows_cuts = False
        self.response: TimeResponse | ValueResponse = ValueResponse()
        self._references: dict[int, float] = {}
        self._worst = -np.inf
        if not self.measure.per_cell:
            self.read = self._values
        elif any(problem.changes for problem in problems):
            self.read = self._scores_of_periods
        elif name in ("REL", "LNR"):
            self.read = self._successes
        else:
            self.read = self._lengths
            caps = self._caps if self._counts_evaluations else np.full(len(problems), np.inf)
            self.response = TimeResponse(_formula(name, settings), caps, settings.reliability_above)
            self.allows_cuts = self._counts_evaluations and name in PATIENCE

    def _values(self, sample: Sample, cutoffs: Floats) -> Runs:
        return _exact_or_never(self.measure.losses(sample))

    def _successes(self, sample: Sample, cutoffs: Floats) -> Runs:
        return _exact_or_never(np.where(attempts_of(sample).attempts_solved, 0.0, np.nan))

    def _lengths(self, sample: Sample, cutoffs: Floats) -> Runs:
        attempts = attempts_of(sample)
        cost, solved = np.nan_to_num(attempts.attempts_cost, nan=1), attempts.attempts_solved > 0
        if self._counts_evaluations:
            limit = np.minimum(cutoffs, self._caps[sample.problem])
            stopped = sample.ok & (cost >= 0.9 * limit)  # otherwise it gave up by itself
        else:
            limit, stopped = np.full(len(cost), np.inf), sample.ok
        kind = np.where(solved, EXACT, np.where(stopped, AT_LEAST, NEVER)).astype(np.int8)
        return Runs(cost, kind, np.where(kind == AT_LEAST, cost, np.maximum(limit, cost)))

    def _scores_of_periods(self, sample: Sample, cutoffs: Floats) -> Runs:
        """A dynamic run has an attempt in each period, enough for a score of its own."""
        runs = attempts_of(sample)
        solved, period = runs.attempts_solved > 0, runs.attempts_cost / runs.attempts
        successes = np.maximum(runs.attempts_solved, 0.5)
        lengths = Lengths(
            rel=successes / runs.attempts,
            mln=np.where(solved, runs.mean_log_NE, np.log(period)),
            sln=np.where(runs.attempts_solved > 1, runs.sd_log_NE, 1.0),
            mne=np.where(solved, runs.mean_NE, period),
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
        return float(np.exp(value)) if self.measure.overall == "geometric" else self.sign * value

    def plain_losses(self, runs: Runs, problems: Sequence[int]) -> Floats:
        """One number a run, with no model behind it: all that Optuna's own samplers are told."""
        failed = runs.kind != EXACT
        if self.read == self._successes:
            return np.where(failed, 0.0, -1.0)
        if self.read == self._lengths:
            caps = np.where(np.isfinite(self._caps[problems]), self._caps[problems], runs.response)
            return np.log(np.where(failed, 10 * caps, runs.response))
        losses = runs.response
        if len(self._caps) > 1:  # relative to the first value on each problem
            for row in np.flatnonzero(~failed).tolist():
                self._references.setdefault(problems[row], float(losses[row]))
            first = np.array([self._references.get(problem, 0.0) for problem in problems])
            losses = (losses - first) / np.where(first, np.abs(first), 1)
        self._worst = losses.max(where=~failed, initial=self._worst)
        return np.where(failed, self._worst, losses)


def _exact_or_never(losses: Floats) -> Runs:
    kind = np.where(np.isnan(losses), NEVER, EXACT).astype(np.int8)
    return Runs(np.nan_to_num(losses), kind, np.full(len(losses), np.inf))
