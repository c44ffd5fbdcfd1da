"""`refine`: search the ranges, race the finalists, confirm the winner.

Everything it has learnt is kept in the store's note "refine", whose journal lists the runs of each
batch. A later sitting replays the journal from the store, and carries on from there.
"""

import math
import time
from dataclasses import asdict
from typing import Any

import numpy as np
from optuna.distributions import distribution_to_json
from threadpoolctl import threadpool_limits

from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.execution.progress import say
from tuner.execution.runner import Runner
from tuner.search import endgame, starts
from tuner.search.budget import FEWEST_CONFIRMING, Amount, Budget
from tuner.search.coding import Coding, Setting
from tuner.search.confirmation import Rivals, affordable_problems
from tuner.search.display import Display
from tuner.search.exploration import Exploration
from tuner.search.importance import importance
from tuner.search.ledger import Batch, Ledger
from tuner.search.sampler import distribution_of
from tuner.study.keys import digest
from tuner.study.model import Study

FINAL_SHARE = 0.05
FEWEST_SEARCHING = 8
SECONDS_A_CHECKPOINT = 1.0


def refine(study: Study, runner: Runner) -> None:
    """Leave the result in the store, as the view and the note "refine"."""
    # Once it has freed a block this large, glibc keeps the memory of the model's many short-lived
    # matrices, rather than fetch it anew for each. That saves a quarter of the search's time.
    np.empty(2**21)
    # Threads only slow down matrices this small, and their number could change the rounding.
    with threadpool_limits(1, user_api="blas"):
        Refinement(study, runner).run()


def _signature(study: Study) -> str:
    """Whatever must stay the same for a search to be continued."""
    spaces = [heuristic.space for heuristic in study.heuristics]
    ranges = [[(it.name, it.range or it.values, it.when) for it in s.parameters] for s in spaces]
    rules = [(space.cases, space.exclude) for space in spaces]
    cells = [study.cell(p, h, {}).key for p in study.problems for h in study.heuristics]
    labels = [heuristic.label for heuristic in study.heuristics]
    method = study.refine.sampler, study.refine.cutoff, study.refine.test
    return digest(repr((ranges, rules, cells, labels, method, study.report)))


