"""Environments that a Python generator makes. `tuner.core.environments` is the other end."""

import math

from tuner.core.compiled import inlined
from tuner.core.errors import RunError
from tuner.core.layout import call_python
from tuner.core.runs.dynamic import DynamicRun


class GeneratedRun(DynamicRun):
    """At a change the run calls back into Python, which gives the objective new keywords."""

    on_change: int  # the callback's address

    @inlined
    def begin_environment(self, seed: int) -> None:
        """The engine starts the generator."""

    @inlined
    def next_environment(self) -> None:
        if math.isnan(call_python(self.on_change)):
            raise RunError("the next environment could not be made")  # the engine knows why
