"""`refine`: set a refinement up from the store, run it, and keep its result there.

Every run is in the table of trials, and the result is the note "refine". A later sitting reads
both, fits its model once, and carries on.
"""

import json
import math
import time
from collections import Counter
from typing import Any

import numpy as np
from optuna.distributions import distribution_to_json
from threadpoolctl import threadpool_limits

from tuner.core.errors import TunerError
from tuner.core.results import ReportSettings, Value
from tuner.core.words import counted, first_few
from tuner.execution.progress import say
from tuner.execution.runner import Runner
from tuner.execution.store import trials
from tuner.search import starts
from tuner.search.budget import Amount, Budget
from tuner.search.coding import Coding
from tuner.search.conclusion import Conclusion
from tuner.search.display import Display
from tuner.search.distributions import distribution_of
from tuner.search.history import History
from tuner.search.loop import Loop
from tuner.search.phases import Phases
from tuner.search.result import Refinement, Spent
from tuner.search.searching import Search
from tuner.study.keys import canonical, digest
from tuner.study.model import Study
from tuner.study.space import Space

SECONDS_A_CHECKPOINT = 1.0
CHECKPOINT_SHARE = 0.03  # of the time, at most: a checkpoint takes longer as the search grows
# The keys of [report] that decide what is best.
_DECIDING = (
    *("rank_by", "reliability_above", "weights", "cost", "budget"),
    *("maximize", "minimize", "overall", "penalty", "targets"),
)


def refine(study: Study, runner: Runner, name: str = "refine") -> Refinement:
    """Leave the result in the store, as the view and the note of that `name`."""
    # Once it has freed a block this large, glibc keeps the memory of the model's many short-lived
    # matrices, rather than fetch it anew for each. That saves a quarter of the search's time.
    np.empty(2**21)
    # Threads only slow down matrices this small, and their number could change the rounding.
    with threadpool_limits(1, user_api="blas"):
        return Sitting(study, runner, name).run()


