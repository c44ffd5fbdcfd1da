"""The parameter configuration space of SMAC and ParamILS, in its old format or its new one.

ConfigSpace's readers are not used: they do not read forbidden expressions, they drop the comments
and the lines' numbers, and they would be a large dependency for two regular expressions.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.text import quoted
from tuner.study.scenarios import r
from tuner.study.scenarios.model import Scenario, ScenarioParameter, ScenarioRule, at, lines_in
from tuner.study.scenarios.r import Call, Name, Node

PARAMETER = re.compile(
    r"""(?P<name>[^\s{\[|=]++) \s*+ (?P<kind>categorical|ordinal|real|integer)? \s*+
    (?: \{(?P<choices>[^}]*)\} | \[(?P<low>[^\],]*),(?P<high>[^\],]*)\] ) \s*+
    \[(?P<default>[^\]]*)\] \s*+ (?P<flags>log|[il\s]*)""",
    re.VERBOSE,
)
_CLAUSE = re.compile(r"([^\s=!<>]++)\s*+(?:in\s*+\{([^}]*)\}|([=!<>]=|[=<>])\s*+(\S.*))")
_HEADINGS = ("conditionals:", "forbidden:")

Parameters = Mapping[str, ScenarioParameter]


def read_pcs(path: Path, scenario: Scenario) -> None:
    rules = []
    for number, line, comment in lines_in(path):
        if line.startswith("{") or "|" in line.partition("{")[0]:
            rules.append((number, line))
        elif line.lower() not in _HEADINGS:
            with at(path.name, number):
                scenario.add(_parameter(line, comment, path.name, number))
    if not (parameters := scenario.parameters):
        raise TunerError(f"{path.name} has no parameter. Write one a line: alpha real [0, 5] [1]")
    for number, line in rules:
        with at(path.name, number):
            if line.startswith("{"):
                scenario.forbidden.append(
                    ScenarioRule(_forbidden(line, parameters), path.name, number)
                )
            else:
                child, _, condition = line.partition("|")
                rule = ScenarioRule(_condition(condition, parameters), path.name, number)
                _named(child.strip(), parameters).conditions.append(rule)


def _parameter(line: str, comment: str, file: str, number: int) -> ScenarioParameter:
    if not (found := PARAMETER.fullmatch(line)):
        raise TunerError(
            f"{quoted(line)} is no parameter, condition or forbidden clause. A parameter is "
            "written as alpha real [0, 5] [1] or rule categorical {a, b} [a]."
        )
    name, kind, flags = found["name"], found["kind"], found["flags"]
    parameter = ScenarioParameter(name, f"-{name} ", file, number, comment=comment)
    if found["choices"] is None:
        parameter.bounds = tuple(float(parameter.number(found[end])) for end in ("low", "high"))
        parameter.integer, parameter.log = kind == "integer" or "i" in flags, "l" in flags
    else:
        parameter.texts, parameter.ordered = _listed(found["choices"]), kind == "ordinal"
    parameter.default = found["default"].strip()
    return parameter


def _listed(text: str) -> tuple[str, ...]:
    return tuple(each.strip() for each in text.split(","))


def _named(name: str, parameters: Parameters) -> ScenarioParameter:
    if name not in parameters:
        raise TunerError(f"{name} is no parameter. {did_you_mean(name, parameters)}")
    return parameters[name]


def _condition(text: str, parameters: Parameters) -> Node:
    """Clauses joined by && and ||, of which && binds more tightly. There are no parentheses."""
    alternatives = [
        Call("&", tuple(_clause(clause, parameters) for clause in alternative.split("&&")))
        for alternative in text.split("||")
    ]
    return Call("|", tuple(alternatives))


def _clause(text: str, parameters: Parameters) -> Node:
    if not (found := _CLAUSE.fullmatch(text.strip())):
        raise TunerError(f"{quoted(text.strip())} is no clause, such as x in {{a, b}} or x == a.")
    name, listed, sign, value = found.groups()
    parameter = _named(name, parameters)
    if listed is None:
        return _compared(parameter, "==" if sign == "=" else sign, value)
    read = parameter.choice if parameter.texts else lambda each: float(parameter.number(each))
    return Call("%in%", (Name(name), Call("c", tuple(map(read, _listed(listed))))))


def _compared(parameter: ScenarioParameter, sign: str, value: str) -> Node:
    """Choices are ordered by their place in the list."""
    if not parameter.texts:
        return Call(sign, (Name(parameter.name), float(parameter.number(value))))
    place, compare = parameter.texts.index(parameter.choice(value)), r.COMPARISONS[sign]
    passing = tuple(text for index, text in enumerate(parameter.texts) if compare(index, place))
    return Call("%in%", (Name(parameter.name), Call("c", passing)))


def _forbidden(line: str, parameters: Parameters) -> Node:
    """Either {a = 1, b = 2}, or an expression, whose syntax is near enough to R's."""
    if not line.endswith("}"):
        raise TunerError("A forbidden clause ends with }, on the same line.")
    inner = line[1:-1]
    if not re.search(r"[=!]=|[<>]|&&|\|\|", inner):
        return Call("&", tuple(_clause(clause, parameters) for clause in inner.split(",")))
    # Names and values such as sat-prepro are set apart, or they would read as arithmetic.
    words = {*parameters, *(text for each in parameters.values() for text in each.texts)}
    marked = re.sub(
        r"[^\s()=!<>&|]+",
        lambda word: f"`{word[0]}`" if word[0] in words and _is_word(word[0]) else word[0],
        inner,
    )
    return _by_value(r.parse(marked), parameters)


def _is_word(text: str) -> bool:
    return r.as_number(text) is None and any(map(str.isalpha, text))


def _by_value(tree: Node, parameters: Parameters) -> Node:
    """In an expression a bare word may be a choice, and choices that are numbers count as such."""
    match tree:
        case Call(sign, (Name(name), Name(word))) if sign in r.COMPARISONS:
            if name in parameters and (word in parameters[name].texts or word not in parameters):
                return _compared(parameters[name], sign, word)
        case Name(name):
            texts = _named(name, parameters).texts
            if texts and None not in map(r.as_number, texts):
                return Call("as.numeric", (tree,))
    if isinstance(tree, Call):
        return Call(tree.function, tuple(_by_value(each, parameters) for each in tree.arguments))
    return tree
