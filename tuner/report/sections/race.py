"""Who a race dropped, and when."""

from collections import Counter

from tuner.core.words import counted
from tuner.report.document import Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import percent, whole


def short_section(findings: Findings) -> Section | None:
    if "race" not in findings.results.searches or findings.is_confirmation:
        return None
    if not findings.results.planned_runs:  # an export, which knows only who was dropped
        return None
    results, dropped = findings.results, len(findings.dropped)
    if results.searches["race"].get("running"):
        return Section("Race", [Paragraph(f"So far it has dropped {dropped:,}, marked d.")])
    if not dropped:
        return Section("Race", [Paragraph("No configuration was clearly out, so all ran in full.")])
    planned = len(results.problems) * len(results.configurations) * (results.planned_runs or 1)
    basis = "rest on few runs"
    if _unit(findings) == "problems":
        basis = "are estimates, from how far behind they were on the problems that they had"
    text = (
        f"The race dropped {dropped:,} of {counted(len(results.configurations), 'configuration')} "
        f"and made {percent(len(results.runs) / planned)} of the grid's runs. Dropped ones are "
        f"marked d and count as neither effective nor contenders. Their scores {basis}. "
        "A plain `tuner grid` fills in the rest."
    )
    return Section("Race", [Paragraph(text)])


def section(findings: Findings) -> Section | None:
    summary = short_section(findings)
    if not summary or not findings.dropped:
        return summary
    entries, unit = findings.results.searches["race"]["dropped"], _unit(findings)
    tally = Counter((entry[unit], entry["reason"]) for entry in entries)
    left, rows = len(findings.results.configurations), []
    for look in sorted({look for look, _ in tally}):
        counts = tally[look, "outclassed"], tally[look, "unreliable"]
        left -= sum(counts)
        rows.append([whole(it) for it in (look, *counts, left)])
    after = f"After {unit}"
    looks = Table([after, "Outclassed", "Unreliable", "Left"], rows)
    latest_first: list[list[Entry]] = [
        [findings.labels[entry["configuration"]], whole(entry[unit]), entry["reason"]]
        for entry in reversed(entries)
    ]
    who = Table(["Dropped", after, "Because"], latest_first, "The last to go come first.", 5)
    return Section("Race", [*summary.blocks, looks, who])


def _unit(findings: Findings) -> str:
    """What the race's looks count."""
    return "problems" if "problems" in findings.results.searches["race"]["dropped"][0] else "runs"
