"""Which value each configuration gives to each parameter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tuner.analysis.arrays import Ints
from tuner.core.results import Configuration, Value

MOST_LEVELS = 16
_MOST_NAMES = 400  # names have no order, so they are grouped only to bound the time of a test


@dataclass(frozen=True)
class ObservedParameter:
    """A parameter of one heuristic."""

    heuristic: str
    name: str
    values: Sequence[Value]  # numbers in ascending order, then the rest as first seen
    members: Ints  # the heuristic's configurations
    index: Ints  # for each member, its position in `values`; -1 where the parameter is inactive

    @property
    def varies(self) -> bool:
        return len(self.values) > 1

    @property
    def levels(self) -> Ints:
        """Like `index`, but very many values are grouped with their neighbours."""
        count, names = len(self.values), any(isinstance(value, str) for value in self.values)
        most = _MOST_NAMES if names else MOST_LEVELS
        if count <= most:
            return self.index
        return np.where(self.index < 0, -1, self.index * (most // 2) // count)


def heuristics_of(configurations: Sequence[Configuration]) -> dict[str, Ints]:
    """The configurations of each heuristic."""
    members: dict[str, list[int]] = {}
    for number, configuration in enumerate(configurations):
        members.setdefault(configuration.heuristic, []).append(number)
    return {heuristic: np.array(numbers) for heuristic, numbers in members.items()}


def parameters_of(configurations: Sequence[Configuration]) -> list[ObservedParameter]:
    parameters = []
    for heuristic, members in heuristics_of(configurations).items():
        settings = [configurations[member].params for member in members.tolist()]
        for name in dict.fromkeys(name for params in settings for name in params):
            keys = [_key(params[name]) if name in params else None for params in settings]
            distinct = sorted(filter(None, dict.fromkeys(keys)), key=_numbers_first)
            position = {key: number for number, key in enumerate(distinct)}
            index = np.array([-1 if key is None else position[key] for key in keys])
            values = [value for _, value in distinct]
            parameters.append(ObservedParameter(heuristic, name, values, members, index))
    return parameters


def _key(value: Value) -> tuple[bool, Value]:
    return isinstance(value, bool), value  # True equals 1, but is another setting


def _numbers_first(key: tuple[bool, Value]) -> tuple[bool, float]:
    value = key[1]
    return (True, 0) if isinstance(value, str) else (False, value)
