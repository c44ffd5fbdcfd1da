"""Columns as groups of rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Codes = NDArray[np.int64]  # each row's group, numbered from 0 in order of appearance


class Factor(NamedTuple):
    codes: Codes
    levels: list[str]

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Factor":
        codes, levels = pd.factorize(np.array(cells, object))
        return cls(codes, levels.tolist())


def combine(rows: int, groupings: Iterable[Codes]) -> Codes:
    """The groups of rows that agree in every grouping."""
    combined = np.zeros(rows, np.int64)
    for codes in groupings:
        combined = pd.factorize(combined * (codes.max(initial=0) + 1) + codes)[0]
    return combined


def count(codes: Codes) -> int:
    return int(codes.max()) + 1


def first_rows(codes: Codes) -> Codes:
    return np.unique(codes, return_index=True)[1]
