"""The sections of a report, in order. Each returns None where the data do not allow it."""

from collections.abc import Callable
from typing import NamedTuple

from tuner.report.document import Section
from tuner.report.findings import Findings
from tuner.report.sections import (
    anytime,
    comparison,
    control,
    dynamic,
    front,
    impact,
    interactions,
    overview,
    pairwise,
    problems,
    race,
    ranking,
    runs,
    verdict,
)


class Part(NamedTuple):
    build: Callable[[Findings], Section | None]
    figures: str | None = None  # the topic of the plots that follow it, where a format has plots


FULL = (
    Part(verdict.section),
    Part(runs.notes_section),
    Part(overview.section),
    Part(ranking.section, "ranking"),
    Part(front.section, "front"),
    Part(race.section),
    Part(problems.section),
    Part(control.section),
    Part(anytime.section, "anytime"),
    Part(impact.influence_section),
    Part(impact.section, "impact"),
    Part(interactions.section, "interactions"),
    Part(pairwise.section),
    Part(dynamic.section, "dynamic"),
    Part(dynamic.area_section),
    Part(comparison.section, "comparison"),
    Part(runs.section, "runs"),
    Part(runs.failures_section),
)

SHORT = (
    Part(verdict.short_section),
    Part(ranking.short_section),
    Part(front.section),
    Part(race.short_section),
    Part(runs.failures_section),
)

# What follows a refinement's own sections.
REFINED = (Part(runs.notes_section), Part(runs.failures_section))

# What precedes them, if its fresh runs are ranked by another score.
RANKED_ANEW = (Part(verdict.short_section), Part(ranking.section), Part(problems.section), *REFINED)
