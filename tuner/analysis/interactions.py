"""Which pairs of parameters act together, and where one's best value depends on the other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np
from scipy.special import stdtrit
from threadpoolctl import ThreadpoolController

from tuner.analysis.arrays import Estimate
from tuner.analysis.factors import Factor, factors_of
from tuner.analysis.linear_model import NEGLIGIBLE
from tuner.analysis.parameters import heuristics_of, parameters_of
from tuner.analysis.ranking import Ranking
from tuner.analysis.variance import Decomposition, Effect, decompose, level_means
from tuner.core.results import Configuration

LEAST_SHARE = 0.01  # with enough runs any pair is significant; below this it does not matter


@dataclass(frozen=True)
class Crossover:
    """Two levels of a factor, each the best at one level of another factor."""

    factor: Factor
    best: tuple[int, int]
    other: Factor
    at: tuple[int, int]


@dataclass(frozen=True)
class Interactions:
    """How one heuristic's parameters shape the losses of its reliable configurations."""

    heuristic: str
    factors: Sequence[Factor]
    losses: Estimate
    left_out: int  # configurations that are unreliable or have no score
    significance: float

    @cached_property
    def decomposition(self) -> Decomposition | None:
        with _thread_pools().limit(limits=1):
            return decompose(self.factors, self.losses)

    @property
    def pairs_that_matter(self) -> list[Effect]:
        effects = self.decomposition.effects if self.decomposition else []
        pairs = (effect for effect in effects if len(effect.factors) == 2)
        return [it for it in pairs if it.p_value <= self.significance and it.share >= LEAST_SHARE]

    def means(self, *chosen: Factor) -> Estimate:
        """The mean loss at each level of a factor, or at each combination of two."""
        names = {factor.name for factor in chosen}
        others = [factor for factor in self.factors if factor.name not in names]
        with _thread_pools().limit(limits=1):
            return level_means(chosen, others, self.losses)

    def crossover(self, first: Factor, second: Factor) -> Crossover | None:
        """The clearest case of one factor's best level depending on the other's, if any.

        Each of the two best levels must beat the other at home, with Bonferroni's correction for
        every comparison that could have been made.
        """
        comparisons = first.levels * second.levels * (first.levels + second.levels - 2)
        level, found = self.significance / comparisons, []
        for factor, other in ((first, second), (second, first)):
            table = self.means(factor, other)
            best = np.argmin(np.nan_to_num(table.value, nan=np.inf), axis=0).tolist()
            for here, there in combinations(range(other.levels), 2):
                lead_here = _lead(table, (best[here], here), (best[there], here), level)
                lead_there = _lead(table, (best[there], there), (best[here], there), level)
                if lead_here > 0 and lead_there > 0:
                    case = Crossover(factor, (best[here], best[there]), other, (here, there))
                    found.append((min(lead_here, lead_there), case))
        return max(found, key=lambda entry: entry[0])[1] if found else None


def interactions_of(
    ranking: Ranking, configurations: Sequence[Configuration]
) -> list[Interactions]:
    """An entry for each heuristic with a parameter that varies."""
    if ranking.sample.raced and (ranking.sample.cell_table < 0).any():
        return []  # the scores of those that skipped problems are too rough to share out
    found, significance = [], ranking.sample.settings.significance
    usable = ranking.eligible & np.isfinite(ranking.scores.loss.value)
    for heuristic, everyone in heuristics_of(configurations).items():
        members = everyone[usable[everyone]]
        if factors := factors_of(parameters_of([configurations[it] for it in members.tolist()])):
            losses, left_out = ranking.scores.loss.take(members), len(everyone) - len(members)
            found.append(Interactions(heuristic, factors, losses, left_out, significance))
    return found


def _lead(losses: Estimate, ahead: tuple[int, int], behind: tuple[int, int], level: float) -> float:
    """A lower confidence bound on how much better one entry is than another."""
    quantile = stdtrit(min(losses.df[ahead], losses.df[behind]), 1 - level)
    margin = quantile * math.hypot(losses.se[ahead], losses.se[behind])
    rounding = NEGLIGIBLE * np.nanmax(np.abs(losses.value))
    return float(losses.value[behind] - losses.value[ahead] - margin - rounding)


@cache
def _thread_pools() -> ThreadpoolController:
    """BLAS threads gain little here, and crawl beside a study. Finding them takes 3 ms."""
    return ThreadpoolController()
