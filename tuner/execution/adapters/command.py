"""`command`: an executable, run without a shell."""

import json
import re
import shlex
from collections.abc import Mapping
from subprocess import DEVNULL, PIPE
from threading import Thread
from time import perf_counter
from typing import Any

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome, Status
from tuner.execution.adapters.output import Output
from tuner.execution.adapters.reported import context, outcome_of
from tuner.execution.jobs import Job
from tuner.execution.processes import Process, Supervisor, describe_exit
from tuner.study.model import Heuristic, ProblemCase

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


class CommandRun:
    """A job as a function of its seeds."""

    def __init__(
        self, problem: ProblemCase, heuristic: Heuristic, job: Job, supervisor: Supervisor
    ) -> None:
        assert heuristic.command
        self._command, self._timeout = heuristic.command, heuristic.timeout
        self._problem, self._values = problem, {**context(problem, job), **job.arguments}
        self._supervisor = supervisor
        self._read = {name: re.compile(text, re.M) for name, text in self._command.read.items()}
        self._success = re.compile(self._command.success, re.M) if self._command.success else None
        if "success" in self._read and not self._read["success"].groups:
            self._success = self._read.pop("success")
        self._patterns = [*self._read.values(), *filter(None, [self._success])]

    def __call__(self, seed: int, _change_seed: int) -> Outcome:
        words = self._command.line({**self._values, "seed": seed})
        out, err = Output(self._patterns), Output(self._patterns)
        status: Status = "crashed"
        start = perf_counter()
        try:
            process = self._execute(words, out, err)
            seconds = perf_counter() - start
            if process.timed_out:
                status = "timeout"
                raise RunError("The command took longer than its timeout.")
            self._check_exit(process)
            return outcome_of(self._report(out, err), seconds, self._problem)
        except RunError as error:
            lines = [str(error), f"command: {shlex.join(words)}", f"in: {self._command.folder}"]
            tails = {"stdout": out.tail, "stderr": err.tail}
            lines += [f"{name}:\n{tail}" for name, tail in tails.items() if tail]
            return Outcome(status, seconds=perf_counter() - start, message="\n".join(lines))

    def _execute(self, words: list[str], out: Output, err: Output) -> Process:
        try:
            process = self._supervisor.start(
                words, cwd=self._command.folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, bufsize=0
            )
        except OSError as error:
            raise RunError(f"The command could not be started: {error.strerror}.") from None
        with process:
            assert process.stdout and process.stderr
            # A quick run's stderr fits into its pipe, so only the others pay for a second thread.
            reader = Thread(target=err.read, args=[process.stderr.fileno()], daemon=True)
            process.on_watch = reader.start
            try:
                if self._timeout:
                    self._supervisor.set_deadline(process, self._timeout)
                out.read(process.stdout.fileno())
                process.wait()
            finally:
                self._supervisor.end(process)
            if reader.ident:
                reader.join()
            else:
                reader.run()
        self._supervisor.refuse_if_stopped()
        return process

    def _check_exit(self, process: Process) -> None:
        if (code := process.returncode) not in self._command.exit_codes:
            self._supervisor.refuse_if_stopped(process)
            remedy = f" If that is a normal end, add {code} to `exit_codes`." if code > 0 else ""
            raise RunError(f"The command {describe_exit(code)}.{remedy}")

    def _report(self, out: Output, err: Output) -> Mapping[str, Any]:
        matches = {**err.matches, **out.matches}
        success = {"success": self._success in matches} if self._success else {}
        if not self._read:
            if not (report := _parse_line(out.last_line) | success):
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
