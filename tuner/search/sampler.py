"""`tuner.Sampler`: the search of `refine`, as a sampler for any Optuna study."""

import copy
import math
import threading
from collections.abc import Hashable
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState

from tuner.search.coding import Coding, Floats
from tuner.search.coordinates import CoordinateOptimizer, has_defaults
from tuner.search.distributions import InferredSpace
from tuner.search.model.law import AT_LEAST, EXACT, NEVER
from tuner.search.model.response import ValueResponse
from tuner.search.optimizer import Optimizer
from tuner.search.settings import KERNEL_AXES, KERNEL_AXES_WITH_DEFAULTS, MOST_KERNEL_AXES
from tuner.search.thompson import ThompsonOptimizer

PROBES = 200  # settings that show how many axes can be active at once
TRIALS_FOR_A_LARGER_BATCH = 25  # a short study is worth a fit for every trial


def optimizer_for(coding: Coding, seed: int, kernel_axes: int) -> Optimizer:
    """Axes that are never active together, as those of rival heuristics, leave a space small."""
    is_small = len(coding.axes) <= kernel_axes
    if kernel_axes < len(coding.axes) <= MOST_KERNEL_AXES:
        points = coding.sample(np.random.default_rng(0), PROBES)
        is_small = (~np.isnan(points)).sum(axis=1).max() <= kernel_axes
    return (ThompsonOptimizer if is_small else CoordinateOptimizer)(coding, seed)


class Sampler(optuna.samplers.BaseSampler):
    """A sampler for noisy objectives, in which a trial is one run.

    Two user attributes of a trial tell it more: `instance` names the problem that the run was
    made on, and a true `censored` says that it was cut off, so that its real value is worse than
    the one told. It keeps away from settings whose trials fail or are pruned.
    """

    def __init__(self, seed: int | None = None) -> None:
        self._rng = np.random.default_rng(seed)
        self._seed = int(self._rng.integers(2**32))
        self._space = InferredSpace()
        self._optimizer: Optimizer | None = None
        self._unread: list[int] = []  # trials that were unfinished at the last look
        self._looked_at = 0
        self._instances: dict[Hashable, int] = {}
        self._proposals: list[Floats] = []
        self._params: dict[int, dict[str, Any]] = {}  # of the running trials, by number
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_lock": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def best_params(self, study: optuna.Study) -> dict[str, Any]:
        """The setting with the best expected value. `study.best_params` is only the luckiest."""
        with self._lock:
            self.learn(study)
            if not (self._optimizer and len(self._optimizer.leaders)):
                raise ValueError("No trial has finished with a value yet.")
            optimizer = copy.deepcopy(self._optimizer)  # the study may go on
            optimizer.conclude()
            return self._space.params(optimizer.leaders[0])

    def learn(self, study: optuna.Study) -> None:
        """Fit the model to the study's finished trials."""
        self._raise_error_if_multi_objective(study)
        trials = study.get_trials(deepcopy=False)
        new = [trials[it] for it in [*self._unread, *range(self._looked_at, len(trials))]]
        self._unread = [it.number for it in new if not it.state.is_finished()]
        self._looked_at = len(trials)
        finished = [it for it in new if it.state.is_finished()]
        if self._space.extend(finished):
            # The number of trials keeps a reopened study from drawing its first points again.
            seed = self._seed + len(trials)
            # A study has no defaults, and too few trials for the additive model to pay.
            self._optimizer = optimizer_for(self._space.coding, seed, MOST_KERNEL_AXES)
            self._optimizer.start(ValueResponse())
            finished = [it for it in trials if it.state.is_finished()]
        if optimizer := self._optimizer:
            sign = -1 if study.direction == StudyDirection.MAXIMIZE else 1
            for trial in finished:
                if (point := self._point_of(trial)) is not None:
                    optimizer.observe(point, self._instance_of(trial), *_run_of(trial, sign))
            optimizer.update()

    def _point_of(self, trial: FrozenTrial) -> Floats | None:
        return self._space.point(trial)

    def _instance_of(self, trial: FrozenTrial) -> int:
        name = repr(trial.user_attrs.get("instance"))
        return self._instances.setdefault(name, len(self._instances))

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}  # the space may be conditional, so each parameter is asked for in its turn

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
        with self._lock:
            if trial.number not in self._params:
                self._params[trial.number] = self._next_params(study)
            proposed = self._params[trial.number]
            if param_name in proposed and self._space.fits(
                param_distribution, proposed[param_name]
            ):
                return proposed[param_name]
            seed = (int(self._rng.integers(2**32)) + trial.number) % 2**32
        anywhere = optuna.samplers.RandomSampler(seed)
        return anywhere.sample_independent(study, trial, param_name, param_distribution)

    def _next_params(self, study: optuna.Study) -> dict[str, Any]:
        if not self._proposals:
            self.learn(study)
            if not (optimizer := self._optimizer):
                return {}
            count = min(1 + self._looked_at // TRIALS_FOR_A_LARGER_BATCH, optimizer.batch_size)
            self._proposals = list(optimizer.propose(count))
        return self._space.params(self._proposals.pop(0))

    def after_trial(
        self, study: optuna.Study, trial: FrozenTrial, state: TrialState, values: Any
    ) -> None:
        self._params.pop(trial.number, None)


def _run_of(trial: FrozenTrial, sign: int) -> tuple[float, int, float]:
    """A trial's loss, its kind, and the limit at which it would have been stopped."""
    attributes = trial.user_attrs
    limit = attributes.get("limit", math.inf)
    if trial.state != TrialState.COMPLETE or trial.value is None or math.isinf(trial.value):
        return attributes.get("spent", 0.0), NEVER, limit
    return sign * trial.value, AT_LEAST if attributes.get("censored") else EXACT, limit


class SpecSampler(Sampler):
    """The sampler of a spec, whose space is known beforehand.

    Its trials carry their whole point as one attribute. Suggesting 80 parameters one by one would
    take Optuna 2 ms, as long as all the rest of the search takes for a run.
    """

    def __init__(self, coding: Coding, seed: int) -> None:
        super().__init__(seed)
        most = KERNEL_AXES_WITH_DEFAULTS if has_defaults(coding) else KERNEL_AXES
        self.optimizer = self._optimizer = optimizer_for(coding, seed, most)

    def tell(
        self, study: optuna.Study, point: Floats, problem: int, loss: float, kind: int, limit: float
    ) -> None:
        """Add a run to the study."""
        trial = study.ask()
        trial.set_user_attr("point", point.tobytes())
        trial.set_user_attr("instance", problem)
        if limit < math.inf:
            trial.set_user_attr("limit", limit)
        if kind == NEVER:
            trial.set_user_attr("spent", loss)
            study.tell(trial, state=TrialState.FAIL)
        else:
            trial.set_user_attr("censored", kind == AT_LEAST)
            study.tell(trial, loss)

    def _point_of(self, trial: FrozenTrial) -> Floats:
        return np.frombuffer(trial.user_attrs["point"])

    def _instance_of(self, trial: FrozenTrial) -> int:
        return int(trial.user_attrs["instance"])
