"""Read a folder of IOHprofiler logs as `Results`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from tuner.core.errors import TunerError
from tuner.core.outcome import Details
from tuner.core.problem import sign_of
from tuner.core.results import Configuration, ProblemInfo, Results, Value
from tuner.core.tables import key_of
from tuner.core.text import read_text
from tuner.formats.assemble import STATUSES, notes_on_gaps, reaches, runs_frame
from tuner.formats.cells import parameter_value
from tuner.formats.ioh.schema import OUR_SUITE, Log, Scenario
from tuner.formats.ioh.traces import improvements, logged_runs
from tuner.formats.vocabulary import NAMES


class Run(NamedTuple):
    problem: int
    configuration: int
    evaluations: int
    trace: NDArray[np.void]


def read_ioh(folder: Path, target: float | None = None) -> Results:
    """A function in one dimension is a problem, and its instances are repetitions."""
    logs = _find_logs(folder)
    problems: dict[str, tuple[int, ProblemInfo]] = {}
    configurations: dict[str, tuple[int, Configuration]] = {}
    infos = defaultdict(set)
    for log in logs.values():
        infos[log.algorithm.name].add(log.algorithm.info)
    runs: list[Run] = []
    notes: list[str] = []
    for path, log in logs.items():
        subject = _configuration(log, len(infos[log.algorithm.name]) > 1)
        key = repr((subject.heuristic, sorted(subject.params.items())))
        for scenario in filter(lambda scenario: scenario.runs, log.scenarios):
            info = _problem(log, scenario, target)
            problem, known = problems.setdefault(info.label, (len(problems), info))
            if known.goal != info.goal:
                raise TunerError(
                    f"{path} is to {info.goal} {info.label}, but another log to {known.goal} it. Report on them separately."
                )
            configuration, _ = configurations.setdefault(key, (len(configurations), subject))
            runs += [
                Run(problem, configuration, *run)
                for run in _runs(path, scenario, sign_of(info.goal), notes)
            ]
    if not runs:
        raise TunerError(f"The logs in {folder} hold no finished run.")
    results = _results(
        folder.resolve().name,
        [info for _, info in problems.values()],
        [subject for _, subject in configurations.values()],
        runs,
    )
    read = (
        f"Read {len(logs):,} IOHprofiler logs with {len(runs):,} runs. A function in one "
        "dimension is a problem, and its instances count as repetitions."
    )
    advice = [] if target is not None else ["Give --target to rank by the evaluations to reach it."]
    return replace(results, notes=[read, *advice, *notes, *notes_on_gaps(results)])


def _find_logs(folder: Path) -> dict[Path, Log]:
    # Numbers in names sort by value, so that f2 comes before f10.
    paths = sorted(
        folder.rglob("IOHprofiler*.json"),
        key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), str(path)),
    )
    if not paths:
        old = " Its .info files are of an older format, which is not supported." * any(
            folder.rglob("*.info")
        )
        raise TunerError(f"{folder} holds no IOHprofiler logs (IOHprofiler_*.json).{old}")
    return {path: _read_log(path) for path in paths}


def _read_log(path: Path) -> Log:
    try:
        return Log.model_validate_json(read_text(path))
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"]))
        raise TunerError(
            f"{path} is not a complete log{place and f' at {place}'}: {mistake['msg']}. "
            "Repair it, or move it out of the folder."
        ) from None


def _problem(log: Log, scenario: Scenario, target: float | None) -> ProblemInfo:
    name = " ".join(filter(None, [f"f{log.function_id}", log.function_name]))
    return ProblemInfo(
        log.function_name if log.suite == OUR_SUITE else f"{name} {scenario.dimension}D",
        "maximize" if log.maximization else "minimize",
        target=target,
        size=scenario.dimension,
    )


def _configuration(log: Log, with_info: bool) -> Configuration:
    """The experiment's attributes are its parameters. So is `info`, if it tells namesakes apart."""
    ours = log.suite == OUR_SUITE
    params = {
        name: value
        for attribute in log.experiment_attributes
        for name, text in attribute.items()
        if (value := _attribute_value(str(text))) is not None
        and (ours or key_of(name) not in NAMES["seed"] | NAMES["repetition"])
    }
    if with_info:
        params["info"] = log.algorithm.info
    return Configuration(log.algorithm.info if ours else log.algorithm.name, params)


def _attribute_value(text: str) -> Value | None:
    if text.startswith('"'):
        with suppress(ValueError):
            return str(json.loads(text))
    return parameter_value(text, decimal_commas=False)


def _runs(
    path: Path, scenario: Scenario, sign: float, notes: list[str]
) -> Iterator[tuple[int, NDArray[np.void]]]:
    data = path.parent / scenario.path.replace("\\", "/").replace("\0", "")
    logged, listed = logged_runs(data), len(scenario.runs)
    if len(logged) < listed:
        raise TunerError(
            f"{data} has {len(logged)} runs, but {path} lists {listed}. Is it cut short?"
        )
    if len(logged) > listed:
        notes.append(f"Left out as unfinished: the runs after number {listed} in {data}.")
    for number, (run, rows) in enumerate(zip(scenario.runs, logged, strict=False), 1):
        if rows and rows[-1][0] > run.evals:
            raise TunerError(
                f"Run {number} in {data} reaches evaluation {rows[-1][0]}, but {path} says it "
                f"had {run.evals}. Are the two files from different experiments?"
            )
        yield run.evals, improvements(rows, run.best, sign)


def _results(
    title: str, problems: list[ProblemInfo], configurations: list[Configuration], runs: list[Run]
) -> Results:
    details: dict[tuple[int, int], list[Details]] = defaultdict(list)
    outcomes = []
    for run in runs:
        details[run.problem, run.configuration].append(Details(trace=run.trace))
        outcomes.append(_outcome(run, problems[run.problem]))
    success, evaluations, best = np.array(outcomes, np.float64).T
    columns = {
        "problem": np.array([run.problem for run in runs]),
        "configuration": np.array([run.configuration for run in runs]),
        "status": np.isnan(best) * STATUSES.index("crashed"),
        "success": success,
        "evaluations": evaluations,
        "best": best,
    }
    return Results(
        title, problems, configurations, runs_frame(columns), details=lambda *cell: details[cell]
    )


def _outcome(run: Run, problem: ProblemInfo) -> tuple[bool | None, int, float]:
    """Success, the evaluations until then or else all of them, and the whole run's best."""
    values = run.trace["value"]
    best = values[-1] if len(values) else np.nan
    if problem.target is None:
        return None, run.evaluations, best
    hits = run.trace["evaluation"][reaches(values, problem.target, sign_of(problem.goal))]
    return len(hits) > 0, hits[0] if len(hits) else run.evaluations, best
