"""Shows a document in a terminal or a pipe."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from tuner.report.document import Bar, Code, Document, Entry, Number, Paragraph, Sparkline, Table
from tuner.report.glyphs import entry_text
from tuner.report.writers.layout import shown_rows

WIDTH = 80
_GAP = "  "
_NARROWEST = 12  # text is not wrapped into a column narrower than this
_BOLD, _DIM, _TITLE = Style(bold=True), Style(dim=True), Style(bold=True, color="cyan")
_DRAWN = Style(color="cyan")
_ASCII = str.maketrans({"±": "+-", "─": "-", "▲": "+", "▽": "-", "\N{MULTIPLICATION SIGN}": "x"})

StyledLine = list[Segment]


def print_document(document: Document, console: Console) -> None:
    """Print a report. Users' text is never read as markup, and cannot send control codes."""
    page = _Page(min(console.width, WIDTH), console.encoding)
    segments = [part for line in page.document(document) for part in (*line, Segment.line())]
    console.print(Segments(segments), crop=False, end="")


class _Page:
    """Lays blocks out as lines, none of which is too wide or ends in spaces."""

    def __init__(self, width: int, encoding: str) -> None:
        self.width, self.encoding = width, encoding
        self.ascii_only = not encoding.startswith("utf")

    def document(self, document: Document) -> Iterator[StyledLine]:
        yield from self.prose(document.title, _BOLD)
        for section in document.sections:
            shown = [it for it in section.blocks if isinstance(it, Paragraph | Code | Table)]
            if shown:
                yield []
                yield from self.heading(section.title)
            for position, block in enumerate(shown):
                if position:
                    yield []
                yield from self.block(block)

    def block(self, block: Paragraph | Code | Table) -> Iterator[StyledLine]:
        if isinstance(block, Paragraph):
            yield from self.prose(block.text)
        elif isinstance(block, Code):  # never wrapped, so that it can be pasted
            for line in block.text.expandtabs(4).splitlines():
                yield [Segment(f"  {self.printable(line)}".rstrip())]
        else:
            yield from self.table(block)

    def heading(self, title: str) -> Iterator[StyledLine]:
        *above, last = self.prose(title, _TITLE)
        room = self.width - last[0].cell_length - 1
        yield from above
        yield [*last, Segment(self.printable(" " + "─" * room), _DIM)] if room > 0 else last

    def prose(self, text: str, style: Style | None = None) -> Iterator[StyledLine]:
        for line in _wrap(self.printable(text), self.width):
            yield [Segment(line, style)]

    def table(self, table: Table) -> Iterator[StyledLine]:
        rows = shown_rows(table)
        columns = [
            _Column(
                self.printable(title),
                [self.entry(row[index]) for row in rows],
                [row[index] for row in rows],
            )
            for index, title in enumerate(table.columns)
        ]
        hidden, closing = len(table.rows) - len(rows), len(rows) - table.closing_rows
        for position, part in enumerate(_fit(columns, self.width)):
            if position:
                yield []
            yield from _row(part, [column.title for column in part], _BOLD)
            rule = [Segment(self.printable(_GAP.join("─" * it.width for it in part)), _DIM)]
            yield rule
            for index in range(len(rows)):
                if index == closing:
                    yield rule
                yield from _row(part, [column.texts[index] for column in part])
        if hidden:
            yield [Segment(f"... and {hidden:,} more", _DIM)]
        starred = any(_is_bold(entry) for row in rows for entry in row)
        if caption := table.caption + " Here * stands for bold." * starred:
            yield from self.prose(caption, _DIM)

    def entry(self, entry: Entry) -> str:
        """A table entry as text. A star stands for bold, since it survives a pipe and a paste."""
        return "*" * _is_bold(entry) + self.printable(entry_text(entry, self.ascii_only))

    def printable(self, text: str) -> str:
        """Control characters, and whatever the stream cannot encode, written as escapes."""
        if self.ascii_only:
            text = text.translate(_ASCII)
        if not text.isprintable():
            text = "".join(ascii(it)[1:-1] if _is_control(it) else it for it in text)
        return text.encode(self.encoding, "backslashreplace").decode(self.encoding)


def _is_bold(entry: Entry) -> bool:
    return isinstance(entry, Number) and bool(entry.bold)


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or (
        unicodedata.bidirectional(character) in ("LRE", "RLE", "LRO", "RLO", "LRI", "RLI", "FSI")
    )


class _Column:
    def __init__(self, title: str, texts: Sequence[str], entries: Sequence[Entry]) -> None:
        self.title, self.texts = title, texts
        self.numeric = any(isinstance(entry, Number) for entry in entries)
        self.drawn = any(isinstance(entry, Bar | Sparkline) for entry in entries)
        self.holds_words = not (self.numeric or self.drawn)
        self.natural = self.width = max(map(cell_len, [title, *texts]))
        content = max(map(cell_len, texts), default=0)
        longest_word = max(map(cell_len, " ".join([title, *texts]).split()), default=0)
        self.least = min(self.natural, _NARROWEST) if self.holds_words else content
        self.least = max(self.least, min(longest_word, 2 * _NARROWEST), 1)


def _fit(columns: list[_Column], width: int) -> Iterator[list[_Column]]:
    """Narrow the widest columns; if that is not enough, continue in a further table."""
    labels = columns[: 2 if len(columns) > 2 and columns[1].holds_words else 1]
    rest = columns[len(labels) :]
    while True:
        part = labels + rest[:1]
        for column in rest[1:]:
            if sum(it.least + len(_GAP) for it in part) + column.least > width:
                break
            part.append(column)
        _narrow(part, width - len(_GAP) * (len(part) - 1))
        yield part
        if not (rest := rest[len(part) - len(labels) :]):
            return


def _narrow(columns: list[_Column], room: int) -> None:
    for column in columns:
        column.width = min(max(column.natural, 1), max(room, column.least))
    while sum(column.width for column in columns) > room:
        loose = [column for column in columns if column.width > column.least]
        if not loose:
            return
        # A title on two lines costs less than text on two lines in every row.
        max(loose, key=lambda it: (not it.holds_words, it.width)).width -= 1


def _row(
    columns: list[_Column], texts: list[str], style: Style | None = None
) -> Iterator[StyledLine]:
    wrapped = [_wrap(text, column.width) for column, text in zip(columns, texts, strict=True)]
    for depth in range(max(map(len, wrapped))):
        line, indent = [], 0
        for column, lines in zip(columns, wrapped, strict=True):
            text = lines[depth] if depth < len(lines) else ""
            slack = column.width - cell_len(text)
            before = slack if column.numeric else 0
            if text:
                line.append(Segment(" " * (indent + before)))
                line.append(Segment(text, _DRAWN if column.drawn and not style else style))
                indent = -before
            indent += slack + len(_GAP)
        yield line


def _wrap(text: str, width: int) -> list[str]:
    if cell_len(text) <= width:
        return [text.rstrip()]
    glued = re.sub(r" (±|\+-) ", "\0\\1\0", text)  # a number stays with its error
    lines = textwrap.wrap(glued, width, break_on_hyphens=False)
    return [part for line in lines for part in chop_cells(line.replace("\0", " "), width)] or [""]
