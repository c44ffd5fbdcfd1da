"""After the search: a race of finalists, then fresh runs of the winner and what it must beat."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tuner.analysis.ranking import Ranking
from tuner.core.outcome import Outcome
from tuner.search.budget import with_grace
from tuner.search.coding import Setting
from tuner.search.exploration import Exploration
from tuner.search.ledger import Batch, Done, Ledger, Phase, Slot, sample_of

FINALISTS = 4
OVERRULING = 0.01  # the significance at which the final's own runs overrule the model


def repeat(
    ledger: Ledger,
    phase: Phase,
    settings: Sequence[Setting],
    problems: Sequence[int],
    repetitions: int,
    share: float,
    hard_share: float,
) -> Done:
    """Whole runs of each setting on each problem, all with the same repetitions.

    It stops early once `share` of the budget is used, and never risks passing `hard_share`.
    """
    budget, first = ledger.budget, ledger.next_repetition
    cells = [
        Slot(trial, problem, first, 1) for trial in range(len(settings)) for problem in problems
    ]
    limits, made = ledger.limits(cells), 0
    slots: list[Slot] = []
    outcomes: list[Sequence[Outcome]] = []
    while made < repetitions and (made < 2 or budget.share_used < share):
        step = repetitions - made
        if min(budget.total.evaluations, budget.total.seconds) < math.inf:
            step = min(step, 1 + made // 4)  # the cost is not known in advance
        step = max(budget.affordable(limits * step, hard_share) // len(cells), 1)
        wave = [cell._replace(first=first + made, runs=step) for cell in cells]
        # Half a wave is of no use: the runs that fitted in are the quick ones, and would flatter.
        if not (fresh := _whole_wave(ledger, Batch(phase, settings, wave), hard_share)):
            break
        slots += wave
        outcomes += fresh
        made += step
    return Done(Batch(phase, settings, slots), outcomes)


def _whole_wave(ledger: Ledger, wave: Batch, share: float) -> list[Sequence[Outcome]] | None:
    """The outcomes of every slot, run in as many parts as the budget needs to stay safe."""
    outcomes: list[Sequence[Outcome]] = []
    while rest := wave.slots[len(outcomes) :]:
        done = ledger.run(
            ledger.trimmed(wave._replace(slots=rest), share), ledger.budget.deadline(share)
        )
        if not done.outcomes or done.batch.slots != rest[: len(done.outcomes)]:
            return None
        outcomes += done.outcomes
    return outcomes


def choose(search: Exploration, grid_best: Setting | None, runs: int, share: float) -> Setting:
    """The model's favourite among a few finalists, unless whole runs show another to be better."""
    guide, coding, ledger = search.guide, search.coding, search.ledger
    candidates = [coding.setting(point) for point in guide.finalists()]
    if grid_best and coding.encode(grid_best) is not None:
        candidates.insert(2, grid_best)
    finalists = list({setting.key: setting for setting in candidates}.values())[:FINALISTS]
    points = np.array([coding.encode(setting) for setting in finalists])
    if not (each := runs // len(finalists)) or len(finalists) == 1:
        return finalists[0]
    problems = search.problems[:each]
    done = repeat(
        ledger, "final", finalists, problems, each // len(problems), share, with_grace(share)
    )
    if not done.batch.slots:
        return finalists[0]
    search.learn(done)
    favourite = int(guide.cautious_loss(points).argmin())
    sample = sample_of(ledger.study, done)[0]
    ranking = Ranking(
        replace(sample, settings=replace(sample.settings, significance=OVERRULING)), search.measure
    )
    if (rival := ranking.winner) is None:
        return finalists[favourite]
    # A favourite with too few successes loses only if it had enough runs to earn them.
    is_judged = (
        ranking.eligible[favourite] or not search.measure.per_cell or sample.runs.min() >= 10
    )
    # One that is usually ahead has lost for its rare bad runs, which a short final does not show.
    usual = guide.model.law(points).location
    is_surprise = usual[rival] > usual[favourite] or not ranking.eligible[favourite]
    if is_judged and is_surprise and ranking.beats(rival, favourite):
        return finalists[rival]
    return finalists[favourite]
