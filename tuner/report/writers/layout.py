"""What the file formats agree on about a document's tables and plots."""

from collections.abc import Sequence

from tuner.report.document import Document, Entry, Number, Plot, Sparkline, Table


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold numbers, and so are set flush right."""
    return [
        any(isinstance(row[column], Number) for row in table.rows)
        for column in range(len(table.columns))
    ]


def shown_rows(table: Table) -> Sequence[Sequence[Entry]]:
    end = len(table.rows) - table.closing_rows
    return [*table.rows[:end][: table.top], *table.rows[end:]]


def full_caption(table: Table) -> str:
    """The caption in a format that cannot scroll, which says so if rows are left out."""
    shown = len(shown_rows(table))
    if shown == len(table.rows):
        return table.caption
    return f"{table.caption} The first {shown} of {len(table.rows):,} rows.".strip()


def sparkline_points(line: Sparkline) -> list[tuple[float, float]]:
    """The curve inside the unit square, without its gaps."""
    steps, span = max(len(line.values) - 1, 1), line.high - line.low
    return [
        (step / steps, min(1.0, max(0.0, (value - line.low) / span)) if span > 0 else 0.5)
        for step, value in enumerate(line.values)
        if value == value
    ]


def plots_in(document: Document) -> list[Plot]:
    blocks = (block for section in document.sections for block in section.blocks)
    return [block for block in blocks if isinstance(block, Plot)]
