"""Files that a script reaches through another tool: a build's sources, and Python's own imports."""

import os
import subprocess
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import all_suffixes
from itertools import islice
from pathlib import Path

from tuner.study.inputs.files import entries_below, is_users

MAX_ENTRIES = 20_000  # of a project's folder, the nearest ones
ANSWER_SECONDS = 20  # for an interpreter to start, on a slow network disk

# By tool, the files that tell it what to build.
_RECIPES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "cmake": ("CMakeLists.txt",),
    "ninja": ("build.ninja", "CMakeLists.txt"),
    "cargo": ("Cargo.toml",),
}
RECIPES = {name for names in _RECIPES.values() for name in names}
_SOURCES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp", ".f", ".f90", ".rs", ".go"}
_SOURCES |= {".java", ".pyx", ".mk"}

# For a top-level name, `find_spec` imports nothing.
_LOCATE = """
import sys, importlib.util
for spec in filter(None, map(importlib.util.find_spec, sys.argv[1:])):
    print(*(spec.submodule_search_locations or [spec.origin]), sep="\\n")
"""


def sources_built_by(words: Collection[str], homes: list[Path]) -> Iterator[Path]:
    """If the words call a build tool, its recipe and all sources in or below that folder."""
    recipes = [name for tool in _RECIPES if tool in words for name in _RECIPES[tool]]
    projects = [home for home in homes if any((home / name).is_file() for name in recipes)]
    yield from (
        it for it in _files_below(projects) if it.suffix.lower() in _SOURCES or it.name in recipes
    )


@lru_cache(maxsize=256)
def modules_found_by(python: str, names: frozenset[str], folder: Path) -> list[Path]:
    """The user's modules and packages of these names, as that interpreter finds them.

    Only it knows where an editable install leads, so it is asked.
    """
    answer = b""
    with suppress(OSError, subprocess.SubprocessError):
        answer = subprocess.run(
            [python, "-c", _LOCATE, *sorted(names)],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=ANSWER_SECONDS,
            check=False,
        ).stdout
    places = [folder / line for line in os.fsdecode(answer).splitlines() if line]
    own = [it for it in places if is_users(it, folder)]
    files = [*filter(Path.is_file, own), *_files_below([*filter(Path.is_dir, own)])]
    return [it for it in files if it.name.endswith(tuple(all_suffixes()))]


def _files_below(folders: list[Path]) -> Iterator[Path]:
    entries = islice(entries_below(folders), MAX_ENTRIES)
    return (Path(entry.path) for entry in entries if entry.is_file())
