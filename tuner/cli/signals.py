"""Ctrl-C and SIGTERM end a command within two seconds, whatever it is doing."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from types import FrameType

GRACE_SECONDS = 1.5


def stop_on_signals() -> Callable[[], None]:
    """Raise `KeyboardInterrupt` on either signal. Call the result once the command has unwound."""
    received: list[int] = []
    # Python's handlers wait for compiled code in the main thread, but this socket is told at once.
    ear, mouth = socket.socketpair()
    mouth.setblocking(False)
    signal.set_wakeup_fd(mouth.detach())

    def interrupt(number: int, _: FrameType | None) -> None:
        received.append(number)
        if len(received) == 1:  # a repeated signal must not cut short the storing of runs
            raise KeyboardInterrupt

    def exit_anyway() -> None:
        while (number := ear.recv(1)[0]) not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(GRACE_SECONDS)
        os._exit(128 + number)  # as safe as a kill: commits are atomic, and children follow

    def exit_if_signalled() -> None:
        if received:
            os._exit(128 + received[0])  # without waiting for a thread that is still compiling

    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    threading.Thread(target=exit_anyway, daemon=True).start()
    return exit_if_signalled
