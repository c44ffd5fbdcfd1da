"""The runs of a refinement: those it has asked for, and how they turned out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tuner.analysis.sample import Sample
from tuner.core.outcome import Details, Outcome
from tuner.search.coding import Setting
from tuner.study.model import Cell, Study

FIRST_REPETITION = 10**9  # beyond any grid's, so that no run serves both

# "earlier" runs were made by a grid or another refinement, and cost this one nothing.
Phase = Literal["earlier", "search", "check", "final", "ablation", "confirm"]


class Trial(NamedTuple):
    """One run that a refinement asks for."""

    phase: Phase
    setting: Setting
    problem: int  # a position in the study's problems
    repetition: int
    cutoff: int | None = None  # as in a `Request`
    until: float = 1.0  # the share of the budget at which its phase ends

    def cell(self, study: Study) -> Cell:
        return study.cell(study.problems[self.problem], *self.setting)

    @property
    def is_searching(self) -> bool:
        return self.phase in ("search", "check")

    @property
    def place(self) -> tuple[str, int, int]:
        """Setting, problem and repetition, which decide the seed. Only a check repeats them."""
        return self.setting.key, self.problem, self.repetition


Ended = tuple[Trial, Outcome]


class History:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.ended: list[Ended] = []  # in the order in which they did
        self.pending = Counter[Phase]()
        self.next_repetition = FIRST_REPETITION
        self._outcomes: dict[tuple[str, int, int], Outcome | None] = {}
        self._keeps_details = needs_details(study)

    def __contains__(self, trial: Trial) -> bool:
        return trial.place in self._outcomes

    def outcome(self, trial: Trial) -> Outcome | None:
        return self._outcomes.get(trial.place)

    def begin(self, trial: Trial) -> None:
        self._outcomes[trial.place] = None
        self.pending[trial.phase] += 1
        self.next_repetition = max(self.next_repetition, trial.repetition + 1)

    def end(self, trial: Trial, outcome: Outcome | None) -> None:
        """Record that a trial is over. It has no outcome if the run was abandoned."""
        self.pending[trial.phase] -= 1
        if outcome:
            outcome = outcome if self._keeps_details else outcome._replace(details=Details())
            self._outcomes[trial.place] = outcome
            self.ended.append((trial, outcome))


def sample_of(study: Study, cells: Iterable[tuple[int, int, Outcome]]) -> Sample:
    """A sample of runs that are given with their problem and their configuration's number."""
    grouped: dict[tuple[int, int], list[Outcome]] = {}
    for problem, configuration, outcome in cells:
        grouped.setdefault((problem, configuration), []).append(outcome)
    return Sample.from_outcomes([it.info for it in study.problems], grouped, study.report)


def by_problem(study: Study, runs: Sequence[Ended]) -> tuple[Sample, list[int]]:
    """A sample in which each run is a cell of its own, and the position of each in `runs`."""
    sample = sample_of(study, ((it.problem, at, run) for at, (it, run) in enumerate(runs)))
    return sample, sample.configuration.tolist()


def needs_details(study: Study) -> bool:
    """Whether measures are computed from a run's arrays."""
    return study.report.needs_traces or any(problem.info.changes for problem in study.problems)
