"""`tuner.Sampler` in a plain Optuna study."""

import math
import pickle
import random

import optuna
import pytest

import tuner

optuna.logging.set_verbosity(optuna.logging.ERROR)


def best_of(objective, trials=60, **options):
    study = optuna.create_study(sampler=tuner.Sampler(seed=0), **options)
    study.optimize(objective, n_trials=trials, catch=ArithmeticError)
    return study.sampler.best_params(study), study


def noise(trial, sd):
    return random.Random(trial.number).gauss(0, sd)


def test_maximises_over_every_kind_of_parameter():
    def objective(trial):
        rate = trial.suggest_float("rate", 1e-4, 1, log=True)
        size = trial.suggest_int("size", 2, 40, step=2)
        kind = trial.suggest_categorical("kind", [None, "a", 3])
        trial.suggest_int("fixed", 1, 1)
        return -((math.log10(rate) + 3) ** 2) - abs(size - 30) / 10 - (kind is not None)

    best, _ = best_of(objective, direction="maximize")
    assert best["rate"] == pytest.approx(1e-3, rel=0.6)
    assert best["size"] in (28, 30, 32)
    assert best["kind"] is None


def test_follows_conditions_and_ranges_that_depend_on_others():
    def objective(trial):
        if trial.suggest_categorical("way", ["flat", "deep"]) == "flat":
            return 0.5 + trial.suggest_float("a", 0, 1) + noise(trial, 0.02)
        most = trial.suggest_int("most", 1, 9)
        return abs(trial.suggest_float("b", 0, most) - 0.7) / 3 + noise(trial, 0.02)

    best, _ = best_of(objective)
    assert (best["way"], "a" in best) == ("deep", False)
    assert best["b"] == pytest.approx(0.7, abs=0.3)


def test_tells_instances_apart():
    def objective(trial):
        trial.set_user_attr("instance", instance := random.Random(-trial.number).choice("abcd"))
        return 100 * ord(instance) + (trial.suggest_float("x", 0, 1) - 0.3) ** 2

    assert best_of(objective)[0]["x"] == pytest.approx(0.3, abs=0.1)


def test_a_censored_value_is_only_a_bound():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        limit = 0.9 if x > 0.6 else 9  # so that the worst settings report the least
        trial.set_user_attr("censored", 1 + x > limit)
        return min(1 + x + noise(trial, 0.05), limit)

    assert best_of(objective)[0]["x"] < 0.3


def test_keeps_away_from_failures_and_survives_pickling():
    def objective(trial):
        x = trial.suggest_float("x", 0, 1)
        return x / (x > 0.4) + noise(trial, 0.01)

    best, study = best_of(objective)
    assert 0.4 < best["x"] < 0.6
    pickle.loads(pickle.dumps(study)).optimize(objective, 2, catch=ArithmeticError)


def test_refine_learns_only_from_what_its_study_is_told(spec_of, refine, monkeypatch):
    spec = spec_of("slope", {"x": {"range": [0, 1]}}, refine={"runs": 80})
    tell = optuna.Study.tell
    monkeypatch.setattr(
        optuna.Study, "tell", lambda study, trial, value: tell(study, trial, -value)
    )
    assert refine(spec).as_json()["refine"]["course"][-1]["params"]["x"] > 0.9


def test_cma_es_says_what_it_cannot_search(spec_of, tmp_path, capfd):
    params = {"x": {"range": [0, 1]}, "op": ["a", "b"], "w": {"range": [0, 1], "when": {"op": "b"}}}
    spec = spec_of("hunt", params, stop={"evaluations": 5000})
    tuner.refine(
        spec | {"refine": {"runs": 60, "sampler": "cmaes"}}, store=tmp_path / "a.db", jobs=1
    )
    assert "draws op, w at random" in capfd.readouterr().err
