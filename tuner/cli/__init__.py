"""The `tuner` command. Each subcommand imports what it needs when it runs, to start quickly."""

import gc
import sys
from typing import Annotated, NoReturn

import typer

from tuner.cli import authoring, importing, reporting, running, stores
from tuner.cli.signals import stop_on_signals
from tuner.core.errors import TunerError

app = typer.Typer(
    help="Tune the parameters of stochastic optimisers and rank them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(authoring.init)
app.command("import")(importing.import_scenario)
app.command("list")(authoring.list_builtins)
for _command in (
    running.check,
    running.grid,
    running.refine,
    running.replay,
    reporting.report,
    reporting.export,
    stores.merge,
    stores.prune,
):
    app.command()(_command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tuner {version('heuristic-tuner')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def run(arguments: list[str]) -> int:
    """Execute a command line in this process, and return its exit status."""
    try:
        app(arguments, prog_name="tuner")
    except TunerError as error:
        from tuner.execution.errors import AllCrashed

        print(f"Error: {error}", file=sys.stderr)
        return 1 if isinstance(error, AllCrashed) else 2
    except MemoryError:
        print("Error: this needs more memory than there is. Stored runs are safe.", file=sys.stderr)
        return 2
    except SystemExit as exit:
        return int(exit.code or 0)
    return 0


def main() -> NoReturn:
    exit_if_signalled = stop_on_signals()
    # Imports make most of this process's objects, and collecting among them finds nothing.
    gc.set_threshold(100_000)
    try:
        status = run(sys.argv[1:])
    finally:
        exit_if_signalled()
    gc.freeze()
    sys.exit(status)
