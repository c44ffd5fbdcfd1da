"""The heuristics and problems that run the user's code, and the version of their inputs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tuner.study.code.importer import ModuleCode, sources_of
from tuner.study.command import PLACEHOLDER
from tuner.study.folder import files_among
from tuner.study.inputs.files import is_users, path_of
from tuner.study.inputs.named import names_in, names_in_program, variables_in
from tuner.study.inputs.variables import SEARCH_PATHS, changed_variables, deliberate
from tuner.study.inputs.versions import Version
from tuner.study.keys import digest
from tuner.study.model import Heuristic, Loadable, ProblemCase, Study

Owner = Heuristic | ProblemCase


def code_of(owner: Owner) -> Loadable | None:
    return owner.code if isinstance(owner, Heuristic) else owner.objective


def files_of(owner: Owner, learnt: Iterable[str], folder: Path) -> set[Path]:
    """All its watched files: those in its key, its modules, and the `learnt` ones."""
    paths = {path_of(name, folder) for name in (*files_among(owner.components), *learnt)}
    return paths | {module.path for module in sources_of(code_of(owner)).values()}


def names_of(owner: Owner, version: Version, folder: Path) -> set[str]:
    """The names in its command, and in the user's own code, scripts and small programs."""
    return _names_in_command(owner).union(*map(names_in_program, _own(owner, version, folder)))


def _own(owner: Owner, version: Version, folder: Path) -> list[Path]:
    return [it for it in files_of(owner, version.files, folder) if is_users(it, folder)]


def _names_in_command(owner: Owner) -> set[str]:
    command = owner.command if isinstance(owner, Heuristic) else None
    words = [word for group in command.groups for word in group] if command else []
    return names_in(PLACEHOLDER.sub(_unescaped, " ".join(words)))


def _unescaped(placeholder: re.Match[str]) -> str:
    return placeholder[1] or " "


def inputs_among(variables: set[str], owner: Owner, version: Version, folder: Path) -> set[str]:
    """The variables that are inputs: someone has set them on purpose, and the owner names them."""
    names = deliberate(variables).difference(SEARCH_PATHS)
    return names and names & (_names_in_command(owner) | variables_in(_own(owner, version, folder)))


def origins(study: Study) -> dict[Owner, str]:
    """The heuristics and problems that run the user's code, each with a name for that code."""
    found: dict[Owner, str] = {}
    for heuristic in study.heuristics:
        if not heuristic.builtin:
            found[heuristic] = digest(
                " ".join([heuristic.identity, *heuristic.components.values()])
            )
    for problem in study.problems:
        if problem.objective:
            code = [it for name, it in problem.components.items() if name.endswith("(objective)")]
            found[problem] = digest(" ".join(code))
    return found


def fitting(owner: Owner, origin: str, stored: Sequence[Version], folder: Path) -> list[Version]:
    """The stored versions that the inputs are in now, the latest first, or else a new one."""
    function = code_of(owner)
    # A changing problem has a second function, for its environments.
    is_changing = isinstance(owner, ProblemCase) and owner.info.changes
    own = [it for it in stored if it.origin == origin] or [Version(origin)]
    outputs = {name for version in stored for name in version.outputs}
    now = []
    for version in sorted(own, key=lambda it: -it.used):
        if isinstance(function, ModuleCode) and not is_changing:
            version.function = function
        version.outputs = outputs - version.files.keys()
        changed = inputs_among(changed_variables(version.environment), owner, version, folder)
        now.append(version.as_it_is(folder, len(own), changed))
    return [version for version in now if version.used] or now[:1]


def with_versions(study: Study, versions: Mapping[Owner, Version]) -> Study:
    """The study with the keys of these versions of its inputs."""
    renewed = {
        owner: replace(owner, components={**owner.components, **version.changes})
        for owner, version in versions.items()
    }
    return replace(
        study,
        problems=tuple(renewed.get(it, it) for it in study.problems),  # type: ignore[misc]
        heuristics=tuple(renewed.get(it, it) for it in study.heuristics),  # type: ignore[misc]
        inputs={renewed[owner]: version for owner, version in versions.items()},
    )
