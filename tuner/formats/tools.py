"""The fixed formats of other tools and of our own export, each known by its signature."""

import re
import sqlite3
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from tuner.core.errors import TunerError, choose
from tuner.core.rows import Column
from tuner.core.tables import DataTable, key_of, read_table
from tuner.core.words import counted
from tuner.formats.options import TableOptions
from tuner.formats.roles import SETTING_PREFIX, Roles
from tuner.formats.tidy import without_frame
from tuner.formats.vocabulary import KNOWN

OPTUNA = "Optuna's trials"
_SUFFIXES = (".csv", ".tsv", ".xlsx")
_EXPORT_RUN = ["repetition", "seed", "status", "success", "evaluations", "best"]
_EXPORT_FACTS = ["seconds", "goal", "target", "optimum", "max_evaluations", "max_seconds"]


def recognise_export(roles: Roles) -> None:
    """`tuner export`: problem, heuristic, the parameters, and then fixed columns."""
    names = [name.lower() for name in roles.table.header]
    start = names.index("repetition") if "repetition" in names else 0
    run = names[start : start + len(_EXPORT_RUN)]
    if names[:2] != ["problem", "heuristic"] or run != _EXPORT_RUN or "goal" not in names:
        return
    roles.source, roles.exported = "an export of runs", True
    roles.assign("params", range(2, start))
    roles.assign("settings", (c for c, name in enumerate(names) if name.startswith(SETTING_PREFIX)))
    for column in roles.unknown():
        role = {"heuristic": "algorithm", "best": "value"}.get(names[column], names[column])
        fixed = column < 2 or names[column] in _EXPORT_RUN + _EXPORT_FACTS
        if not fixed or (roles[role] and column):
            role = "measures" if roles.is_numeric(column) else "ignore"
        roles[role].insert(len(roles[role]) if column else 0, column)


def recognise_optuna(roles: Roles) -> None:
    """`Study.trials_dataframe()`. Its `state` is read as any column of that name is."""
    header = roles.table.header
    values = [c for c, name in enumerate(header) if re.fullmatch(r"values?(_.+)?", name)]
    if not (values and {"number", "state"} <= set(header)):
        return
    roles.source = OPTUNA
    if not roles.results and len(values) > 1:
        cause = f"{roles.table.path} has several objectives, and is ranked by one"
        choose("value", None, [header[column] for column in values], cause)
    roles.assign("measures" if roles.results else "value", values)
    for column in roles.unknown():
        if header[column].startswith("user_attrs_") and roles.is_numeric(column):
            roles.assign("measures", [column])
        elif re.fullmatch(
            r"|number|duration|(datetime|system_attrs|user_attrs)_.*", header[column]
        ):
            roles.assign("ignore", [column])


def recognise_scikit_learn(roles: Roles, options: TableOptions) -> TableOptions:
    """`cv_results_`: the splits' test scores are the results, and higher is always better."""
    header = roles.table.header
    metrics = [name.removeprefix("mean_test_") for name in header if name.startswith("mean_test_")]
    if not metrics or not any(name.startswith("param") for name in header):
        return options
    chosen = [header[column].removeprefix("mean_test_") for column in roles["value"]]
    if roles["runs"] or chosen not in ([], *([metric] for metric in metrics)):
        return options
    cause = f"{roles.table.path} has several metrics"
    metric = choose("metric", chosen[0] if chosen else options.metric, metrics, cause)
    if options.goal == "minimize":
        raise roles.error("scikit-learn negates losses, so higher is better. Leave out --minimize.")
    roles.source, split = "scikit-learn's cv_results_", rf"split\d+_test_{re.escape(metric)}"
    roles["value"].clear()
    roles.assign("runs", [c for c, name in enumerate(header) if re.fullmatch(split, name)])
    roles.assign("value", [] if roles["runs"] else [header.index(f"mean_test_{metric}")])
    roles.assign("params", roles.named({"nresources"}))  # in a halving search
    own = r"|params|iter|(mean|std|rank|split\d+)_(test_.*|train_.*|fit_time|score_time)"
    if not any(name.startswith("param_") for name in header):
        roles.assign("params", roles.named({"params"}))
    roles.assign("ignore", [c for c, name in enumerate(header) if re.fullmatch(own, name)])
    return replace(options, goal="maximize", metric=None)


def is_optuna_database(path: Path) -> bool:
    with suppress(sqlite3.Error), closing(sqlite3.connect(_read_only(path), uri=True)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        return {"studies", "trials", "trial_params"} <= tables
    return False


def _read_only(path: Path) -> str:
    return f"{path.absolute().as_uri()}?mode=ro"


def read_optuna_database(path: Path, name: str | None) -> DataTable:
    """A study as its data frame, with a column for each objective's direction beside it."""
    import optuna

    def connect() -> sqlite3.Connection:
        return sqlite3.connect(_read_only(path), uri=True)

    try:
        storage = optuna.storages.RDBStorage(
            "sqlite://", {"creator": connect}, skip_table_creation=True
        )
        names = optuna.get_all_study_names(storage) or [""]
        name = choose("study", name, names, f"{path} holds several studies")
        study = optuna.load_study(study_name=name, storage=storage)
        frame = study.trials_dataframe(("number", "value", "params", "user_attrs", "state"))
    except (TunerError, MemoryError):
        raise
    except Exception as error:  # Optuna's, SQLAlchemy's or SQLite's
        raise TunerError(f"Cannot read a study in {path}: {error}") from None
    if frame.empty:
        raise TunerError(f"The study '{name}' in {path} has no trials.")
    if len(directions := {it.name.lower() for it in study.directions}) == 1:
        frame["goal"] = directions.pop()
    columns = [Column.of(cells.map(str).where(cells.notna(), "")) for _, cells in frame.items()]
    return DataTable(
        path, list(frame.columns), columns, frame["number"].to_numpy(), f"study '{name}'"
    )


def tables_in(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.suffix.lower() in _SUFFIXES)
    return sorted(path for path in files if not path.name.startswith((".", "~$")))


def read_folder(folder: Path, sheet: str | None) -> DataTable:
    """Its tables, one below the other, with a last column `table` for their names."""
    tables = [without_frame(read_table(path, KNOWN, sheet=sheet)) for path in tables_in(folder)]
    first, keys = tables[0], list(map(key_of, tables[0].header))
    parts = []
    for table in tables:
        own = list(map(key_of, table.header))
        if sorted(own) != sorted(keys) or (own != keys and len(set(own)) < len(own)):
            raise TunerError(
                f"{table.path} has other columns than {first.path}. A folder is read as one "
                "table, so make the headers alike, or move one of the two out."
            )
        order = range(len(keys)) if own == keys else map(own.index, keys)
        parts.append([*map(table.cells, order), [table.path.stem] * len(table)])
    return replace(
        first,
        path=folder.resolve() if not folder.name else folder,
        header=[*first.header, "table"],
        columns=[Column.of(list(chain(*cells))) for cells in zip(*parts, strict=True)],
        lines=np.concatenate([table.lines for table in tables]),
        form=counted(len(tables), "file"),
        skipped=[row for table in tables for row in table.skipped],
        files=np.concatenate([np.full(len(table), table.path, object) for table in tables]),
    )
