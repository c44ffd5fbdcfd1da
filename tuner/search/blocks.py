"""A blocked design: every setting gets a whole run on the same instance with the same repetition.

The final, the ablation and the confirmation are all of this kind. Blocks go through every instance
before they repeat one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.execution.request import Request
from tuner.search.budget import Budget
from tuner.search.coding import Setting
from tuner.search.history import History, Phase, Trial, sample_of
from tuner.search.loop import Strategy
from tuner.search.settings import FEWEST_CONFIRMING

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

    @property
    def _blocks(self) -> Iterator[list[Trial]]:
        return map(self._block, range(self.most if self.problems else 0))

    def trials(self, budget: Budget, until: float, at_most: float = 1) -> Strategy:
        """The runs that have not been asked for yet, while they fit into a share of the budget.

        The first blocks, and one that has begun, may go on as far as the share `at_most`.
        """
        halfway = (budget.share() + until) / 2
        for number, block in enumerate(self._blocks):
            missing = [trial for trial in block if trial not in self.history]
            end = until if number >= FEWEST_BLOCKS else at_most
            is_needed = self.phase == "confirm" and number < FEWEST_CONFIRMING
            # What is held back for slow runs comes free bit by bit, which is not worth the wait.
            while missing and not is_needed and budget.holds_back(missing):
                if budget.is_idling and budget.share() > halfway:
                    return
                yield None
            for at, trial in enumerate(missing):
                while budget.share() > at_most or not (at or budget.fits(missing, end)):
                    if not (budget.may_recover if is_needed else budget.is_guessing):
                        return
                    yield None
                yield trial._replace(until=until)

    @property
    def _judged(self) -> list[list[Trial]]:
        """The blocks up to the last complete one. Any later ones merely began too late."""
        blocks = list(self._blocks)
        while blocks and not self._is_complete(blocks[-1]):
            blocks.pop()
        return blocks

    def _is_complete(self, block: list[Trial]) -> bool:
        return all(map(self.history.outcome, block))

    @property
    def complete(self) -> list[list[Trial]]:
        return list(filter(self._is_complete, self._judged))

    @property
    def unfinished(self) -> list[int]:
        """For each setting, its runs that have not ended although a later block has."""
        blocks = self._judged
        return [
            sum(not self.history.outcome(block[at]) for block in blocks)
            for at in range(len(self.settings))
        ]

    def sample(self, unfinished: Outcome | None = None) -> Sample | None:
        """The complete blocks, with the settings as configurations. Given an outcome for the
        `unfinished` runs, their blocks too."""
        runs = [
            (trial.problem, configuration, outcome)
            for block in (self._judged if unfinished else self.complete)
            for configuration, trial in enumerate(block)
            if (outcome := self.history.outcome(trial) or unfinished)
        ]
        return sample_of(self.history.study, runs) if runs else None

    def requests(self) -> list[Request]:
        """The same runs, as a view of the store lists them."""
        requests: list[Request] = []
        latest: dict[tuple[str, int], int] = {}  # the position of each cell's last request
        for trial in chain.from_iterable(self.complete):
            at, stop = latest.get(trial.place[:2]), trial.repetition + 1
            if at is not None and (span := requests[at].repetitions).stop == trial.repetition:
                requests[at] = requests[at]._replace(repetitions=range(span.start, stop))
            else:
                latest[trial.place[:2]] = len(requests)
                requests.append(Request(trial.cell(self.history.study), range(stop - 1, stop)))
        return requests
