"""A table as the page shows it and hands it out: with a column for each parameter."""

import csv
import io
import re
from dataclasses import replace

from tuner.core.numerals import is_number
from tuner.core.results import Value
from tuner.formats.export import protect
from tuner.report.document import Bar, Entry, Label, Number, Sparkline, Table
from tuner.report.wording import value_text

MOST_LEADING = 8  # more parameters than this follow the scores, which they would push out of view
_NO_LABEL = Label.of("", "", {})
_TWO_NUMBERS = re.compile(r"\d.*\s.*\d")  # such as "5.7 ± 0.1", of which `value` is only a part


def with_parameter_columns(table: Table) -> tuple[Table, range]:
    """The table with its one column of configurations taken apart, and where the parameters are."""
    labelled = [
        column
        for column in range(len(table.columns))
        if any(isinstance(it := row[column], Label) and it.settings for row in table.rows)
    ]
    if len(labelled) != 1:
        return table, range(0)
    (at,) = labelled
    labels = [it if isinstance(it := row[at], Label) else _NO_LABEL for row in table.rows]
    names: dict[str, dict[str, None]] = {}
    for label in labels:  # by heuristic, so that its parameters stand together
        names.setdefault(label.heuristic, {}).update(dict.fromkeys(label.settings))
    parameters = list(dict.fromkeys(name for own in names.values() for name in own))
    start = at + 1 if len(parameters) <= MOST_LEADING else len(table.columns)

    columns = list(table.columns)
    columns[at] = "Heuristic" if columns[at] == "Configuration" else columns[at]
    columns[start:start] = parameters
    rows = [list(row) for row in table.rows]
    for row, label in zip(rows, labels, strict=True):
        row[at] = label.heuristic or row[at]
        row[start:start] = [_entry(label.settings.get(name, "")) for name in parameters]
    return replace(table, columns=columns, rows=rows), range(start, start + len(parameters))


def _entry(value: Value) -> Entry:
    text = value_text(value)
    return text if isinstance(value, str | bool) else Number(text, value)


def with_distinct_headings(table: Table, parameters: range) -> Table:
    """The table with distinct headings, so that a parameter F is not taken for the measure."""
    columns = [
        f"{name} (parameter)" if at in parameters and table.columns.count(name) > 1 else name
        for at, name in enumerate(table.columns)
    ]
    return replace(table, columns=columns)


def as_csv(table: Table) -> str:
    """Every row, with numbers in full. Bars, which repeat a number, are left out."""
    kept = [
        column
        for column in range(len(table.columns))
        if not any(isinstance(row[column], Bar) for row in table.rows)
    ]
    text = io.StringIO()
    csv.writer(text).writerows(
        [_field(row[column]) for column in kept] for row in [table.columns, *table.rows]
    )
    return text.getvalue()


def _field(entry: Entry) -> str:
    match entry:
        case Number(text, value) if not _TWO_NUMBERS.search(text):
            return "" if value is None else f"{value:.15g}"
        case Number(text):
            return protect(text, typed=False, formulas=True)
        case Sparkline(values):
            return protect(" ".join(f"{it:.6g}" for it in values), typed=False, formulas=True)
    text = str(entry)
    return text if is_number(text) else protect(text, typed=False, formulas=True)
