"""A document as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from tuner.report.document import Block, Code, Document, Entry, Number, Paragraph, Plot, Table
from tuner.report.glyphs import entry_text
from tuner.report.writers.layout import full_caption, numeric_columns, shown_rows

ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# An underscore inside a word means nothing to Markdown, so T_sel stays readable.
INLINE_MARKUP = re.compile(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])")
LIST_OR_RULE = re.compile(r"^(\d*)([-+.)])(?=[\s-]|$)")


def as_markdown(document: Document, figures: str | None = None) -> str:
    """The text. `figures` is the path to its figures; without it they are left out."""
    parts = [f"# {_escape(document.title)}"]
    for section in document.sections:
        if blocks := [text for block in section.blocks if (text := _block(block, figures))]:
            parts += [f"## {_escape(section.title)}", *blocks] if section.title else blocks
    return "\n\n".join(parts) + "\n"


def _escape(text: str) -> str:
    return INLINE_MARKUP.sub(r"\\\g<0>", " ".join(text.split())).translate(ENTITIES)


def _paragraph(text: str) -> str:
    return LIST_OR_RULE.sub(r"\1\\\2", _escape(text))


def _block(block: Block, figures: str | None) -> str:
    match block:
        case Paragraph(text):
            return _paragraph(text)
        case Code(text):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`*", text))))
            return f"{fence}\n{text.rstrip()}\n{fence}"
        case Table():
            return f"{_paragraph(full_caption(block))}\n\n{_table(block)}".lstrip()
        case Plot(name, caption) if figures is not None:
            return f"![{name}]({quote(figures)}/{name}.png)\n\n{_paragraph(caption)}"
    return ""


def _table(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ("--:" if numeric else ":--" for numeric in numeric_columns(table))
    rows = (line(map(_entry, row)) for row in shown_rows(table))
    return "\n".join([line(map(_escape, table.columns)), line(rule), *rows])


def _entry(entry: Entry) -> str:
    text = _escape(entry_text(entry))
    return f"**{text}**" if isinstance(entry, Number) and entry.bold else text
