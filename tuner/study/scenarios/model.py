"""What an irace or SMAC scenario says, in terms that both share."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.text import error_at, read_text
from tuner.study.conventions import plain_decimal
from tuner.study.keys import normal
from tuner.study.scenarios import MAX_BYTES
from tuner.study.scenarios.r import Node, as_number

# In `Scenario.arguments`, the places of the instance and of the parameters.
INSTANCE, SWITCHES = "{instance}", "{switches}"


@dataclass(frozen=True)
class ScenarioRule:
    """A condition or a forbidden combination, with its place for messages."""

    tree: Node
    file: str
    line: int


@dataclass
class ScenarioParameter:
    name: str
    switch: str  # what stands before its value on the command line
    file: str
    line: int
    texts: tuple[str, ...] = ()  # its choices as written, unless it has `bounds`
    ordered: bool = False
    bounds: tuple[Node, ...] = ()
    integer: bool = False
    log: bool = False
    digits: int | None = None
    default: str | None = None
    conditions: list[ScenarioRule] = field(default_factory=list)  # all have to hold
    comment: str = ""

    @cached_property
    def values(self) -> dict[str, str | float]:
        """Each choice as the spec has it: a number, unless that would change how one is spelt."""
        numbers = {text: normal(as_number(text)) for text in self.texts}
        if all(each is not None and plain_decimal(each) == text for text, each in numbers.items()):
            return numbers
        return {text: text for text in self.texts}

    def value(self, text: str) -> str | float:
        """A value that a file gives this parameter, as the spec has it."""
        if text in self.values:
            return self.values[text]
        return self.values[self.choice(text)] if self.texts else self.number(text)

    def choice(self, text: str) -> str:
        """The choice that is meant, which may be written 1.0 here and 1 there."""
        if text in self.values:
            return text
        for choice in self.texts:
            if as_number(text) is not None and as_number(text) == as_number(choice):
                return choice
        raise TunerError(f"{self.name} has no value {text!r}. It has {', '.join(self.texts)}.")

    def number(self, text: str) -> float:
        if (number := as_number(text)) is None:
            raise TunerError(f"{self.name} is a number, but is given as {text!r}.")
        rounded: float = normal(number if self.digits is None else round(number, self.digits))
        return rounded


@dataclass(frozen=True)
class Instance:
    id: int | str
    text: str  # as the runner is given it
    info: str = ""  # irace's further arguments, or SMAC's instance-specific information
    file: Path | None = None  # the file that the text names, if any


@dataclass
class InstanceSet:
    instances: list[Instance]
    missing: Path | None = None  # a folder or list that is not there


@dataclass
class Scenario:
    """Paths are absolute. A file of parameters alone leaves most of this empty."""

    source: Path
    parameters: dict[str, ScenarioParameter] = field(default_factory=dict)
    forbidden: list[ScenarioRule] = field(default_factory=list)
    start: list[dict[str, str | float]] = field(default_factory=list)
    train: InstanceSet | None = None
    test: InstanceSet | None = None
    program: Path | str = "./solver"  # text is looked up on the PATH
    arguments: list[str] = field(default_factory=list)  # with placeholders, and SWITCHES
    scripts: list[Path] = field(default_factory=list)  # among the arguments
    convention: str | None = None
    folder: Path | None = None  # where the program runs
    bound_digits: int | None = None
    retries: int | None = None
    timeout: float | None = None
    seed: int | None = None
    report: dict[str, Any] = field(default_factory=dict)
    refine: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # they prevent a run, but not an import

    @property
    def instances(self) -> list[Instance]:
        return [each for part in (self.train, self.test) if part for each in part.instances]

    def add(self, parameter: ScenarioParameter) -> None:
        if earlier := self.parameters.get(parameter.name):
            raise TunerError(f"{parameter.name} is already on line {earlier.line}. Keep one.")
        if len(parameter.values) < len(parameter.texts):
            raise TunerError(f"{parameter.name} lists a value twice. Remove one.")
        self.parameters[parameter.name] = parameter


def text_of(path: Path) -> str:
    return read_text(path, MAX_BYTES)


def lines_in(path: Path) -> Iterator[tuple[int, str, str]]:
    """The number, content and comment of each line that has content."""
    for number, line in enumerate(text_of(path).replace("\xa0", " ").split("\n"), 1):
        content, _, comment = line.partition("#")
        if content.strip():
            yield number, content.strip(), comment.strip(" \t#")


@contextlib.contextmanager
def at(file: str, line: int) -> Iterator[None]:
    try:
        yield
    except TunerError as error:
        raise error_at(file, line, str(error)) from None
