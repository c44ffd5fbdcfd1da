"""Versions of the inputs of a piece of the user's code.

Inputs are learnt by running, so the first version adds nothing to the cells' keys. An edit makes
a new version, which adds components to them. From there on it is like any other change: the old
runs are outdated, and count again if the edit is undone.
"""

import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from tuner.core.errors import TunerError
from tuner.study.code.importer import ModuleCode
from tuner.study.code.reachable import fingerprints
from tuner.study.code.sources import read_module
from tuner.study.inputs.files import path_of, stamp_of
from tuner.study.inputs.variables import variables
from tuner.study.keys import digest, file_digest

UNSURE = "?"  # a stamp or content that equals no file's
SETTLING_SECONDS = 2  # on some file systems, a second write so soon leaves the same stamp


class File(NamedTuple):
    stamp: str
    content: str  # a digest; empty if the file is absent
    # Of an imported module, a digest of the part that the owner's function can reach.
    code: str | None = None

    @property
    def meaning(self) -> str:
        return self.content if self.code is None else self.code


Files = dict[str, File]  # by name, relative to the study's folder


@dataclass(eq=False)
class Version:
    origin: str  # the code whose inputs these are
    changes: Mapping[str, str] = field(default_factory=dict)  # what it adds to the cells' keys
    files: Files = field(default_factory=dict)
    outputs: set[str] = field(default_factory=set)  # files that runs write
    used: float = 0.0  # when a study last ran with it; 0 if never
    environment: Mapping[str, str] = field(default_factory=variables)  # when it was last used
    named: frozenset[str] = frozenset()  # those of these variables that are inputs
    function: ModuleCode | None = None

    @property
    def modules(self) -> list[str]:
        return [name for name, file in self.files.items() if file.code is not None]

    def present(self, folder: Path) -> Files:
        """Its files as they are now. Only those with a new stamp are read."""
        now = {name: looked_at(path_of(name, folder), file) for name, file in self.files.items()}
        self.weigh_modules(now, folder)
        return now

    def weigh_modules(self, files: Files, folder: Path) -> None:
        """Fill in the modules' `code`. What one of them mentions may lie in any other."""
        paths = {name: path_of(name, folder) for name in self.modules}
        if any(files[name].code == UNSURE for name in paths):
            reached = self._reached([path for path in paths.values() if path.is_file()])
            for name, path in paths.items():
                is_known = files[name].content != UNSURE and path in reached
                code = reached[path] if is_known else f"all of {files[name].content}"
                files[name] = files[name]._replace(code=code)

    def differences(self, now: Files) -> list[str]:
        return [name for name, file in self.files.items() if file.meaning != now[name].meaning]

    def conflicts(self, other: Self) -> list[str]:
        """The files and variables of which two stores have met different versions."""
        return self.differences(self.files | other.files) + [
            f"the variable {name}"
            for name in sorted(self.named | other.named)
            if self.environment.get(name) != other.environment.get(name)
        ]

    def _reached(self, modules: list[Path]) -> dict[Path, str]:
        sources, name = (self.function.sources, self.function.name) if self.function else ({}, None)
        with suppress(TunerError):  # a module that does not parse counts as a whole
            imported = {str(path): read_module(path) for path in modules}
            reached = fingerprints({**sources, **imported}, name if sources else None)
            return {path: reached.get(path, "") for path in modules}
        return {}

    def as_it_is(self, folder: Path, number: int, changed: Iterable[str] = ()) -> Self:
        """This version with fresh stamps, or its successor after an edit or `changed` variables."""
        now = self.present(folder)
        for name, file in now.items():
            # A store that has come from another machine is not outdated by what stayed there.
            if not file.stamp and not path_of(name, folder).is_relative_to(folder):
                now[name] = self.files[name]._replace(stamp="")
        reasons = [f"the input {name}" for name in self.differences(now)]
        fresh = replace(self, files=now, environment=variables())
        values = {f"the variable {name}": fresh.environment.get(name) for name in sorted(changed)}
        if not reasons and not values:
            return fresh
        return fresh.succeeded([*reasons, *values], number, *values.values())

    def succeeded(self, reasons: Iterable[str], number: int, *values: str | None) -> Self:
        """The version after this one. The `number` keeps it apart from all earlier ones."""
        meanings = {name: file.meaning for name, file in self.files.items()}
        state = digest(json.dumps([number, meanings, *values]))
        return replace(
            self, changes=dict.fromkeys(reasons, state), files=dict(self.files), used=0.0
        )


def looked_at(path: Path, before: File) -> File:
    if (stamp := stamp_of(path)) == before.stamp:
        return before
    content = ""
    with suppress(OSError):
        if time.time() - path.stat().st_ctime < SETTLING_SECONDS:
            stamp = UNSURE
        content = file_digest(path)
    is_same = before.code is None or content == before.content
    return File(stamp, content, before.code if is_same else UNSURE)
