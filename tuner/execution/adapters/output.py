"""A solver's output, read in bounded memory however much it prints."""

import os
import re
import select
import sys
from collections.abc import Iterable
from threading import Thread

KEPT_BYTES = 2**20
SHOWN_CHARACTERS = 2000


class Output:
    """The end of one stream, and the last match of each pattern anywhere in it."""

    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        self._patterns = tuple(patterns)
        self.matches: dict[re.Pattern[str], str | None] = {}
        self.text = ""
        self._kept = bytearray()

    def read(self, descriptor: int) -> None:
        while self.read_some(descriptor):
            pass

    def read_some(self, descriptor: int) -> bool:
        """False at the end of the stream."""
        kept = self._kept
        kept += (chunk := os.read(descriptor, 2**16))
        if not chunk and kept:
            self._search(kept)
        elif len(kept) > 2 * KEPT_BYTES:
            self._search(kept[: kept.rfind(b"\n") + 1 or None])
            # Windows overlap, so no match is lost at a border, and start with a whole line.
            del kept[: kept.find(b"\n", -KEPT_BYTES, -KEPT_BYTES // 2) + 1 or -KEPT_BYTES]
        return bool(chunk)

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


def read_both(streams: dict[int, Output]) -> None:
    """Read a process's two pipes to their ends. It would wait for ever if either were full."""
    if sys.platform == "win32":  # which cannot poll pipes
        (first, out), (second, err) = streams.items()
        reader = Thread(target=err.read, args=[second], daemon=True)
        reader.start()
        out.read(first)
        reader.join()
    else:
        pipes, left = select.poll(), len(streams)
        for descriptor in streams:
            pipes.register(descriptor, select.POLLIN)
        while left:
            for descriptor, _ in pipes.poll():
                if not streams[descriptor].read_some(descriptor):
                    pipes.unregister(descriptor)
                    left -= 1
