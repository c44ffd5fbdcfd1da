"""The files of a problem: its instances, their blocks, and what is known of their optima."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PureWindowsPath  # the latter splits at both kinds of slash
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.results import Params
from tuner.core.text import error_at, read_text
from tuner.study.folder import MAX_FILES, Folder
from tuner.study.problem_tables import ProblemTable

_FILE_KEYS = ("file", "tour")
_TEXT_KEYS = ("instance_text", "instance_info")  # another tuner's runner gets these as they are


def is_file_value(name: str, value: object, table: ProblemTable, folder: Folder) -> bool:
    """Whether a value names a file: under `file`, from a `glob` or `list`, or if one exists."""
    if not isinstance(value, str) or name in _TEXT_KEYS:
        return False
    entry = table.parameters.get(name)
    if name in _FILE_KEYS or (isinstance(entry, dict) and {"glob", "list"} & entry.keys()):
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
    patterns, lists = ([*map(str, _values(entry.get(it, []), folder))] for it in ("glob", "list"))
    return [*_values(entry.get("values", []), folder), *lists, *files_of(patterns, lists, folder)]


def files_of(patterns: Iterable[str], lists: Iterable[str], folder: Folder) -> list[str]:
    """The files that patterns match and that lists name, spelt as a spec would."""
    matched = [name for pattern in patterns for name in folder.glob(pattern)]
    return matched + [name for each in lists for name in _listed(each, folder)]


def _listed(name: str, folder: Folder) -> list[str]:
    """A list has a path on each line, relative to itself. A line that starts with # is a remark."""
    lines = [line.strip() for line in read_text(folder.file(name)).split("\n")]
    paths = {at: line for at, line in enumerate(lines, 1) if line and not line.startswith("#")}
    if not 0 < len(paths) <= MAX_FILES:
        raise TunerError(f'"{name}" lists {len(paths):,} files. List from 1 to {MAX_FILES:,}.')
    beside, files = posixpath.dirname(folder.spelling(name)), []
    for number, line in paths.items():
        path = line.strip('"').replace("\\", "/")
        is_anchored = path.startswith("~") or PureWindowsPath(path).drive
        file = path if is_anchored else posixpath.join(beside, path)
        if not folder.has_file(file):
            raise error_at(
                name,
                number,
                f'There is no file "{path}" (looked for {folder.locate(file)}). '
                "Write one path on a line and nothing else, relative to the list.",
            )
        files.append(folder.spelling(file))
    return files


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
    """Refuse one optimum for several tours or knapsacks. Users' own instances may share one."""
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
