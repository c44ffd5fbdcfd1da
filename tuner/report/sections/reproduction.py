"""What someone needs to run the study again."""

from tuner.report.document import Block, Code, Paragraph, Section, Table
from tuner.report.findings import Findings


def section(findings: Findings) -> Section | None:
    facts = dict(findings.results.provenance)
    spec = facts.pop("spec", None)
    blocks: list[Block] = []
    if spec:
        blocks += [Paragraph("The spec, as it was last run:"), Code(spec.strip("\n"))]
    if facts:
        blocks.append(Table(["Item", "Value"], list(facts.items())))
    return Section("Reproduction", blocks) if blocks else None
