"""A table of results that were produced elsewhere, or exported, as `Results`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.numerals import DecimalMark
from tuner.core.problem import sign_of
from tuner.core.results import ProblemInfo, Results
from tuner.core.rows import MAX_ROWS
from tuner.core.tables import Table, key_of, read_table
from tuner.core.text import quoted
from tuner.formats import vocabulary
from tuner.formats.assemble import notes_on_gaps, reaches, runs_frame, some
from tuner.formats.factors import Factor, combine
from tuner.formats.groups import settle_groups, settle_runs
from tuner.formats.long import settle_long
from tuner.formats.options import TableOptions
from tuner.formats.outcomes import Columns, read_outcomes, states_success
from tuner.formats.roles import Roles, stated_roles
from tuner.formats.subjects import read_configurations, read_problems, read_settings
from tuner.formats.tidy import check_units, tidy, without_foot
from tuner.formats.wide import is_wide, settle_wide

_MARKS: dict[str | None, DecimalMark | None] = {None: None, ".": ".", ",": ","}
_DIRECTION = "Give --maximize if higher is better, or --minimize if lower is."


def read_results(path: Path, options: TableOptions) -> Results:
    """`Results.notes` say how the table was read. What it leaves open raises a question."""
    if options.decimal not in _MARKS:
        raise TunerError(f"--decimal is . or , and not '{options.decimal}'.")
    table = read_table(path, vocabulary.KNOWN, sheet=options.sheet, decimal=_MARKS[options.decimal])
    notes: list[str] = []
    roles = _settle_roles(table, options, notes)
    if (size := len(table) * len(roles.algorithms or roles.values)) > MAX_ROWS:
        raise TunerError(f"{path} holds {size:,} runs; the limit is {MAX_ROWS:,}.")
    _check_direction(roles, options, notes)
    problem, problems = read_problems(roles, options)
    configuration, configurations = read_configurations(roles)
    columns = {"problem": problem, "configuration": configuration} | read_outcomes(roles, notes)
    _apply_target(roles, options, problems, columns, notes)
    runs = runs_frame(_number_runs(roles, columns, notes))
    settings = read_settings(roles)
    if not (settings.rank_by or columns.keys() & {"best", "evaluations", "seconds"}):
        settings = replace(settings, rank_by="REL")
    named = _value_name(roles)
    results = Results(path.name, problems, configurations, runs, settings, value_name=named)
    results = replace(results, from_elsewhere=not roles.exported)
    notes = [*_how_it_was_read(roles, results), *notes, *_similar_names(results)]
    return replace(results, notes=[*notes, *notes_on_gaps(results)])


def _value_name(roles: Roles) -> str | None:
    """The metric or the heading of the values. Several columns of them have no common name."""
    if "metric" in roles.single:
        return roles.table.cells(roles.single["metric"])[0] or "value"
    heading = roles.table.header[roles.values[0]] if len(roles.values) == 1 else ""
    return None if key_of(heading) == "best" else heading or "value"


def _settle_roles(table: Table, options: TableOptions, notes: list[str]) -> Roles:
    roles = stated_roles(without_foot(table), options)
    if roles.exported:
        _choose_metric(roles, options, notes)
        return roles
    table, units = tidy(roles, notes)
    roles = stated_roles(table, options)  # a column may only now be seen to hold numbers
    ignored = list(roles.ignored)
    settle_runs(roles, options)
    may_have_groups = is_wide(roles) and not roles.algorithms and "metric" not in roles.single
    if not (may_have_groups and settle_groups(roles, options)):
        _choose_metric(roles, options, notes)
    (settle_wide if is_wide(roles) else settle_long)(roles, options)
    check_units(roles, units, ignored)
    return roles


def _choose_metric(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    """Keep the rows of one metric, where a column names several."""
    if "metric" not in roles.single:
        if options.metric:
            raise roles.ask("no column names metrics. To rank by a column, give it to --value.")
        return
    column = roles.single["metric"]
    codes, metrics = Factor.of(roles.table.cells(column))
    if options.metric is None and len(metrics) > 1:
        direction = "" if options.goal or "goal" in roles.single else f" {_DIRECTION}"
        raise roles.ask(
            f"{roles.table.name(column)} lists several metrics: {some(metrics, len(metrics), 20)}. "
            f"Choose one with --metric.{direction} If it is a parameter, name it with --params."
        )
    wanted = options.metric or metrics[0]
    matches = [name for name in metrics if name == wanted]
    matches = matches or [name for name in metrics if name.casefold() == wanted.casefold()]
    if len(matches) != 1:
        raise roles.ask(f"there is no metric '{wanted}'. {did_you_mean(wanted, metrics)}")
    roles.table = roles.table.take(np.flatnonzero(codes == metrics.index(matches[0])).tolist())
    notes.append(f"Only the rows of the metric {quoted(matches[0])} are used.")


def _check_direction(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    values = roles.algorithms or roles.values
    if not values and options.goal == "maximize" and "success" not in roles.single:
        raise roles.ask(
            "it has only costs, of which less is better. Leave out --maximize, "
            "or name the results with --value."
        )
    if not values or options.goal or "goal" in roles.single:
        return
    timed = roles.single.keys() & {"evaluations", "seconds"}
    if "success" not in roles.single or not timed or options.value:
        raise roles.ask(f"are higher or lower values better in {roles.names(values)}? {_DIRECTION}")
    notes.append(f"The values in {roles.names(values)} are not used. {_DIRECTION}")
    roles.values = []


def _apply_target(
    roles: Roles,
    options: TableOptions,
    problems: list[ProblemInfo],
    columns: Columns,
    notes: list[str],
) -> None:
    """Where the table does not say which runs succeeded, a target decides."""
    if "success" in roles.single and options.target is not None and states_success(columns):
        raise roles.ask(
            "it says itself which runs succeeded. Leave out --target, or add "
            + roles.option("ignore", [roles.single["success"]])
        )
    targets = np.array([problem.target for problem in problems], np.float64)[columns["problem"]]
    if np.isnan(targets).all() or (options.target is None and states_success(columns)):
        return
    if "best" not in columns or not columns.keys() & {"evaluations", "seconds"}:
        raise roles.ask(
            "a target needs each run's value and its evaluations or seconds. Name them with "
            "--value and --evaluations, or do without the target."
        )
    signs = np.array([sign_of(problem.goal) for problem in problems])[columns["problem"]]
    reached = reaches(columns["best"], targets, signs) & (columns["status"] == 0)
    columns["success"] = np.where(np.isnan(targets), np.nan, reached)
    notes.append(
        "A run whose value reaches the target counts as a success at its full cost, which is "
        "right only if it stopped there."
    )


def _number_runs(roles: Roles, columns: Columns, notes: list[str]) -> Columns:
    """Add repetitions and seeds. A run that is listed twice with equal numbers counts once."""
    table, runs = roles.table, len(columns["problem"])
    identity = [columns["problem"], columns["configuration"]]
    for role in sorted(roles.single.keys() & {"repetition", "seed"}):
        codes, levels = Factor.of(table.cells(roles.single[role]))
        identity.append(np.resize(codes, runs))
        if all(level.isdecimal() and len(level) < 19 for level in levels):
            columns[role] = np.array(list(map(int, levels)), np.int64)[identity[-1]]
    if len(identity) == 2:
        return columns
    run = pd.Series(combine(runs, identity))
    if not (again := run.duplicated().to_numpy()).any():
        return columns
    copies = pd.DataFrame({**columns, "": run}).duplicated().to_numpy()
    for rows, treatment in (
        (copies, "the same results, counted once"),
        (again & ~copies, "other results, counted as further runs"),
    ):
        if len(lines := np.unique(np.resize(table.lines, runs)[rows])):
            places = some((f"line {line}" for line in lines), len(lines))
            notes.append(f"Duplicate runs with {treatment}: {places}.")
    return {name: column[~copies] for name, column in columns.items()}


def _how_it_was_read(roles: Roles, results: Results) -> list[str]:
    table = roles.table
    parts = {
        "problem": roles.problem,
        "algorithms": roles.algorithms,
        "parameters": roles.parameters,
        "value": roles.values,
        **{role: [column] for role, column in roles.single.items()},
        "further measures": roles.measures,
        "not used": roles.ignored,
    }
    if roles.exported:
        shape, parts = "an export of runs", {"not used": roles.ignored}
    else:
        shape = "a column an algorithm" if roles.algorithms else "a row a run"
        shape = "a column a run" if roles.values_are_runs else shape
    notes = [f"Read {table.path.name} ({table.form}, {len(table):,} rows) as {shape}."]
    if used := [f"{role}: {roles.names(columns)}" for role, columns in parts.items() if columns]:
        notes[0] += f" Columns for {'; '.join(used)}."
    goals = {problem.goal for problem in results.problems}
    if (roles.algorithms or roles.values) and len(goals) == 1 and not roles.exported:
        notes[0] += f" {'Higher' if goals == {'maximize'} else 'Lower'} values are better."
    if not roles.problem and len(results.problems) == 1:
        notes[0] += (
            " All runs are taken to be on one problem; --problem names a column of problems."
        )
    if table.skipped:
        lines = (
            f"line {line} ({quoted(next(filter(None, cells), ''))})"
            for line, cells in table.skipped
        )
        notes.append(
            f"Skipped as titles, comments or summaries: {some(lines, len(table.skipped))}."
        )
    return notes


def _similar_names(results: Results) -> list[str]:
    notes = []
    heuristics = [configuration.heuristic for configuration in results.configurations]
    for names in (heuristics, [problem.label for problem in results.problems]):
        seen: dict[str, str] = {}
        for name in dict.fromkeys(names):
            if (first := seen.setdefault(name.casefold(), name)) != name:
                notes.append(
                    f"{quoted(first)} and {quoted(name)} differ only in case, but are kept apart."
                )
    return notes[:3]
