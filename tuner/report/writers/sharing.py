"""Results as others may see them: without the spec's comments, keys and absolute paths."""

import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path, PureWindowsPath  # the latter splits at both kinds of slash
from typing import Any

from tuner.core.results import Results
from tuner.report.document import HIDDEN, SHORTENED
from tuner.study import toml

_SECRET_NAME = re.compile(
    r"(?i)(?<![a-z])(licen[cs]e|lic|key|token|secret|pass(word|wd)?|auth|serial)(?![a-z])"
    r"|(api|licen[cs]e|access|secret)(key|token|id)"
)
_SHORTEST_SECRET = 6  # shorter values are common words and numbers, which must stay elsewhere
_LIKE_A_KEY = re.compile(r"(?=.*\d)(?=.*[A-Za-z])\S{8,}|[A-Z\d-]{12,}|[A-Za-z]{20,}")
# A command's words fall into parts at punctuation, so that `sh -c "..."` is covered.
_PART = re.compile(r"""\{[\w.-]+\}|(?:[A-Za-z]:[\\/])?[^\s="';:,{}]+""")
_OPTION = re.compile(r"-\w|--?[a-z][a-z._-]*\d?|--\w[\w.-]*")
_FILE = re.compile(r"[^@?]*\.[A-Za-z]\w{0,4}|[.~]*/([^@?]*/[^@?]*)?")
_SETTING = re.compile(r"-?(\d{1,7}|\d{0,7}\.\d+)(e-?\d+)?|true|false|[|&<>\d]{1,4}")
_ROOT = r"(?:~?/|[A-Za-z]:[\\/]|\\\\)"
_ABSOLUTE_PATH = re.compile(
    rf"""(?<=["']){_ROOT}[^"'\n\\/]*+[\\/][^"'\n]*+(?=["'])"""  # in quotes, it may hold spaces
    rf"""|(?:(?<![\w./\\)\]}}*<…])|(?<=-[A-Z])|(?<=file://)){_ROOT}"""
    r"""(?:\w[^\s\\/"':,;]*(?: [\w-]+){0,3}[\\/]+|\.[\w.-]*[\\/])+[^\s"':,;)]*"""
)
_URL_LOGIN = re.compile(r"(?<=://)[^\s/@]+(?=@)")
_COMMAND_LINES = re.compile(r"\ncommand: .*?\nin: [^\n]*", re.DOTALL)  # in a failure's message


def shareable(results: Results) -> Results:
    """The same runs, with every text about them fit to be passed on."""
    provenance = dict(results.provenance)
    spec = tomllib.loads(provenance.pop("spec", ""))
    # A search keeps the spec that it ran under, which need not be the view's.
    of_notes = {name: tomllib.loads(it.get("spec", "")) for name, it in results.searches.items()}
    specs, groups = [spec, *of_notes.values()], ("heuristics", "problems")
    tables = [table for it in specs for group in groups for table in it.get(group, {}).values()]
    names = {it.label for it in results.problems} | {it.heuristic for it in results.configurations}
    settings = {it for each in results.configurations for it in each.params.items()}
    counts = Counter(name for name, _ in settings)
    fixed = {name: value for name, value in settings if counts[name] == 1}
    nested = [table.get("params", {}) for table in tables]
    secrets = {it for table in (*tables, *nested, fixed) for it in _secrets(table)} - names
    clean = _cleaner(secrets, _texts([specs, [value for _, value in settings]]))
    hidden: set[str] = set()
    for table in tables:
        if "command" in table:
            table["command"] = _outline(table["command"], hidden)
    searches = {
        name: _note(note, of_notes[name], hidden, clean) for name, note in results.searches.items()
    }
    if spec:
        provenance = {"spec": toml.document(_cleaned(spec, clean)), **provenance}
    failures: Counter[str] = Counter()
    for message, times in results.failures.items():
        failures[clean(_COMMAND_LINES.sub("", message))] += times
    problems = [replace(it, label=clean(it.label)) for it in results.problems]
    texts = ("title", "configurations", "notes", "doubt")
    cleaned = {name: _cleaned(getattr(results, name), clean) for name in texts}
    cleaned |= {"problems": problems, "searches": searches}
    return replace(results, provenance=provenance, failures=failures, **cleaned)


