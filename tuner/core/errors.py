"""Errors that users can act on. They are shown as a message, never as a traceback."""

import difflib
from collections.abc import Iterable


class TunerError(Exception):
    """A bad spec, file or request. The message names the place, the value and the remedy."""


class RunError(Exception):
    """A run broke the engine's rules, for instance by returning NaN. It is stored as crashed."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence offering the closest known name, or all of them if none is close."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else ""
