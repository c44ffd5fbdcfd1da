"""The run that `tuner replay` makes after a refinement, unless it is told a setting."""

from tuner.api.replaying import Choice
from tuner.execution.request import Request
from tuner.execution.store import Store, views
from tuner.execution.store.results import EACH
from tuner.search.each_result import EachResult
from tuner.search.result import Named, Refinement
from tuner.study.model import Cell, Study


def recommended_run(
    study: Study, store: Store, heuristic: str | None, problem: str | None, repetition: int | None
) -> Choice | None:
    """Of the recommendation's fresh runs, the first that crashed, or else the first."""
    heuristics = {it.label: it for it in study.heuristics if heuristic in (None, it.label)}
    for view, setting in _recommendations(store):
        if owner := heuristics.get(setting.heuristic):
            problems = (it for it in study.problems if problem in (None, it.label))
            cells = [study.cell(it, owner, setting.params) for it in problems]
            stored = [it for cell in cells for it in _stored(store, view, cell, repetition)]
            crashed = [it for it in stored if it.stored and it.stored.status == "crashed"]
            return (crashed or stored or [Choice(cells[0], repetition or 0, None)])[0]
    return None


def _recommendations(store: Store) -> list[tuple[str, Named]]:
    """Each recommended setting with its view, the latest first; `--each` in the spec's order."""
    found: list[tuple[str, Named]] = []
    for view in views.latest_first(store.database):
        if view == "refine" and (note := store.note(view)):
            found += [(view, it) for it in Refinement.model_validate(note).confirmed[:1]]
        elif view == EACH and (note := store.note(view)):
            found += [(view, it) for it in EachResult.model_validate(note).entrants]
    return found


def _stored(store: Store, view: str, cell: Cell, repetition: int | None) -> list[Choice]:
    spans = views.repetitions(store.database, view, cell.key)
    return [
        Choice(cell, number, outcome)
        for span in (spans if repetition is None else [(repetition, repetition + 1)])
        for number, outcome in store.outcomes(Request(cell, range(*span))).items()
    ]
