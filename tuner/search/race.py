"""`grid --race`: the grid, but a configuration that is clearly out gets no further runs."""

import math
from collections.abc import Iterator, Sequence

from tuner.analysis.measures import ranking_measure
from tuner.analysis.ranking import Ranking
from tuner.analysis.sample import Sample
from tuner.core.outcome import Outcome
from tuner.execution.progress import progress_bar
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.search.dropping import reasons_to_drop
from tuner.search.ledger import needs_details
from tuner.study.model import Study

FIRST_LOOK = 5
GROWTH = 1.25


def looks(runs: int) -> Iterator[int]:
    """The numbers of runs after which configurations are compared."""
    look = FIRST_LOOK
    while look < 0.9 * runs:
        yield look
        look = math.ceil(look * GROWTH)


def race(study: Study, runner: Runner) -> None:
    """Each look sees the first repetitions only, so that a race resumes to the same result."""
    cells, problems = study.cells(), [problem.info for problem in study.problems]
    size = len(cells) // len(problems)
    alive = list(range(size))
    outcomes: dict[int, list[Outcome]] = {position: [] for position in range(len(cells))}
    dropped, made = [], 0

    def positions(configurations: Sequence[int]) -> list[int]:
        return [start + it for start in range(0, len(cells), size) for it in configurations]

    with progress_bar("Racing", len(cells) * study.runs) as advance:
        for look in looks(study.runs):
            requests = [Request(cells[it], range(made, look)) for it in positions(alive)]
            fresh = runner.run(requests, needs_details(study), advance)
            for position, runs in zip(positions(alive), fresh, strict=True):
                outcomes[position] += runs
            table = {divmod(at, len(alive)): outcomes[it] for at, it in enumerate(positions(alive))}
            sample = Sample.from_outcomes(problems, table, study.report)
            reasons = reasons_to_drop(Ranking(sample, ranking_measure(sample)), study.runs)
            out = {alive[index]: reason for index, reason in reasons.items()}
            dropped += [{"configuration": it, "runs": look, "reason": out[it]} for it in out]
            for position in positions(list(out)):
                del outcomes[position]
                advance(study.runs - look)
            alive, made = [it for it in alive if it not in out], look
        rest = range(made, study.runs)
        runner.complete([Request(cells[it], rest) for it in positions(alive)], advance)
    runner.store.set_note("race", {"dropped": dropped})
