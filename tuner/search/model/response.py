"""How runs become responses to fit, and how a fitted law becomes a loss to minimise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from tuner.search.model.kernel import Floats
from tuner.search.model.law import (
    AT_LEAST,
    EXACT,
    NEVER,
    NO_CHANCE,
    CensoredRuns,
    Law,
    log_survival,
    quantile,
)

# A crash counts as the worst value seen, but as at most this many units: any more, and the mere
# possibility of one would outweigh what the runs show.
MOST_FOR_A_CRASH = 10.0
# A point is ruled out by its risk of crashing if that exceeds twice the safest points' by the
# second of these, and in part from the first on.
TOLERATED_RISKS = 0.08, 0.2
DISASTER = 3.0  # units by which a run is worse than is usual for its point
# The share of a problem's recent runs that may be as far better than its centre. A unit widens to
# take in any more, since compressing them would hide that they decide a mean.
WINDFALLS = 0.02
NEVER_LOGIT = -4.0
NODES = (np.arange(12) + 0.5) / 12  # shares at which a law is integrated
# Bands of problems, from easy to hard, for each of which one problem stands. The hard ones
# decide a mean, so their bands are narrow.
BANDS = np.array([0, 0.4, 0.7, 0.9, 1])
UNIT_VARIANCE = 3.0  # of the logarithm of a unit that two runs give
NEIGHBOURS = 5  # problems on either side
RECENT = 24  # the fewest of a problem's latest runs that set its centre and unit


class Observations(NamedTuple):
    """A row for each run, oldest first."""

    point: NDArray[np.intp]
    problem: NDArray[np.intp]
    value: Floats  # a cost or a value, lower being better
    kind: NDArray[np.int8]  # EXACT, AT_LEAST or NEVER
    limit: Floats  # the cost at which it was, or would have been, stopped


class Response(Protocol):
    k: float  # the shape of the noise
    learns_k: bool
    never_logit: float  # the log-odds of never finishing that are expected at first

    @property
    def weights(self) -> Floats | None:
        """How much each run counts, if they are not all alike."""

    def transform(self, seen: Observations) -> CensoredRuns:
        """Responses of order one. It also fixes the units of `loss` until the next call."""

    def calibrate(self, fitted: Law) -> None:
        """Take note of the laws at the points that have been tried."""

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
    arithmetic: bool = False  # whether the formula is the log of a cost that is averaged as it is
    k: float = 4.0  # nearly the law of exponential run lengths
    widest_margin: float = np.inf  # of a cut-off over the leader's usual cost, as a logarithm
    never_logit: float = NEVER_LOGIT
    learns_k: bool = False
    weights = None

    def transform(self, seen: Observations) -> CensoredRuns:
        # A solver may succeed at no cost, which has no logarithm.
        least = seen.value.min(where=seen.value > 0, initial=1)
        logs = np.log(np.maximum(seen.value, least))
        self.centre, self._tried = float(np.median(logs)), np.unique(seen.problem)
        # A run that gives up costs what such runs were seen to cost; one that is stuck, the cap.
        self._limits = np.where(np.isfinite(self.caps), self.caps, 100 * np.exp(logs.max()))
        gave_up = seen.kind == NEVER
        self._prices = self._limits
        if gave_up.sum() > (seen.value >= self._limits[seen.problem]).sum():
            self._prices = np.minimum(self._limits, seen.value[gave_up].mean())
        limits = np.log(np.maximum(seen.limit, least))
        return CensoredRuns(logs - self.centre, seen.kind, limits - self.centre)

    def calibrate(self, fitted: Law) -> None:
        """A failure's price is in the formula, whatever the other points' risks."""

    def loss(self, law: Law, offsets: Floats) -> Floats:
        order = self._tried[np.argsort(offsets[self._tried] - np.log(self._limits[self._tried]))]
        edges = np.unique(np.round(BANDS * len(order)).astype(int))
        chosen, weights = order[(edges[:-1] + edges[1:]) // 2].tolist(), np.diff(edges) / len(order)
        hardest = order[-1] if self.reliability_above else chosen[-1]  # decides on reliability
        by_problem = {it: self._lengths(law, offsets[it], it) for it in {*chosen, hardest}}
        scores = np.stack([self.formula(by_problem[it]) for it in chosen], axis=-1)
        score = np.log(np.exp(scores) @ weights) if self.arithmetic else scores @ weights
        if self.reliability_above:
            score += shortfall(by_problem[hardest].rel, self.reliability_above)
        return np.asarray(score)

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


@dataclass
class CostResponse(TimeResponse):
    """PAR, seconds and the like, where a run that never finishes may cost a thousand usual ones.

    Even a slight chance of that would drown all gains in speed. So slow runs are put down to a tail
    that is a power law of learnt weight, and a chance of getting stuck has to be shown.
    """

    k: float = 1.0
    never_logit: float = -8.0
    learns_k: bool = True
    # Early on, ruinous settings pass for noise. Cut-offs that allowed for it would be ruinous too.
    widest_margin: float = 1.3


@dataclass
class ValueResponse:
    """Values, linear among the good ones of each problem and compressed far from them.

    That would hide a good point's rare disasters, which may decide its mean. So they count as
    runs that never finish, at their true price.
    """

    overall: str = "geometric"  # over several problems, as in `[report]`
    k: float = 1.0
    never_logit: float = NEVER_LOGIT
    learns_k: bool = False
    weights: Floats | None = None

    def transform(self, seen: Observations) -> CensoredRuns:
        rows = np.flatnonzero(seen.kind != NEVER)
        values, (_, problem) = seen.value[rows], np.unique(seen.problem[rows], return_inverse=True)
        has_logs = problem.any() and self.overall == "geometric" and np.ptp(np.sign(values)) == 0
        self._log_sign = float(np.sign(values[0])) if has_logs else 0.0
        if self._log_sign:
            values = self._log_sign * np.log(np.abs(values))
        centres, units, usual_units = _frames(values, problem)
        self._centre, self._unit = centres.mean(), units.mean()
        if self.overall != "rank":  # where values differ more, they decide more of a mean
            sizes = (units / usual_units)[problem]
            self.weights = np.ones(len(seen.value))
            self.weights[rows] = sizes * sizes.sum() / (sizes @ sizes)
        standard = np.zeros(len(seen.value))
        standard[rows] = (values - centres[problem]) / units[problem]
        self._best, self._span = float(standard.min()), float(np.ptp(standard))
        kind = seen.kind.copy()
        if self.overall != "rank" or not problem.any():  # no disaster dominates a rank
            kind[_disasters(standard, seen)] = NEVER
        crash = np.clip(standard.max(), 3, MOST_FOR_A_CRASH)
        crashes = (seen.kind == NEVER)[kind == NEVER]
        prices = np.where(crashes, crash, standard[kind == NEVER])
        self._price = float(prices.mean() if len(prices) else crash)
        self._crash_share = float(crashes.mean()) if len(prices) else 0.0
        responses = np.arcsinh(np.arcsinh(standard) / 2) * 2
        return CensoredRuns(responses, kind, np.where(kind == AT_LEAST, responses, np.inf))

    def calibrate(self, fitted: Law) -> None:
        safest = np.quantile(expit(fitted.never_logit), 0.1) * self._crash_share
        self._tolerated = 2 * safest + np.array(TOLERATED_RISKS)

    def loss(self, law: Law, offsets: Floats) -> Floats:
        noise = np.exp(law.log_scale)[..., None] * quantile(NODES, self.k)
        responses = np.clip(law.location[..., None] + noise, -8, 8)
        mean = np.maximum(np.sinh(np.sinh(responses / 2) * 2), responses).mean(-1)
        risk = np.logaddexp(0, law.never_logit)  # the chance of a crash, while that is small
        # Where runs crash, a value better than any seen is a mere guess, and must not lure.
        mean += np.minimum(mean - self._best, 0) * np.expm1(-10 * risk)
        # No value makes up for crashing clearly more often than other points do.
        excess = np.interp(risk * self._crash_share, self._tolerated, [0, 1])
        return np.asarray(mean + risk * np.maximum(self._price - mean, 0) + excess * self._span)

    def in_units(self, loss: float) -> float:
        value, sign = self._centre + self._unit * loss, self._log_sign
        return float(sign * np.exp(np.clip(sign * value, -700, 700)) if sign else value)


def _disasters(standard: Floats, seen: Observations) -> NDArray[np.intp]:
    """The runs that were far worse than their point's median, if that is good and they recur."""
    rows = np.flatnonzero(seen.kind == EXACT)
    rows = rows[np.lexsort([standard[rows], seen.point[rows]])]
    _, first, counts = np.unique(seen.point[rows], return_index=True, return_counts=True)
    usual = np.repeat(standard[rows[first + (counts - 1) // 2]], counts)
    found: NDArray[np.intp] = rows[(usual < 1) & (standard[rows] > usual + DISASTER)]
    return found if len(found) >= max(3, len(rows) / 250) else found[:0]


def _frames(values: Floats, problem: NDArray[np.intp]) -> tuple[Floats, Floats, Floats]:
    """Each problem's centre, its unit, and the unit that is usual for others.

    They come from its recent runs, so that the view narrows as the search does.
    """
    counts = np.bincount(problem)
    order = np.argsort(problem, kind="stable")
    age = np.cumsum(counts)[problem[order]] - np.arange(len(order))
    recent = order[age <= np.maximum(counts // 2, RECENT)[problem[order]]]
    shares = [WINDFALLS, 0.1, 0.3, 0.7]
    lowest, low, centres, high = quantiles(values[recent], problem[recent], shares)
    units = np.maximum(high - low, (centres - lowest) / DISASTER)
    for tied in np.flatnonzero((units == 0) & (counts > 1)):
        gaps = np.abs(values[problem == tied] - centres[tied])
        units[tied] = np.median(gaps[gaps > 0]) if gaps.any() else 0
    if not (known := units > 0).any():
        return centres, units + 1, units + 1
    # A few runs tell little of a scale. So a unit shrinks towards those of the problems that came
    # into play at about the same time, as far as chance explains their differences.
    logs = np.log(units[known])
    chance = UNIT_VARIANCE / np.maximum(np.bincount(problem[recent])[known] - 1, 1)
    usual = gaussian_filter1d(logs / chance, NEIGHBOURS) / gaussian_filter1d(1 / chance, NEIGHBOURS)
    real = max(float(np.average((logs - usual) ** 2 - chance, weights=1 / chance)), 0.01)
    usual_units = np.exp(np.interp(np.arange(len(units)), np.flatnonzero(known), usual))
    units = usual_units.copy()
    units[known] *= np.exp((logs - usual) * real / (real + chance))
    return centres, units, usual_units


def quantiles(values: Floats, group: NDArray[np.intp], shares: list[float]) -> Floats:
    """A row for each share, with that quantile of each group."""
    ascending, counts = values[np.lexsort([values, group])], np.bincount(group)
    positions = np.cumsum(counts) - counts + np.outer(shares, counts - 1)
    return np.asarray(np.interp(positions, np.arange(len(values)), ascending))
