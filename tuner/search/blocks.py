"""A blocked design: every setting gets a whole run on the same instance with the same repetition.

The final, the ablation and the confirmation are all of this kind. Blocks go through every instance
before they repeat one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from tuner.analysis.sample import Sample
from tuner.execution.request import Request
from tuner.search.budget import Budget
from tuner.search.coding import Setting
from tuner.search.history import History, Phase, Trial, sample_of
from tuner.search.loop import Strategy

FEWEST_BLOCKS = 2  # are tried even beyond the phase's share, since one gives no interval


@dataclass
class Blocks:
    history: History
    phase: Phase
    settings: Sequence[Setting]
    problems: Sequence[int]
    first_repetition: int
    most: int

    def _block(self, number: int) -> list[Trial]:
        lap, turn = divmod(number, len(self.problems))
        problem, repetition = self.problems[turn], self.first_repetition + lap
        return [Trial(self.phase, setting, problem, repetition) for setting in self.settings]

    def trials(self, budget: Budget, until: float, at_most: float = 1) -> Strategy:
        """The runs that have not been asked for yet, while they fit into a share of the budget.

        The first blocks, and one that has begun, may go on as far as the share `at_most`.
        """
        for number in range(self.most if self.problems else 0):
            missing = [trial for trial in self._block(number) if trial not in self.history]
            end = until if number >= FEWEST_BLOCKS else at_most
            for at, trial in enumerate(missing):
                while budget.share() > at_most or not (at or budget.fits(missing, end)):
                    if not budget.is_guessing:
                        return
                    yield None
                yield trial._replace(until=until)

    @property
    def complete(self) -> int:
        """How many blocks precede the first incomplete one. Later ones ended sooner, so flatter."""
        for number in range(self.most if self.problems else 0):
            if not all(map(self.history.outcome, self._block(number))):
                return number
        return self.most if self.problems else 0

    def sample(self) -> Sample | None:
        """The complete blocks, with the settings as configurations."""
        runs = [
            (trial.problem, configuration, outcome)
            for number in range(self.complete)
            for configuration, trial in enumerate(self._block(number))
            if (outcome := self.history.outcome(trial))
        ]
        return sample_of(self.history.study, runs) if runs else None

    def requests(self) -> list[Request]:
        """The same runs, as a view of the store lists them."""
        blocks, count, first = self.complete, len(self.problems), self.first_repetition
        return [
            Request(trial.cell(self.history.study), range(first, first + laps))
            for turn in range(min(blocks, count))
            for laps in [len(range(turn, blocks, count))]
            for trial in self._block(turn)
        ]
