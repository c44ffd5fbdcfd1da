"""A scenario of irace or SMAC as a spec. Running one and `tuner import` share this translation."""

from pathlib import Path
from typing import NamedTuple

from tuner.core.errors import TunerError
from tuner.core.text import read_text
from tuner.study.scenarios import MAX_BYTES, irace, irace_space, kind_of, pcs, smac, writing
from tuner.study.scenarios.instances import resolved
from tuner.study.scenarios.model import Scenario


class Translation(NamedTuple):
    text: str  # the spec
    notes: list[str]
    gaps: list[str]  # what has to be put right before it can run


def translate(path: Path, folder: Path) -> Translation:
    """The file as a spec that lies in `folder`."""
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
