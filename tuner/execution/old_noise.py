"""Marking the runs of a noisy objective that version 0.1.0 scored by their luckiest value.

They stay current, since an upgrade reruns nothing, so the verdict has to tell of them. It knows
them by having a `NOISE` but no CPU time.
"""

import json
from contextlib import closing

from tuner.core.problem import NOISE
from tuner.execution.jobs import Workload
from tuner.execution.repeating import made_by
from tuner.execution.store import Store
from tuner.execution.store.cells import in_study, stored_cells
from tuner.execution.workers import Workers
from tuner.study.model import Study

MAX_EVALUATION_SECONDS = 1.0  # a slower objective is not tried unasked

_OLD = "status = 'ok' AND cpu_seconds IS NULL"


def mark_old_noise(study: Study, store: Store) -> None:
    """At the first sitting since the upgrade, try each objective on one point."""
    untried = {it for it in study.problems if it.objective and not study.inputs[it].used}
    database = store.database
    if not untried or not database.value(f"SELECT 1 FROM runs WHERE {_OLD} LIMIT 1"):
        return
    deviations: dict[str, float | None] = {}
    with closing(Workers(Workload.of(study))) as workers:
        for old, cell in in_study(stored_cells(database), study):
            if old.key != cell.key or cell.problem not in untried or not cell.heuristic.is_driven:
                continue
            pace = f"SELECT min(seconds / evaluations) FROM runs WHERE cell = ? AND {_OLD}"
            seconds = database.value(pace, (old.id,))
            if seconds is None or seconds > MAX_EVALUATION_SECONDS:
                continue
            if cell.problem.label not in deviations:
                trial = made_by(workers, cell, repetition=0, cutoff=1)
                deviations[cell.problem.label] = (trial.extras or {}).get(NOISE)
            if (deviation := deviations[cell.problem.label]) is not None:
                mark = json.dumps({NOISE: deviation})
                marking = f"UPDATE runs SET extras = ? WHERE cell = ? AND {_OLD}"
                database.write(marking, [(mark, old.id)])
