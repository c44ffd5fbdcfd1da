"""How runs become responses to fit, and how a fitted law becomes a loss to minimise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tuner.search.model.kernel import Floats
from tuner.search.model.law import EXACT, NEVER, NO_CHANCE, Law, Runs, log_survival, quantile

# A crash counts as the worst value seen, but as at most this many units: any more, and the mere
# possibility of one would outweigh what the runs show.
MOST_FOR_A_CRASH = 10.0
DISASTER = 3.0  # units by which a run is worse than is usual for its point
NODES = (np.arange(12) + 0.5) / 12  # shares at which a law is integrated


class Observations(NamedTuple):
    """A row for each run, oldest first."""

    point: NDArray[np.intp]
    problem: NDArray[np.intp]
    value: Floats  # a cost or a value, lower being better
    kind: NDArray[np.int8]  # EXACT, AT_LEAST or NEVER
    limit: Floats  # the cost at which it was, or would have been, stopped


class Response(Protocol):
    k: float  # the shape of the noise

    def transform(self, seen: Observations) -> Runs:
        """Responses of order one. It also fixes the units of `loss` until the next call."""

    def loss(self, law: Law, offsets: Floats) -> Floats:
        """The score that a law leads to, given each problem's offset. Lower is better."""

    def in_units(self, loss: float) -> float:
        """A loss in the units of the runs' values, or of the formula."""


class Lengths(NamedTuple):
    """What the measures of time to target are made of."""

    rel: Floats
    mln: Floats
    sln: Floats
    mne: Floats
    ert: Floats
    limit: Floats | float  # the most that an attempt can cost


def shortfall(rel: Floats, threshold: float) -> Floats:
    """The penalty for being unreliable. Estimates err, so it starts above the threshold."""
    wanted = threshold + 0.25 * min(threshold, 1 - threshold)
    return np.asarray(3 * np.maximum(np.log(wanted + 1e-9) - np.log(rel), 0))


@dataclass
class TimeResponse:
    """Costs of reaching a target, on a log scale."""

    formula: Callable[[Lengths], Floats]
    caps: Floats  # of each problem; infinite if unknown
    reliability_above: float
    k: float = 4.0

    def transform(self, seen: Observations) -> Runs:
        logs = np.log(seen.value)
        self.centre, self._tried = float(np.median(logs)), np.unique(seen.problem)
        # A run that gives up costs what such runs were seen to cost; one that is stuck, the cap.
        self._limits = np.where(np.isfinite(self.caps), self.caps, 100 * seen.value.max())
        gave_up = seen.kind == NEVER
        self._prices = self._limits
        if gave_up.sum() > (seen.value >= self._limits[seen.problem]).sum():
            self._prices = np.minimum(self._limits, seen.value[gave_up].mean())
        return Runs(logs - self.centre, seen.kind, np.log(seen.limit) - self.centre)

    def loss(self, law: Law, offsets: Floats) -> Floats:
        # Up to three problems stand for all, but the hardest decides on reliability.
        order = self._tried[np.argsort((offsets - np.log(self._limits))[self._tried])]
        count = min(len(order), 3)
        chosen = order[((np.arange(count) + 0.5) / count * len(order)).astype(int)].tolist()
        by_problem = {it: self._lengths(law, offsets[it], it) for it in {*chosen, order[-1]}}
        lengths, rel = [by_problem[it] for it in chosen], by_problem[order[-1]].rel
        score = np.mean([self.formula(each) for each in lengths], axis=0)
        return np.asarray(score + shortfall(rel, self.reliability_above))

    def in_units(self, loss: float) -> float:
        return loss

    def reliable_equal(self, law: Law, offsets: Floats) -> float:
        """The location of a law that never gets stuck, and has the same loss as this one.

        A leader that is fast or stuck can be beaten by a rival whose every run is far longer.
        """
        locations = law.location + np.linspace(0, 8, 33)
        reliable = Law(*np.broadcast_arrays(locations, law.log_scale, NO_CHANCE))
        losses = np.maximum.accumulate(self.loss(reliable, offsets))
        return float(np.interp(self.loss(law, offsets)[0], losses, locations))

    def _lengths(self, law: Law, offset: float, problem: int) -> Lengths:
        location, scale = law.location + offset + self.centre, np.exp(law.log_scale)
        limit, finishes = self._limits[problem], expit(-law.never_logit)
        in_time = -np.expm1(log_survival((np.log(limit) - location) / scale, self.k))
        in_time = np.maximum(in_time, 1e-12)
        logs = location[..., None] + scale[..., None] * quantile(in_time[..., None] * NODES, self.k)
        logs = np.minimum(logs, np.log(limit))
        rel, mne = finishes * in_time, np.exp(logs).mean(-1)
        wasted = (1 - finishes) * self._prices[problem] + finishes * (1 - in_time) * limit
        # Twelve nodes miss the tails, and with them 6% of the standard deviation.
        return Lengths(rel, logs.mean(-1), 1.06 * logs.std(-1), mne, mne + wasted / rel, limit)


