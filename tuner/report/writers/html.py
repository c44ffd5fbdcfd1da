"""A document as one web page that needs no other file."""

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tuner.report.document import Bar, Document, Entry, Number, Sparkline
from tuner.report.writers.drawing import as_svg
from tuner.report.writers.layout import numeric_columns, sparkline_points


def as_html(document: Document) -> str:
    environment = Environment(
        loader=PackageLoader("tuner.report.writers", "page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        kind=lambda block: type(block).__name__,
        numeric_columns=numeric_columns,
        cell=_cell,
        svg=lambda plot: Markup(as_svg(plot)),
    )
    return environment.get_template("report.html").render(document=document)


def _cell(entry: Entry) -> Markup:
    """A table cell. `data-value` is what it sorts by; an empty one sorts last."""
    match entry:
        case Number(text, value):
            key = "" if value is None else f"{value:.12g}"
            return Markup(f'<td data-value="{key}">{Markup.escape(text)}</td>')
        case Bar(share):
            bar = f'<span class="bar"><span style="width:{share:.1%}"></span></span>'
            return Markup(f'<td data-value="{share:.6g}">{bar}</td>')
        case Sparkline():
            points = " ".join(
                f"{120 * x:.1f},{21 - 20 * y:.1f}" for x, y in sparkline_points(entry)
            )
            line = f'<svg class="spark" viewBox="0 0 120 22"><polyline points="{points}"/></svg>'
            return Markup(f"<td>{line}</td>")
        case _:
            return Markup(f"<td>{Markup.escape(entry)}</td>")
