"""`refine --each`: tune every heuristic by itself on an equal budget, then rank them afresh."""

import math
from dataclasses import replace

from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.execution.progress import say
from tuner.execution.runner import Runner
from tuner.execution.store.results import EACH, view_of_heuristic
from tuner.search import starts
from tuner.search.budget import Budget
from tuner.search.coding import LISTED
from tuner.search.each_ranking import FreshRanking
from tuner.search.each_result import EachResult, Entrant
from tuner.search.refine import refine
from tuner.search.result import Refinement, TargetNeverReached
from tuner.search.settings import (
    FEWEST_RUNS,
    FEWEST_WHOLE_RUNS,
    MOST_ASKED_SHARE,
)
from tuner.study.model import Heuristic, Study
from tuner.study.start import complete

RANKING_SHARE = 0.2  # of the budget, as much as a plain refinement spends to confirm four settings
FEWEST_RANKING = 3  # runs of each heuristic that the budget must pay for


def refine_each(study: Study, runner: Runner) -> None:
    """Leave the result in the store, as the view and the note "each"."""
    store, (training, held_out) = runner.store, starts.split_problems(study)
    earlier = EachResult.model_validate(note) if (note := store.note(EACH)) else None
    result = _divided(study, earlier, (len(training), len(held_out)))
    if earlier:
        _refuse_head_start(result, earlier, runner)
    # A finished comparison stays on show unless there is a reason to expect a new one.
    if not (earlier and earlier.budget == result.budget and earlier.spec == result.spec):
        store.set_note(EACH, result.model_dump(mode="json"))
        store.show(EACH, study, [])
    searches: dict[str, Refinement] = {}
    for heuristic in (it for it in study.heuristics if it.label in result.searched):
        say(f"Tuning {heuristic.label} ({len(searches) + 1} of {len(result.searched)}).")
        searches[heuristic.label] = _tuned(_alone(study, heuristic, training, result), runner)
    result.entrants = [_entrant(it, searches.get(it.label)) for it in study.heuristics]
    FreshRanking(study, runner, result, [*searches.values()]).run(held_out or training, earlier)


def _has_choice(heuristic: Heuristic) -> bool:
    return heuristic.space.size > LISTED or len(heuristic.space.settings()) > 1


def _divided(study: Study, earlier: EachResult | None, problems: tuple[int, int]) -> EachResult:
    """The budget in equal shares, less a part for the ranking."""
    if not (searched := [it.label for it in study.heuristics if _has_choice(it)]):
        raise TunerError(
            "There is nothing to tune: each heuristic has a single setting. Give a parameter a "
            "range, such as `x = { range = [0, 1] }`, or compare them with `tuner grid`."
        )
    whole, count = Budget(study), len(study.heuristics)
    budget = {unit: it for unit, it in whole.total._asdict().items() if it < math.inf}
    asked = (study.refine.confirm or 0) * count / whole.total.runs
    for_ranking = min(max(RANKING_SHARE, asked), MOST_ASKED_SHARE)
    part = (1 - for_ranking) / len(searched)
    ranking = FEWEST_RANKING * count / for_ranking
    least = {
        "runs": max(FEWEST_RUNS / part, ranking),
        "evaluations": max(FEWEST_WHOLE_RUNS / part, ranking) * whole.longest_run,
    }
    for unit in (it for it in least if budget.get(it, math.inf) < least[it]):
        raise TunerError(
            f"refine.{unit} = {budget[unit]:,} is too small a budget to tune "
            f"{counted(len(searched), 'heuristic')} and then rank {count}. "
            f"Give it at least {math.ceil(least[unit]):,}; far more is usual."
        )
    share = {unit: amount * part for unit, amount in budget.items()}
    result = EachResult(
        spec=study.text,
        budget=budget,
        confirm=study.refine.confirm,
        share=share,
        searched=searched,
        problems=problems,
    )
    if earlier and earlier.searched == searched:
        result.search, result.ranking_spent = earlier.search, earlier.ranking_spent
        result.entrants, result.first_repetition = earlier.entrants, earlier.first_repetition
        result.ranked_on = earlier.ranked_on
        # A raised budget must also pay for the ranking that is now superseded.
        for unit, amount in budget.items():
            if amount == earlier.budget.get(unit):
                result.share[unit] = min(share[unit], earlier.share[unit])
                continue
            left = (amount - getattr(earlier.ranking_spent, unit)) * part
            result.share[unit] = min(share[unit], max(left, earlier.share.get(unit, 0)))
    return result


def _refuse_head_start(result: EachResult, earlier: EachResult, runner: Runner) -> None:
    """Runs cannot be taken back from those that were tuned before a further heuristic came."""
    if {*result.searched} <= {*earlier.searched}:
        return
    for label in result.searched:
        spent = (runner.store.note(view_of_heuristic(label)) or {}).get("spent", {})
        for unit, share in result.share.items():
            if spent.get(unit, 0) > share:
                enough = math.ceil(
                    result.budget[unit] * earlier.share.get(unit, spent[unit]) / share
                )
                raise TunerError(
                    f"{label} has already had more than an equal share of refine.{unit}, now that "
                    f"there are more heuristics. Raise it to {enough:,}, or use a new --store."
                )


def _alone(study: Study, heuristic: Heuristic, training: list[int], result: EachResult) -> Study:
    """One heuristic with its share. It never sees the held-out problems, which are for ranking."""
    share = {unit: it if "seconds" in unit else int(it + 1e-6) for unit, it in result.share.items()}
    start = [it for it in study.refine.start if complete(it, study.heuristics)[0] is heuristic]
    settings = replace(study.refine, **share, start=tuple(start), test=None, confirm=None)  # type: ignore[arg-type]
    problems = tuple(study.problems[at] for at in sorted(training))
    return replace(study, heuristics=(heuristic,), problems=problems, refine=settings)


def _tuned(study: Study, runner: Runner) -> Refinement:
    label = study.heuristics[0].label
    try:
        return refine(study, runner, view_of_heuristic(label))
    except TargetNeverReached:
        say(f"No run of {label} reached the target, so it takes part untuned.")
        return Refinement.model_validate(runner.store.note(view_of_heuristic(label)))


def _entrant(heuristic: Heuristic, search: Refinement | None) -> Entrant:
    if search and search.confirmed:
        return Entrant(heuristic=heuristic.label, params=search.confirmed[0].params, is_tuned=True)
    params = heuristic.space.default_setting if search else None
    params = heuristic.space.first() if params is None else params
    return Entrant(heuristic=heuristic.label, params=dict(params), is_tuned=False)
