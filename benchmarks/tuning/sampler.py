"""`tuner.Sampler` beside TPE in a plain Optuna study of noisy functions, with half its trials.

The figures are the true values, without noise, of the settings that each study ends with.
"""

import argparse
import math
import warnings

import numpy as np
import optuna

import tuner


def box(trial, size, low, high):
    return np.array([trial.suggest_float(f"x{index}", low, high) for index in range(size)])


def branin(trial):
    x, y = trial.suggest_float("x", -5, 10), trial.suggest_float("y", 0, 15)
    ridge = y - 5.1 / (4 * math.pi**2) * x**2 + 5 / math.pi * x - 6
    return ridge**2 + 10 * (1 - 1 / (8 * math.pi)) * math.cos(x) + 10 - 0.397887


def rosenbrock(trial):
    x = box(trial, 4, -2, 2)
    return math.log1p(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def ackley(trial):
    x = box(trial, 6, -10, 20)
    bowl, ripples = np.sqrt(np.mean(x**2)), np.mean(np.cos(2 * math.pi * x))
    return 20 + math.e - 20 * math.exp(-0.2 * bowl) - math.exp(ripples)


def training(trial):
    """A conditional space, as for a learning algorithm."""
    rate = math.log10(trial.suggest_float("rate", 1e-5, 1, log=True))
    loss = abs(math.log2(trial.suggest_int("width", 8, 512, log=True)) - 7) / 4
    if trial.suggest_categorical("method", ["plain", "momentum", "adaptive"]) == "momentum":
        return loss + (rate + 2) ** 2 / 3 + 4 * (trial.suggest_float("momentum", 0, 1) - 0.85) ** 2
    return loss + (rate + 3) ** 2 / 3 + 0.3


def sparse(trial):
    return np.sum((box(trial, 25, 0, 1)[::5] - 0.2) ** 2)


NOISES = {branin: 1.0, rosenbrock: 0.3, ackley: 1.0, training: 0.2, sparse: 0.1}


def study_of(function, sampler, trials, seed):
    rng, study = np.random.default_rng(seed), optuna.create_study(sampler=sampler)
    study.optimize(lambda trial: function(trial) + rng.normal(0, NOISES[function]), trials)
    return study


def true_values(function, trials, seed):
    tpe = study_of(function, optuna.samplers.TPESampler(seed=seed), trials, seed)
    ours = study_of(function, sampler := tuner.Sampler(seed), trials // 2, seed)
    settings = tpe.best_params, ours.best_params, sampler.best_params(ours)
    return [function(optuna.trial.FixedTrial(params)) for params in settings]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200, help="TPE's")
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    warnings.simplefilter("ignore")
    print("| Function | TPE | Ours, best trial | Ours, `sampler.best_params` |")
    for function in NOISES:
        rows = np.array([true_values(function, options.trials, it) for it in range(options.seeds)])
        errors = rows.std(axis=0, ddof=1) / math.sqrt(len(rows))
        cells = (
            f"{mean:.2f} ± {error:.2f}" for mean, error in zip(rows.mean(0), errors, strict=True)
        )
        print(f"| {function.__name__} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
