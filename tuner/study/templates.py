"""The shipped templates and studies. Each is NAME.toml, perhaps with NAME.py and NAME/."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.output import replacing

WAYS = ("builtin", "objective", "heuristic", "compiled", "call", "command")

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the studies inside the package, and a checkout beside it.
STUDIES = _PACKAGE / "studies" if (_PACKAGE / "studies").is_dir() else _PACKAGE.parent / "studies"


def shipped() -> dict[str, Path]:
    templates = [STUDIES / "templates" / f"{way}.toml" for way in WAYS]
    return {spec.stem: spec for spec in [*templates, *sorted(STUDIES.glob("*.toml"))]}


def summary_of(spec: Path) -> str:
    """The first sentence of a spec's opening comment."""
    lines = spec.read_text(encoding="utf-8").splitlines()
    comment = " ".join(line.removeprefix("# ") for line in lines[:3] if line.startswith("#"))
    return comment.partition(". ")[0].rstrip(".")


def copy_out(name: str, destination: Path) -> list[Path]:
    """Write the spec to `destination`, with its files beside it, or else write nothing."""
    specs = shipped()
    if name not in specs:
        raise TunerError(f"There is no template or study '{name}'. {did_you_mean(name, specs)}")
    spec = specs[name]
    companions = [spec.with_suffix(".py"), *sorted(spec.with_suffix("").glob("*"))]
    copies = {destination: spec} | {
        destination.parent / file.relative_to(spec.parent): file
        for file in companions
        if file.is_file()
    }
    if taken := [path for path in copies if os.path.lexists(path)]:
        raise TunerError(
            f"{taken[0]} exists, so nothing was written. "
            f"Move it, or name another folder: tuner init {name} FOLDER"
        )
    with ExitStack() as drafts:
        for path, original in copies.items():
            shutil.copyfile(original, drafts.enter_context(replacing(path)))
    return list(copies)
