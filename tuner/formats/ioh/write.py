"""Write runs as IOHprofiler logs."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.core.problem import sign_of
from tuner.core.results import Results, Value
from tuner.formats.assemble import describe
from tuner.formats.ioh import schema

_WHY = (
    "A log lists a run's improvements, which are not recorded for a crashed run, a dynamic "
    "problem, a `call` or a `command`."
)


def write_ioh(results: Results, folder: Path) -> list[str]:
    """Fill a new or empty folder, all at once. Returns notes on what logs cannot hold."""
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise TunerError(f"{folder} is not an empty folder. Remove it, or name a new one.")
        folder = folder.resolve()
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "logs")
            sizes = results.runs.groupby(["problem", "configuration"]).size()
            evaluations = np.split(results.runs["evaluations"].to_numpy(), sizes.cumsum().tolist())
            written = sum(
                _write_cell(results, draft, problem, configuration, used)
                for (problem, configuration), used in zip(sizes.index, evaluations, strict=False)
            )
            if not written:
                raise TunerError(f"No run can be written as a log. {_WHY} Export a .csv instead.")
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise TunerError(f"Cannot write {folder}: {error.strerror}.") from None
    left_out = len(results.runs) - written
    return [f"{left_out:,} of {len(results.runs):,} runs are left out. {_WHY}"] if left_out else []


def _write_cell(
    results: Results, root: Path, problem: int, configuration: int, evaluations: NDArray[Any]
) -> int:
    info, subject = results.problems[problem], results.configurations[configuration]
    details = results.details(int(problem), int(configuration)) if results.details else []
    logged = [
        _log_run(run.trace, run.solution, used, sign_of(info.goal))
        for run, used in zip(details, evaluations, strict=False)
        if run.trace is not None and len(run.trace)
    ]
    if not logged:
        return 0
    function = f"f{problem + 1}_{_file_name(info.label)}"
    dimension = info.size or len(logged[0][0].best.x) or 1
    data = f"data_{function}/IOHprofiler_f{problem + 1}_DIM{dimension}.dat"
    log = schema.Log(
        suite=schema.OUR_SUITE,
        function_id=problem + 1,
        function_name=info.label,
        maximization=info.goal == "maximize",
        algorithm=schema.Algorithm(name=describe(subject), info=subject.heuristic),
        experiment_attributes=[{name: _literal(value)} for name, value in subject.params.items()],
        scenarios=[schema.Scenario(dimension=dimension, path=data, runs=[r for r, _ in logged])],
    )
    folder = root / f"{configuration + 1}_{_file_name(subject.heuristic)}"
    (folder / data).parent.mkdir(parents=True)
    (folder / data).write_text("".join(text for _, text in logged), "ascii", newline="\n")
    (folder / f"IOHprofiler_{function}.json").write_text(json.dumps(log.model_dump()), "ascii")
    return len(logged)


def _log_run(
    trace: NDArray[np.void], solution: NDArray[Any] | None, used: float, sign: float
) -> tuple[schema.Run, str]:
    """Readers know a run's start by evaluation 1, and its length by its last row."""
    rows = trace.tolist()
    found, best = rows[-1]
    evaluations = int(np.fmax(used, found))
    if rows[0][0] > 1:
        rows.insert(0, (1, sign * np.inf))
    if evaluations > found:
        rows.append((evaluations, best))
    x = [] if solution is None else solution.tolist()
    run = schema.Run(evals=evaluations, best=schema.Best(evals=found, y=best, x=x))
    return run, "evaluations raw_y\n" + "".join(f"{at} {value!r}\n" for at, value in rows)


def _literal(value: Value) -> str:
    """iohinspector evaluates an attribute as Python, so text goes in quotes."""
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


def _file_name(label: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", label)[:40]
