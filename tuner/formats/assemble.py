"""Runs from elsewhere as `Results`, with a note on whatever is missing or duplicated."""

from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tuner.core.arrays import Floats
from tuner.core.results import Configuration, Results
from tuner.core.rows import Codes
from tuner.core.words import first_few

STATUSES = ["ok", "crashed", "timeout"]


def combine(rows: int, groupings: Iterable[Codes]) -> Codes:
    """The groups of rows that agree in every grouping."""
    combined = np.zeros(rows, np.int64)
    for codes in groupings:
        if combined.max() >= rows:  # keeps the product below from overflowing
            combined = pd.factorize(combined)[0]
        combined *= codes.max() + 1
        combined += codes
    if (combined[1:] > combined[:-1]).all():  # hashing is slowest where all differ
        return np.arange(rows)
    return pd.factorize(combined)[0]


def first_rows(codes: Codes) -> Codes:
    """The first row of each group."""
    return np.searchsorted(np.maximum.accumulate(codes), np.arange(codes.max() + 1))


def runs_frame(columns: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """The frame of `Results.runs`.

    `status` holds positions in STATUSES, and `success` holds 1, 0 or NaN.
    """
    rows = len(columns["problem"])
    if "repetition" not in columns:
        cell = pd.Series(combine(rows, (columns["problem"], columns["configuration"])))
        columns = {**columns, "repetition": cell.groupby(cell).cumcount().to_numpy()}
    frame = pd.DataFrame(
        {
            "problem": columns["problem"],
            "configuration": columns["configuration"],
            "repetition": columns["repetition"],
            "seed": np.zeros(rows, np.int64),
            "status": 0,
            **dict.fromkeys(("success", "evaluations", "best", "seconds"), np.nan),
            **columns,
        },
        copy=False,
    )
    frame["status"] = pd.Categorical.from_codes(frame["status"], pd.Index(STATUSES))
    frame["success"] = frame["success"].astype("boolean")
    order = np.lexsort([columns[name] for name in ("repetition", "configuration", "problem")])
    return frame.take(order).reset_index(drop=True)


def reaches(values: Floats, target: Floats | float, sign: Floats | float) -> NDArray[np.bool_]:
    """Whether values meet a target, which may have been typed with fewer digits."""
    return np.less_equal(sign * values, sign * target + np.minimum(1e-9 * np.abs(target), 1e-6))


def notes_on_gaps(results: Results) -> list[str]:
    """Which configurations lack a problem, and which cells have more or fewer runs than most."""
    keys = results.runs[["problem", "configuration"]]
    starts = np.flatnonzero(keys.ne(keys.shift(fill_value=-1)).any(axis=1))  # they are sorted
    sizes = pd.Series(
        np.diff(starts, append=len(keys)), pd.MultiIndex.from_frame(keys.iloc[starts])
    )
    notes = []
    cells = len(results.problems) * len(results.configurations)
    if missing := cells - len(sizes):
        present = set(sizes.index)
        pairs = product(range(len(results.problems)), range(len(results.configurations)))
        absent = (_cell(results, *pair) for pair in pairs if pair not in present)
        notes.append(
            f"Missing: {missing:,} of {cells:,} cells have no run: {first_few(absent, missing)}."
        )
    usual = int(sizes.mode().min())
    for differs, words in (
        (sizes < usual, "Missing runs"),
        (sizes > usual, "Extra or duplicate runs"),
    ):
        if odd := list(zip(sizes.index[differs], sizes[differs], strict=True)):
            shown = (f"{_cell(results, *pair)} has {size}" for pair, size in odd)
            notes.append(f"{words}? Most cells have {usual}, but {first_few(shown, len(odd))}.")
    return notes


def _cell(results: Results, problem: int, configuration: int) -> str:
    return f"{describe(results.configurations[configuration])} on {results.problems[problem].label}"


def describe(configuration: Configuration) -> str:
    params = " ".join(f"{name}={value}" for name, value in configuration.params.items())
    return f"{configuration.heuristic} {params}".strip()
