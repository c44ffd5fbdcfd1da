"""A hint that something unwatched may have changed: a newer file near the study's own, or another
environment."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from pathlib import Path

from tuner.study.code.importer import sources_of
from tuner.study.folder import files_among
from tuner.study.inputs.files import entries_below, is_users, path_of
from tuner.study.inputs.named import is_program
from tuner.study.inputs.owners import Owner, code_of
from tuner.study.keys import digest
from tuner.study.model import Study

MAX_ENTRIES = 20_000  # the nearest ones, which take some hundredths of a second

# What people and tuner write beside a study, and no solver reads.
_DOCUMENTS = (".html", ".md", ".tex", ".pdf", ".png", ".svg", ".ipynb", ".log", ".db")
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")  # these change without anyone's setting them


def environment_digest() -> str:
    """One digest of all variables, so that a store gives none of them away."""
    return digest(repr(sorted(it for it in os.environ.items() if it[0] not in _OF_THE_SHELL)))


def is_touched(study: Study, since: float, by_arrival: bool = True) -> bool:
    """Whether a file near the study was written since then or, `by_arrival`, moved there."""
    time_of = attrgetter("st_ctime" if by_arrival else "st_mtime")
    watched = set(_watched(study))
    outputs = {path_of(name, study.folder) for it in study.inputs.values() for name in it.outputs}
    libraries = map(Path, filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
    homes = [study.folder, *sorted({it.parent for it in watched if is_program(it)}), *libraries]
    roots = [it for it in homes if is_users(it.absolute(), study.folder)]
    for entry in islice(entries_below(roots), MAX_ENTRIES):
        with suppress(OSError):
            if entry.is_file() and time_of(entry.stat()) > since:
                path = Path(entry.path).absolute()
                is_known = path in watched or path in outputs or path == study.path
                if not is_known and path.suffix not in _DOCUMENTS and is_users(path, study.folder):
                    return True
    return False


def _watched(study: Study) -> Iterator[Path]:
    owners: list[Owner] = [*study.heuristics, *study.problems]
    for owner in owners:
        yield from (path_of(name, study.folder) for name in files_among(owner.components))
        yield from (module.path for module in sources_of(code_of(owner)).values())
    for version in set(study.inputs.values()):
        yield from (path_of(name, study.folder) for name in version.files)
