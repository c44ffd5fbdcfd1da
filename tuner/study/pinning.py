"""A heuristic's table of a spec, with one setting in place of its ranges and choices."""

from collections.abc import Mapping
from typing import Any

from tuner.core.results import Params
from tuner.study.command import placeholders
from tuner.study.programs import word_groups
from tuner.study.tables import HeuristicTable

_OF_THE_SPACE = ("params", "cases", "exclude")


def pinned(table: Mapping[str, Any], params: Params) -> dict[str, Any]:
    """The table that makes the same runs as `table` does with these `params`, and no others."""
    own_keys = HeuristicTable.model_fields.keys()
    kept = {key: it for key, it in table.items() if key in own_keys and key not in _OF_THE_SPACE}
    plain = table.keys() - own_keys
    if "command" in table:
        # A spec may have neither a placeholder without a value nor a value without a placeholder.
        cases = table.get("cases", [])
        in_cases = [name for it in (cases if isinstance(cases, list) else [cases]) for name in it]
        inactive = {*plain, *table.get("params", {}), *in_cases} - params.keys()
        groups = word_groups(table["command"])
        active = [it for it in groups if inactive.isdisjoint(placeholders(" ".join(it)))]
        if active != groups:
            kept["command"] = [it[0] if len(it) == 1 else list(it) for it in active]
        used = {name for it in active for name in placeholders(" ".join(it))}
        params = {name: value for name, value in params.items() if name in used}
    kept |= {name: value for name, value in params.items() if name in plain}
    others = {name: value for name, value in params.items() if name not in plain}
    return kept | ({"params": others} if others else {})
