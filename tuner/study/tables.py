"""The spec's own keys, table by table. A field's description says what it has to be."""

import re
from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ByteSize, ConfigDict, Field, ValidationError

from tuner.core.errors import did_you_mean
from tuner.core.problem import Goal
from tuner.study.mistakes import Mistakes, shown
from tuner.study.model import SamplerName

MAX_RUNS = 10_000_000
MAX_POINTS = 100_000


def whole(value: object) -> object:
    """A whole real as an integer, since TOML reads 1e6 as a real."""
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
FunctionReference = str | Callable[..., Any]
TwoNumbers = Annotated[list[float], Field(min_length=2, max_length=2)]
Ends = Annotated[list[float | str], Field(min_length=2, max_length=2)]
Anything = list[Any]
RawCondition = str | dict[str, Any]
Gap = Annotated[dict[Literal["gap"], Annotated[float, Field(ge=0)]], Field(min_length=1)]
GOAL = '"minimize" or "maximize"'
CONDITION = """an expression or a table, such as "size > 10" or { op = "swap" }"""
FLAG = "true or false"
FUNCTION = '"file.py:function" or "package.module:function"'


class SpecTable(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, extra="forbid", defer_build=True)
    # Keys that people look for here, and where they belong.
    elsewhere: ClassVar[dict[str, str]] = {}


class TopTable(SpecTable):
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
        **dict.fromkeys(["timeout", "memory_limit"], "a heuristic's table"),
    }


class StopTable(SpecTable):
    evaluations: MaybeWhole = count()
    seconds: float | None = duration()
    target: float | Literal["optimum"] | Gap | None = key(
        'a number, "optimum", or a share of the optimum such as { gap = 0.05 }'
    )
    elsewhere = {"timeout": "a heuristic's table", "gap": "target = { gap = ... }"}


class RefineTable(SpecTable):
    runs: MaybeWhole = count(MAX_RUNS)
    evaluations: MaybeWhole = count()
    seconds: float | None = duration()
    run_seconds: float | None = key("a number of seconds above 0", gt=0)
    start: Annotated[list[dict[str, bool | int | float | str]], LISTED] = key(
        "a list of tables with one value for each name, such as [{ ants = 60 }]", []
    )
    repeatable: bool = key(FLAG, False)
    sampler: SamplerName = key('"tuner", "tpe", "cmaes" or "random"', "tuner")
    deterministic: bool = key(FLAG, False)
    cutoff: bool = key(FLAG, True)
    confirm: MaybeWhole = count(MAX_RUNS, least=2)
    test: Annotated[float, Field(gt=0, lt=1)] | Names | None = key(
        "a share of the problems between 0 and 1, or a list of their names or patterns"
    )


class ParameterTable(SpecTable):
    range: Ends | None = key('two numbers or expressions, as in [0, 1] or [1, "ants"]')
    points: MaybeWhole = count(MAX_POINTS)
    values: Annotated[Anything | None, LISTED] = key("a list of at least one", min_length=1)
    log: bool = key(FLAG, False)
    integer: bool = key(FLAG, False)
    step: float | None = key("a number above 0", gt=0)
    digits: MaybeWhole = count(15, least=0)
    ordered: bool | None = key(FLAG)
    default: bool | int | float | str | None = key("one number, text, true or false")
    when: RawCondition = key(CONDITION, {})
    glob: Names = key('a pattern, such as "instances/*.tsp"', [])
    list: Names = key('a file with a path on each line, such as "train.txt"', [])
    elsewhere = dict.fromkeys(["min", "max", "low", "high"], "range = [low, high]")


class ExpandingTable(SpecTable):
    """Any key that is not the spec's own is a parameter."""

    model_config = ConfigDict(extra="allow")
    use: FunctionReference | None = key(f"the name of a built-in, {FUNCTION}")
    depends_on: Names = key("a list of files, folders or patterns", [])
    params: dict[str, Any] = key("a table of parameters", {})
    cases: Annotated[list[dict[str, Any]], LISTED] = key("a list of tables", [{}], min_length=1)
    exclude: Annotated[list[RawCondition], LISTED] = key(f"a list, each entry {CONDITION}", [])

    @property
    def parameters(self) -> dict[str, Any]:
        return {**(self.model_extra or {}), **self.params}

    def mistakable(self) -> list[str]:
        """The spec's own keys that are set here, and whose values could be meant as parameters."""
        return []

    def words(self) -> str:
        """Text in which {name} shows that a name is meant as a parameter."""
        return ""


class HeuristicTable(ExpandingTable):
    call: FunctionReference | None = key(FUNCTION)
    command: str | list[str | float | list[str | float]] | None = key(
        'a list of words, such as ["./solver", "--seed={seed}"]'
    )
    read: dict[str, str] = key(r"a table of patterns, such as { best = 'Best: (\S+)' }", {})
    success: str | None = key("a pattern that the output of a successful run contains")
    exit_codes: Annotated[list[int], LISTED] = key("a list of whole numbers", [0], min_length=1)
    timeout: float | None = duration()
    memory_limit: ByteSize | None = key('at least "1 MB", with its unit, such as "2 GB"', ge=10**6)
    convention: dict[str, Any] | None = key('a table, such as { name = "irace" }')

    def mistakable(self) -> list[str]:
        return ["memory_limit"] if self.memory_limit else []

    def words(self) -> str:
        return str(self.command)


T = TypeVar("T", bound=SpecTable)


def validate(kind: type[T], data: object, place: str, mistakes: Mistakes) -> T:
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


def _complaint(kind: type[SpecTable], name: str, data: dict[str, Any]) -> str:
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
