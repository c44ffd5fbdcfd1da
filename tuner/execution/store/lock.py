"""One writer at a time. The lock is SQLite's own, on a side file, so it dies with its process."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from tuner.core.errors import TunerError


def _side_file(store: Path) -> Path:
    return Path(f"{store.resolve()}-lock")


@contextmanager
def writing(store: Path) -> Iterator[None]:
    # The short wait outlasts a reader that is only looking whether the lock is held.
    connection = sqlite3.connect(_side_file(store), timeout=0.2, isolation_level=None)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        connection.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise TunerError(
            f"{store} is in use: another tuner process is already running on it. Wait for that "
            "one, or give this one another store with --store. `tuner report` works meanwhile."
        ) from None
    try:
        yield
    finally:
        connection.close()
        with suppress(OSError):
            _side_file(store).unlink()


def is_being_written(store: Path) -> bool:
    address = f"{_side_file(store).as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=0)) as connection:
            connection.execute("PRAGMA schema_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
