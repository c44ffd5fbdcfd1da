"""irace's files of parameters, forbidden combinations and initial configurations."""

import re
import shlex
from decimal import Decimal
from pathlib import Path

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.text import quoted
from tuner.study.scenarios import r
from tuner.study.scenarios.model import (
    Scenario,
    ScenarioParameter,
    ScenarioRule,
    at,
    lines_in,
    text_of,
)

DEFAULT_DIGITS = 4
ALL_DIGITS = 15  # irace's most, which is as good as no rounding

PARAMETER = re.compile(r'([\w.]+)\s+"([^"]*)"\s*([cior])(\s*,\s*log)?\s*(\(.*)')
_DOMAIN = re.compile(r'\(((?:"[^"]*+"|[^"|])*)\)\s*(?:\|(.*))?')
_CHOICE = re.compile(r'\s*(?:"([^"]*)"|([^,]*[^,\s]))\s*(?:,|$)')
_EXAMPLE = 'ants "--ants " i (5, 100) | algorithm == "acs"'


def read_parameters(path: Path, scenario: Scenario, digits: int = DEFAULT_DIGITS) -> None:
    section = None
    for number, line, comment in lines_in(path):
        with at(path.name, number):
            if line in ("[forbidden]", "[global]"):
                section = line
            elif section == "[forbidden]":
                scenario.forbidden.append(ScenarioRule(r.parse(line), path.name, number))
            elif section == "[global]":
                digits = _digits(line)
            else:
                scenario.add(_parameter(line, comment, path.name, number))
    if not scenario.parameters:
        raise TunerError(f"{path.name} has no parameter. Write one a line, as in {_EXAMPLE}")
    for parameter in scenario.parameters.values():
        if parameter.bounds and not parameter.integer:
            # A bound such as 1e-6 needs more digits. Version 3 has them in the scenario.
            needed = max(digits, *map(_decimals, parameter.bounds))
            parameter.digits = needed if needed < ALL_DIGITS else None


def read_forbidden(path: Path, scenario: Scenario) -> None:
    """Read irace 3's forbidden file. It is R code, so a rule may go on over several lines."""
    parser = r.Parser(text_of(path))
    while parser.token:
        with at(path.name, line := parser.line):
            if parser.token != "\n":
                scenario.forbidden.append(ScenarioRule(parser.expression(), path.name, line))
            parser.expect("\n", "")


def read_configurations(path: Path, scenario: Scenario) -> None:
    """A table under the parameters' names, with NA for those that are inactive."""
    names: list[str] = []
    for number, line, _ in lines_in(path):
        with at(path.name, number):
            cells = words_of(line)
            if not names:
                names = [_known(name, scenario) for name in cells]
                continue
            if len(cells) - len(names) not in (0, 1):  # R writes a row's name first
                raise TunerError(f"This has {len(cells)} values for {len(names)} parameters.")
            given = zip(names, cells[-len(names) :], strict=True)
            texts = {name: text for name, text in given if text not in ("NA", "<NA>")}
            _add_start(texts, f"{path.name}, line {number}", scenario)
    if not names:
        raise TunerError(f"{path.name} is empty. Fill it in, or remove configurationsFile.")


def _add_start(texts: dict[str, str], place: str, scenario: Scenario) -> None:
    values = _as_r_sees(texts, scenario)
    if any(r.value_of(rule.tree, values) for rule in scenario.forbidden):
        scenario.notes.append(f"{place}: Left out, since it is forbidden.")
        return
    if inactive := [name for name in texts if values[name] is None]:
        scenario.notes.append(f"{place}: Left out as inactive: {', '.join(inactive)}.")
    active = [name for name in texts if name not in inactive]
    scenario.start.append({name: scenario.parameters[name].value(texts[name]) for name in active})


def _as_r_sees(texts: dict[str, str], scenario: Scenario) -> dict[str, str | float | None]:
    """A configuration with its fixed parameters, and NA for those whose conditions fail."""
    parameters = scenario.parameters
    values: dict[str, str | float | None] = dict.fromkeys(parameters)
    values |= {name: each.texts[0] for name, each in parameters.items() if len(each.texts) == 1}
    for name, text in texts.items():
        each = parameters[name]
        values[name] = each.choice(text) if each.texts else float(each.number(text))
    while inactive := [
        name
        for name, each in parameters.items()
        if values[name] is not None
        and not all(r.value_of(rule.tree, values) for rule in each.conditions)
    ]:
        values |= dict.fromkeys(inactive)
    return values


def words_of(line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise TunerError(f"Cannot split {quoted(line)} into words: {error}.") from None


def _known(name: str, scenario: Scenario) -> str:
    if name not in scenario.parameters:
        raise TunerError(f"{name} is no parameter. {did_you_mean(name, scenario.parameters)}")
    return name


def _parameter(line: str, comment: str, file: str, number: int) -> ScenarioParameter:
    head = PARAMETER.fullmatch(line)
    if not head or not (tail := _DOMAIN.fullmatch(head[5])):
        raise TunerError(
            f"{quoted(line)} is no parameter. That takes a name, a switch in straight double "
            f"quotes, a type (c, o, i, r, i,log or r,log) and a domain, as in {_EXAMPLE}"
        )
    name, switch, kind, log, _ = head.groups()
    domain, condition = tail.groups()
    parameter = ScenarioParameter(name, switch, file, number, comment=comment)
    if condition is not None:
        parameter.conditions.append(ScenarioRule(r.parse(condition), file, number))
    if kind in "co":
        parameter.ordered = kind == "o"
        parameter.texts = tuple(in_quotes or bare for in_quotes, bare in _CHOICE.findall(domain))
        if log or not parameter.texts:
            raise TunerError(f"{name} is of type {kind}, which takes a list of values and no log.")
        return parameter
    bounds = r.Parser(f"({domain})").arguments()
    if len(bounds) != 2:
        raise TunerError(
            f"{name} has the range ({domain}). Write (low, high), with decimal points."
        )
    parameter.bounds = tuple(r.parse(each) if isinstance(each, str) else each for each in bounds)
    parameter.integer, parameter.log = kind == "i", bool(log)
    return parameter


def _digits(line: str) -> int:
    found = re.fullmatch(r"digits\s*=\s*(\d\d?)", line)
    if not found or not 1 <= int(found[1]) <= ALL_DIGITS:
        raise TunerError(f"[global] takes only digits = 1 to {ALL_DIGITS}, not {quoted(line)}.")
    return int(found[1])


def _decimals(bound: r.Node) -> int:
    numbers = [each for each in r.walk(bound) if isinstance(each, float) and r.as_number(each)]
    exponents = [Decimal(f"{each:.15g}").normalize().as_tuple().exponent for each in numbers]
    return 0 if r.names_in(bound) else -min(map(int, exponents), default=0)
