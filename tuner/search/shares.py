"""How a budget is divided among the phases of a refinement."""

import math
from typing import NamedTuple

from tuner.search.budget import Budget
from tuner.search.settings import (
    ABLATION_SHARE,
    CONFIRMING_SHARE,
    FEWEST_CONFIRMING,
    FINAL_SHARE,
    MOST_ASKED_SHARE,
    MOST_CONFIRMING,
    MOST_CONFIRMING_SHARE,
    WHOLE_RUN_COST,
)

LEAST_FOR_THE_SEARCH = 0.15


class Shares(NamedTuple):
    """The budget's shares for the phases after the search, which gets the rest."""

    final: float
    ablation: float
    training: float  # the confirmation of all settings
    held_out: float
    runs: float  # whole ones, that a share of 1 is expected to pay for

    @classmethod
    def of(
        cls, budget: Budget, settings: int, held_out_runs: int, asked: int | None, enough: int
    ) -> "Shares":
        """So many `settings` are confirmed, with at most `enough` runs unless more are `asked` for.

        It takes `held_out_runs` to try each test problem.
        """
        left, expected = budget.remainder, min(budget.expected_runs, 1e9)
        runs = expected if min(left[1:]) == math.inf else expected / WHOLE_RUN_COST
        # A continued search is confirmed as well as a whole one, as far as what is left allows.
        stretch = 1 + budget.before.runs / expected
        usual = CONFIRMING_SHARE * expected * stretch
        training = asked or min(max(usual, FEWEST_CONFIRMING), MOST_CONFIRMING, enough)
        held_out = max(training, held_out_runs) if held_out_runs else 0
        share = max(settings * (training + held_out) / runs, 1 / left.seconds)  # workers restart
        share = min(share, MOST_ASKED_SHARE if asked else MOST_CONFIRMING_SHARE * min(stretch, 2))
        each = share / (training + held_out)
        return cls(FINAL_SHARE, ABLATION_SHARE, each * training, each * held_out, runs)

    def search(self, budget: Budget) -> float:
        rest = self.final + self.ablation + self.training + self.held_out
        # No run starts unless what is left covers all that it may take.
        return max(1 - rest - 2 * budget.dearest_share, LEAST_FOR_THE_SEARCH)