class Refinement:
    def __init__(self, study: Study, runner: Runner) -> None:
        self.study, self.store = study, runner.store
        self.coding = Coding(study.heuristics)
        self.coding.refuse_if_trivial()
        self.budget = Budget(study)
        self.ledger = Ledger(study, runner, self.budget)
        self.training, self.held_out = starts.split_problems(study)
        seed = int(digest(f"refine {study.seed}")[:8], 16)
        self.search = Exploration(self.ledger, self.coding, self.training, seed)
        self.display = Display(self.search)
        self.keep_going, runner.tolerate_crashes = runner.tolerate_crashes, True
        self._signature, self._next_checkpoint = _signature(study), 0.0

    def run(self) -> None:
        note = self.store.note("refine")
        if note and note["signature"] != self._signature:
            say("The study has changed since it was last refined, so the search starts afresh.")
            note = None
        if note and not self._has_more_to_do(note):
            return
        with self.display.shown():
            self._start(note)
            self.store.show("refine", self.study, [])
            self._save()
            share, runs = self.budget.confirming(self._confirmations, self.study.refine.confirm)
            until = 1 - share * self._confirmations
            self._explore(until - FINAL_SHARE)
            searched = self.budget.runs - self.budget.before.runs
            winner = self._choose(int(FINAL_SHARE * searched / until), until)
            self._confirm(winner, runs, likely_runs=int(share * searched / until))

    def _has_more_to_do(self, note: dict[str, Any]) -> bool:
        self.budget.before = Amount(*note["before"])
        if not note["confirmed"]:
            if not self.budget.can_continue:
                raise TunerError(
                    f"The budget is too small to continue a refinement that has already made "
                    f"{counted(note['spent']['runs'], 'run')}. Raise it in [refine]."
                )
            return True
        if note["exhausted"]:
            say("Nothing to run: the space is exhausted.")
        elif note["settings"] == self._settings or not self.budget.can_continue:
            say("Nothing to run: the budget is spent. Raise it in [refine] to search on.")
        else:
            return True
        return False

    @property
    def _settings(self) -> dict[str, Any]:
        return {name: it for name, it in asdict(self.study.refine).items() if name != "test"}

    def _start(self, note: dict[str, Any] | None) -> None:
        recorded = [Batch.from_json(entry, self.study) for entry in note["journal"]] if note else []
        self.grid, *later = recorded or [starts.grid_runs(self.ledger, self.training)]
        if runs := sum(slot.runs for slot in self.grid.slots):
            say(f"Starting from {counted(runs, 'stored run')} of the grid.")
        self.search.learn(self.ledger.run(self.grid))
        defaults = [it for it in map(starts.defaults_of, self.study.heuristics) if it]
        self.search.begin_with(defaults)
        rivals = 1 + bool(defaults) + bool(self.grid.settings)
        self._confirmations = rivals * (1 + bool(self.held_out))
        if note:
            say(f"Continuing after {counted(note['spent']['runs'], 'run')}.")
            for batch in later:
                if batch.phase == "search":
                    self.search.step(1, recorded=batch)
                else:
                    self.search.learn(self.ledger.run(batch))
            self.budget.restart_clock(note["spent"]["seconds"])

    def _explore(self, until: float) -> None:
        try:
            while self.search.step(until):
                if not self.keep_going:
                    self.search.refuse_if_nothing_works()
                if time.monotonic() > self._next_checkpoint:
                    self._save()
        except KeyboardInterrupt:
            self._save()
            raise
        self.search.refuse_if_nothing_works(at_least=1)
        self._save()
        runs = sum(slot.runs for batch in self.search.journal for slot in batch.slots)
        if runs < FEWEST_SEARCHING and not self.search.exhausted:
            raise TunerError(
                f"The budget is too small: it ran out after {counted(runs, 'run')}. "
                "Raise it in [refine]; a few hundred runs are usual."
            )
        if not len(self.search.guide.leaders):
            raise TunerError(
                f"No run reached the target ({runs:,} in all), so there is nothing to recommend. "
                'Ease the target, allow a run more evaluations, or set rank_by = "best".'
            )

    def _choose(self, runs: int, until: float) -> Setting:
        self.display.phase = "Racing the finalists"
        return endgame.choose(self.search, self._grid_best, runs, until)

    @property
    def _grid_best(self) -> Setting | None:
        return next(iter(self.grid.settings), None)

    def _confirm(self, winner: Setting, runs: int, likely_runs: int) -> None:
        """Each setting gets up to `runs`; a budget in other units may pay for `likely_runs`."""
        self.display.phase = "Confirming"
        search, budget = self.search, self.budget
        if search.exhausted and not self.study.refine.confirm:
            runs = min(runs, max(self.study.runs * len(self.training), FEWEST_CONFIRMING))
        if search.exhausted or min(budget.total.evaluations, budget.total.seconds) == math.inf:
            likely_runs = runs
        training, held_out = (
            affordable_problems(problems, min(runs, likely_runs), search.measure)
            for problems in (self.training, self.held_out)
        )
        rivals = Rivals(winner, self._grid_best, starts.defaults_of(winner.heuristic))
        halfway = (1 + budget.share_used) / 2 if held_out else 1
        if not (confirmed := rivals.confirm(search, training, runs, halfway)):
            raise TunerError(
                "The budget is too small: it ran out before the best setting could be confirmed. "
                "Raise it in [refine]; the runs so far are kept."
            )
        result = {
            "confirmed": confirmed,
            "held_out": rivals.confirm(search, held_out, runs, 1),
            "same_as": rivals.same_as,
            "compared_by_rank": search.measure.overall == "rank",
            "parameters": importance(search.guide, winner),
        }
        budget.before = budget.spent
        self.store.show("refine", self.study, rivals.requests)
        self._save(**result)

    @property
    def _kind_of_score(self) -> str:
        if len(self.training) == 1 or not self.search.objective:
            return "value"
        return "geometric" if self.search.measure.overall == "geometric" else "mean"

    def _save(self, **result: Any) -> None:
        search, objective, started = self.search, self.search.objective, time.monotonic()
        note = {
            "signature": self._signature,
            "title": self.study.title,
            "settings": self._settings,
            "rank_by": objective and objective.measure.name,
            "score_is": self._kind_of_score,
            "sign": objective.sign if objective else 1,
            "before": self.budget.before,
            "spent": self.budget.spent._asdict() | {"evaluations": self.ledger.evaluations},
            "failures": self.ledger.failures,
            "grid_runs": sum(slot.runs for slot in self.grid.slots),
            "problems": [len(self.training), len(self.held_out)],
            "exhausted": search.exhausted,
            "course": search.course,
            "trials": search.trials,
            "distributions": {
                axis.name: distribution_to_json(distribution_of(axis)) for axis in self.coding.axes
            },
            # Where nothing has worked, the next sitting tries the same runs again.
            "journal": [batch.as_json() for batch in search.journal] if objective else [],
            "confirmed": [],
        }
        self.store.set_note("refine", note | result)
        self.store.commit()
        # The note grows with the search, and writing it must stay a small part of the time.
        pause = max(SECONDS_A_CHECKPOINT, 30 * (time.monotonic() - started))
        self._next_checkpoint = started + pause
