"""The commands that run a study's code."""

import sys
from contextlib import nullcontext
from typing import Annotated

import typer
from typer import Option

from tuner.cli.shared import JsonOption, SpecArgument, StorePath, print_report, stdout_reserved

Jobs = Annotated[
    int | None, Option("--jobs", "-j", metavar="N", help="Runs at a time.  [default: all cores]")
]
RunsOption = Annotated[
    int | None, Option(metavar="Q", help="Runs a cell, instead of the spec's `runs`.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on the Dask cluster at tcp://HOST:PORT.")
]
Retry = Annotated[bool, Option("--retry", help="Run crashed runs again.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress and no notes.")]


def grid(
    spec: SpecArgument,
    jobs: Jobs = None,
    runs: RunsOption = None,
    as_json: JsonOption = False,
    race: Annotated[
        bool, Option("--race", help="Stop repeating configurations that are clearly out.")
    ] = False,
    retry: Retry = False,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Go on even if the first runs all crash.")
    ] = False,
    store: StorePath = None,
    scheduler: Scheduler = None,
    shard: Annotated[
        str | None, Option(metavar="I/N", help="Run part I of N, from 1, into a store of its own.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Run what is missing of the grid, then summarise."""
    from tuner.api import running

    with stdout_reserved():
        report = running.grid(
            spec,
            store=store,
            jobs=jobs,
            runs=runs,
            race=race,
            retry=retry,
            keep_going=keep_going,
            scheduler=scheduler,
            shard=shard,
            quiet=quiet,
        )
    if as_json or not shard:
        print_report(report, as_json, short=True)
    if report.crashed and not quiet:
        hint = f"Some runs crashed. `tuner replay {spec}` shows one, and --retry runs them again."
        print(hint, file=sys.stderr)
    raise typer.Exit(int(report.crashed))


def refine(
    spec: SpecArgument,
    jobs: Jobs = None,
    as_json: JsonOption = False,
    each: Annotated[
        bool,
        Option("--each", help="Tune every heuristic on an equal budget, then rank them."),
    ] = False,
    retry: Retry = False,
    store: StorePath = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Search the ranges for the best settings, then confirm them."""
    from tuner.api import running

    with stdout_reserved():
        report = running.refine(
            spec, store=store, jobs=jobs, each=each, retry=retry, scheduler=scheduler, quiet=quiet
        )
    print_report(report, as_json, short=True)
    raise typer.Exit(int(report.crashed))


def check(
    spec: SpecArgument,
    runs: RunsOption = None,
    store: StorePath = None,
    run: Annotated[bool, Option(help="Try your own heuristics twice with one seed.")] = True,
) -> None:
    """Check a spec, count its runs, and test its repeatability."""
    from tuner.api import checking, places
    from tuner.api.studies import checked_study

    with stdout_reserved():
        study = checked_study(spec, runs)
        study, lines = checking.plan(study, places.store_of(spec, store), run)
    print(*lines, sep="\n", flush=True)
    crashed = False
    for rehearsal in checking.rehearse(study) if run else ():
        print(rehearsal.text, flush=True)
        crashed |= rehearsal.crashed
    raise typer.Exit(int(crashed))


def replay(
    spec: SpecArgument,
    settings: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME=VALUE]...", help="Values of parameters.")
    ] = None,
    heuristic: Annotated[str | None, Option(metavar="LABEL", help="Which heuristic.")] = None,
    problem: Annotated[str | None, Option(metavar="LABEL", help="Which problem.")] = None,
    repetition: Annotated[
        int | None, Option(metavar="R", min=0, max=2**31 - 1, help="Which repetition, from 0.")
    ] = None,
    seed: Annotated[
        int | None, Option(metavar="S", help="The run that has this seed in runs.csv.")
    ] = None,
    store: StorePath = None,
) -> None:
    """Make one run in this process, without storing it.

    Of the runs that match, this takes the first that crashed, or else the first. After `refine`,
    and without NAME=VALUE, that is the first of the recommendation.
    """
    from tuner.api import places, replaying
    from tuner.api.current import Current
    from tuner.api.recommended import recommended_run
    from tuner.api.studies import checked_study
    from tuner.execution.store import Store

    path = places.store_of(spec, store)
    study = Current(checked_study(spec), path).study
    cells = replaying.matching_cells(study, heuristic, problem, settings or [])
    with Store.reading(path) if path.exists() else nullcontext() as opened:
        choice = replaying.choose(study, cells, opened, repetition, seed)
        has_crashed = choice.stored and choice.stored.status == "crashed"
        if opened and not (settings or has_crashed or seed is not None):
            choice = recommended_run(study, opened, heuristic, problem, repetition) or choice
    print(choice, flush=True)
    outcome = replaying.replay(study, choice)
    print(*replaying.account(outcome, choice), sep="\n")
    raise typer.Exit(int(outcome.status == "crashed"))
