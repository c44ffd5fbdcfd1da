"""`command`: an executable, run without a shell."""

import json
import re
import shlex
from collections.abc import Mapping
from subprocess import DEVNULL, PIPE
from time import monotonic
from typing import Any, NamedTuple

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome, Status
from tuner.execution import usage
from tuner.execution.adapters.output import Output, read_both
from tuner.execution.adapters.reported import context, context_of_run, outcome_of
from tuner.execution.jobs import Job, Workload
from tuner.execution.limits import REASONS, UNLIMITED, Allowance
from tuner.execution.processes import KILLED, Supervisor, catches_sigterm, describe_exit
from tuner.study.conventions import RESULT_LINE, configuration_id

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_EMPTY_WORD = "An empty value is passed as ''. To leave a switch off, make it inactive by `cases`."


class _Exit(NamedTuple):
    code: int
    seconds: float
    cpu_seconds: float | None
    limit: Status | None = None  # "timeout" or "memout", if it passed one


class CommandRun:
    """A job as a function of its seeds."""

    def __init__(self, workload: Workload, job: Job, supervisor: Supervisor) -> None:
        self._workload, self._job, self._problem = workload, job, workload.problems[job.problem]
        command = workload.heuristics[job.heuristic].command
        assert command
        self._command, self._limits = command, Allowance.of(workload, job).limits
        self._values, self._arguments = context(workload, job), job.arguments
        self._supervisor = supervisor
        self._read = {name: re.compile(text, re.M) for name, text in self._command.read.items()}
        self._success = re.compile(self._command.success, re.M) if self._command.success else None
        if "success" in self._read and not self._read["success"].groups:
            self._success = self._read.pop("success")
        self._patterns = [*self._read.values(), *filter(None, [self._success])]
        if convention := command.convention:
            self._patterns.append(RESULT_LINE)
            self._values["configuration_id"] = configuration_id(job.arguments)
            if seconds := self._values.get("max_seconds"):
                self._values["max_seconds"] = convention.bound(seconds)

    def __call__(self, seed: int, change_seed: int, repetition: int) -> Outcome:
        values = self._values | context_of_run(
            self._workload, self._job, repetition, seed, change_seed
        )
        retries = self._command.convention.retries if self._command.convention else 0
        while (outcome := self._attempt(values)).status == "crashed" and retries:
            retries -= 1
        return outcome

    def _attempt(self, values: dict[str, Any]) -> Outcome:
        words: list[str] = []
        ended, out, err = None, Output(()), Output(())
        try:
            words = self._command.line(values | self._arguments)
            while ended is None:
                out, err = Output(self._patterns), Output(self._patterns)
                ended = self._execute(words, out, err)
            if ended.limit:
                raise RunError(REASONS[ended.limit].replace("The run", "The command"))
            if ended.code < 0 or RESULT_LINE not in out.matches:  # that line has its own status
                self._check_exit(ended.code)
            report = self._report(out, err) or {"seconds": ended.seconds}
            outcome = outcome_of(report, ended.seconds, self._problem)
        except RunError as error:
            lines = [str(error), f"command: {shlex.join(words)}", f"in: {self._command.cwd}"]
            lines += [_EMPTY_WORD] * ("" in words)
            tails = {"stdout": out.tail, "stderr": err.tail}
            lines += [f"{name}:\n{tail}" for name, tail in tails.items() if tail]
            ended = ended or _Exit(0, 0.0, None)
            status = ended.limit or "crashed"
            outcome = Outcome(status, seconds=ended.seconds, message="\n".join(lines))
        is_reported = outcome.cpu_seconds is not None
        return outcome if is_reported else outcome._replace(cpu_seconds=ended.cpu_seconds)

    def _execute(self, words: list[str], out: Output, err: Output) -> _Exit | None:
        """Run the command. None if what it printed cannot be trusted, and it must run again."""
        supervisor = self._supervisor
        tree = supervisor.new_tree()
        start = monotonic()
        try:
            process = supervisor.start(
                tree, words, cwd=self._command.cwd, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
            )
        except OSError as error:
            raise RunError(f"The command could not be started: {error.strerror}.") from None
        with process:
            assert process.stdout and process.stderr
            streams = {process.stdout.fileno(): out, process.stderr.fileno(): err}
            try:
                if self._limits != UNLIMITED:
                    supervisor.limit(tree, self._limits, monotonic())
                read_both(streams, process.pid)
                catches = catches_sigterm(process.pid)
                cpu_seconds, memory = usage.wait_for(process)
                seconds = monotonic() - start
                kill = supervisor.kill_of(tree) if process.returncode == KILLED else None
            finally:
                supervisor.end(tree)
            read_both(streams)
        supervisor.refuse_if_stopped()
        if kill:
            cpu_seconds = max(kill.cpu_seconds, cpu_seconds or 0)
            return _Exit(KILLED, kill.time - start, cpu_seconds, kill.status)
        if supervisor.was_terminated(tree, start, catches):
            return None
        limit: Status | None = "memout" if memory > self._limits.memory else None
        return _Exit(process.returncode, seconds, cpu_seconds, limit)

    def _check_exit(self, code: int) -> None:
        if code not in self._command.exit_codes:
            self._supervisor.refuse_if_stopped(code)
            is_open = code > 0 and not self._command.convention
            remedy = f" If that is a normal end, add {code} to `exit_codes`." if is_open else ""
            raise RunError(f"The command {describe_exit(code)}.{remedy}")

    def _report(self, out: Output, err: Output) -> Mapping[str, Any]:
        matches = {**err.matches, **out.matches}
        if convention := self._command.convention:
            output, bound = out.text.strip() or err.text, self._values.get("max_seconds")
            return convention.report(output, matches.get(RESULT_LINE), bound)
        success = {"success": self._success in matches} if self._success else {}
        if not self._read:
            report = _parse_line(out.last_line) | success
            if not (report or self._workload.needs_only_time):
                raise RunError(
                    "The last line of the output is neither a number nor a JSON object. Print the "
                    "result last, or say where it stands, as in read = { best = 'Best: (\\S+)' }."
                )
            return report
        numbers = {}
        for name, pattern in self._read.items():
            if (text := matches.get(pattern)) is not None:
                numbers[name] = _parse_number(name, text)
            elif success.get("success", True):  # a run that says it failed need have no result
                raise RunError(f"The output has no match for read.{name} = '{pattern.pattern}'.")
        return numbers | success


def _parse_number(name: str, text: str) -> float:
    try:
        return float(_WORDS.get(text.lower(), text))
    except ValueError:
        raise RunError(f"read.{name} matched {text!r:.100}, which is not a number.") from None


def _parse_line(line: str) -> dict[str, Any]:
    """A JSON object, or a number as the best value. Anything else reports nothing."""
    try:
        return dict(json.loads(line)) if line.startswith("{") else {"best": float(line)}
    except (ValueError, RecursionError):
        return {}
