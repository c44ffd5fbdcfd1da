"""What the pattern of a column's values says about it, in a table with a row a run."""

from functools import cache

import numpy as np
import pandas as pd

from tuner.formats.factors import Codes, Factor, combine, count
from tuner.formats.roles import Roles

NEARLY_ALL = 0.9  # leaves room for a few missing or duplicate rows


class Design:
    """A column that was set takes its values evenly. One that was measured does not."""

    def __init__(self, roles: Roles) -> None:
        self.roles, self.rows = roles, len(roles.table)
        self.factor = cache(lambda column: Factor.of(roles.table.cells(column)))
        self.algorithm = roles.having("algorithm")

    def groups(self, columns: list[int]) -> Codes:
        return combine(self.rows, (self.factor(column).codes for column in columns))

    def count(self, *columns: int) -> int:
        """How many combinations of these columns' values occur."""
        return count(self.groups(list(columns)))

    def splits(self, column: int, columns: list[int]) -> bool:
        return self.count(*columns, column) > self.count(*columns)

    def tell_rows_apart(self, columns: list[int]) -> bool:
        return self.count(*columns) >= NEARLY_ALL * self.rows

    def rarely_repeats(self, column: int) -> bool:
        return 3 * self.count(*self.algorithm, column) > 2 * self.rows

    def is_shared(self, columns: list[int]) -> bool:
        """Whether every algorithm meets the same values."""
        possible = self.count(*self.algorithm) * self.count(*columns)
        return self.count(*self.algorithm, *columns) >= NEARLY_ALL * possible

    def was_set(self, column: int) -> bool:
        """Whether each algorithm has one value of it, or repeats its values about equally often."""
        codes, levels = self.factor(column)
        filled = np.array(list(map(bool, levels)))[codes]
        if not self.splits(column, self.algorithm):
            return self.rows > self.count(*self.algorithm)
        by_algorithm = pd.Series(codes[filled]).groupby(self.groups(self.algorithm)[filled])
        varied = [own.to_numpy() for _, own in by_algorithm if own.nunique() > 1]
        return bool(varied) and all(map(_is_even, varied))

    def describes_problem(self, column: int) -> bool:
        """Whether each problem has values of its own, which every algorithm meets."""
        problem = self.roles.problem
        problems, values, pairs = (
            self.count(*problem),
            self.count(column),
            self.count(*problem, column),
        )
        if min(problems, values) < 2 or 2 * pairs > min(problems * values, self.rows):
            return False
        rivals = self.count(*self.algorithm) > 1
        both = [*problem, column]
        return pairs == problems or (
            rivals and self.is_shared(both) and _is_even(self.groups(both))
        )


def _is_even(codes: Codes) -> bool:
    sizes = np.unique(codes, return_counts=True)[1]
    return bool(sizes.min() >= max(2, 0.85 * sizes.max()))
