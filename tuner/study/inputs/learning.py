"""Learning a study's inputs: from its cells before they run, and from what workers see."""

import glob
import re
import time
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from tuner.core.outcome import Use
from tuner.study.code.importer import sources_of
from tuner.study.command import PLACEHOLDER, placeholders
from tuner.study.folder import MAX_FILES, files_among
from tuner.study.inputs.files import drop_if_stale, name_of, path_of
from tuner.study.inputs.named import Finder, is_program
from tuner.study.inputs.owners import Owner, code_of, inputs_among
from tuner.study.inputs.versions import UNSURE, File, Version, looked_at
from tuner.study.model import Cell, Heuristic, Study

MAX_OUTPUTS = 1000  # a version remembers so many, in case runs also read them

_UNREAD = File(UNSURE, UNSURE)


class Inputs:
    """Learns which files a study's runs use, and adds them to the versions in `study.inputs`."""

    def __init__(self, study: Study) -> None:
        self.versions: list[Version] = list(dict.fromkeys(study.inputs.values()))
        self._study, self._folder = study, study.folder
        self._heuristics = {it.label: it for it in study.heuristics}
        self._problems = {it.label: it for it in study.problems}
        self.began = time.time_ns()
        self._met: set[object] = set()
        self.on_lines: set[str] = set()  # the bare names of inputs that are on a command line
        self._finders: dict[Heuristic, Finder] = {}

    def expect(self, cell: Cell) -> None:
        """Add the files that the cell's parameters and command name."""
        heuristic = cell.heuristic
        if heuristic not in self._study.inputs or not (news := _traits(cell) - self._met):
            return
        self._met |= news
        words, on_line = _words(cell), bare_names(cell)
        if is_first := heuristic not in self._finders:
            self._finders[heuristic] = Finder(self._folder)
            words += [
                str(path) for path in heuristic.files if heuristic.command and is_program(path)
            ]
        self._finders[heuristic].ignore(filter(None, (self._study.path, *cell.problem.files)))
        for path in self._finders[heuristic].new_in(words):
            self._add(heuristic, name_of(path, self._folder), looked_at(path, _UNREAD))
            self.on_lines |= on_line & {path.name}
        if heuristic.command and is_first:
            self._clear_numbas_cache(heuristic)

    def _clear_numbas_cache(self, heuristic: Heuristic) -> None:
        """For a command's Python scripts. In a worker of ours, the watcher does it."""
        names = *files_among(heuristic.components), *self._study.inputs[heuristic].files
        paths = [path_of(name, self._folder) for name in names]
        for script in (path for path in paths if path.suffix == ".py"):
            for compiled in script.parent.glob(f"__pycache__/{glob.escape(script.stem)}.*.nbc"):
                drop_if_stale(compiled, paths)

    def find_outputs(self) -> None:
        """After the runs: a file that is named but did not exist before is their work."""
        for heuristic, finder in self._finders.items():
            for path in finder.appeared():
                if not is_program(path):
                    self._study.inputs[heuristic].outputs.add(name_of(path, self._folder))

    def name_variables(self) -> None:
        """For `merge`, which has the stores but not the code."""
        for owner, version in self._study.inputs.items():
            version.named |= inputs_among({*version.environment}, owner, version, self._folder)

    def learn(self, uses: Sequence[Use]) -> None:
        for use in uses:
            path = path_of(use.file, self._folder)
            if use.how == "written":
                self._learn_output(use)
            elif path not in (self._study.path, *self._problems[use.problem].files):
                for owner in self._users(use):
                    if use.file not in self._study.inputs[owner].files and path.is_file():
                        self._add(owner, use.file, self._as_used(path, use))
        if any(use.how == "imported" for use in uses):
            for version in self.versions:
                version.weigh_modules(version.files, self._folder)

    def _as_used(self, path: Path, use: Use) -> File:
        modified = path.stat().st_mtime_ns
        is_gone = modified != use.modified and modified > self.began  # what the run had read
        file = _UNREAD if is_gone else looked_at(path, _UNREAD)
        return file._replace(code=UNSURE) if use.how == "imported" else file

    def _learn_output(self, use: Use) -> None:
        if any(use.file in version.files for version in self.versions):
            self.count_as_output(use.file)
        for owner in self._users(use):
            if len(outputs := self._study.inputs[owner].outputs) < MAX_OUTPUTS:
                outputs.add(use.file)

    def count_as_output(self, name: str) -> None:
        for version in self.versions:
            if version.files.pop(name, None):
                version.outputs.add(name)

    def _users(self, use: Use) -> Iterable[Owner]:
        """A module is imported once, and may keep what it read: that serves all who share it."""
        pair = self._heuristics[use.heuristic], self._problems[use.problem]
        owners = {version: owner for owner, version in self._study.inputs.items() if code_of(owner)}
        if use.how == "imported" or any(version.modules for version in owners):
            return owners.values()
        modules = {it.path for owner in pair for it in sources_of(code_of(owner)).values()}
        return [
            owner
            for version, owner in owners.items()
            if any(version is self._study.inputs.get(it) for it in pair)
            or any(it.path in modules for it in sources_of(code_of(owner)).values())
        ]

    def _add(self, owner: Owner, name: str, file: File) -> None:
        version = self._study.inputs[owner]
        is_keyed = isinstance(owner, Heuristic) and name in files_among(owner.components)
        is_output = any(name in each.outputs for each in self.versions)
        if not is_keyed and not is_output and len(version.files) < MAX_FILES:
            version.files.setdefault(name, file)


def _traits(cell: Cell) -> set[object]:
    """The parts of a cell that can put a file on its command line, such as values that are text."""
    heuristic, values = cell.heuristic, cell.params
    traits: set[object] = {(heuristic, it) for it in values.items() if isinstance(it[1], str)}
    for word in _paths_with_placeholders(heuristic):
        filling = (values.get(name, cell.problem) for name in placeholders(word))
        traits.add((heuristic, word, *filling))
    return {*traits, (heuristic, cell.problem)}


@lru_cache(maxsize=64)
def _paths_with_placeholders(heuristic: Heuristic) -> list[str]:
    words = (
        [word for group in heuristic.command.groups for word in group] if heuristic.command else []
    )
    return [word for word in words if placeholders(word) and {*"./"} & {*PLACEHOLDER.sub("", word)}]


def bare_names(cell: Cell) -> set[str]:
    """The last part of each word of the cell's command line."""
    return {re.split(r"[=/\\]", word)[-1] for word in _words(cell)}


def _words(cell: Cell) -> list[str]:
    if command := cell.heuristic.command:
        values = {"problem": cell.problem.label, **cell.problem.params, **cell.arguments}
        return command.line(dict.fromkeys(command.placeholders, "?") | values)
    texts = [(name, it) for name, it in cell.arguments.items() if isinstance(it, str)]
    return [f"--{name}={text}" for name, text in texts if {*"./"} & {*text}]
