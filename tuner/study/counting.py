"""How many settings a space has before exclusions, found without listing them."""

import graphlib
import math
from collections.abc import Iterator

from tuner.core.errors import TunerError
from tuner.core.results import Params
from tuner.study.constraints import Constraints, Parameter
from tuner.study.keys import canonical

MAX_BRANCHES = 20_000
SEARCH_BRANCHES = 100  # a search can do with an upper bound, so it does not try for long
SEARCH_VALUES = 1000  # a search treats a range with more as endless


def grid_size(space: Constraints) -> int:
    if (count := _count(space, False, MAX_BRANCHES)) is None:
        raise TunerError(
            f"{space.place}: the parameters that conditions tie together have more than "
            f"{MAX_BRANCHES:,} combinations, the limit for a grid. Use fewer, or `tuner refine`."
        )
    return count


def search_size(space: Constraints) -> float:
    if any(each.range and each.range.size > SEARCH_VALUES + 1 for each in space.parameters):
        return math.inf
    sizes = [float(each.count(searched=True)) for each in space.parameters]
    bound = len(space.cases) * math.prod(sizes)
    count = _count(space, True, SEARCH_BRANCHES) if space.needed and bound < math.inf else None
    return bound if count is None else count


def _count(space: Constraints, searched: bool, most_branches: int) -> int | None:
    """Partial settings are merged as soon as nothing that follows can tell them apart."""
    order = list(_depth_first(space))
    last_needed = {name: at for at, each in enumerate(order) for name in each.needs}
    total = 0
    for case in space.cases:
        branches: list[tuple[Params, int]] = [(case, 1)]
        for index, parameter in enumerate(order):
            name, size = parameter.name, int(parameter.count(searched))
            if name in last_needed and size > 10 * MAX_BRANCHES:
                return None
            merged: dict[str, tuple[Params, int]] = {}
            for params, count in branches:
                extended = [params]
                if space.is_active(parameter, params):
                    if name in last_needed:
                        options = parameter.options(space.seen(params), searched)
                        extended = [{**params, name: value} for value in options]
                    elif parameter.bounds and size <= SEARCH_VALUES:
                        count *= len([*parameter.options(space.seen(params), searched)])
                    else:
                        count *= size
                for each in extended:
                    kept = {k: v for k, v in each.items() if k in case or last_needed[k] > index}
                    key = canonical(kept)
                    merged[key] = kept, count + merged.get(key, (kept, 0))[1]
                if len(merged) > most_branches:
                    return None
            branches = list(merged.values())
        total += sum(count for _, count in branches)
    return total


def _depth_first(space: Constraints) -> Iterator[Parameter]:
    """Each soon after those that it needs, so that few have to be remembered at a time."""
    parameters = {each.name: each for each in space.parameters}
    sorter = graphlib.TopologicalSorter({name: it.needs for name, it in parameters.items()})
    sorter.prepare()
    ready: list[str] = []
    while ready := ready + list(sorter.get_ready())[::-1]:
        sorter.done(name := ready.pop())
        if name in parameters:
            yield parameters[name]
