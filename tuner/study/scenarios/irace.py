"""An irace scenario, of version 3 or 4."""

import contextlib
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError, did_you_mean
from tuner.core.text import quoted
from tuner.study.keys import normal
from tuner.study.scenarios import irace_space, r
from tuner.study.scenarios.instances import files_under, instance_at, resolved
from tuner.study.scenarios.model import (
    INSTANCE,
    SWITCHES,
    Instance,
    InstanceSet,
    Scenario,
    at,
    lines_in,
    text_of,
)

MAX_SOURCED = 10  # files that source one another

_COMMAND_LINE = "{configurationID} {instanceID} {seed} {instance} {bound} {targetRunnerArgs}"
_ACLIB_LINE = "--instance {instance} --seed {seed} --config {targetRunnerArgs}"

# The settings that are carried over, with irace's defaults, which also give their types.
USED: dict[str, Any] = {
    **{"parameterFile": "./parameters.txt", "execDir": "./", "targetRunner": "./target-runner"},
    **dict.fromkeys(["forbiddenFile", "configurationsFile", "testType"], ""),
    **dict.fromkeys(["trainInstancesDir", "trainInstancesFile"], ""),
    **dict.fromkeys(["testInstancesDir", "testInstancesFile"], ""),
    **{"instances": [], "testInstances": [], "targetCmdline": _COMMAND_LINE},
    **{"targetRunnerLauncher": "", "targetRunnerLauncherArgs": "{targetRunner} {targetRunnerArgs}"},
    **dict.fromkeys(["maxExperiments", "minExperiments", "maxTime", "targetRunnerTimeout"], 0),
    **dict.fromkeys(
        ["seed", "capping", "boundMax", "boundDigits", "aclib", "targetRunnerRetries"], 0
    ),
    **{"boundPar": 1, "deterministic": 0, "digits": irace_space.DEFAULT_DIGITS},
}
# These steer only irace's own search, logs and workers.
UNUSED = """
    scenarioFile logFile recoveryFile sampleInstances testNbElites testIterationElites firstTest
    blockSize eachTest targetRunnerData budgetEstimation minMeasurableTime
    parallel loadBalancing mpi quiet debugLevel softRestart softRestartThreshold elitist
    elitistNewInstances elitistLimit cappingAfterFirstTest cappingType boundType boundAsTimeout
    postselection nbIterations nbExperimentsPerIteration minNbSurvival nbConfigurations mu
    confidence
""".split()  # noqa: SIM905
REFUSED = {
    "targetEvaluator": "tuner takes each run's cost from the runner alone. Let the runner print it",
    "batchmode": "Let the runner wait for its result, and use a cluster through --scheduler",
    "targetRunnerParallel": "Name a program as targetRunner, and use -j or --scheduler",
    "repairConfiguration": "Forbid what needs repair, or repair it in the runner",
    "parameters": "Put them in a parameterFile",
    "initConfigurations": "Put them in a configurationsFile",
    "forbiddenExps": "Put them under [forbidden] in the parameterFile",
}


def read_scenario(path: Path) -> Scenario:
    given = _assignments(path, {}, MAX_SOURCED)
    settings, scenario = USED | given, Scenario(path, convention="irace")
    _read_space(settings, scenario)
    scenario.folder = resolved(settings["execDir"], path.parent)
    if not scenario.folder.is_dir():
        scenario.gaps.append(f"execDir: There is no folder {scenario.folder}. Create it.")
    scenario.train = _instances(settings, "train", scenario)
    scenario.test = _instances(settings, "test", scenario)
    if not scenario.train:
        scenario.gaps.append("There are no instances. Set trainInstancesDir or trainInstancesFile.")
        scenario.train = InstanceSet([], path.parent / "Instances")
    by_default = bool(settings["maxTime"] and settings["boundMax"] and given.get("elitist", True))
    capping = bool(given.get("capping", by_default))
    _read_runner(settings, capping, scenario)
    _read_objective(settings, capping, scenario)
    scenario.retries = int(settings["targetRunnerRetries"]) or None
    scenario.seed = int(given["seed"]) if "seed" in given else None
    if unused := [name for name in given if name in UNUSED]:
        scenario.notes.append(f"Unused, since they steer only irace itself: {', '.join(unused)}.")
    if not given.get("parallel"):
        scenario.notes.append(
            "Runs are made on all cores at once. Add -j 1 if the runner's calls share a file."
        )
    return scenario


def _assignments(path: Path, given: dict[str, Any], depth: int) -> dict[str, Any]:
    """Add the file's `name = value` to those `given`. A setting that is NULL or NA is not given."""
    parser = r.Parser(text_of(path))
    while parser.token:
        with at(path.name, parser.line):
            name = parser.take()
            if name == "source" and parser.token == "(" and depth:
                included = _value(parser.arguments(), given, "source", "")
                _assignments(resolved(included, path.parent), given, depth - 1)
            elif name != "\n":
                _assign(name, parser, given)
    return given


