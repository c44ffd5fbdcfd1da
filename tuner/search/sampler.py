"""Optuna's side of a refinement: our sampler, the alternatives, and asking for a setting."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial, TrialState

from tuner.core.errors import TunerError
from tuner.search.coding import Axis, Coding, Floats, Setting
from tuner.search.guide import Guide
from tuner.study.model import Sampler

TRIES = 1000  # for a setting that is not excluded


class NoiseAwareSampler(optuna.samplers.BaseSampler):
    """Hands out a guide's proposals, which are drawn `batch_size` at a time.

    The value of a trial is a single number, which says nothing of its noise or of runs that were
    cut off. So the guide learns from the runs themselves, and `tell` only ends a batch.
    """

    def __init__(self, guide: Guide) -> None:
        self._guide = guide
        self._positions = {axis.name: position for position, axis in enumerate(guide.coding.axes)}
        self._waiting: list[Floats] = []
        self._points: dict[int, Floats] = {}  # of the running trials, by number

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}  # the space is conditional, so each parameter is asked for in its turn

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if trial.number not in self._points:
            self._waiting = self._waiting or list(self._guide.propose())
            self._points[trial.number] = self._waiting.pop(0)
        position = self._positions[param_name]
        return self._guide.coding.axes[position].value(float(self._points[trial.number][position]))

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        self._points.pop(trial.number, None)
        self._waiting.clear()


def new_study(name: Sampler, guide: Guide, seed: int) -> optuna.Study:
    samplers: dict[Sampler, Callable[[], optuna.samplers.BaseSampler]] = {
        "tuner": lambda: NoiseAwareSampler(guide),
        "tpe": lambda: optuna.samplers.TPESampler(
            seed=seed, multivariate=True, group=True, constant_liar=True
        ),
        "cmaes": lambda: optuna.samplers.CmaEsSampler(
            seed=seed, popsize=guide.batch_size, warn_independent_sampling=False
        ),
        "random": lambda: optuna.samplers.RandomSampler(seed),
    }
    with warnings.catch_warnings(action="ignore"):  # about experimental options
        return create_quietly(sampler=samplers[name]())


def create_quietly(**options: Any) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(**options)
    finally:
        optuna.logging.set_verbosity(verbosity)


def distribution_of(axis: Axis) -> BaseDistribution:
    if not (interval := axis.range):
        return CategoricalDistribution(axis.choices)
    if interval.integer:
        return IntDistribution(int(interval.low), int(interval.high), interval.log)
    return FloatDistribution(interval.low, interval.high, interval.log)


def ask(study: optuna.Study, coding: Coding) -> tuple[optuna.Trial, Setting]:
    """The next trial whose setting is not excluded."""
    for _ in range(TRIES):
        trial = study.ask()
        setting = coding.build(partial(_suggest, trial, coding))
        if not setting.heuristic.space.is_excluded(setting.params):
            return trial, setting
        study.tell(trial, state=TrialState.PRUNED)
    raise TunerError(
        f"The sampler proposed {TRIES} excluded settings in a row. "
        'Remove an exclusion, or set refine.sampler = "tuner".'
    )


def _suggest(trial: optuna.Trial, coding: Coding, position: int) -> Any:
    axis = coding.axes[position]
    if not (interval := axis.range):
        return trial.suggest_categorical(axis.name, axis.choices)
    if interval.integer:
        return trial.suggest_int(axis.name, int(interval.low), int(interval.high), log=interval.log)
    return trial.suggest_float(axis.name, interval.low, interval.high, log=interval.log)
