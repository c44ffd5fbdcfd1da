"""A scenario as the text of a spec, for people to read and edit."""

import difflib
import glob
import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.study import toml
from tuner.study.command import PLACEHOLDER
from tuner.study.keys import normal
from tuner.study.scenarios.expressions import Translator
from tuner.study.scenarios.model import (
    INSTANCE,
    SWITCHES,
    InstanceSet,
    Scenario,
    ScenarioParameter,
    ScenarioRule,
    at,
)
from tuner.study.tables import HeuristicTable

WIDTH = 100
HEURISTIC = "target"
HELD_OUT = "held_out"

# A parameter cannot have the name of another placeholder, so it gets an underscore.
_TAKEN = {"seed", "problem", "problem_seed", "repetition", "max_evaluations", "max_seconds"}
_TAKEN |= {"configuration_id", "file", "instance_id", "instance_text", "instance_info"}
_SHELL_CODE = re.compile(r"""'[^']*'|([$`])|"[^"$`]*"|([;&|<>])""")


class SpecWriter:
    def __init__(self, scenario: Scenario, folder: Path) -> None:
        self._scenario, self._folder = scenario, folder
        self._names = {name: _free_name(name, scenario) for name in scenario.parameters}
        self._translator = Translator(scenario.parameters, self._names)
        # A file that the runner is given by its full path is what `file` stands for in any spec.
        self._are_files = all(str(each.file) == each.text for each in scenario.instances)

    def text(self, kind: str) -> str:
        scenario = self._scenario
        self._hold_out_only_unseen()
        if not scenario.arguments:
            self._invent_call(is_split=kind.startswith("irace"))
        tables = [
            [] if scenario.seed is None else [f"seed = {scenario.seed}"],
            [*self._heuristic()],
            [*self._report()],
            [*self._refine()],
            [*self._problems("train", scenario.train)],
            [*self._problems(HELD_OUT, scenario.test)],
        ]
        remarks = [f"Translated from the {kind} {scenario.source.name}."]
        remarks += [*scenario.notes, *(f"TO DO: {gap}" for gap in scenario.gaps)]
        head = [line for remark in remarks for line in _comment(remark)]
        return "\n\n".join("\n".join(lines) for lines in (head, *tables) if lines) + "\n"

    def _hold_out_only_unseen(self) -> None:
        scenario = self._scenario
        if not (scenario.train and scenario.test):
            return
        seen = {(each.file or each.text, each.info) for each in scenario.train.instances}
        test = scenario.test.instances
        unseen = [each for each in test if (each.file or each.text, each.info) not in seen]
        if left_out := len(test) - len(unseen):
            amount = counted(left_out, "test instance")
            scenario.notes.append(f"Not held out, since the search also uses them: {amount}.")
            scenario.test = InstanceSet(unseen) if unseen else None

    def _invent_call(self, is_split: bool) -> None:
        scenario = self._scenario
        scenario.arguments, scenario.refine = [SWITCHES], {"runs": 1000}
        texts = [text for each in scenario.parameters.values() for text in each.texts]
        texts += [each.switch.replace(" ", "") + "x" for each in scenario.parameters.values()]
        if is_split and any(re.search(r"""[\s"'\\]|^$""", text) for text in texts):
            scenario.convention = "irace"
        scenario.gaps.append(
            "Put your program in place of ./solver, and pass it {seed} and any instance {file}."
        )

    def _heuristic(self) -> Iterator[str]:
        scenario = self._scenario
        yield f"[heuristics.{HEURISTIC}]"
        yield from _list("command", self._command(), packed=True)
        if scenario.convention:
            yield f"convention = {toml.inline(self._convention())}"
        if scenario.scripts:
            yield f"depends_on = {toml.inline([*map(self._path, scenario.scripts)])}"
        if scenario.timeout:
            yield f"timeout = {normal(scenario.timeout)}  # seconds"
        own_keys = [*HeuristicTable.model_fields, "runs", "goal", "stop"]
        clashing: list[str] = []
        yield ""
        for parameter in scenario.parameters.values():
            if difflib.get_close_matches(parameter.name.lower(), own_keys, cutoff=0.85):
                clashing += self._parameter(parameter)
            else:
                yield from self._parameter(parameter)
        if exclude := [
            text for rule in scenario.forbidden if (text := self._rule(rule)) != "False"
        ]:
            yield ""
            yield from _list("exclude", exclude)
        if clashing:
            yield from ["", f"[heuristics.{HEURISTIC}.params]  # named like keys of the spec"]
            yield from clashing

    def _convention(self) -> dict[str, Any]:
        scenario = self._scenario
        folder = self._path(scenario.folder or self._folder)
        return _given(
            name=scenario.convention,
            folder=None if folder == "." else folder,
            bound_digits=scenario.bound_digits,
            retries=scenario.retries,
        )

    def _command(self) -> list[str | list[str]]:
        program = self._scenario.program
        if isinstance(program, Path):
            program = path if "/" in (path := self._path(program)) else f"./{path}"
        words: list[str | list[str]] = [program]
        for word in self._scenario.arguments:
            if word == SWITCHES:
                words += map(self._switch, self._scenario.parameters.values())
            else:
                words.append(word.replace(INSTANCE, f"{{{self._instance_key}}}"))
        return words

    @property
    def _instance_key(self) -> str:
        return "file" if self._are_files else "instance_text"

    def _switch(self, parameter: ScenarioParameter) -> str | list[str]:
        """The words of the command line that are left out when the parameter is inactive."""
        self._note_shell_code(parameter)
        name = self._names[parameter.name]
        placeholder = f"{{{name}}}"
        if not PLACEHOLDER.fullmatch(placeholder):
            placeholder = f"{{p[{name!r}]}}"
        switch = PLACEHOLDER.sub(lambda found: f"{{{found[0]}}}", parameter.switch)
        is_quoted = re.search(r"""["'\\]""", switch)
        words = [switch + placeholder] if is_quoted else (switch + placeholder).split()
        return words if words[1:] or words == [placeholder] else words[0]

    def _note_shell_code(self, parameter: ScenarioParameter) -> None:
        texts = [parameter.switch + text for text in parameter.texts or [""]]
        if self._scenario.convention == "irace" and any(
            any(signs) for text in texts for signs in _SHELL_CODE.findall(text)
        ):
            self._scenario.notes.append(
                f"{parameter.file}, line {parameter.line}: tuner uses no shell, so the signs in "
                f"{parameter.name}'s switch or values reach the runner as text."
            )

    def _parameter(self, parameter: ScenarioParameter) -> list[str]:
        conditions = [text for rule in parameter.conditions if (text := self._rule(rule)) != "True"]
        if conditions[1:]:
            conditions = [f"({text})" if " or " in text else text for text in conditions]
        with at(parameter.file, parameter.line):
            table = self._choices(parameter) if parameter.texts else self._range(parameter)
            default = None if parameter.default is None else parameter.value(parameter.default)
        table |= _given(default=default, when=" and ".join(conditions) or None)
        name = self._names[parameter.name]
        if name != parameter.name:
            self._scenario.notes.append(f"The parameter {parameter.name} is called {name} here.")
        line, comment = f"{toml.key(name)} = {toml.inline(table)}", _comment(parameter.comment)
        if len(comment) == 1 and len(beside := f"{line}  {comment[0]}") <= WIDTH:
            return [beside]
        return [*comment, line]

    def _choices(self, parameter: ScenarioParameter) -> dict[str, Any]:
        values = list(parameter.values.values())
        is_usual = parameter.ordered != isinstance(values[0], str) or not values[1:]
        return _given(values=values, ordered=None if is_usual else parameter.ordered)

    def _range(self, parameter: ScenarioParameter) -> dict[str, Any]:
        low, high = (self._translator.bound(each, parameter.integer) for each in parameter.bounds)
        if low == high and not isinstance(low, str):
            return {"values": [low]}
        if not isinstance(low, str) and not isinstance(high, str) and low > high:
            raise TunerError(f"{parameter.name} has the range {low} to {high}. Swap the ends.")
        flags = {"integer": parameter.integer or None, "log": parameter.log or None}
        digits = parameter.digits
        if digits and any(
            not isinstance(end, str) and abs(end) > 10 ** (14 - digits) for end in (low, high)
        ):
            digits = None  # a number has 15 digits in all, so there is little left to round
        return _given(range=[low, high], **flags, digits=digits)

    def _rule(self, rule: ScenarioRule) -> str:
        with at(rule.file, rule.line):
            text = self._translator.condition(rule.tree)
        surprises = self._translator.surprises + ["This never holds."] * (text == "False")
        self._scenario.notes += [f"{rule.file}, line {rule.line}: {each}" for each in surprises[:1]]
        self._translator.surprises.clear()
        return text

    def _report(self) -> Iterator[str]:
        if self._scenario.report:
            yield "[report]"
            yield from _pairs(self._scenario.report)

    def _refine(self) -> Iterator[str]:
        scenario = self._scenario
        yield "[refine]"
        yield from _pairs(scenario.refine | _given(test=[HELD_OUT] if scenario.test else None))
        if start := [*map(self._renamed, scenario.start)]:
            yield from _list("start", start)

    def _renamed(self, configuration: Mapping[str, Any]) -> dict[str, Any]:
        return {self._names[name]: value for name, value in configuration.items()}

    def _problems(self, name: str, part: InstanceSet | None) -> Iterator[str]:
        if part is None:
            return
        yield f"[problems.{name}]"
        needs = [key for key in ("instance_id", "instance_info") if self._is_passed(key)]
        if part.missing:
            path = self._path(part.missing)
            files = {"list": path} if part.missing.suffix else {"glob": f"{glob.escape(path)}/**"}
            yield "# Import again once the instances are there, to give each its own number."
            yield from _pairs({"file": files, **dict.fromkeys(needs, 1)})
            return
        cases = [
            _given(
                instance_id=each.id,
                file=each.file and self._path(each.file),
                instance_text=None if self._are_files else self._as_word(each.text),
                instance_info=each.info if "instance_info" in needs else None,
            )
            for each in part.instances
        ]
        yield from _list("cases", cases)

    def _is_passed(self, key: str) -> bool:
        return any(f"{{{key}}}" in word for word in self._scenario.arguments)

    def _as_word(self, text: str) -> str:
        return shlex.quote(text) if self._scenario.convention == "irace" else text

    def _path(self, path: Path) -> str:
        """Relative to the spec, unless the two have only the root in common."""
        is_near = os.path.commonpath([path, self._folder]) != path.anchor
        return Path(os.path.relpath(path, self._folder) if is_near else path).as_posix()


def _free_name(name: str, scenario: Scenario) -> str:
    free = name
    while free in _TAKEN or (free != name and free in scenario.parameters):
        free += "_"
    return free


def _given(**keys: Any) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if value is not None}


def _pairs(table: Mapping[str, Any]) -> Iterator[str]:
    return (f"{name} = {toml.inline(value)}" for name, value in table.items())


def _list(name: str, items: list[Any], packed: bool = False) -> list[str]:
    """On one line if it fits, or else with an item a line or, if `packed`, as many as fit."""
    if len(whole := f"{name} = {toml.inline(items)}") <= WIDTH:
        return [whole]
    lines: list[str] = []
    for item in map(toml.inline, items):
        if packed and lines and len(lines[-1]) + len(item) + 2 <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"    {item},")
    return [f"{name} = [", *lines, "]"]


def _comment(text: str) -> list[str]:
    printable = "".join(each if each.isprintable() else " " for each in text)
    return textwrap.wrap(
        printable, WIDTH, initial_indent="# ", subsequent_indent="# ", break_long_words=False
    )
