"""The files that results were made from, which no output may replace."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tuner.api import places
from tuner.core.errors import TunerError
from tuner.core.results import Results
from tuner.execution.store.inputs import seen_files


def inputs_of(results: Results, store: Path | None, source: Path | None) -> Iterator[Path]:
    """The table or logs; or the store, its shards, its spec and the files that the study uses."""
    if source:
        yield from source.rglob("*") if source.is_dir() else [source]
    if not store:
        return
    from tuner.study.spec import read_outline

    spec = source if source and places.is_spec(source) else places.spec_of(store)
    yield from (store, spec, *places.shards_of(store))
    with suppress(TunerError, tomllib.TOMLDecodeError):  # the spec may have been spoilt since
        if spec.is_file():
            folder, outline = spec.parent, read_outline(spec)
        else:
            folder, outline = Path(), read_outline(tomllib.loads(results.provenance["spec"]))
        yield from (folder / name for name in seen_files(store))
        # Each is called something like "the file cities.csv".
        yield from (folder / name.split(" ", 2)[-1] for name in outline.fingerprints)
