"""The files that a command line names, itself or through its scripts.

No script is understood: any word of it that is the name of a file counts. That may find too much,
which costs a rerun, where finding too little would cost a wrong result.
"""

import os
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.study.code.sources import collect
from tuner.study.inputs.files import is_users, path_of
from tuner.study.inputs.indirect import modules_found_by, sources_built_by
from tuner.study.inputs.shell import inherited

MAX_SCRIPT_BYTES = 200_000  # a longer one is a packed program
MAX_FOLDERS = 20  # of those that one script names, in which its other words are looked up
MAX_WORDS = 100_000  # that are remembered: each run may name a temporary file

_OUR_SCRIPTS = Path(sys.executable).parent
_SCRIPTS = {".py", ".sh", ".bash", ".r", ".jl", ".js", ".rb", ".pl", ".lua", ".m", ".ps1", ".bat"}
_PROGRAMS = {*_SCRIPTS, ".so", ".dylib", ".dll", ".pyd", ".exe", ".jar"}
_WORD = re.compile(r"""[^\s"'`=,;()\[\]{}<>|&@*]+""")
_NUMBER = re.compile(r"[-+]?\d[\d.e+-]*")
_QUOTED = re.compile(r"""'[^'\n]*'|"[^"\n]*\"""")
_COMMENT = re.compile(r"(?m)^\s*(#(?!!)|//).*")
_LEADING_VARIABLE = re.compile(r"^(\$\w+|%~dp0)?[/\\]?")
# What stands before the name of an output.
_WRITES_TO = r"(?:>|\btee(?: -a)?|(?<!\S)-o\b|--?(?:out(?:put)?|log)(?:[-_]?file)?\b)"
_OUTPUT = re.compile(rf"""{_WRITES_TO}[ ="']*({_WORD.pattern})""")
_PYTHON = re.compile(r"(.*[/\\])?(python|pypy)[\d.]*(\.exe)?")
_IMPORTED = re.compile(r"(?m)(?:^\s*from|import)\s+(\w+)")
_RUN_AS_MODULE = re.compile(r"(?:python|pypy)\S* (?:-\w+ )*-m (\w+)")
LOGS = (".log", ".out", ".err")
_NAME = re.compile(r"\b\w+\b(?!=)")  # that is not being assigned to
_NAME_IN_PYTHON = re.compile(r"""(?:["'$/]|\$\{)(\w+)(?=["'/}])|\$(\w+)""")
_SHELL = re.compile(r"#!.*\b(ba|da|k|z)?sh\b")
_ENVIRONMENT = re.compile(r"environ|getenv|expandvars")
_EXPANDED = re.compile(r"\$\{?(\w+)")  # by a shell that Python starts
_STRING_IN_BINARY = re.compile(rb"(?<!\w)\w{3,}(?=[\0/])")  # shorter ones occur by chance


def is_program(path: Path) -> bool:
    """Whether the file is a script or an executable, which runs are not expected to write."""
    return path.suffix.lower() in _PROGRAMS or (not path.suffix and os.access(path, os.X_OK))


def is_script(path: Path) -> bool:
    return bool(_text_of(path))


def names_in(text: str) -> set[str]:
    """The words of a command or script that could be the name of a variable or folder."""
    return set(_NAME.findall(text))


def names_in_program(path: Path) -> set[str]:
    """The same of a script or a small executable. A large one holds the names of its libraries."""
    if text := _text_of(path):
        if path.suffix == ".py":
            return {name for match in _NAME_IN_PYTHON.findall(text) for name in match if name}
        return names_in(text)
    with suppress(OSError):
        if is_program(path) and path.stat().st_size <= MAX_SCRIPT_BYTES:
            return {name.decode() for name in _STRING_IN_BINARY.findall(path.read_bytes())}
    return set()


def variables_in(programs: Iterable[Path]) -> set[str]:
    """Those of their names that they may look up in the environment."""
    texts = {path: _text_of(path) for path in programs}
    python = {path: text for path, text in texts.items() if path.suffix == ".py"}
    # One module may hold the name that another looks up.
    looks_up = any(map(_ENVIRONMENT.search, python.values()))
    names = set[str]()
    for path, text in texts.items():
        if path in python and not looks_up:
            names.update(_EXPANDED.findall(text))
        elif path.suffix in (".sh", ".bash") or _SHELL.match(text):
            names |= inherited(text)
        else:
            names |= names_in_program(path)
    return names


