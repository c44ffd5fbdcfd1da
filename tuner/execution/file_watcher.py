"""Seeing which of the user's files Python code opens, imports, loads and starts.

Python's audit hooks tell of all four. A hook cannot be removed, so this is for workers only.
"""

import os
import sys
import time
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any, Literal

from tuner.core.outcome import Use
from tuner.execution.jobs import Job, Workload
from tuner.study.code.importer import sources_of
from tuner.study.inputs.files import drop_if_stale, is_users, name_of, path_of
from tuner.study.inputs.named import Finder

How = Literal["read", "imported", "written"]

CLOCK_SLACK_NS = 50_000_000  # files are stamped by a clock that lags by some milliseconds
MAX_REMEMBERED = 100_000  # runs may each have temporary files of their own

_WRITING = os.O_WRONLY | os.O_RDWR
_EVENTS = {"open", "import", "ctypes.dlopen", "sqlite3.connect", "os.rename"}
_EVENTS |= {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"}


class FileWatcher:
    """Call `begin` before loading code and before each run, and `take` after the run."""

    def __init__(self, workload: Workload) -> None:
        self._folder = workload.folder
        codes = [it.code for it in workload.heuristics.values()]
        codes += [it.objective for it in workload.problems.values()]
        # Their text has travelled with the workload, and is part of the cells' keys already.
        self._sources = {it.path for code in codes for it in sources_of(code).values()}
        self._read: set[Path] = set()
        self._labels = "", ""
        self._began = 0
        self._known: set[tuple[str, How]] = set()  # noted under the present labels
        self._finders: dict[Path, Finder] = {}  # by the folder in which programs start
        self._new: list[Use] = []
        self._is_busy = False
        sys.addaudithook(self._hear)

    def begin(self, job: Job) -> None:
        if (labels := (job.heuristic, job.problem)) != self._labels:
            self._labels = labels
            self._known.clear()
            self._finders.clear()
        self._began = time.time_ns()

    def take(self) -> tuple[Use, ...]:
        """The uses since the last call, without files that were only temporary."""
        if not self._new:
            return ()
        new, self._new = self._new, []
        if len(self._known) > MAX_REMEMBERED:
            self._known.clear()
        return tuple(use for use in new if path_of(use.file, self._folder).is_file())

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _EVENTS and self._began and not self._is_busy:
            self._is_busy = True  # reading a script is an event too
            try:
                # A faulty argument is for the user's own call to complain about.
                with suppress(OSError, TypeError, ValueError):
                    self._understand(event, arguments)
            finally:
                self._is_busy = False

    def _understand(self, event: str, arguments: tuple[Any, ...]) -> None:
        match event, arguments:
            case "open", (file, _, flags):
                self._opened(os.fsdecode(file), flags)
            case "os.rename", (_, target, *_):
                self._note(target, "written")
            case ("import", (_, file, *_)) | ("ctypes.dlopen" | "sqlite3.connect", (file,)):
                self._note(file, "read")  # `import` has a file only for an extension module
            case "subprocess.Popen", (_, words, folder, _):
                self._started(words, folder)
            case ("os.system", (words,)) | (_, (_, words, _)):
                self._started(words, None)

    def _opened(self, file: str, flags: int) -> None:
        if flags & _WRITING:
            self._note(file, "written")
        elif file.endswith(".pyc"):  # every import of a source looks for this first
            self._note(source_from_cache(file), "imported")
        elif file.endswith(".nbc"):
            drop_if_stale(Path(file), [*self._sources, *self._read])
        else:
            self._note(file, "read")

    def _started(self, line: Any, folder: Any) -> None:
        words = map(os.fsdecode, line if isinstance(line, list | tuple) else [line])
        where = Path(os.fsdecode(folder or ".")).absolute()
        if where not in self._finders:
            self._finders = {where: Finder(where)}  # each run may have a folder of its own
        for path in self._finders[where].new_in(list(words)):
            self._note(path, "read")

    def _note(self, file: Any, how: How) -> None:
        name = os.path.abspath(os.fsdecode(file))  # noqa: PTH100
        if (name, how) in self._known or (how == "read" and (name, "imported") in self._known):
            return
        path, modified = Path(name), 0
        if path not in self._sources and is_users(path, self._folder):
            if how != "written":
                modified = path.stat().st_mtime_ns
                # Just written, so most likely the answer of a program that this run started.
                if self._began - CLOCK_SLACK_NS < modified <= time.time_ns() and how == "read":
                    return
                self._read.add(path)
            self._new.append(Use(*self._labels, name_of(path, self._folder), how, modified))
        self._known.add((name, how))
