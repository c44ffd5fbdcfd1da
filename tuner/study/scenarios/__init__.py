"""The files of irace and SMAC: which kind a file is. `translation` makes a spec of it."""

import re
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.core.text import read_text

MAX_BYTES = 10_000_000

# What a line of each kind of file starts with. The first kind that fits is taken.
_SIGNS = {
    "irace parameter file": r'[\w.]++[ \t]+"[^"\n]*+"[ \t]*[cior]\b',
    "PCS file": r"[^\s#{\[=]++[ \t]*+\w*+[ \t]*+(\{[^}\n]*+\}|\[[^\]\n]*+\])[ \t]*\[",
    "spec": r"\[*+[ \t]*+(heuristics|problems)[ \t]*[.=\]]",
    "SMAC scenario": r"(?i:algo([-_]?exec)?|param[-_]?file|pcs[-_]?(file|fn)|run[-_]?obj)[ \t=:]",
    "irace scenario": r"(parameterFile|execDir|(train|test)Instances\w*|target(Runner|Evaluator)\w*"
    r"|maxExperiments|minExperiments|maxTime)[ \t]*(=|<-)|source\(",
}


def kind_of(path: Path, text: str) -> str:
    """Which of `_SIGNS` the file is. Its content decides, since most are called *.txt."""
    if path.suffix.lower() == ".toml":
        return "spec"
    text = text.replace("\xa0", " ")
    fits = (kind for kind, sign in _SIGNS.items() if re.search(rf"(?m)^[ \t]*+(?:{sign})", text))
    return next(fits, "spec")


def is_scenario(path: Path) -> bool:
    try:
        return kind_of(path, read_text(path, MAX_BYTES)).endswith("scenario")
    except TunerError:
        return False
