"""The files that a command line names, itself or through its scripts.

No script is understood: any word of it that is the name of a file counts. That may find too much,
which costs a rerun, where finding too little would cost a wrong result.
"""

import os
import re
import sys
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.study.code.sources import collect
from tuner.study.inputs.files import is_users, path_of

MAX_SCRIPT_BYTES = 200_000  # a longer one is a packed program
MAX_FOLDERS = 20  # of those that one script names, in which its other words are looked up

_SCRIPTS = {".py", ".sh", ".bash", ".r", ".jl", ".js", ".rb", ".pl", ".lua", ".m", ".ps1", ".bat"}
_PROGRAMS = {*_SCRIPTS, ".so", ".dylib", ".dll", ".pyd", ".exe", ".jar"}
_WORD = re.compile(r"""[^\s"'`=,;()\[\]{}<>|&@*]+""")
_COMMENT = re.compile(r"(?m)^\s*(#(?!!)|//).*")
_LEADING_VARIABLE = re.compile(r"^(\$\w+|%~dp0)?[/\\]?")
# What stands before the name of an output, or ends it.
_WRITES_TO = r"(?:>|\btee(?: -a)?|(?<!\S)-o\b|--?(?:out(?:put)?|log)(?:[-_]?file)?\b)"
_OUTPUT = re.compile(rf"""{_WRITES_TO}[ ="']*[^\s"';]+|[^\s"';]+\.(?:log|out|err)\b""")


def is_program(path: Path) -> bool:
    """Runs are not expected to write such a file."""
    return path.suffix.lower() in _PROGRAMS or (not path.suffix and os.access(path, os.X_OK))


def named_files(words: Iterable[str], folder: Path, known: Container[object] = ()) -> set[Path]:
    """The user's files that exist now, for a command that runs in `folder`, but for the `known`."""
    words = list(words)
    spaced = [path_of(word.rpartition("=")[2], folder) for word in words if " " in word]
    pending = [*filter(os.path.isfile, spaced), *_named_in(" ".join(words), [folder])]
    found: set[Path] = set()
    while pending:
        if (path := pending.pop()) not in found and path not in known and is_users(path, folder):
            found.add(path)
            pending += _used_by(path, folder)
    return found


def _used_by(script: Path, folder: Path) -> Iterator[Path]:
    if not (text := _text_of(script)):
        return
    # A script may change to a folder, or join its name to a file's.
    homes = [folder, script.parent]
    homes += [*dict.fromkeys(filter(os.path.isdir, _paths_in(text, homes)))][:MAX_FOLDERS]
    yield from _named_in(text, homes)
    if script.suffix == ".py":
        libraries = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *sys.path]
        yield from _imported_by(script, text, [*homes, *(folder / it for it in libraries)], folder)


def _text_of(path: Path) -> str:
    """Of a script, without its comments; empty for any other file."""
    with suppress(OSError):
        if path.stat().st_size <= MAX_SCRIPT_BYTES:
            content = path.read_bytes()
            if path.suffix.lower() in _SCRIPTS or content.startswith(b"#!"):
                return _COMMENT.sub("", content.decode(errors="replace"))
    return ""


def _imported_by(script: Path, text: str, roots: list[Path], folder: Path) -> Iterator[Path]:
    imported = {*re.findall(r"(?m)(?:^\s*from|import)\s+(\w+)", text)}
    for root in {path_of(str(root), folder) for root in roots}:
        if is_users(root, folder):
            built = (root / f"{name}{it}" for name in imported for it in EXTENSION_SUFFIXES)
            yield from filter(os.path.isfile, built)
            with suppress(TunerError):  # it may be meant for another version of Python
                yield from filter(
                    os.path.isfile, (it.path for it in collect(script, root)[1].values())
                )


def _named_in(text: str, homes: list[Path]) -> Iterator[Path]:
    text = _OUTPUT.sub("", text)
    yield from filter(os.path.isfile, _paths_in(text, homes))
    on_path = [Path(it).absolute() for it in os.get_exec_path()]
    if own := [it for it in on_path if is_users(it, homes[0])]:
        yield from filter(is_program, filter(os.path.isfile, _paths_in(text, own)))


def _paths_in(text: str, homes: list[Path]) -> Iterator[Path]:
    for word in dict.fromkeys(_WORD.findall(text)):
        # As in "$HOME/bin/solver", and in "$(dirname "$0")/solver".
        expanded = os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
        for name in dict.fromkeys([expanded, _LEADING_VARIABLE.sub("", word)]):
            yield from (path_of(name, home) for home in dict.fromkeys(homes))
