"""Read a folder of IOHprofiler logs as `Results`."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from tuner.core.benchmarks import BBOB_FUNCTIONS, Benchmark
from tuner.core.errors import TunerError
from tuner.core.outcome import Details
from tuner.core.problem import Goal, sign_of
from tuner.core.results import Configuration, ProblemInfo, Results, Value
from tuner.core.rows import Column
from tuner.core.tables import key_of
from tuner.core.text import read_text
from tuner.core.words import counted
from tuner.formats.assemble import STATUSES, first_rows, notes_on_gaps, reaches, runs_frame
from tuner.formats.export import parameter_value
from tuner.formats.ioh.schema import OURS, Best, Log, RunEntry, ScenarioEntry
from tuner.formats.ioh.traces import Logged, improvements, logged_runs
from tuner.formats.vocabulary import NAMES

MAX_NOTES = 8
_RUN_NAMES = NAMES["seed"] | NAMES["repetition"]  # attributes that are no parameters
_NOT_FINITE = re.compile(r"(?<=[:,\[])\s?(?:None|-?nan|-?inf)(?=\s*[,\]}])")  # no valid JSON
_OBJECTIVE = re.compile(r"(?:raw_y|y|f)_?\d+", re.IGNORECASE)


class LoggedRun(NamedTuple):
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
    runs: list[LoggedRun] = []
    notes = [
        f"Read {counted(len(logs), 'IOHprofiler log')}. A function in one dimension is a problem, "
        "and its instances count as repetitions."
    ]
    if target is None:
        notes.append("Give --target to rank by the evaluations needed to reach a value.")
    settings, others = _run_parameters(logs.values())
    if settings:
        notes.append(f"Run attributes that are parameters: {', '.join(sorted(settings))}.")
    if others:
        notes.append(f"Run attributes that differ by run, not used: {', '.join(sorted(others))}.")
    for path, log in logs.items():
        with_info = namesakes[log.algorithm.name] > 1
        for scenario in log.scenarios:
            problem = _problem(log, scenario, target)
            for entry, trace in _runs(path, scenario, sign_of(problem.goal), notes):
                own = {
                    name: it for name, it in (entry.model_extra or {}).items() if name in settings
                }
                configuration = _configuration(log, own, with_info)
                runs.append(LoggedRun(problem, configuration, entry.instance, entry.evals, trace))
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
    """The folder's logs, in natural order: f2 before f10."""
    if paths := list(folder.rglob("IOHprofiler*.json")):
        return sorted(paths, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(9), str(path)))
    old = " Its .info files are of an older format, which is not supported."
    raise TunerError(
        f"{folder} holds no CSV or xlsx tables, and no IOHprofiler logs (IOHprofiler_*.json)."
        + (old if any(folder.rglob("*.info")) else "")
    )


def _read_log(path: Path) -> Log:
    try:
        log = Log.model_validate_json(_NOT_FINITE.sub("NaN", read_text(path)))
    except ValidationError as error:
        mistake = error.errors()[0]
        place = ".".join(map(str, mistake["loc"]))
        raise TunerError(
            f"{path} is not a complete log{place and f' at {place}'}: {mistake['msg']}. "
            "Repair it, or move it out of the folder."
        ) from None
    # A watched variable may be called F2 too, but then the runs' evaluations are counted.
    uncounted = any(run.evals < run.best.evals for it in log.scenarios for run in it.runs)
    if any(map(_OBJECTIVE.fullmatch, log.attributes)) and (
        uncounted or "raw_y" not in log.attributes
    ):
        raise TunerError(
            f"{path} is a multi-objective log, which is not supported. Compute an indicator such "
            "as the hypervolume for each run, and report on a table of those."
        )
    return log


def _problem(log: Log, scenario: ScenarioEntry, target: float | None) -> ProblemInfo:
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


