"""What each column of a table of results is for, as far as options and names say."""

import shlex
from dataclasses import dataclass, field

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.numerals import is_number
from tuner.core.tables import Table, key_of
from tuner.core.text import error_at, quoted
from tuner.formats import vocabulary
from tuner.formats.options import TableOptions

_EXPORT_START = ["problem", "heuristic"]
_EXPORT_AFTER_PARAMETERS = ["repetition", "seed", "status", "success", "evaluations", "best"]
_EXPORT_ROLES = [*_EXPORT_AFTER_PARAMETERS[:-1], "seconds", "goal", "target"]
_EXPORT_ROLES += ["optimum", "max_evaluations", "max_seconds"]

# These names have other meanings too, which a column's content rules out.
_NUMERIC = {"seconds": True, "target": True, "optimum": True, "metric": False}

PARAMETER_PREFIXES = ("param.", "param_", "params_", "params.")
SETTING_PREFIX = "report."
WIDE_ROLES = ("repetition", "seed", "metric", "goal", "optimum")


@dataclass
class Roles:
    """Positions of columns."""

    table: Table
    exported: bool = False  # written by `tuner export`
    single: dict[str, int] = field(default_factory=dict)  # by the roles of `vocabulary.NAMES`
    problem: list[int] = field(default_factory=list)
    parameters: list[int] = field(default_factory=list)
    values: list[int] = field(default_factory=list)  # several: each is a problem, or a run
    values_are_runs: bool = False
    algorithms: list[int] = field(default_factory=list)  # the values of a wide table
    algorithm_names: dict[int, str] = field(default_factory=dict)  # where not the whole heading
    measures: list[int] = field(default_factory=list)  # further numbers of a run
    settings: list[int] = field(default_factory=list)
    ignored: list[int] = field(default_factory=list)

    def open_columns(self) -> list[int]:
        taken = {*self.single.values(), *self.problem, *self.parameters, *self.values}
        taken |= {*self.algorithms, *self.measures, *self.settings, *self.ignored}
        return [column for column in range(len(self.table.header)) if column not in taken]

    def named(self, keys: frozenset[str]) -> list[int]:
        """The open columns that have one of these names."""
        return [c for c in self.open_columns() if key_of(self.table.header[c]) in keys]

    def having(self, *names: str) -> list[int]:
        return [self.single[name] for name in names if name in self.single]

    def is_numeric(self, column: int, if_empty: bool = False) -> bool:
        return self.table.is_numeric(column, if_empty, vocabulary.FAILURES)

    def names(self, columns: list[int]) -> str:
        """For a reader."""
        shown = [
            quoted(self.table.header[c]) if self.table.header[c] else f"column {c + 1}"
            for c in columns[:12]
        ]
        return ", ".join(shown) + (f" and {len(columns) - 12} more" if len(columns) > 12 else "")

    def option(self, name: str, columns: list[int]) -> str:
        """For a command line."""
        header = self.table.header
        words = [header[c] if header[c] and "," not in header[c] else str(c + 1) for c in columns]
        return f"--{name} {shlex.quote(','.join(words[:12] + ['...'] * (len(words) > 12)))}"

    def bad_word(self, column: int, cell: str, expected: str) -> TunerError:
        return self.table.error(
            self.table.cells(column).index(cell),
            f"{quoted(cell)} in {self.table.name(column)} is not {expected}. "
            f"Correct it, or use {self.option('ignore', [column])}",
        )

    def ask(self, question: str) -> TunerError:
        return TunerError(f"{self.table.path}: {question}")


def stated_roles(table: Table, options: TableOptions) -> Roles:
    _check_header(table)
    roles = Roles(table)
    _apply_options(roles, options)
    keys = [name.lower() for name in table.header]
    start = keys.index("repetition") if "repetition" in keys else 0
    after = keys[start : start + len(_EXPORT_AFTER_PARAMETERS)]
    roles.exported = (
        keys[:2] == _EXPORT_START and after == _EXPORT_AFTER_PARAMETERS and "goal" in keys
    )
    for column in roles.open_columns():
        if keys[column].startswith(SETTING_PREFIX):
            roles.settings.append(column)
        elif keys[column].startswith(PARAMETER_PREFIXES) or (roles.exported and 1 < column < start):
            roles.parameters.append(column)
    if roles.exported:
        _recognise_export(roles, keys)
    else:
        _recognise_names(roles)
    return roles