class Finder:
    """Finds the user's files for commands that run in `folder`. It looks each word up once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        programs = (Path(it).absolute() for it in os.get_exec_path())
        self._on_path = [it for it in programs if is_users(it, folder)]
        self._words: set[str] = set()
        self._ignored: set[str] = set()
        self._found: set[Path] = set()
        self._modules: set[Path] = set()  # whose own imports have been followed
        self._python = "python3"  # the interpreter that was named last

    def ignore(self, paths: Iterable[Path]) -> None:
        self._ignored.update(map(str, paths))

    def new_in(self, line: Sequence[str]) -> list[Path]:
        """The files that the line names, and that no earlier one did."""
        line = [word for word in line if word not in self._ignored]
        spaced = [word.rpartition("=")[2] for word in line if " " in word]
        words = {*spaced, *_words_of(" ".join(line))} - self._words
        if len(self._words) < MAX_WORDS:
            self._words |= words
        named = [*self._named(words, [self._folder])]
        return self._follow([*named, *self._run_as_modules(" ".join(line))])

    def appeared(self) -> list[Path]:
        """The files that the lines so far name now, but did not before."""
        before, self._found, self._modules = self._found, set(), set()
        return sorted({*self._follow(self._named(self._words, [self._folder]))} - before)

    def _follow(self, paths: Iterable[Path]) -> list[Path]:
        pending, new = list(paths), []
        while pending:
            path = pending.pop()
            is_new = path not in self._found and str(path) not in self._ignored
            if is_new and is_users(path, self._folder):
                self._found.add(path)
                new.append(path)
                pending += self._used_by(path)
            elif is_new and path.parent == _OUR_SCRIPTS:  # an editable install's command
                pending += self._installed_modules(
                    _IMPORTED.findall(_text_of(path)), sys.executable
                )
        return sorted(new)

    def _used_by(self, script: Path) -> Iterator[Path]:
        if not (text := _text_of(script)):
            return
        # A script may change to a folder, or join its name to a file's.
        shebang = text.partition("\n")[0].removeprefix("#!") if text.startswith("#!") else ""
        is_python = script.suffix == ".py" or "python" in shebang
        words = _words_of(" ".join([shebang, *_QUOTED.findall(text)]) if is_python else text)
        homes = [self._folder, script.parent]
        homes += [*dict.fromkeys(_existing(words, homes, os.path.isdir))][:MAX_FOLDERS]
        yield from self._named(words, homes)
        yield from self._run_as_modules(text)
        if is_python and script not in self._modules:
            libraries = [*os.environ.get("PYTHONPATH", "").split(os.pathsep), *sys.path]
            roots = {*homes, *(path_of(it, self._folder) for it in libraries)}
            modules = {
                *_imported_by(script, text, [it for it in roots if is_users(it, self._folder)])
            }
            # What lies under none of the roots may still be the user's.
            known = {it.parent.name if it.stem == "__init__" else it.stem for it in modules}
            imported = {
                name for it in {script, *modules} for name in _IMPORTED.findall(_text_of(it))
            }
            modules.update(self._installed_modules(imported - known, self._python))
            self._modules |= modules
            yield from modules

    def _run_as_modules(self, text: str) -> list[Path]:
        return self._installed_modules(_RUN_AS_MODULE.findall(text), self._python)

    def _installed_modules(self, names: Iterable[str], python: str) -> list[Path]:
        others = frozenset(names) - sys.stdlib_module_names
        modules = modules_found_by(python, others, self._folder) if others else []
        self._modules.update(modules)
        return modules

    def _named(self, words: Collection[str], homes: list[Path]) -> Iterator[Path]:
        for word in filter(_PYTHON.fullmatch, words):
            self._python = os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
        yield from _existing(words, homes, os.path.isfile)
        yield from sources_built_by(words, homes)
        yield from filter(is_program, _existing(words, self._on_path, os.path.isfile))


def _words_of(text: str) -> list[str]:
    """Without numbers, and the names of outputs."""
    outputs = {word.removeprefix("./") for word in _OUTPUT.findall(text)}
    return [
        word
        for word in dict.fromkeys(_WORD.findall(text))
        if word.removeprefix("./") not in outputs and not _NUMBER.fullmatch(word)
        if not word.endswith(LOGS) or word.endswith("a.out")
    ]


def _existing(
    words: Iterable[str], homes: list[Path], test: Callable[[str], bool]
) -> Iterator[Path]:
    for word in words:
        # As in "$HOME/bin/solver", and in "$(dirname "$0")/solver".
        expanded = os.path.expanduser(os.path.expandvars(word))  # noqa: PTH111
        for name in dict.fromkeys([expanded, _LEADING_VARIABLE.sub("", word)]):
            for home in dict.fromkeys(homes):
                if test(os.path.join(home, name)):  # noqa: PTH118, since a Path takes far longer
                    yield path_of(name, home)


def _text_of(path: Path) -> str:
    """A script's text without its comments; empty for any other file."""
    with suppress(OSError):
        if path.stat().st_size <= MAX_SCRIPT_BYTES:
            content = path.read_bytes()
            if path.suffix.lower() in _SCRIPTS or content.startswith(b"#!"):
                return _COMMENT.sub("", content.decode(errors="replace"))
    return ""


def _imported_by(script: Path, text: str, roots: list[Path]) -> Iterator[Path]:
    imported = {*_IMPORTED.findall(text)}
    built = [name + suffix for name in imported for suffix in EXTENSION_SUFFIXES]
    yield from _existing(built, roots, os.path.isfile)
    for root in roots:
        with suppress(TunerError):  # it may be meant for another version of Python
            yield from filter(os.path.isfile, (it.path for it in collect(script, root)[1].values()))
