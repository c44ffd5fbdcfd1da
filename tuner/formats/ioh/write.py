"""Write runs as IOHprofiler logs."""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from tuner.core.benchmarks import Benchmark
from tuner.core.errors import TunerError
from tuner.core.problem import sign_of
from tuner.core.results import Configuration, ProblemInfo, Results, Value
from tuner.formats.assemble import describe
from tuner.formats.ioh import schema

_WHY = (
    "A log lists a run's improvements, which are not recorded for a crashed run, a dynamic "
    "problem, or a `call` or `command` that reports no trace."
)


def write_ioh(results: Results, folder: Path) -> list[str]:
    """Fill a new or empty folder, all at once. Returns notes on what logs cannot hold."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise TunerError(f"{folder} is not an empty folder. Remove it, or name a new one.")
        folder = folder.resolve()
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "logs")
            written = _write_logs(results, draft)
            if not written:
                raise TunerError(f"No run can be written as a log. {_WHY} Export a .csv instead.")
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise TunerError(f"Cannot write {folder}: {error.strerror}.") from None
    left_out = len(results.runs) - written
    return [f"{left_out:,} of {len(results.runs):,} runs are left out. {_WHY}"] if left_out else []


def _write_logs(results: Results, root: Path) -> int:
    """A folder for each configuration, with a log for each function in all its dimensions."""
    functions, logs = _functions(results.problems), dict[Path, schema.Log]()
    cells = results.runs.groupby(["problem", "configuration"]).indices
    for (problem, configuration), rows in cast("dict[tuple[int, int], Any]", cells).items():
        info, subject = results.problems[problem], results.configurations[configuration]
        if not (logged := _log_cell(results, problem, configuration, rows)):
            continue
        function = functions[problem]
        stem = f"f{function.function}_{_file_name(function.name)}"
        dimension = info.size or len(logged[0][0].best.x) or 1
        folder = root / f"{configuration + 1}_{_file_name(subject.heuristic)}"
        data = f"data_{stem}/IOHprofiler_f{function.function}_DIM{dimension}.dat"
        (folder / data).parent.mkdir(parents=True, exist_ok=True)
        (folder / data).write_text("".join(text for _, text in logged), "ascii", newline="\n")
        log = logs.setdefault(folder / f"IOHprofiler_{stem}.json", _log(function, info, subject))
        runs = [run for run, _ in logged]
        log.scenarios.append(
            schema.ScenarioEntry(
                dimension=dimension,
                path=data,
                runs=runs,
                optimum=info.optimum,
                budget=info.max_evaluations,
            )
        )
    for path, log in logs.items():
        path.write_text(json.dumps(log.model_dump(exclude_none=True)), "ascii")
    return sum(len(scenario.runs) for log in logs.values() for scenario in log.scenarios)


def _functions(problems: Sequence[ProblemInfo]) -> list[Benchmark]:
    """A suite's function keeps its number. Other problems, and repeats, get numbers after those."""
    first = 1 + max((it.benchmark.function for it in problems if it.benchmark), default=0)
    functions, taken = [], set()
    for number, problem in enumerate(problems, first):
        known = problem.benchmark
        if known and (place := (known.function, known.name, problem.size)) not in taken:
            taken.add(place)
            functions.append(known)
        else:
            functions.append(Benchmark(schema.OURS, number, problem.label))
    return functions


def _log(function: Benchmark, problem: ProblemInfo, subject: Configuration) -> schema.Log:
    return schema.Log(
        writer=schema.OURS,
        suite=function.suite,
        function_id=function.function,
        function_name=function.name,
        maximization=problem.goal == "maximize",
        algorithm=schema.Algorithm(name=describe(subject), info=subject.heuristic),
        experiment_attributes=[{name: _literal(value)} for name, value in subject.params.items()],
        scenarios=[],
    )


def _log_cell(
    results: Results, problem: int, configuration: int, rows: NDArray[np.int64]
) -> list[tuple[schema.RunEntry, str]]:
    info, runs = results.problems[problem], results.runs
    details = results.details(int(problem), int(configuration)) if results.details else []
    instances = runs["repetition"].to_numpy()[rows] + 1
    if not results.provenance:  # they were read from logs
        instances = runs["seed"].to_numpy()[rows]
    elif not (info.paired or info.benchmark):
        instances = np.ones(len(rows))
    evaluations = runs["evaluations"].to_numpy()[rows]
    return [
        _log_run(run.trace, run.solution, used, int(instance), sign_of(info.goal))
        for run, used, instance in zip(details, evaluations, instances, strict=False)
        if run.trace is not None and len(run.trace)
    ]


def _log_run(
    trace: NDArray[np.void], solution: NDArray[Any] | None, used: float, instance: int, sign: float
) -> tuple[schema.RunEntry, str]:
    """Readers know a run's start by evaluation 1, and its length by its last row."""
    rows = trace.tolist()
    found, best = rows[-1]
    evaluations = int(np.fmax(used, found))
    if rows[0][0] > 1:
        rows.insert(0, (1, sign * np.inf))
    if evaluations > found:
        rows.append((evaluations, best))
    x = [] if solution is None else solution.tolist()
    run = schema.RunEntry(
        instance=instance, evals=evaluations, best=schema.Best(evals=found, y=best, x=x)
    )
    return run, "evaluations raw_y\n" + "".join(f"{at} {value!r}\n" for at, value in rows)


def _literal(value: Value) -> str:
    """iohinspector evaluates an attribute as Python, so text goes in quotes."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _file_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", label)[:40]