def _check_header(table: Table) -> None:
    if all(map(is_number, filter(None, table.header))) and table.header[0]:
        message = "expected the columns' names, but found numbers. Add a header row."
        raise error_at(table.path, table.header_line, message)
    seen = set()
    for name in filter(None, table.header):
        if name in seen:
            message = f"duplicate column {quoted(name)}. Rename or remove one of the two."
            if any(line == table.header_line - 1 for line, _ in table.skipped):
                message += " If the header has two rows, write it as one: 'GA mean', 'GA std'."
            raise error_at(table.path, table.header_line, message)
        seen.add(name)


def _apply_options(roles: Roles, options: TableOptions) -> None:
    given: dict[int, str] = {}

    def columns(option: str) -> list[int]:
        found = _columns_in(roles.table, option, getattr(options, option))
        for column in found:
            if column in given:
                name = roles.names([column])
                raise roles.ask(f"{name} is given to both --{given[column]} and --{option}.")
            given[column] = option
        return found

    roles.problem, roles.parameters = columns("problem"), columns("params")
    roles.values, roles.algorithms = columns("value"), columns("algorithms")
    roles.ignored = columns("ignore")
    for role in ("algorithm", "evaluations", "success"):
        if len(found := columns(role)) > 1:
            other = " For a column an algorithm, use --algorithms." if role == "algorithm" else ""
            raise roles.ask(f"--{role} takes one column, not {len(found)}.{other}")
        if found:
            roles.single[role] = found[0]
    if roles.algorithms and (roles.values or roles.single):
        raise roles.ask(
            "--algorithms is for a table with a column an algorithm. It does not go with "
            "--algorithm, --value, --evaluations or --success."
        )


def _columns_in(table: Table, option: str, text: str | None) -> list[int]:
    if not text:
        return []
    keys, columns = list(map(key_of, table.header)), []
    for name in [text] if text in table.header else map(str.strip, text.split(",")):
        if name in table.header:
            columns.append(table.header.index(name))
        elif keys.count(key_of(name)) == 1:
            columns.append(keys.index(key_of(name)))
        elif name in map(str, range(1, len(keys) + 1)):
            columns.append(int(name) - 1)
        else:
            advice = did_you_mean(name, filter(None, table.header))
            raise TunerError(f"--{option}: {table.path} has no column '{name}'. {advice}")
    return columns


def _recognise_export(roles: Roles, keys: list[str]) -> None:
    for column in roles.open_columns():
        role = "algorithm" if column == 1 else keys[column]
        if column == 0:
            roles.problem.insert(0, column)
        elif (column == 1 or role in _EXPORT_ROLES) and role not in roles.single:
            roles.single[role] = column
        elif role == "best" and not roles.values:
            roles.values = [column]
        else:
            (roles.measures if roles.is_numeric(column, if_empty=True) else roles.ignored).append(
                column
            )


def _recognise_names(roles: Roles) -> None:
    for role, keys in vocabulary.NAMES.items():
        if role in roles.single or (roles.algorithms and role not in WIDE_ROLES):
            continue
        found = roles.named(keys)
        if role in _NUMERIC:
            found = [c for c in found if roles.is_numeric(c, if_empty=True) == _NUMERIC[role]]
        if len(found) > 1 and role == "algorithm":  # such as `solver` and `method`
            roles.parameters += found[1:]
        elif len(found) > 1 and role in ("evaluations", "success"):
            raise roles.ask(f"{roles.names(found)} mean the same. Choose one with --{role}.")
        if found:
            roles.single[role] = found[0]
    if not roles.problem:
        roles.problem = roles.named(vocabulary.PROBLEM | vocabulary.PROBLEM_SIZE)
