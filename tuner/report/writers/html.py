"""A document as one web page that needs no other file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuner.report.document import Bar, Document, Entry, Number, Sparkline, Table
from tuner.report.writers.columns import as_csv, with_distinct_headings, with_parameter_columns
from tuner.report.writers.drawing import as_svg
from tuner.report.writers.glossary import take_terms
from tuner.report.writers.latex import table_as_latex
from tuner.report.writers.layout import numeric_columns, sparkline_points


def as_html(document: Document, terms: Mapping[str, str]) -> str:
    """The page, with each of the `terms` explained below the first block that uses it."""
    environment = Environment(
        loader=PackageLoader("tuner.report.writers", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        new_terms=partial(take_terms, dict(terms)),
        with_parameter_columns=with_parameter_columns,
        numeric_columns=numeric_columns,
        copies=_copies,
        cells=lambda row: Markup("".join(map(_cell, row))),
        svg=lambda plot: Markup(as_svg(plot)),
    )
    return environment.get_template("report.html").render(document=document, terms=terms)


def _copies(table: Table, parameters: range, title: str) -> dict[str, str]:
    """The whole table in each format that the page's buttons hand out."""
    whole = replace(with_distinct_headings(table, parameters), top=None)
    return {"CSV": as_csv(whole), "LaTeX": table_as_latex(whole, title)}


def _cell(entry: Entry) -> str:
    """A table cell. `data-value` is what it sorts by; an empty one sorts last."""
    match entry:
        case Number(text, value, bold):
            key = "" if value is None else f"{value:.15g}"
            shown = f"<strong>{escape(text)}</strong>" if bold else escape(text)
            return f'<td data-value="{key}">{shown}</td>'
        case Bar(share):
            bar = f'<span class="bar"><span style="width:{share:.1%}"></span></span>'
            return f'<td data-value="{share:.6g}">{bar}</td>'
        case Sparkline():
            points = " ".join(
                f"{120 * x:.1f},{21 - 20 * y:.1f}" for x, y in sparkline_points(entry)
            )
            line = f'<polyline points="{points}"/>'
            return (
                f'<td><svg class="spark" aria-hidden="true" viewBox="0 0 120 22">{line}</svg></td>'
            )
        case _:
            return f"<td>{escape(entry)}</td>"
