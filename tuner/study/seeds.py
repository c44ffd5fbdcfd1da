"""Seeds that do not depend on where files lie.

A cell's identity spells a file outside the study's folder as the spec does. For seeds it counts by
its bare name. Cells from a store of format 1 took their seeds from the spelling, and keep them.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

# The folders of a path that is absolute or leads upward, in a word of JSON or of a spec.
_FOLDERS = re.compile(r"""(?<![^"'=\s])(?:~|\.\.|[A-Za-z]:)?[/\\](?:[^"]*[/\\])?""")


def may_name_paths(text: str) -> bool:
    return _FOLDERS.search(text) is not None


class Placeless:
    """Turns an identity into the name that seeds are drawn from."""

    def __init__(self, folder: Path, contents: Mapping[str, str]) -> None:
        """`contents` has the digests of each problem's files, by the problem's identity."""
        self._here = json.dumps(f"{folder.as_posix().rstrip('/')}/")[1:-1]
        self._names: dict[str, str] = {}
        # Instances of one name in several folders must not share their seeds.
        shared = Counter(map(self, contents))
        self._names = {it: self(it) + contents[it] * (shared[self(it)] > 1) for it in contents}

    def __call__(self, identity: str) -> str:
        if "/" not in identity and "\\" not in identity:
            return identity
        inside = identity.replace(f'"{self._here}', '"')
        return self._names.get(identity) or _FOLDERS.sub("", inside)
