"""The commands that look after stores."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tuner.core.errors import TunerError


def merge(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Stores, or a spec for all its shards.")
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            "--store",
            metavar="STORE",
            help="The store to add to.  [default: the one that the shards are part of]",
        ),
    ] = None,
) -> None:
    """Join stores, such as the shards of a job array."""
    from tuner.api import places
    from tuner.core.words import counted
    from tuner.execution.store import merge_stores

    stores, whole = places.to_merge(sources)
    if not (target := output or whole):
        raise TunerError("These are not shards of one study, so name the joint store with -o.")
    merged = merge_stores(stores, target)
    print(
        f"Added {counted(merged.added, 'run')} from {counted(len(stores), 'store')} to {target}; "
        f"{merged.present:,} were there already."
    )
    if merged.note:
        print(merged.note)


def prune(
    source: Annotated[Path, Argument(metavar="SOURCE", help="A spec or a store.")],
    unused: Annotated[
        bool,
        Option("--unused", help="Also drop cells that left the grid, and those that refine tried."),
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count.")] = False,
) -> None:
    """Delete outdated runs from a store."""
    from tuner.api import places, pruning
    from tuner.core.words import counted

    path = places.store_of(source) if places.is_spec(source) else source
    before = path.stat().st_size if path.is_file() else 0
    count, is_shared = pruning.prune(source, path, unused, dry_run)
    runs = counted(count, "unused run" if unused else "outdated run")
    if is_shared:
        print(
            f"Nothing was deleted: all dicts without a title share {path}, so another study's runs "
            "look like outdated ones. --unused keeps only what the last report shows."
        )
    elif dry_run or not count:
        print(f"{path} has {runs}.")
    else:
        after = path.stat().st_size
        print(f"Deleted {runs}: {path} went from {before / 1e6:.1f} to {after / 1e6:.1f} MB.")
