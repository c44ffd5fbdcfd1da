"""A document as a LaTeX article whose tables need only booktabs and graphicx."""

import re
from collections.abc import Iterable, Sequence

from tuner.report.document import (
    Bar,
    Block,
    Code,
    Document,
    Entry,
    Number,
    Paragraph,
    Plot,
    Sparkline,
    Table,
)
from tuner.report.writers.latex_text import escape, stand_ins
from tuner.report.writers.layout import full_caption, numeric_columns, shown_rows, sparkline_points

ROWS_A_PAGE = 45
MOST_WAITING_FLOATS = 15  # LaTeX stops with an error if too many await their place
LONGEST_UNWRAPPED = 60  # characters in a table entry

PREAMBLE = r"""\documentclass[a4paper]{article}
\usepackage[margin=2.2cm]{geometry}
\usepackage{booktabs,graphicx,float,iftex}
\floatplacement{table}{H}
\floatplacement{figure}{H}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\setlength{\emergencystretch}{3em}
\ifPDFTeX
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}"""
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def as_latex(document: Document, figures: str | None = None) -> str:
    """The article. `figures` is the path to its figures; without it they are left out."""
    parts = [rf"\begin{{document}}{{\LARGE\bfseries {escape(document.title)}\par}}"]
    for section in document.sections:
        texts = (_block(block, section.title, figures) for block in section.blocks)
        if blocks := [text for text in texts if text]:
            parts += [rf"\section*{{{escape(section.title)}}}", *blocks]
    body = "\n\n".join([*parts, r"\end{document}"])
    return "\n".join([PREAMBLE, *stand_ins(body), r"\fi", "", body, ""])


def _block(block: Block, title: str, figures: str | None) -> str:
    match block:
        case Paragraph(text):
            return escape(text)
        case Code(text):
            # Not verbatim, which the text itself could end.
            lines = (rf"\mbox{{}}{escape(line)}".replace(" ", "\\ ") for line in text.splitlines())
            return _environment("flushleft", r"\small\ttfamily", "\\\\\n".join(lines))
        case Table():
            return table_as_latex(block, title)
        case Plot(name, caption) if figures is not None:
            image = rf"{SHRINK_TO_FIT}{{\includegraphics{{\detokenize{{{figures}/{name}.pdf}}}}}}"
            return _environment("figure", r"\centering", image, rf"\caption{{{escape(caption)}}}")
    return ""


def _environment(name: str, *lines: str) -> str:
    return "\n".join([rf"\begin{{{name}}}", *filter(None, lines), rf"\end{{{name}}}"])


def table_as_latex(table: Table, title: str) -> str:
    """One float, or several if the rows do not fit a page. It must read well in another paper."""
    rows, caption = shown_rows(table), f"{title}. {full_caption(table)}".strip()
    alignment = "".join("r" if numeric else "l" for numeric in numeric_columns(table))
    floats = []
    for start in range(0, len(rows) or 1, ROWS_A_PAGE):
        heading = "" if start else rf"\caption{{{escape(caption)}}}\smallskip"
        closing_rows = table.closing_rows if start + ROWS_A_PAGE >= len(rows) else 0
        tabular = _tabular(table, alignment, rows[start : start + ROWS_A_PAGE], closing_rows)
        fitted = f"{SHRINK_TO_FIT}{{%\n{tabular}}}"
        floats.append(_environment("table", r"\centering\small", heading, fitted))
        if len(floats) % MOST_WAITING_FLOATS == 0:
            floats[-1] += r"\clearpage"
    return "\n\n".join(floats)


def _tabular(
    table: Table, alignment: str, rows: Sequence[Sequence[Entry]], closing_rows: int
) -> str:
    def line(entries: Iterable[Entry]) -> str:
        return " & ".join(map(_entry, entries)) + r" \\"

    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", line(table.columns), r"\midrule"]
    lines += map(line, rows)
    if 0 < closing_rows < len(rows):
        lines.insert(-closing_rows, r"\midrule")
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])


def _entry(entry: Entry) -> str:
    match entry:
        case Number(text, _, bold):
            number = re.sub(r"-(?=\d)|(?<= )-$", "$-$", escape(text))
            return rf"\textbf{{\boldmath {number}}}" if bold else number
        case Bar(share):
            return rf"\rule{{{5 * share:.2f}em}}{{1.1ex}}"
        case Sparkline():
            points = sparkline_points(entry)
            width = 7 / max(len(points), 1)
            return "".join(rf"\rule{{{width:.3f}em}}{{{0.1 + 1.6 * y:.2f}ex}}" for _, y in points)
        case _ if len(entry) > LONGEST_UNWRAPPED:
            return rf"\parbox[t]{{26em}}{{\raggedright {escape(entry)}\strut}}"
        case _:
            return escape(entry)
