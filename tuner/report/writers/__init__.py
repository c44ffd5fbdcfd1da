"""Reports as files. The writers are imported on demand: Jinja2 and matplotlib load slowly."""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.core.output import check_replaceable, replacing
from tuner.formats.export import write_table
from tuner.report import frames
from tuner.report.build import build_document
from tuner.report.findings import Findings
from tuner.report.summary import as_json
from tuner.report.writers.latex import as_latex
from tuner.report.writers.layout import plots_in
from tuner.report.writers.markdown import as_markdown

DOCUMENTS = (".html", ".md", ".tex", ".json")
TABLES = (".csv", ".tsv", ".xlsx")


def check_suffix(path: Path) -> None:
    """Refuse a file name that names no format, before any time is spent on the report."""
    if path.suffix.lower() not in DOCUMENTS + TABLES:
        raise TunerError(
            f"Cannot tell what kind of report '{path}' should be. "
            f"End its name in one of: {', '.join(DOCUMENTS + TABLES)}."
        )


def write_report(
    findings: Findings, path: Path, figures: Path | None = None, force: bool = False
) -> None:
    """Write the format that the suffix names. Markdown and LaTeX link to the `figures` folder."""
    check_suffix(path)
    if path.suffix.lower() in TABLES:
        write_table(frames.ranking(findings), path, force)
    else:
        with replacing(path, force) as draft:
            draft.write_text(_text(findings, path, figures), "utf-8", "backslashreplace")


def write_figures(
    findings: Findings, folder: Path, force: bool = False, inputs: Sequence[Path] = ()
) -> list[Path]:
    """Write every figure as PDF and PNG, or else none, and return the files."""
    from tuner.report.writers.drawing import save_figure

    plots = plots_in(build_document(findings, plots=True))
    files = [[folder / f"{plot.name}.{kind}" for kind in ("pdf", "png")] for plot in plots]
    for pair in files:
        for path in pair:
            check_replaceable(path, force, inputs)
    with ExitStack() as drafts:
        for plot, pair in zip(plots, files, strict=True):
            save_figure(plot, *(drafts.enter_context(replacing(path, force)) for path in pair))
    return [path for pair in files for path in pair]


def _text(findings: Findings, path: Path, figures: Path | None) -> str:
    suffix = path.suffix.lower()
    if suffix == ".json":
        return json.dumps(as_json(findings), allow_nan=False) + "\n"
    document = build_document(findings, plots=True)
    if suffix == ".html":
        from tuner.report.writers.glossary import terms_of
        from tuner.report.writers.html import as_html

        return as_html(document, terms_of(findings))
    link = Path(os.path.relpath(figures, path.parent)).as_posix() if figures else None
    return as_markdown(document, link) if suffix == ".md" else as_latex(document, link)
