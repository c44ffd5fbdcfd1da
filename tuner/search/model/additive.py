"""The surrogate for large spaces: a sum of effects, each of which is zero at the defaults.

Most of a real solver's parameters are idle or best left alone, and the rest act nearly
independently (Pushak and Hoos, 2018). So each effect has a variance of its own, which shrinks
unless the runs show the effect, and only the parameters that matter are allowed to interact.

Notation, for n points and p basis functions:

    design  (n, p)   the basis functions at the points; the first is the constant
    group   (p,)     the parameter, or the pair, to which each belongs
    spread  (p,)     its prior standard deviation in units of its group's
    hurts   (p,)     whether it measures a distance from a default
    harm    ()       the prior mean of those, in deviations; near 0 if the defaults are poor
    root    (p, p)   the lower triangle R for which R'R is the weights' posterior covariance
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from tuner.search.model.kernel import Floats
from tuner.search.model.law import Pull
from tuner.search.model.process import inverse_root
from tuner.search.model.response import CostResponse, Response
from tuner.search.model.surrogate import OFFSET_VARIANCE, Indices, Surrogate, pooled

# A number's effect at the distance d from its default: d, d² below, d² above, and two ripples.
CURVE_SPREADS = np.array([1.0, 2.0, 2.0, 0.2, 0.12])
CURVE_HURTS = np.array([False, True, True, False, False])
RIPPLES = 3, 4  # half waves over the range

# The deviations of a typical group, in the responses' units. Cut-off runs say little of a law's
# scale or of getting stuck, and mistakes there would outweigh the location, so those two are stiff.
MAIN_SD, SCALE_SD, NEVER_SD = 0.25, 0.02, 0.05
STUCK_SD = 0.4  # for costs, where a switch that leaves a few runs stuck has to take the blame
SD_CONVICTION = 1.0  # the data, in weights, that it takes to move a group's deviation halfway
HARM, HARM_CONVICTION = 0.4, 3.0  # the harm that is expected at first, and the same for it
HEREDITY = 0.5  # a pair's typical deviation, relative to the lesser of its axes'
LATEST = 40  # points, from whose mean a point's uncertainty is measured
MOST_PAIRS, POINTS_A_PAIR = 120, 3
RELEVANCE = 4  # the power of the axes' deviations by which a pair is preferred


class Basis:
    def __init__(self, categories: Sequence[int], origin: Floats) -> None:
        """`categories` has the number of values of each unordered axis, and 0 for the others."""
        counts, has_default = np.array(categories), ~np.isnan(origin)
        self._numbers = np.flatnonzero(counts == 0)
        self._home = np.where(has_default, origin, 0.5)[self._numbers]
        # An indicator for each value of a choice but its default.
        axis = np.repeat(np.arange(len(counts)), counts)
        value = np.arange(len(axis)) - np.repeat(np.cumsum(counts) - counts, counts)
        is_change = value != np.floor(origin * counts)[axis]
        self._choice, self._value = axis[is_change], value[is_change]
        self._values = counts[self._choice]
        # The linear terms come first: they alone interact, and they alone move the noise.
        self.linear_axis = np.concatenate([self._choice, self._numbers])
        self.axis = np.concatenate([self._choice, np.tile(self._numbers, len(CURVE_SPREADS))])
        ones = np.ones(len(self._choice))
        self.spread = np.append(ones, np.repeat(CURVE_SPREADS, len(self._numbers)))
        hurts = np.append(ones, np.repeat(CURVE_HURTS, len(self._numbers)))
        self.hurts = hurts * has_default[self.axis]
        self.pairs = np.empty((2, 0), np.intp)  # of linear terms

    def design(self, points: Floats) -> Floats:
        chosen = np.floor(points[:, self._choice] * self._values) == self._value
        x = points[:, self._numbers]
        x = np.where(np.isnan(x), self._home, x)
        d = x - self._home
        ripples = [np.cos(np.pi * it * x) - np.cos(np.pi * it * self._home) for it in RIPPLES]
        curves = np.minimum(d, 0) ** 2, np.maximum(d, 0) ** 2, *ripples
        linear = np.hstack([chosen, 2 * d])  # half a range counts like another choice
        products = linear[:, self.pairs[0]] * linear[:, self.pairs[1]]
        return np.hstack([np.ones((len(x), 1)), chosen, d, *curves, products])


class Regression:
    """Bayesian linear regression on the first basis functions, with a deviation for each group."""

    def __init__(self, level: float, level_sd: float) -> None:
        self.level, self._level_sd, self.harm = level, level_sd, HARM

    def set_prior(self, group: Indices, spread: Floats, hurts: Floats, typical_sd: Floats) -> None:
        self.group, self.spread, self.hurts, self.typical_sd = group, spread, hurts, typical_sd
        self.group_sd = typical_sd.copy()

    def _columns(self, design: Floats) -> Floats:
        return design[:, : len(self.group) + 1]

    def place(self, data: Floats) -> None:
        self.design = self._columns(data)

    def condition(self, responses: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        gram, moment = self.normal_equations(responses, precisions)
        return self.solve(gram, moment, precisions)

    def normal_equations(self, responses: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        weighted = self.design * np.sqrt(precisions)[:, None]
        return weighted.T @ weighted, (precisions * (responses - self.level)) @ self.design

    def solve(self, gram: Floats, moment: Floats, precisions: Floats) -> tuple[Floats, Floats]:
        """The posterior mean at the points, and the variance there as if all were equally known."""
        sd = np.append(self._level_sd, self.spread * self.group_sd[self.group])
        self._root = inverse_root(gram + np.diag(sd**-2))
        self.weights = self._root.T @ (
            self._root @ (moment + np.append(0, self.harm * self.hurts) / sd)
        )
        self._variances = np.einsum("ij,ij->j", self._root, self._root)
        variance = np.sum(1 - self._variances / sd**2) / precisions.sum()
        return self.level + self.design @ self.weights, np.minimum(variance, 1 / precisions)

    def learn(self) -> None:
        """One step of expectation maximisation, under a heavy-tailed prior on the deviations."""
        weights, variances = self.weights[1:] / self.spread, self._variances[1:] / self.spread**2
        squares = (weights**2 + variances) / (1 + (self.harm * self.hurts) ** 2)
        total, sizes = (np.bincount(self.group, it, len(self.group_sd)) for it in (squares, None))

        sd = self.group_sd[self.group]
        excess = self.hurts @ (weights / sd - self.harm) + HARM_CONVICTION * (HARM - self.harm)
        evidence = self.hurts @ (1 - variances / sd**2) + HARM_CONVICTION
        self.harm = float(np.clip(self.harm + excess / evidence, 0, 1))
        prior = SD_CONVICTION * self.typical_sd**2
        self.group_sd = np.sqrt((total + prior) / (sizes + SD_CONVICTION))

    def mean(self, points: Floats, plus_sds: float = 0.0) -> Floats:
        if plus_sds:
            mean, sd = self.mean_and_sd(points)
            return mean + plus_sds * sd
        return np.asarray(self.level + self._columns(points) @ self.weights)

    def mean_and_sd(self, points: Floats) -> tuple[Floats, Floats]:
        """The posterior mean, and the deviation of its difference from the latest points'."""
        explained = (self._columns(points) - self.design[-LATEST:].mean(axis=0)) @ self._root.T
        return self.mean(points), np.linalg.norm(explained, axis=1)

    def draw(self, points: Floats, boldness: Floats, rng: np.random.Generator) -> Floats:
        normals = boldness[:, None] * rng.standard_normal((len(boldness), len(self.weights)))
        return np.asarray(
            self.mean(points) + normals @ self._root[:, 1:] @ self._columns(points).T[1:]
        )


