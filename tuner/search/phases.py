"""A refinement as one strategy: search, final, ablation, confirmation.

No phase waits for the slowest run of the one before with idle workers: meanwhile they confirm the
rivals, whose runs do not depend on the choice.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.search import ablation, final
from tuner.search.blocks import FEWEST_BLOCKS, Blocks
from tuner.search.coding import Setting, distinct_settings
from tuner.search.confirmation import runs_a_cell
from tuner.search.history import Phase
from tuner.search.loop import Strategy
from tuner.search.result import Named, Plan, Role, TargetNeverReached
from tuner.search.searching import Search
from tuner.search.settings import (
    FEWEST_CONFIRMING,
    FEWEST_DETERMINISTIC,
    FEWEST_SEARCHING,
    MOST_BLOCKS,
    MOST_CONFIRMING,
    STRAGGLERS,
)
from tuner.search.shares import Shares


class Phases:
    # From the end of `trials` on:
    path: list[Setting]  # from the defaults, if there are any, to the search's best
    steps: Blocks  # those of its settings that were measured
    training: Blocks  # the search's best, then each distinct rival
    held_out: Blocks

    def __init__(
        self,
        search: Search,
        problems: tuple[Sequence[int], Sequence[int]],
        grid_best: Setting | None,
        plan: Plan | None,
    ) -> None:
        """`problems` are for training and held out. The `plan` is that of an earlier sitting."""
        self.search, self.history, self.budget = search, search.history, search.budget
        self.study, self.coding = search.study, search.coding
        self._training, self._held_out = problems
        self._grid_best, self.plan = grid_best, plan
        self._starts = [self.coding.completed(it) for it in self.study.refine.start]
        self._defaults = self.coding.defaults()
        self._filler: Strategy = iter(())
        self.name = "Searching"

    def trials(self) -> Strategy:
        search = self.search
        if not self.plan:
            known = [*self._starts, *self._defaults]
            yield from search.trials(known, until=lambda: self._allot().search(self.budget))
        self._end_search()

        self.name = "Racing the finalists"
        finalists = self._decided("final", lambda: final.finalists(search, self._grid_best))
        contest = self._blocks("final", finalists, self._shares.final)
        if contest.most:
            yield from self._complete(contest, self._shares.final)

        self.name = "Measuring each change"
        path = self._decided(
            "path", lambda: self._path_to(final.winner(search, finalists, contest.sample()))
        )
        (short,) = self._decided("short", lambda: [ablation.without_small_gains(search, path)])
        measured = ablation.measured(path, short, self._shares.ablation * self._shares.runs)
        self.steps = self._blocks("ablation", measured, self._shares.ablation)
        if measured:
            yield from self._complete(self.steps, self._shares.ablation)
        sample = self.steps.sample()
        (best,) = self._decided(
            "best",
            lambda: [ablation.shortest(search, measured, short, sample) if sample else path[-1]],
        )
        self.path = path[: path.index(best) + 1]

        self.name = "Confirming"
        settings = distinct_settings([best, *self.rivals(best).values()])
        self.training = self._confirmation(settings, self._training)
        self.held_out = self._confirmation(settings, self._held_out)
        yield from self._confirm()

    def _confirm(self) -> Strategy:
        """What must not be missing comes first: some result, and a run on each held-out problem."""
        budget, shares = self.budget, self._shares
        yield from replace(self.training, most=FEWEST_BLOCKS).trials(budget, 1)
        # Where waiting has eaten into their shares, both parts give way alike.
        before, first_lap = budget.share(), replace(self.held_out, most=len(self._held_out))
        scale = min((1 - before) / (shares.training + shares.held_out), 1)
        yield from first_lap.trials(budget, 1 - scale * shares.training / 4)
        further_laps = max(scale * shares.held_out - (budget.share() - before), 0)
        yield from self.training.trials(budget, 1 - further_laps)
        yield from self.held_out.trials(budget, 1)

    def baseline(self, best: Setting) -> Setting | None:
        """Where the ablation begins: at the defaults or, without them, at the first start."""
        known = [*self._defaults, *self._starts]
        return next((it for it in known if it.heuristic is best.heuristic), None)

    def rivals(self, best: Setting) -> dict[Role, Setting]:
        """What the best setting has to beat. The defaults are those of its own heuristic."""
        defaults = (it for it in self._defaults if it.heuristic is best.heuristic)
        known: dict[Role, Setting | None] = {
            "grid's best": self._grid_best,
            "defaults": next(defaults, None),
            "start": next(iter(self._decided("start", self._best_start)), None),
        }
        return {role: setting for role, setting in known.items() if setting}

    def _best_start(self) -> list[Setting]:
        return sorted(self._starts, key=self.search.expected_loss)[:1]

    def _allot(self) -> Shares:
        known = [self._grid_best, *self._defaults[:1], *self._starts[:1]]
        settings = 1 + len(distinct_settings([it for it in known if it]))
        held_out_runs = len(self._held_out) * self._runs_a_cell
        ablates = bool(self._defaults or self._starts) and len(self.coding.axes) > 1
        enough = self._most_distinct(self._training)
        shares = Shares.of(self.budget, settings, held_out_runs, self.study.refine.confirm, enough)
        return shares._replace(
            final=shares.final * self.search.optimizer.has_final, ablation=shares.ablation * ablates
        )

    @property
    def _runs_a_cell(self) -> int:
        is_dynamic = any(it.info.changes for it in self.study.problems)
        return runs_a_cell(self.search.measure, is_dynamic) if self.search.objective else 1

    def _end_search(self) -> None:
        search = self.search
        search.learn()
        search.refuse_if_nothing_works(at_least=1)
        if (runs := len(self.history.ended)) < FEWEST_SEARCHING and not search.exhausted:
            raise TunerError(
                f"The budget is too small: it ran out after {counted(runs, 'run')}. "
                "Raise it in [refine]; a few hundred runs are usual."
            )
        if not (leader := search.leader):
            raise TargetNeverReached(
                f"No run reached the target ({runs:,} in all), so there is nothing to recommend. "
                'Ease the target, allow a run more evaluations, or set rank_by = "best".'
            )
        search.optimizer.conclude()
        self.plan = self.plan or Plan(
            repetition=self.history.next_repetition,
            shares=list(self._allot()),
            affordable=search.schedule.affordable(),
        )
        self._shares = shares = Shares(*self.plan.shares)
        if rivals := distinct_settings(list(self.rivals(leader).values())):
            blocks = self._confirmation(rivals, self._training, len(rivals) + 1)
            likely = round(shares.training * shares.runs / (len(rivals) + 1))
            blocks.most = min(blocks.most, likely)  # the winner has to match them
            # The rivals' runs may be dearer than the winner's, which must still be paid for.
            until = shares.search(self.budget) + shares.final + shares.training / 2
            self._filler = blocks.trials(self.budget, until, until)

    def _path_to(self, best: Setting) -> list[Setting]:
        baseline, path = self.baseline(best), ablation.path_to(self.search, best)
        return distinct_settings([baseline, *path]) if baseline else path[-1:]

    def _decided(self, name: str, decide: Callable[[], list[Setting]]) -> list[Setting]:
        """Decisions are kept, since a later sitting's model would make slightly different ones."""
        assert self.plan
        if name not in self.plan.settings:
            self.plan.settings[name] = [
                Named(heuristic=it.heuristic.label, params=dict(it.params)) for it in decide()
            ]
        heuristics = self.coding.heuristics
        return [Setting(heuristics[it.heuristic], it.params) for it in self.plan.settings[name]]

    def _blocks(self, phase: Phase, settings: list[Setting], share: float) -> Blocks:
        assert self.plan
        runs = int(share * self._shares.runs / max(len(settings), 1))
        order, first = self._training, self.plan.repetition
        if phase == "ablation":  # it only splits a gain up, so it can do without the dearest ones
            order, first = self.plan.affordable[::-1], first + MOST_BLOCKS
        most = min(runs, MOST_BLOCKS, self._most_distinct(order)) * (len(settings) > 1)
        return Blocks(self.history, phase, settings, self._enough_for(order, most), first, most)

    def _confirmation(
        self, settings: list[Setting], problems: Sequence[int], sharing: int = 0
    ) -> Blocks:
        """On the training problems, those that the search came to last go first."""
        assert self.plan
        asked = self.study.refine.confirm
        most = asked or min(MOST_CONFIRMING, self._most_distinct(problems))
        if problems is self._training:
            likely = self._shares.training * self._shares.runs / (sharing or len(settings))
            problems = self._enough_for(problems[::-1], min(most, round(likely)))
        else:
            most = max(most, len(problems) * self._runs_a_cell)
        first = self.plan.repetition + 2 * MOST_BLOCKS
        return Blocks(self.history, "confirm", settings, problems, first, most)

    def _enough_for(self, problems: Sequence[int], runs: int) -> Sequence[int]:
        """As many problems as can each have the runs that the measure needs."""
        needed = self._runs_a_cell
        return problems if needed == 1 else problems[: max(runs // needed, 1)]

    def _most_distinct(self, problems: Sequence[int]) -> int:
        """Beyond so many runs of a setting, there is nothing more to learn of it."""
        if self.study.refine.deterministic:
            return max(len(problems) * self._runs_a_cell, FEWEST_DETERMINISTIC)
        if not self.search.exhausted:
            return MOST_CONFIRMING
        return max(self.study.runs * len(self._training), FEWEST_CONFIRMING)

    def _complete(self, blocks: Blocks, share: float) -> Strategy:
        """Make the blocks' runs and learn from them."""
        budget = self.budget
        last = self._shares.search(budget) + self._shares.final + self._shares.ablation
        last += self._shares.training / 2  # which the rivals may have used by now
        until = min(budget.share() + share, last)
        if not self._is_past(blocks.phase):
            yield from blocks.trials(budget, until, last)
        while not (self._is_nearly_over(blocks) or budget.is_late(until)):
            yield next(self._filler, None)
        self.search.learn()

    def _is_nearly_over(self, blocks: Blocks) -> bool:
        """The ablation's stragglers are not waited for. A final is there to see just such runs."""
        pending = self.history.pending[blocks.phase]
        if blocks.phase == "final" or pending > self.budget.spare_workers:
            return not pending
        return pending <= STRAGGLERS * len(blocks.complete)

    def _is_past(self, phase: Phase) -> bool:
        """Whether an earlier sitting has drawn its conclusion from this phase."""
        assert self.plan
        return {"final": "path", "ablation": "best"}[phase] in self.plan.settings
