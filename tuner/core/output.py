"""Writing files without ever losing one: whole or not at all, and only over what tuner wrote."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from tuner.core.errors import TunerError


@contextmanager
def replacing(path: Path, force: bool = False, inputs: Iterable[Path] = ()) -> Iterator[Path]:
    """A draft to fill, which takes the place of `path` when the block ends without an error.

    The draft has the same suffix. A link is followed, and a file keeps its permissions.
    """
    check_replaceable(path, force, inputs)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".tuner-{uuid.uuid4().hex}{path.suffix}")
    try:
        with _explained(path):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())  # a network disk may only now say that it is full
            if target.exists():
                shutil.copymode(target, draft)
            _remember(draft)
            draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def check_replaceable(path: Path, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse one of the `inputs` always, and without `force` any file that tuner did not write.

    A file of tuner's that has been edited since is the user's.
    """
    with _explained(path):
        if not path.exists():
            return
        if not path.is_file():
            raise TunerError(f"{path} is a folder, a pipe or a device. Name a file.")
        if any(each.exists() and path.samefile(each) for each in inputs):
            raise TunerError(
                f"Writing to {path} would destroy an input of these results. Choose another name."
            )
        if not os.access(path, os.W_OK):
            raise TunerError(f"{path} is write-protected. Choose another name.")
        if not force and path.stat().st_size and not is_ours(path):
            raise TunerError(
                f"{path} exists, and tuner did not write it or it was edited since. "
                "Choose another name, or replace it with --force (in Python, force=True)."
            )


def _record() -> Path:
    """The digests of all that tuner wrote. They are kept apart, since a CSV can carry no mark."""
    return platformdirs.user_state_path("tuner") / "written"


def _remember(path: Path) -> None:
    with suppress(OSError):  # without the record, the file merely counts as the user's
        _record().parent.mkdir(parents=True, exist_ok=True)
        with _record().open("ab") as record:
            record.write(_digest(path) + b"\n")


def is_ours(path: Path) -> bool:
    """Whether the file is as tuner wrote it."""
    try:
        return _digest(path) in _record().read_bytes()
    except OSError:
        return False


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32].encode()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TunerError(
            f"Cannot write {path}: {error.strerror or error}. Choose another place."
        ) from None
