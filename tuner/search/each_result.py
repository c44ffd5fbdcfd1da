"""What `refine --each` keeps as the store's note "each". Its ranking is the view of that name."""

from collections.abc import Iterable

from pydantic import Field

from tuner.search.result import Named, ResultModel, Spent


class Entrant(Named):
    """The setting with which a heuristic takes part in the ranking."""

    is_tuned: bool  # not if it has a single setting, or none of its search's runs succeeded


class EachResult(ResultModel):
    spec: str
    budget: dict[str, float]  # the whole, by the keys of [refine]
    confirm: int | None
    share: dict[str, float]  # that each heuristic with something to tune gets
    searched: list[str]  # their labels; each one's `Refinement` is the note "each:LABEL"
    problems: tuple[int, int]  # for training, and held out
    entrants: list[Entrant] = Field(default=[])  # as last tuned
    search: str = ""  # the ranking's name in the table of trials
    first_repetition: int = 0
    ranked_on: int = 0  # so many problems at most
    ranking_spent: Spent = Spent()  # with that of earlier rankings, under a smaller budget
    blocks: int | None = None  # runs of each entrant; None while the ranking is unfinished
    unfinished: int = 0  # runs that outlasted the budget; their blocks are left out


def total_of(amounts: Iterable[Spent]) -> Spent:
    parts = list(amounts)
    return Spent(**{unit: sum(getattr(it, unit) for it in parts) for unit in Spent.model_fields})
