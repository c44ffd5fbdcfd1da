"""Import users' modules from their collected text: no .pyc, and no mixing of equal names."""

import builtins
import contextlib
import functools
import importlib
import linecache
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.introspection import top_of
from tuner.study.code.sources import Sources

_LOCK = threading.RLock()
_MAX_IMPORTERS = 64
_importers: dict[str, "_Importer"] = {}
_resident: list["_Importer"] = []  # the one that stays visible, in a worker


@dataclass(frozen=True, eq=False)
class ModuleCode:
    """A function in a module, with the text of every local module that it needs."""

    module: str
    name: str
    sources: Sources  # empty for an installed module
    version: str  # handles of one version share their imported modules

    def load(self) -> Callable[..., Any]:
        with _LOCK:
            found: Any = self._importer().module(self.module)
        file = self.sources[self.module].path.name if self.sources else self.module
        for name in self.name.split("."):
            if not hasattr(found, name):
                known = [each for each in dir(found) if callable(getattr(found, each, None))]
                hint = did_you_mean(name, (each for each in known if not each.startswith("_")))
                raise TunerError(f"{file} has no function '{name}'. {hint}")
            found = getattr(found, name)
        if not callable(found):
            raise TunerError(
                f"'{self.name}' in {file} is a {type(found).__name__}, not a function."
            )
        return cast(Callable[..., Any], found)

    def keep_visible(self) -> None:
        """Let this code import as a script would, until other code asks for the same.

        Then a name that is computed finds a sibling file, and so does a process that is spawned.
        """
        with _LOCK:
            if (importer := self._importer()) not in _resident:
                if _resident:
                    _resident.pop().hide(for_good=True)
                importer.show()
                _resident.append(importer)

    def _importer(self) -> "_Importer":
        if self.version not in _importers:
            if len(_importers) >= _MAX_IMPORTERS:
                del _importers[next(iter(_importers))]
            _importers[self.version] = _Importer(self.sources)
        return _importers[self.version]


def sources_of(code: object) -> Sources:
    """The local modules behind a handle on a function, if it names a file."""
    return code.sources if isinstance(code, ModuleCode) else {}


def _folders_of(sources: Sources) -> list[str]:
    """The folders that the modules' names start from, then those that hold the modules."""
    roots = [it.path.parents[name.count(".") + it.is_package] for name, it in sources.items()]
    beside = [it.path.parent for it in sources.values() if not it.is_package]
    return list(dict.fromkeys(map(str, roots + beside)))


class _Importer:
    """The finder and loader of one set of sources, which it shows only to themselves."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.tops = {top_of(name) for name in sources}
        # They serve what no source can carry, such as an extension module or a computed name.
        self.folders = _folders_of(sources)
        self.loaded: dict[str, ModuleType] = {}
        self.imported: dict[tuple[object, ...], ModuleType] = {}

    def module(self, name: str) -> ModuleType:
        if name in self.loaded:
            return self.loaded[name]
        try:
            with self.visible(), contextlib.redirect_stdout(sys.stderr):  # stdout is for results
                return importlib.import_module(name)
        except (Exception, SystemExit) as error:
            raise TunerError(f"Importing {name} failed:\n{self._explain(error)}") from None

    def _explain(self, error: BaseException) -> str:
        files = {str(module.path) for module in self.sources.values()}
        frames = traceback.extract_tb(error.__traceback__)
        lines = traceback.format_list([frame for frame in frames if frame.filename in files])
        lines += traceback.format_exception_only(error)
        if isinstance(error, SystemExit):
            lines.append("Put what the file does as a script under `if __name__ == '__main__':`.")
        return "".join(lines).rstrip()

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self.sources:
            if path is None and (spec := PathFinder.find_spec(name)) and self._is_local(spec):
                self.tops.add(name)  # so that it goes when the others do
            return None
        module = self.sources[name]
        return spec_from_file_location(
            name,
            module.path,
            loader=cast(Any, self),
            submodule_search_locations=[str(module.path.parent)] if module.is_package else None,
        )

    def _is_local(self, spec: ModuleSpec) -> bool:
        home = next(iter(spec.submodule_search_locations or ()), spec.origin)
        return str(Path(home or "").parent) in self.folders

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        file = str(source.path)
        # Tracebacks show the text that ran, also where the file is absent or has been edited.
        linecache.cache[file] = len(source.text), None, source.text.splitlines(True), file
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._import}
        exec(compile(source.text, file, "exec", dont_inherit=True), vars(module))

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> ModuleType:
        """The `import` statement of these sources. It may run long after they were loaded."""
        plain = functools.partial(builtins.__import__, name, globals, locals, fromlist, level)
        if level == 0 and top_of(name) not in self.tops:
            return plain()
        statement = (globals or {}).get("__name__"), name, level, *(fromlist or ())
        if statement not in self.imported:
            with self.visible():
                self.imported[statement] = plain()
        return self.imported[statement]

    def _take_out(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if top_of(name) in self.tops]
        return {name: sys.modules.pop(name) for name in names}

    @contextlib.contextmanager
    def visible(self) -> Iterator[None]:
        """Let these sources own their names in `sys.modules` for a while."""
        with _LOCK:
            if any(finder is self for finder in sys.meta_path):
                yield
                return
            self.show()
            try:
                yield
            finally:
                self.hide()

    def show(self) -> None:
        self._displaced = self._take_out()
        self._added = [folder for folder in self.folders if folder not in sys.path]
        sys.modules.update(self.loaded)
        sys.meta_path.insert(0, self)
        sys.path.extend(self._added)

    def hide(self, for_good: bool = False) -> None:
        """Stop importing from these sources. Unless `for_good`, modules keep any free names."""
        sys.path[:] = [folder for folder in sys.path if folder not in self._added]
        sys.meta_path.remove(self)
        self.loaded = self._take_out()
        sys.modules.update(self._displaced if for_good else self._to_leave(self._displaced))

    def _to_leave(self, displaced: dict[str, ModuleType]) -> dict[str, ModuleType]:
        """The modules to keep loaded: displaced ones, and ours under free names, for pickle."""
        theirs = {
            name
            for name in self.tops & displaced.keys()
            if not isinstance(loader := getattr(displaced[name], "__loader__", None), _Importer)
            or loader in _resident
        }
        return {
            **{name: each for name, each in self.loaded.items() if top_of(name) not in theirs},
            **{name: each for name, each in displaced.items() if top_of(name) in theirs},
        }
