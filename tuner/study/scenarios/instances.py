"""The files that a scenario names."""

import os
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.study.domain_and_stop import MAX_PROBLEMS
from tuner.study.scenarios.model import Instance


def resolved(name: str, home: Path) -> Path:
    return Path(os.path.normpath(home / os.path.expanduser(name.replace("\\", "/"))))  # noqa: PTH111


def files_under(folder: Path) -> list[str]:
    """The files in a folder, at any depth and without hidden ones, as irace lists them."""
    found: list[str] = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        within = Path(parent).relative_to(folder)
        found += [(within / name).as_posix() for name in files if not name.startswith(".")]
        if len(found) > MAX_PROBLEMS:
            raise TunerError(f"{folder} holds over {MAX_PROBLEMS:,} instances, the limit.")
    return sorted(found)


def instance_at(number: int | str, text: str, info: str, cwd: Path) -> Instance:
    """The instance that a line names: a file, or a name or number that the runner knows."""
    is_file = os.path.isfile(cwd / text)  # noqa: PTH113 (pathlib's raises on text that is too long)
    return Instance(number, text, info, resolved(text, cwd) if is_file else None)
