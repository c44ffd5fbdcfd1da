"""A solver's output, read in bounded memory however much it prints."""

import os
import re
from collections.abc import Iterable

KEPT_BYTES = 2**20
SHOWN_CHARACTERS = 2000


class Output:
    """The end of one stream, and the last match of each pattern anywhere in it."""

    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        self._patterns = tuple(patterns)
        self.matches: dict[re.Pattern[str], str | None] = {}
        self.text = ""

    def read(self, descriptor: int) -> None:
        kept = bytearray()
        while chunk := os.read(descriptor, 2**16):
            kept += chunk
            if len(kept) > 2 * KEPT_BYTES:
                self._search(kept[: kept.rfind(b"\n") + 1 or None])
                # Windows overlap, so no match is lost at a border, and start with a whole line.
                del kept[: kept.find(b"\n", -KEPT_BYTES, -KEPT_BYTES // 2) + 1 or -KEPT_BYTES]
        if kept:
            self._search(kept)

    def _search(self, window: bytearray) -> None:
        self.text = window.decode("utf-8-sig", "replace").replace("\r\n", "\n").replace("\r", "\n")
        for pattern in self._patterns:
            for match in pattern.finditer(self.text):
                self.matches[pattern] = match[min(pattern.groups, 1)]

    @property
    def last_line(self) -> str:
        return self.text.rstrip().rpartition("\n")[2].strip()

    @property
    def tail(self) -> str:
        return "\n".join(self.text.rstrip()[-SHOWN_CHARACTERS:].splitlines()[-20:])
