"""What processes use: CPU time, memory, threads, children and open files."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tuner.execution.watchdog import cpu_seconds_of

if sys.platform != "win32":
    import resource

_MAXRSS_UNIT = 1 if sys.platform == "darwin" else 1024


def cpu_seconds() -> float:
    """The CPU time of this process and its descendants, living or waited for."""
    own = time.process_time()
    if sys.platform != "win32":
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        own += ended.ru_utime + ended.ru_stime
    return own + cpu_seconds_of(psutil.Process().children(True)) if has_children() else own


def peak_memory() -> int:
    """The most bytes that this process has held, or 0 if that is unknown."""
    if sys.platform == "win32":
        return 0
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_UNIT


def wait_for(process: subprocess.Popen[bytes]) -> tuple[float | None, int]:
    """A child's CPU time and peak memory, with those of the children that it waited for."""
    if sys.platform == "win32":
        process.wait()
        return None, 0
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    peak = used.ru_maxrss * _MAXRSS_UNIT  # which starts from our own
    return used.ru_utime + used.ru_stime, peak if peak > peak_memory() else 0


def has_children() -> bool:
    if sys.platform != "linux":  # where asking would take longer than many a run
        return False
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def has_ended(pid: int) -> bool:
    with suppress(psutil.Error):
        return bool(psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    return True


def threads() -> int:
    return int(psutil.Process().num_threads())


def open_files() -> int:
    return 0 if sys.platform == "win32" else int(psutil.Process().num_fds())


def allow_open_files(count: int) -> None:
    """Raise the soft limit, often 1024 or 256, as far as is needed and allowed."""
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                allowed = count if hard == resource.RLIM_INFINITY else min(count, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
