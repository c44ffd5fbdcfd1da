"""The law of one run: it never finishes, or gives `location + scale * z` for a noise z.

The noise is a generalised logistic with survival function (1 + e^z / k)^-k. It is symmetric for
k = 1, and for large k it is that of the logarithm of an exponential run length. For small k it has
a sharp lower edge and a long tail, as has a solver that is usually quick. Both tails are
exponential, so no single run can pull a fit far.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from tuner.search.model.kernel import Floats

EXACT, AT_LEAST, NEVER = range(3)  # what a run says about its response
NO_CHANCE = -30.0  # as log-odds of never finishing
LEAST_K = 0.15  # the edge is then as good as sharp
LOG_K_SD, NEVER_SHIFT_SD = 0.5, 2.0  # of the priors under which a shape is learnt


class Law(NamedTuple):
    """The three functions that the surrogate learns, as arrays of one shape."""

    location: Floats
    log_scale: Floats
    never_logit: Floats


class Pull(NamedTuple):
    """The slope of each run's log-likelihood in one function, and the precision that it carries."""

    slope: Floats
    precision: Floats


def log_survival(z: Floats, k: float) -> Floats:
    return np.asarray(-k * np.logaddexp(0, z - np.log(k)))


def quantile(share: Floats | float, k: float) -> Floats:
    return np.asarray(np.log(k * np.expm1(-np.log1p(-share) / k)))


class CensoredRuns(NamedTuple):
    """Responses, each with its kind and the limit at which it would have been stopped."""

    response: Floats
    kind: NDArray[np.int8]
    limit: Floats

    def rows(self, chosen: NDArray[np.intp]) -> "CensoredRuns":
        return CensoredRuns(self.response[chosen], self.kind[chosen], self.limit[chosen])

    def less(self, offsets: Floats) -> "CensoredRuns":
        return CensoredRuns(self.response - offsets, self.kind, self.limit - offsets)


def pulls(
    runs: CensoredRuns, law: Law, location_variance: Floats, k: float
) -> tuple[Pull, Pull, Pull]:
    """One step of iteratively reweighted least squares, in the order of `Law`'s fields.

    With S the survival function and h = expit(z - log k), a run that finished has the likelihood
    k h S / scale, and one that was stopped has never + (1 - never) S. `slope` is minus the
    derivative of the log-likelihood by z, and `slow` the chance that a stopped run would have
    finished. The log-likelihood's derivatives are then:

        by location      slope / scale
        by log_scale     z * slope, less 1 if the run finished
        by never_logit   the chance that the run was stuck, less `never`

    The precisions are positive stand-ins for the curvatures, which keep a step from overshooting.
    That of `never_logit` is at least the Fisher information of "it finished within its limit".
    """
    scale, never = np.exp(law.log_scale), expit(law.never_logit)
    z = (runs.response - law.location) / scale
    z = np.where(np.abs(z) < 1e-6, 1e-6, z)
    exact, censored = runs.kind == EXACT, runs.kind == AT_LEAST
    # A run that was stopped either needed longer or would never have finished.
    log_late = log_survival((runs.limit - law.location) / scale, k)
    slow = censored * expit(log_late - law.never_logit)
    hazard = expit(z - np.log(k))
    slope = np.where(exact, (k + 1) * hazard - 1, slow * k * hazard)
    weight = slope / np.where(exact, z, 1 + np.logaddexp(0, z))
    # Without the location's own uncertainty, the scale would shrink onto single runs.
    scale_slope = z * slope - exact + weight * location_variance / scale**2
    scale_precision = 1.5 * exact + np.maximum(scale_slope, 0) + 0.3 * slope * censored
    # An early limit hides the difference between slow and stuck, and so carries little weight.
    never_slope, late = 1 - exact - slow - never, np.exp(log_late)
    information = never**2 * (1 - never) * (1 - late) / (never + (1 - never) * late)
    return (
        Pull(slope / scale, weight / scale**2),
        Pull(scale_slope, scale_precision),
        Pull(never_slope, np.maximum(information, np.abs(never_slope) / 8)),
    )


def likeliest_shape(runs: CensoredRuns, law: Law, k: float) -> tuple[float, Floats]:
    """The most probable k up to 1, and what to add to each field of the law to go with it.

    Under too light a tail, the slow runs of the fastest settings would pass for stuck ones.
    """

    def surprise(x: Floats) -> float:
        log_k, (location, log_scale, never) = x[0], np.array(law) + x[1:, None]
        z = (runs.response - location) / np.exp(log_scale)
        late = log_survival(z, np.exp(log_k))
        density = log_k - np.logaddexp(0, log_k - z) + late - log_scale
        by_kind = np.choose(runs.kind, [density, np.logaddexp(never, late), never])
        prior = (log_k / LOG_K_SD) ** 2 + (x[3] / NEVER_SHIFT_SD) ** 2
        return float(prior / 2 - (by_kind - np.logaddexp(0, never)).sum())

    bounds = [(np.log(LEAST_K), 0), (-2, 2), (-1.5, 1.5), (-4, 0)]
    best = minimize(surprise, np.array([np.log(k), 0, 0, 0]), bounds=bounds, tol=1e-5).x
    return float(np.exp(best[0])), best[1:]
