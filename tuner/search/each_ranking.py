"""The end of `refine --each`: fresh runs of the tuned heuristics, for a report like a grid's."""

import time

from tuner.analysis.measures import MEASURES, ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.words import counted, first_few
from tuner.execution.progress import progress_bar, say
from tuner.execution.runner import Runner
from tuner.execution.store import trials
from tuner.execution.store.results import EACH
from tuner.search import starts
from tuner.search.blocks import Blocks
from tuner.search.budget import Amount, Budget
from tuner.search.coding import Setting
from tuner.search.confirmation import runs_a_cell
from tuner.search.each_result import EachResult, total_of
from tuner.search.history import History, Trial
from tuner.search.loop import Loop
from tuner.search.refine import SECONDS_A_CHECKPOINT
from tuner.search.result import Refinement, Spent
from tuner.search.settings import MOST_CONFIRMING, WHOLE_RUN_COST
from tuner.study.keys import canonical, digest
from tuner.study.model import Study


class FreshRanking:
    """Blocks of whole runs of every entrant, paid from what the searches have left."""

    def __init__(
        self, study: Study, runner: Runner, result: EachResult, searches: list[Refinement]
    ) -> None:
        self.study, self.runner, self.result, self.searches = study, runner, result, searches
        self.history, self.budget = History(study), Budget(study)
        pairs = zip(study.heuristics, result.entrants, strict=True)
        self.settings = [Setting(heuristic, entrant.params) for heuristic, entrant in pairs]
        self._next_checkpoint = 0.0

    def run(self, problems: list[int], earlier: EachResult | None) -> None:
        """Make the fresh runs, continuing from `earlier`, the result of the last sitting."""
        result, budget, store = self.result, self.budget, self.runner.store
        finished = self._take_over(earlier)
        # The design must not change between sittings, whatever has been spent on it since.
        result.ranked_on = result.ranked_on or len(self._enough_for(problems))
        problems = problems[: result.ranked_on]
        most = self.study.refine.confirm or max(MOST_CONFIRMING, len(problems))
        first = result.first_repetition
        blocks = Blocks(self.history, "confirm", self.settings, problems, first, most)
        if len(blocks.complete) < (finished or most) and min(budget.total) > 0:
            self._save()
            store.show(EACH, self.study, [])
            self._make(blocks)
            self._save()
        if not blocks.complete:
            raise TunerError(
                "The budget is too small: it ran out before the tuned heuristics could be ranked. "
                "Raise it in [refine]; the runs so far are kept."
            )
        self._refuse_if_undecided(blocks)
        result.blocks, result.unfinished = len(blocks.complete), sum(blocks.unfinished)
        self._save()
        store.show(EACH, self.study, blocks.requests(), jobs=self.runner.workers)

    def _refuse_if_undecided(self, blocks: Blocks) -> None:
        """The winner must be the same if the runs that never ended are taken for timeouts."""
        if not any(blocks.unfinished):
            return
        limits = [it.timeout or 0 for it in self.study.heuristics]
        timeout = Outcome("timeout", seconds=max(limits) or self.budget.spent.seconds)
        samples = filter(None, [blocks.sample(), blocks.sample(timeout)])
        if len({Ranking(it, ranking_measure(it)).winner for it in samples}) > 1:
            counts = zip(self.study.heuristics, blocks.unfinished, strict=True)
            cut = first_few(
                [f"{counted(count, 'run')} of {it.label}" for it, count in counts if count]
            )
            raise TunerError(
                f"The budget ran out during {cut}, and which heuristic is best depends on how such "
                "runs end. Raise it in [refine], or lower `timeout`; the runs so far are kept."
            )

    def _take_over(self, earlier: EachResult | None) -> int:
        """Count what earlier sittings spent. Returns their blocks, if there is nothing to add."""
        study, result, budget, store = self.study, self.result, self.budget, self.runner.store
        cells = [study.cell(p, h, {}).key for p in study.problems for h in study.heuristics]
        fixed = [it.params for it in result.entrants if it.heuristic not in result.searched]
        parts = [cells, fixed, [it.signature for it in self.searches]]
        result.search = f"{EACH} {digest(canonical(parts))}"
        budget.total = self._left()
        for search, trial, outcome in starts.stored_runs(study, store):
            if search == result.search:
                self._count(trial, outcome)
        if earlier and earlier.search == result.search:
            budget.restart_clock(earlier.ranking_spent.seconds)
            if earlier.entrants == result.entrants:
                result.first_repetition = earlier.first_repetition
                result.ranked_on = earlier.ranked_on
                is_same = (earlier.budget, earlier.confirm) == (result.budget, result.confirm)
                return (earlier.blocks or 0) * is_same
        else:
            budget.restart_clock(0)
        result.first_repetition, result.ranked_on = trials.last_repetition(store) + 1, 0
        return 0

    def _count(self, trial: Trial, outcome: Outcome) -> None:
        """Stored runs go by their cell's key, since several labels may name one function."""
        self.budget.begin(trial)
        self.budget.end(trial, outcome)
        for own in (trial._replace(setting=it) for it in self.settings):
            if own.cell(self.study).key == trial.cell(self.study).key:
                self.history.begin(own)
                self.history.end(own, outcome)

    def _left(self) -> Amount:
        """What the searches have left of the budget."""
        left = self.budget.total._asdict()
        for search in self.searches:
            # `before` also has the evaluations that were charged for runs that reported none.
            charged = Amount(*search.before)._asdict()
            for unit in left:
                left[unit] -= max(getattr(search.spent, unit), charged[unit])
        return Amount(**left)

    def _enough_for(self, problems: list[int]) -> list[int]:
        """As many problems as can each have the runs that the measure needs."""
        measure = MEASURES.get(next(filter(None, (it.rank_by for it in self.searches)), ""))
        is_dynamic = any(it.info.changes for it in self.study.problems)
        if not measure or (needed := runs_a_cell(measure, is_dynamic)) == 1:
            return problems
        spent = total_of(it.spent for it in self.searches)
        amounts = zip(Amount._fields, self.budget.total, self.budget.spent, strict=True)
        likely = [
            (total - used) * spent.runs / cost / (1 if unit == "runs" else WHOLE_RUN_COST)
            for unit, total, used in amounts
            if (cost := getattr(spent, unit))
        ]
        runs = min(min(likely) / len(self.settings), self.study.refine.confirm or MOST_CONFIRMING)
        return problems[: max(int(runs // needed), 1)]

    def _make(self, blocks: Blocks) -> None:
        budget, shown = self.budget, 0
        say(f"Ranking {len(self.settings)} heuristics on fresh runs.")
        with progress_bar("Ranking, in percent", 100) as advance:

            def on_progress() -> None:
                nonlocal shown
                done = max(budget.share(), budget.runs / (blocks.most * len(self.settings)))
                advance(step := max(min(int(100 * done), 100) - shown, 0))
                shown += step
                if time.monotonic() > self._next_checkpoint:
                    self._save()

            loop = Loop(self.result.search, self.history, budget, self.runner)
            try:
                loop.run(blocks.trials(budget, 1), on_progress)
            except KeyboardInterrupt:
                self._save()
                raise

    def _save(self) -> None:
        spent = self.budget.spent
        if not any(outcome.evaluations for _, outcome in self.history.ended):
            spent = spent._replace(evaluations=0)  # they were only charged, never counted
        self.result.ranking_spent = Spent(**spent._asdict())
        self.runner.store.set_note(EACH, self.result.model_dump(mode="json"))
        self._next_checkpoint = time.monotonic() + SECONDS_A_CHECKPOINT
