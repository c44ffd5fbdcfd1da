"""A user's file as text."""

from collections.abc import Iterator
from pathlib import Path

from tuner.core.errors import TunerError

MAX_BYTES = 500_000_000
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]  # the first that fits is taken


def read_text(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """The file's text, with "\\n" for every kind of line end."""
    from charset_normalizer import from_bytes

    content = read_bytes(path, max_bytes)
    matches = from_bytes(content, cp_isolation=ENCODINGS, threshold=99, preemptive_behaviour=False)
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise TunerError(f"{path} is not a text file. Unpack it, or save it as UTF-8 text.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_bytes(path: Path, max_bytes: int = MAX_BYTES) -> bytes:
    try:
        check_size(path, path.stat().st_size, max_bytes)
        if not path.is_file():
            raise TunerError(f"{path} is a folder, a pipe or a device. Name a file.")
        return path.read_bytes()
    except OSError as error:
        raise TunerError(f"Cannot read {path}: {error.strerror}.") from None


def check_size(path: Path, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TunerError(
            f"{path} holds {size / 1e6:,.0f} MB; the limit is {max_bytes / 1e6:,.0f} MB."
        )


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """Each line with its end, without a second copy of the whole text."""
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def error_at(source: object, line: int, message: str) -> TunerError:
    return TunerError(f"{source}, line {line}: {message}")


def quoted(text: str) -> str:
    """A piece of the file, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
