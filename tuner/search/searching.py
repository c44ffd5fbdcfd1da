"""The search proper: try what is known, then whatever the sampler proposes, and learn from it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from tuner.analysis.measure import Measure
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.execution import first_runs
from tuner.search.budget import Budget
from tuner.search.coding import Coding, Setting
from tuner.search.cutoffs import Cutoffs
from tuner.search.history import Ended, History, Trial, by_problem
from tuner.search.loop import Strategy
from tuner.search.objective import SearchObjective
from tuner.search.other_samplers import OtherSampler, SettingRuns, create_quietly
from tuner.search.result import Milestone
from tuner.search.sampler import SpecSampler
from tuner.search.schedule import Schedule
from tuner.search.settings import (
    ALL_IN_PLAY,
    AUDIT_PATIENCE,
    AUDITED,
    BATCH,
    BLIND_SHARE,
    CRASHES_BEFORE_GIVING_UP,
    FIRST_INSTANCES,
    LISTED_SPACE,
    RUNS_FOR_ONE_MORE,
    RUNS_OF_OTHER_SAMPLERS,
    SMALL_SPACE,
    STRAGGLERS,
)

MILESTONE_GROWTH = 1.03  # in runs, between the incumbents that the course keeps
FEWEST_IN_SMALL_SPACE = 10  # runs of a setting on each problem, before it counts as known


class Search:
    def __init__(
        self,
        history: History,
        budget: Budget,
        coding: Coding,
        problems: Sequence[int],
        seed: int,
        say: Callable[[str], None],
    ) -> None:
        self.study, self.history, self.budget, self.coding = history.study, history, budget, coding
        self.schedule = Schedule(problems, history)
        self._sampler = SpecSampler(coding, seed)
        self._optuna = create_quietly(sampler=self._sampler)
        self.optimizer = self._sampler.optimizer
        self.objective: SearchObjective | None = None  # none until a run has worked
        self.tallies: dict[str, SettingRuns] = {}  # by the key of each setting that was run
        self.course: list[Milestone] = []
        self.exhausted = False
        name = self.study.refine.sampler
        self._other = None if name == "tuner" else OtherSampler(name, coding, seed, say)
        self._cutoffs = Cutoffs(self.study, say)
        self._stored = len(history.ended)  # so many runs were there before this sitting
        self._read = 0
        self._asked = Counter(trial.setting.key for trial, _ in history.ended)
        self._usual_costs = np.full(len(self.study.problems), np.inf)
        self._enough = self._runs_that_exhaust(len(problems))

    def _runs_that_exhaust(self, problems: int) -> float:
        """How many runs each setting of a small space gets at most."""
        each, runs = max(self.study.runs, FEWEST_IN_SMALL_SPACE) * problems, self.budget.total.runs
        most = min(runs / each, LISTED_SPACE) if runs < math.inf else SMALL_SPACE
        return each if self.coding.size <= most else math.inf

    @property
    def measure(self) -> Measure:
        assert self.objective, "no run has worked yet"
        return self.objective.measure

    @property
    def leader(self) -> Setting | None:
        leaders = self.optimizer.leaders
        return self.coding.setting(leaders[0]) if len(leaders) else None

    # Asking.

    def trials(self, known: Sequence[Setting], until: Callable[[], float]) -> Strategy:
        """Search until a share of the budget is used. `known` settings are the first incumbents."""
        for setting in self._settings(known):
            end = until()
            if setting is None:
                yield None
                continue
            for trial in self._trials_for(setting, self.budget.share() / end):
                # While many runs are pending, neither their cost nor the best setting is known.
                while not self.budget.fits([trial], min(end, self._most_at_a_guess)):
                    if self.history.pending.total() <= STRAGGLERS * self.budget.runs:
                        return
                    yield None
                    end = until()
                self._asked[trial.setting.key] += 1
                yield trial._replace(until=end)
                if not self.objective:
                    self.refuse_if_nothing_works(CRASHES_BEFORE_GIVING_UP)
        self.exhausted = True

    @property
    def _most_at_a_guess(self) -> float:
        """The share that may be committed; little until there is a model to cut runs off by."""
        is_blind = self.budget.is_guessing and not len(self.optimizer.leaders)
        return BLIND_SHARE if is_blind else 1

    def _trials_for(self, setting: Setting, progress: float) -> Iterator[Trial]:
        """One run of the setting, after whatever else is due."""
        burst, is_new = self.optimizer.burst, self.schedule.is_new_one_due(progress)
        # While nothing has worked, the instances so far may be too hard.
        is_new |= self.budget.runs >= BATCH and not len(self.optimizer.leaders)
        if not self._cuts_runs:
            yield self.schedule.trial(setting, is_new, burst)
            return
        yield from self._cutoffs.due_checks(self.budget.runs)
        # The first run on an instance only shows how hard that is, which the leader does best.
        if is_new and (leader := self.leader):
            yield self._cut_off(self.schedule.trial(leader, True, burst), 1)
            is_new = False
        is_audit = self.optimizer.rng.random() < AUDITED
        yield self._cut_off(self.schedule.trial(setting, is_new, burst), AUDIT_PATIENCE**is_audit)

    def _cut_off(self, trial: Trial, patience: float) -> Trial:
        assert self.objective
        amount = patience * self.objective.patience * self._usual_costs[trial.problem]
        heuristic, cost = trial.setting.heuristic, self.objective.cost
        return trial._replace(cutoff=self._cutoffs.at(cost, amount, heuristic, trial.problem))

    @property
    def _cuts_runs(self) -> bool:
        return bool(self.study.refine.cutoff and self.objective and self.objective.patience)

    def _settings(self, known: Sequence[Setting]) -> Iterator[Setting | None]:
        """A setting for each run, or None to wait. It ends when a small space is exhausted."""
        self.learn()
        yield from self._first_settings(known)
        while True:
            if self._unread >= BATCH / 2 or not self.history.pending.total():
                self.learn()
            is_informed, asked = not self._unread and not self.history.pending.total(), 0
            for setting, runs in self._proposals():
                for each in self._repeated(setting, runs):
                    asked += 1
                    yield each
            if not asked:
                if is_informed:
                    return
                while self.history.pending.total():
                    yield None

    def _first_settings(self, known: Sequence[Setting]) -> Iterator[Setting]:
        """The known ones, then every setting if the space is small."""
        for setting in known:
            if self.coding.encode(setting) is not None:
                yield from self._repeated(setting, FIRST_INSTANCES - self._asked[setting.key])
        if self._enough < math.inf:
            listed = list(self.coding.settings())
            for at in self.optimizer.rng.permutation(len(listed)):
                yield from self._repeated(listed[at], 1 - self._asked[listed[at].key])

    def _repeated(self, setting: Setting, runs: int) -> Iterator[Setting]:
        for _ in range(int(min(runs, self._enough - self._asked[setting.key]))):
            yield setting
            if not len(self.optimizer.leaders) and self._unread >= BATCH / 2:
                self.learn()  # the sooner there is a model, the sooner runs can be cut off

    def _proposals(self) -> list[tuple[Setting, int]]:
        """Settings, each with its number of runs."""
        most = 1 + self.budget.runs // RUNS_FOR_ONE_MORE
        count = max(self.optimizer.batch_size, self.history.pending.total() // (4 * most))
        if self._other:
            runs = max(RUNS_OF_OTHER_SAMPLERS, min(self.schedule.tried, 10), most // 2)
            return [(self._other.ask(self.tallies, self._asked, runs), runs) for _ in range(count)]
        points = self.optimizer.propose(count)
        worth = self.optimizer.runs_worth(points)
        if self._enough < math.inf:  # the same few points again and again need no fine steps
            worth = np.maximum(worth, most)
        counts = np.clip(worth, 1, most).astype(int).tolist()
        return list(zip(map(self.coding.setting, points), counts, strict=True))

    # Learning.

    @property
    def _unread(self) -> int:
        return len(self.history.ended) - self._read

    def learn(self) -> None:
        """Tell the Optuna study of the runs that have ended, and let the sampler learn from it."""
        new = self.history.ended[self._read :]
        if not (objective := self.objective or self._settle_objective(new)):
            return
        runs = []
        for number, (trial, outcome) in enumerate(new, self._read):
            self._cutoffs.note(trial, outcome)
            # A check repeats another run, and held-out problems must play no part.
            is_fresh = trial.phase != "check" and trial.problem in self.schedule
            if is_fresh and objective.understands(trial.cutoff):
                runs.append((trial, outcome, number >= self._stored and trial.phase == "search"))
        self._read += len(new)
        self.optimizer.planned_runs = planned = self.budget.expected_runs
        self.optimizer.runs_a_problem = ALL_IN_PLAY * planned / len(self.schedule)
        if runs:
            self._tell(objective, runs)
            self._sampler.learn(self._optuna)
            self._usual_costs = self.optimizer.usual_costs(len(self.study.problems))
            self._mark_course(objective)

    def _settle_objective(self, runs: Sequence[Ended]) -> SearchObjective | None:
        if any(outcome.status == "ok" for _, outcome in runs):
            self.objective = SearchObjective(by_problem(self.study, runs)[0])
            self.optimizer.start(self.objective.response)
        return self.objective

    def _tell(self, objective: SearchObjective, runs: list[tuple[Trial, Outcome, bool]]) -> None:
        sample, order = by_problem(self.study, [run[:2] for run in runs])
        read = objective.read(sample, [runs[at][0].cutoff for at in order])
        plain = objective.plain_losses(read, sample.problem.tolist()).tolist()
        rows = list(zip(*(it.tolist() for it in read), plain, strict=True))
        for row, (trial, outcome, was_scheduled) in zip(np.argsort(order), runs, strict=True):
            loss, kind, limit, plain_loss = rows[row]
            self.schedule.note(trial.problem, was_scheduled, self.budget.price_of(outcome))
            if not (tally := self.tallies.get(key := trial.setting.key)):
                tally = self.tallies[key] = SettingRuns(
                    trial.setting, self.coding.encode(trial.setting)
                )
            tally.add(plain_loss)
            if tally.point is not None:  # the defaults may lie outside the space
                self._sampler.tell(self._optuna, tally.point, trial.problem, loss, kind, limit)

    def _mark_course(self, objective: SearchObjective) -> None:
        if not (leader := self.leader):
            return
        if len(self.course) > 1 and self.budget.runs < MILESTONE_GROWTH * self.course[-2].runs:
            self.course.pop()
        self.course.append(
            Milestone(
                runs=self.budget.runs,
                evaluations=self.budget.evaluations,
                score=objective.as_score(
                    float(self.optimizer.model.loss(self.optimizer.leaders[:1])[0])
                ),
                heuristic=leader.heuristic.label,
                params=dict(leader.params),
            )
        )

    def expected_loss(self, setting: Setting) -> float:
        """The loss that the model expects of a setting; infinite outside the space."""
        point = self.coding.encode(setting)
        return math.inf if point is None else float(self.optimizer.model.loss(point[None])[0])

    def refuse_if_nothing_works(self, at_least: int) -> None:
        runs = [(trial, run) for trial, run in self.history.ended if trial.phase != "earlier"]
        if len(runs) < at_least or any(run.status == "ok" for _, run in self.history.ended):
            return
        for trial, run in runs:
            if run.status != "timeout":
                raise first_runs.all_crashed(len(runs), trial.cell(self.study), run.message or "")
        raise TunerError(
            f"Stopped: every run so far has timed out ({len(runs):,} in all). "
            "Raise `timeout`, or allow a run fewer evaluations."
        )
