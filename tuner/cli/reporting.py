"""The commands that read results."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from tuner.cli.questions import answering
from tuner.cli.shared import JsonOption, StorePath, print_report
from tuner.core.errors import TunerError
from tuner.formats.options import OPTION_HELP

SourceArgument = Annotated[
    Path | None,
    typer.Argument(
        metavar="[SOURCE]",
        help="A spec, a store, a table of results or a folder of them, an Optuna database or "
        "IOHprofiler logs.  "
        "[default: the newest store here]",
    ),
]
SearchOption = Annotated[
    str | None,
    Option(
        metavar="grid|refine|each",
        help="Whose runs to take.  [default: those of `refine --each` if it ran last, else the "
        "grid's, if any]",
    ),
]
Force = Annotated[
    bool, Option("--force", help="Replace a file that tuner did not write, unless it is an input.")
]


def _table(name: str) -> Any:
    return Option(f"--{name}", help=OPTION_HELP[name])


def report(
    source: SourceArgument = None,
    rank_by: Annotated[
        str | None,
        Option(
            metavar="MEASURE",
            help="Such as F, ERT or best; or two, for their Pareto front: best,seconds.",
        ),
    ] = None,
    as_json: JsonOption = False,
    output: Annotated[
        list[Path] | None,
        Option("--output", "-o", metavar="FILE", help="Write .html, .md, .tex, .csv or .json."),
    ] = None,
    figures: Annotated[
        Path | None, Option(metavar="DIR", help="Write every figure as PDF and PNG.")
    ] = None,
    force: Force = False,
    verbatim: Annotated[
        bool, Option("--verbatim", help="In files, keep the spec's comments, keys and full paths.")
    ] = False,
    budget: Annotated[
        int | None, Option(metavar="N", help="Judge runs as if stopped after N evaluations.")
    ] = None,
    cost: Annotated[
        str | None,
        Option(
            metavar="NAME", help="What F and ERT count: evaluations, seconds or a number of yours."
        ),
    ] = None,
    overall: Annotated[
        str | None, Option(metavar="mean|geometric|rank", help="How to combine the problems.")
    ] = None,
    penalty: Annotated[
        float | None, Option(metavar="FACTOR", help="In PAR, a failure costs so many limits.")
    ] = None,
    targets: Annotated[
        str | None,
        Option(metavar="LIST", help="Distances from the optimum for the ECDF, such as 10,1,0.1."),
    ] = None,
    control: Annotated[
        str | None, Option(metavar="NAME", help="Whom to test the others against, by problem.")
    ] = None,
    paired: Annotated[
        bool | None, Option("--paired/--unpaired", help="Whether tests pair runs by repetition.")
    ] = None,
    store: StorePath = None,
    search: SearchOption = None,
    target: Annotated[float | None, _table("target")] = None,
    maximize: Annotated[bool, Option("--maximize", help="In a table, more is better.")] = False,
    minimize: Annotated[bool, Option("--minimize", help="In a table, less is better.")] = False,
    problem: Annotated[str | None, _table("problem")] = None,
    algorithm: Annotated[str | None, _table("algorithm")] = None,
    algorithms: Annotated[str | None, _table("algorithms")] = None,
    params: Annotated[str | None, _table("params")] = None,
    value: Annotated[str | None, _table("value")] = None,
    runs: Annotated[str | None, _table("runs")] = None,
    measures: Annotated[str | None, _table("measures")] = None,
    evaluations: Annotated[str | None, _table("evaluations")] = None,
    success: Annotated[str | None, _table("success")] = None,
    failed: Annotated[str | None, _table("failed")] = None,
    ignore: Annotated[str | None, _table("ignore")] = None,
    metric: Annotated[str | None, _table("metric")] = None,
    sheet: Annotated[str | None, _table("sheet")] = None,
    study: Annotated[str | None, _table("study")] = None,
    decimal: Annotated[str | None, _table("decimal")] = None,
) -> None:
    """Analyse a study, a table of results or IOHprofiler logs."""
    table = {name: given for name, given in locals().items() if name in OPTION_HELP}
    from tuner.api.sources import load
    from tuner.core.words import counted
    from tuner.execution.progress import say

    if maximize and minimize:
        raise TunerError("--maximize and --minimize contradict each other. Give one.")
    for path in output or []:
        from tuner.report.writers import check_suffix

        check_suffix(path)
    table["goal"] = "maximize" if maximize else "minimize" if minimize else None
    read = partial(
        load,
        source,
        store=store,
        search=search,
        rank_by=rank_by,
        budget=budget,
        cost=cost,
        overall=overall,
        penalty=penalty,
        targets=_distances(targets),
        control=control,
        paired=paired,
    )
    found = answering(read, table)
    for path in output or []:
        found.check_output(path, force)
    if figures:
        written = found.write_figures(figures, force=force, verbatim=verbatim)
        say(f"Wrote {counted(len(written), 'file')} to {figures}.")
    for path in output or []:
        found.write(path, figures, force=force, verbatim=verbatim)
        say(f"Wrote {path}.")
    if as_json or not (output or figures):
        print_report(found, as_json)


def _distances(text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(word) for word in text.split(",")]
    except ValueError:
        raise TunerError(f"--targets is '{text}', but must list numbers: 10,1,0.1.") from None


class Format(StrEnum):
    csv = "csv"
    ioh = "ioh"
    optuna = "optuna"
    trials = "trials"


_DEFAULT_NAMES = {"csv": "runs.csv", "ioh": "ioh", "optuna": "optuna.db", "trials": "trials.csv"}


def export(
    source: SourceArgument = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="[default: runs.csv, ioh, optuna.db or trials.csv]",
        ),
    ] = None,
    format: Annotated[
        Format,
        Option(
            help="A table (.csv, .tsv, .xlsx), IOHprofiler logs, refine's Optuna study, or a "
            "table of every run that refine made."
        ),
    ] = Format.csv,
    force: Force = False,
    store: StorePath = None,
    search: SearchOption = None,
) -> None:
    """Write the raw runs."""
    from tuner.api.sources import load
    from tuner.core.output import check_replaceable
    from tuner.execution.progress import say

    path = output or Path(_DEFAULT_NAMES[format])
    if source and path.is_file():  # before reading, which may take long or fail
        check_replaceable(path, force=True, inputs=[source])
    found = load(source, store=store, search=search)
    found.export(path, format, force=force)
    for note in found.results.notes:
        say(note)
    say(f"Wrote {path}.")
