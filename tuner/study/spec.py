"""From a spec to a validated study."""

import contextlib
from dataclasses import dataclass, replace
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.problem import SHARED
from tuner.core.results import ReportSettings
from tuner.study import toml
from tuner.study.checks import Measures, check_pairs, check_report
from tuner.study.heuristics import locate_heuristic, read_heuristic
from tuner.study.instances import named_files
from tuner.study.keys import digest, normal
from tuner.study.labels import distinct
from tuner.study.mistakes import Mistakes
from tuner.study.model import Components, Heuristic, ProblemCase, RefineSettings, Study
from tuner.study.problem_tables import ProblemTable
from tuner.study.problems import ProblemReader, locate_problem
from tuner.study.report_table import read_report
from tuner.study.source import Source, Spec, read_source
from tuner.study.start import complete
from tuner.study.tables import (
    HeuristicTable,
    RefineTable,
    StopTable,
    TopTable,
    validate,
)
from tuner_problems import PROBLEMS


@dataclass(frozen=True)
class Outline:
    """What a report needs of a spec."""

    report: ReportSettings
    fingerprints: Components  # equal to `Study.fingerprints` for as long as nothing changes


def load_study(spec: Spec, runs: int | None = None, measures: Measures | None = None) -> Study:
    """Read and check everything, importing the user's code. All mistakes come in one error.

    The names in [report] are judged only if the `measures` are given.
    """
    source, mistakes = read_source(spec), Mistakes()
    data = source.data if runs is None else {**source.data, "runs": runs}
    top = validate(TopTable, data, "", mistakes)
    problems = _read_problems(top, source, mistakes)
    sound_problems = None if mistakes.within("problems") else problems
    if not top.heuristics and not mistakes.within("heuristics"):
        mistakes.add("heuristics", "There is nothing to run. Add one, as in [heuristics.fsa].")
    heuristics = [
        heuristic
        for label, entry in top.heuristics.items()
        if (heuristic := read_heuristic(label, entry, sound_problems, source.folder, mistakes))
    ]
    problems = [_with_pairing(_with_time_limit(case, heuristics), heuristics) for case in problems]
    report = read_report(top.report, mistakes)
    refine = _read_refine(top, heuristics, mistakes)
    if top.problems or "problem" not in data:
        check_pairs(heuristics, problems, mistakes)
    unread = top.heuristics.keys() - {heuristic.label for heuristic in heuristics}
    if measures and not any(_does_whole_runs(top.heuristics[label]) for label in unread):
        judged = [] if mistakes.within("stop") else problems
        check_report(report, measures, heuristics, judged, mistakes)
    mistakes.refuse(source.name)
    return Study(
        top.title or (source.path.stem if source.path else "study"),
        top.runs,
        top.seed,
        tuple(problems),
        tuple(heuristics),
        report,
        refine,
        source.text or toml.document(source.data),
        source.path,
        source.folder.path,
        _fingerprints(top, source) if source.path else {},
    )


def read_outline(spec: Spec) -> Outline:
    """Quick: it runs none of the user's code, builds no problem and checks only [report]."""
    source, mistakes = read_source(spec), Mistakes()
    top = validate(TopTable, source.data, "", Mistakes())
    report = read_report(top.report, mistakes)
    mistakes.refuse(source.name)
    return Outline(report, _fingerprints(top, source))


def _does_whole_runs(entry: object) -> bool:
    """Such a heuristic needs no objective, and may report measures of its own."""
    return isinstance(entry, dict) and ("call" in entry or "command" in entry)


def _read_problems(top: TopTable, source: Source, mistakes: Mistakes) -> list[ProblemCase]:
    stop = validate(StopTable, top.stop, "stop", mistakes)
    if mistakes.within("problems"):
        return []
    if not top.problems and isinstance(stop.target, str | dict):
        mistakes.add("stop.target", "Without [problems] there is no optimum. Give a number.")
        stop = stop.model_copy(update={"target": None})
    tables: dict[str, Any] = top.problems or {"problem": {}}
    cases = [
        case if top.problems else replace(case, table="")
        for name, entry in tables.items()
        for case in ProblemReader(name, entry, stop, top.goal, source.folder, mistakes).read()
    ]
    _explain_builtin_names(top, mistakes)
    labels = distinct([case.label for case in cases], [case.table for case in cases])
    return [
        replace(case, info=replace(case.info, label=label))
        for case, label in zip(cases, labels, strict=True)
    ]


def _explain_builtin_names(top: TopTable, mistakes: Mistakes) -> None:
    """Who tunes a TSP solver of their own may well write [problems.tsp] and mean only its files."""
    if not top.heuristics or not all(map(_does_whole_runs, top.heuristics.values())):
        return
    for name, entry in top.problems.items():
        if name in PROBLEMS and isinstance(entry, dict) and "use" not in entry:
            mistakes.explain(
                f"problems.{name}",
                f"(The table's name picks the built-in problem {name}, which reads its keys and "
                f"files. To hand them to your code unread, rename it, as in [problems.my_{name}].)",
            )


def _with_time_limit(case: ProblemCase, heuristics: list[Heuristic]) -> ProblemCase:
    """Notes the longest that a run may take, by which PAR charges one without a result."""
    limits = (min(filter(None, (it.timeout, case.stop.seconds)), default=0) for it in heuristics)
    return replace(case, info=replace(case.info, max_seconds=max(limits, default=0) or None))


def _with_pairing(case: ProblemCase, heuristics: list[Heuristic]) -> ProblemCase:
    """Notes whether all rivals meet the same landscape in a repetition.

    XOR's masks do not count: they move a landscape without making it easier or harder.
    """
    varies = bool(case.outline and (case.outline.wants or case.outline.environments))
    shares = (varies if it.is_driven else it.wants.intersection(SHARED) for it in heuristics)
    return replace(case, info=replace(case.info, paired=all(shares)))


def _read_refine(top: TopTable, heuristics: list[Heuristic], mistakes: Mistakes) -> RefineSettings:
    table = validate(RefineTable, top.refine, "refine", mistakes)
    for number, entry in enumerate([] if mistakes.within("heuristics") else table.start, 1):
        with mistakes.at("refine.start" + f", entry {number}" * (len(table.start) > 1)):
            complete(entry, heuristics)
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in table
    }
    return RefineSettings(**fields)


def _fingerprints(top: TopTable, source: Source) -> Components:
    """Digests of the spec and all that it names. A missing file is left out, and so a change."""
    folder, ignored = source.folder, Mistakes()
    deciding = {
        name: source.data.get(name) for name in ("seed", "goal", "stop", "problems", "heuristics")
    }
    found = {"the spec": digest(toml.inline(normal(deciding)))}
    for label, entry in top.heuristics.items():
        with contextlib.suppress(TunerError):
            table = validate(HeuristicTable, entry, label, ignored)
            found |= locate_heuristic(label, table, folder).components
    for name, entry in top.problems.items():
        with contextlib.suppress(TunerError):
            problem = validate(ProblemTable, entry, name, ignored)
            found |= locate_problem(name, problem, folder)[2]
            found |= folder.components(named_files(problem, folder))
            for each in problem.depends_on:
                found |= folder.components(folder.files_under(each))
    return found
