"""Whether the name of a reported number says that less of it is better, or more."""

import re
from typing import Literal

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*")  # also of trainTime and CPUTime
_TIME = r"(run|wall|cpu|solve|elapsed|train|fit)?(times?|seconds)|secs?|ms|minutes|hours"
_COST = re.compile(
    rf"{_TIME}|elapsed|duration|latency|cpu|wall(clock)?|mem(ory)?|ram|rss|[kmg]i?b|bytes"
    r"|evaluations|f?evals|nfev?|iterations|n?iters?|costs?|err(ors?)?|loss|logloss|gap|regret"
    r"|r?mse|mae|mape|violations?|penalty|failures|makespan|tardiness"
)
_GAIN = re.compile(
    r"acc(uracy)?|f1|auc|auroc|precision|recall|r2|hv|hypervolume|profit|reward|throughput|speedup"
)
# What follows these only qualifies the quantity, as in accuracy_at_100_iterations.
_QUALIFIER = re.compile(r" (at|after|per|to|until|within) .*")
# These turn a cost into something else, as in neg_log_loss and evaluations_per_second.
_REVERSED = re.compile(
    r"\b(neg|negative|saved|savings?|reduction|improvement|closed|left|remaining|free|survival"
    r"|per (s|sec|second|minute|hour))\b"
)


def plainly_better(name: str) -> Literal["lower", "higher"] | None:
    """None where the name leaves it open. A cost decides: `accuracy_loss` is a loss."""
    text = " ".join(_WORD.findall(name)).lower()
    if _REVERSED.search(text):
        return None
    words = _QUALIFIER.sub("", text).split()
    if any(map(_COST.fullmatch, words)):
        return "lower"
    return "higher" if any(map(_GAIN.fullmatch, words)) else None
