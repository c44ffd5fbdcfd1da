"""The winner on each problem."""

import numpy as np

from tuner.report.document import Entry, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import UNDEFINED, column, whole

_TOP = 20


def section(findings: Findings) -> Section | None:
    sample = findings.sample
    if len(sample.started) < 2 or not sample.ok.any():
        return None
    value, se, _ = findings.measure.estimate(sample)
    rows: list[list[Entry]] = []
    for problem, cell, contenders in findings.ranked.problem_winners():
        label = sample.problems[problem].label
        if cell is None:
            rows.append([label, "none is reliable", UNDEFINED, UNDEFINED, whole(0)])
        else:
            winner = findings.labels[sample.cell_configuration[cell]]
            rows.append(
                [label, winner, *column([value[cell], se[cell]], [se[cell]]), whole(contenders)]
            )
    columns = ["Problem", "Winner", findings.measure_name, "s.e.", "Contenders"]
    shown = len(columns) if np.isfinite(se).any() else 3
    caption = "A tie goes to whichever ranks higher over all problems."
    table = Table(columns[:shown], [row[:shown] for row in rows], caption, _TOP)
    return Section("Winners by problem", [table])
