"""irace's and SMAC's files as a spec. Running one and `tuner import` share this translation."""

import re
from pathlib import Path
from typing import NamedTuple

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


class Translation(NamedTuple):
    text: str  # the spec
    notes: list[str]
    gaps: list[str]  # what has to be put right before it can run


def kind_of(path: Path, text: str) -> str:
    """By content, since such files are mostly called *.txt."""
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


def translate(path: Path, folder: Path) -> Translation:
    """The file as a spec that lies in `folder`."""
    from tuner.study.scenarios import irace, irace_space, pcs, smac, writing
    from tuner.study.scenarios.instances import resolved
    from tuner.study.scenarios.model import Scenario

    path = resolved(str(path), Path.cwd())
    scenario = Scenario(path)
    match kind := kind_of(path, read_text(path, MAX_BYTES)):
        case "irace scenario":
            scenario = irace.read_scenario(path)
        case "SMAC scenario":
            scenario = smac.read_scenario(path)
        case "irace parameter file":
            irace_space.read_parameters(path, scenario)
        case "PCS file":
            pcs.read_pcs(path, scenario)
        case _:
            raise TunerError(
                f"{path.name} is neither a scenario of irace or SMAC, nor a file of their "
                "parameters. Name the file that sets maxExperiments, maxTime or algo."
            )
    text = writing.SpecWriter(scenario, resolved(str(folder), Path.cwd())).text(kind)
    return Translation(text, scenario.notes, scenario.gaps)
