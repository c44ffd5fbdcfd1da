"""A solver's output, read in bounded memory however much it prints."""

import math
import os
import re
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from threading import Thread
from time import monotonic

KEPT_BYTES = 2**20
SHOWN_CHARACTERS = 2000
AFTER_END_SECONDS = 0.01  # for the children of a process, such as a `tee`, to pass on its output


class Output:
    """The end of one stream, and the last match of each pattern anywhere in it."""

    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        self._patterns = tuple(patterns)
        self.matches: dict[re.Pattern[str], str | None] = {}
        self.text = ""
        self.has_ended = False
        self._kept = bytearray()

    def read(self, descriptor: int) -> None:
        while not self.has_ended:
            self.read_some(descriptor)

    def read_some(self, descriptor: int) -> None:
        kept = self._kept
        kept += (chunk := os.read(descriptor, 2**16))
        if not chunk and kept:
            self._search(kept)
        elif len(kept) > 2 * KEPT_BYTES:
            self._search(kept[: kept.rfind(b"\n") + 1 or None])
            # Windows overlap, so no match is lost at a border, and start with a whole line.
            del kept[: kept.find(b"\n", -KEPT_BYTES, -KEPT_BYTES // 2) + 1 or -KEPT_BYTES]
        self.has_ended = not chunk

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


def read_both(streams: dict[int, Output], pid: int | None = None) -> None:
    """Read a process's two pipes to their ends, or until it ends if the system can tell.

    It would wait for ever if either were full.
    """
    if sys.platform == "win32":  # which cannot poll pipes
        (first, out), (second, err) = streams.items()
        reader = Thread(target=err.read, args=[second], daemon=True)
        reader.start()
        out.read(first)
        reader.join()
    else:
        pipes = select.poll()
        streams = {descriptor: it for descriptor, it in streams.items() if not it.has_ended}
        for descriptor in streams:
            pipes.register(descriptor, select.POLLIN)
        with _announcing_end(pid, pipes):
            until = math.inf
            while streams and monotonic() < until:
                for descriptor, _ in pipes.poll(None if until == math.inf else 1):
                    if descriptor not in streams:
                        pipes.unregister(descriptor)
                        until = monotonic() + AFTER_END_SECONDS
                        continue
                    streams[descriptor].read_some(descriptor)
                    if streams[descriptor].has_ended:
                        pipes.unregister(descriptor)
                        del streams[descriptor]


@contextmanager
def _announcing_end(pid: int | None, pipes: "select.poll") -> Iterator[None]:
    descriptor = None
    if pid and sys.platform == "linux":
        with suppress(OSError, AttributeError):  # it needs Linux 5.3
            pipes.register(descriptor := os.pidfd_open(pid), select.POLLIN)
    try:
        yield
    finally:
        if descriptor is not None:
            os.close(descriptor)