class Sitting:
    def __init__(self, study: Study, runner: Runner, name: str) -> None:
        self.study, self.runner, self.store, self.name = study, runner, runner.store, name
        self.coding = Coding(study.heuristics)
        self.coding.refuse_if_trivial()
        self.budget, self.history = Budget(study), History(study)
        self.training, self.held_out = starts.split_problems(study)
        self._next_checkpoint, self._decisions = 0.0, 0

    def run(self) -> Refinement:
        earlier = self._earlier_result()
        if earlier and not self._has_more_to_do(earlier):
            return earlier
        self.result = self._new_result()
        self.phases = self._set_up(earlier or self.result)
        self.store.show(self.name, self.study, [])
        self._save()
        display = Display(self.phases)

        def on_progress() -> None:
            display.line_if_due()
            self._save_if_due()

        try:
            with display.shown():
                loop = Loop(self.result.search, self.history, self.budget, self.runner)
                loop.run(self.phases.trials(), on_progress)
        except (KeyboardInterrupt, TunerError):
            self._save(**self._for_optuna())
            raise
        return self._conclude()

    def _new_result(self) -> Refinement:
        signature = self._signature()
        return Refinement(
            signature=signature,
            search=f"{self.name} {signature} {trials.last_repetition(self.store)}",
            spec=self.study.text,
            defaults={it.label: _defaults_of(it.space) for it in self.study.heuristics},
            title=self.study.title,
            settings=self._settings,
            problems=(len(self.training), len(self.held_out)),
            without_default=self.coding.without_default,
            distributions={
                axis.name: distribution_to_json(distribution_of(axis)) for axis in self.coding.axes
            },
        )

    def _signature(self) -> str:
        """A digest of whatever must stay the same for the budget to count as partly spent."""
        study, refine = self.study, self.study.refine
        spaces = [
            [
                [
                    (it.name, it.allowed, it.when.text, it.ordered, it.default)
                    for it in space.parameters
                ],
                [rule.text for rule in space.rules],
                space.cases,
            ]
            for space in (heuristic.space for heuristic in study.heuristics)
        ]
        usual = ReportSettings()
        given = ((name, getattr(study.report, name)) for name in _DECIDING)
        report = {name: repr(value) for name, value in given if value != getattr(usual, name)}
        cells = [
            (h.label, study.cell(p, h, {}).key) for p in study.problems for h in study.heuristics
        ]
        scales = [bool(axis.range and axis.range.log) for axis in self.coding.axes]
        method = refine.sampler, refine.cutoff, refine.test, refine.start
        return digest(canonical([spaces, scales, cells, method, report]))

    @property
    def _settings(self) -> dict[str, Any]:
        names = (*Amount._fields, "sampler", "cutoff", "confirm")
        return {name: getattr(self.study.refine, name) for name in names}

    def _earlier_result(self) -> Refinement | None:
        if not (note := self.store.note(self.name)):
            return None
        earlier, new = Refinement.model_validate(note), self._new_result()
        is_format_1 = "search" not in note
        if earlier.signature == new.signature or (is_format_1 and self._continues(earlier, new)):
            return earlier
        say("The study has changed since it was last refined, so the whole budget is spent anew.")
        return None

    def _continues(self, earlier: Refinement, new: Refinement) -> bool:
        """Whether this is the earlier search. Format 1 has no usable signature, so facts decide."""
        facts = [
            (
                it.problems,
                it.settings["sampler"],
                it.settings["cutoff"],
                {name: json.loads(text) for name, text in it.distributions.items()},
            )
            for it in (earlier, new)
        ]
        rank_by = self.study.report.rank_by
        is_measure_kept = not rank_by or rank_by.lower() == str(earlier.rank_by).lower()
        return (
            facts[0] == facts[1]
            and is_measure_kept
            and any(search == "" for search, *_ in starts.stored_runs(self.study, self.store))
        )

    def _has_more_to_do(self, earlier: Refinement) -> bool:
        self.budget.before = Amount(*earlier.before)
        if not earlier.confirmed:
            if not self.budget.can_continue:
                raise TunerError(
                    f"The budget is too small to continue a refinement that has already made "
                    f"{counted(earlier.spent.runs, 'run')}. Raise it in [refine]."
                )
            return True
        is_unchanged = all(earlier.settings.get(key) == it for key, it in self._settings.items())
        if earlier.exhausted:
            say("Nothing to run: the space is exhausted.")
        elif is_unchanged or not self.budget.can_continue:
            say("Nothing to run: the budget is spent. Raise it in [refine] to search on.")
        else:
            return True
        return False

    def _set_up(self, earlier: Refinement) -> Phases:
        study, history, budget = self.study, self.history, self.budget
        resumes = earlier is not self.result and not earlier.confirmed
        resumes = resumes and earlier.settings == self._settings
        # Only by asking anew does a repeatable search end as if it had never been stopped. The
        # store answers at once.
        retraced = earlier.began_at if resumes and study.refine.repeatable else None
        self._take_over(earlier.search, retraced[0] if retraced else math.inf)
        after_all = max(history.next_repetition, trials.last_repetition(self.store) + 1)
        history.next_repetition = retraced[1] if retraced else after_all
        self.result.search = earlier.search
        if study.refine.repeatable and (retraced or not resumes):
            self.result.began_at = budget.runs, history.next_repetition
        budget.restart_clock(earlier.spent.seconds)
        budget.before = Amount(*map(min, budget.before, budget.spent))  # runs may have been pruned
        if self._free_runs:
            say(f"Starting from {counted(self._free_runs, 'stored run')}.")
        if earlier.spent.runs:
            say(f"Continuing after {counted(max(budget.runs, earlier.spent.runs), 'run')}.")
        names = self.coding.without_default
        if names and not self.coding.defaults():
            if study.refine.start:
                self.coding.anchor_at(self.coding.completed(study.refine.start[0]))
            elif not np.isnan(self.coding.origin).all():
                say(_lacking_defaults(names))
        seed = int(digest(f"refine {study.seed}" + f" {budget.runs}" * bool(budget.runs))[:8], 16)
        search = Search(history, budget, self.coding, self.training, seed, say)
        search.course = [it for it in earlier.course if it.runs < budget.runs]
        plan = earlier.plan if resumes and not retraced else None
        search.exhausted = bool(plan) and earlier.exhausted
        grid_best = starts.grid_best(study, self.store, {it.setting.key for it, _ in history.ended})
        return Phases(search, (self.training, self.held_out), grid_best, plan)

    def _take_over(self, search: str, most_own: float) -> None:
        """Fill the history from the store. The runs of this search count as spent."""
        for name, trial, outcome in starts.stored_runs(self.study, self.store):
            owner = (name or "").rsplit(" ", 2)[0]
            if ":" in self.name and ":" in owner and owner != self.name:
                continue  # under --each, no heuristic learns from a rival's budget
            if name != search:
                trial = trial._replace(phase="earlier")
            elif self.budget.runs < most_own:
                self.budget.begin(trial)
                self.budget.end(trial, outcome)
            else:
                continue
            self.history.begin(trial)
            self.history.end(trial, outcome)

    @property
    def _free_runs(self) -> int:
        training = set(self.training)
        return sum(it.phase == "earlier" and it.problem in training for it, _ in self.history.ended)

    def _save_if_due(self) -> None:
        decisions = len(self.phases.plan.settings) if self.phases.plan else 0
        if time.monotonic() > self._next_checkpoint or decisions != self._decisions:
            self._decisions = decisions
            self._save()

    def _save(self, **more: Any) -> None:
        search, budget, started = self.phases.search, self.budget, time.monotonic()
        own = [run for trial, run in self.history.ended if trial.phase != "earlier"]
        spent = budget.spent._replace(evaluations=sum(run.evaluations or 0 for run in own))
        statuses = Counter(run.status for run in own if run.status != "ok")
        statuses["timeout"] -= sum(
            bool(it.cutoff) and run.status == "timeout" and it.phase != "earlier"
            for it, run in self.history.ended
        )
        self.result = self.result.model_copy(
            update={
                "rank_by": search.objective and search.measure.name,
                "sign": search.objective.sign if search.objective else 1,
                "before": list(budget.before),
                "spent": Spent(**spent._asdict()),
                "failures": {"crashed": 0, **statuses},
                "grid_runs": self._free_runs,
                "problems_tried": search.schedule.tried,
                "exhausted": search.exhausted,
                "course": search.course,
                "plan": self.phases.plan,
                **more,
            }
        )
        self.store.set_note(self.name, self.result.model_dump(mode="json"))
        self.store.commit()
        self._next_checkpoint = started + max(
            SECONDS_A_CHECKPOINT, (time.monotonic() - started) / CHECKPOINT_SHARE
        )

    def _for_optuna(self) -> dict[str, Any]:
        tallies = [it for it in self.phases.search.tallies.values() if it.point is not None]
        return {
            "trials": [
                {"params": self.coding.named(it.setting), "loss": it.loss, "runs": it.runs}
                for it in tallies
            ]
        }

    def _conclude(self) -> Refinement:
        try:
            conclusion = Conclusion(self.phases)
        except TunerError:
            self._save(plan=None)
            raise
        findings = conclusion.findings()
        self.budget.before = self.budget.spent
        requests = conclusion.training.requests() + conclusion.held_out.requests()
        self.store.show(self.name, self.study, requests, jobs=self.runner.workers)
        self._save(**findings, **self._for_optuna())
        return self.result


def _defaults_of(space: Space) -> dict[str, Value]:
    return {name: it for name in space.names if isinstance(it := space.baseline.get(name), Value)}


def _lacking_defaults(names: list[str]) -> str:
    return (
        f"There is no `default` for {first_few(names)}, so the search cannot start from the "
        "defaults, and its result cannot be compared with them."
    )
