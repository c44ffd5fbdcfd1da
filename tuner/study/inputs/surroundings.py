"""What may decide results although it is not watched: files near the study's own, and variables."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from mmap import ACCESS_READ, mmap
from pathlib import Path

from tuner.study.code.importer import sources_of
from tuner.study.folder import files_among
from tuner.study.inputs.files import entries_below, is_users, path_of
from tuner.study.inputs.named import is_program
from tuner.study.inputs.owners import Owner, code_of
from tuner.study.keys import digest
from tuner.study.model import Study

MAX_ENTRIES = 20_000  # the nearest ones, which take some hundredths of a second
DIGITS = 4  # of a variable's digest: enough to show a change, and too few to give a value away

# What people and tuner write beside a study, and no solver reads.
_DOCUMENTS: tuple[str, ...] = (".html", ".md", ".tex", ".pdf", ".png", ".svg", ".ipynb", ".log")
_DOCUMENTS += (".db", ".db-lock", ".db-journal")
_NOTES = ("notes", "readme", "todo")
_BESIDE_BIN = ("lib", "lib64", "share", "etc")
_LIBRARY_PATHS = ("PYTHONPATH", "LD_LIBRARY_PATH")
_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")  # these change without anyone's setting them
# These differ from one login or job to the next, and many programs name them.
_OF_THE_SESSION = re.compile(
    r"(SSH|XDG|DBUS|SLURM|PBS|LSB|SGE|TMUX|TERM|COLOR|LC)\w*"
    r"|PATH|HOME|USER|SHELL|HOSTNAME|DISPLAY|LANG|LINES|COLUMNS|TMPDIR|TEMP|TMP"
)
# These reach a program through its loader or runtime, without its naming them.
_OF_THE_RUNTIME = re.compile(r"(LD|DYLD|OMP|MKL|OPENBLAS|_?JAVA|JULIA)_\w+")


def variables() -> dict[str, str]:
    """A short digest of each environment variable."""
    return {k: digest(k + v)[:DIGITS] for k, v in os.environ.items() if k not in _OF_THE_SHELL}


def changed_variables(before: Mapping[str, str]) -> list[str]:
    return sorted({name for name, _ in before.items() ^ variables().items()})


def heeded(study: Study, names: Collection[str]) -> list[str]:
    """The variables that someone has set on purpose, and that the study's code may read."""
    deliberate = [name for name in names if not _OF_THE_SESSION.fullmatch(name)]
    return sorted({*filter(_OF_THE_RUNTIME.fullmatch, deliberate), *mentioned(study, deliberate)})


def mentioned(study: Study, names: Collection[str]) -> set[str]:
    """The names that occur as words in the study's commands, code or programs."""
    if not names:
        return set()
    words = {name: re.escape(os.fsencode(name)) for name in names}
    patterns = {k: re.compile(rb"%s(?<!\w%s)(?!\w)" % (v, v)) for k, v in words.items()}
    commands = " ".join(it.identity for it in study.heuristics if it.command)
    found = {name for name, it in patterns.items() if it.search(os.fsencode(commands))}
    for path in filter(is_program, set(_watched(study))):
        # An empty file cannot be mapped.
        with suppress(OSError, ValueError), path.open("rb") as file:  # noqa: SIM117
            with mmap(file.fileno(), 0, access=ACCESS_READ) as content:
                found |= {name for name, it in patterns.items() if it.search(content)}
    return found


def unwatched(study: Study) -> Iterator[Path]:
    """The files near the study that are neither inputs, outputs nor documents; nearest first."""
    known = set(_watched(study))
    programs = sorted({it.parent for it in known if is_program(it)})
    installed = [it.with_name(name) for it in programs if it.name == "bin" for name in _BESIDE_BIN]
    searched = os.pathsep.join(os.environ.get(name, "") for name in _LIBRARY_PATHS)
    libraries = map(Path, filter(None, searched.split(os.pathsep)))
    homes = [study.folder, *programs, *installed, *libraries]
    roots = [it for it in dict.fromkeys(homes) if is_users(it.absolute(), study.folder)]
    known |= {path_of(name, study.folder) for it in study.inputs.values() for name in it.outputs}
    for entry in islice(entries_below(roots), MAX_ENTRIES):
        with suppress(OSError):
            if entry.is_file() and not entry.name.endswith(_DOCUMENTS):
                path = Path(entry.path).absolute()
                is_known = path in known or path == study.path or path.stem.lower() in _NOTES
                if not is_known and is_users(path, study.folder):
                    yield path


def _watched(study: Study) -> Iterator[Path]:
    owners: list[Owner] = [*study.heuristics, *study.problems]
    for owner in owners:
        yield from (path_of(name, study.folder) for name in files_among(owner.components))
        yield from (module.path for module in sources_of(code_of(owner)).values())
    for version in set(study.inputs.values()):
        yield from (path_of(name, study.folder) for name in version.files)