def _note(
    note: Mapping[str, Any], spec: dict[str, Any], hidden: set[str], clean: Callable[[str], str]
) -> dict[str, Any]:
    """A search's note. Its command lines lose the words that the spec's command has lost."""

    def shown(match: re.Match[str]) -> str:
        joined = (it in match[0] for it in hidden if len(it) >= _SHORTEST_SECRET)  # to a value
        return HIDDEN if match[0] in hidden or any(joined) else match[0]

    lines = {key: note[key] for key in ("command", "switches") if key in note}
    lines = _cleaned(lines, lambda word: _PART.sub(shown, word))
    text = {"spec": toml.document(_cleaned(spec, clean))} if spec else {}
    return {**_cleaned({**note, **lines}, clean), **text}


def _outline(command: Any, hidden: set[str]) -> Any:
    """The program, options, placeholders, files and small numbers. All else could be a key.

    What it leaves out is added to `hidden`.
    """
    previous = ""

    def shown(match: re.Match[str]) -> str:
        nonlocal previous
        part = match[0]
        is_name = part.isidentifier() and re.match("=[^=]", match.string[match.end() :])
        before, previous = previous, part
        if not before or is_name or "{" in part or _OPTION.fullmatch(part):
            return part
        is_plain = _FILE.fullmatch(part) or _SETTING.fullmatch(part)
        if is_plain and not _announces_secret(before):
            return part
        hidden.add(part)
        return HIDDEN

    return _cleaned(command, lambda word: _PART.sub(shown, word))


def _secrets(table: Mapping[str, Any]) -> Iterator[str]:
    """What is hidden wherever it turns up, as when a solver's error repeats its arguments."""
    for name, value in table.items():
        texts = [str(value)] if isinstance(value, int) else _texts(value)
        if _SECRET_NAME.search(name) and len(texts) == 1:  # several are choices to compare
            yield texts[0]
    parts = _PART.findall(" ".join(_texts(table.get("command", []))))
    for before, part in pairwise(parts):
        if "{" in part or _OPTION.fullmatch(part):
            continue
        is_plain = _FILE.fullmatch(part) or _SETTING.fullmatch(part)
        if _announces_secret(before) or (_LIKE_A_KEY.fullmatch(part) and not is_plain):
            yield part[2:] if part.startswith("-") else part  # as in -kVALUE


def _announces_secret(part: str) -> bool:
    """Whether it is an option or a variable such as --licence or API_KEY."""
    return bool(re.fullmatch(r"[\w-]+", part) and _SECRET_NAME.search(part))


def _cleaner(secrets: set[str], texts: Iterable[str]) -> Callable[[str], str]:
    tails = _tails({text for text in texts if re.match(_ROOT + r"[^{}\n]+$", text)})
    hidden = sorted((it for it in secrets if len(it) >= _SHORTEST_SECRET), key=len, reverse=True)

    def tail(match: re.Match[str]) -> str:
        path = PureWindowsPath(match[0])
        return (
            "~"
            if path == PureWindowsPath(Path.home())
            else tails.get(match[0], SHORTENED + path.name)
        )

    @cache
    def clean(text: str) -> str:
        for secret in hidden:
            text = text.replace(secret, HIDDEN)
        return tails.get(text) or _ABSOLUTE_PATH.sub(tail, _URL_LOGIN.sub(HIDDEN, text))

    return clean


def _tails(paths: set[str]) -> dict[str, str]:
    """The end of each path, just long enough to tell it from the others."""
    parts = {path: PureWindowsPath(path).parts[1:] for path in paths}
    ends = Counter(it[-n:] for it in set(parts.values()) for n in range(1, len(it) + 1))
    tails = {}
    for path, it in parts.items():
        length = next((n for n in range(1, len(it)) if ends[it[-n:]] == 1), len(it))
        tails[path] = SHORTENED + "/".join(it[-length:])
    return tails


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping | list):
        items = value.values() if isinstance(value, Mapping) else value
        return [text for item in items for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def _cleaned(value: Any, clean: Callable[[str], str], name: str = "") -> Any:
    """A copy with `clean` applied to every text in it, and to a number with a secret's `name`."""
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, int) and _SECRET_NAME.search(name) and clean(str(value)) == HIDDEN:
        return HIDDEN
    if isinstance(value, Mapping):
        return {
            clean(key) if re.match(_ROOT, str(key)) else key: _cleaned(it, clean, str(key))
            for key, it in value.items()
        }
    if type(value) in (list, tuple):
        return type(value)(_cleaned(it, clean) for it in value)
    if is_dataclass(value) and not isinstance(value, type):
        own = [it.name for it in fields(value) if it.init]
        return replace(value, **{it: _cleaned(getattr(value, it), clean) for it in own})
    return value
