"""The syntax of a TSPLIB file: `KEY : value` entries, and sections of numbers."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.text import quoted
from tuner_problems.readers.lines import Line, numbered_lines

MAX_LINES = 2_000_000

_KEYWORD = re.compile(
    r"([A-Za-z][A-Za-z_]{,40}_SECTION|EOF)\b\s*:?(.*)|([A-Za-z_ ]{1,40})\s*[:=](.*)", re.I
)
_BARE_KEYWORD = re.compile(r"(NAME|TYPE|COMMENT|DIMENSION|[A-Z_]+_(?:TYPE|FORMAT))\b(.*)", re.I)
_SIGNATURE = re.compile(r"^[ \t]*+(DIMENSION[ \t:=]*\d|[A-Z_]+_SECTION[ \t:]*$)", re.I | re.M)


def is_tsplib(text: str) -> bool:
    return _SIGNATURE.search(text, 0, 100_000) is not None


@dataclass
class TsplibFile:
    path: Path
    entries: dict[str, Line] = field(default_factory=dict)  # the line's text is the value
    sections: dict[str, list[Line]] = field(default_factory=dict)

    def entry(self, key: str) -> Line:
        if key not in self.entries:
            raise TunerError(f"{self.path} has no {key} line. Add it above the data.")
        return self.entries[key]

    def choice(self, key: str, supported: Collection[str]) -> str:
        line = self.entry(key)
        word = re.split(r"[\s(]", line.text.upper())[0]
        if word not in supported:
            raise line.error(
                f"{key} {quoted(line.text)} is not supported. Supported: {', '.join(supported)}."
            )
        return word

    def section(self, key: str) -> list[Line]:
        if key not in self.sections:
            last = max([*self.entries.values(), *(s[-1] for s in self.sections.values() if s)])
            raise last.error(f"the file ends without a {key}. Is it cut short?")
        return self.sections[key]

    def cut_short(self, key: str, found: int, expected: int, what: str) -> TunerError:
        last = (self.sections[key] or [self.entries[key]])[-1]
        return last.error(
            f"{key} ends after {found:,} of {expected:,} {what}. "
            "Is the file cut short, or DIMENSION wrong?"
        )


def parse(path: Path, text: str, sections: Collection[str]) -> TsplibFile:
    """The file's parts. A section other than those named is refused: it would change the task."""
    if (lines := text.count("\n")) > MAX_LINES:
        raise TunerError(
            f"{path} has {lines:,} lines; the limit is {MAX_LINES:,}. "
            "Put several distances on a line."
        )
    document = TsplibFile(path)
    section: list[Line] | None = None
    ended = False
    for line in numbered_lines(path, text):
        match = line.text[0].isalpha() and (
            _KEYWORD.match(line.text) or _BARE_KEYWORD.match(line.text)
        )
        if ended:
            raise line.error(f"{quoted(line.text)} follows EOF. Keep one instance in a file.")
        if not match:
            if section is not None:
                section.append(line)
            elif not line.text[0].isalpha():  # words above the data are a title
                raise line.error(f"{quoted(line.text)} stands before any section's heading.")
            continue
        key, value = (part.strip() for part in match.groups() if part is not None)
        key = key.upper().replace(" ", "_")
        ended = key == "EOF"
        if key in document.entries and key != "COMMENT":
            raise line.error(f"{key} was already given on line {document.entries[key].number}.")
        document.entries[key] = line._replace(text=value)
        if key.endswith(("_SECTION", "FIXED_EDGES")):
            _check_section(line, key, sections)
            section = document.sections[key] = [document.entries[key]] if value else []
    if not document.entries:
        raise TunerError(f"{path} is not a TSPLIB file: it has no line such as 'DIMENSION : 52'.")
    return document


def _check_section(line: Line, key: str, sections: Collection[str]) -> None:
    if key.startswith("FIXED_EDGES"):
        raise line.error(
            "fixed edges (FIXED_EDGES_SECTION) are not supported. Remove the section to solve the "
            "plain tour problem, whose optimum may differ from the published one."
        )
    if key == "TOUR_SECTION" and key not in sections:
        raise line.error("this is a tour, not an instance. Name the .tsp file, and this as `tour`.")
    if "TOUR_SECTION" in sections and key not in sections:
        raise line.error("this is an instance, not a tour. Name a .tour file.")
    if key not in sections:
        raise line.error(f"{key} is not supported here. {did_you_mean(key, sections)}")
