"""What `use` or `call` names: "file.py:function", "package.module:function" or a function."""

import importlib.metadata
import importlib.util
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.introspection import top_of
from tuner.study.code.importer import ModuleCode
from tuner.study.code.objects import capture, name_of
from tuner.study.code.reachable import fingerprints
from tuner.study.code.sources import collect, is_installed, is_reserved, module_file
from tuner.study.folder import Folder
from tuner.study.keys import digest, file_digest
from tuner.study.model import Components, Loadable


@dataclass(frozen=True)
class Reference:
    name: str  # the function's
    identity: str
    code: Loadable
    components: Components


def resolve(target: str | Callable[..., Any], folder: Folder) -> Reference:
    """Find and fingerprint the function. None of the user's code runs."""
    if callable(target):
        code, fingerprint = capture(target)
        name = name_of(target)
        return Reference(name, f"function {name}", code, {f"the function {name}": fingerprint})
    where, _, name = target.rpartition(":")
    if not where or not all(part.isidentifier() for part in name.split(".")):
        raise TunerError(
            f'"{target}" names no function. Write "file.py:function" or "package.module:function".'
        )
    if where.endswith(".py") or not all(part.isidentifier() for part in where.split(".")):
        file = folder.file(where)
        return _in_file(file, folder.path, name, folder.spelling(where), folder)
    if not is_reserved(where) and (local := module_file(where, folder.path)):
        return _in_file(local, folder.path, name, folder.name_of(local), folder)
    return _in_package(where, name, folder)


def _in_file(file: Path, root: Path, name: str, where: str, folder: Folder) -> Reference:
    module, sources = collect(file, root)
    components = {
        f"the code of {name} in {folder.name_of(path)}": fingerprint
        for path, fingerprint in fingerprints(sources, name).items()
    }
    # A process that the code spawns can find it only by its file's name.
    if module == f"{file.stem}_" and file.stem not in sources and not is_reserved(file.stem):
        sources[file.stem], module = sources.pop(module), file.stem
    # Each reading of a spec imports afresh: a module may have read files that have changed since.
    version = digest(f"{folder.reading} {sorted(sources.items(), key=str)}")
    return Reference(
        name, f"{where}:{name}", ModuleCode(module, name, sources, version), components
    )


def _in_package(module: str, name: str, folder: Folder) -> Reference:
    top = top_of(module)
    try:
        spec = importlib.util.find_spec(top)
    except ValueError:  # the running script
        spec = None
    if spec is None:
        raise TunerError(
            f"There is no module '{module}' beside the spec or installed. "
            f'Install it, or name a file, as in "solver.py:{name}".'
        )
    homes = [*(spec.submodule_search_locations or []), *filter(None, [spec.origin])]
    root = Path(homes[0]).parent if homes else folder.path
    file = module_file(module, root)
    if file and not is_installed(file) and not is_reserved(module):
        return _in_file(file, root, name, module, folder)
    release = next((each.version for each in importlib.metadata.distributions(name=top)), "")
    components = {f"the package {top}": f"{release} {file_digest(file) if file else ''}"}
    return Reference(name, f"{module}:{name}", ModuleCode(module, name, {}, ""), components)
