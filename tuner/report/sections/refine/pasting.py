"""How to run a recommendation: its command line, irace's switches, and TOML for a spec."""

from __future__ import annotations

import re
import shlex
import tomllib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tuner.report.document import HIDDEN, SHORTENED, Block, Code, Paragraph, Section
from tuner.study import toml

if TYPE_CHECKING:
    from tuner.search.result import Named, Refinement

_MOST_LINES, _MOST_CHARACTERS = 16, 640  # of TOML in the short form


def sections(result: Refinement, short: bool) -> list[Section]:
    """The ways to run the recommendation. The short form has only the handiest."""
    if not (text := recommended_toml(result)):
        return []
    found = []
    if result.switches:
        found.append(Section("Switches", code(result.switches)))
    if result.command:
        found.append(Section("Command", _command(result, result.command)))
    if not short or (text.count("\n") < _MOST_LINES and len(text) <= _MOST_CHARACTERS):
        found.append(Section("To paste", code(text)))
    return found[:1] if short else found


def code(text: str) -> list[Block]:
    """A block to paste, with a warning if it was made fit to be shared and so will not run."""
    warning = "Possible keys and absolute paths are left out of this file; --verbatim keeps them."
    return [Code(text), *[Paragraph(warning)] * (HIDDEN in text or SHORTENED in text)]


def _command(result: Refinement, words: Sequence[str]) -> list[Block]:
    from tuner.study.programs import word_groups

    table = _table(tomllib.loads(result.spec), result.confirmed[0])
    folder = table.get("convention", {}).get("folder", ".")
    if "command" in table and folder == ".":  # as the spec has it, which holds on any machine
        words = [word_groups(table["command"])[0][0], *words[1:]]
    line = shlex.join(words)
    where = "the spec's folder" if folder == "." else f"the folder {folder}"
    filling = ", with your own values for what is in braces" * bool(re.search(r"\{\w+\}", line))
    return [Paragraph(f"Run this in {where}{filling}:"), *code(line)]


def _table(spec: dict[str, Any], setting: Named) -> dict[str, Any]:
    return dict(spec.get("heuristics", {}).get(setting.heuristic, {}))


def recommended_toml(result: Refinement) -> str | None:
    is_recommended = result.confirmed and result.confirmed[0].reliable
    return as_toml(result.spec, result.confirmed[:1]) if is_recommended else None


def as_toml(spec_text: str, settings: Sequence[Named]) -> str:
    """Tables to put in place of those of the same names in the spec."""
    from tuner.study.pinning import pinned  # which loads pydantic

    spec = tomllib.loads(spec_text)
    tables = {it.heuristic: pinned(_table(spec, it), it.params) for it in settings}
    comments = []
    if spec.get("refine", {}).get("start"):
        comments.append("# Also remove `start` from [refine]: these values are now fixed.\n")
    if any(str(it.get("call", it.get("use"))).startswith("<") for it in tables.values()):
        comments.append('# In place of <...>, name your function as "file.py:function".\n')
    return "".join(comments) + toml.document({"heuristics": tables}).rstrip()
