"""One writer at a time. The lock is SQLite's own, on a side file, so it dies with its process."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path, PurePath

from tuner.core.errors import TunerError

# Closing any handle on a file ends the whole process's POSIX locks on it, so a second writer in
# this process must be refused before it opens the side file.
_held_here: dict[Path, threading.Lock] = {}


def uri_of(path: PurePath, mode: str) -> str:
    """The file's URI for SQLite, which wants a network path's host as part of the path."""
    rest = path.as_uri().removeprefix("file://")
    return f"file://{'' if rest.startswith('/') else '//'}{rest}?mode={mode}"


def _side_file(store: Path) -> Path:
    return Path(f"{store.resolve()}-lock")


@contextmanager
def writing(store: Path) -> Iterator[None]:
    side = _side_file(store)
    in_use = TunerError(
        f"{store} is in use: another tuner process is already running on it. Wait for that "
        "one, or give this one another store with --store. `tuner report` works meanwhile."
    )
    with ExitStack() as stack:
        if not (here := _held_here.setdefault(side, threading.Lock())).acquire(blocking=False):
            raise in_use
        stack.callback(here.release)
        try:
            while not (held := _lock(side)):
                pass
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise in_use from None
            raise
        # The file goes while it is still locked. Windows deletes only what nobody has open.
        stack.enter_context(held)
        stack.callback(_remove, side)
        if os.name == "nt":
            stack.callback(held.close)
        yield


def _lock(side: Path) -> ExitStack | None:
    """None if the last writer deleted the file meanwhile: a lock on that keeps nobody out."""
    with ExitStack() as held:
        opened = held.enter_context(side.open("ab"))
        # The short wait outlasts a reader that is only looking whether the lock is held.
        connection = sqlite3.connect(side, timeout=0.2, isolation_level=None)
        held.enter_context(closing(connection))
        failure = None
        try:
            connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:  # SQLite may notice by itself that the file is gone
            failure = error
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(opened.fileno()), side.stat()):
                if failure:
                    raise failure
                return held.pop_all()
    return None


def _remove(side: Path) -> None:
    with suppress(OSError):
        side.unlink()


def is_being_written(store: Path) -> bool:
    address = uri_of(_side_file(store), "ro")
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
