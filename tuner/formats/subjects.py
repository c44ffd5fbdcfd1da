"""What the runs in a table are runs of: its problems, its configurations and its settings."""

from contextlib import suppress
from dataclasses import replace
from typing import Any, get_type_hints

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuner.core.errors import did_you_mean
from tuner.core.numerals import is_number, mark_shown_by, plain
from tuner.core.problem import Goal, sign_of
from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Value
from tuner.core.rows import UNSAVED, Codes, Column
from tuner.core.tables import key_of
from tuner.formats.assemble import combine, first_rows
from tuner.formats.export import ABSENT, parameter_value, restore
from tuner.formats.options import TableOptions
from tuner.formats.roles import PARAMETER_PREFIXES, SETTING_PREFIX, Roles
from tuner.formats.vocabulary import GOALS, NAMES, NO, YES

_FACTS = ("goal", "target", "optimum", "max_evaluations", "max_seconds")
_GOAL_OF_SIGN: dict[float | None, Goal] = {1.0: "minimize", -1.0: "maximize"}


def read_problems(roles: Roles, options: TableOptions) -> tuple[Codes, list[ProblemInfo]]:
    """Each run's problem, and the problems."""
    table = roles.table
    names = [_names(roles, column) for column in roles["problem"]]
    codes = combine(len(table), (it.codes for it in names))
    facts = _facts(roles, codes, options)
    problems = []
    for problem, row in enumerate(first_rows(codes)):
        parts = [
            _label(table.header[column], it.levels[it.codes[row]], len(names))
            for column, it in zip(roles["problem"], names, strict=True)
        ]
        known = {name: values[problem] for name, values in facts.items()}
        problems.append(ProblemInfo(" ".join(parts) or table.path.stem, **known))
    if len(roles["value"]) < 2:
        return np.tile(codes, len(roles.results) or 1), problems
    headings = [table.header[column] for column in roles["value"]]  # each is a problem
    return np.concatenate([codes + k * len(problems) for k in range(len(headings))]), [
        replace(problem, label=f"{problem.label} {name}" if names else name)
        for name in headings
        for problem in problems
    ]


def _label(column: str, cell: str, columns: int) -> str:
    bare = (
        not is_number(cell) or not column or (columns == 1 and key_of(column) in NAMES["problem"])
    )
    return cell if bare else f"{column}={cell}"


def _names(roles: Roles, column: int) -> Column:
    names = roles.table.text(column)
    for cell in {"", UNSAVED}.intersection(names.levels):
        raise roles.table.bad_cell(column, cell, "is empty. Fill it in, or remove the row.")
    return names.renamed(map(restore, names.levels)) if roles.exported else names


def _facts(roles: Roles, problem: Codes, options: TableOptions) -> dict[str, list[Any]]:
    """Fields of `ProblemInfo`, with a value for each problem."""
    table, first = roles.table, first_rows(problem)
    facts: dict[str, list[Any]] = {role: [None] * len(first) for role in _FACTS}
    for role, column in [(fact, it) for fact in _FACTS for it in roles[fact]]:
        values = _signs(roles, column) if role == "goal" else table.numbers(column)
        stated = pd.Series(values).groupby(problem).first().to_numpy()
        for row in np.flatnonzero((values != stated[problem]) & ~np.isnan(values))[:1]:
            raise table.error(
                row,
                f"{table.name(column)} differs from an earlier row of the same problem. "
                "Correct it, or give the column to the option for what it holds.",
            )
        facts[role] = [value if np.isfinite(value) else None for value in stated.tolist()]
    facts["max_evaluations"] = [cap and int(cap) for cap in facts["max_evaluations"]]
    goals = list(map(_GOAL_OF_SIGN.get, facts["goal"]))
    if options.goal and (others := set(goals) - {options.goal, None}):
        raise roles.error(f"its goal is to {others.pop()}. Leave out --{options.goal}.")
    facts["goal"] = [goal or options.goal or "minimize" for goal in goals]
    if options.target is not None:
        facts["target"] = [options.target] * len(first)
    return facts


