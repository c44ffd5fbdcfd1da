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
        answers = {"yes": ("failed", [text]), "no, it is a result": ("failed", ["none"])}
        remedy = f"If so, give --failed={text}. If it is a result, give --failed=none."
        raise Question(f"{question} {remedy}", [Prompt(question, answers)])
