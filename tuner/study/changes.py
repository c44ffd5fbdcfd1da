"""Read how a problem changes: its `xor` table, or its `changes` and the environments they name."""

import itertools
import math
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tuner.core.environments import take_environment
from tuner.core.errors import RunError, TunerError, did_you_mean
from tuner.core.problem import Changes, Domain, Problem, Xor
from tuner.study.code.reference import Reference
from tuner.study.domain_and_stop import MAX_PROBLEMS
from tuner.study.mistakes import Mistakes
from tuner.study.model import Loadable
from tuner.study.problem_tables import ChangesTable, ClockTable, XorTable
from tuner.study.signature import Signature, Slot
from tuner.study.tables import unknown_key_hint, validate

PREVIEWED = 2  # environments that are made when a spec is read: the first, and one change


def read_schedules(
    kind: type[ClockTable], data: Mapping[str, Any], place: str, mistakes: Mistakes
) -> list[Xor | Changes]:
    """One schedule for each combination of the values that are listed."""
    choices = [
        each if isinstance(each, list) and each and name != "use" else [each]
        for name, each in data.items()
    ]
    for name in data.keys() - kind.model_fields.keys() if kind is ChangesTable else ():
        hint = unknown_key_hint(name, kind.model_fields)
        where = "A parameter of the environments goes in the problem's own table."
        mistakes.add(f"{place}.{name}", f"Unknown key. {hint} {where}")
        return []
    if math.prod(map(len, choices)) > MAX_PROBLEMS:
        mistakes.add(place, f"This has more than {MAX_PROBLEMS:,} combinations, the limit.")
        return []
    schedules = []
    for values in itertools.product(*choices):
        table = validate(kind, dict(zip(data, values, strict=True)), place, mistakes)
        with mistakes.at(place):
            if ("periods" in data) == ("changes" in data):
                raise TunerError("Give either `periods`, or `changes`, which is one fewer.")
            if isinstance(table, XorTable) and table.noise and "states" not in data:
                raise TunerError("`noise` disturbs the states of a cycle, so it needs `states`.")
        if mistakes.within(place):
            return []
        schedules.append(_schedule(table))
    return list(dict.fromkeys(schedules))


def _schedule(table: ClockTable) -> Xor | Changes:
    periods = table.periods or (table.changes or 0) + 1
    if isinstance(table, XorTable):
        return Xor(table.period, periods, table.severity, table.clock, table.states, table.noise)
    assert isinstance(table, ChangesTable)
    return Changes(table.period, periods, table.clock)


def require_binary(domain: Domain | None) -> None:
    if domain is None or domain.kind != "binary":
        what = f"its domain is {domain.kind}" if domain else "it has no domain"
        raise TunerError(
            f"`xor` flips bits, so it needs a binary problem, but {what}. "
            "An objective of your own can change on any domain, with `changes`."
        )


@dataclass(frozen=True, eq=False)
class LazyEnvironments:
    """The user's `environments` with its arguments. It loads in the process that calls it."""

    code: Loadable
    arguments: Mapping[str, Any]

    def __call__(self, rng: np.random.Generator) -> Iterable[Mapping[str, Any]]:
        environments: Iterable[Mapping[str, Any]] = self.code.load()(rng, **self.arguments)
        return environments


@dataclass(frozen=True)
class ChangingObjective:
    """A user's objective and environments. Each takes the table's parameters that it names."""

    objective: Signature
    environments: Signature
    reference: Reference  # of the environments

    @property
    def signature(self) -> Signature:
        """What the problem's table may set. A name that both take has no one default."""
        own, other = self.objective.slots, self.environments.slots
        both = {name: Slot(own[name].annotation) for name in own.keys() & other.keys()}
        return Signature(
            f"{self.objective.name}, with {self.environments.name},",
            {**own, **other, **both},
            self.objective.takes_any or self.environments.takes_any,
        )

    @property
    def supplied(self) -> set[str]:
        """The arguments that the table need not set: tuner or the environments supply them."""
        return {*self.objective.slots, "size"}

    def pose(self, problem: Problem, given: Mapping[str, Any], changes: Changes) -> Problem:
        """The problem with its environments, whose first few are tried out."""
        own, other = self.objective, self.environments
        offered = {"size": problem.domain.size} if "size" in other.slots else {}
        offered |= {name: each for name, each in given.items() if _takes(other, name, own)}
        environments = LazyEnvironments(self.reference.code, offered)
        count = min(PREVIEWED, changes.periods)
        preview = self._preview(environments, count)
        if preview != self._preview(environments, count):
            raise TunerError(
                f"{other.name} gave different environments from the same `rng`, so rivals would "
                "face different problems. Draw every random number from `rng`, and keep no state."
            )
        keywords, optimum = preview[0]
        arguments = {name: each for name, each in given.items() if _takes(own, name, other)}
        self._check_keywords(keywords, arguments.keys() - offered.keys(), {*given, *problem.wants})
        return replace(
            problem,
            changes=replace(changes, optimum_moves=optimum is not None),
            optimum=problem.optimum if optimum is None else None,
            environments=environments,
            arguments={**own.defaults, **arguments},
        )

    def _preview(self, environments: LazyEnvironments, count: int) -> list[Any]:
        name = self.environments.name
        try:
            made = environments(np.random.default_rng(0))
            if isinstance(made, Mapping) or not isinstance(made, Iterable):
                raise RunError("it has to `yield` a dict for each period")
            upcoming: Iterator[Any] = iter(made)
            # A generator may go on to change in place what it has yielded.
            return [_snapshot(*take_environment(upcoming, period)) for period in range(count)]
        except RunError as error:
            raise TunerError(f"{name}: {error}.") from None
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise TunerError(
                f"{name} failed in line {frame.lineno} of {frame.filename}: "
                f"{type(error).__name__}: {error}"
            ) from None

    def _check_keywords(self, yielded: Mapping[str, Any], fixed: set[str], given: set[str]) -> None:
        own, name = self.objective, self.environments.name
        for keyword in yielded:
            if keyword not in own.slots and not own.takes_any:
                hint = did_you_mean(str(keyword), own.slots) or "Add it to its def."
                raise TunerError(f"{name} yields '{keyword}', which {own.name} lacks. {hint}")
            if keyword in fixed:
                raise TunerError(f"`{keyword}` is set here, and {name} yields it too. Keep one.")
        for keyword, slot in own.slots.items():
            if slot.is_required and keyword not in yielded and keyword not in given:
                raise TunerError(
                    f"{own.name} needs `{keyword}`. Set it here, or have {name} yield it."
                )


def _takes(function: Signature, name: str, partner: Signature) -> bool:
    return name in function.slots or (function.takes_any and name not in partner.slots)


def _snapshot(keywords: dict[str, Any], optimum: float | None) -> tuple[Any, ...]:
    return {name: _numbers_in(value) for name, value in keywords.items()}, optimum


def _numbers_in(value: Any) -> bytes | None:
    """None for anything but numbers: two equal functions, say, need not look alike."""
    try:
        return np.asarray(value, np.float64).tobytes()
    except (TypeError, ValueError):
        return None
