"""Kills the process groups that a tuner process leaves behind, even if that met with SIGKILL.

This runs as a script, without site packages. Its input has a line `+ID` for each group that starts
and `-ID` for each that ends, and closes when the tuner process is gone.
"""

import os
import signal
import sys
import time


def kill_group(leader: int) -> None:
    if sys.platform == "win32":
        os.system(f"taskkill /F /T /PID {leader} >NUL 2>&1")
    else:
        try:  # noqa: SIM105
            os.killpg(leader, signal.SIGKILL)
        except (ProcessLookupError, PermissionError):  # it has ended already
            pass


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    groups: set[int] = set()
    while news := os.read(0, 2**20):  # whole lines, since each is written at once
        for change in map(int, news.split()):
            if change > 0:
                groups.add(change)
            else:
                groups.discard(-change)
        time.sleep(0.01)  # waking for every line would slow the shortest runs
    for leader in groups:
        kill_group(leader)


if __name__ == "__main__":
    main()
