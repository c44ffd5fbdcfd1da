"""A kit with the files that it names, for a machine that may not have the study's folder."""

import os
import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tuner.core.errors import TunerError
from tuner.execution.isolation import pickle_kit
from tuner.execution.jobs import Kit, is_built_in
from tuner.study.model import Heuristic

MAX_BYTES = 10**9


@dataclass(frozen=True)
class Shipment:
    kit: bytes
    files: dict[Path, tuple[bytes, int]]  # content and mode

    @classmethod
    def pack(cls, kit: Kit) -> Self:
        # A built-in problem carries its data, so only users' code opens files.
        paths = {
            path
            for problem in kit.problems.values()
            for heuristic in kit.heuristics.values()
            if not is_built_in(problem, heuristic)
            for path in (*problem.files, *heuristic.files)
        }
        if (size := sum(path.stat().st_size for path in paths)) > MAX_BYTES:
            raise TunerError(
                f"The study's files have {size / 1e9:.1f} GB, and at most {MAX_BYTES / 1e9:g} GB "
                "can be sent to workers. Use --shard on a shared file system instead."
            )
        return cls(
            pickle_kit(kit), {path: (path.read_bytes(), path.stat().st_mode) for path in paths}
        )

    def unpack(self, scratch: Path) -> Kit:
        """The kit as it is if this machine has the same files, and else moved below `scratch`."""
        kit: Kit = pickle.loads(self.kit)
        if kit.folder.is_dir() and all(
            os.access(path, os.R_OK) and path.read_bytes() == content
            for path, (content, _) in self.files.items()
        ):
            return kit

        def mirrored(path: Path) -> Path:
            return scratch.joinpath(*path.parts[1:])

        mirrored(kit.folder).mkdir(parents=True, exist_ok=True)
        for path, (content, mode) in self.files.items():
            mirrored(path).parent.mkdir(parents=True, exist_ok=True)
            mirrored(path).write_bytes(content)
            mirrored(path).chmod(mode)
        moves = {str(path): str(mirrored(path)) for path in self.files}
        return _moved(kit, moves, mirrored(kit.folder))


def _moved(kit: Kit, moves: dict[str, str], folder: Path) -> Kit:
    def value(given: Any) -> Any:
        return moves.get(given, given) if isinstance(given, str) else given

    def heuristic(given: Heuristic) -> Heuristic:
        if not given.command:
            return given
        groups = tuple(tuple(map(value, group)) for group in given.command.groups)
        return replace(given, command=replace(given.command, groups=groups, folder=folder))

    return kit._replace(
        problems={
            label: replace(problem, params={k: value(v) for k, v in problem.params.items()})
            for label, problem in kit.problems.items()
        },
        heuristics={label: heuristic(each) for label, each in kit.heuristics.items()},
        folder=folder,
    )
