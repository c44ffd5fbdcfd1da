"""The result of a study, as Python users meet it."""

from __future__ import annotations

import io
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from tuner.api.inputs import inputs_of
from tuner.api.places import SUFFIX, StrPath
from tuner.core.errors import TunerError
from tuner.core.output import check_replaceable, replacing
from tuner.core.results import Results
from tuner.execution.progress import say
from tuner.report import frames
from tuner.report.build import build_document
from tuner.report.findings import Findings
from tuner.report.terminal import WIDTH, print_document

if TYPE_CHECKING:
    import optuna
    import pandas as pd


class Report:
    """A study's runs and what follows from them. `print` shows the whole report."""

    def __init__(
        self,
        results: Results,
        store: Path | None = None,
        crashed: bool = False,
        source: Path | None = None,
    ) -> None:
        self.results = results
        self.store = store
        self._origin = store and store.absolute(), source and source.absolute()
        self.crashed = crashed or bool((results.runs["status"] == "crashed").any())
        self._findings = Findings(results)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run: the table that `tuner export` writes."""
        return self.trials if self._is_unfinished else frames.runs(self._findings)

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for every run that `refine` made, in order, with its phase and its cut-off."""
        from tuner.execution.store.trial_table import read_trials

        notes = self.results.searches.items()
        searches = [note.get("search", "") for name, note in notes if name != "race"]
        if not (searches and self._origin[0]):
            raise TunerError("There are no trials here, since `tuner refine` has not run.")
        return read_trials(self._origin[0], searches)

    @property
    def _is_unfinished(self) -> bool:
        """Whether this is of a refinement that has no fresh runs to show yet."""
        is_refined = self.results.provenance.get("search") in ("refine", "each")
        return bool(self.store and is_refined and self.results.runs.empty)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each configuration on each problem, with every measure."""
        return frames.cells(self._findings)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row a configuration, best first, over all problems."""
        return frames.ranking(self._findings)

    @cached_property
    def impact(self) -> pd.DataFrame:
        """A row for each value of each parameter."""
        return frames.impact(self._findings)

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        from tuner.report.summary import as_json

        return as_json(self._findings)

    def optuna_study(self, storage: StrPath | None = None, *, force: bool = False) -> optuna.Study:
        """The trials of `refine`, in memory or in a new SQLite file for optuna-dashboard."""
        import optuna

        from tuner.api.optuna_file import sqlite_storage
        from tuner.report.sections.refine import result_of
        from tuner.search.trials import optuna_study

        if "each" in self.results.searches:
            raise TunerError("Each heuristic has its own study. Name one: --search each:LABEL.")
        if not (result := result_of(self._findings)):
            raise TunerError("There is no Optuna study here, since `tuner refine` has not run.")
        if not storage:
            return optuna_study(result)
        path = Path(storage).absolute()
        if path.name.endswith(SUFFIX):
            raise TunerError(f"A name that ends in {SUFFIX} is a store's. Choose another name.")
        self.check_output(path, force)
        with replacing(path, force) as draft, sqlite_storage(draft) as drafted:
            name = optuna_study(result, drafted).study_name
        with sqlite_storage(path) as written:
            return optuna.load_study(study_name=name, storage=written)

    def show(self, short: bool = False, console: Console | None = None) -> None:
        """Print the report, in colour where that is possible."""
        print_document(build_document(self._findings, short), console or Console())

    def write(
        self,
        path: StrPath,
        figures: StrPath | None = None,
        *,
        force: bool = False,
        verbatim: bool = False,
    ) -> None:
        """Write .html, .md, .tex, .json or, of the ranking, .csv. `figures` is a folder to link.

        `force` replaces a file that tuner did not write. `verbatim` keeps the spec's comments,
        keys and absolute paths.
        """
        from tuner.report.writers import write_report

        self.check_output(path, force)
        findings = self._findings if verbatim else self._shareable
        write_report(findings, Path(path), Path(figures) if figures else None, force)

    def write_figures(
        self, folder: StrPath, *, force: bool = False, verbatim: bool = False
    ) -> list[Path]:
        """Write every figure as PDF and PNG."""
        from tuner.report.writers import write_figures

        findings = self._findings if verbatim else self._shareable
        inputs = self._inputs if os.path.exists(folder) else []  # noqa: PTH110
        return write_figures(findings, Path(folder), force, inputs)

    def export(self, path: StrPath, format: str = "csv", *, force: bool = False) -> None:
        """Write `runs` as a table ("csv") or logs ("ioh"), "trials" as a table, or "optuna"."""
        if format in ("csv", "trials"):
            from tuner.formats.export import write_table

            self.check_output(path, force)
            write_table(self.runs if format == "csv" else self.trials, Path(path), force)
        elif format == "ioh":
            from tuner.formats.ioh import write_ioh

            for note in write_ioh(self.results, Path(path)):
                say(note)
        elif format == "optuna":
            self.optuna_study(path, force=force)
        else:
            raise TunerError(
                f"There is no format '{format}'. Choose from: csv, ioh, optuna, trials."
            )

    def check_output(self, path: StrPath, force: bool = False) -> None:
        """Raise the error that writing over this file would."""
        if os.path.exists(path):  # noqa: PTH110, since pathlib's test raises on a bad name
            check_replaceable(Path(path), force, self._inputs)

    @cached_property
    def _inputs(self) -> list[Path]:
        return list(inputs_of(self.results, *self._origin))

    @cached_property
    def _shareable(self) -> Findings:
        from tuner.report.writers.sharing import shareable

        return Findings(shareable(self.results))

    def _text(self, short: bool) -> str:
        text = io.StringIO()
        self.show(short, Console(file=text, width=WIDTH, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()

    def __str__(self) -> str:
        return self._text(short=False)

    def __repr__(self) -> str:
        return self._text(short=True)
