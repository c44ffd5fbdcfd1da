"""Turns findings into a document, which every format then shows."""

from tuner.report.document import Document, Section
from tuner.report.findings import Findings
from tuner.report.plots import plots_for
from tuner.report.sections import FULL, REFINED, SHORT, Part, refine, reproduction


def build_document(findings: Findings, short: bool = False, plots: bool = False) -> Document:
    """The whole report, or the short form that ends a study. `plots` adds what needs a page."""
    parts = REFINED if findings.refinement else SHORT if short else FULL
    sections = [_section(part, findings, plots) for part in parts]
    if findings.refinement:
        sections[:0] = refine.sections(findings)
    elif not short:
        sections += refine.sections(findings)
    if plots:
        sections.append(reproduction.section(findings))
    return Document(findings.results.title, [section for section in sections if section])


def _section(part: Part, findings: Findings, plots: bool) -> Section | None:
    section = part.build(findings)
    if section and plots and part.figures:
        return Section(section.title, [*section.blocks, *plots_for(part.figures, findings)])
    return section
