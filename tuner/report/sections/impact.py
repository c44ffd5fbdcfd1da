"""Which parameters matter, and which of their values the effective configurations have."""

from itertools import groupby

from tuner.analysis.arrays import Bools
from tuner.analysis.impact import Impact
from tuner.analysis.parameters import MOST_LEVELS
from tuner.core.words import counted
from tuner.report.document import Bar, Block, Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.sections.rivals import MOST_RIVALS, leaders
from tuner.report.wording import fixed, listing, p_value, value_text, whole

_TOP = 100
_COLUMNS = ("Heuristic", "Parameter", "Value", "Present", "Impact", "", "Lift", "p")
_LEGEND = (
    "Present: how many of them have the value. Impact: their share. Lift: how much likelier the "
    "value makes a configuration to be among them; 1 is no effect. p: permutation test of the "
    "parameter's counts."
)


def influence_section(findings: Findings) -> Section | None:
    if not findings.influences or not findings.sample.ok.any():
        return None
    rows: list[list[Entry]] = [
        [
            row.heuristic,
            row.parameter,
            fixed(row.effect, 2),
            Bar(min(row.effect, 1.0)),
            p_value(row.p_value),
            "yes" if row.matters else "no evidence",
        ]
        for row in findings.influences
    ]
    columns = ["Heuristic", "Parameter", "Effect", "", "p", "Matters"]
    caption = (
        "From the ranks of all runs. Effect: how far changing only this parameter typically moves "
        "a run, as a share of all ranks. p is Holm-adjusted. With no evidence, the effect is "
        "absent or too small for these runs to show."
    )
    return Section("Which parameters matter", [Table(columns, rows, caption, _TOP)])


def section(findings: Findings) -> Section | None:
    effective = findings.ranked.effective
    if not findings.joint_impacts or not effective.any():
        return None
    kind = "effective configuration" if findings.ranked.has_bound else "contender"
    present = {name for name, members in findings.heuristics.items() if effective[members].any()}
    blocks: list[Block] = []
    if joint := [row for row in findings.joint_impacts if row.heuristic in present]:
        blocks += [
            Paragraph(f"For the whole study, {_among(effective, kind)}:"),
            _table(joint),
        ]
    lone = {
        name: list(rows) for name, rows in groupby(findings.lone_impacts, lambda it: it.heuristic)
    }
    leading = [name for name in leaders(findings) if name in lone]
    for heuristic in leading[:MOST_RIVALS]:
        members = findings.heuristics[heuristic]
        alone = findings.effective_alone[members]
        if present == {heuristic} and (alone == effective[members]).all():
            if len(findings.heuristics) > 1:
                blocks.append(Paragraph(f"For {heuristic} alone, the table is the same."))
        elif alone.any():
            opening = f"For {heuristic} as if it were alone, {_among(alone, kind)}:"
            blocks += [Paragraph(opening), _table(lone[heuristic])]
        else:
            blocks.append(Paragraph(f"Even alone, {heuristic} has no {kind}: none is reliable."))
    if rest := leading[MOST_RIVALS:]:
        blocks.append(Paragraph(f"For {listing(rest)}, see `impact_alone` in the JSON."))
    return Section("Impact ratios", [*blocks, Paragraph(_LEGEND)])


def _among(chosen: Bools, kind: str) -> str:
    return (
        f"in its only {kind}" if chosen.sum() == 1 else f"among its {counted(chosen.sum(), kind)}"
    )


def _table(impacts: list[Impact]) -> Table:
    rows: list[list[Entry]] = []
    shortened = False
    for _, group in groupby(impacts, lambda row: (row.heuristic, row.parameter)):
        values = sorted(group, key=lambda row: -row.times_present)
        shortened |= len(values) > MOST_LEVELS
        rows += [
            [
                row.heuristic,
                row.parameter,
                value_text(row.value),
                whole(row.times_present),
                fixed(row.impact_ratio, 3),
                Bar(row.impact_ratio),
                fixed(row.lift, 2),
                "" if position else p_value(row.p_value),
            ]
            for position, row in enumerate(values[:MOST_LEVELS])
        ]
    caption = f"Only the {MOST_LEVELS} commonest values of a parameter are shown." * shortened
    return Table(_COLUMNS, rows, caption, _TOP)
