"""Collect a Python file and the local modules that it imports, without running any of them."""

import ast
import importlib.util
import site
import sys
import sysconfig
import traceback
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.core.introspection import OWN_PACKAGES, top_of


@dataclass(frozen=True)
class Module:
    path: Path  # a package's is its __init__.py, which need not exist
    text: str

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"

    def parse(self) -> ast.Module:
        try:
            return ast.parse(self.text, str(self.path))
        except (SyntaxError, ValueError, RecursionError) as error:
            lines = "".join(traceback.format_exception_only(error)).rstrip()
            raise TunerError(f"{self.path.name} is not valid Python:\n{lines}") from None


Sources = dict[str, Module]  # by the name that imports it


def is_reserved(name: str) -> bool:
    """Whether the name belongs to Python or to tuner, so that no local file may shadow it."""
    return top_of(name) in sys.stdlib_module_names or top_of(name) in OWN_PACKAGES


@cache
def _library_folders() -> list[Path]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return [Path(folder) for folder in folders]


def is_installed(path: Path) -> bool:
    return "site-packages" in path.parts or any(map(path.is_relative_to, _library_folders()))


def module_file(name: str, root: Path) -> Path | None:
    stem = root.joinpath(*name.split("."))
    candidates = stem / "__init__.py", stem.with_name(f"{stem.name}.py")
    return next((path for path in candidates if path.is_file()), None)


def collect(file: Path, folder: Path) -> tuple[str, Sources]:
    """The name to import `file` by, and all it needs from beside it or from `folder`."""
    root = folder if file.is_relative_to(folder) else file.parent
    while not file.is_relative_to(folder) and (root / "__init__.py").is_file():
        root = root.parent
    parts = file.relative_to(root).with_suffix("").parts
    name = ".".join(parts[:-1] if parts[1:] and parts[-1] == "__init__" else parts)
    if is_reserved(name) or module_file(name, root) != file:
        name = f"{file.stem.replace('.', '_')}_"
    sources = {name: read_module(file)}
    pending = [name]
    roots = file.parent, root, folder
    while pending:
        importer = pending.pop()
        for wanted in [importer, *_imports(importer, sources[importer])]:
            # A package's own modules are under its root, whatever lies beside the file.
            search = [root] if top_of(wanted) == top_of(name) else roots
            found = _find(wanted, search, sources)
            sources.update(found)
            pending.extend(found)
    return name, sources


def _find(name: str, roots: Sequence[Path], known: Sources) -> Sources:
    """The module `name` and the packages above it, as far as they are local and new."""
    if is_reserved(name) or not all(name.split(".")):
        return {}
    root = next((root for root in roots if module_file(name, root)), None)
    if root is None:
        return _find(name.rpartition(".")[0], roots, known)
    parts = name.split(".")
    names = [".".join(parts[:count]) for count in range(1, len(parts) + 1)]
    return {
        each: read_module(module_file(each, root) or root.joinpath(*each.split("."), "__init__.py"))
        for each in names
        if each not in known
    }


def read_module(path: Path) -> Module:
    try:
        return Module(
            path, importlib.util.decode_source(path.read_bytes() if path.exists() else b"")
        )
    except (OSError, SyntaxError, UnicodeError) as error:
        raise TunerError(f"Cannot read {path} as UTF-8 Python source: {error}.") from None


def _imports(name: str, module: Module) -> Iterator[str]:
    """Every name that the module may import, also inside its functions."""
    package = name.split(".") if module.is_package else name.split(".")[:-1]
    for node in ast.walk(module.parse()):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=base, names=aliases, level=level):
                parent = package[: len(package) - level + 1] if level else []
                for alias in aliases:
                    yield ".".join(filter(None, [*parent, base, alias.name]))
            case ast.Call(
                func=ast.Name(id="import_module") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(imported))],
            ):
                yield imported