def _configuration(log: Log, of_run: dict[str, Any], with_info: bool) -> Configuration:
    """Attributes are its parameters. So is `info`, if it tells namesakes apart."""
    ours = log.is_ours
    params = {
        name: value
        for attribute in [*log.experiment_attributes, of_run]
        for name, text in attribute.items()
        if (value := _attribute_value(str(text))) is not None
        and (ours or key_of(name) not in _RUN_NAMES)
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
    path: Path, scenario: ScenarioEntry, sign: float, notes: list[str]
) -> Iterator[tuple[RunEntry, NDArray[np.void]]]:
    """Each run with its improvements."""
    data = path.parent / scenario.path.replace("\\", "/").replace("\0", "")
    logged, entries = logged_runs(data), list(scenario.runs)
    for position, rows in enumerate(logged):
        # A run that never had a finite value is missing from the JSON file.
        if len(entries) < len(logged) and rows and not any(math.isfinite(y) for _, y in rows):
            notes.append(f"Run {position + 1} in {data} has no finite value: it counts as crashed.")
            entries.insert(position, _without_result(entries[: position + 1], rows))
    if len(logged) < len(entries):
        raise TunerError(
            f"{data} has {len(logged)} runs, but {path} lists {len(entries)}. Is it cut short?"
        )
    if len(logged) > len(entries):
        notes.append(f"Left out as unfinished: the runs after number {len(entries)} in {data}.")
    pairs = list(zip(entries, logged, strict=False))
    if any(entry.best.evals not in {0, *dict(rows)} for entry, rows in pairs):
        notes.append(f"{data} lacks some improvements, so a target may have been reached earlier.")
    for number, (entry, rows) in enumerate(pairs, 1):
        if rows and rows[-1][0] > entry.evals:
            raise TunerError(
                f"Run {number} in {data} reaches evaluation {rows[-1][0]}, but {path} says it "
                f"had {entry.evals}. Are the two files from different experiments?"
            )
        yield entry, improvements(rows, entry.best, sign)


def _without_result(near: list[RunEntry], rows: Logged) -> RunEntry:
    """The entry of an unlisted run, with the instance, attributes and length of its neighbour."""
    neighbour = near[-1].model_dump() if near else {}
    evaluations = max(rows[-1][0], neighbour.get("evals", 0))
    best = Best(evals=0, y=math.nan)
    return RunEntry.model_validate(neighbour | {"evals": evaluations, "best": best})


def _run_parameters(logs: Iterable[Log]) -> tuple[set[str], set[str]]:
    """The names of the run attributes that were set, and of those that were measured."""
    values: dict[str, list[list[str]]] = defaultdict(list)  # a list for each scenario
    for log, scenario in [(each, it) for each in logs for it in each.scenarios]:
        for name in (name for name in log.run_attributes if key_of(name) not in _RUN_NAMES):
            values[name].append([str(getattr(run, name, "")) for run in scenario.runs])
    settings = {name for name, lists in values.items() if all(map(_was_set, lists))}
    return settings, values.keys() - settings


def _was_set(values: list[str]) -> bool:
    """Whether each value holds for several runs, which come in one block or in equal numbers."""
    sizes = Counter(values).values()
    in_blocks = len(list(groupby(values))) == len(sizes)
    return min(sizes, default=2) > 1 and (in_blocks or min(sizes) == max(sizes))


def _results(title: str, runs: list[LoggedRun]) -> Results:
    problem = Column.of([repr((run.problem.label, run.problem.goal)) for run in runs]).codes
    settings = (run.configuration for run in runs)
    configuration = Column.of(
        [repr((it.heuristic, sorted(it.params.items()))) for it in settings]
    ).codes
    cells: dict[int, dict[int, list[LoggedRun]]] = defaultdict(lambda: defaultdict(list))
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


def _as_run(cells: list[list[LoggedRun]]) -> ProblemInfo:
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


def _outcome(run: LoggedRun) -> tuple[bool | None, int, float]:
    """Success, the evaluations until then or else all of them, and the whole run's best."""
    problem, values = run.problem, run.trace["value"]
    best = values[-1] if len(values) else np.nan
    if problem.target is None:
        return None, run.evaluations, best
    hits = run.trace["evaluation"][reaches(values, problem.target, sign_of(problem.goal))]
    return len(hits) > 0, hits[0] if len(hits) else run.evaluations, best
