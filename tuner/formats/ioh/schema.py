"""The JSON file of a log."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

OUR_SUITE = "tuner"  # its algorithms' `info` is the heuristic, and their attributes its parameters

Count = Annotated[int, Field(ge=0, lt=2**63)]


class Best(BaseModel):
    evals: Count
    y: float
    x: list[Any] = []


class Run(BaseModel):
    instance: int = 1
    evals: Count
    best: Best


class Scenario(BaseModel):
    dimension: Count
    path: str
    runs: list[Run]


class Algorithm(BaseModel):
    name: str
    info: str = ""


class Log(BaseModel):
    version: str = "0.3.17"
    suite: str = ""
    function_id: int
    function_name: str = ""
    maximization: bool
    algorithm: Algorithm
    experiment_attributes: list[dict[str, str | bool | int | float]] = []
    attributes: list[str] = ["evaluations", "raw_y"]
    scenarios: list[Scenario]
