"""What a refinement has found. It is kept in the store as the note "refine", and reports read it.

Fields with a default may be missing from the result of an earlier release.
"""

import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tuner.core.errors import TunerError
from tuner.core.results import Value

Role = Literal["recommended", "search's best", "grid's best", "defaults", "start"]
Rival = Literal["defaults", "grid", "start"]
On = Literal["training", "held_out"]
Verdict = Literal["better", "worse", "unclear"]


def finite(number: float) -> float | None:
    """The number, or None where JSON cannot hold it."""
    return float(number) if math.isfinite(number) else None


class TargetNeverReached(TunerError):
    """No run of a search succeeded, so it has nothing to recommend."""


class ResultModel(BaseModel):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True, defer_build=True)


class Named(ResultModel):
    """A setting, by its heuristic's label."""

    heuristic: str
    params: dict[str, Value]


class Milestone(Named):
    """The incumbent after so many runs, with the model's estimate of its score."""

    runs: int
    evaluations: int
    score: float | None


class ConfirmedSetting(Named):
    """A setting's score in fresh, whole runs, with its 95% interval."""

    role: Role
    runs: int
    problems: int
    score: float | None
    se: float | None
    low: float | None
    high: float | None
    gap: float | None = None  # the mean relative distance from the optima
    reliability: float
    reliable: bool
    effective: bool
    contender: bool
    in_space: bool = True
    # How it compares with the recommendation, which itself has None.
    standing: Literal["better", "close", "worse"] | None = Field(default=None, alias="is")
    measure: str | None = None  # "PAR" where there were too few runs a problem for `rank_by`
    score_is: str | None = None  # "value", or how it is averaged over problems
    failures: int = 0
    unfinished: int = 0  # runs that outlasted a budget in seconds; their blocks are left out
    seconds: float | None = None  # the mean duration of a run


class ProblemScores(ResultModel):
    """The scores of the recommendation and a rival on one problem."""

    problem: str
    tuned: float | None
    rival: float | None
    result: Literal["win", "tie", "loss"]


class Comparison(ResultModel):
    """The recommendation's gain over a rival, in the units of their scores. Positive is better."""

    rival: Rival
    on: On
    problems: int
    gain: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    # What speaks against the scores: one of the two fails more often or left more runs unfinished,
    # or ranks and magnitudes favour different ones.
    despite: Literal["failures", "unfinished", "ranks"] | None = None
    # The same three as percentages of the rival's score, where that has a meaning.
    percent: float | None = None
    percent_low: float | None = None
    percent_high: float | None = None
    by_problem: list[ProblemScores] = []


class Step(ResultModel):
    """One change on the way from the defaults to the recommendation."""

    parameter: str
    before: Value | None = Field(alias="from")
    after: Value | None = Field(alias="to")
    score: float | None = None  # after this change; None if it was measured together with the next
    se: float | None = None  # of the score, against the other steps'
    share: float | None = None  # of the whole gain


class Alternative(Named):
    score: float | None  # the recommendation's, plus the difference that the model expects


class Importance(ResultModel):
    parameter: str
    value: Value
    share: float
    matters: bool
    edge: Literal["low", "high"] | None


class Spent(ResultModel):
    runs: int = 0
    evaluations: int = 0
    seconds: float = 0
    run_seconds: float = 0


class Plan(ResultModel):
    """What was decided after the search, so that a later sitting makes the same runs."""

    repetition: int  # the first after the search's
    shares: list[float]
    affordable: list[int]  # the problems for the ablation
    settings: dict[str, list[Named]] = {}  # by phase


class Refinement(ResultModel):
    signature: str  # of all that must stay the same for it to be continued
    search: str = ""  # its name in the table of trials
    began_at: tuple[int, int] | None = None  # the runs spent and the next repetition, if repeatable
    title: str
    spec: str = ""  # as TOML
    defaults: dict[str, dict[str, Value]] = {}  # by heuristic, of the parameters that have one
    settings: dict[str, Any]  # of [refine]
    rank_by: str | None = None  # None until a run has worked
    score_is: str = "value"
    sign: float = 1  # 1 if less is better, else -1
    before: list[float] = []  # what had been spent when it was last confirmed
    spent: Spent = Spent()
    failures: dict[str, int] = {}  # runs, by status
    grid_runs: int = 0  # stored runs that it drew on, at no cost
    problems: tuple[int, int]  # for training, and held out
    problems_tried: int | None = None  # of those for training
    exhausted: bool = False
    course: list[Milestone] = []  # its last entry is the incumbent
    plan: Plan | None = None
    # The recommendation, then its rivals; empty while it is unfinished.
    confirmed: list[ConfirmedSetting] = []
    held_out: list[ConfirmedSetting] = []
    same_as: dict[Role, Role] = {}  # roles whose setting an earlier role already has
    comparisons: list[Comparison] = []
    changed: dict[str, Value] | None = None  # from the defaults; None if there are none
    without_default: list[str] = []
    ablation: list[Step] = []
    ablation_from: Rival = "defaults"  # without them, the first start
    ablation_start: float | None = None  # its score in the ablation's runs
    ablation_runs: int = 0  # of each measured step
    alternatives: list[Alternative] = []
    parameters: list[Importance] = []
    command: list[str] | None = None  # with placeholders for the seed and the problem
    switches: str | None = None  # the recommendation as irace prints it
    # For Optuna: each setting's `params`, plain `loss` and `runs`, and the axes' distributions.
    trials: list[dict[str, Any]] = []
    distributions: dict[str, str] = {}
