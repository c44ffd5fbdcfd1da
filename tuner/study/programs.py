"""Read a heuristic's `command`, and find the files that decide what it does."""

import contextlib
import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from tuner.core.errors import TunerError
from tuner.study.code.sources import collect, module_file
from tuner.study.command import PLACEHOLDER, Command, placeholders
from tuner.study.conventions import Convention
from tuner.study.folder import Folder
from tuner.study.keys import canonical, normal
from tuner.study.mistakes import Mistakes, shown
from tuner.study.tables import HeuristicTable, SpecTable, key, validate

_SCRIPTS = {".py", ".sh", ".bash", ".r", ".jl", ".js", ".rb", ".pl", ".lua", ".m", ".jar", ".dll"}
_SCRIPTS |= {".ps1", ".bat", ".java", ".exe", ".mzn"}
_SHELL_SYNTAX = {"|", ">", ">>", "<", "&&", "||", ";", "2>&1"}


@dataclass(frozen=True)
class Program:
    command: Command
    identity: str
    files: tuple[Path, ...]  # the executable, its scripts and what those import


def read_program(table: HeuristicTable, folder: Folder) -> Program:
    groups = word_groups(table.command or [])
    program, *arguments = [word for group in groups for word in group]
    executable = _executable(program, folder)
    files = [executable, *_imported_by(executable, folder)]
    for before, word in pairwise([program, *arguments]):
        if script := _script(before, word, folder):
            files += [script, *_imported_by(script, folder)]
    # One found on the PATH keeps its name, so that a worker elsewhere finds its own.
    launch = program if shutil.which(program) and not _is_path(program) else str(executable)
    literal = PLACEHOLDER.sub(lambda match: f"{{{match[0]}}}", launch)
    command = Command(
        ((literal, *groups[0][1:]), *groups[1:]),
        folder.path,
        table.read,
        tuple(table.exit_codes),
        table.success,
        _convention(table, folder),
    )
    here = f"{folder.path}{os.sep}"
    words = [Path(program).name, *(word.replace(here, "") for word in arguments)]
    return Program(command, f"command {canonical(words)}", tuple(dict.fromkeys(files)))


class ConventionTable(SpecTable):
    name: Literal["irace", "smac"] = key('"irace" or "smac"', ...)
    folder: str = key("the folder in which the command runs", ".")
    bound_digits: int | None = key("a whole number from 0 to 15", ge=0, le=15)
    retries: int = key("a whole number from 0 to 1,000", 0, ge=0, le=1000)


def _convention(table: HeuristicTable, folder: Folder) -> Convention | None:
    if table.convention is None:
        return None
    mistakes = Mistakes()
    given = validate(ConventionTable, table.convention, "convention", mistakes)
    if table.read or table.success:
        mistakes.add("convention", "It says how to read the output. Remove `read` and `success`.")
    if not os.path.isdir(cwd := folder.locate(given.folder)):  # noqa: PTH112
        mistakes.add("convention.folder", f"There is no folder {cwd}. Create it.")
    mistakes.refuse("the command")
    return Convention(given.name, folder.spelling(given.folder), given.bound_digits, given.retries)


def check_patterns(table: HeuristicTable, place: str, mistakes: Mistakes) -> None:
    for name, pattern in table.read.items():
        with mistakes.at(f"{place}.read.{name}"):
            if _compiled(pattern).groups != 1:
                raise TunerError(
                    f"{shown(pattern)} needs exactly one (group), around the number, "
                    r"as in 'Best: (\S+)'."
                )
    with mistakes.at(f"{place}.success"):
        _compiled(table.success or "")


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise TunerError(f"{shown(pattern)} is no regular expression: {error}.") from None


def word_groups(command: str | list[str | float | list[str | float]]) -> list[tuple[str, ...]]:
    groups: list[tuple[str, ...]] = []
    lone_option = False
    for entry in _split(command) if isinstance(command, str) else command:
        words = tuple(str(normal(word)) for word in (entry if isinstance(entry, list) else [entry]))
        single = words[0] if words and not isinstance(entry, list) else ""
        if lone_option and PLACEHOLDER.fullmatch(single):  # "--tenure", "{tenure}"
            groups[-1] += words
        elif words:
            groups.append(words)
        lone_option = single.startswith("-") and not placeholders(single)
    if not groups or not groups[0][0]:
        raise TunerError('The command is empty. Write it as ["./solver", "--seed={seed}"].')
    if any("\0" in word for group in groups for word in group):
        raise TunerError("A word of the command holds a NUL character. Remove it.")
    return groups


def _split(line: str) -> list[str]:
    try:
        words = shlex.split(line.replace("\\", "/") if os.name == "nt" else line)
    except ValueError as error:
        raise TunerError(f"Cannot split {shown(line)} into words: {error}.") from None
    if syntax := _SHELL_SYNTAX.intersection(words):
        raise TunerError(f"Commands run without a shell, so {min(syntax)} needs a script of yours.")
    return words


def _is_path(program: str) -> bool:
    return "/" in program or "\\" in program


def _executable(program: str, folder: Folder) -> Path:
    if placeholders(program):
        raise TunerError("The program cannot be a placeholder. Give each program its own table.")
    if not _is_path(program) and (on_path := shutil.which(program)):
        return Path(on_path).absolute()
    if beside := shutil.which(str(folder.locate(program))):
        return Path(beside)
    if program in ("python", "python3"):
        return Path(sys.executable)
    if folder.has_file(program):
        raise TunerError(
            f'"{program}" is not executable. Run `chmod +x` on it, or put its interpreter first.'
        )
    if " " in program:
        raise TunerError(f"There is no program {shown(program)}. Give each word its own quotes.")
    where = f"in {folder.path}" if _is_path(program) else "on the PATH or beside the spec"
    raise TunerError(f"There is no program {shown(program)} {where}. Install or build it.")


def _script(before: str, word: str, folder: Folder) -> Path | None:
    """Only code counts: any other file on the command line may as well be an output."""
    if before == "-m" and all(part.isidentifier() for part in word.split(".")):
        return module_file(f"{word}.__main__", folder.path) or module_file(word, folder.path)
    if not folder.has_file(word):
        return None
    path = folder.locate(word)
    interpreted = re.fullmatch(r"(ba|z)?sh|python[\d.]*|perl|ruby|node", Path(before).name)
    is_code = interpreted or path.suffix.lower() in _SCRIPTS or shutil.which(str(path))
    return path if is_code else None


def _imported_by(script: Path, folder: Folder) -> list[Path]:
    if script.suffix == ".py":
        with contextlib.suppress(TunerError):  # it may be meant for another version of Python
            modules = collect(script, folder.path)[1].values()
            return [module.path for module in modules if module.path.is_file()]
    return []