class AdditiveSurrogate(Surrogate[Floats]):
    most_points = 3000  # the cost of a fit is linear in this
    # Under a small k the location follows the quickest runs, and a stiff scale cannot make up.
    heeded_k = 0.3
    location: Regression
    log_scale: Regression
    never: Regression
    # Whether the typical effect is learnt too. That stops the luckiest values of idle parameters
    # from passing for gains, but during a search it would end exploration too soon.
    is_sceptical = False

    def __init__(self, categories: Sequence[int], origin: Floats, response: Response) -> None:
        super().__init__(response)
        self.basis = basis = Basis(categories, origin)
        self._axes = axes = len(categories)
        self.location = Regression(level=0.0, level_sd=2.0)
        self.log_scale = Regression(level=-0.5, level_sd=0.5)
        self.never = Regression(level=response.never_logit, level_sd=2.0)
        self.location.set_prior(basis.axis, basis.spread, basis.hurts, np.full(axes, MAIN_SD))
        linear = len(basis.linear_axis)
        never_sd = STUCK_SD if isinstance(response, CostResponse) else NEVER_SD
        for function, sd in ((self.log_scale, SCALE_SD), (self.never, never_sd)):
            function.set_prior(
                basis.linear_axis, np.ones(linear), basis.hurts[:linear], np.full(axes, sd)
            )

    def features(self, points: Floats) -> Floats:
        return self.basis.design(points)

    def _learn(self, is_due: bool) -> None:
        self.location.learn()
        if self.is_sceptical:  # the harmonic mean, which the idle axes dominate if there are many
            variances = self.location.group_sd[: self._axes] ** 2
            self.location.typical_sd[: self._axes] = np.mean(1 / variances) ** -0.5
        self.location.typical_sd[self._axes :] = self._typical_pair_sd()
        if self.any_failed:
            self.never.learn()
        if is_due:
            self._choose_pairs()

    def _typical_pair_sd(self) -> Floats:
        """Two parameters seldom interact by more than the lesser of them acts alone."""
        alone = self.location.group_sd[self.basis.linear_axis[self.basis.pairs]]
        return np.asarray(HEREDITY * alone.min(axis=0))

    def _choose_pairs(self) -> None:
        """Let the linear terms interact whose axes matter most and that the runs vary together."""
        basis, location = self.basis, self.location
        axis, main_sd = basis.linear_axis, location.group_sd[: self._axes]
        linear = location.design[:, 1 : len(axis) + 1]
        linear = linear - linear.mean(axis=0)
        varied = (linear**2).T @ linear**2
        promise = (
            np.outer(main_sd[axis], main_sd[axis]) ** RELEVANCE * varied * (axis[:, None] < axis)
        )
        count = min(MOST_PAIRS, int(len(linear) / POINTS_A_PAIR), int(np.count_nonzero(promise)))
        best = np.argsort(-promise, axis=None)[:count]
        known = dict(zip(map(tuple, basis.pairs.T), location.group_sd[self._axes :], strict=True))
        basis.pairs = np.array(np.unravel_index(best, promise.shape))
        typical = self._typical_pair_sd()
        location.set_prior(
            np.append(basis.axis, self._axes + np.arange(count)),
            np.append(basis.spread, np.ones(count)),
            np.append(basis.hurts, np.zeros(count)),
            np.append(np.full(self._axes, MAIN_SD), typical),
        )
        pair_sd = [known.get(tuple(it), sd) for it, sd in zip(basis.pairs.T, typical, strict=True)]
        location.group_sd = np.append(main_sd, pair_sd)
        self._place()

    def _locate(
        self, current: Floats, pull: Pull, point: Indices, problem: Indices
    ) -> tuple[Floats, Floats]:
        """The offsets are fitted jointly, so that only runs on one problem are compared."""
        location, shape = self.location, (len(self.offsets), len(current))
        shifted = Pull(pull.slope + pull.precision * self.offsets[problem], pull.precision)
        responses, precisions = pooled(current, shifted, point)
        gram, moment = location.normal_equations(responses, precisions)
        meetings = sparse.csr_array((pull.precision, (problem, point)), shape)
        by_problem = np.asarray(meetings @ location.design)
        weight = by_problem[:, 0] + 1 / OFFSET_VARIANCE
        own = shifted.slope + pull.precision * (current[point] - location.level)
        sums = np.bincount(problem, own, len(weight))
        gram -= (by_problem.T / weight) @ by_problem
        mean, variance = location.solve(gram, moment - (sums / weight) @ by_problem, precisions)
        self.offsets = (sums - by_problem @ location.weights) / weight
        # The offsets take up degrees of freedom too.
        return mean, variance + np.sum(by_problem[:, 0] / weight) / precisions.sum()
