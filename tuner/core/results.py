"""Finished runs as a report reads them, whether from a store, a table or a log folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from tuner.core.benchmarks import Benchmark
from tuner.core.outcome import Details
from tuner.core.problem import Changes, Goal, Xor

if TYPE_CHECKING:
    import pandas as pd

Value = bool | int | float | str
Params = Mapping[str, Value]
Need = Literal["target", "dynamic", "static", "optimum"]  # what a measure asks of every problem
Average = Literal["mean", "geometric", "rank"]  # how scores are combined over problems
DROPPED_AFTER = "race.dropped_after"  # in the export of a race; 0 for one that stayed in it
MAX_TARGETS = 500  # ten times as many as BBOB has; memory grows with targets times runs


@dataclass(frozen=True)
class ReportSettings:
    """The spec's `[report]` table."""

    rank_by: str | None = None  # None: F with a target, `offline` if dynamic, otherwise `best`
    reliability_above: float = 0.2
    significance: float = 0.05
    weights: tuple[float, float, float] | None = None  # of MLN, SLN and LNR; None: the paper's
    cost: str = "evaluations"  # what F, ERT and PAR count: also seconds or a reported number
    budget: int | None = None  # judge runs as if they had stopped after this many evaluations
    maximize: tuple[str, ...] = ()  # reported numbers of which more is better, whatever the goal
    minimize: tuple[str, ...] = ()  # and those of which less is
    overall: Average | None = None  # None: the mean of costs, else geometric if positive, else rank
    penalty: float = 10.0  # in PAR, a run without a result costs so many times its limit
    against: str | None = None  # a second measure in `rank_by`, for the Pareto front of the two
    targets: tuple[float, ...] = ()  # distances from the optimum, for the ECDF and `anytime`
    control: str | None = None  # whom the others are tested against, problem by problem
    paired: bool | None = None  # whether tests pair runs by repetition; None: as the problems say

    def ranks_by(self, measure: str) -> bool:
        return measure.lower() in {name.lower() for name in (self.rank_by, self.against) if name}

    @property
    def needs_traces(self) -> bool:
        """Whether the score is read from the course of each run, and not just from its end."""
        return bool(self.budget) or self.ranks_by("anytime")


@dataclass(frozen=True)
class ProblemInfo:
    """What a report knows of a problem. Values have the user's sign."""

    label: str
    goal: Goal = "minimize"
    optimum: float | None = None
    worst: float | None = None
    target: float | None = None
    max_evaluations: int | None = None
    size: int | None = None
    changes: Xor | Changes | None = None
    coordinates: Sequence[Sequence[float]] | None = None  # if so, solutions are tours of these
    max_seconds: float | None = None  # the longest that any heuristic's run may take
    paired: bool = False  # rivals meet the same landscape in a repetition
    benchmark: Benchmark | None = None

    @property
    def optimum_moves(self) -> bool:
        """Whether each period has an optimum of its own, which the runs' details hold."""
        return isinstance(self.changes, Changes) and self.changes.optimum_moves


@dataclass(frozen=True)
class Configuration:
    """A heuristic's label and the active parameters that the spec sets."""

    heuristic: str
    params: Params = field(default_factory=dict)
    builtin: str | None = None  # the built-in behind the label, if it is one
    at_default: Sequence[str] = field(default=(), compare=False)  # names among the `params`


@dataclass(frozen=True)
class Results:
    """The runs of a study.

    `runs` has a row a run, sorted by its first three columns:

        problem, configuration   int64 positions in `problems` and `configurations`
        repetition, seed         int64; the seed is 0 where unknown, and in logs the instance
        status                   "ok", or how the run failed (categorical)
        success                  pandas "boolean"; NA where there is no target
        evaluations, best, seconds   float64; NaN where unknown
        further columns          float64; the other numbers that runs reported

    `details(problem, configuration)` gives the arrays of that cell's runs, in the same order.
    """

    title: str
    problems: Sequence[ProblemInfo]
    configurations: Sequence[Configuration]
    runs: pd.DataFrame
    settings: ReportSettings = ReportSettings()
    details: Callable[[int, int], Sequence[Details]] | None = None
    planned_runs: int | None = None  # q: what each cell should have
    notes: Sequence[str] = ()  # for the reader: how a table was read, what has changed since
    failures: Mapping[str, int] = field(default_factory=dict)  # crash messages, with counts
    provenance: Mapping[str, str] = field(default_factory=dict)  # "spec", "seed", versions
    # JSON left by a search, under "race" or "refine".
    searches: Mapping[str, Any] = field(default_factory=dict)
    value_name: str | None = None  # what a table from elsewhere calls `best`, such as "HV"
    from_elsewhere: bool = False  # neither a study's store nor its export
    could_be_bounds: Sequence[str] = ()  # heuristics of a table that may be no algorithms
    ranked_anew: bool = False  # by another score than the one that its search went by
    doubt: str = ""  # why the runs may be outdated, for the verdict
