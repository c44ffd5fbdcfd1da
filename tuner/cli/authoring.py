"""The commands that help to write a spec."""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from tuner.core.errors import TunerError, did_you_mean
from tuner.study import templates

_WIDTH = 80


def init(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help=f"A template ({', '.join(templates.WAYS)}) or a shipped study.",
            show_default=False,
        ),
    ] = None,
    where: Annotated[
        Path, typer.Argument(help="The folder to write to, or the spec's file name.")
    ] = Path(),
    show: Annotated[bool, typer.Option("--list", help="Only show what there is.")] = False,
) -> None:
    """Write a working spec to start from. Nothing is ever overwritten."""
    if show:
        _offer()
        return
    chosen = Path(name).name.removesuffix(".toml") if name else templates.WAYS[0]
    if name and name.endswith(".toml") and where == Path():  # `tuner init mine.toml`
        chosen, where = chosen if chosen in templates.shipped() else templates.WAYS[0], Path(name)
    spec = where if where.suffix == ".toml" else where / f"{chosen}.toml"
    _, *others = templates.copy_out(chosen, spec)
    beside = f"{len(others)} more files" if others[2:] else " and ".join(map(str, others))
    print(f"Wrote {spec}{f' with {beside}' if others else ''}. Run it:\n")
    search = "refine" if chosen.startswith("refine") else "grid"
    print(f"    tuner {search} {shlex.quote(spec.as_posix())}")
    if name is None:
        print()
        _offer()


def _offer() -> None:
    specs = templates.shipped()
    width = max(map(len, specs))
    for heading, are_ways in ("Templates", True), ("Studies", False):
        print(f"{heading}, for `tuner init NAME`:")
        for name, spec in specs.items():
            if (name in templates.WAYS) == are_ways:
                _print_beside(f"  {name:{width}}  ", templates.summary_of(spec))


def list_builtins(
    name: Annotated[
        str | None, typer.Argument(help="Show only this one.", show_default=False)
    ] = None,
) -> None:
    """Show the built-in heuristics and problems, with their parameters."""
    from tuner.study.manual import parameters_of, purpose_of
    from tuner_heuristics import HEURISTICS
    from tuner_problems import PROBLEMS

    known = [*HEURISTICS, *PROBLEMS, "heuristics", "problems"]
    if name is not None and name not in known:
        raise TunerError(f"'{name}' is not built in. {did_you_mean(name, known)}")
    for group, builtins, first in ("heuristics", HEURISTICS, "run"), ("problems", PROBLEMS, None):
        for each, builtin in builtins.items():
            if name not in (None, each, group):
                continue
            domains = f"  for {', '.join(builtin.domains)} domains" if first else ""
            print(f"[{group}.{each}]{domains}")
            _print_beside("  ", purpose_of(builtin))
            for entry in parameters_of(builtin, first):
                setting = f"{entry.name} = {entry.default}" if entry.default else entry.name
                _print_beside(f"    {setting:28}  ", f"{entry.meaning} ({entry.allowed})".lstrip())
            print()


def _print_beside(head: str, text: str) -> None:
    print(textwrap.fill(text, _WIDTH, initial_indent=head, subsequent_indent=" " * len(head)))
