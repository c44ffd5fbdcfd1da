"""The files of a problem: its instances, their blocks, and what is known of their optima."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath  # the latter splits at both kinds of slash
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.results import Params
from tuner.study.folder import Folder
from tuner.study.problem_tables import ProblemTable

_FILE_KEYS = ("file", "tour")


def is_file_value(name: str, value: object, table: ProblemTable, folder: Folder) -> bool:
    """Under `file` or from a `glob`; other text if it looks like a path and the file exists."""
    if not isinstance(value, str):
        return False
    entry = table.parameters.get(name)
    if name in _FILE_KEYS or (isinstance(entry, dict) and "glob" in entry):
        return True
    return ("." in value or "/" in value) and folder.has_file(value)


def named_files(table: ProblemTable, folder: Folder) -> Iterator[Path]:
    """Every file that the table names, without expanding it."""
    entries = [table.parameters, *table.cases, {"optimum": table.optimum}]
    for name, entry in (item for each in entries for item in each.items()):
        for value in _values(entry, folder):
            if is_file_value(name, value, table, folder):
                yield folder.file(value)


def _values(entry: Any, folder: Folder) -> list[Any]:
    if isinstance(entry, list):
        return entry
    if not isinstance(entry, dict):
        return [entry]
    globbed = [folder.glob(str(pattern)) for pattern in _values(entry.get("glob", []), folder)]
    return [*_values(entry.get("values", []), folder), *(name for each in globbed for name in each)]


def stem_of(file: str) -> str:
    return PureWindowsPath(file).stem.removesuffix(".opt")


def with_blocks(params: Params, folder: Folder) -> list[Params]:
    """A knapsack file that holds many instances stands for all of them, unless `block` picks."""
    from tuner_problems.readers.knapsack import list_blocks

    if "file" not in params or "block" in params:
        return [params]
    blocks = list_blocks(folder.file(str(params["file"])))
    return [{**params, "block": block} for block in blocks] or [params]


def _is_tour(optimum: object) -> bool:
    return isinstance(optimum, str) and optimum.lower().endswith(".tour")


def check_one_optimum_each(table: ProblemTable, points: list[Params], is_builtin: bool) -> None:
    """Users' own instances may well share an optimum, such as 0. Tours and knapsacks do not."""
    instances = {(point.get("file"), point.get("block")) for point in points}
    single = isinstance(table.optimum, float) or isinstance(table.parameters.get("tour"), str)
    if len(instances) > 1 and (_is_tour(table.optimum) or (single and is_builtin)):
        raise TunerError(
            f"One optimum cannot hold for {len(instances)} instances. Name a table of best-known "
            'values, as in optimum = "optima.csv", or tours, as in tour = { glob = "*.opt.tour" }.'
        )


class Optima:
    """What a problem's table says of its instances' best values."""

    def __init__(self, table: ProblemTable, tours: list[str], folder: Folder) -> None:
        from tuner.formats.best_known import read_best_known

        self._given, self._folder = table.optimum, folder
        self._tours = tours  # each goes with the instance of the same name
        self._only_tour = self._best_known = None
        if _is_tour(self._given):
            self._only_tour, self._given = str(self._given), None
        elif isinstance(self._given, str):
            self._best_known = read_best_known(folder.file(self._given))

    def tour(self, params: Params) -> Path | None:
        file = str(params.get("file", ""))
        named = [tour for tour in self._tours if stem_of(tour).lower() == stem_of(file).lower()]
        nearest = min(named, key=lambda tour: Path(tour).parent != Path(file).parent, default=None)
        tour = nearest or self._only_tour
        return self._folder.file(tour) if tour else None

    def value(self, params: Params, label: str) -> float | None:
        if not isinstance(self._given, str | Mapping):
            return self._given
        names = [str(params[key]) for key in ("block", "file") if isinstance(params.get(key), str)]
        names += [*(each for each in params.values() if isinstance(each, str)), label]
        if self._best_known:
            paths = [
                self._folder.locate(each) if self._folder.has_file(each) else each for each in names
            ]
            found = self._best_known.lookup(*paths)
        else:
            given = self._given if isinstance(self._given, Mapping) else {}
            spellings = [
                form for each in names for form in (each, PureWindowsPath(each).name, stem_of(each))
            ]
            found = next((given[each] for each in spellings if each in given), None)
        if found is None:
            raise TunerError(f"`optimum` has no value for {names[0]}. Add one, or leave it out.")
        return found
