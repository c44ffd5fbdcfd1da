"""The numbers of a report, each computed when it is first asked for."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tuner.analysis.arrays import Bools, Estimate
from tuner.analysis.attempts import cost_name
from tuner.analysis.comparison import RankTests, compare_configurations
from tuner.analysis.impact import Impact, impact_of
from tuner.analysis.influence import Influence, influences
from tuner.analysis.interactions import Interactions, interactions_of
from tuner.analysis.measure import Measure
from tuner.analysis.measures import (
    MEASURES,
    can_compute,
    measures_of,
    with_default_average,
)
from tuner.analysis.parameters import ObservedParameter, heuristics_of, parameters_of
from tuner.analysis.ranking import Ranking, measure_of_study
from tuner.analysis.sample import Sample
from tuner.core.results import Results
from tuner.report.wording import AVERAGES, Labels


class Findings:
    """Everything that is known about some results. Bad report settings raise `TunerError`."""

    def __init__(self, results: Results) -> None:
        self.results = results
        self.settings = results.settings
        self.sample, self.measure = measure_of_study(
            Sample.of(results),
            None if self.is_confirmation else results.planned_runs or 1,
            results.value_name,
        )
        self.rank_by = self.measure.name
        self.heuristics = heuristics_of(results.configurations)
        self._rankings: dict[str, Ranking] = {}
        self.ranked = Ranking(self.sample, self.measure, tuple(self.dropped))
        if self._needs_ranks():
            self.measure = replace(self.measure, overall="rank")
            self.ranked = replace(self.ranked, measure=self.measure)

    def _needs_ranks(self) -> bool:
        """Where each misses a problem that another solves, none has a mean, but all have ranks."""
        ranked = self.ranked
        several = len(self.sample.started) > 1 and not self.settings.overall
        if not (several and ranked.judged_by_problem and ranked.winner is None):
            return False
        scores = self.measure.estimate(self.sample).value
        return bool(np.isfinite(scores[ranked.cell_reliable]).any())

    @property
    def is_confirmation(self) -> bool:
        """Whether these are the runs that confirmed the result of `refine`."""
        return self.results.provenance.get("search") == "refine"

    @property
    def refinement(self) -> Mapping[str, Any] | None:
        """The note of `refine`, if the report is about its result as it ranked it."""
        is_refined = self.is_confirmation and not self.results.ranked_anew
        return self.results.searches.get("refine") if is_refined else None

    @cached_property
    def dropped(self) -> dict[int, int]:
        """The configurations that a race dropped, with the runs after which it did."""
        race = None if self.is_confirmation else self.results.searches.get("race")
        return {it["configuration"]: it["runs"] for it in race["dropped"]} if race else {}

    @cached_property
    def without_bound(self) -> "Findings | None":
        """If the winner could be a bound and no algorithm, the findings about all others."""
        results, winner = self.results, self.ranked.winner
        if (
            winner is None
            or results.configurations[winner].heuristic not in results.could_be_bounds
        ):
            return None
        runs = results.runs[results.runs["configuration"] != winner].reset_index(drop=True)
        runs["configuration"] -= runs["configuration"] > winner
        others = [it for number, it in enumerate(results.configurations) if number != winner]
        return Findings(replace(results, runs=runs, configurations=others))

    def ranked_by(self, name: str) -> Ranking:
        """Scores, order and marks by any measure, as arrays with an entry a configuration."""
        if name == self.rank_by and not self.measure.charged:
            return self.ranked
        if name not in self._rankings:
            measure = with_default_average(self.sample, measures_of(self.sample)[name])
            self._rankings[name] = Ranking(self.sample, measure, self.ranked.dropped)
        return self._rankings[name]

    @cached_property
    def is_charged(self) -> bool:
        """Whether failures make the scores differ from the measure's own values."""
        return bool(self.measure.charged and (self.estimate("REL").value < 1).any())

    @cached_property
    def shows_gap(self) -> bool:
        """Whether values come with their gap to the optimum: ours, not a reported number."""
        is_ours = measures_of(self.sample)["gap"] is MEASURES["gap"]
        return self.rank_by == "best" and is_ours and self.has("gap")

    @property
    def measure_name(self) -> str:
        """What the text calls the measure of the ranking."""
        if self.rank_by == "best":
            return self.results.value_name or "best value"
        if self.measure.prices_failures:
            return f"PAR{self.settings.penalty:g}"
        return f"charged {self.rank_by}" if self.is_charged else self.rank_by

    @property
    def score_name(self) -> str:
        """What the overall score is: 'F', 'mean F', 'mean rank by offline'."""
        return AVERAGES.get(self.ranked.scores.kind, "") + self.measure_name

    def estimate(self, name: str) -> Estimate:
        """A measure in each cell of `sample`."""
        return measures_of(self.sample)[name].estimate(self.sample)

    def has(self, name: str) -> bool:
        """Whether a measure can be computed on every problem."""
        return name == self.rank_by or (
            bool(self.sample.ok.any()) and can_compute(self.sample, name)
        )

    @cached_property
    def measures(self) -> list[str]:
        """The measures that are defined in at least one cell, and those of a target."""
        return [
            name
            for name, measure in measures_of(self.sample).items()
            if name == self.rank_by or self._is_defined(measure)
        ]

    def _is_defined(self, measure: Measure) -> bool:
        if measure.per_cell or measure.prices_failures:
            return self.has(measure.name)
        return bool(np.isfinite(measure.estimate(self.sample).value).any())

    @cached_property
    def is_dynamic(self) -> bool:
        """Whether any problem changes. An exported table shows that only by its columns."""
        changes = any(problem.changes for problem in self.results.problems)
        return changes or {"bog", "offline"} <= set(self.sample.numbers)

    @property
    def attempts(self) -> str:
        """What REL is a share of."""
        return "periods" if self.is_dynamic else "runs"

    @property
    def cost(self) -> str:
        """What F, ERT and PAR count."""
        return cost_name(self.sample)

    @cached_property
    def parameters(self) -> list[ObservedParameter]:
        return parameters_of(self.results.configurations)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.results.configurations, self.parameters)

    @cached_property
    def influences(self) -> list[Influence]:
        return influences(self.ranked, self.parameters)

    @cached_property
    def interactions(self) -> list[Interactions]:
        return interactions_of(self.ranked, self.results.configurations)

    @cached_property
    def comparison(self) -> RankTests | None:
        return compare_configurations(self.ranked)

    @cached_property
    def effective_alone(self) -> Bools:
        """For each configuration, whether it is effective if its heuristic stood alone."""
        effective = np.zeros(self.sample.configurations, bool)
        for members in self.heuristics.values():
            group = np.zeros_like(effective)
            group[members] = True
            effective |= self.ranked.effective_among(group)
        return effective

    @cached_property
    def joint_impacts(self) -> list[Impact]:
        varied = (parameter for parameter in self.parameters if parameter.varies)
        return [row for parameter in varied for row in impact_of(parameter, self.ranked.effective)]

    @cached_property
    def lone_impacts(self) -> list[Impact]:
        """The impacts of each heuristic as if it were the only one."""
        rows = []
        for parameter in self.parameters:
            if parameter.varies:
                own = np.zeros_like(self.effective_alone)
                own[parameter.members] = self.effective_alone[parameter.members]
                rows += impact_of(parameter, own)
        return rows
