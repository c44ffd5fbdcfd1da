"""A table of results that were produced elsewhere, or exported, as `Results`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuner.core.errors import Prompt, Question, TunerError, choose
from tuner.core.numerals import DecimalMark, is_number
from tuner.core.problem import sign_of
from tuner.core.results import DROPPED_AFTER, ProblemInfo, Results
from tuner.core.rows import MAX_ROWS
from tuner.core.tables import DataTable, key_of, read_table
from tuner.core.text import error_at, quoted
from tuner.core.words import first_few
from tuner.formats import shapes, tidy, tools, wide
from tuner.formats.assemble import combine, notes_on_gaps, reaches, runs_frame
from tuner.formats.options import TableOptions
from tuner.formats.outcomes import OutcomeColumns, read_outcomes, states_success
from tuner.formats.roles import Roles, apply_names, apply_options
from tuner.formats.sentinels import ask_about_failures, is_listed, sentinels_in
from tuner.formats.subjects import read_configurations, read_problems, read_settings
from tuner.formats.vocabulary import KNOWN

_MARKS: dict[str | None, DecimalMark | None] = {None: None, ".": ".", ",": ","}
_DIRECTION = "Give --maximize if higher is better, or --minimize if lower is."


def read_results(path: Path, options: TableOptions) -> Results:
    """`Results.notes` say how the table was read. What it leaves open raises a `Question`."""
    roles, notes = Roles(_open(path, options)), list[str]()
    options = _settle_roles(roles, options, notes)
    if (size := len(roles.table) * len(roles.results)) > MAX_ROWS:
        raise TunerError(f"{path} holds {size:,} runs; the limit is {MAX_ROWS:,}.")
    _check_direction(roles, options, notes)
    problem, problems = read_problems(roles, options)
    configuration, configurations = read_configurations(roles)
    listed = sentinels_in(options.failed)
    outcomes = read_outcomes(
        roles, listed, partial(is_listed, roles, problems, problem, listed), notes
    )
    columns = {"problem": problem, "configuration": configuration} | outcomes
    if not roles.exported:
        ask_about_failures(roles, problems, columns, options.failed)
    _apply_target(roles, options, problems, columns, notes)
    columns = _number_runs(roles, columns, notes)
    if roles.folds and "best" in columns and not states_success(columns):
        columns = _average_folds(columns, notes)
    runs = runs_frame(columns)
    settings = read_settings(roles)
    if not (settings.rank_by or columns.keys() & {"best", "evaluations", "seconds"}):
        settings = replace(settings, rank_by="REL")
    results = Results(roles.table.path.name, problems, configurations, runs, settings)
    if roles.exported and DROPPED_AFTER in runs:
        results = _as_race(results)
    is_search = roles.source == tools.OPTUNA or results.searches  # which leaves gaps on purpose
    gaps = [] if is_search else notes_on_gaps(results)
    notes = [*_how_it_was_read(roles, results), *notes, *gaps]
    results = replace(results, value_name=_value_name(roles), could_be_bounds=roles.could_be_bounds)
    return replace(results, notes=notes, from_elsewhere=not roles.exported)


def _as_race(results: Results) -> Results:
    """What a race skipped is no failure, and those that it dropped cannot win."""
    after = results.runs.groupby("configuration")[DROPPED_AFTER].max()
    dropped = [{"configuration": it, "runs": int(runs)} for it, runs in after[after > 0].items()]
    runs = results.runs.drop(columns=DROPPED_AFTER)
    return replace(results, runs=runs, searches={"race": {"dropped": dropped}})


def _open(path: Path, options: TableOptions) -> DataTable:
    if options.decimal not in _MARKS:
        raise TunerError(f"--decimal is . or , and not '{options.decimal}'.")
    if path.is_dir():
        table = tools.read_folder(path, options.sheet)
    elif tools.is_optuna_database(path):
        return replace(tools.read_optuna_database(path, options.study), decimal=".")
    else:
        table = read_table(path, KNOWN, sheet=options.sheet)
        table = tidy.with_sections(tidy.without_frame(table))
    if options.study:
        raise TunerError(f"--study does not apply to {path}: it is no Optuna database.")
    _check_header(table)
    return replace(table, decimal=_MARKS[options.decimal])


def _check_header(table: DataTable) -> None:
    names = list(filter(None, table.header))
    # Names that are numbers may be settings or folds, unless the first is also in its column.
    if any(map(is_number, names)) and (
        is_number(table.header[0]) or table.header[0] in table.head(0)
    ):
        message = "expected the columns' names, but found numbers. Add a header row."
        raise error_at(table.path, table.header_line, message)
    for name in (name for name, count in Counter(names).items() if count > 1):
        message = f"duplicate column {quoted(name)}. Rename or remove one of the two."
        if any(line == table.header_line - 1 for line, _ in table.skipped):
            message += " If the header has two rows, write it as one: 'GA mean', 'GA std'."
        raise error_at(table.path, table.header_line, message)


def _settle_roles(roles: Roles, options: TableOptions, notes: list[str]) -> TableOptions:
    """Options come first, then a tool's signature, then names. Returns the options that apply."""
    apply_options(roles, options)
    tools.recognise_export(roles)
    if roles.exported:
        _choose_metric(roles, options, notes)
        return options
    tools.recognise_optuna(roles)
    options = tools.recognise_scikit_learn(roles, options)
    apply_names(roles)
    if roles.table.files is not None and not roles["algorithm"] + roles["algorithms"]:
        roles.assign("algorithm", [len(roles.table.header) - 1])
    shapes.settle_runs(roles)
    tidy.tidy(roles, notes)
    if roles["metric"] or not shapes.is_wide(roles):
        _choose_metric(roles, options, notes)
    if shapes.is_wide(roles):
        wide.settle_wide(roles, options, notes)
    else:
        shapes.settle_long(roles, options)
    if options.metric and not roles.algorithm_names and not roles["metric"]:
        _choose_metric(roles, options, notes)
    # The same measure on different problems may have different units.
    alone = roles["value"] + roles["measures"] + roles["optimum"] + roles["evaluations"]
    for columns in (roles["algorithms"] + roles["runs"], *([column] for column in alone)):
        tidy.remove_marks(roles, columns, notes)
    tidy.remove_marks(roles, roles["seconds"], notes, units=("", "s", "sec"))
    return options


