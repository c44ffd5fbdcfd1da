"""Optuna's own samplers, which `[refine] sampler` can put in place of ours.

They take a value as exact, so their trials are the plain means of several runs.
"""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import optuna
from optuna.trial import TrialState, create_trial

from tuner.core.errors import TunerError
from tuner.core.words import first_few
from tuner.search.coding import Coding, Floats, Setting
from tuner.search.distributions import distribution_of
from tuner.search.settings import BATCH

TRIES = 1000  # for a setting that is not excluded


@dataclass
class SettingRuns:
    """The runs of one setting, with no model behind them."""

    setting: Setting
    point: Floats | None  # None if it lies outside the space
    runs: int = 0
    total: float = 0.0

    def add(self, loss: float) -> None:
        self.runs += 1
        self.total += loss

    @property
    def loss(self) -> float | None:
        return self.total / self.runs if math.isfinite(self.total) else None


class OtherSampler:
    def __init__(self, name: str, coding: Coding, seed: int, say: Callable[[str], None]) -> None:
        samplers: dict[str, Callable[[], optuna.samplers.BaseSampler]] = {
            "tpe": lambda: optuna.samplers.TPESampler(
                seed=seed, multivariate=True, group=True, constant_liar=True
            ),
            "cmaes": lambda: optuna.samplers.CmaEsSampler(
                seed=seed, popsize=BATCH, warn_independent_sampling=False
            ),
            "random": lambda: optuna.samplers.RandomSampler(seed),
        }
        with warnings.catch_warnings(action="ignore"):  # about experimental options
            self._study = create_quietly(sampler=samplers[name]())
        self._coding = coding
        self._distributions = {axis.name: distribution_of(axis) for axis in coding.axes}
        self._running: list[tuple[optuna.Trial, str, int]] = []  # with a key, and its runs by then
        self._known: set[str] = set()
        self._looked_at = 0
        if name == "cmaes" and (names := _beyond_cma_es(coding)):
            say(
                "CMA-ES takes only ranges that are always active, so it draws "
                f"{first_few(names)} at random. "
                'Remove sampler = "cmaes" to have all parameters searched.'
            )

    def ask(self, tallies: Mapping[str, SettingRuns], asked: Counter[str], runs: int) -> Setting:
        """The next setting that is not excluded. It is to get so many `runs`."""
        self._tell(tallies)
        for _ in range(TRIES):
            trial = self._study.ask()
            setting = self._coding.build(partial(self._suggest, trial))
            if not setting.heuristic.space.is_excluded(setting.params):
                self._running.append((trial, setting.key, asked[setting.key] + runs))
                self._known.add(setting.key)
                return setting
            self._study.tell(trial, state=TrialState.PRUNED)
        raise TunerError(
            f"The sampler proposed {TRIES} excluded settings in a row. "
            'Remove an exclusion, or set refine.sampler = "tuner".'
        )

    def _suggest(self, trial: optuna.Trial, position: int) -> Any:
        axis = self._coding.axes[position]
        if not (span := axis.range):
            return trial.suggest_categorical(axis.name, axis.choices)
        if span.integer:
            return trial.suggest_int(axis.name, int(span.low), int(span.high), log=span.log)
        return trial.suggest_float(axis.name, span.low, span.high, log=span.log)

    def _tell(self, tallies: Mapping[str, SettingRuns]) -> None:
        """End the trials whose runs are in, and add the settings that it did not propose."""
        running, self._running = self._running, []
        for trial, key, runs in running:
            if not (tally := tallies.get(key)) or tally.runs < runs:
                self._running.append((trial, key, runs))
            else:
                self._study.tell(
                    trial, tally.loss, TrialState.PRUNED if tally.loss is None else None
                )
        for key, tally in list(tallies.items())[self._looked_at :]:
            if key not in self._known and tally.point is not None and tally.loss is not None:
                params = self._coding.named(tally.setting)
                distributions = {name: self._distributions[name] for name in params}
                self._study.add_trial(
                    create_trial(value=tally.loss, params=params, distributions=distributions)
                )
        self._looked_at = len(tallies)


def _beyond_cma_es(coding: Coding) -> list[str]:
    conditional = {
        parameter.name
        for heuristic in coding.heuristics.values()
        for parameter in heuristic.space.parameters
        if parameter.needs
    }
    is_choice = len(coding.heuristics) > 1
    return [it.name for it in coding.axes if is_choice or not it.range or it.name in conditional]


def create_quietly(**options: Any) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        return optuna.create_study(**options)
    finally:
        optuna.logging.set_verbosity(verbosity)
