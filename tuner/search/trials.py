"""A stored refinement as an Optuna study, for Optuna's plots and for optuna-dashboard."""

import optuna
from optuna.distributions import json_to_distribution
from optuna.trial import TrialState, create_trial

from tuner.search.other_samplers import create_quietly
from tuner.search.result import Refinement


def optuna_study(result: Refinement, storage: str | None = None) -> optuna.Study:
    """The search's trials, in memory or in the Optuna storage at a URL.

    A trial's value is the plain mean of its few runs, so `best_trial` is merely the luckiest.
    The recommendation is in the study's `user_attrs`.
    """
    sign = result.sign
    direction = "minimize" if sign > 0 else "maximize"
    study = create_quietly(study_name=result.title, storage=storage, direction=direction)
    distributions = {name: json_to_distribution(it) for name, it in result.distributions.items()}
    study.add_trials(
        create_trial(
            state=TrialState.FAIL if trial["loss"] is None else TrialState.COMPLETE,
            value=None if trial["loss"] is None else sign * trial["loss"],
            params=trial["params"],
            distributions={name: distributions[name] for name in trial["params"]},
            user_attrs={"runs": trial["runs"]},
        )
        for trial in result.trials
    )
    study.set_user_attr("rank_by", result.rank_by)
    study.set_user_attr(
        "recommended", result.confirmed[0].model_dump() if result.confirmed else None
    )
    return study
