"""Numbers that stand for "no result", such as -1 or a limit, and would mislead if they counted."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuner.core.arrays import Floats
from tuner.core.errors import Prompt, Question, TunerError
from tuner.core.problem import sign_of
from tuner.core.results import ProblemInfo
from tuner.core.rows import Codes
from tuner.core.words import counted
from tuner.formats.limits import at_limit, ends_at, piles, resolution
from tuner.formats.outcomes import OutcomeColumns, states_success
from tuner.formats.roles import Roles
from tuner.formats.vocabulary import AMOUNT, ANY_VALUE, EFFORT, INFINITE, SHORTFALL

_USUAL = re.compile(r"-\d|0|-99|-?(9{3,}|10{6,}|214748364[78])")  # the last is the largest int
_ROUND = re.compile(r"\d{1,2}0{2,}")  # as a limit on evaluations is
_GENERATIONS = 200  # with fewer, multiples of a population are round and tie by themselves
_CODES = 3  # more negative numbers are a scale, not codes for failures
_FAR = 3  # times the range of a problem's other values
_LARGE = 10  # smaller values may be errors or rates, which are often 0 or at their worst
_STEPS = 10  # a time or cost within so many steps of 0 may also be rounded to it
_TINY = 0.01  # of the median: values that come so near to 0 may also reach it


def sentinels_in(option: str | None) -> list[float]:
    """The numbers that `--failed` lists."""
    try:
        return [float(it) for it in _listed(option) if it != "none"]
    except ValueError:
        raise TunerError(f"--failed takes numbers such as -1, or none, not '{option}'.") from None


def _listed(option: str | None) -> list[str]:
    return [] if option is None else [it.strip().lower() for it in str(option).split(",")]


def is_listed(
    roles: Roles, problems: list[ProblemInfo], problem: Codes, listed: list[float], values: Floats
) -> NDArray[np.bool_]:
    """The values that `--failed` means: those it lists, and those beyond one that is a limit."""
    values = np.where(np.abs(values) <= INFINITE, values, np.nan)
    minimised = not roles.results or all(it.goal == "minimize" for it in problems)
    limits = [it for it in listed if minimised and it > 0 and (values < it).any()]
    if roles.quantity not in EFFORT:  # 9999 may be a sentinel among larger results
        limits = [
            it for it in limits if roles.quantity in ANY_VALUE and ends_at(np.nanmax(values), it)
        ]
    exact = np.isin(values, [it for it in listed if it not in limits])
    return exact | at_limit(values, problem, limits) if limits else exact


def ask_about_failures(
    roles: Roles, problems: list[ProblemInfo], columns: OutcomeColumns, failed: str | None
) -> None:
    """Ask about what `--failed` has left, since one sentinel may hide another. `none` ends it."""
    measure = "best" if roles.results else "evaluations"
    if "none" in _listed(failed) or measure not in columns:
        return
    runs = pd.DataFrame({name: columns[name] for name in ("problem", "configuration")})
    runs["value"] = columns[measure]
    runs["sign"] = np.array([sign_of(it.goal) for it in problems])[columns["problem"]]
    runs = runs[(columns["status"] == 0) & np.isfinite(columns[measure])]
    if runs.empty:
        return
    if roles.results:
        _ask_about_sentinels(roles, problems, runs, failed)
        may_be_capped = not states_success(columns) and (runs["sign"] > 0).all()
    else:
        may_be_capped = not roles["success"] + roles["status"] and columns["success"].all()
    if may_be_capped and not any(it > 0 for it in sentinels_in(failed)):
        _ask_about_limits(roles, runs, failed)


def _ask_about_sentinels(
    roles: Roles, problems: list[ProblemInfo], runs: pd.DataFrame, failed: str | None
) -> None:
    best = runs.iloc[(runs["value"] * runs["sign"]).argmin()]
    value, problem, name = best["value"], problems[int(best["problem"])], roles.quantity
    if value in (problem.optimum, problem.target) or (runs["value"] == value).all():
        return
    if value == 0 and SHORTFALL.search(name):
        return
    if best["sign"] > 0 and value < 0 and name in EFFORT:
        suspects, reason = _negatives(runs)[:_CODES], "a time or count cannot be negative"
    elif best["sign"] > 0 and _has_negative_codes(runs):
        suspects, reason = _negatives(runs), "no other value is negative"
    elif _is_far(runs, value) or (value == 0 and name in AMOUNT and _is_stray_zero(runs)):
        suspects, reason = [value], "every other value is far worse"
    else:
        return
    found = runs.index[runs["value"].isin(suspects)]
    question = (
        f"{roles.table.path}: does {' or '.join(map(_text, suspects))} stand for a run without a "
        f"result? That occurs {counted(len(found), 'time')}, as in "
        f"{roles.table.place(found[0] % len(roles.table))}, and {reason}."
    )
    raise _question(question, suspects, failed)


def _negatives(runs: pd.DataFrame) -> list[float]:
    return sorted(runs["value"][runs["value"] < 0].unique(), reverse=True)


def _has_negative_codes(runs: pd.DataFrame) -> bool:
    """Whether the only negative values are a few usual sentinels, beside others on a problem."""
    mixed = (runs["value"] < 0).groupby(runs["problem"]).nunique().max() > 1
    return bool(mixed) and len(codes := _negatives(runs)) <= _CODES and all(map(_is_usual, codes))


def _is_far(runs: pd.DataFrame, value: float) -> bool:
    """Whether the best value is a usual sentinel, and lies far from all others."""
    if not _is_usual(value):
        return False
    suspect = runs["value"] == value
    others = (runs["value"] - value).abs()[~suspect].groupby(runs["problem"])
    nearest = others.min()
    if nearest.min() < (abs(value) / 2 or _LARGE):
        return False
    far = (nearest > _FAR * (others.max() - nearest))[nearest.index.isin(runs["problem"][suspect])]
    return bool(far.mean() >= 0.5 or (value < 0 and runs["value"][~suspect].median() > _LARGE))


def _is_stray_zero(runs: pd.DataFrame) -> bool:
    """Whether 0 recurs, though those who have it come nowhere near it in their other runs."""
    zero = runs["value"] == 0
    runs = runs[~zero.groupby(runs["problem"]).transform("all")]  # there it is just the optimum
    zero = zero[runs.index]
    rest = runs["value"][~zero & runs["configuration"].isin(runs["configuration"][zero])]
    near = max(_STEPS * resolution(runs["value"].to_numpy()), _TINY * rest.median())
    return bool(zero.sum() > 1 and rest.min() > near)


def _ask_about_limits(roles: Roles, runs: pd.DataFrame, failed: str | None) -> None:
    values, is_effort = runs["value"].to_numpy(), roles.quantity in EFFORT
    if not (is_effort or (roles.quantity in ANY_VALUE and values.max() >= _LARGE)):
        return
    limits = piles(runs, by_problem=is_effort)
    if not roles.results:
        limits += [it for it in _round_ends(runs) if not any(ends_at(it, at) for at in limits)]
    if not (limits := sorted(limits)):
        return
    shown = " or ".join(map(_text, limits))
    if len(limits) == 1 and not ends_at(values.max(), limits[0]):
        limits.append(np.inf)  # other problems ran for longer, and the limit is not theirs
    count = at_limit(values, runs["problem"].to_numpy(), limits).sum()
    question = (
        f"{roles.table.path}: were the runs at {shown} stopped by a limit, without a result? "
        f"{count:,} end there or just above, and none on their problem took longer."
    )
    raise _question(question, limits, failed)


def _round_ends(runs: pd.DataFrame) -> list[float]:
    """Round numbers that several runs share as the largest on their problem."""
    values, by_problem = runs["value"], runs.groupby("problem")["value"]
    ends = values[(values == by_problem.transform("max")) & (values > by_problem.transform("min"))]
    ends = ends[ends.duplicated() & (ends >= _GENERATIONS * np.gcd.reduce(values.astype(np.int64)))]
    return [it for it in ends.unique() if _ROUND.fullmatch(_text(it))]


def _is_usual(value: float) -> bool:
    return bool(_USUAL.fullmatch(_text(value)))


def _text(value: float) -> str:
    return np.format_float_positional(value + 0.0, trim="-")  # the sum turns -0 into 0


def _question(question: str, numbers: list[float], failed: str | None) -> Question:
    yes, no = list(map(_text, numbers)), ["none"]
    answers = {"yes": ("failed", yes), "no, it is a result": ("failed", no)}
    if_so, if_not = (",".join(_listed(failed) + it) for it in (yes, no))
    remedy = f"If so, give --failed={if_so}. If it is a result, give --failed={if_not}."
    return Question(f"{question} {remedy}", [Prompt(question, answers)])