class ValueResponse:
    """Values, linear among the good ones of each problem and compressed far from them.

    That would hide a good point's rare disasters, which may decide its mean. So they count as
    runs that never finish, at their true price.
    """

    k = 1.0

    def transform(self, seen: Observations) -> Runs:
        standard, frames = np.zeros(len(seen.value)), []
        for problem in np.unique(seen.problem):
            rows = np.flatnonzero((seen.problem == problem) & (seen.kind == EXACT))
            if len(rows):
                centre, unit = _frame_of(seen.value[rows])
                standard[rows] = (seen.value[rows] - centre) / unit
                frames.append((centre, unit))
        self._centre, self._unit = np.mean(frames, axis=0)
        self._best = float(standard.min())
        kind = seen.kind.copy()
        if len(frames) == 1:  # several problems are judged by ranks, which no disaster dominates
            kind[_disasters(standard, seen)] = NEVER
        crash = np.clip(standard.max(), 3, MOST_FOR_A_CRASH)
        prices = np.where(seen.kind == NEVER, crash, standard)[kind == NEVER]
        self._price = float(prices.mean() if len(prices) else crash)
        return Runs(np.arcsinh(np.arcsinh(standard) / 2) * 2, kind, seen.limit)

    def loss(self, law: Law, offsets: Floats) -> Floats:
        noise = np.exp(law.log_scale)[..., None] * quantile(NODES, self.k)
        responses = np.clip(law.location[..., None] + noise, -8, 8)
        mean = np.maximum(np.sinh(np.sinh(responses / 2) * 2), responses).mean(-1)
        risk = np.logaddexp(0, law.never_logit)  # the chance of a crash, while that is small
        # Where runs crash, a value better than any seen is a mere guess, and must not lure.
        mean += np.minimum(mean - self._best, 0) * np.expm1(-10 * risk)
        return np.asarray(mean + risk * np.maximum(self._price - mean, 0))

    def in_units(self, loss: float) -> float:
        return float(self._centre + self._unit * loss)


def _disasters(standard: Floats, seen: Observations) -> NDArray[np.intp]:
    """The runs that were far worse than their point's median, if that is good and they recur."""
    rows = np.flatnonzero(seen.kind == EXACT)
    rows = rows[np.lexsort([standard[rows], seen.point[rows]])]
    _, first, counts = np.unique(seen.point[rows], return_index=True, return_counts=True)
    usual = np.repeat(standard[rows[first + (counts - 1) // 2]], counts)
    found: NDArray[np.intp] = rows[(usual < 1) & (standard[rows] > usual + DISASTER)]
    return found if len(found) >= max(3, len(rows) / 250) else found[:0]


def _frame_of(values: Floats) -> tuple[float, float]:
    """A centre and a unit from the recent runs, so that the view narrows as the search does."""
    recent = values[-max(len(values) // 2, 24) :]
    low, centre, high = np.quantile(recent, [0.1, 0.3, 0.7])
    gaps = np.abs(values - centre)
    unit = high - low or (np.median(gaps[gaps > 0]) if gaps.any() else 1.0)
    return float(centre), float(unit)
