"""Turns findings into a document, which every format then shows."""

from dataclasses import replace

from tuner.report.abbreviations import spelled_out
from tuner.report.document import Document, Section
from tuner.report.findings import Findings
from tuner.report.plots import plots_for
from tuner.report.sections import FULL, RANKED_ANEW, REFINED, SHORT, Part, refine, reproduction
from tuner.report.sections.refine import each


def build_document(findings: Findings, short: bool = False, plots: bool = False) -> Document:
    """The whole report, or the short form that ends a study. `plots` adds what needs a page."""
    parts: tuple[Part, ...] = SHORT if short else RANKED_ANEW if findings.is_confirmation else FULL
    parts = REFINED if findings.refinement else parts
    sections = [section for part in parts if (section := _section(part, findings, plots))]
    if findings.refinement:
        sections[:0] = refine.sections(findings, short)
    elif each.applies(findings):
        sections = each.around(sections, findings, short)
    elif not short and opens_with_refinement(findings):
        opening, *evidence = refine.sections(findings)
        grid = replace(sections[0], title="The grid alone")
        sections[:1] = [replace(opening, title="Verdict"), *evidence, grid]
    elif not short:
        sections += refine.sections(findings)
    if plots and (reproducing := reproduction.section(findings)):
        sections.append(reproducing)
    return Document(findings.results.title, spelled_out(sections))


def opens_with_refinement(findings: Findings) -> bool:
    """Whether a refinement has followed the grid, and has an answer to the same question."""
    if findings.is_confirmation or not (result := refine.result_of(findings)):
        return False
    same_score = result.rank_by == findings.rank_by and not findings.results.ranked_anew
    return bool(same_score and result.confirmed and result.confirmed[0].reliable)


def _section(part: Part, findings: Findings, plots: bool) -> Section | None:
    section = part.build(findings)
    if section and plots and part.figures:
        return Section(section.title, [*section.blocks, *plots_for(part.figures, findings)])
    return section
