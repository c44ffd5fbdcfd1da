"""Whether two runs with one seed gave the same result. Timings never do, and do not count."""

import re

from tuner.core.outcome import Outcome

# What solvers call the numbers that measure the machine rather than the search.
_MEASURED = re.compile(
    r"time|sec|elapsed|duration|wall|cpu|clock|speed|memory|rss|(^|[\W_])(t|s|ms|us|ns|mem)$", re.I
)
_CORE = ("status", "success", "evaluations", "best")
SHARE_OF_A_TIMING = 0.2  # a number between this much of the run's seconds and all of them is one


def differences(first: Outcome, second: Outcome) -> set[str]:
    """The names of the results that differ."""
    ours, theirs = results_of(first), results_of(second)
    return {
        name
        for name in ours.keys() | theirs.keys()
        if ours.get(name) != theirs.get(name)
        and not (_is_timing(ours.get(name), first) and _is_timing(theirs.get(name), second))
    }


def same_result(first: Outcome, second: Outcome) -> bool:
    """Whether two outcomes agree.

    Further numbers count only if there is nothing else, since any may be a timing.
    """
    differing = differences(first, second)
    has_core = first.evaluations is not None or first.best is not None
    return not (differing & {*_CORE} if has_core else differing)


def results_of(outcome: Outcome) -> dict[str, object]:
    numbers = {name: getattr(outcome, name) for name in _CORE[1:]}
    numbers |= {k: v for k, v in (outcome.extras or {}).items() if not _MEASURED.search(k)}
    # NaN is like no number, and a store holds it as none.
    known = {name: it for name, it in numbers.items() if it is not None and it == it}
    return {"status": outcome.status, **known}


def _is_timing(value: object, outcome: Outcome) -> bool:
    if not isinstance(value, float) or value.is_integer():
        return False
    return SHARE_OF_A_TIMING * outcome.seconds <= value <= outcome.seconds
