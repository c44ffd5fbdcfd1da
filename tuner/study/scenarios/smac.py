"""A scenario of SMAC, ParamILS or AClib."""

import re
import shutil
from pathlib import Path

from tuner.core.errors import TunerError
from tuner.core.text import quoted
from tuner.study.keys import normal
from tuner.study.scenarios.instances import files_under, instance_at, resolved
from tuner.study.scenarios.irace_space import words_of
from tuner.study.scenarios.model import INSTANCE, SWITCHES, InstanceSet, Scenario, at, lines_in
from tuner.study.scenarios.pcs import read_pcs
from tuner.study.scenarios.r import as_number

UNLIMITED = 2**31 - 1  # how SMAC writes that there is no limit

# Each setting's other names. Letter case, hyphens and underscores make no difference.
_USED = {
    "algo": "algo-exec ta",
    "execdir": "algo-exec-dir",
    "paramfile": "pcs-file pcs-fn",
    "run_obj": "run-objective",
    "overall_obj": "intra-obj intra-instance-obj",
    "cutoff_time": "algo-cutoff-time target-run-cputime-limit cutoff",
    "cutoff_length": "algo-cutoff-length",
    "tunerTimeout": "cputime-limit tunertime-limit algo-runs-timelimit",
    "wallclock_limit": "runtime-limit",
    "runcount_limit": "total-num-runs-limit num-runs-limit number-of-runs-limit ta-run-limit",
    "instance_file": "instances instance-dir instance-seed-file train-inst-fn",
    "test_instance_file": "test-instances test-instance-dir test-instance-seed-file test-inst-fn",
    "instance_suffix": "instance-regex",
    "test_instance_suffix": "test-instance-regex",
    "use_instances": "",
    "deterministic": "algo-deterministic",
    "seed": "num-run",
    "inter_obj": "inter-instance-obj",
    "tae": "target-algorithm-evaluator",
}
# The values of these that mean what tuner does.
_ONLY = {"inter_obj": "mean", "tae": "cli|old|aclib", "run_obj": "runtime|quality"}
_ONLY |= {"overall_obj": r"(mean|par)\d*"}


def _plain(name: str) -> str:
    return re.sub("[-_]", "", name).lower()


_NAMES = {
    _plain(alias): name for name, others in _USED.items() for alias in [name, *others.split()]
}


def read_scenario(path: Path) -> Scenario:
    scenario = Scenario(path, convention="smac")
    settings = _settings(scenario)
    for name in ("algo", "paramfile", "run_obj"):
        if name not in settings:
            raise TunerError(f"{path.name} does not set {name}. Add a line {name} = ...")
    home = _home(path, settings["paramfile"])
    read_pcs(resolved(settings["paramfile"], home), scenario)
    scenario.folder = resolved(settings.get("execdir", "."), home)
    if not scenario.folder.is_dir():
        scenario.gaps.append(f"execdir: There is no folder {scenario.folder}. Create it.")
    if settings.get("use_instances", "").lower() not in ("false", "0"):
        scenario.train = _instances(settings, "instance", home, scenario)
        scenario.test = scenario.train and _instances(settings, "test_instance", home, scenario)
    cutoff = _read_objective(settings, scenario)
    _read_wrapper(settings, cutoff, scenario)
    return scenario


def _settings(scenario: Scenario) -> dict[str, str]:
    """SMAC has hundreds of options for its own search, so any unknown name counts as unused."""
    settings, unused = {}, []
    for number, line, _ in lines_in(scenario.source):
        with at(scenario.source.name, number):
            if not (found := re.fullmatch(r"([\w-]+)(?:\s*[=:]\s*|\s+)(.*)", line)):
                raise TunerError(f"{quoted(line)} is no setting. Write name = value.")
            written, value = found.groups()
            if not (name := _NAMES.get(_plain(written))):
                unused.append(written)
            elif value:
                settings[name] = _checked(name, written, value)
    if unused:
        scenario.notes.append(f"Unused, since they steer only SMAC itself: {', '.join(unused)}.")
    return settings


def _checked(name: str, written: str, value: str) -> str:
    if name in _ONLY and not re.fullmatch(_ONLY[name], value.lower()):
        choices = "mean or mean10" if name == "overall_obj" else _ONLY[name].replace("|", " or ")
        raise TunerError(f"{written} = {value} is not supported. Choose {choices}.")
    if name.endswith(("_time", "_limit", "_length", "Timeout", "seed")):
        if value.lower() in ("max", "inf", "infinity"):
            return str(UNLIMITED)
        if as_number(value) is None:
            raise TunerError(f"{written} is {quoted(value)}. Give a number, with a decimal point.")
    return value.lower() if name in _ONLY else value


