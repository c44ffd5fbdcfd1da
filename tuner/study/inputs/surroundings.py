"""What may decide results although it is not watched: files near the study's own, and variables."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

from tuner.study.inputs.files import entries_below, is_users, path_of
from tuner.study.inputs.named import is_program, is_script
from tuner.study.inputs.owners import Owner, files_of, inputs_among, names_of
from tuner.study.inputs.variables import OF_THE_RUNTIME, SEARCH_PATHS, deliberate
from tuner.study.model import Study

MAX_ENTRIES = 20_000  # the nearest ones, which take some hundredths of a second

# What people and tuner write beside a study, and no solver reads.
_DOCUMENTS: tuple[str, ...] = (".html", ".md", ".tex", ".pdf", ".png", ".svg", ".ipynb", ".log")
_DOCUMENTS += (".db", ".db-lock", ".db-journal")
_NOTES = ("notes", "readme", "todo")
_BESIDE_BIN = ("lib", "lib64", "share", "etc")


def heeded(study: Study, owner: Owner, variables: set[str]) -> set[str]:
    """The variables that are no inputs, though set on purpose, and that its programs may read."""
    version, folder = study.inputs[owner], study.folder
    names = deliberate(variables) - inputs_among(variables, owner, version, folder)
    if not names:
        return set()
    binaries = (it for it in files_of(owner, version.files, folder) if not is_script(it))
    return {*filter(OF_THE_RUNTIME.fullmatch, names), *_occurring(names, binaries)}


def mentioned(study: Study, names: Collection[str]) -> set[str]:
    """The names that occur as words in the study's code or programs."""
    return _occurring(names, _watched(study)) if names else set()


def _occurring(names: Collection[str], paths: Iterable[Path]) -> set[str]:
    words = {name: re.escape(os.fsencode(name)) for name in names}
    patterns = {k: re.compile(rb"%s(?<!\w%s)(?!\w)" % (v, v)) for k, v in words.items()}
    found = set[str]()
    for path in filter(is_program, paths):
        # An empty file cannot be mapped.
        with suppress(OSError, ValueError), path.open("rb") as file:  # noqa: SIM117
            with mmap(file.fileno(), 0, access=ACCESS_READ) as content:
                found |= {name for name, it in patterns.items() if it.search(content)}
    return found


def unwatched(study: Study) -> Iterator[Path]:
    """The files near the study that are neither inputs, outputs nor documents; nearest first."""
    known = _watched(study)
    programs = sorted({it.parent for it in known if is_program(it)})
    installed = [it.with_name(name) for it in programs if it.name == "bin" for name in _BESIDE_BIN]
    searched = os.pathsep.join(os.environ.get(name, "") for name in SEARCH_PATHS)
    libraries = map(Path, filter(None, searched.split(os.pathsep)))
    homes = [study.folder, *programs, *installed, *libraries, *_named_neighbours(study)]
    roots = [it for it in dict.fromkeys(homes) if is_users(it.absolute(), study.folder)]
    known |= {path_of(name, study.folder) for it in study.inputs.values() for name in it.outputs}
    for entry in islice(entries_below(roots), MAX_ENTRIES):
        with suppress(OSError):
            if entry.is_file() and not entry.name.endswith(_DOCUMENTS):
                path = Path(entry.path).absolute()
                is_known = path in known or path == study.path or path.stem.lower() in _NOTES
                if not is_known and is_users(path, study.folder):
                    yield path


def _named_neighbours(study: Study) -> list[Path]:
    """The folders beside the spec's that the user's programs name, as in ../data."""
    if not study.folder.parent.name:  # then they are the system's
        return []
    names = {name for it in study.inputs.items() for name in names_of(*it, study.folder)}
    return [it for name in sorted(names) if os.path.isdir(it := study.folder.parent / name)]  # noqa: PTH112


def _watched(study: Study) -> set[Path]:
    owners: list[Owner] = [*study.heuristics, *study.problems]
    learnt = {owner: version.files for owner, version in study.inputs.items()}
    return {path for it in owners for path in files_of(it, learnt.get(it, ()), study.folder)}
