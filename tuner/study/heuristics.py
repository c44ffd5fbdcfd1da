"""Read one `[heuristics.LABEL]` table."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from tuner.core.errors import TunerError, did_you_mean
from tuner.study.catalogue import BuiltinHeuristic, is_builtin_name, look_up, revision_of
from tuner.study.code.reference import resolve
from tuner.study.command import Command
from tuner.study.folder import Folder
from tuner.study.keys import canonical
from tuner.study.mistakes import Mistakes
from tuner.study.model import Heuristic, ProblemCase, Way
from tuner.study.parameters import SpaceReader
from tuner.study.programs import check_patterns, read_program
from tuner.study.signature import Signature, signature_of
from tuner.study.space import Space
from tuner.study.tables import HeuristicTable, unknown_key_hint, validate
from tuner_heuristics import HEURISTICS

WAYS: tuple[Way, ...] = ("use", "call", "command")
SUPPLIED = ("seed", "problem", "max_evaluations")  # to a call or a command that names them
# Likewise, unless the name is taken: by a parameter, a problem's key or the function's own default.
SUPPLIED_IF_FREE = ("max_seconds", "repetition", "problem_seed")


def locate_heuristic(label: str, table: HeuristicTable, folder: Folder) -> Heuristic:
    """The heuristic with its fingerprints but no parameters. None of the user's code runs."""
    ways = [way for way in WAYS if getattr(table, way) is not None]
    if len(ways) > 1:
        raise TunerError(f"This has both `{ways[0]}` and `{ways[1]}`. Keep one.")
    files = [path for name in sorted(table.depends_on) for path in folder.files_under(name)]
    target = table.call if table.call is not None else label if table.use is None else table.use
    if table.command is not None:
        program = read_program(table, folder)
        files += program.files
        reading = canonical([table.read, table.success, sorted(table.exit_codes)])
        components = {"how the output is read": reading}
        if table.convention:
            components["the convention"] = canonical(table.convention)
        found = Heuristic(label, "command", program.identity, Space(), components)
        found = replace(found, command=program.command)
    elif not ways or (ways == ["use"] and is_builtin_name(target)):
        name = str(target)
        look_up(name, HEURISTICS, "Your own needs `use`, `call` or `command`; see `tuner init`.")
        found = Heuristic(label, "use", name, Space(), revision_of(name, HEURISTICS), builtin=name)
        found = replace(found, code=BuiltinHeuristic(name))
    else:
        reference = resolve(target, folder)
        found = Heuristic(label, ways[0], reference.identity, Space(), reference.components)
        found = replace(found, code=reference.code)
    memory_limit = int(table.memory_limit) if table.memory_limit else None
    given = {"the timeout": table.timeout, "the memory limit": memory_limit}
    limits = {name: canonical(limit) for name, limit in given.items() if limit}
    return replace(
        found,
        timeout=table.timeout,
        memory_limit=memory_limit,
        components={**found.components, **limits, **folder.components(files)},
        files=tuple(path for path in files if path.is_relative_to(folder.path)),
    )


def read_heuristic(
    label: str,
    entry: object,
    problems: Sequence[ProblemCase] | None,  # None if they are faulty, so their keys are unknown
    folder: Folder,
    mistakes: Mistakes,
) -> Heuristic | None:
    place = f"heuristics.{label}"
    table = validate(HeuristicTable, entry, place, mistakes)
    if not isinstance(entry, dict):
        return None
    _check_command_keys(table, entry.keys(), place, mistakes)
    heuristic, signature = None, Signature()
    if not any(mistakes.within(f"{place}.{way}") for way in WAYS):
        with mistakes.at(place):
            located = locate_heuristic(label, table, folder)
            heuristic, signature = located, _signature(located, table)
    reader = SpaceReader(table, signature, place, mistakes)
    space = reader.read()
    if heuristic is None:
        return None
    wants = frozenset[str]()
    if not heuristic.is_driven:
        if "seed" in space.names:
            mistakes.add(f"{place}.seed", "Each run is given its own seed. Remove this.")
        if heuristic.command:
            wants = _command_wants(heuristic.command, reader, space, problems)
        else:
            wants = _call_wants(signature, space, problems or ())
    if heuristic.is_driven or problems is not None:
        supplied = _supplied(problems or ())
        keys = [{*supplied, *case.params} for case in problems or ()]
        reader.require(space, supplied=wants.intersection(*keys))
    defaults = {name: value for name, value in space.defaults.items() if name not in wants}
    return replace(heuristic, space=replace(space, defaults=defaults), wants=wants)