def _home(path: Path, paramfile: str) -> Path:
    """Paths are relative to where SMAC is started, which in AClib is far above the scenario."""
    for folder in (*path.parents, Path.cwd()):
        if resolved(paramfile, folder).is_file():
            return folder
    raise TunerError(
        f"{path.name}: paramfile: There is no {paramfile} in the scenario's folder, in those "
        "above it, or in the current one."
    )


def _instances(
    settings: dict[str, str], role: str, home: Path, scenario: Scenario
) -> InstanceSet | None:
    if f"{role}_file" not in settings:
        return None
    path = resolved(settings[f"{role}_file"], home)
    rows: list[list[str]] = []
    if path.is_dir():
        suffix = settings.get(f"{role}_suffix", "")
        rows = [[str(path / name)] for name in files_under(path) if name.endswith(suffix)]
    elif path.is_file():
        for number, line, _ in lines_in(path):
            with at(path.name, number):
                rows.append(re.findall('"([^"]*)"', line) if line[0] == '"' else line.split())
    if not rows:
        scenario.gaps.append(f"{role}_file: There are no instances in {path}. Put them there.")
        return InstanceSet([], path)
    if all(row[1:] and re.fullmatch(r"-?\d+", row[0]) and not as_number(row[1]) for row in rows):
        scenario.notes.append(f"The seeds in {path.name} are unused: tuner draws its own.")
        rows = [row[1:] for row in rows]
    distinct = dict.fromkeys((row[0], " ".join(row[1:]) or "0") for row in rows if row)
    cwd = scenario.folder or home
    return InstanceSet([instance_at(k, *row, cwd) for k, row in enumerate(distinct, 1)])


def _read_objective(settings: dict[str, str], scenario: Scenario) -> str:
    """Returns the wrapper's argument for the cutoff."""

    def limit(name: str) -> float | None:
        amount = float(settings.get(name, 0))
        return normal(amount) if 0 < amount < UNLIMITED else None

    names = {"runs": "runcount_limit", "run_seconds": "tunerTimeout", "seconds": "wallclock_limit"}
    scenario.refine = {ours: limit(theirs) for ours, theirs in names.items() if limit(theirs)}
    if not scenario.refine:
        scenario.gaps.append("There is no budget. Set runcount_limit or wallclock_limit.")
    if settings.get("deterministic", "").lower() in ("true", "1"):
        scenario.refine["deterministic"] = True
    scenario.seed = int(float(settings["seed"])) if "seed" in settings else None
    if settings["run_obj"] == "quality":
        scenario.report = {"rank_by": "best", "overall": "mean"}
        return str(limit("cutoff_time") or UNLIMITED)
    if not limit("cutoff_time"):
        raise TunerError(f"{scenario.source.name}: run_obj = runtime needs a cutoff_time.")
    penalty = int(re.sub(r"\D", "", settings.get("overall_obj", "mean10")) or 1)
    scenario.timeout = limit("cutoff_time")
    scenario.report = {"rank_by": "PAR", "cost": "seconds", "penalty": penalty, "overall": "mean"}
    return "{max_seconds}"


def _read_wrapper(settings: dict[str, str], cutoff: str, scenario: Scenario) -> None:
    cwd = scenario.folder or Path()
    program, *words = words_of(settings["algo"])
    on_path = "/" not in program and (shutil.which(program) or program.startswith("python"))
    scenario.program = program if on_path else resolved(program, cwd)
    if not on_path and not shutil.which(scenario.program):
        scenario.gaps.append(f"algo: {scenario.program} is not there, or is not executable.")
    named = [instance_at(0, word, "", cwd).file for word in words]
    scenario.scripts = [file for file in named if file][:1]  # a later one may be a log
    instance, info = (INSTANCE, "{instance_info}") if scenario.train else ("0", "0")
    seed = "0" if scenario.refine.get("deterministic") else "{problem_seed}"  # as in SMAC 3
    if settings.get("tae") == "aclib":
        call = ["--instance", instance, "--cutoff", cutoff, "--seed", seed, "--config"]
    else:
        length = settings.get("cutoff_length", str(UNLIMITED))
        call = [instance, info, cutoff, length, seed]
    scenario.arguments = [*words, *call, SWITCHES]
