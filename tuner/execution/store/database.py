"""Opening the file safely, and turning whatever goes wrong with it into a clear error.

The store keeps SQLite's rollback journal. A write-ahead log would leave committed runs in a second
file after a kill, and works neither on network file systems nor in read-only folders.
"""

import errno
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from tuner.core.errors import TunerError
from tuner.execution.progress import say
from tuner.execution.store import lock
from tuner.execution.store.schema import APPLICATION_ID, FORMAT, FORMAT_1, READ_AS_2, UPGRADE_TO_2

SqlRow = tuple[Any, ...]
Bindings = Sequence[Any]
Answer = TypeVar("Answer")

_ROWS_A_STATEMENT = 32  # before SQLite 3.32, a statement takes at most 999 values

READERS_PATIENCE_SECONDS = 60
RETRY_SECONDS = 0.1  # a writer never gives up, and between tries it can be interrupted
SILENT_WAIT_SECONDS = 3

_DAMAGED = "is damaged. Restore it from a copy, or move it away to start afresh"
_UNWRITABLE = (
    "cannot be written: it or its folder is read-only. Choose another place with --store PATH"
)
_NO_SPACE = (
    "could not be written or read: the disk is full, over its quota or failing. "
    "The runs stored so far are safe. Free some space and run the same command again"
)
_UNKNOWN = (
    f"met an error that tuner does not know, under SQLite {sqlite3.sqlite_version} "
    "(it needs 3.26 or later). Keep the store: this is no sign of damage"
)
_TROUBLE = {
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
    sqlite3.SQLITE_BUSY: "is locked by another program. Close that program and try again",
    sqlite3.SQLITE_CANTOPEN: _UNWRITABLE,
    sqlite3.SQLITE_READONLY: _UNWRITABLE,
    sqlite3.SQLITE_PERM: _UNWRITABLE,
    sqlite3.SQLITE_FULL: _NO_SPACE,
    sqlite3.SQLITE_IOERR: _NO_SPACE,
    sqlite3.SQLITE_TOOBIG: "cannot hold a run whose arrays exceed 1 GB. Use fewer periods",
}


