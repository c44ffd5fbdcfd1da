"""`command`: an executable, run without a shell."""

import json
import re
import shlex
import subprocess
from collections.abc import Callable
from concurrent.futures import Executor
from time import perf_counter
from typing import Any

from tuner.core.errors import RunError
from tuner.core.outcome import Outcome
from tuner.execution.adapters.output import Output
from tuner.execution.adapters.reported import context, outcome_of
from tuner.execution.jobs import Job
from tuner.execution.processes import Process, Supervisor, describe_exit
from tuner.study.command import Command
from tuner.study.model import Heuristic, ProblemCase

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def prepare(
    problem: ProblemCase, heuristic: Heuristic, job: Job, supervisor: Supervisor, helper: Executor
) -> Callable[[int, int], Outcome]:
    """`helper` lends the thread that reads stderr while this one reads stdout."""
    command = heuristic.command
    assert command
    values = {**context(problem, job), **job.arguments}
    sources = {**command.read, **({"": command.success} if command.success else {})}
    patterns = {name: re.compile(source, re.MULTILINE) for name, source in sources.items()}

    def run(seed: int, _change_seed: int) -> Outcome:
        words = command.line({**values, "seed": seed})
        out, err = Output(patterns.values()), Output(patterns.values())
        start = perf_counter()
        try:
            process = _execute(words, command, heuristic.timeout, out, err, supervisor, helper)
            seconds = perf_counter() - start
            if process.timed_out:
                return Outcome("timeout", seconds=seconds)
            if process.returncode not in command.exit_codes:
                supervisor.refuse_if_stopped(process)
                raise RunError(_explain_exit(process.returncode))
            return outcome_of(_report(command, patterns, out, err), seconds, problem)
        except RunError as error:
            shown = [
                f"{name}:\n{o.tail}" for name, o in (("stdout", out), ("stderr", err)) if o.tail
            ]
            lines = [str(error), f"command: {shlex.join(words)}", f"in: {command.folder}", *shown]
            return Outcome("crashed", seconds=perf_counter() - start, message="\n".join(lines))

    return run


def _execute(
    words: list[str],
    command: Command,
    timeout: float | None,
    out: Output,
    err: Output,
    supervisor: Supervisor,
    helper: Executor,
) -> Process:
    try:
        process = supervisor.start(
            words,
            cwd=command.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
        )
    except OSError as error:
        raise RunError(f"The command could not be started: {error.strerror}.") from None
    try:
        assert process.stdout and process.stderr
        if timeout:
            supervisor.set_deadline(process, timeout)
        errors = helper.submit(err.read, process.stderr.fileno())
        out.read(process.stdout.fileno())
        errors.result()
        process.wait()
    finally:
        supervisor.end(process)
    supervisor.refuse_if_stopped()
    return process


def _explain_exit(status: int) -> str:
    remedy = f" If that is a normal end, add {status} to `exit_codes`." if status > 0 else ""
    return f"The command {describe_exit(status)}.{remedy}"


def _report(
    command: Command, patterns: dict[str, re.Pattern[str]], out: Output, err: Output
) -> Any:
    matches = {**err.matches, **out.matches}
    success = {"success": patterns[""] in matches} if command.success else {}
    if not command.read:
        try:
            report = _parse_last_line(out.last_line)
        except RunError:
            if success:
                return success
            raise
        return {**report, **success}
    texts = {name: matches.get(patterns[name]) for name in command.read}
    for name, text in texts.items():
        # A run that says it failed need not have a result.
        if text is None and success.get("success", True):
            raise RunError(f"The output has no match for read.{name} = '{command.read[name]}'.")
    return {name: _parse(name, text) for name, text in texts.items() if text is not None} | success


def _parse(name: str, text: str) -> float:
    try:
        return float(_WORDS.get(text.lower(), text))
    except ValueError:
        raise RunError(f"read.{name} matched {text!r:.100}, which is not a number.") from None


def _parse_last_line(line: str) -> dict[str, Any]:
    try:
        report: dict[str, Any] = json.loads(line) if line[:1] == "{" else {"best": float(line)}
    except (ValueError, RecursionError):
        raise RunError(
            "The last line of the output is neither a number nor a JSON object. Print the result "
            "last, or say where it stands, as in read = { best = 'Best: (\\S+)' }."
        ) from None
    return report