def _assign(name: str, parser: r.Parser, given: dict[str, Any]) -> None:
    if parser.token != "=":
        raise TunerError(
            f"{quoted(name)} starts no `name = value`. tuner runs no R code: write out its result."
        )
    parser.take()
    if name in REFUSED:
        if parser.take() not in ('""', "''", "0", '"0"', "NULL", "NA", "FALSE"):
            raise TunerError(f"{name} is not supported. {REFUSED[name]}.")
        return
    if name not in (*USED, *UNUSED) and not name.startswith("."):
        hint = did_you_mean(name, [*USED, *UNUSED, *REFUSED])
        hint = hint if hint.startswith("Did") else "A variable of your own starts with a dot."
        raise TunerError(f"irace has no setting {quoted(name)}. {hint}")
    if parser.token == "function":
        raise TunerError(f"{name} is an R function, which tuner does not run. Name a program.")
    try:
        tree = parser.expression()
        parser.expect("\n", "")
    except TunerError as error:
        raise TunerError(f"{name}: {error} Text needs straight quotes.") from None
    given[name] = _value((tree,), given, name, USED.get(name))
    if given[name] is None:
        del given[name]


def _value(trees: tuple[r.Node, ...], given: dict[str, Any], name: str, like: object) -> Any:
    """A setting's value, of the type of its default."""
    try:
        values = r.value_of(r.Call("c", trees), {"T": True, "F": False, **given})
    except TunerError as error:
        raise TunerError(f"{name}: {error}") from None
    if values in ([], [None]) or (values == [""] and not isinstance(like, str)):
        return None
    if isinstance(like, list):
        return [r.as_text(each) for each in values]
    if like is None:
        return values if values[1:] else values[0]
    value = r.as_number(values[0]) if isinstance(like, int) else values[0]
    if values[1:] or not (isinstance(value, str) if isinstance(like, str) else _is_count(value)):
        kind = "one text in quotes" if isinstance(like, str) else "one number, at least 0"
        raise TunerError(f"{name} is {quoted(', '.join(map(r.as_text, values)))}. Give {kind}.")
    return value


def _is_count(number: float | None) -> bool:
    return number is not None and number >= 0


def _read_space(settings: dict[str, Any], scenario: Scenario) -> None:
    def file(name: str) -> Path:
        if not (path := resolved(settings[name], scenario.source.parent)).is_file():
            raise TunerError(
                f"{scenario.source.name}: {name}: There is no file {path}. "
                "Paths are relative to the scenario."
            )
        return path

    digits = irace_space.ALL_DIGITS if settings["aclib"] else int(settings["digits"])
    irace_space.read_parameters(file("parameterFile"), scenario, digits)
    if settings["forbiddenFile"]:
        irace_space.read_forbidden(file("forbiddenFile"), scenario)
    if settings["configurationsFile"]:
        irace_space.read_configurations(file("configurationsFile"), scenario)


def _instances(settings: dict[str, Any], role: str, scenario: Scenario) -> InstanceSet | None:
    """irace numbers the training instances 1, 2, ... and the test instances 1t, 2t, ..."""
    home, runs_in = scenario.source.parent, scenario.folder or Path()
    folder, listing = (
        resolved(settings[name], home) if settings[name] else None
        for name in (f"{role}InstancesDir", f"{role}InstancesFile")
    )
    lines = settings["instances" if role == "train" else "testInstances"]
    if lines:
        folder = listing = None
    elif listing and listing.is_file():
        lines = [line for _, line, _ in lines_in(listing)]
    if role == "train" and not folder and _is_in_default_folder(lines, listing, home, runs_in):
        folder = home / "Instances"
    if folder and not listing:
        lines = [shlex.quote(name) for name in files_under(folder)]
    if not lines:
        if missing := listing or folder:
            name = f"{role}Instances{'File' if listing else 'Dir'}"
            scenario.gaps.append(f"{name}: There are no instances in {missing}. Put them there.")
        return InstanceSet([], missing) if missing else None
    return InstanceSet(
        [
            _instance(number if role == "train" else f"{number}t", line, folder, runs_in)
            for number, line in enumerate(lines, 1)
        ]
    )


def _is_in_default_folder(lines: list[str], listing: Path | None, home: Path, cwd: Path) -> bool:
    """Version 3 takes ./Instances where no folder is named, and version 4 takes none."""
    if not lines:
        return not listing and (home / "Instances").is_dir()
    first = lines[0].split()[0] if listing else ""
    return os.path.isfile(f"{home}/Instances/{first}") and not os.path.isfile(cwd / first)  # noqa: PTH113


