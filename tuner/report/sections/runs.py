"""What was run, what it cost, and what went wrong."""

import numpy as np

from tuner.analysis.arrays import Bools, mean_by, sum_by
from tuner.analysis.attempts import solved
from tuner.core.words import counted, first_few
from tuner.report.document import Block, Code, Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.sections.rivals import problem_cells, problem_names, rival_names
from tuner.report.wording import column, whole

_MESSAGES, _MESSAGE_LINES, _TOP = 3, 12, 20


def notes_section(findings: Findings) -> Section | None:
    notes = findings.results.notes
    return Section("Notes", [Paragraph(note) for note in notes]) if notes else None


def section(findings: Findings) -> Section | None:
    if not findings.sample.cells:
        return None
    blocks: list[Block] = [Paragraph(_extent(findings) + _gaps(findings)), _outcomes(findings)]
    if findings.is_dynamic and "evaluations" in findings.measures:
        blocks.append(_evaluations(findings))
    return Section("Runs", blocks)


def failures_section(findings: Findings) -> Section | None:
    sample = findings.sample
    if sample.ok.all():
        return None
    failed = findings.ranked.failed
    worst = np.argsort(-failed, kind="stable")[: np.count_nonzero(failed)]
    counts = {"Runs": findings.ranked.runs}
    counts |= {name: sample.over_problems(sample.total(it)) for name, it in _endings(findings)}
    rows: list[list[Entry]] = [
        [findings.labels[it], *(whole(count[it]) for count in counts.values())]
        for it in worst.tolist()
    ]
    blocks: list[Block] = [Table(["Configuration", *counts], rows, top=5)]
    messages = sorted(findings.results.failures.items(), key=lambda item: -item[1])
    for message, times in messages[:_MESSAGES]:
        lines = message.strip().splitlines()
        if len(lines) > _MESSAGE_LINES:
            lines = [*lines[:3], "...", *lines[4 - _MESSAGE_LINES :]]
        blocks += [Paragraph(f"{counted(times, 'run')} ended with:"), Code("\n".join(lines))]
    if rest := messages[_MESSAGES:]:
        others = counted(sum(times for _, times in rest), "more run")
        blocks.append(Paragraph(f"{others} ended with other messages."))
    return Section("Failures", blocks)


def _endings(findings: Findings) -> list[tuple[str, Bools]]:
    """The runs that failed in each way."""
    status = findings.results.runs["status"]
    names = {"crashed": "Crashed", "timeout": "Timed out"}
    if (status == "memout").any():
        names["memout"] = "Out of memory"
    return [(name, (status == it).to_numpy()) for it, name in names.items()]


def _extent(findings: Findings) -> str:
    sample = findings.sample
    fewest, most = sample.runs.min(), sample.runs.max()
    each = counted(most, "run") if fewest == most else f"{fewest:,} to {most:,} runs"
    text = (
        f"{counted(sample.configurations, 'configuration')} on "
        f"{counted(len(sample.problems), 'problem')}{f', with {each} each' * (sample.cells > 1)}: "
        f"{counted(len(sample.ok), 'run')}"
    )
    if evaluations := np.nansum(sample.numbers["evaluations"]):
        text += f" and {counted(evaluations, 'evaluation')}"
    return text + " in all."


def _gaps(findings: Findings) -> str:
    sample = findings.sample
    missing = len(sample.problems) * sample.configurations - sample.cells
    if not missing:
        return ""
    names = (
        f"{findings.labels[it]} on {problem.label}"
        for number, problem in enumerate(sample.problems)
        for it in range(sample.configurations)
        if sample.find(number, it) is None
    )
    return f" There are no runs of {first_few(names, missing, most=3)}."


def _outcomes(findings: Findings) -> Table:
    sample = findings.sample
    heuristic = np.zeros(sample.configurations, np.int64)
    for number, members in enumerate(findings.heuristics.values()):
        heuristic[members] = number
    of_run, heuristics = heuristic[sample.configuration], len(findings.heuristics)
    tallies = {"Runs": np.ones(len(of_run), bool)}
    if findings.has("REL") and not findings.is_dynamic:
        tallies |= {"Reached target": solved(sample), "Missed it": sample.ok & ~solved(sample)}
    if not sample.ok.all():
        tallies |= _endings(findings)
    columns = {name: column(sum_by(of_run, mask, heuristics)) for name, mask in tallies.items()}
    if np.nansum(evaluations := sample.numbers["evaluations"]) > 0:
        columns["Mean evaluations"] = column(
            mean_by(of_run, evaluations, heuristics).value, digits=3
        )
    if np.nansum(seconds := sample.numbers["seconds"]) > 0:
        columns["Total seconds"] = column(
            sum_by(of_run, np.nan_to_num(seconds), heuristics), digits=2
        )
    rows = list(zip(findings.heuristics, *columns.values(), strict=True))
    return Table(["Heuristic", *columns], rows, top=_TOP)


def _evaluations(findings: Findings) -> Table:
    sample, problems = findings.sample, problem_names(findings)
    used = sample.mean(np.where(sample.ok, sample.numbers["evaluations"], np.nan)).value
    rows: list[list[Entry]] = [
        [problems[problem], *map(whole, np.where(cells < 0, np.nan, used[cells]))]
        for problem, cells in problem_cells(findings)
    ]
    return Table(["Problem", *rival_names(findings)], rows, "Mean evaluations of a run.", _TOP)