def _check_command_keys(
    table: HeuristicTable, keys: Collection[str], place: str, mistakes: Mistakes
) -> None:
    if "command" in keys:
        check_patterns(table, place, mistakes)
        return
    for name in ("read", "success", "exit_codes", "convention"):
        if name in keys:
            mistakes.add(
                f"{place}.{name}",
                "This is only for a `command`. A parameter of this name goes under `params`.",
            )


def _signature(heuristic: Heuristic, table: HeuristicTable) -> Signature:
    if heuristic.code is None:
        return Signature()
    name = heuristic.identity.replace(" ", ":").rpartition(":")[2]
    signature = signature_of(heuristic.code.load(), name, "run" if heuristic.is_driven else None)
    if heuristic.is_driven and signature.leading == "seed":
        raise TunerError(f"{name} takes `seed` first, not `run`. Name it with `call`, not `use`.")
    is_unset = signature.slot("run").is_required and "run" not in table.parameters
    if not heuristic.is_driven and signature.leading == "run" and is_unset:
        raise TunerError(f"{name} takes `run` first. Name it with `use`, not `call`.")
    return signature


def _supplied(problems: Sequence[ProblemCase]) -> set[str]:
    taken = {name for case in problems for name in case.params}
    all_change = problems and all(case.info.changes for case in problems)
    return {
        *SUPPLIED,
        *({*SUPPLIED_IF_FREE, *(("period", "periods") if all_change else ())} - taken),
    }


def _call_wants(
    signature: Signature, space: Space, problems: Sequence[ProblemCase]
) -> frozenset[str]:
    offered = {*SUPPLIED, *(name for case in problems for name in case.params)}
    offered |= {name for name in _supplied(problems) if signature.slot(name).is_required}
    wants = offered & signature.slots.keys()
    if signature.takes_any and "problem" not in wants:  # it has no other way to see the problem
        wants |= {name for case in problems if case.outline is None for name in case.params}
    if all(case.stop.evaluations is None for case in problems):
        wants -= {"max_evaluations"} & signature.defaults.keys()
    return frozenset(wants - {*space.names})


def _command_wants(
    command: Command, reader: SpaceReader, space: Space, problems: Sequence[ProblemCase] | None
) -> frozenset[str]:
    given = [*reader.table.parameters, *space.names]
    for name in given:
        is_used = name in command.placeholders or name in space.needed
        if not is_used and not reader.mistakes.within(f"{reader.place}.{name}"):
            hint = unknown_key_hint(name, [], [*HeuristicTable.model_fields, *command.placeholders])
            reader.mistakes.add(
                f"{reader.place}.{name}",
                f"The command has no {{{name}}}, so this would have no effect. "
                f"{hint or 'Add it to the command.'}",
            )
    wants = frozenset(command.placeholders) - {*given}
    if command.convention:
        wants -= {"configuration_id"}  # the convention supplies it
    problem_keys = [name for case in problems or () for name in case.params]
    offered = [*sorted(_supplied(problems or ())), *problem_keys]
    for name in sorted(wants - {*offered}) if problems is not None else ():
        reader.mistakes.add(
            f"{reader.place}.command",
            f"{{{name}}} is neither a parameter nor a key of a problem. "
            f"{did_you_mean(name, [*given, *offered])} For literal braces, write {{{{{name}}}}}.",
        )
    for table, lacking in _lacking(wants & {*offered}, problems or ()):
        reader.mistakes.add(
            f"{reader.place}.command",
            f"{{{lacking}}} is not a key of problems.{table}. Add it there.",
        )
    return wants


def _lacking(wants: Collection[str], problems: Sequence[ProblemCase]) -> list[tuple[str, str]]:
    """Each table with a key that none of its problems sets. One that some set is conditional."""
    keys: dict[str, set[str]] = {}
    supplied = _supplied(problems)
    for case in problems:
        keys.setdefault(case.table, {*supplied}).update(case.params)
    return [(table, name) for table in keys for name in sorted(wants) if name not in keys[table]]
