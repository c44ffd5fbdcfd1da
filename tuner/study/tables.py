"""The spec's own keys, table by table. A field's description says what it has to be."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tuner.core.errors import did_you_mean
from tuner.core.problem import Goal
from tuner.study.mistakes import Mistakes, shown
from tuner.study.model import Sampler

MAX_RUNS = 10_000_000
MAX_POINTS = 100_000
MAX_SIZE = 10_000_000
MAX_PERIODS = 1_000_000


def whole(value: object) -> object:
    """TOML reads 1e6 as a real."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _key(expected: str, default: Any = None, **limits: Any) -> Any:
    return Field(default, description=expected, **limits)


def _count(most: int = 2**62, default: Any = None, least: int = 1) -> Any:
    limits = f"from {least} to {most:,}" if most < 2**62 else f"from {least} to 2^62"
    return _key(f"a whole number {limits}", default, ge=least, le=most)


def _seconds() -> Any:
    return _key("a number of seconds, above 0 and up to a year", gt=0, le=366 * 86_400)


_WHOLE, _LISTED = BeforeValidator(whole), BeforeValidator(_listed)
Whole = Annotated[int, _WHOLE]
MaybeWhole = Annotated[int | None, _WHOLE]
Names = Annotated[list[str], _LISTED]
Function = str | Callable[..., Any]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Gap = Annotated[dict[Literal["gap"], Annotated[float, Field(ge=0)]], Field(min_length=1)]
_GOAL = '"minimize" or "maximize"'
_FLAG = "true or false"
_FUNCTION = '"file.py:function" or "package.module:function"'


class Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", defer_build=True)
    # Keys that people look for here, and where they belong.
    elsewhere: ClassVar[dict[str, str]] = {}


class TopTable(Table):
    title: str | None = _key("text")
    runs: Whole = _count(MAX_RUNS, 30)
    seed: Whole = _key("a whole number", 1)
    goal: Goal = _key(_GOAL, "minimize")
    stop: dict[str, Any] = _key("a table, such as { evaluations = 10_000 }", {})
    problems: dict[str, Any] = _key("made of tables, such as [problems.grid_tsp]", {})
    heuristics: dict[str, Any] = _key("made of tables, such as [heuristics.fsa]", {})
    report: dict[str, Any] = _key("a table", {})
    refine: dict[str, Any] = _key("a table", {})
    elsewhere = {
        **dict.fromkeys(["evaluations", "seconds", "target"], "stop = { ... }"),
        "rank_by": "[report]",
        "timeout": "a heuristic's table",
    }


class StopTable(Table):
    evaluations: MaybeWhole = _count()
    seconds: float | None = _seconds()
    target: float | Literal["optimum"] | Gap | None = _key(
        'a number, "optimum", or a share of the optimum such as { gap = 0.05 }'
    )
    elsewhere = {"timeout": "a heuristic's table", "gap": "target = { gap = ... }"}


class ReportTable(Table):
    rank_by: str | None = _key('the name of a measure, such as "F"')
    reliability_above: float = _key("at least 0 and below 1", 0.2, ge=0, lt=1)
    significance: float = _key("above 0 and at most 0.5", 0.05, gt=0, le=0.5)
    weights: list[Annotated[float, Field(ge=0)]] | None = _key(
        "three numbers, none negative: those of MLN, SLN and LNR", min_length=3, max_length=3
    )
    cost: str = _key('"evaluations", "seconds" or the name of a reported number', "evaluations")
    budget: MaybeWhole = _count()
    maximize: Names = _key("a list of the names of reported numbers", [])


class RefineTable(Table):
    runs: MaybeWhole = _count(MAX_RUNS)
    evaluations: MaybeWhole = _count()
    seconds: float | None = _seconds()
    sampler: Sampler = _key('"tuner", "tpe", "cmaes" or "random"', "tuner")
    cutoff: bool = _key(_FLAG, True)
    confirm: MaybeWhole = _count(MAX_RUNS, least=2)
    test: Annotated[float, Field(gt=0, lt=1)] | Names | None = _key(
        "a share of the problems between 0 and 1, or a list of their names or patterns"
    )


class ParameterTable(Table):
    range: Pair | None = _key("two numbers, [low, high]")
    points: MaybeWhole = _count(MAX_POINTS)
    values: Annotated[list[Any] | None, _LISTED] = _key("a list of at least one", min_length=1)
    log: bool = _key(_FLAG, False)
    integer: bool = _key(_FLAG, False)
    when: dict[str, Any] = _key('a table, such as { op = "swap" }', {})
    glob: Names = _key('a pattern, such as "instances/*.tsp"', [])
    elsewhere = dict.fromkeys(["min", "max", "low", "high"], "range = [low, high]")


