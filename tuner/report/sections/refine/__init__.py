"""What a refinement adds to a report: its verdict, the evidence, and how to run its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from tuner.report.document import Paragraph, Section
from tuner.report.findings import Findings
from tuner.report.sections.doubts import doubts
from tuner.report.sections.refine import each, evidence, pasting, verdict

if TYPE_CHECKING:
    from tuner.search.result import Refinement

_IN_JSON = (
    *("rank_by", "spent", "confirmed", "held_out", "parameters", "exhausted", "failures", "course"),
    *("changed", "comparisons", "ablation", "ablation_start", "ablation_runs", "alternatives"),
    *("command", "switches", "same_as", "without_default", "problems", "problems_tried"),
)
_ONLY_OF_GRIDS = ("winners", "impact", "impact_alone", "parameters")
_THE_REST = "`tuner report` adds the evidence, the alternatives and all ways to run it."


def result_of(findings: Findings) -> Refinement | None:
    if not (note := findings.results.searches.get("refine")):
        return None
    from tuner.search.result import Refinement  # pydantic is slow to load, and tables need none

    result = Refinement.model_validate(note)
    # The first release kept the spec only with the view.
    result.spec = result.spec or findings.results.provenance.get("spec", "")
    return result


def sections(findings: Findings, short: bool = False) -> list[Section]:
    """The report of a refinement, or its part in that of a grid. The verdict comes first."""
    if not (result := result_of(findings)):
        return []
    texts = _paragraphs(findings, result) + [_THE_REST] * bool(short and result.confirmed)
    title = "Verdict" if findings.refinement else "Refinement"
    return [
        Section(title, [Paragraph(text) for text in texts]),
        *([] if short else evidence.sections(result)),
        *pasting.sections(result, short),
    ]


def _paragraphs(findings: Findings, result: Refinement) -> list[str]:
    # Beside a grid, the findings are of the grid's runs, and its own verdict has their doubts.
    texts = verdict.paragraphs(result) + (doubts(findings) if findings.refinement else [])
    return [text for text in texts if text]


def as_json(findings: Findings) -> dict[str, Any]:
    """What a refinement adds to the JSON of a report or, where it is the subject, replaces."""
    if each.applies(findings):
        return each.as_json(findings)
    if not (result := result_of(findings)):
        return {}
    fields = result.model_dump(mode="json", include={*_IN_JSON})
    summary = {"refine": fields | {"toml": pasting.recommended_toml(result)}}
    if not findings.refinement:
        return summary
    return {
        **summary,
        **{key: [] for key in _ONLY_OF_GRIDS},
        "rank_by": result.rank_by,
        "score_is": result.score_is,
        "verdict": _paragraphs(findings, result),
        "ranking": fields["confirmed"],
        "spent": fields["spent"],
    }
