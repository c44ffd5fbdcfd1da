"""What `refine --each` adds to the report of its fresh runs, which is otherwise a grid's."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any

from tuner.core.words import counted
from tuner.execution.store.results import EACH, view_of_heuristic
from tuner.report.document import Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.sections import runs
from tuner.report.sections import verdict as of_grid
from tuner.report.sections.refine import naming, pasting, verdict
from tuner.report.wording import listing, whole

if TYPE_CHECKING:
    from tuner.search.each_result import Entrant
    from tuner.search.result import Spent


def applies(findings: Findings) -> bool:
    return EACH in findings.results.searches


def around(ranking: list[Section], findings: Findings, short: bool) -> list[Section]:
    """`ranking` is the report of the fresh runs, with its verdict first."""
    tuning = Tuning(findings)
    own = [Paragraph(text) for text in tuning.paragraphs()]
    if not tuning.is_finished:
        return [Section("Verdict", own), *filter(None, [runs.notes_section(findings)])]
    opening, *evidence = ranking
    answer, *cautions = opening.blocks
    return [
        Section(opening.title, [answer, *own, *cautions]),
        Section("Tuning", [tuning.table()]),
        *evidence,
        *([] if short else [Section("To paste", pasting.code(tuning.toml))]),
    ]


def as_json(findings: Findings) -> dict[str, Any]:
    tuning = Tuning(findings)
    answer = of_grid.sentences(findings) if tuning.is_finished else []
    entrants = tuning.result.entrants if tuning.is_finished else []
    return {
        "verdict": answer + tuning.paragraphs(),
        "spent": tuning.spent.model_dump(),
        "each": {
            "share": tuning.result.share,
            "on": "held_out" if tuning.result.problems[1] else "training",
            "heuristics": [it.model_dump() | tuning.facts(it) for it in entrants],
            "toml": tuning.toml if tuning.is_finished else None,
        },
    }


class Tuning:
    """The notes of `refine --each` and of each heuristic's refinement."""

    def __init__(self, findings: Findings) -> None:
        from tuner.search.each_result import EachResult  # pydantic is slow to load
        from tuner.search.result import Refinement

        notes = findings.results.searches
        self.result = EachResult.model_validate(notes[EACH])
        self.searches = {
            label: Refinement.model_validate(note)
            for label in self.result.searched
            if (note := notes.get(view_of_heuristic(label)))
        }
        tuned = (it.heuristic for it in self.result.entrants if it.is_tuned)
        is_tuning = any(it not in self.searches or not self.searches[it].confirmed for it in tuned)
        self.is_finished = bool(self.result.blocks and findings.sample.cells and not is_tuning)
        self._ranked_on = len(findings.sample.started)

    @cached_property
    def spent(self) -> Spent:
        from tuner.search.each_result import total_of

        return total_of([self.result.ranking_spent, *(it.spent for it in self.searches.values())])

    @cached_property
    def toml(self) -> str:
        return pasting.as_toml(self.result.spec, self.result.entrants)

    def paragraphs(self) -> list[str]:
        if not self.is_finished:
            return self._progress()
        parts = [self._method(), self._unfinished(), self._untuned(), self._head_starts()]
        return [" ".join(filter(None, parts))]

    def _progress(self) -> list[str]:
        texts = [
            f"The comparison is unfinished, after {counted(self.spent.runs, 'run')}, and has no "
            "ranking yet. If it is not running, `tuner refine --each` continues it."
        ]
        for search in self.searches.values():
            if search.confirmed:
                texts.append(f"Tuned: {naming.in_prose(search, search.confirmed[0])}.")
            elif search.course:
                texts.append(f"Unconfirmed so far: {naming.in_prose(search, search.course[-1])}.")
        return texts

    def _method(self) -> str:
        result, (training, held_out) = self.result, self.result.problems
        share = listing([_amount(amount, unit) for unit, amount in result.share.items()])
        who = result.searched[0] if len(result.searched) == 1 else "Each heuristic"
        who += " with something to tune" * (1 < len(result.searched) < len(result.entrants))
        where = ""
        if held_out:
            where = f" on {verdict.some_of(self._ranked_on, held_out, 'held-out problem')}"
        elif training > 1:
            where = f" on {verdict.some_of(self._ranked_on, training, 'training problem')}"
        return (
            f"{who} was tuned by itself, on a budget of {share}. The ranking rests on "
            f"{counted(result.blocks or 0, 'fresh run')} of each{where}. In all, that took "
            f"{verdict.spent_text(self.spent)}."
        )

    def _unfinished(self) -> str:
        return (
            f"The time ran out during {counted(self.result.unfinished, 'run')}, which the scores "
            "leave out with their partners; as timeouts, they would not change the winner."
        ) * bool(self.result.unfinished)

    def _untuned(self) -> str:
        untuned = [it.heuristic for it in self.result.entrants if not it.is_tuned]
        fixed = [label for label in untuned if label not in self.searches]
        failed = [label for label in untuned if label in self.searches]
        texts = [
            f"There was nothing to tune in {listing(fixed)}." * bool(fixed),
            f"No run of the search for {listing(failed)} reached the target, so there was no "
            "telling its settings apart." * bool(failed),
        ]
        return " ".join(filter(None, texts))

    def _head_starts(self) -> str:
        stored = {label: it.grid_runs for label, it in self.searches.items()}
        if len(set(stored.values())) < 2:
            return ""
        counts = listing([f"{count:,} for {label}" for label, count in stored.items()])
        return (
            f"The searches also drew on unequal numbers of stored runs: {counts}. For equal terms, "
            "use a new --store."
        )

    def facts(self, entrant: Entrant) -> dict[str, Any]:
        search = self.searches.get(entrant.heuristic)
        keys = {"spent", "changed", "comparisons", "command", "switches"}
        return search.model_dump(mode="json", include=keys) if search else {}

    def table(self) -> Table:
        rows: list[list[Entry]] = []
        for entrant in self.result.entrants:
            search = self.searches.get(entrant.heuristic)
            defaults = search.defaults.get(entrant.heuristic, {}) if search else {}
            setting = naming.setting_text(entrant.params, defaults, naming.MOST_IN_PROSE)
            runs = whole(search.spent.runs if search else 0)
            rows.append([entrant.heuristic, setting, runs, self._gain(entrant)])
        caption = (
            "The setting with which each takes part, and its gain in fresh runs on the training "
            f"problems. `tuner report --search {view_of_heuristic('LABEL')}` has the details."
        )
        return Table(["Heuristic", "Setting", "Runs", "Against its defaults"], rows, caption)

    def _gain(self, entrant: Entrant) -> str:
        if not entrant.is_tuned:
            return "not tuned"
        search = self.searches[entrant.heuristic]
        if (role := search.same_as.get("defaults", "defaults")) == "recommended":
            return "the same"
        for comparison, rival in naming.contests(search):
            if rival.role == role:
                gain = verdict.gain_text(search, comparison, rival)
                return f"{comparison.verdict}: {gain}" if gain else comparison.verdict
        return "it has none"


def _amount(amount: float, unit: str) -> str:
    if unit in ("runs", "evaluations"):
        return f"{int(amount + 1e-6):,} {unit}"
    return f"{amount:,.{0 if amount >= 100 else 1}f} {unit.replace('_', ' ')}"
