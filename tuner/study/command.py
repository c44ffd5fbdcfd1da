"""An executable's command line, with `{name}` placeholders, and how to read its output."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from tuner.study.conventions import Convention
from tuner.study.keys import normal

# `{{name}}` is a literal `{name}`. Other braces, as in JSON or a shell's ${HOME}, are left alone.
# Any other name is written as in an expression: {p['@1:restarts']}.
_NAME = r"""(?:[^\W\d][\w.-]*|p\['[^']+'\]|p\["[^"]+"\])"""
PLACEHOLDER = re.compile(rf"\{{(\{{{_NAME}\}})\}}|(?<!\$)\{{({_NAME})\}}")


def placeholders(word: str) -> list[str]:
    return [_unquoted(name) for _, name in PLACEHOLDER.findall(word) if name]


def _unquoted(name: str) -> str:
    return name[3:-2] if name.startswith("p[") else name


@dataclass(frozen=True)
class Command:
    # Words that stand or fall together, such as ("--tenure", "{tenure}"). The first is the program.
    groups: tuple[tuple[str, ...], ...]
    folder: Path  # the spec's
    read: Mapping[str, str] = field(default_factory=dict)  # measure -> pattern with one group
    exit_codes: tuple[int, ...] = (0,)  # those that are no crash
    success: str | None = None  # a pattern that the output of a successful run contains
    convention: Convention | None = None

    @cached_property
    def placeholders(self) -> list[str]:
        return [name for group in self.groups for word in group for name in placeholders(word)]

    @property
    def cwd(self) -> Path:
        return self.folder / self.convention.folder if self.convention else self.folder

    def only(self, names: Collection[str]) -> Self:
        """The program, with the groups that pass on any of these."""
        groups = (
            it for it in self.groups[1:] if any(n in names for n in placeholders(" ".join(it)))
        )
        return replace(self, groups=(self.groups[0][:1], *groups))

    def line(self, values: Mapping[str, object]) -> list[str]:
        """The words to execute. A group that names an inactive parameter is left out."""

        def fill(match: re.Match[str]) -> str:
            if match[1]:
                return match[1]
            value = normal(values[name := _unquoted(match[2])])
            if isinstance(value, bool):
                return str(value).lower()
            return self.convention.spelt(name, value) if self.convention else str(value)

        words = [
            PLACEHOLDER.sub(fill, word)
            for group in self.groups
            if all(name in values for word in group for name in placeholders(word))
            for word in group
        ]
        return self.convention.words(words) if self.convention else words
