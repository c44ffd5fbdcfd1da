"""The search proper: ask for settings, run them, learn, tell."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna.trial import TrialState

from tuner.analysis.measure import Measure
from tuner.core.errors import TunerError
from tuner.execution import trial as first_runs
from tuner.search.budget import with_grace
from tuner.search.coding import Coding, Floats, Setting
from tuner.search.cutoffs import Cutoffs
from tuner.search.guide import Guide
from tuner.search.ledger import Batch, Done, Ledger, Slot, sample_of
from tuner.search.objective import PATIENCE, Objective
from tuner.search.sampler import ask, new_study

RUNS_FOR_ONE_MORE = 80  # a trial may take one run, and one more for each so many already made
RUNS_OF_OTHER_SAMPLERS = 5  # a trial at least, since they take its value as exact
CRASHES_BEFORE_GIVING_UP = 48
SMALL_SPACE = 256  # settings, where the budget is not in runs


class Exploration:
    def __init__(self, ledger: Ledger, coding: Coding, problems: Sequence[int], seed: int) -> None:
        self.ledger, self.coding, self.study = ledger, coding, ledger.study
        self.problems = problems  # those to tune on, in the order in which they come into play
        self.guide = Guide(coding, seed)
        self.optuna = new_study(self.study.refine.sampler, self.guide, seed)
        self.objective: Objective | None = None
        self._cutoffs = Cutoffs(self.study)
        self.journal: list[Batch] = []
        self.trials: list[dict[str, Any]] = []
        self.course: list[dict[str, Any]] = []
        self.exhausted = False
        self._runs_of: Counter[str] = Counter()
        self._unread: list[Done] = []  # until a run has worked, there is no measure to read by
        self._enough = self._runs_that_exhaust()

    def _runs_that_exhaust(self) -> float:
        """How many runs each setting of a small space gets at most."""
        each, runs = max(self.study.runs, 10) * len(self.problems), self.ledger.budget.total.runs
        most = min(runs / each, 8 * SMALL_SPACE) if runs < math.inf else SMALL_SPACE
        return each if self.coding.size <= most else math.inf

    @property
    def measure(self) -> Measure:
        assert self.objective, "no run has worked yet"
        return self.objective.measure

    def begin_with(self, settings: Sequence[Setting]) -> None:
        """Try these first, or every setting if the space is small."""
        if self._enough < math.inf:
            settings = list(self.coding.settings())
            settings = [settings[it] for it in self.guide.rng.permutation(len(settings))]
        for setting in settings:
            if setting.key not in self._runs_of and self.coding.encode(setting) is not None:
                self.optuna.enqueue_trial(self.coding.named(setting))

    def step(self, share: float, recorded: Batch | None = None) -> bool:
        """Run one batch within a share of the budget, or say that there is none.

        A `recorded` batch is taken as it is. The sampler is still asked, to restore its state.
        """
        if recorded is None:
            self._check_cutoffs(share)
        asked = [ask(self.optuna, self.coding) for _ in range(self.guide.batch_size)]
        batch, deadline = recorded, None
        if batch is None:
            planned = self._plan([setting for _, setting in asked])
            self.exhausted = not planned.slots and not self._has_waiting_trials()
            batch = self.ledger.trimmed(planned, share)
            if self.exhausted or (planned.slots and not batch.slots):
                return False
            deadline = self.ledger.budget.deadline(with_grace(share))
        done = self.ledger.run(batch, deadline)
        losses, runs = self.learn(done), Counter[int]()
        for slot in done.batch.slots:
            runs[slot.trial] += slot.runs
        for index, (trial, _) in enumerate(asked):
            loss = losses.get(index)
            self.optuna.tell(trial, loss, TrialState.PRUNED if loss is None else None)
            if runs[index]:
                params = self.coding.named(done.batch.settings[index])
                self.trials.append({"params": params, "loss": loss, "runs": runs[index]})
        return True

    def _has_waiting_trials(self) -> bool:
        return bool(self.optuna.get_trials(deepcopy=False, states=[TrialState.WAITING]))

    def _plan(self, settings: Sequence[Setting]) -> Batch:
        made, repetition = self.ledger.budget.runs, self.ledger.next_repetition
        # Problems come into play gradually, so that each has enough runs to set its scale.
        problems = self.problems[: 5 + made // 30]
        patience, slots = self._patience(), []
        totals = {setting.key: self._runs_of[setting.key] for setting in settings}
        for index, wanted in enumerate(self._runs_for(settings)):
            setting = settings[index]
            runs = int(np.clip(self._enough - totals[setting.key], 0, wanted))
            totals[setting.key] += runs
            turns = Counter(problems[(made + turn) % len(problems)] for turn in range(runs))
            made += runs
            for problem, count in turns.items():
                cutoff = self._cutoffs.limit(setting.heuristic, index, problem, patience[problem])
                slots.append(Slot(index, problem, repetition, count, cutoff))
                repetition += count
        return Batch("search", settings, slots)

    def _runs_for(self, settings: Sequence[Setting]) -> list[int]:
        most = 1 + self.ledger.budget.runs // RUNS_FOR_ONE_MORE
        if self.study.refine.sampler != "tuner":
            runs = max(RUNS_OF_OTHER_SAMPLERS, min(len(self.problems), 10), most // 2)
            return [runs] * len(settings)
        worth = self.guide.runs_worth(np.array([self.coding.encode(it) for it in settings]))
        if self._enough < math.inf:  # the same few points again and again need no fine steps
            worth = np.maximum(worth, most)
        return [int(runs) for runs in np.clip(worth, 1, most)]

    @property
    def _cuts_runs(self) -> bool:
        return bool(self.study.refine.cutoff and self.objective and self.objective.allows_cuts)

    def _patience(self) -> Floats:
        """For each problem, the evaluations after which a run counts as hopeless."""
        if self._cuts_runs and (usual := self.guide.usual_costs()) is not None:
            return usual * PATIENCE[self.measure.name]
        return np.full(len(self.study.problems), np.inf)

    def _check_cutoffs(self, share: float) -> None:
        checks = self.ledger.trimmed(self._cutoffs.due_checks(self.ledger.budget.runs), share)
        if checks.slots and self._cuts_runs:
            self.learn(self.ledger.run(checks, self.ledger.budget.deadline(with_grace(share))))

    def learn(self, done: Done) -> dict[int, float]:
        """Add a batch to the journal and the model, and return the plain loss of each trial."""
        self.journal.append(done.batch)
        if done.batch.phase == "check":  # its runs repeat others, so they tell the model nothing
            self._cutoffs.judge(done)
            return {}
        self._cutoffs.note(done)
        for slot in done.batch.slots:
            self._runs_of[done.batch.settings[slot.trial].key] += slot.runs
        if not done.batch.slots:
            return {}
        self._unread.append(done)
        if not self.objective:
            if not any(run.status == "ok" for runs in done.outcomes for run in runs):
                return {}
            self.objective = Objective(sample_of(self.study, done)[0])
            self.guide.start(self.objective.response, len(self.study.problems))
        losses = [self._read(each, self.objective) for each in self._unread][-1]
        self._unread.clear()
        self.guide.update()
        if len(self.guide.leaders):
            self._mark_course(self.objective)
        return losses

    def _read(self, done: Done, objective: Objective) -> dict[int, float]:
        sample, cutoffs = sample_of(self.study, done)
        runs = objective.read(sample, cutoffs)
        losses, by_trial = objective.plain_losses(runs, sample.problem.tolist()), {}
        for trial in np.unique(sample.configuration).tolist():
            rows = np.flatnonzero(sample.configuration == trial)
            if np.isfinite(loss := float(losses[rows].mean())):
                by_trial[trial] = loss
            point = self.coding.encode(done.batch.settings[trial])
            if point is not None:  # the defaults may lie outside the space
                self.guide.observe(point, sample.problem[rows], runs.rows(rows))
        return by_trial

    def _mark_course(self, objective: Objective) -> None:
        leader = self.guide.leaders[:1]
        heuristic, params = self.coding.setting(leader[0])
        self.course.append(
            {
                "runs": self.ledger.budget.runs,
                "evaluations": self.ledger.evaluations,
                "score": objective.as_score(float(self.guide.model.loss(leader)[0])),
                "heuristic": heuristic.label,
                "params": dict(params),
            }
        )

    def refuse_if_nothing_works(self, at_least: int = CRASHES_BEFORE_GIVING_UP) -> None:
        runs = self.ledger.budget.runs
        if self.objective or runs < at_least:
            return
        for batch, outcomes in self._unread:
            for request, (run, *_) in zip(self.ledger.requests(batch), outcomes, strict=True):
                if run.status == "crashed":
                    raise first_runs.all_crashed(runs, request.cell, run.message or "")
        raise TunerError(
            f"Stopped: every run so far has timed out ({runs:,} in all). "
            "Raise `timeout`, or allow a run fewer evaluations."
        )
