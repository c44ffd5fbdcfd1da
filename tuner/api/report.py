"""The result of a study, as Python users meet it."""

from __future__ import annotations

import io
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from tuner.api.places import Place
from tuner.core.errors import TunerError
from tuner.core.results import Results
from tuner.execution.progress import say
from tuner.report.build import build_document
from tuner.report.findings import Findings
from tuner.report.terminal import WIDTH, print_document

if TYPE_CHECKING:
    import optuna
    import pandas as pd


class Report:
    """A study's runs and what follows from them. `print` shows the whole report."""

    def __init__(self, results: Results, store: Path | None = None, crashed: bool = False) -> None:
        self.results = results
        self.store = store
        self.crashed = crashed or bool((results.runs["status"] == "crashed").any())
        self._findings = Findings(results)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row a run: the table that `tuner export` writes."""
        return self._findings.run_table()

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each configuration on each problem, with every measure."""
        return self._findings.cells

    @property
    def ranking(self) -> pd.DataFrame:
        """A row a configuration, best first, over all problems."""
        return self._findings.ranking

    @property
    def impact(self) -> pd.DataFrame:
        """A row for each value of each parameter."""
        return self._findings.impact

    def as_json(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        from tuner.report.summary import as_json

        return as_json(self._findings)

    def optuna_study(self, storage: Place | None = None) -> optuna.Study:
        """The trials of `refine`, in memory or in a new SQLite file for optuna-dashboard."""
        from tuner.search.trials import optuna_study

        if "refine" not in self.results.searches:
            raise TunerError("There is no Optuna study here, since `tuner refine` has not run.")
        path = Path(storage) if storage else None
        if path and (path.exists() or not os.access(path.parent, os.W_OK)):
            raise TunerError(f"{path} exists already or cannot be written. Choose another name.")
        return optuna_study(self.results.searches["refine"], f"sqlite:///{path}" if path else None)

    def show(self, short: bool = False, console: Console | None = None) -> None:
        """Print the report, in colour where that is possible."""
        print_document(build_document(self._findings, short), console or Console())

    def write(self, path: Place, figures: Place | None = None) -> None:
        """Write .html, .md, .tex, .json or, of the ranking, .csv. `figures` is a folder to link."""
        from tuner.report.writers import write_report

        write_report(self._findings, Path(path), Path(figures) if figures else None)

    def write_figures(self, folder: Place) -> list[Path]:
        """Write every figure as PDF and PNG."""
        from tuner.report.writers import write_figures

        return write_figures(self._findings, Path(folder))

    def export(self, path: Place, format: str = "csv") -> None:
        """Write the runs as a table ("csv") or logs ("ioh"), or refine's trials ("optuna")."""
        if format == "csv":
            from tuner.formats.export import write_table

            write_table(self.runs, Path(path))
        elif format == "ioh":
            from tuner.formats.ioh import write_ioh

            for note in write_ioh(self.results, Path(path)):
                say(note)
        elif format == "optuna":
            self.optuna_study(path)
        else:
            raise TunerError(f"There is no format '{format}'. Choose from: csv, ioh, optuna.")

    def _text(self, short: bool) -> str:
        text = io.StringIO()
        self.show(short, Console(file=text, width=WIDTH, force_jupyter=False, color_system=None))
        return text.getvalue().rstrip()

    def __str__(self) -> str:
        return self._text(short=False)

    def __repr__(self) -> str:
        return self._text(short=True)
