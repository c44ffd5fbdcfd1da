"""The few configurations that tables and sentences compare one with another."""

import re
from itertools import takewhile

import numpy as np

from tuner.analysis.arrays import Ints
from tuner.report.findings import Findings

MOST_RIVALS = 8
_ROOM_FOR_NAMES, _LONGEST_KEPT = 36, 7  # characters


def rivals(findings: Findings) -> list[int]:
    """All configurations if they are few, otherwise the best of each heuristic; best first."""
    order: list[int] = findings.ranked.tried.tolist()
    if len(order) <= MOST_RIVALS:
        return order
    if len(findings.heuristics) == 1:
        return order[:5]
    return list(leaders(findings).values())[:MOST_RIVALS]


def picked_from(findings: Findings) -> int:
    """Of how many configurations, at most, a rival was picked for being among the best."""
    if len(findings.ranked.tried) <= MOST_RIVALS:
        return 1
    sizes = [len(members) for members in findings.heuristics.values()]
    return max(sizes) if len(sizes) <= MOST_RIVALS else sum(sizes)


def leaders(findings: Findings) -> dict[str, int]:
    """The best configuration of each heuristic that has runs, best first."""
    best: dict[str, int] = {}
    for configuration in findings.ranked.tried.tolist():
        best.setdefault(findings.results.configurations[configuration].heuristic, configuration)
    return best


def problem_cells(findings: Findings) -> list[tuple[int, Ints]]:
    """Each problem that has runs, with the rivals' cells on it; -1 where one has none."""
    sample = findings.sample
    return list(zip(sample.started.tolist(), sample.cell_table[:, rivals(findings)], strict=True))


def problem_names(findings: Findings) -> list[str]:
    """The problems' labels without the words that all of them start with."""
    words = [problem.label.split(" ") for problem in findings.results.problems]
    positions = zip(*(label[:-1] for label in words), strict=False)
    shared = len(list(takewhile(lambda here: len(set(here)) == 1 < len(here), positions)))
    return [" ".join(label[shared:]) for label in words]


def rival_names(findings: Findings) -> list[str]:
    """Names short enough to head columns: 'ga', 'RI', or a place in the ranking such as '#3'."""
    chosen = rivals(findings)
    names = [findings.results.configurations[it].heuristic for it in chosen]
    if sum(map(len, names)) > _ROOM_FOR_NAMES:
        names = [_abbreviate(name) for name in names]
    place = np.argsort(findings.ranked.order) + 1
    return [
        name if names.count(name) == 1 else f"#{place[it]}"
        for name, it in zip(names, chosen, strict=True)
    ]


def _abbreviate(name: str) -> str:
    if len(name) <= _LONGEST_KEPT:
        return name
    words = re.findall(r"[^\W_]+", name)
    return "".join(word[0] for word in words).upper() if len(words) > 1 else f"{name[:5]}."


def rivals_note(findings: Findings) -> str:
    """Says whom the short names stand for, and how the rivals were chosen."""
    pairs = zip(rival_names(findings), rivals(findings), strict=True)
    labels, configurations = findings.labels, findings.results.configurations
    key = [
        f"{name} = " * (name != configurations[it].heuristic) + labels.in_prose(it)
        for name, it in pairs
        if name != labels[it]
    ]
    text = f": {'; '.join(key)}." if key else "."
    if len(findings.ranked.tried) <= MOST_RIVALS:
        return f" Names{text}" * bool(key)
    if len(findings.heuristics) > MOST_RIVALS:
        return f" Shown is the best of each of the {MOST_RIVALS} leading heuristics{text}"
    if len(findings.heuristics) == 1:
        return f" Shown are the first five of the ranking{text}"
    return f" Each heuristic is shown by its best configuration by {findings.measure_name}{text}"
