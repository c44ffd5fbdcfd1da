"""The live display of a refinement: the incumbent, and what is left of the budget."""

import math
import time
from contextlib import AbstractContextManager, nullcontext

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.text import Text

from tuner.core.words import MOST_IN_FULL, first_few
from tuner.execution.progress import console, say
from tuner.search.phases import Phases

SECONDS_A_LINE = 60  # where nothing can be redrawn


class Display:
    def __init__(self, phases: Phases) -> None:
        self.phases, self.search = phases, phases.search
        self._is_live = not console.quiet and (console.is_terminal or console.is_jupyter)
        self._last_line = time.monotonic()

    def _left(self) -> str:
        budget = self.search.budget
        amounts = zip(budget.total._fields, budget.total, budget.spent, strict=True)
        left = [
            f"{max(total - spent, 0):,.0f} of {total:,.0f} {unit.replace('_', ' ')}"
            for unit, total, spent in amounts
            if total < math.inf
        ]
        return f"{self.phases.name}: {', '.join(left)} left"

    def _incumbent(self) -> str:
        if not (self.search.course and self.search.objective):
            return "No incumbent yet"
        latest = self.search.course[-1]
        space = self.search.coding.heuristics[latest.heuristic].space
        shown = space.changed(latest.params) if len(latest.params) > MOST_IN_FULL else latest.params
        words = [
            f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in shown.items()
        ]
        setting = first_few(words, most=MOST_IN_FULL, separator=" ")
        text = f"Incumbent: {latest.heuristic} {setting}".rstrip()
        if latest.score is not None:
            text += f" ({self.search.measure.name} about {latest.score:.5g})"
        return text

    def __rich__(self) -> RenderableType:
        bar = ProgressBar(1, min(self.search.budget.share(), 1), width=60)
        return Group(Text(self._left()), bar, Text(""), Text(self._incumbent()))

    def line_if_due(self) -> None:
        if not self._is_live and time.monotonic() - self._last_line > SECONDS_A_LINE:
            self._last_line = time.monotonic()
            say(f"{self._left()}. {self._incumbent()}")

    def shown(self) -> AbstractContextManager[object]:
        if not self._is_live:
            return nullcontext()
        return Live(self, console=console, transient=True, redirect_stdout=False)
