"""Read a folder of IOHprofiler logs as `Results`."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from tuner.core.benchmarks import BBOB_FUNCTIONS, Benchmark
from tuner.core.errors import TunerError
from tuner.core.outcome import Details
from tuner.core.problem import Goal, sign_of
from tuner.core.results import Configuration, ProblemInfo, Results, Value
from tuner.core.tables import key_of
from tuner.core.text import read_text
from tuner.formats.assemble import STATUSES, notes_on_gaps, reaches, runs_frame
from tuner.formats.cells import parameter_value
from tuner.formats.factors import Factor, first_rows
from tuner.formats.ioh.schema import OURS, Log, Scenario
from tuner.formats.ioh.traces import improvements, logged_runs
from tuner.formats.vocabulary import NAMES

MAX_NOTES = 8


class Run(NamedTuple):
    problem: ProblemInfo
    configuration: Configuration
    instance: int
    evaluations: int
    trace: NDArray[np.void]


def read_ioh(folder: Path, target: float | None = None) -> Results:
    """A function in one dimension is a problem, and its instances are repetitions."""
    logs = {path: _read_log(path) for path in _find_logs(folder)}
    namesakes = Counter(
        name for name, _ in {(log.algorithm.name, log.algorithm.info) for log in logs.values()}
    )
    runs: list[Run] = []
    notes = [
        f"Read {len(logs):,} IOHprofiler logs. A function in one dimension is a problem, and its "
        "instances count as repetitions."
    ]
    if target is None:
        notes.append("Give --target to rank by the evaluations needed to reach a value.")
    for path, log in logs.items():
        configuration = _configuration(log, with_info=namesakes[log.algorithm.name] > 1)
        for scenario in log.scenarios:
            problem = _problem(log, scenario, target)
            logged = _runs(path, scenario, sign_of(problem.goal), notes)
            runs += [Run(problem, configuration, *run) for run in logged]
    if not runs:
        raise TunerError(f"The logs in {folder} hold no finished run.")
    results = _results(folder.resolve().name, runs)
    for label, goals in Counter(problem.label for problem in results.problems).most_common(1):
        if goals > 1:
            raise TunerError(
                f"The logs in {folder} disagree on whether {label} is minimised or maximised. "
                "Report on their folders one at a time."
            )
    more = [f"{len(notes) - MAX_NOTES:,} more such notes."] if len(notes) > MAX_NOTES else []
    return replace(
        results,
        notes=notes[:MAX_NOTES] + more + notes_on_gaps(results),
        from_elsewhere=not all(log.is_ours for log in logs.values()),
    )


def _find_logs(folder: Path) -> list[Path]:
    """In natural order: f2 before f10."""
    if paths := list(folder.rglob("IOHprofiler*.json")):
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), str(path)))
    old = " Its .info files are of an older format, which is not supported."
    raise TunerError(
        f"{folder} holds no IOHprofiler logs (IOHprofiler_*.json)."
        + (old if any(folder.rglob("*.info")) else "")
    )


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
    goal: Goal = "maximize" if log.maximization else "minimize"
    problem = ProblemInfo(
        log.function_name, goal, scenario.optimum, None, target, scenario.budget, scenario.dimension
    )
    if log.suite == OURS:
        return problem
    function = Benchmark("unknown_suite", log.function_id, log.function_name)
    bbob = BBOB_FUNCTIONS.get(log.function_id)  # ioh names the suite only if it ran all of it
    if bbob and bbob.name == function.name and not log.maximization:
        function = bbob
    return replace(problem, label=f"{name} {scenario.dimension}D", benchmark=function)


def _configuration(log: Log, with_info: bool) -> Configuration:
    """The experiment's attributes are its parameters. So is `info`, if it tells namesakes apart."""
    ours = log.is_ours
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
    return parameter_value(text)


def _runs(
    path: Path, scenario: Scenario, sign: float, notes: list[str]
) -> Iterator[tuple[int, int, NDArray[np.void]]]:
    data = path.parent / scenario.path.replace("\\", "/").replace("\0", "")
    logged, listed = logged_runs(data), len(scenario.runs)
    if len(logged) < listed:
        raise TunerError(
            f"{data} has {len(logged)} runs, but {path} lists {listed}. Is it cut short?"
        )
    if len(logged) > listed:
        notes.append(f"Left out as unfinished: the runs after number {listed} in {data}.")
    pairs = list(zip(scenario.runs, logged, strict=False))
    if any(run.best.evals not in dict(rows) for run, rows in pairs):
        notes.append(f"{data} lacks some improvements, so a target may have been reached earlier.")
    for number, (run, rows) in enumerate(pairs, 1):
        if rows and rows[-1][0] > run.evals:
            raise TunerError(
                f"Run {number} in {data} reaches evaluation {rows[-1][0]}, but {path} says it "
                f"had {run.evals}. Are the two files from different experiments?"
            )
        yield run.instance, run.evals, improvements(rows, run.best, sign)


def _results(title: str, runs: list[Run]) -> Results:
    problem = Factor.of([repr((run.problem.label, run.problem.goal)) for run in runs]).codes
    settings = (run.configuration for run in runs)
    configuration = Factor.of(
        [repr((it.heuristic, sorted(it.params.items()))) for it in settings]
    ).codes
    cells: dict[int, dict[int, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run, on, by in zip(runs, problem.tolist(), configuration.tolist(), strict=True):
        cells[on][by].append(run)
    success, evaluations, best = np.array(list(map(_outcome, runs)), np.float64).T
    columns = {
        "problem": problem,
        "configuration": configuration,
        "status": np.isnan(best) * STATUSES.index("crashed"),
        "success": success,
        "seed": np.array([run.instance for run in runs], np.int64),
        "evaluations": evaluations,
        "best": best,
    }
    return Results(
        title,
        [_as_run(list(cells[on].values())) for on in sorted(cells)],
        [runs[row].configuration for row in first_rows(configuration)],
        runs_frame(columns),
        details=lambda on, by: [Details(trace=run.trace) for run in cells[on].get(by, [])],
    )


def _as_run(cells: list[list[Run]]) -> ProblemInfo:
    """A problem, with what its runs show about it."""
    problem, instances = cells[0][0].problem, [[run.instance for run in it] for it in cells]
    paired = len(set(instances[0])) > 1 and all(it == instances[0] for it in instances)
    # BBOB's logs hold the distance from the optimum, which a negative value would disprove.
    is_distance = problem.benchmark in BBOB_FUNCTIONS.values() and all(
        (run.trace["value"] >= 0).all() for it in cells for run in it
    )
    if any(run.problem.max_evaluations != problem.max_evaluations for it in cells for run in it):
        problem = replace(problem, max_evaluations=None)
    return replace(problem, paired=paired, optimum=0.0 if is_distance else problem.optimum)


def _outcome(run: Run) -> tuple[bool | None, int, float]:
    """Success, the evaluations until then or else all of them, and the whole run's best."""
    problem, values = run.problem, run.trace["value"]
    best = values[-1] if len(values) else np.nan
    if problem.target is None:
        return None, run.evaluations, best
    hits = run.trace["evaluation"][reaches(values, problem.target, sign_of(problem.goal))]
    return len(hits) > 0, hits[0] if len(hits) else run.evaluations, best