def _instance(number: int | str, line: str, folder: Path | None, cwd: Path) -> Instance:
    first, *rest = irace_space.words_of(line) or [""]
    return instance_at(number, f"{folder}/{first}" if folder else first, shlex.join(rest), cwd)


def _read_runner(settings: dict[str, Any], capping: bool, scenario: Scenario) -> None:
    home = scenario.source.parent
    runner = _program(settings["targetRunner"], home)
    scenario.program, line = runner, settings["targetCmdline"]
    bound = "{max_seconds}" if capping else str(normal(settings["boundMax"]) or "")
    if settings["aclib"]:
        line = f"--cutoff {{bound}} {_ACLIB_LINE}" if bound else _ACLIB_LINE
        for parameter in scenario.parameters.values():
            parameter.switch = f"-{parameter.switch} "
    if launcher := settings["targetRunnerLauncher"] or _shell_for(runner):
        scenario.program = _program(launcher, home)
        scenario.scripts = [resolved(settings["targetRunner"], home)]
        runner = os.path.relpath(scenario.scripts[0], Path(scenario.folder or home).resolve())
        if "{targetRunner}" not in line:
            line = settings["targetRunnerLauncherArgs"].replace("{targetRunnerArgs}", line)
    _require_programs(scenario, "targetRunnerLauncher" if launcher else "targetRunner")
    if not re.search(r"""(^|[\s'"]){targetRunnerArgs}($|[\s'"])""", line):
        raise TunerError(
            f"{scenario.source.name}: targetCmdline needs {{targetRunnerArgs}} as a word."
        )
    if capping and "{bound}" not in line:
        raise TunerError(f"{scenario.source.name}: With capping, targetCmdline needs {{bound}}.")
    has_info = any(each.info for each in scenario.instances)
    instance = f"{INSTANCE} {{instance_info}}" if has_info else INSTANCE
    seed = str(int(settings["seed"]) or 1) if settings["deterministic"] else "{problem_seed}"
    ours = {
        **{"configurationID": "{configuration_id}", "instanceID": "{instance_id}"},
        **{"seed": seed, "instance": instance, "bound": bound},
        **{"targetRunner": shlex.quote(str(runner)), "targetRunnerArgs": f" {SWITCHES} "},
    }
    line = re.sub(r"{(\w+)}", lambda found: ours.get(found[1], f"{{{found[0]}}}"), line)
    scenario.arguments = line.split()


def _program(name: str, home: Path) -> Path | str:
    """As in irace, a bare name is first looked for on the PATH."""
    return name if "/" not in name and shutil.which(name) else resolved(name, home)


def _shell_for(runner: Path | str) -> str | None:
    """irace starts the runner from a shell, which takes a script without a #! line for its own."""
    if os.name == "nt" or not isinstance(runner, Path) or not shutil.which(runner):
        return None
    with contextlib.suppress(OSError), runner.open("rb") as file:
        head = file.read(80)
        return None if head.startswith(b"#!") or b"\0" in head else "sh"
    return None


def _require_programs(scenario: Scenario, setting: str) -> None:
    program = scenario.program
    if isinstance(program, Path) and not shutil.which(program):
        fault = "is not executable. Run `chmod +x` on it" if program.is_file() else "is not there"
        scenario.gaps.append(f"{setting}: {program} {fault}.")
    for script in scenario.scripts:
        if not script.is_file():
            scenario.gaps.append(f"targetRunner: {script} is not there.")


def _read_objective(settings: dict[str, Any], capping: bool, scenario: Scenario) -> None:
    runs = max(settings["maxExperiments"], settings["minExperiments"])
    budgets = {"runs": runs, "run_seconds": settings["maxTime"]}
    scenario.refine = {name: normal(amount) for name, amount in budgets.items() if amount}
    if not scenario.refine:
        scenario.gaps.append("There is no budget. Set maxExperiments or maxTime.")
    if settings["deterministic"]:
        scenario.refine["deterministic"] = True
    # The F-test compares ranks within each instance, and the t-test the costs themselves.
    test = settings["testType"].lower() or ("t-test" if capping else "f-test")
    overall = "rank" if test.startswith("f") else "mean"
    if not capping:
        scenario.timeout = settings["targetRunnerTimeout"] or None
        scenario.report = {"rank_by": "best", "overall": overall}
        return
    if not settings["boundMax"]:
        raise TunerError(f"{scenario.source.name}: capping needs boundMax, a run's most seconds.")
    scenario.timeout, scenario.bound_digits = settings["boundMax"], int(settings["boundDigits"])
    penalty = normal(settings["boundPar"])
    scenario.report = {"rank_by": "PAR", "cost": "seconds", "penalty": penalty, "overall": overall}
    scenario.notes.append(
        "With capping, the runner's cost is taken as its time. If it is not, set capping = 0."
    )
