"""Runs as they would have ended under another target."""

from dataclasses import replace

import numpy as np

from tuner.analysis.anytime import first_hits
from tuner.analysis.sample import Sample
from tuner.core.errors import TunerError
from tuner.core.problem import threshold
from tuner.core.results import Results
from tuner.core.runs.base import WHOLE_TRACE

_RERUN = "Set `target` in the spec's `stop` instead, and run it again."


def with_target(results: Results, target: float) -> Results:
    """Success and evaluations come from the traces. All else stays that of the whole run."""
    if not np.isfinite(target):
        raise TunerError(f"The target is {target}, but must be a finite number.")
    if (cost := results.settings.cost) != "evaluations":
        raise TunerError(
            f"Traces count evaluations, so they cannot tell the {cost} until another target. "
            f"Add --cost evaluations. Or: {_RERUN}"
        )
    sample, thinned = Sample.of(results), 0
    hits = np.full(len(sample.ok), np.inf)
    for cell in range(sample.cells):
        problem = sample.problems[sample.cell_problem[cell]]
        if problem.changes:
            raise TunerError(f"'{problem.label}' changes, so its runs leave no trace. {_RERUN}")
        sign = sample.signs[sample.cell_problem[cell]]
        limit = np.array([threshold(target, problem.goal, problem.optimum)])
        for run, details in enumerate(sample.details_of(cell), sample.first_run[cell]):
            if not sample.ok[run]:
                continue
            if (trace := details.trace) is None:
                raise TunerError(
                    f"Some runs on '{problem.label}' give only their final value, and another "
                    f"target needs their traces. {_RERUN}"
                )
            (hits[run],) = first_hits(trace, sign, limit)
            if np.isinf(hits[run]) and sample.success[run] == 1 and problem.target is not None:
                raise TunerError(
                    f"Runs on '{problem.label}' stopped at {problem.target:g}, so nothing shows "
                    f"when they would reach {target:g}. Choose an easier target. Or: {_RERUN}"
                )
            thinned += len(trace) > WHOLE_TRACE and (
                trace["evaluation"][WHOLE_TRACE] <= hits[run] < np.inf
            )
    met = np.isfinite(hits)
    runs = results.runs.assign(
        success=met, evaluations=np.where(met, hits, sample.numbers["evaluations"])
    )
    note = f"Runs are judged by their traces, as if they had stopped at the target {target:g}."
    if thinned:
        note += f" For {thinned:,} with long traces, the evaluations may be up to 10% too many."
    return replace(
        results,
        problems=[replace(problem, target=target) for problem in results.problems],
        runs=runs.astype({"success": "boolean"}),
        notes=[*results.notes, note],
        ranked_anew=True,
    )
