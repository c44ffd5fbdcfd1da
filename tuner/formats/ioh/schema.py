"""The JSON file of a log."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

# As the suite: a function's name is the problem's label. As the suite or the writer: an algorithm's
# `info` is the heuristic, and the attributes are its parameters.
OURS = "tuner"

NonNegativeInt64 = Annotated[int, Field(ge=0, lt=2**63)]


class Best(BaseModel):
    evals: NonNegativeInt64
    y: float
    x: list[Any] = []


class RunEntry(BaseModel, extra="allow"):  # the extras are the run's attributes
    instance: Annotated[int, Field(ge=-(2**63), lt=2**63)] = 1
    evals: NonNegativeInt64
    best: Best


class ScenarioEntry(BaseModel):
    dimension: NonNegativeInt64
    path: str
    runs: list[RunEntry]
    optimum: float | None = None  # these two are only in our own logs
    budget: NonNegativeInt64 | None = None


class Algorithm(BaseModel):
    name: str
    info: str = ""


class Log(BaseModel):
    version: str = "0.3.17"
    writer: str = ""
    suite: str = ""
    function_id: int
    function_name: str = ""
    maximization: bool
    algorithm: Algorithm
    experiment_attributes: list[dict[str, str | bool | int | float]] = []
    run_attributes: list[str] = []
    attributes: list[str] = ["evaluations", "raw_y"]
    scenarios: list[ScenarioEntry]

    @property
    def is_ours(self) -> bool:
        return OURS in (self.suite, self.writer)
