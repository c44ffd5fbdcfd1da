"""Errors that users can act on. They are shown as a message, never as a traceback."""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class TunerError(Exception):
    """A bad spec, file or request. The message names the place, the value and the remedy."""


class RunError(Exception):
    """A run broke the engine's rules, for instance by returning NaN. It is stored as crashed."""


class Prompt(NamedTuple):
    """One thing to ask in a terminal. Each answer stands for an option and words of its value."""

    question: str
    answers: Mapping[str, tuple[str, list[str]]]
    subject: str = ""  # where one question is asked of several things


class Question(TunerError):
    """A file leaves something open. The message names the options that answer it."""

    def __init__(self, message: str, prompts: Sequence[Prompt] = ()) -> None:
        super().__init__(message)
        self.prompts = list(prompts)


def choose(
    option: str, given: str | None, choices: Sequence[str], cause: str, or_: str = ""
) -> str:
    """The choice that the option names, or else the only one. `cause` introduces the question."""
    if given is None and len(choices) > 1:
        shown = ", ".join(choices[:20]) + (", ..." if choices[20:] else "")
        prompt = Prompt(f"{cause}. Which?", {choice: (option, [choice]) for choice in choices})
        raise Question(f"{cause}: {shown}. Choose one with --{option}. {or_}".strip(), [prompt])
    if given is None or given in choices:
        return choices[0] if given is None else given
    if len(alike := [it for it in choices if it.casefold() == given.casefold()]) != 1:
        raise TunerError(f"There is no {option} '{given}'. {did_you_mean(given, choices)}")
    return alike[0]


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence offering the closest known name, or all of them if none is close."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(by_lower_case.values())}." if by_lower_case else ""
