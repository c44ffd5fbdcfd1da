"""The other tuners. Each yields (budget, recommended parameters, evaluations used)."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import optuna

RUNS_A_TRIAL = 10


def entries(space):
    """Each parameter's name, its choices (None for a range), and its whole table."""
    for name, entry in space.items():
        table = {"values": entry} if isinstance(entry, list) else entry
        yield name, table.get("values"), table


def suggest(trial, space):
    params = {}
    for name, choices, table in entries(space):
        if any(params.get(parent) != wanted for parent, wanted in table.get("when", {}).items()):
            continue
        if choices:
            params[name] = trial.suggest_categorical(name, choices)
        else:
            draw = trial.suggest_int if table.get("integer") else trial.suggest_float
            params[name] = draw(name, *table["range"], log=table.get("log", False))
    return params


def tpe(task, budgets, seed, pruner=None):
    """Optuna's TPE on the mean of ten runs. It does not plan ahead, so one search serves all."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
    study = optuna.create_study(sampler=sampler, pruner=pruner or optuna.pruners.NopPruner())
    rng = np.random.default_rng(seed)
    runs = evaluations = 0
    for budget in sorted(budgets):
        while runs + RUNS_A_TRIAL <= budget:
            trial = study.ask()
            params, costs = suggest(trial, task.space), []
            for step in rng.permutation(RUNS_A_TRIAL).tolist():
                cost, used = task.cost(params, step % task.instances, int(rng.integers(2**31)))
                runs, evaluations = runs + 1, evaluations + used
                costs.append(cost)
                trial.report(cost, step)
                if trial.should_prune():
                    break
            # As Optuna's tutorial advises, a pruned trial still reports its mean.
            study.tell(trial, float(np.mean(costs)))
        yield budget, study.best_params, evaluations


def tpe_wilcoxon(task, budgets, seed):
    return tpe(task, budgets, seed, optuna.pruners.WilcoxonPruner(p_threshold=0.1))


def conditions(table):
    """Each parent that a parameter's `when` names, and the values that it may have."""
    for parent, wanted in table.get("when", {}).items():
        yield parent, wanted if isinstance(wanted, list) else [wanted]


def irace_parameters(space):
    """The lines of irace's parameter table, with choices given by their positions."""
    choices_of = {name: choices for name, choices, _ in entries(space)}
    for name, choices, table in entries(space):
        if choices:
            kind = "o" if table.get("ordered") else "c"
            domain = f"{kind} ({', '.join(map(str, range(len(choices))))})"
        else:
            kind = ("i" if table.get("integer") else "r") + (",log" if table.get("log") else "")
            domain = "{} ({:.8f}, {:.8f})".format(kind, *table["range"])
        condition = " & ".join(
            f"{parent} %in% c({', '.join(str(choices_of[parent].index(it)) for it in wanted)})"
            for parent, wanted in conditions(table)
        )
        yield f'{name} "" {domain}' + (condition and f" | {condition}")


def to_irace(space, params):
    """irace's table of configurations, with one row."""
    fields = [
        "NA" if name not in params else choices.index(params[name]) if choices else params[name]
        for name, choices, _ in entries(space)
    ]
    return f"{' '.join(space)}\n{' '.join(map(str, fields))}"


def from_irace(space, fields):
    params = {}
    for (name, choices, table), field in zip(entries(space), fields, strict=True):
        if field == "NA":
            continue
        if choices:
            params[name] = choices[int(field)]
        else:
            params[name] = round(float(field)) if table.get("integer") else float(field)
    return params


class Experiment(NamedTuple):
    """A run that irace asks for."""

    params: dict
    instance: int
    seed: int  # which rivals share
    configuration: int
    bound: float | None  # the most time that it may take, with capping
    batch: int  # the runs of one batch could be made at once


