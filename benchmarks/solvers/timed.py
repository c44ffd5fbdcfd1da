"""Simulated solvers ranked by PAR10. A run's time is log-logistic, so its tail is a power law."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import hyp2f1

from .simulation import noise_of, positions
from .task import PENALTY, Task

INSTANCES = 100
CAP = 30_000.0  # long enough that a limit is never reached on the real clock
MEAN_SECONDS = 2000  # about what a run takes on instances of random hardness


def random_hardness(rng):
    """The log of the defaults' median time on each instance, which spans three decades."""
    return rng.normal(np.log(600), 1.7, 2 * INSTANCES)


class Timed(ABC):
    space: dict
    unit: float  # multiplies all times

    @abstractmethod
    def law(self, setting, instances):
        """The median time on each instance, and the exponent of the tail."""

    @property
    def cap(self):
        return self.unit * CAP

    def solve(self, params, instance, seed, limit):
        setting = positions(self.space, params)
        median, exponent = self.law(setting, instance)
        seconds = float(median * np.exp(noise_of(setting, instance, seed).logistic() / exponent))
        return {"seconds": min(seconds, limit), "success": seconds <= limit}

    def expected(self, params, instances):
        """PAR10: the integral of the survival function up to the cap, plus the penalty's rest."""
        median, exponent = self.law(positions(self.space, params), instances)
        odds = (self.cap / median) ** exponent
        capped = self.cap * hyp2f1(1, 1 / exponent, 1 + 1 / exponent, -odds)
        return capped + (PENALTY - 1) * self.cap / (1 + odds)

    def task(self, name, runs):
        """The task whose budget pays for about that many runs of the defaults."""
        budget = runs * MEAN_SECONDS * self.unit
        return Task(
            name, self.space, self.solve, budget, INSTANCES, "seconds", self.cap, self.expected
        )
