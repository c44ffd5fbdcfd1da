"""Where stores are, and what they are called."""

import glob
import os
import re
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.study.scenarios import is_scenario

SUFFIX = ".tuner.db"
_SHARD = re.compile(rf"\.shard-\d+-of-\d+(?={re.escape(SUFFIX)}$)")

StrPath = str | os.PathLike[str]


def is_spec(path: Path) -> bool:
    return path.suffix.lower() == ".toml" or is_scenario(path)


def is_store(path: Path) -> bool:
    """Whether the file is a store: by its suffix, or else by its first bytes."""
    if path.suffix.lower() in (".db", ".sqlite", ".sqlite3"):
        return True
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def store_of(spec: Path, store: StrPath | None = None) -> Path:
    return Path(store) if store else spec.with_name(spec.stem + SUFFIX)


def shard_of(store: Path, number: int, total: int) -> Path:
    return store.with_name(f"{store.name.removesuffix(SUFFIX)}.shard-{number}-of-{total}{SUFFIX}")


def shards_of(store: Path) -> list[Path]:
    stem = glob.escape(store.name.removesuffix(SUFFIX))
    return sorted(store.parent.glob(f"{stem}.shard-*-of-*{SUFFIX}"))


def whole_of(shard: Path) -> Path:
    return shard.with_name(_SHARD.sub("", shard.name))


def spec_of(store: Path) -> Path:
    stem = store.name.removesuffix(SUFFIX)
    spec, scenario = store.with_name(f"{stem}.toml"), store.with_name(f"{stem}.txt")
    return scenario if not spec.is_file() and is_scenario(scenario) else spec


def newest_store() -> Path:
    stores = [path for pattern in ("*", "*/*") for path in Path().glob(pattern + SUFFIX)]
    if not (stores := [path for path in stores if path.is_file()]):
        raise TunerError(
            f"There is no store (*{SUFFIX}) in this folder or its subfolders. "
            "Run `tuner grid SPEC` first, or name a spec, a store or a table of results."
        )
    return max(stores, key=lambda path: path.stat().st_mtime_ns)


def to_merge(sources: list[Path]) -> tuple[list[Path], Path | None]:
    """The stores that some specs and stores stand for, and the one study's store if it is clear."""
    stores = [path for path in sources if not is_spec(path)]
    wholes = {store_of(path) for path in sources if is_spec(path)}
    if not stores and not (
        stores := [shard for each in sorted(wholes) for shard in shards_of(each)]
    ):
        raise TunerError(f"{sources[0]} has no shards. `tuner grid --shard I/N` makes them.")
    wholes = wholes or {whole_of(path) for path in stores}
    return stores, wholes.pop() if len(wholes) == 1 else None