def run_irace(space, instances, seed, answer, start=None, **options):
    """irace's recommendation. It asks for runs over a pipe, so no process starts for a run.

    `answer(experiment)` gives `[cost]` or `[cost, time]`. `start` is an initial configuration,
    and `options` are those of irace's scenario.
    """
    options |= {"seed": seed + 1}
    scenario = "".join(f", {name} = {value!r}" for name, value in options.items())
    command = [
        os.environ.get("RSCRIPT", "Rscript"),
        Path(__file__).with_name("irace.R"),
        "\n".join(irace_parameters(space)),
        to_irace(space, start) if start else "",
        f"list(instances = 0:{instances - 1}{scenario})",
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    batch = 0
    with subprocess.Popen(command, **pipes) as process:
        for line in process.stdout:
            match line.split():
                case ["BATCH"]:
                    batch += 1
                case ["RUN", instance, run_seed, configuration, bound, *fields]:
                    numbers = map(int, (instance, run_seed, configuration))
                    bound = None if bound == "NA" else float(bound)
                    experiment = Experiment(from_irace(space, fields), *numbers, bound, batch)
                    print(*answer(experiment), file=process.stdin)
                case ["BEST", *fields]:
                    return from_irace(space, fields)
    raise RuntimeError("irace ended without a recommendation; its message is above")


def irace(task, budgets, seed):
    """irace with its defaults."""
    evaluations = []

    def answer(run):
        # irace hands rivals one seed; real heuristics gain nothing from that, and the
        # synthetic laws would lose all their noise, so each setting gets its own.
        run_seed = hash((run.seed, run.configuration)) % 2**31
        cost, used = task.cost(run.params, run.instance, run_seed)
        evaluations.append(used)
        return [cost]

    for budget in budgets:
        best = run_irace(task.space, task.instances, seed, answer, maxExperiments=budget)
        yield budget, best, sum(evaluations)
        evaluations.clear()


def smac_space(space, seed):
    import ConfigSpace

    result = ConfigSpace.ConfigurationSpace(seed=seed)
    for name, choices, table in entries(space):
        default = table.get("default")
        if choices:
            result.add(ConfigSpace.Categorical(name, choices, default=default))
        else:
            kind = ConfigSpace.Integer if table.get("integer") else ConfigSpace.Float
            bounds, log = tuple(table["range"]), table.get("log", False)
            result.add(kind(name, bounds, default=default, log=log))
        needs = [
            ConfigSpace.InCondition(result[name], result[parent], wanted)
            for parent, wanted in conditions(table)
        ]
        if needs:
            result.add(ConfigSpace.AndConjunction(*needs) if len(needs) > 1 else needs[0])
    return result


def run_smac(space, instances, seed, cost_of, **options):
    """The incumbent after each run of SMAC3's facade for algorithm configuration.

    `cost_of(params, instance, seed)` makes a run, and `options` are those of SMAC's scenario.
    """
    from smac import AlgorithmConfigurationFacade, Scenario
    from smac.runhistory import TrialValue

    def plain(configuration):
        return json.loads(json.dumps(dict(configuration), default=lambda value: value.item()))

    features = {str(index): [index] for index in range(instances)}
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            smac_space(space, seed),
            instances=list(features),
            instance_features=features,
            output_directory=Path(folder),
            seed=seed,
            **options,
        )
        facade = AlgorithmConfigurationFacade(
            scenario, lambda config, instance, seed: 0.0, logging_level=40
        )
        for _ in range(scenario.n_trials):
            trial = facade.ask()
            cost = cost_of(plain(trial.config), int(trial.instance), int(rng.integers(2**31)))
            facade.tell(trial, TrialValue(cost), save=False)
            yield plain(facade.intensifier.get_incumbent())


def smac(task, budgets, seed):
    """SMAC3 with its defaults."""
    evaluations = []

    def cost_of(*run):
        cost, used = task.cost(*run)
        evaluations.append(used)
        return cost

    incumbents = run_smac(task.space, task.instances, seed, cost_of, n_trials=max(budgets))
    for run, incumbent in enumerate(incumbents, start=1):
        if run in budgets:
            yield run, incumbent, sum(evaluations)


PEERS = {"irace": irace, "tpe": tpe, "tpe-wilcoxon": tpe_wilcoxon, "smac": smac}
