"""The spec's folder: the files that a spec names, and the digests of their contents."""

import glob
import itertools
import os
import re
import uuid
from collections.abc import Iterable
from pathlib import Path

from tuner.core.errors import TunerError, did_you_mean
from tuner.study.keys import file_digest
from tuner.study.model import Components

MAX_FILES = 100_000

_FILE = "the file "


def files_among(components: Components) -> dict[str, str]:
    """The digests of whole files, by name."""
    return {k.removeprefix(_FILE): v for k, v in components.items() if k.startswith(_FILE)}


class Folder:
    """The spec's folder during one reading of the spec, in which each file is hashed once."""

    def __init__(self, path: Path) -> None:
        self.path = Path(os.path.normpath(path.absolute()))
        self.reading = uuid.uuid4().hex
        self._digests: dict[Path, str] = {}

    def locate(self, name: str) -> Path:
        # Links stay as they are: a virtual environment's python is one.
        return Path(os.path.normpath(self.path / _expanded(name)))

    # Unlike pathlib's, these tests do not raise on text that cannot be a path.
    def has_file(self, name: str) -> bool:
        return os.path.isfile(self.locate(name))  # noqa: PTH113

    def _has_folder(self, name: str) -> bool:
        return os.path.isdir(self.locate(name))  # noqa: PTH112

    def file(self, name: str) -> Path:
        """The path of a file that has to exist."""
        path = self.locate(name)
        if self.has_file(name):
            return path
        if not name:
            raise TunerError("The file's name is empty. Fill it in or remove it.")
        if self._has_folder(name):
            raise TunerError(f'"{name}" is a folder. For its files, write {{ glob = "{name}/*" }}.')
        if "*" in name:
            raise TunerError(f'"{name}" is a pattern. Write {{ glob = "{name}" }}.')
        beside = [each.name for each in self._matches(f"{glob.escape(str(path.parent))}/*")]
        hint = did_you_mean(path.name, beside)
        remedy = hint if hint.startswith("Did") else "Paths are relative to the spec."
        raise TunerError(f'There is no file "{name}" (looked for {path}). {remedy}')

    def glob(self, pattern: str) -> list[str]:
        """The files that match, spelled as a spec would, with 2 before 10."""
        matches = self._matches(pattern)
        if not matches:
            raise TunerError(
                f'No file matches "{pattern}" in {self.path}. Paths are relative to the spec.'
            )
        return sorted((self.spelling(path.as_posix()) for path in matches), key=_natural_order)

    def _matches(self, pattern: str) -> list[Path]:
        if "\0" in pattern:
            return []
        found = glob.iglob(_expanded(pattern), root_dir=self.path, recursive=True)  # noqa: PTH207
        names = list(itertools.islice(found, MAX_FILES + 1))
        if len(names) > MAX_FILES:
            raise TunerError(f'"{pattern}" matches over {MAX_FILES:,} files, the limit. Narrow it.')
        return [Path(name) for name in names if self.has_file(name)]

    def files_under(self, name: str) -> list[Path]:
        """A file, all that a folder holds, or all that a pattern matches."""
        if name and self._has_folder(name):
            name = f"{glob.escape(name)}/**"
        elif self.has_file(name) or not re.search(r"[*?[]", name):
            return [self.file(name)]
        paths = [self.locate(each) for each in self.glob(name)]
        # Running a study must not outdate it.
        return [path for path in paths if not re.search(r"__pycache__|\.tuner\.db", str(path))]

    def spelling(self, name: str) -> str:
        """One spelling of a path, which stays the same when the folder moves."""
        path = self.locate(name)
        if path.is_relative_to(self.path):
            return self.name_of(path)
        return Path(os.path.normpath(name.replace("\\", "/"))).as_posix()

    def name_of(self, path: Path) -> str:
        return (path.relative_to(self.path) if path.is_relative_to(self.path) else path).as_posix()

    def components(self, paths: Iterable[Path]) -> Components:
        return {_FILE + self.name_of(path): self.digest(path) for path in paths}

    def digest(self, path: Path) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = file_digest(path)
            except OSError as error:
                raise TunerError(f"Cannot read {path}: {error.strerror}.") from None
        return self._digests[path]


def _expanded(name: str) -> str:
    return os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111


def _natural_order(name: str) -> tuple[list[str], str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)], name
