"""From the runs of a refinement's last phases to its result."""

from dataclasses import replace
from typing import Any

import numpy as np

from tuner.core.errors import TunerError
from tuner.search import ablation
from tuner.search.blocks import Blocks
from tuner.search.coding import Setting
from tuner.search.confirmation import Confirmation
from tuner.search.importance import importance
from tuner.search.phases import Phases
from tuner.search.result import Alternative, Comparison, ConfirmedSetting, On, Rival, Role
from tuner.search.searching import Search
from tuner.search.settings import ALTERNATIVES, AS_GOOD, DISTINCT

_RIVALS: dict[Role, Rival] = {"defaults": "defaults", "grid's best": "grid", "start": "start"}
_STANDINGS = {"better": "worse", "worse": "better", "unclear": "close"}


class Conclusion:
    """The search's best is recommended, unless a setting that was known before it does better."""

    def __init__(self, phases: Phases) -> None:
        self._phases, self._search = phases, phases.search
        best, *others = phases.training.settings
        if not (sample := phases.training.sample()):
            raise TunerError(
                "The budget is too small: it ran out before the best setting could be confirmed. "
                "Raise it in [refine]; the runs so far are kept."
            )
        first = Confirmation(sample, self._search.measure, "training", phases.training.unfinished)
        better = [at for at in first.order if at and first.is_displaced_by(at)]
        self.recommended = others[better[0] - 1] if better else best
        self._roles: dict[Role, Setting] = {"recommended": self.recommended, **phases.rivals(best)}
        if better:
            self._roles["search's best"] = best
        self._owners: dict[str, Role] = {}  # the first role of each setting
        for role, setting in self._roles.items():
            self._owners.setdefault(setting.key, role)
        settings = [self._roles[role] for role in self._owners.values()]
        self.training, self.held_out = (
            replace(it, settings=settings) for it in (phases.training, phases.held_out)
        )

    def findings(self) -> dict[str, Any]:
        """The fields of a `Refinement` that follow from the last phases."""
        (heuristic, params), search = self.recommended, self._search
        confirmed, on_training = self._judged(self.training, "training")
        held_out, on_held_out = self._judged(self.held_out, "held_out")
        owners = {role: self._owners[it.key] for role, it in self._roles.items()}
        has_defaults = len(heuristic.space.without_default) < len(heuristic.space.names)
        return {
            "score_is": confirmed[0].score_is,
            "confirmed": confirmed,
            "held_out": held_out,
            "same_as": {role: owner for role, owner in owners.items() if role != owner},
            "comparisons": on_training + on_held_out,
            "changed": heuristic.space.changed(params) if has_defaults else None,
            **self._ablation(confirmed),
            "alternatives": alternatives(search, self.recommended, confirmed[0]),
            "parameters": importance(search.optimizer, self.recommended),
            "command": command_of(self.recommended),
            "switches": heuristic.switches(params),
        }

    def _judged(self, blocks: Blocks, on: On) -> tuple[list[ConfirmedSetting], list[Comparison]]:
        if not (sample := blocks.sample()):
            return [], []
        confirmation = Confirmation(sample, self._search.measure, on, blocks.unfinished)
        entries = []
        for index, role in enumerate(self._owners.values()):
            setting = self._roles[role]
            in_space = self._search.coding.encode(setting) is not None
            entry = confirmation.entry(index, role, setting, in_space)
            standing = _STANDINGS[confirmation.verdict(index)[0]] if index else None
            entries.append(entry.model_copy(update={"standing": standing}))
        keys = list(self._owners)
        return entries, [
            confirmation.comparison(name, keys.index(self._roles[role].key))
            for role, name in _RIVALS.items()
            if role in self._roles
        ]

    def _ablation(self, confirmed: list[ConfirmedSetting]) -> dict[str, Any]:
        phases, recommended = self._phases, self.recommended
        if not (baseline := phases.baseline(recommended)):
            return {}
        path = [baseline, recommended] if "search's best" in self._roles else phases.path
        if len(path) > 2 and (sample := phases.steps.sample()):
            scores = ablation.scores_of(self._search, phases.steps.settings, sample)
            runs = len(phases.steps.complete)
        else:
            pairs = zip(self._owners, confirmed, strict=True)
            scores = {key: (it.score, it.se) for key, it in pairs if it.score is not None}
            runs = confirmed[0].runs
        return {
            "ablation": ablation.steps(path, scores),
            "ablation_start": scores.get(baseline.key, [None])[0],
            "ablation_from": "defaults"
            if recommended.heuristic.space.default_setting is not None
            else "start",
            "ablation_runs": runs,
        }


def alternatives(search: Search, best: Setting, confirmed: ConfirmedSetting) -> list[Alternative]:
    """Settings that the model cannot tell from the best, each far from it and from the others."""
    optimizer, objective = search.optimizer, search.objective
    if (point := search.coding.encode(best)) is None or not objective:
        return []
    candidates = optimizer.finalists()
    candidates = candidates[optimizer.belief_in_lead(point, candidates) <= 1 - AS_GOOD]
    chosen, is_choice = [point], np.array(optimizer.categories) > 0
    for candidate in (
        candidates[np.argsort(optimizer.model.loss(candidates))] if len(candidates) else ()
    ):
        gaps = np.nan_to_num(np.abs(np.array(chosen) - candidate))
        if (gaps > np.where(is_choice, 0, DISTINCT)).any(axis=1).all():
            chosen.append(candidate)
    points = np.array(chosen[: 1 + ALTERNATIVES])
    own, *expected = (objective.as_score(it) for it in optimizer.model.loss(points).tolist())
    found = []
    for (heuristic, params), theirs in zip(
        map(search.coding.setting, points[1:]), expected, strict=True
    ):
        score = None
        if (
            own is not None
            and theirs is not None
            and confirmed.score is not None
            and confirmed.score_is != "rank"
        ):
            is_amount = min(own, theirs, confirmed.score) > 0
            score = confirmed.score * theirs / own if is_amount else confirmed.score + theirs - own
        found.append(Alternative(heuristic=heuristic.label, params=dict(params), score=score))
    return found


def command_of(setting: Setting) -> list[str] | None:
    """The words of a `command`, in which what differs from run to run is still a placeholder."""
    heuristic, params = setting
    if not (command := heuristic.command):
        return None
    open_ones = {it: f"{{{it}}}" for it in command.placeholders if it not in heuristic.space.names}
    return command.line({**open_ones, **params})
