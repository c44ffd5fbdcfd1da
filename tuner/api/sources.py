"""`tuner.load`: results from a spec's store, a store, a table or an IOHprofiler folder."""

import math
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, get_args

from tuner.api import places
from tuner.api.places import StrPath
from tuner.api.report import Report
from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import MAX_TARGETS, Average, ReportSettings, Results
from tuner.execution.progress import say
from tuner.execution.store import read_results
from tuner.formats.options import TableOptions
from tuner.formats.tools import is_optuna_database, tables_in

_SEARCHES = ("grid", "refine", "each")
_AVERAGES = get_args(Average)
_SCORING = ("rank_by", "budget", "cost", "overall", "penalty")  # the settings that make the score


def load(
    source: StrPath | None = None,
    *,
    store: StrPath | None = None,
    search: str | None = None,
    rank_by: str | Sequence[str] | None = None,
    budget: int | None = None,
    cost: str | None = None,
    overall: str | None = None,
    penalty: float | None = None,
    targets: Sequence[float] | None = None,
    control: str | None = None,
    paired: bool | None = None,
    **table: Any,
) -> Report:
    """Open results without running anything. The arguments are the options of `tuner report`."""
    if search not in (None, *_SEARCHES) and not str(search).startswith("each:"):
        raise TunerError(f"There is no search '{search}'. {did_you_mean(str(search), _SEARCHES)}")
    if budget is not None and budget < 1:
        raise TunerError(f"The budget is {budget}, but must be at least 1 evaluation.")
    if overall not in (None, *_AVERAGES):
        raise TunerError(
            f"There is no overall '{overall}'. {did_you_mean(str(overall), _AVERAGES)}"
        )
    if penalty is not None and not 1 <= penalty <= 1e6:
        raise TunerError(f"The penalty is {penalty:g}, but must be from 1 to a million.")
    chosen = _ranking(rank_by) | _given(
        {"budget": budget, "cost": cost, "overall": overall, "penalty": penalty}
        | {"targets": _targets(targets), "control": control, "paired": paired}
    )
    options = _table_options(table)
    path = Path(source or store or _newest())
    if not path.exists():
        raise TunerError(f"There is no file or folder {path}.")
    if places.is_spec(path) or (places.is_store(path) and not is_optuna_database(path)):
        _refuse({**table, "target": None}, path, "the spec says how to read its runs")
        spec = path if places.is_spec(path) else None
        origin = places.store_of(spec, store) if spec else path
        results = _of_spec(spec, origin, search) if spec else read_results(path, search)
    else:
        _refuse({"store": store, "search": search}, path, "it is neither a spec nor a store")
        origin, results = None, _from_elsewhere(path, options, table)
    results = _judged_by(replace(results.settings, **chosen), results)
    if origin and options.target is not None:
        from tuner.analysis.retarget import with_target

        results = with_target(results, options.target)
    return Report(results, origin, source=path)


def _ranking(rank_by: str | Sequence[str] | None) -> dict[str, Any]:
    if rank_by is None:
        return {}
    names = [it.strip() for it in rank_by.split(",")] if isinstance(rank_by, str) else [*rank_by]
    if not (1 <= len(names) <= 2 and all(names) and len(set(names)) == len(names)):
        raise TunerError(f"Cannot rank by {rank_by!r}. Name one measure, or two: best,seconds.")
    return {"rank_by": names[0], "against": names[1] if names[1:] else None}


def _targets(targets: Sequence[float] | None) -> tuple[float, ...] | None:
    if targets is None:
        return None
    if len(targets) > MAX_TARGETS:
        raise TunerError(f"There are {len(targets):,} targets; the limit is {MAX_TARGETS}.")
    for target in (it for it in targets if not 0 <= it < math.inf):
        raise TunerError(f"Targets are distances from the optimum, so none can be {target:g}.")
    return tuple(map(float, targets))


def _newest() -> Path:
    """The newest store, or its spec if that lies beside it, so that its [report] applies."""
    store = places.newest_store()
    say(f"Reading {store}, the newest store here.")
    return spec if (spec := places.spec_of(store)).is_file() else store


def _of_spec(spec: Path, store: Path, search: str | None) -> Results:
    from tuner.study.spec import read_outline

    outline = read_outline(spec)
    if not store.exists():
        command = "merge" if places.shards_of(store) else "grid"
        raise TunerError(f"{spec} has no store {store} yet. Run `tuner {command} {spec}` first.")
    results = read_results(store, search, outline.fingerprints, folder=spec.absolute().parent)
    return _judged_by(outline.report, results)


def _judged_by(settings: ReportSettings, results: Results) -> Results:
    changed = any(getattr(settings, it) != getattr(results.settings, it) for it in _SCORING)
    changed |= settings.ranks_by("anytime") and settings.targets != results.settings.targets
    return replace(results, settings=settings, ranked_anew=results.ranked_anew or changed)


def _from_elsewhere(path: Path, options: TableOptions, table: dict[str, Any]) -> Results:
    if path.is_dir() and (any(path.rglob("IOHprofiler*.json")) or not tables_in(path)):
        from tuner.formats.ioh import read_ioh

        results = read_ioh(path, options.target)
        _refuse({**table, "target": None}, path, "it is a folder of IOHprofiler logs, not a table")
        return results
    from tuner.formats import tables

    return tables.read_results(path, options)


def _table_options(table: dict[str, Any]) -> TableOptions:
    known = [field.name for field in fields(TableOptions)]
    for name in table.keys() - known:
        raise TunerError(f"There is no option '{name}'. {did_you_mean(name, known)}")
    return TableOptions(**_given(table))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(options: dict[str, Any], path: Path, reason: str) -> None:
    for name, value in _given(options).items():
        option = f"--{value if name == 'goal' else name}"
        raise TunerError(f"{option} does not apply to {path}: {reason}. Leave it out.")
