"""A workload with the files that it names, for a machine that may not have the study's folder."""

import os
import pickle
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tuner.core.errors import TunerError
from tuner.execution.isolation import pickle_workload
from tuner.execution.jobs import Workload, is_built_in
from tuner.study.changes import LazyEnvironments
from tuner.study.code.importer import ModuleCode, sources_of
from tuner.study.inputs.files import path_of
from tuner.study.model import Heuristic, ProblemCase, Study

MAX_BYTES = 10**9


def inputs_of(study: Study) -> list[Path]:
    """The files in the study's folder that its code is known to use, as behind a wrapper script."""
    folder = study.folder.absolute()
    paths = [path_of(name, folder) for each in study.inputs.values() for name in each.files]
    return [path for path in paths if path.is_relative_to(folder)]


@dataclass(frozen=True)
class Shipment:
    workload: bytes
    files: dict[Path, tuple[bytes, int]]  # content and mode

    @classmethod
    def pack(cls, workload: Workload, inputs: Iterable[Path] = ()) -> Self:
        """Gather the files that the spec names, and the learnt `inputs` too if there is room."""
        # A built-in problem carries its data, so only users' code opens files.
        paths = {
            path
            for problem in workload.problems.values()
            for heuristic in workload.heuristics.values()
            if not is_built_in(problem, heuristic)
            for path in (*problem.files, *heuristic.files)
        }
        # Their text travels in the workload, but a process that they spawn looks for them on disk.
        codes = [it.code for it in workload.heuristics.values()]
        codes += [it.objective for it in workload.problems.values()]
        paths |= {it.path for code in codes for it in sources_of(code).values() if it.path.exists()}
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise TunerError(
                f"The study's files have {size / 1e9:.1f} GB, and at most {MAX_BYTES / 1e9:g} GB "
                "can be sent to workers. Use --shard on a shared file system instead."
            )
        further = {path for path in inputs if path.is_file()} - paths
        if size + sum(path.stat().st_size for path in further) <= MAX_BYTES:
            paths |= further
        return cls(
            pickle_workload(workload),
            {path: (path.read_bytes(), path.stat().st_mode) for path in paths},
        )

    def unpack(self, scratch: Path) -> Workload:
        """The workload as it is if this machine has the same files, else moved to `scratch`."""
        workload: Workload = pickle.loads(self.workload)
        if workload.folder.is_dir() and all(
            os.access(path, os.R_OK) and path.read_bytes() == content
            for path, (content, _) in self.files.items()
        ):
            return workload

        def mirrored(path: Path) -> Path:
            return scratch.joinpath(*path.parts[1:])

        mirrored(workload.folder).mkdir(parents=True, exist_ok=True)
        for path, (content, mode) in self.files.items():
            mirrored(path).parent.mkdir(parents=True, exist_ok=True)
            mirrored(path).write_bytes(content)
            mirrored(path).chmod(mode)
        moves = {str(path): str(mirrored(path)) for path in self.files}
        return _moved(workload, moves, mirrored)


def _moved(workload: Workload, moves: dict[str, str], mirrored: Callable[[Path], Path]) -> Workload:
    folder = mirrored(workload.folder)

    def value(given: Any) -> Any:
        return moves.get(given, given) if isinstance(given, str) else given

    def values(given: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value(each) for name, each in given.items()}

    def code(given: Any) -> Any:
        if not isinstance(given, ModuleCode):
            return given
        sources = {name: replace(it, path=mirrored(it.path)) for name, it in given.sources.items()}
        return replace(given, sources=sources)

    def problem(given: ProblemCase) -> ProblemCase:
        if outline := given.outline:
            if isinstance(lazy := outline.environments, LazyEnvironments):
                lazy = LazyEnvironments(code(lazy.code), values(lazy.arguments))
            outline = replace(outline, arguments=values(outline.arguments), environments=lazy)
        params, objective = values(given.params), code(given.objective)
        return replace(given, params=params, outline=outline, objective=objective)

    def heuristic(given: Heuristic) -> Heuristic:
        if not given.command:
            return replace(given, code=code(given.code))
        groups = tuple(tuple(map(value, group)) for group in given.command.groups)
        return replace(given, command=replace(given.command, groups=groups, folder=folder))

    return workload._replace(
        problems={label: problem(each) for label, each in workload.problems.items()},
        heuristics={label: heuristic(each) for label, each in workload.heuristics.items()},
        folder=folder,
    )
