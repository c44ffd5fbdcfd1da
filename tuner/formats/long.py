"""Settle the columns of a table with a row a run that neither options nor names explain."""

from functools import cache, cached_property

import numpy as np
import pandas as pd

from tuner.formats import vocabulary
from tuner.formats.factors import Codes, Factor, combine, count
from tuner.formats.options import TableOptions
from tuner.formats.roles import Roles


class LongTable:
    """A row a run. A column that was set takes its values evenly; a measured one does not."""

    def __init__(self, roles: Roles, options: TableOptions) -> None:
        self.roles, self.options, self.table = roles, options, roles.table
        self.factor = cache(lambda column: Factor.of(self.table.cells(column)))

    def settle(self) -> None:
        roles = self.roles
        roles.parameters += roles.named(vocabulary.CONFIGURATION) if not self.options.params else []
        roles.ignored += [c for c in roles.named(vocabulary.ROW_NUMBER) if self._is_distinct(c)]
        self._find_value()
        unsure = []
        for column in roles.open_columns():
            if not self.options.problem and self._describes_problem(column):
                self._add_to_problem(column)
            elif self.options.params:
                self._keep_aside(column)
            elif self._is_designed(column):
                roles.parameters.append(column)
            else:
                unsure.append(column)
        self._settle_unsure(unsure)
        roles.parameters.sort()

    def _groups(self, columns: list[int]) -> Codes:
        return combine(len(self.table), (self.factor(column).codes for column in columns))

    def _having(self, *names: str) -> list[int]:
        return [self.roles.single[name] for name in names if name in self.roles.single]

    @cached_property
    def _algorithm(self) -> Codes:
        return self._groups(self._having("algorithm"))

    def _is_numeric(self, column: int) -> bool:
        return self.table.is_numeric(column, False, vocabulary.FAILURES)

    def _is_distinct(self, column: int) -> bool:
        return 2 * count(self._algorithm, self.factor(column).codes) > len(self.table)

    def _find_value(self) -> None:
        roles = self.roles
        if roles.values:
            return
        found = roles.named(frozenset({"best"})) or roles.named(vocabulary.VALUE)
        if (
            not found
            and self._having("success", "status")
            and self._having("evaluations", "seconds")
        ):
            return
        if not found and self._having("success", "evaluations"):
            return
        numeric = list(filter(self._is_numeric, roles.open_columns()))
        measured = [c for c in numeric if not (self._is_designed(c) or self._describes_problem(c))]
        if not (found or measured) and "seconds" in roles.single:
            found = [roles.single.pop("seconds")]
        found = list(filter(self._is_numeric, found)) or found or measured or numeric
        if len(found) != 1:
            choices = f": {roles.names(found)}" if found else ""
            raise roles.ask(
                f"which column holds the results{choices}? Name it with --value. If each of "
                "several columns is a problem, give them all, separated by commas."
            )
        roles.values = found

    def _describes_problem(self, column: int) -> bool:
        """Every algorithm meets all its values, but each problem only a few of its own."""
        problem, codes = self._groups(self.roles.problem), self.factor(column).codes
        pairs = count(problem, codes)
        if count(problem) < 2 or count(codes) < 2 or 2 * pairs > count(problem) * count(codes):
            return False
        repeated = 2 * pairs <= len(self.table)
        shared = count(self._algorithm, problem, codes) >= 0.9 * pairs * count(self._algorithm)
        return repeated and (
            pairs == count(problem)
            or (
                shared
                and count(self._algorithm) > 1
                and self._is_even(combine(len(codes), (problem, codes)))
            )
        )

    def _add_to_problem(self, column: int) -> None:
        problem = self.roles.problem
        splits = count(self._groups([*problem, column])) > count(self._groups(problem))
        (problem if splits else self.roles.ignored).append(column)

    def _is_designed(self, column: int) -> bool:
        """Within each algorithm it has one value, or repeats its values about equally often."""
        codes, levels = self.factor(column)
        filled = np.array([bool(level) for level in levels])[codes]
        by_algorithm = pd.Series(codes[filled]).groupby(self._algorithm[filled])
        fixed = count(self._algorithm, codes) == count(self._algorithm)
        varied = [own.to_numpy() for _, own in by_algorithm if own.nunique() > 1]
        if fixed:
            return bool(filled.any()) and len(self.table) > count(self._algorithm)
        return bool(varied) and all(map(self._is_even, varied))

    @staticmethod
    def _is_even(codes: Codes) -> bool:
        sizes = np.unique(codes, return_counts=True)[1]
        return bool(sizes.min() >= max(2, 0.85 * sizes.max()))

    def _settle_unsure(self, columns: list[int]) -> None:
        """Numbered runs show whether a column is needed to tell configurations apart."""
        roles, rows = self.roles, len(self.table)
        repeating = [column for column in columns if not self._is_distinct(column)]
        numbering = self._having("repetition", "seed")[:1]
        known = [*roles.problem, *self._having("algorithm"), *roles.parameters, *numbering]
        if numbering and count(self._groups(numbering)) < rows:
            if count(self._groups(known)) < 0.9 * rows <= count(self._groups(known + repeating)):
                roles.parameters += repeating
            doubtful = []
        else:
            results = min([*roles.values, *self._having("success", "evaluations", "seconds")])
            leading = [c for c in columns if c < results and self._is_numeric(c)]
            doubtful = [c for c in columns if c in repeating or (c in leading and not numbering)]
        if not (self._having("algorithm") or roles.parameters):
            doubtful = columns
        if doubtful:
            raise roles.ask(
                f"what is in {roles.names(doubtful)}? Name parameters with --params, what "
                "describes the problem with --problem, a column of algorithms' names with "
                "--algorithm, columns that are algorithms with --algorithms, and the rest with "
                f"--ignore. For instance: {roles.option('params', doubtful)}"
            )
        for column in roles.open_columns():
            self._keep_aside(column)

    def _keep_aside(self, column: int) -> None:
        usable = self._is_numeric(column) and self.table.header[column]
        (self.roles.measures if usable else self.roles.ignored).append(column)
