"""Optuna's storage in an SQLite file of any name."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from sqlalchemy.exc import OperationalError


@contextmanager
def sqlite_storage(path: Path) -> Iterator[Any]:
    """Optuna's storage in a file. The path stays out of the URL, where "?" and "%" are special.

    The block's end closes the file. A study that is used later opens it again.
    """
    connect = partial(sqlite3.connect, path, check_same_thread=False)
    try:
        storage = RDBStorage("sqlite:///file", engine_kwargs={"creator": connect})
        try:
            yield storage
        finally:
            storage.remove_session()
            storage.engine.dispose()
    except (OperationalError, StorageInternalError) as error:
        raise OSError(str(error.__cause__)) from None
