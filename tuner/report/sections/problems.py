"""The winner on each problem."""

import numpy as np

from tuner.analysis.by_problem import problem_winners
from tuner.report.document import Entry, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import UNDEFINED, column, number, whole

_TOP = 20


def section(findings: Findings) -> Section | None:
    sample = findings.sample
    if len(sample.started) < 2 or not sample.ok.any():
        return None
    value, se, _ = findings.measure.estimate(sample)
    repeated = bool(np.isfinite(se).any())
    titles = [findings.measure_name, *["s.e.", "As good"] * repeated]
    titles += ["Gap %"] * findings.shows_gap
    rows: list[list[Entry]] = []
    for problem, cell, contenders in problem_winners(findings.ranked):
        label = sample.problems[problem].label
        if cell is None:
            rows.append([label, "none is reliable", *[UNDEFINED] * len(titles)])
            continue
        score, error = column([value[cell], se[cell]], [se[cell]])
        entries = [score, *[error, whole(contenders - 1)] * repeated]
        if findings.shows_gap:
            entries.append(number(100 * findings.estimate("gap").value[cell], 3))
        rows.append([label, findings.labels[sample.cell_configuration[cell]], *entries])
    caption = "A tie goes to whichever ranks higher over all problems."
    caption += " As good: how many others cannot be told from the winner there." * repeated
    return Section(
        "Winners by problem", [Table(["Problem", "Winner", *titles], rows, caption, _TOP)]
    )
