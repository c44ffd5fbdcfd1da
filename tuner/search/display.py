"""The live display of a refinement: the incumbent, and what is left of the budget."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from tuner.execution.progress import console, say
from tuner.search.exploration import Exploration

SECONDS_A_LINE = 60  # where nothing can be redrawn


class Display:
    def __init__(self, search: Exploration) -> None:
        self.search, self.phase = search, "Searching"
        self._last_line = time.monotonic()

    def _left(self) -> str:
        budget = self.search.ledger.budget
        amounts = zip(budget.total._fields, budget.total, budget.spent, strict=True)
        left = [
            f"{max(total - spent, 0):,.0f} of {total:,.0f} {unit}"
            for unit, total, spent in amounts
            if total < math.inf
        ]
        return f"{self.phase}: {', '.join(left)} left"

    def _incumbent(self) -> str:
        if not (self.search.course and self.search.objective):
            return "No incumbent yet"
        latest = self.search.course[-1]
        params = " ".join(
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in latest["params"].items()
        )
        text = f"Incumbent: {latest['heuristic']} {params}"
        if latest["score"] is not None:
            text += f" ({self.search.objective.measure.name} about {latest['score']:.5g})"
        return text

    def __rich__(self) -> RenderableType:
        bar = ProgressBar(1, min(self.search.ledger.budget.share_used, 1), width=60)
        return Group(Text(self._left()), bar, Text(""), Text(self._incumbent()))

    def _line_if_due(self, _: int) -> None:
        if time.monotonic() - self._last_line > SECONDS_A_LINE:
            self._last_line = time.monotonic()
            say(f"{self._left()}. {self._incumbent()}")

    @contextmanager
    def shown(self) -> Iterator[None]:
        if console.quiet or not (console.is_terminal or console.is_jupyter):
            self.search.ledger.advance = self._line_if_due
            yield
        else:
            with Live(self, console=console, transient=True, redirect_stdout=False):
                yield
