"""The time and memory that a run may take, and what becomes of one that takes more."""

import math
from typing import NamedTuple, Self

from tuner.core.outcome import Outcome, Status
from tuner.execution.jobs import Job, Workload, seconds_of_cutoff

# A solver that is told its limit gets this much more, to stop by itself and report.
GRACE_SHARE = 0.1
TIMEOUT_GRACE_SECONDS = 1.0  # its result may count, so it is worth waiting for
CUTOFF_GRACE_SECONDS = 0.05  # it is stored as timed out anyway
# A wrapper often counts CPU time, and has work of its own. The factor is SMAC's.
WRAPPER_PATIENCE, WRAPPER_START_SECONDS = 10, 10.0

REASONS = {
    "timeout": "The run took longer than its timeout.",
    "memout": "The run took more memory than its `memory_limit`.",
}


class Limits(NamedTuple):
    """Past any of these a run is killed."""

    seconds: float = math.inf
    cpu_seconds: float = math.inf
    memory: float = math.inf  # bytes


UNLIMITED = Limits()


class Allowance(NamedTuple):
    """The limits of a job's runs as the study states them. Those that it lacks are infinite."""

    timeout: float
    cutoff: float  # the job's own limit, in seconds of the study's `cost`
    stop: float  # a call or a command is told of `stop.seconds`, but not held to it
    memory: float
    cost: str | None  # "seconds" or "cpu_seconds", if the study judges by time
    is_told: bool  # whether the solver takes `max_seconds`
    is_wrapped: bool = False  # in a runner for irace or SMAC, which enforces `max_seconds` itself

    @classmethod
    def of(cls, workload: Workload, job: Job) -> Self:
        heuristic = workload.heuristics[job.heuristic]
        return cls(
            heuristic.timeout or math.inf,
            seconds_of_cutoff(job.cutoff) or math.inf,
            workload.problems[job.problem].stop.seconds or math.inf,
            heuristic.memory_limit or math.inf,
            workload.time_cost,
            "max_seconds" in heuristic.wants - workload.problem_keys,
            bool(heuristic.command and heuristic.command.convention),
        )

    @property
    def max_seconds(self) -> float | None:
        least = min(self.timeout, self.cutoff, self.stop)
        return least if least < math.inf else None

    @property
    def depends_on_time(self) -> bool:
        return bool(self.cost) or self.is_told or min(self.cutoff, self.stop) < math.inf

    @property
    def limits(self) -> Limits:
        timeout, cutoff = self.timeout, self.cutoff
        if self.is_told and self.is_wrapped:
            seconds = WRAPPER_PATIENCE * min(timeout, cutoff) + WRAPPER_START_SECONDS
            return Limits(seconds, math.inf, self.memory)
        if self.is_told:
            timeout += GRACE_SHARE * timeout + TIMEOUT_GRACE_SECONDS
            cutoff += GRACE_SHARE * cutoff + CUTOFF_GRACE_SECONDS
        if self.cost == "cpu_seconds":
            return Limits(timeout, cutoff, self.memory)
        return Limits(min(timeout, cutoff), math.inf, self.memory)

    @property
    def is_judged(self) -> bool:
        """Whether `judge` may change an outcome."""
        return self.is_told or min(self.cutoff, self.memory) < math.inf

    def judge(self, outcome: Outcome) -> Outcome:
        """A run that used up its time has timed out, also if it then stopped by itself.

        The exception is a result at the `timeout` in a study that does not judge by time.
        """
        if outcome.status not in ("ok", "crashed"):
            return outcome
        if self.memory < math.inf and (outcome.message or "").startswith("MemoryError"):
            return outcome._replace(status="memout")
        spent = (outcome.cpu_seconds or 0) if self.cost == "cpu_seconds" else outcome.seconds
        is_late = self.is_told and outcome.seconds >= self.timeout
        if spent >= self.cutoff or (is_late and (self.cost or outcome.status == "crashed")):
            message = outcome.message or REASONS["timeout"]
            return outcome._replace(status="timeout", success=None, message=message)
        return outcome


def killed(status: Status, seconds: float, cpu_seconds: float | None) -> Outcome:
    """The outcome of a run that was ended at a limit."""
    return Outcome(status, seconds=seconds, message=REASONS[status], cpu_seconds=cpu_seconds)
