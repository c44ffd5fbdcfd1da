"""Gather all that is wrong with a spec, so that the user hears of it at once."""

import contextlib
import textwrap
from collections.abc import Iterator

from tuner.core.errors import TunerError
from tuner.study.toml import inline

_MOST_SHOWN = 40


def shown(value: object) -> str:
    """A value as the user wrote it, short enough for a message."""
    text = inline(value)
    return text if len(text) <= 70 else f"{text[:67]}..."


class Mistakes:
    def __init__(self) -> None:
        self._found: dict[tuple[str, str], None] = {}

    def add(self, place: str, message: str) -> None:
        self._found[place, message.rstrip()] = None

    @contextlib.contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Record an error that the block raises, and carry on after the block."""
        try:
            yield
        except TunerError as error:
            self.add(place, str(error))

    def within(self, place: str) -> bool:
        """Whether something there is wrong, in which case what follows from it is not judged."""
        return any(f"{found}.".startswith(f"{place}.") for found, _ in self._found)

    def explain(self, place: str, remark: str) -> None:
        """Add a remark to the first mistake there, if there is one."""
        for index, (found, message) in enumerate(items := list(self._found)):
            if f"{found}.".startswith(f"{place}."):
                items[index] = found, f"{message} {remark}"
                self._found = dict.fromkeys(items)
                return

    def refuse(self, source: str) -> None:
        lines = [f"{place}: {message}" for place, message in self._found]
        if len(lines) == 1:
            raise TunerError(f"{source}: {lines[0]}")
        if lines:
            items = [f"- {textwrap.indent(line, '  ').lstrip()}" for line in lines[:_MOST_SHOWN]]
            more = [f"... and {len(lines) - _MOST_SHOWN} more."] if lines[_MOST_SHOWN:] else []
            raise TunerError("\n".join([f"{source} has {len(lines)} mistakes:", *items, *more]))
