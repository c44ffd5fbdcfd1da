"""The heuristics and problems that run the user's code, and the version of their inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tuner.study.code.importer import ModuleCode
from tuner.study.inputs.versions import Version
from tuner.study.keys import digest
from tuner.study.model import Heuristic, Loadable, ProblemCase, Study

Owner = Heuristic | ProblemCase


def code_of(owner: Owner) -> Loadable | None:
    return owner.code if isinstance(owner, Heuristic) else owner.objective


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
    """The stored versions that the files are in now, the latest first, or else a new one."""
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
        now.append(version.as_it_is(folder, len(own)))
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