class DomainTable(Table):
    real: Pair | list[Pair] | None = _key("[low, high], or a list with such a pair for each gene")
    integer: Pair | list[Pair] | None = _key(
        "[low, high], or a list with such a pair for each gene"
    )
    binary: bool = _key(_FLAG, False)
    permutation: bool = _key(_FLAG, False)
    size: MaybeWhole = _count(MAX_SIZE)


class XorTable(Table):
    period: Whole = _count(10**12, ...)
    periods: MaybeWhole = _count(MAX_PERIODS)
    changes: MaybeWhole = _count(MAX_PERIODS - 1, least=0)
    severity: float = _key("a share of the bits, from 0 to 1", ..., ge=0, le=1)
    clock: Literal["generations", "evaluations"] = _key(
        '"generations" or "evaluations"', "generations"
    )
    states: MaybeWhole = _key("an even number, at least 2", ge=2, multiple_of=2)
    noise: float = _key("a share of the bits, from 0 to 1", 0.0, ge=0, le=1)


class ExpandingTable(Table):
    """Any key that is not the spec's own is a parameter."""

    model_config = ConfigDict(extra="allow")
    use: Function | None = _key(f"the name of a built-in, {_FUNCTION}")
    depends_on: Names = _key("a list of files, folders or patterns", [])
    params: dict[str, Any] = _key("a table of parameters", {})
    cases: Annotated[list[dict[str, Any]], _LISTED] = _key("a list of tables", [{}], min_length=1)
    exclude: Annotated[list[dict[str, Any]], _LISTED] = _key("a list of tables", [])

    @property
    def parameters(self) -> dict[str, Any]:
        return {**(self.model_extra or {}), **self.params}


class HeuristicTable(ExpandingTable):
    call: Function | None = _key(_FUNCTION)
    command: str | list[str | float | list[str | float]] | None = _key(
        'a list of words, such as ["./solver", "--seed={seed}"]'
    )
    read: dict[str, str] = _key(r"a table of patterns, such as { best = 'Best: (\S+)' }", {})
    success: str | None = _key("a pattern that the output of a successful run contains")
    exit_codes: Annotated[list[int], _LISTED] = _key("a list of whole numbers", [0], min_length=1)
    timeout: float | None = _seconds()


class ProblemTable(ExpandingTable):
    domain: dict[str, Any] | None = _key("a table, such as { real = [-5, 5], size = 10 }")
    goal: Goal | None = _key(_GOAL)
    optimum: float | str | dict[str, float] | None = _key(
        "a number, a tour file, a file of best-known values, or a table of them by instance"
    )
    worst: float | None = _key("a number")
    stop: dict[str, Any] = _key("a table, such as { evaluations = 10_000 }", {})
    xor: dict[str, Any] | None = _key("a table, such as { period = 10, periods = 30, ... }")


T = TypeVar("T", bound=Table)


def read_table(kind: type[T], data: object, place: str, mistakes: Mistakes) -> T:
    """The table without its faulty keys, which are recorded."""
    if not isinstance(data, dict):
        mistakes.add(place, f"{shown(data)} is not a table. Start it with a line [{place}].")
        return kind.model_construct()
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        faulty = dict.fromkeys(str(each["loc"][0]) for each in error.errors() if each["loc"])
    for name in faulty or data:
        mistakes.add(f"{place}.{name}".lstrip("."), _complaint(kind, name, data))
    try:
        return kind.model_validate({name: data[name] for name in data if name not in faulty})
    except ValidationError:  # a required key is among them
        return kind.model_construct()


def _complaint(kind: type[Table], name: str, data: dict[str, Any]) -> str:
    if name in kind.elsewhere:
        return f"This belongs in {kind.elsewhere[name]}."
    if name not in kind.model_fields:
        return f"Unknown key. {unknown_key_hint(name, kind.model_fields)}"
    expected = kind.model_fields[name].description
    if name not in data:
        return f"This is missing. It has to be {expected}."
    clash = issubclass(kind, ExpandingTable) and name != "params"
    remedy = " (A parameter of this name goes under `params`.)" if clash else ""
    remedy = unquote_hint(data[name]) or remedy
    return f"{shown(data[name])} is not allowed. It has to be {expected}.{remedy}"


def unquote_hint(value: object) -> str:
    is_quoted = isinstance(value, str) and re.fullmatch(r"-?\d[\d._e-]*|true|false", value)
    return " Remove the quotes." if is_quoted else ""


def unknown_key_hint(name: str, known: Iterable[str], also: Iterable[str] = ()) -> str:
    """The closest of all these names, or else a list of the `known` ones."""
    known = list(known)
    if name in TopTable.model_fields and name not in known:
        return f"The study's `{name}` goes at the top of the spec, before any [table]."
    closest = did_you_mean(name, [*also, *known])
    return closest if closest.startswith("Did") else did_you_mean(name, known)
