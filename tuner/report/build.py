"""Turns findings into a document, which every format then shows."""

from tuner.report.document import Document
from tuner.report.findings import Findings
from tuner.report.sections import FULL, SHORT


def build_document(findings: Findings, short: bool = False, plots: bool = False) -> Document:
    """The whole report, or the short form that ends a study. `plots` adds what needs a page."""
    sections = (part.build(findings) for part in (SHORT if short else FULL))
    return Document(findings.results.title, [section for section in sections if section])
