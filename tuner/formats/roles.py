"""What each column of a table of results is for, as far as options and names say."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from tuner.core.errors import Prompt, Question, TunerError, did_you_mean
from tuner.core.numerals import is_number, without_marks
from tuner.core.rows import UNSAVED, Codes
from tuner.core.tables import DataTable, key_of
from tuner.core.text import quoted
from tuner.core.words import first_few
from tuner.formats.assemble import combine
from tuner.formats.options import TableOptions
from tuner.formats.vocabulary import ENDINGS, FAILURES, GOALS, NAMES, NO, UNFINISHED, YES

PARAMETER_PREFIXES = ("param.", "param_", "params_", "params.")
SETTING_PREFIX = "report."
UNIT = re.compile(r"[(\[].*[)\]]$")

# The answers to "what is in this column?". Each is an option, and a role of the same name.
ANSWERS = {
    "value": "the result to rank by; of several, each is one problem's",
    "algorithm": "the algorithm's name",
    "problem": "the problem's name, or a part of it",
    "params": "a parameter",
    "algorithms": "the results of one algorithm, named in the header",
    "runs": "the results of one run, numbered in the header",
    "measures": "a further result, for --rank-by",
    "ignore": "none of these",
}
WIDE_ROLES = ("problem", "repetition", "seed", "metric", "goal", "optimum", "ignore")
_SHOWN = 30  # columns in a question


@dataclass
class Roles:
    """The columns' positions by role: one of `ANSWERS` or of `vocabulary.NAMES`, or "settings"."""

    table: DataTable
    columns: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    source: str = ""  # the tool whose fixed format it is
    exported: bool = False  # by `tuner export`
    folds: bool = False  # whether the runs are those of a cross-validation
    algorithm_names: dict[int, str] = field(default_factory=dict)  # where not the whole heading
    could_be_bounds: list[str] = field(default_factory=list)  # names among the algorithms

    def __getitem__(self, role: str) -> list[int]:
        return self.columns[role]

    def assign(self, role: str, columns: Iterable[int]) -> None:
        """Give the role to those of the columns that have none yet."""
        unknown = set(self.unknown())
        self.columns[role] += [column for column in columns if column in unknown]

    def unknown(self) -> list[int]:
        taken = set().union(*self.columns.values())
        return [column for column in range(len(self.table.header)) if column not in taken]

    def named(self, keys: Collection[str]) -> list[int]:
        """The columns without a role that have one of these names."""
        return [column for column in self.unknown() if self.key(column) in keys]

    def key(self, column: int) -> str:
        return key_of(self.table.header[column])

    @property
    def results(self) -> list[int]:
        return self["algorithms"] or self["runs"] or self["value"]

    @property
    def quantity(self) -> str:
        """The name of what is ranked, as a key without its unit. Empty if the table has none."""
        if not self.results:
            return "evaluations"
        if self["metric"]:
            return key_of(UNIT.sub("", self.table.text(self["metric"][0]).levels[0]))
        heading = self.table.header[self["value"][0]] if len(self["value"]) == 1 else ""
        return key_of(UNIT.sub("", heading))

    def is_numeric(self, column: int) -> bool:
        """Whether it is empty or has mostly numbers, perhaps with units and marks."""
        head = [without_marks(cell)[0] for cell in self.table.head(column, FAILURES)]
        return 2 * sum(cell == UNSAVED or is_number(cell) for cell in head) > len(head) or not head

    def groups(self, *columns: int) -> Codes:
        return combine(len(self.table), (self.table.columns[it].codes for it in columns))

    def count(self, *columns: int) -> int:
        """How many combinations of these columns' values occur."""
        return int(self.groups(*columns).max()) + 1

    def follows_from(self, column: int, others: list[int]) -> bool:
        """Whether rows that agree in the other columns agree in this one."""
        return self.count(*others, column) == self.count(*others)

    def repeats(self, column: int) -> bool:
        """Whether each of its values occurs again, as those of a setting do."""
        return bool(np.bincount(self.table.columns[column].codes).min() > 1)

    def names(self, columns: list[int]) -> str:
        header = self.table.header
        shown = (quoted(header[c]) if header[c] else f"column {c + 1}" for c in columns)
        return first_few(shown, len(columns), 12)

    def describe(self) -> str:
        words = {"params": "parameters", "measures": "further measures", "ignore": "not used"}
        roles = sorted((it for it in self.columns if self[it]), key=lambda role: role == "ignore")
        return "; ".join(f"{words.get(role, role)}: {self.names(self[role])}" for role in roles)

    def error(self, message: str) -> TunerError:
        return TunerError(f"{self.table.path}: {message}")

    def ask(self, columns: list[int], reason: str = "") -> Question:
        """Show the columns with some of their values, and ask what they are."""
        samples = {column: self._sample(column) for column in columns}
        question = f"{self.table.path}: what is in these columns? {reason}".strip()
        lines = [question, ""]
        lines += [f"  {samples[column]}" for column in columns[:_SHOWN]]
        lines += [f"  and {len(columns) - _SHOWN:,} more"] if columns[_SHOWN:] else []
        lines += ["", "Give each to an option, by name or position, with commas between several:"]
        lines += [f"  {'--' + option:14}{meaning}" for option, meaning in ANSWERS.items()]
        lines += [f"Known so far are {known}."] if (known := self.describe()) else []
        prompts = [Prompt(question, self._answers(it), f"\n{samples[it]}\n") for it in columns]
        return Question("\n".join(lines), prompts)

    def _sample(self, column: int) -> str:
        levels, name = self.table.columns[column].levels, self.table.header[column]
        texts = [quoted(str(level))[1:-1] or "(empty)" for level in levels[:3]]
        texts = [text if len(text) <= 16 else f"{text[:13]}..." for text in texts]
        shown = ", ".join(texts + ["..."] * (len(levels) > 3))
        return f"{column + 1:>2}  {quoted(name)[1:-1]:16} {shown}"

    def _answers(self, column: int) -> dict[str, tuple[str, list[str]]]:
        def word(column: int) -> str:
            name = self.table.header[column]
            return name if name and "," not in name else str(column + 1)

        # --problem replaces the columns that their names gave, so they are named again.
        return {
            meaning: (option, list(map(word, [*self[option] * (option == "problem"), column])))
            for option, meaning in ANSWERS.items()
        }


