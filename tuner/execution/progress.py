"""Notes and progress. They go to stderr, which leaves stdout to results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec

from rich.console import Console

Advance = Callable[[int], None]

console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(text: str) -> None:
    console.print(text, soft_wrap=True)


def announcer_of_compiling() -> Callable[[], None]:
    """A callback that says once that code is being compiled."""
    note = "Compiling kernels, which takes a moment. They are kept for next time."
    return cache(lambda: say(note))


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Advance]:
    """A bar with the time remaining. Where it cannot be redrawn, a line a minute instead."""
    from rich import progress

    # In a notebook rich redraws with ipywidgets, and warns at every call if that is missing.
    drawn = bool(find_spec("ipywidgets")) if console.is_jupyter else console.is_terminal
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=console,
        transient=True,
        disable=console.quiet or not drawn,
        refresh_per_second=4,
        speed_estimate_period=3600,
    )
    task = bar.add_task(label, total=total)
    last_line = bar.get_time()

    def advance(count: int) -> None:
        nonlocal last_line
        bar.advance(task, count)
        if not drawn and bar.get_time() - last_line > 60:
            last_line = bar.get_time()
            console.print(bar)

    bar.start()
    try:
        yield advance
    finally:
        if not bar.disable:
            bar.stop()