def _choose_metric(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    """Keep the rows of one metric, where a column names several."""
    if options.metric and not roles["metric"]:
        raise roles.error("no column names metrics. To rank by a column, give it to --value.")
    for column in roles["metric"]:
        codes, metrics = roles.table.text(column)
        cause = f"{roles.table.path}: {roles.table.name(column)} lists several metrics"
        other = "If it is a parameter, name it with --params."
        metric = choose("metric", options.metric, metrics, cause, other)
        roles.table = roles.table.take(codes == metrics.index(metric))
        notes.append(f"Only the rows of the metric {quoted(metric)} are used.")


def _value_name(roles: Roles) -> str | None:
    """The metric or the heading of the values. Several columns of them have no common name."""
    if roles["metric"]:
        return roles.table.text(roles["metric"][0]).levels[0] or "value"
    heading = roles.table.header[roles["value"][0]] if len(roles["value"]) == 1 else ""
    return None if key_of(heading) == "best" else heading or "value"


def _check_direction(roles: Roles, options: TableOptions, notes: list[str]) -> None:
    values = roles.results
    if not values and options.goal == "maximize" and not roles["success"]:
        raise roles.error(
            "it has only costs, of which less is better. Leave out --maximize, "
            "or name the results with --value."
        )
    if not values or options.goal or roles["goal"]:
        return
    timed = roles["evaluations"] + roles["seconds"]
    if not roles["success"] or not timed or options.value:
        question = (
            f"{roles.table.path}: are higher or lower values better in {roles.names(values)}?"
        )
        answers = {"higher": ("goal", ["maximize"]), "lower": ("goal", ["minimize"])}
        raise Question(f"{question} {_DIRECTION}", [Prompt(question, answers)])
    notes.append(f"The values in {roles.names(values)} are not used. {_DIRECTION}")
    roles["ignore"].extend(values)
    values.clear()


def _apply_target(
    roles: Roles,
    options: TableOptions,
    problems: list[ProblemInfo],
    columns: OutcomeColumns,
    notes: list[str],
) -> None:
    """Where the table does not say which runs succeeded, a target decides."""
    if roles["success"] and options.target is not None and states_success(columns):
        says = f"{roles.names(roles['success'])} says which runs succeeded."
        raise roles.error(f"{says} Leave out --target, or give that column to --ignore.")
    targets = np.array([problem.target for problem in problems], np.float64)[columns["problem"]]
    if np.isnan(targets).all() or (options.target is None and states_success(columns)):
        return
    if "best" not in columns or not columns.keys() & {"evaluations", "seconds"}:
        raise roles.error(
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


def _number_runs(roles: Roles, columns: OutcomeColumns, notes: list[str]) -> OutcomeColumns:
    """Add repetitions and seeds. A run that is listed twice with equal numbers counts once."""
    table, runs = roles.table, len(columns["problem"])
    identity = [columns["problem"], columns["configuration"]]
    for role, column in [(name, it) for name in ("repetition", "seed") for it in roles[name]]:
        codes, levels = table.columns[column]
        identity.append(np.resize(codes, runs))
        if len(roles[role]) == 1 and (numbers := _whole_numbers(levels)) is not None:
            columns[role] = numbers[identity[-1]]
    if len(identity) == 2:
        return columns
    if roles["runs"]:
        identity.append(np.arange(runs) // len(table))
    if (run := combine(runs, identity)).max() == runs - 1:
        return columns
    again = pd.Series(run).duplicated().to_numpy()
    copies = pd.DataFrame({**columns, "": run}).duplicated().to_numpy()
    if roles["repetition"] and roles["evaluations"] and 2 * (again & ~copies).sum() >= runs:
        raise roles.error(
            "most runs have several rows, as in a log of their progress. Keep each run's last "
            f"row or, if all rows are runs, give {roles.names(roles['repetition'])} to --ignore."
        )
    for rows, treatment in (
        (copies, "the same results, counted once"),
        (again & ~copies, "other results, counted as further runs"),
    ):
        if len(found := np.unique(np.flatnonzero(rows) % len(table))):
            places = first_few(map(table.place, found), len(found))
            notes.append(f"Duplicate runs with {treatment}: {places}.")
    return {name: column[~copies] for name, column in columns.items()}


def _whole_numbers(levels: Sequence[Any]) -> NDArray[np.int64] | None:
    """None unless all are numbers from 0 that 64 bits can hold."""
    if isinstance(levels[0], int) or all(str(it).isdecimal() and len(it) < 19 for it in levels):
        numbers = np.array(levels).astype(np.int64)
        return numbers if numbers.min() >= 0 else None
    return None


def _average_folds(columns: OutcomeColumns, notes: list[str]) -> OutcomeColumns:
    """One run for all folds of a cell. Tests that took them as independent would be too sure."""
    numbers = pd.DataFrame(columns).drop(columns=["repetition", "seed"], errors="ignore")
    cells = numbers.groupby(["problem", "configuration"])
    means = cells.mean(skipna=False).assign(status=cells["status"].max()).reset_index()
    notes.append(
        "Folds share training data and are no independent runs, so their mean counts as one run. "
        "Only several data sets can show a difference to be significant."
    )
    return {name: means[name].to_numpy() for name in numbers.columns}


def _how_it_was_read(roles: Roles, results: Results) -> list[str]:
    table, goals = roles.table, {problem.goal for problem in results.problems}
    shape = "a column a run" if roles["runs"] else "a row a run"
    shape = roles.source or ("a column an algorithm" if roles["algorithms"] else shape)
    notes = [f"Read {table.path.name} ({table.form}, {len(table):,} rows) as {shape}."]
    if not roles.exported:
        notes[0] += f" Columns for {roles.describe()}."
        if roles.results and len(goals) == 1:
            notes[0] += f" {'Higher' if goals == {'maximize'} else 'Lower'} values are better."
    elif roles["ignore"]:
        notes[0] += f" Not used: {roles.names(roles['ignore'])}."
    if not (roles["problem"] or roles.source) and len(results.problems) == 1:
        notes[0] += " All runs are taken to be on one problem."
    if skipped := table.skipped:
        lines = (f"line {line} ({quoted(next(filter(None, it), ''))})" for line, it in skipped)
        notes.append(f"Skipped as titles, comments or summaries: {first_few(lines, len(skipped))}.")
    return notes