def _signs(roles: Roles, column: int) -> NDArray[np.float64]:
    table, goals = roles.table, dict(GOALS)
    if key_of(table.header[column]).startswith("maximi"):
        goals |= {word: "maximize" if word in YES else "minimize" for word in YES | NO}
    codes, levels = table.text(column)
    for level in levels:
        if level.lower() not in goals:
            raise table.bad_cell(column, level, "is not minimize or maximize. Correct it.")
    return np.array([sign_of(goals[level.lower()]) for level in levels])[codes]


def read_configurations(roles: Roles) -> tuple[Codes, list[Configuration]]:
    """Each run's configuration, and the configurations."""
    table = roles.table
    if roles["algorithm"]:
        algorithm = _names(roles, roles["algorithm"][0])
    else:
        algorithm = Column(np.zeros(len(table), np.int64), [table.path.stem])
    parameters = {_parameter_name(roles, c): _parameter(roles, c) for c in sorted(roles["params"])}
    codes = combine(len(table), [algorithm.codes, *(codes for codes, _ in parameters.values())])
    configurations = []
    first, columns = first_rows(codes), [algorithm, *parameters.values()]
    firsts = ([values[code] for code in own[first].tolist()] for own, values in columns)
    for heuristic, *given in zip(*firsts, strict=True):
        params = {name: it for name, it in zip(parameters, given, strict=True) if it is not None}
        configurations.append(Configuration(heuristic, params))
    if not roles["algorithms"]:
        return np.tile(codes, len(roles.results) or 1), configurations
    positions, names = Column.of(
        [
            roles.algorithm_names.get(column) or table.header[column] or f"column {column + 1}"
            for column in roles["algorithms"]
        ]
    )
    return np.concatenate([codes + k * len(configurations) for k in positions]), [
        replace(configuration, heuristic=name) for name in names for configuration in configurations
    ]


def _parameter_name(roles: Roles, column: int) -> str:
    name = restore(roles.table.header[column]) or f"column {column + 1}"
    for prefix in PARAMETER_PREFIXES[:1] if roles.exported else PARAMETER_PREFIXES:
        if name.lower().startswith(prefix):
            return name[len(prefix) :]
    return name


def _parameter(roles: Roles, column: int) -> tuple[Codes, list[Value | None]]:
    """Its values, with 1 and 1.0 as one, but true and 1 as two."""
    table = roles.table
    codes, levels = table.text(column)
    filled = [level for level in levels if level.lower() not in ABSENT]
    commas = table.separator == "," and table.decimal != ","
    lists = commas and any(mark_shown_by(level) == "," for level in filled)
    if all(map(is_number, filled)) and not lists:
        levels = table.numerals(column, levels)
    values = list(map(parameter_value, levels))
    first: dict[tuple[bool, Value | None], int] = {}
    same = [first.setdefault((isinstance(v, bool), v), code) for code, v in enumerate(values)]
    return np.array(same)[codes], values


def read_settings(roles: Roles) -> ReportSettings:
    """The spec's `[report]`, which an export keeps in columns such as `report.rank_by`."""
    table, settings, types = roles.table, {}, get_type_hints(ReportSettings)
    for column in roles["settings"]:
        from pydantic import TypeAdapter

        name = table.header[column].lower().removeprefix(SETTING_PREFIX)
        if name not in types:
            raise roles.error(f"{table.name(column)} is no setting. {did_you_mean(name, types)}")
        cell, *others = table.text(column).levels
        if others:
            raise table.bad_cell(column, others[0], "differs from the first row. Make them equal.")
        text = plain(restore(cell), ".") if "float" in str(types[name]) else restore(cell)
        given = text.split("|") if "tuple" in str(types[name]) else text
        limit = 1 if name in ("reliability_above", "significance") else 2**63
        with suppress(ValueError):
            value = TypeAdapter(types[name]).validate_python(given)
            parts = value if isinstance(value, tuple) else [value]
            if all(isinstance(part, str) or 0 <= part < limit for part in parts):
                settings[name] = value
        if name not in settings:
            raise table.bad_cell(column, cell, "is no value for that setting. Correct it.")
    return ReportSettings(**settings)
