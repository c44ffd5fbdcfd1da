"""The spec's own keys, table by table. A field's description says what it has to be."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from tuner.core.errors import did_you_mean
from tuner.core.problem import Goal
from tuner.study.mistakes import Mistakes, shown
from tuner.study.model import Sampler

MAX_RUNS = 10_000_000
MAX_POINTS = 100_000


def whole(value: object) -> object:
    """TOML reads 1e6 as a real."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def key(expected: str, default: Any = None, **limits: Any) -> Any:
    return Field(default, description=expected, **limits)


def count(most: int = 2**62, default: Any = None, least: int = 1) -> Any:
    limits = f"from {least} to {most:,}" if most < 2**62 else f"from {least} to 2^62"
    return key(f"a whole number {limits}", default, ge=least, le=most)


def duration() -> Any:
    return key("a number of seconds, above 0 and up to a year", gt=0, le=366 * 86_400)


WHOLE, LISTED = BeforeValidator(whole), BeforeValidator(_listed)
Whole = Annotated[int, WHOLE]
MaybeWhole = Annotated[int | None, WHOLE]
Names = Annotated[list[str], LISTED]
Function = str | Callable[..., Any]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
Gap = Annotated[dict[Literal["gap"], Annotated[float, Field(ge=0)]], Field(min_length=1)]
GOAL = '"minimize" or "maximize"'
FLAG = "true or false"
FUNCTION = '"file.py:function" or "package.module:function"'


class Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", defer_build=True)
    # Keys that people look for here, and where they belong.
    elsewhere: ClassVar[dict[str, str]] = {}


class TopTable(Table):
    title: str | None = key("text")
    runs: Whole = count(MAX_RUNS, 30)
    seed: Whole = key("a whole number", 1)
    goal: Goal = key(GOAL, "minimize")
    stop: dict[str, Any] = key("a table, such as { evaluations = 10_000 }", {})
    problems: dict[str, Any] = key("made of tables, such as [problems.grid_tsp]", {})
    heuristics: dict[str, Any] = key("made of tables, such as [heuristics.fsa]", {})
    report: dict[str, Any] = key("a table", {})
    refine: dict[str, Any] = key("a table", {})
    elsewhere = {
        **dict.fromkeys(["evaluations", "seconds", "target"], "stop = { ... }"),
        "rank_by": "[report]",
        "timeout": "a heuristic's table",
    }


class StopTable(Table):
    evaluations: MaybeWhole = count()
    seconds: float | None = duration()
    target: float | Literal["optimum"] | Gap | None = key(
        'a number, "optimum", or a share of the optimum such as { gap = 0.05 }'
    )
    elsewhere = {"timeout": "a heuristic's table", "gap": "target = { gap = ... }"}


class RefineTable(Table):
    runs: MaybeWhole = count(MAX_RUNS)
    evaluations: MaybeWhole = count()
    seconds: float | None = duration()
    sampler: Sampler = key('"tuner", "tpe", "cmaes" or "random"', "tuner")
    cutoff: bool = key(FLAG, True)
    confirm: MaybeWhole = count(MAX_RUNS, least=2)
    test: Annotated[float, Field(gt=0, lt=1)] | Names | None = key(
        "a share of the problems between 0 and 1, or a list of their names or patterns"
    )


class ParameterTable(Table):
    range: Pair | None = key("two numbers, [low, high]")
    points: MaybeWhole = count(MAX_POINTS)
    values: Annotated[list[Any] | None, LISTED] = key("a list of at least one", min_length=1)
    log: bool = key(FLAG, False)
    integer: bool = key(FLAG, False)
    when: dict[str, Any] = key('a table, such as { op = "swap" }', {})
    glob: Names = key('a pattern, such as "instances/*.tsp"', [])
    elsewhere = dict.fromkeys(["min", "max", "low", "high"], "range = [low, high]")


class ExpandingTable(Table):
    """Any key that is not the spec's own is a parameter."""

    model_config = ConfigDict(extra="allow")
    use: Function | None = key(f"the name of a built-in, {FUNCTION}")
    depends_on: Names = key("a list of files, folders or patterns", [])
    params: dict[str, Any] = key("a table of parameters", {})
    cases: Annotated[list[dict[str, Any]], LISTED] = key("a list of tables", [{}], min_length=1)
    exclude: Annotated[list[dict[str, Any]], LISTED] = key("a list of tables", [])

    @property
    def parameters(self) -> dict[str, Any]:
        return {**(self.model_extra or {}), **self.params}


class HeuristicTable(ExpandingTable):
    call: Function | None = key(FUNCTION)
    command: str | list[str | float | list[str | float]] | None = key(
        'a list of words, such as ["./solver", "--seed={seed}"]'
    )
    read: dict[str, str] = key(r"a table of patterns, such as { best = 'Best: (\S+)' }", {})
    success: str | None = key("a pattern that the output of a successful run contains")
    exit_codes: Annotated[list[int], LISTED] = key("a list of whole numbers", [0], min_length=1)
    timeout: float | None = duration()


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


# Until problems.py and shapes.py import these from their new home.
if TYPE_CHECKING:
    from tuner.study.problem_tables import DomainTable as DomainTable
    from tuner.study.problem_tables import ProblemTable as ProblemTable
    from tuner.study.problem_tables import XorTable as XorTable
else:

    def __getattr__(name):
        if name not in ("DomainTable", "ProblemTable", "XorTable"):
            raise AttributeError(name)
        from tuner.study import problem_tables

        return getattr(problem_tables, name)
