"""Which files are the user's own, and what they are called in a store."""

import os
import re
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tuner.core.introspection import OWN_PACKAGES

_SYSTEM = "/bin /dev /etc /lib /lib64 /proc /sbin /sys /usr /var/cache /var/lib /Library /System"
_SELF_BUILT = Path("/usr/local/bin")  # where `make install` puts a solver
# Installed libraries, what Python and numba derive from sources, and stores.
_NEVER_INPUTS = re.compile(r"(site|dist)-packages|__pycache__|\.nb[ic]\b|\.tuner\.db")


@cache
def _not_the_users() -> set[Path]:
    packages = [spec.origin for spec in map(find_spec, OWN_PACKAGES) if spec and spec.origin]
    folders = [*_SYSTEM.split(), sys.prefix, sys.base_prefix, os.environ.get("SYSTEMROOT")]
    caches = [Path(name).expanduser() for name in ("~/.cache", "~/Library/Caches")]
    return {*map(Path, filter(None, folders)), *caches, *(Path(it).parent for it in packages)}


def is_users(path: Path, folder: Path) -> bool:
    """Whether an absolute path belongs to neither the system nor a library."""
    if _NEVER_INPUTS.search(str(path)):
        return False
    if path.is_relative_to(_SELF_BUILT) and Path(sys.base_prefix) != _SELF_BUILT.parent:
        return True
    # A study may itself lie in such a place, as in /usr/src/app.
    places = _not_the_users().intersection([path, *path.parents])
    return not places or (path.is_relative_to(folder) and all(map(folder.is_relative_to, places)))


def name_of(path: Path, folder: Path) -> str:
    """A file's name in the store.

    Relative even outside the folder, so that a copy of a whole project watches its own files.
    """
    return Path(os.path.relpath(path, folder) if path.anchor == folder.anchor else path).as_posix()


def path_of(name: str, folder: Path) -> Path:
    return Path(os.path.normpath(folder / name))


def stamp_of(path: Path) -> str:
    """What any write to a file changes, and is quicker to get than a digest. Empty if absent."""
    try:
        facts = path.stat()
    except OSError:
        return ""
    return f"{facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns} {facts.st_ino}"


def entries_below(roots: list[Path]) -> Iterator[os.DirEntry[str]]:
    """Breadth first, without hidden folders and installed libraries."""
    pending, seen = deque(roots), set(roots)
    while pending:
        with suppress(OSError), os.scandir(pending.popleft()) as entries:
            for entry in entries:
                yield entry
                is_plain = not entry.name.startswith(".") and entry.is_dir(follow_symlinks=False)
                if is_plain and (path := Path(entry.path)) not in seen:
                    seen.add(path)
                    if is_users(path, roots[0]):
                        pending.append(path)


def drop_if_stale(compiled: Path, inputs: Iterable[Path]) -> None:
    """Delete a file of numba's cache that is older than any of the inputs.

    numba itself looks only at the function's own file, though the machine code also holds helpers
    and global data from elsewhere. It compiles again when it misses the file.
    """
    with suppress(OSError):
        written = compiled.stat().st_mtime_ns
        if any(path.exists() and path.stat().st_ctime_ns > written for path in inputs):
            compiled.unlink()