class Database:
    """A connection. A writer's statements gather in one transaction until `commit`."""

    def __init__(self, path: Path, connection: sqlite3.Connection, writes: bool = False) -> None:
        self.path = path
        self._connection = connection
        self._writes = writes
        self._failure: TunerError | None = None
        self._blocked_since: float | None = None
        self._has_complained = False

    def query(self, sql: str, bindings: Bindings = ()) -> list[SqlRow]:
        return self._guarded(lambda: self._connection.execute(sql, bindings).fetchall())

    def value(self, sql: str, bindings: Bindings = ()) -> Any:
        """The first column of the first row, or None."""
        rows = self.query(sql, bindings)
        return rows[0][0] if rows else None

    def write(self, sql: str, rows: Iterable[Bindings] = ((),)) -> int:
        """Execute `sql` for each of `rows`, and count the rows that it changed."""
        return self._guarded(lambda: self._connection.executemany(sql, rows).rowcount)

    def new_row(self, sql: str, row: Bindings) -> int:
        """Insert one row, and return its id. `RETURNING` would need SQLite 3.35."""
        return self._guarded(lambda: self._connection.execute(sql, row).lastrowid or 0)

    def insert(self, into: str, rows: Sequence[SqlRow]) -> None:
        """Insert many rows with each statement, since every statement has to regain the GIL."""
        for start in range(0, len(rows), _ROWS_A_STATEMENT):
            some = rows[start : start + _ROWS_A_STATEMENT]
            marks = ",".join([f"({','.join('?' * len(some[0]))})"] * len(some))
            self.write(f"{into} VALUES {marks}", [list(chain.from_iterable(some))])

    def commit(self, wait: bool = True) -> None:
        """Commit. If a reader is in the way, `wait` for it or leave all to the next commit."""
        while not self._guarded(lambda: self._try("COMMIT")) and wait:
            pass

    def _try(self, sql: str) -> bool:
        """False if another program holds the file."""
        try:
            self._connection.execute(sql)
        except sqlite3.OperationalError as error:
            if _code_of(error) != sqlite3.SQLITE_BUSY:
                raise
            self._blocked_since = self._blocked_since or time.monotonic()
            waited = time.monotonic() - self._blocked_since
            if waited > SILENT_WAIT_SECONDS and not self._has_complained:
                self._has_complained = True
                say(f"Another program holds {self.path}. Runs are saved as soon as it lets go.")
            return False
        self._blocked_since = None
        return True

    def shrink(self) -> None:
        """Commit, and give the file's free space back."""
        self.commit()
        self._guarded(lambda: self._connection.executescript("VACUUM"))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Make several queries of a reader see the same commit."""
        self.query("BEGIN")
        yield
        self.commit()

    def _guarded(self, action: Callable[[], Answer]) -> Answer:
        # A failure undoes the open transaction, and later writes would refer to what it held.
        if self._failure:
            raise self._failure
        try:
            # Also for a writer's queries, each of which would otherwise lock the file anew.
            while self._writes and not self._connection.in_transaction:
                self._try("BEGIN IMMEDIATE")
            return action()
        except sqlite3.DatabaseError as error:
            self._failure = _explain(self.path, error)
            raise self._failure from None


@contextmanager
def reading(path: Path, *, verify: bool = True) -> Iterator[Database]:
    """Open a store without changing it. Each query holds up a writer only while it runs."""
    if not _holds_store(path):
        raise TunerError(f"There is no store at {path}. `tuner grid` or `tuner refine` makes one.")
    with ExitStack() as stack:
        try:
            # Not mode=ro, under which SQLite could not undo a commit that a kill cut short.
            database = Database(path, stack.enter_context(_connect(path, "rw")))
        except sqlite3.DatabaseError as error:
            raise _explain(path, error) from None
        if not database.value("SELECT count(*) FROM sqlite_master"):
            raise TunerError(f"{path} holds no study yet. Run `tuner grid` or `tuner refine`.")
        if verify and not lock.is_being_written(path):  # its writer has verified it
            _verify(database)
        _from_format_1(database, READ_AS_2)
        database.query("PRAGMA query_only = ON")
        yield database


@contextmanager
def writing(path: Path) -> Iterator[Database]:
    """Open a store as its only writer, creating it if need be. Committing is up to the caller."""
    _holds_store(path)
    if not path.parent.is_dir():
        raise TunerError(f"The store cannot be made at {path}: there is no folder {path.parent}.")
    with ExitStack() as stack:
        try:
            stack.enter_context(lock.writing(path))
            stack.callback(_remove_if_empty, path)
            connection = stack.enter_context(_connect(path, "rwc"))
            if not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                connection.executescript(FORMAT_1)
            connection.execute(f"PRAGMA busy_timeout = {RETRY_SECONDS * 1000:.0f}")
        except sqlite3.DatabaseError as error:
            raise _explain(path, error) from None
        except OSError as error:
            trouble = _NO_SPACE if error.errno in (errno.ENOSPC, errno.EDQUOT) else _UNWRITABLE
            raise TunerError(f"The store {path} {trouble}. ({error.strerror})") from None
        database = Database(path, connection, writes=True)
        _verify(database)
        # Room for a transaction, which would lock readers out once it spilled into the file.
        database.query("PRAGMA cache_size = -16000")
        _from_format_1(database, UPGRADE_TO_2)
        yield database


def _from_format_1(database: Database, statements: Sequence[str]) -> None:
    if database.value("PRAGMA user_version") == 1:
        for statement in statements:
            database.query(statement)


def _connect(path: Path, mode: str) -> closing[sqlite3.Connection]:
    address = lock.uri_of(path.resolve(), mode)
    return closing(sqlite3.connect(address, uri=True, timeout=READERS_PATIENCE_SECONDS))


def _holds_store(path: Path) -> bool:
    """False if there is nothing yet. Foreign files are refused before SQLite can touch them."""
    try:
        with path.open("rb") as file:
            header = file.read(72)
    except FileNotFoundError:
        return False
    except OSError as error:
        raise TunerError(f"The store {path} cannot be opened: {error.strerror}.") from None
    if not header:
        return False
    elsewhere = "It was left as it is. Move it away, or name another store with --store PATH."
    if not header.startswith(b"SQLite format 3\0") or len(header) < 72:
        raise TunerError(f"{path} is not a tuner store, or is a damaged one. {elsewhere}")
    if int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise TunerError(f"{path} is another program's SQLite file, not a tuner store. {elsewhere}")
    if (found := int.from_bytes(header[60:64])) > FORMAT:
        raise TunerError(
            f"{path} has format {found}, from a newer version of tuner; this one reads up to "
            f"format {FORMAT}. Upgrade with `pip install -U heuristic-tuner`."
        )
    return True


def _verify(database: Database) -> None:
    if database.value("PRAGMA quick_check(1)") != "ok":
        raise TunerError(f"The store {database.path} {_DAMAGED}.")


def _remove_if_empty(path: Path) -> None:
    if path.is_file() and not path.stat().st_size:
        path.unlink()


def _explain(path: Path, error: sqlite3.DatabaseError) -> TunerError:
    trouble = _TROUBLE.get(_code_of(error), _UNKNOWN)
    return TunerError(f"The store {path} {trouble}. (SQLite: {error})")


def _code_of(error: sqlite3.DatabaseError) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
