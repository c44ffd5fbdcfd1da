"""Numbers such as -1 that programs write for "no result", and that would win if they counted."""

import re

import numpy as np
import pandas as pd

from tuner.core.errors import Prompt, Question, TunerError
from tuner.core.problem import sign_of
from tuner.core.results import ProblemInfo
from tuner.core.words import counted
from tuner.formats.outcomes import OutcomeColumns
from tuner.formats.roles import Roles

_USUAL = re.compile(r"-1|-?0|-99|-?(9{3,}|10{6,}|214748364[78])")  # the last is the largest int
_ROUND = re.compile(r"\d{1,2}0{2,}")  # as a limit on evaluations is
_FAR = 3  # times the range of a problem's other values
_LARGE = 10  # beside smaller values, 0 is an ordinary error or gap


def sentinels_in(option: str | None) -> list[float]:
    """The numbers that `--failed` lists."""
    try:
        return [float(it) for it in str(option).split(",") if it.strip().lower() != "none"]
    except ValueError:
        raise TunerError(f"--failed takes numbers such as -1, or none, not '{option}'.") from None


def ask_about_sentinel(roles: Roles, problems: list[ProblemInfo], columns: OutcomeColumns) -> None:
    """Ask if the table's best value is a usual sentinel, and lies far from all others."""
    counts = (columns["status"] == 0) & np.isfinite(columns["best"])
    if not counts.any():
        return
    problem, values = columns["problem"][counts], columns["best"][counts]
    losses = values * np.array([sign_of(it.goal) for it in problems])[problem]
    best = losses.argmin()
    value, suspect = values[best], losses == losses[best]
    text = np.format_float_positional(value, trim="-")
    if not _USUAL.fullmatch(text) or suspect.all():
        return
    if value in (problems[problem[best]].optimum, problems[problem[best]].target):
        return
    others = pd.Series(losses[~suspect] - losses[best]).groupby(problem[~suspect])
    nearest = others.min()
    if nearest.min() < (abs(value) / 2 or _LARGE):
        return
    is_far = (nearest > _FAR * (others.max() - nearest))[nearest.index.isin(problem[suspect])]
    # No scatter explains the only negative value among large positive ones.
    if is_far.mean() >= 0.5 or (value < 0 and np.median(values[~suspect]) > _LARGE):
        place = roles.table.place(np.flatnonzero(counts)[best] % len(roles.table))
        question = (
            f"{roles.table.path}: does {text} stand for a run without a result? It occurs "
            f"{counted(suspect.sum(), 'time')}, as in {place}, and is far better than "
            "every other value."
        )
        raise _question(question, [text])


def ask_about_limit(roles: Roles, columns: OutcomeColumns) -> None:
    """Ask if, with only evaluations to go by, several runs end at a round and largest number."""
    costs = pd.Series(columns["evaluations"])
    by_problem = costs.groupby(columns["problem"])
    largest = costs[(costs == by_problem.transform("max")) & (costs > by_problem.transform("min"))]
    counts = largest.value_counts()
    repeated = (f"{cost:.0f}" for cost in sorted(counts.index[counts > 1]))
    if costs.notna().all() and (limits := [*filter(_ROUND.fullmatch, repeated)]):
        question = (
            f"{roles.table.path}: did the runs with {' or '.join(limits)} evaluations miss their "
            "target? None on their problem took more, and no column says which runs succeeded."
        )
        raise _question(question, limits)


def _question(question: str, numbers: list[str]) -> Question:
    listed = ",".join(numbers)
    answers = {"yes": ("failed", [listed]), "no, it is a result": ("failed", ["none"])}
    remedy = f"If so, give --failed={listed}. If it is a result, give --failed=none."
    return Question(f"{question} {remedy}", [Prompt(question, answers)])
