"""Who a race dropped, and when."""

from collections import Counter

from tuner.core.words import counted
from tuner.report.document import Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import percent, whole


def short_section(findings: Findings) -> Section | None:
    if "race" not in findings.results.searches or findings.is_confirmation:
        return None
    results, dropped = findings.results, len(findings.dropped)
    if not dropped:
        return Section("Race", [Paragraph("No configuration was clearly out, so all ran in full.")])
    planned = len(results.problems) * len(results.configurations) * (results.planned_runs or 1)
    text = (
        f"The race dropped {dropped:,} of {counted(len(results.configurations), 'configuration')} "
        f"and made {percent(len(results.runs) / planned)} of the grid's runs. Dropped ones are "
        "marked d; their scores rest on few runs, and they count as neither effective nor "
        "contenders. A plain `tuner grid` fills in the rest."
    )
    return Section("Race", [Paragraph(text)])


def section(findings: Findings) -> Section | None:
    summary = short_section(findings)
    if not summary or not findings.dropped:
        return summary
    entries = findings.results.searches["race"]["dropped"]
    tally = Counter((entry["runs"], entry["reason"]) for entry in entries)
    left, rows = len(findings.results.configurations), []
    for runs in sorted({runs for runs, _ in tally}):
        counts = tally[runs, "outclassed"], tally[runs, "unreliable"]
        left -= sum(counts)
        rows.append([whole(it) for it in (runs, *counts, left)])
    looks = Table(["After runs", "Outclassed", "Unreliable", "Left"], rows)
    latest_first: list[list[Entry]] = [
        [findings.labels[entry["configuration"]], whole(entry["runs"]), entry["reason"]]
        for entry in reversed(entries)
    ]
    who = Table(["Dropped", "After runs", "Because"], latest_first, "The last to go come first.", 5)
    return Section("Race", [*summary.blocks, looks, who])