def apply_options(roles: Roles, options: TableOptions) -> None:
    given: dict[int, str] = {}
    for option in (*ANSWERS, "evaluations", "success"):
        for column in _columns_in(roles.table, option, getattr(options, option)):
            if given.setdefault(column, option) != option:
                name = roles.names([column])
                raise roles.error(f"{name} is given to both --{given[column]} and --{option}.")
            roles[option].append(column)
        if len(roles[option]) > 1 and option in ("algorithm", "evaluations", "success"):
            other = " For a column an algorithm, use --algorithms." * (option == "algorithm")
            raise roles.error(f"--{option} takes one column, not {len(roles[option])}.{other}")
    for other in ("algorithm", "value", "runs", "measures", "evaluations", "success"):
        if roles["algorithms"] and roles[other]:
            raise roles.error(f"--algorithms names the results. It does not go with --{other}.")
    if roles["runs"] and roles["value"]:
        raise roles.error("--runs names the results. It does not go with --value.")


def _columns_in(table: DataTable, option: str, text: str | None) -> list[int]:
    if not text:
        return []
    keys, columns = list(map(key_of, table.header)), []
    for name in [text] if text in table.header else map(str.strip, text.split(",")):
        span = re.fullmatch(r"([1-9][0-9]{0,5})(?:-([1-9][0-9]{0,5}))?", name)
        if name in table.header:
            columns.append(table.header.index(name))
        elif span and int(span[1]) <= int(span[2] or span[1]) <= len(keys):
            columns += range(int(span[1]) - 1, int(span[2] or span[1]))
        elif keys.count(key_of(name)) == 1:
            columns.append(keys.index(key_of(name)))
        else:
            advice = did_you_mean(name, filter(None, table.header))
            raise TunerError(f"--{option}: {table.path} has no column '{name}'. {advice}")
    return list(dict.fromkeys(columns))


def apply_names(roles: Roles) -> None:
    """Give their roles to the columns with usual names, unless options have filled those roles."""
    header = [name.lower() for name in roles.table.header]
    roles.assign(
        "settings", (c for c, name in enumerate(header) if name.startswith(SETTING_PREFIX))
    )
    roles.assign("params", (c for c, it in enumerate(header) if it.startswith(PARAMETER_PREFIXES)))
    for role, keys in NAMES.items():
        if (roles[role] and role != "ignore") or (roles["algorithms"] and role not in WIDE_ROLES):
            continue
        found = [column for column in roles.named(keys) if _suits(roles, column, role)]
        roles.assign(role, found if role in ("problem", "repetition", "ignore") else found[:1])
        if role == "algorithm":  # such as `solver` and `method`
            roles.assign("params", found[1:])


def _suits(roles: Roles, column: int, role: str) -> bool:
    """Some names have other meanings too, which a column's content shows."""
    if role in ("seconds", "target", "optimum", "metric"):
        return roles.is_numeric(column) == (role != "metric")
    if role in ("success", "feasible") and roles.is_numeric(column):  # unlike a rate
        return {cell.replace(",", ".") for cell in roles.table.head(column, FAILURES)} <= YES | NO
    if role == "status" or roles.key(column) in ("direction", "sense"):
        if roles.key(column) == "result" and any(map(is_number, roles.table.head(column))):
            return False
        words = {*ENDINGS, *UNFINISHED, *GOALS}
        return not words.isdisjoint(map(key_of, roles.table.head(column)))
    return True
