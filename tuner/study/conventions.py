"""How irace and SMAC call a program, and what it answers: a command's `convention`."""

import json
import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from tuner.core.errors import RunError
from tuner.study.keys import canonical, digest, normal

RESULT_LINE = re.compile(
    r"^[ \t]*(?:Final )?Result (?:for|of) [\w ]+:[ \t]*(.*,.*|\{.*)", re.M | re.I
)
_SOLVED = ("SAT", "UNSAT", "SUCCESS", "SATISFIABLE", "UNSATISFIABLE")
_UNSOLVED = ("TIMEOUT", "MEMOUT")


@dataclass(frozen=True)
class Convention:
    name: Literal["irace", "smac"]
    folder: str = "."  # where the program runs, relative to the spec
    bound_digits: int | None = None  # `{max_seconds}` is rounded up to these
    retries: int = 0  # further calls of a runner that fails

    def bound(self, seconds: float) -> float:
        if self.bound_digits is None:
            return seconds
        scale: int = 10**self.bound_digits
        return max(math.ceil(normal(seconds * scale)), 1) / scale

    def spelt(self, name: str, value: object) -> str:
        if name == "file" and self.name == "irace":
            return shlex.quote(str(value))
        return plain_decimal(value) if isinstance(value, float) else str(value)

    def words(self, words: list[str]) -> list[str]:
        """The arguments as the runner gets them. irace lets a shell split its values into words."""
        if self.name != "irace":
            return words
        try:
            return [words[0], *shlex.split(" ".join(words[1:]))]
        except ValueError as error:
            raise RunError(f"Cannot split {' '.join(words)!r} into words: {error}.") from None

    def report(self, output: str, result_line: str | None, bound: float | None) -> dict[str, Any]:
        """A run's numbers. With a `bound`, the time that it takes is what is minimised."""
        if result_line is not None:
            return _wrapper_report(result_line, bound)
        if self.name == "irace":
            return _runner_report(output, bound)
        raise RunError(
            "The output has no line such as "
            '"Result of this algorithm run: SUCCESS, runtime, runlength, quality, seed".'
        )


def plain_decimal(number: float) -> str:
    """The number without an exponent, which many solvers and shell scripts cannot read."""
    return f"{Decimal(repr(normal(number))):f}"


def configuration_id(params: Mapping[str, object]) -> int:
    """An id for the runner: positive, of 31 bits, and the same in every process."""
    return int(digest(canonical(params)), 16) % (2**31 - 1) + 1


def _runner_report(output: str, bound: float | None) -> dict[str, Any]:
    words = output.split(maxsplit=2)
    if words[2:]:
        words = output.rstrip().rpartition("\n")[2].split()
    try:
        cost, time = (float(words[0]), None) if len(words) == 1 else map(float, words)
    except ValueError:
        raise RunError("The runner has to print its cost, or its cost and its time.") from None
    assert cost is not None
    if math.isinf(cost):  # irace's way to reject a configuration, whatever the sign
        cost = math.inf
    if bound is None:
        return {"best": cost, "seconds": time}
    if not cost >= 0:
        raise RunError(f"With capping the cost is a time, and cannot be {cost}. Set capping = 0.")
    success = max(cost, time or 0) < bound
    return {"success": success, "seconds": cost if success else min(time or cost, bound)}


def _wrapper_report(line: str, bound: float | None) -> dict[str, Any]:
    try:
        if line.startswith("{"):
            fields = json.loads(line)
            status, time, cost = fields["status"], fields.get("runtime"), fields.get("cost")
        else:
            status, time, _, cost, *_ = line.split(",")
        status, time = status.strip().upper(), None if time is None else float(time)
        cost = None if cost is None or bound else float(cost)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise RunError(
            f"The result {line!r:.200} is not: status, runtime, runlength, quality, seed."
        ) from None
    if status not in _SOLVED + _UNSOLVED:
        raise RunError(f"The wrapper reports the status {status:.40}.")
    if time is not None and time < 0:  # not measured
        time = None
    if bound is None:
        if cost is None:
            raise RunError("The result has no cost.")
        return {"best": cost, "seconds": time}
    success = status in _SOLVED and (time or 0) < bound
    return {"success": success, "seconds": time and min(time, bound)}
