"""Options and output that several commands have in common."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from tuner.api.report import Report

SpecArgument = Annotated[
    Path,
    typer.Argument(metavar="SPEC", help="The study's TOML file, or a scenario of irace or SMAC."),
]
StorePath = Annotated[
    Path | None,
    typer.Option("--store", metavar="PATH", help="Instead of <spec>.tuner.db beside the spec."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]


@contextmanager
def stdout_reserved() -> Iterator[None]:
    """Send to stderr whatever users' code prints, in Python or in C, while it is imported."""
    sys.stdout.flush()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        os.dup2(saved, 1)
        os.close(saved)


def print_report(report: "Report", as_json: bool, short: bool = False) -> None:
    if as_json:
        print(json.dumps(report.as_json(), allow_nan=False))
    else:
        report.show(short)
