"""Whether the parts of a study, each sound by itself, fit together."""

from collections.abc import Collection, Mapping, Sequence
from itertools import product

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.results import Need, ReportSettings
from tuner.study.domain_and_stop import GIVE_OPTIMUM
from tuner.study.heuristics import SUPPLIED
from tuner.study.mistakes import Mistakes
from tuner.study.model import Heuristic, ProblemCase
from tuner_heuristics import HEURISTICS
from tuner_problems import PROBLEMS

Measures = Mapping[str, Collection[Need]]  # by name, each with what it needs


def check_pairs(
    heuristics: Sequence[Heuristic], problems: Sequence[ProblemCase], mistakes: Mistakes
) -> None:
    for heuristic in heuristics:
        for case in problems:
            if heuristic.is_driven:
                _check_engine_run(heuristic, case, mistakes)
            else:
                with mistakes.at(f"heuristics.{heuristic.label}"):
                    _check_outside_run(heuristic, case)


def _check_engine_run(heuristic: Heuristic, case: ProblemCase, mistakes: Mistakes) -> None:
    place = f"heuristics.{heuristic.label}"
    if not case.table:
        mistakes.add(
            "problems", "There is no problem to run on. Add one, as in [problems.grid_tsp]."
        )
    elif case.outline is None:
        mistakes.add(
            f"problems.{case.table}",
            f"'{case.table}' is not built in. {did_you_mean(case.table, PROBLEMS)} Or name a "
            "built-in or your own objective with `use`: only a `call` or `command` needs none.",
        )
    elif heuristic.builtin:
        kind, domains = case.outline.domain.kind, HEURISTICS[heuristic.builtin].domains
        if kind not in domains:
            able = [name for name, builtin in HEURISTICS.items() if kind in builtin.domains]
            mistakes.add(
                place,
                f"{heuristic.builtin} searches only {' or '.join(domains)} domains, but that of "
                f"{case.table} is {kind}. Remove it, or use one of: {', '.join(able)}.",
            )
    ends = case.stop.evaluations or case.stop.seconds or case.info.changes or heuristic.timeout
    if not ends and not mistakes.within("stop"):
        mistakes.add(
            "stop",
            f"Nothing ends a run{' that misses its target' * (case.stop.target is not None)}. "
            "Add stop = { evaluations = 10_000 }, or `seconds`, at the top of the spec.",
        )


def _check_outside_run(heuristic: Heuristic, case: ProblemCase) -> None:
    if case.info.changes and case.outline:  # mere data changes in the solver's own hands
        raise TunerError(
            f"A `{'command' if heuristic.command else 'call'}` cannot follow the changes of "
            f"{case.table}. Write it as a function of `run`, and name that with `use`."
        )
    if "max_evaluations" in heuristic.wants and case.stop.evaluations is None:
        raise TunerError(
            "It takes max_evaluations, so the spec needs stop = { evaluations = ... }."
        )
    if case.outline is None and (both := sorted(case.params.keys() & {*heuristic.space.names})):
        raise TunerError(f"`{both[0]}` is also a key of problems.{case.table}. Rename one of them.")
    if reserved := sorted(case.params.keys() & heuristic.wants & {*SUPPLIED}):
        raise TunerError(f"`{reserved[0]}` is given by tuner. Rename it in problems.{case.table}.")


def check_report(
    report: ReportSettings,
    measures: Measures,
    heuristics: Sequence[Heuristic],
    problems: Sequence[ProblemCase],
    mistakes: Mistakes,
) -> None:
    # What a `call` or a line of JSON reports is known only once it has run.
    outside = [each.command for each in heuristics if not each.is_driven]
    reported = [name for command in outside if command for name in command.read]
    is_open = any(not command or not command.read for command in outside)
    spellings = {name.lower(): name for name in [*measures, *reported]}
    rank_by = [spellings.get(it.lower(), it) for it in (report.rank_by, report.against) if it]
    names = {
        "rank_by": (rank_by, [*measures, *reported]),
        "cost": ([report.cost], ["evaluations", "seconds", "cpu_seconds", *reported]),
        "maximize": (list(report.maximize), reported),
        "minimize": (list(report.minimize), reported),
    }
    for name in set(report.maximize) & set(report.minimize):
        mistakes.add("report.minimize", f"'{name}' is also in `maximize`. Remove it from one.")
    for key, (given, known) in names.items():
        for name in given:
            if name not in known and not is_open:
                hint = did_you_mean(name, known) or "Only a `call` or `command` reports any."
                mistakes.add(f"report.{key}", f"No run will have the number '{name}'. {hint}")
    tells_success = (
        is_open or "success" in reported or any(each and each.success for each in outside)
    )
    with mistakes.at("report.rank_by"):
        for name, case in product(rank_by, problems):
            if name in measures and name not in reported and not is_open:
                _check_needs(name, measures[name], case, tells_success, bool(report.budget))
    _check_control(report.control, [each.label for each in heuristics], mistakes)


def _check_control(name: str | None, labels: list[str], mistakes: Mistakes) -> None:
    """A heuristic's label, perhaps with settings after it."""
    if name is None or mistakes.within("heuristics"):
        return
    if not any(f"{name} ".startswith(f"{label} ") for label in labels):
        hint = did_you_mean(name, labels)
        mistakes.add("report.control", f"There is no heuristic '{name}'. {hint}")


def _check_needs(
    measure: str, needs: Collection[Need], case: ProblemCase, tells_success: bool, has_budget: bool
) -> None:
    name = case.label
    has_target = case.stop.target is not None or case.stop.gap is not None
    if "target" in needs and not has_target and not tells_success:
        raise TunerError(f"{measure} needs a target. Add `target` to `stop`, or rank by a value.")
    if "dynamic" in needs and not case.info.changes:
        raise TunerError(
            f'{measure} is for problems with `xor` or `changes`; {name} has none. Rank by "best".'
        )
    if "static" in needs and case.info.changes:
        raise TunerError(
            f'{measure} is not for problems that change, as {name} does. Rank by "offline".'
        )
    if "static" in needs and case.stop.evaluations is None and not has_budget:
        raise TunerError(f"{measure} needs a budget. Add `evaluations` to `stop`.")
    follows_optimum = "dynamic" in needs and case.info.optimum_moves
    if "optimum" in needs and case.info.optimum is None and not follows_optimum:
        raise TunerError(
            f"{measure} needs the optimum of {name}, which is unknown. "
            f'{GIVE_OPTIMUM}, or rank by "{"offline" if case.info.changes else "best"}".'
        )
