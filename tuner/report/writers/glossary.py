"""Abbreviations and terms of art, which the page spells out where each first appears."""

import re
from collections.abc import Iterator

from tuner.analysis.measures import DYNAMIC_MEASURES, MEASURES
from tuner.report.abbreviations import MEANINGS
from tuner.report.document import Block, Label, Paragraph, Plot, Table
from tuner.report.findings import Findings

# Each stands by itself. Other measures in capitals, and dynamic ones, get their `meaning`.
_MEASURES = MEANINGS | {
    "F": "the F criterion, which adds up how slow, how erratic and how unreliable runs are in "
    "reaching the target, on a logarithmic scale; lower is better",
    "offline": "offline performance, the best value of each period, averaged over the periods",
}
_STATISTICS = {
    "±": "is followed by one standard error, unless a caption says otherwise",
    **{term: MEANINGS[term] for term in ("s.e.", "ANOVA")},
    "sd": "standard deviation",
    "p": "p-value, the chance of a difference this large if there were none",
    "Contenders": "the configurations that no other beats significantly, the best one included",
    "Holm": "Holm's adjustment raises p-values to allow for the number of tests",
    "ECDF": "empirical cumulative distribution function",
    "CD": "critical difference between mean ranks",
    "A12": "Vargha and Delaney's effect size",
    "W/T/L": "wins, ties and losses",
    "ABC": "area between curves",
}


def terms_of(findings: Findings) -> dict[str, str]:
    """Terms and their meanings, less measures that these runs lack: F may be a parameter."""
    measures = {
        name: _MEASURES.get(name, measure.meaning)
        for name, measure in MEASURES.items()
        if (name in (*_MEASURES, *DYNAMIC_MEASURES) or name.isupper()) and findings.has(name)
    }
    return measures | _STATISTICS


def take_terms(unexplained: dict[str, str], block: Block) -> dict[str, str]:
    """Remove from `unexplained`, and return, the terms that the block uses."""
    text = "\n".join(_texts(block))
    used = [it for it in unexplained if re.search(rf"(?<![\w=]){re.escape(it)}(?![\w=])", text)]
    taken = {term: unexplained.pop(term) for term in used}
    return {term: meaning for term, meaning in taken.items() if f"{term}: {meaning}" not in text}


def _texts(block: Block) -> Iterator[str]:
    match block:
        case Paragraph(text) | Plot(caption=text):
            yield text
        case Table(columns, rows, caption):
            yield from (*columns, caption)
            if columns[0] in ("Measure", "Test") or "Test" in columns:
                cells = (entry for row in rows for entry in row)
                yield from (it for it in cells if isinstance(it, str) and not isinstance(it, Label))
