"""`grid`: every cell of the study, q times."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

from tuner.core.errors import TunerError
from tuner.core.words import counted
from tuner.execution.progress import progress_bar, say
from tuner.execution.request import Request
from tuner.execution.runner import Runner
from tuner.execution.state import checked_for_state
from tuner.execution.store import Store
from tuner.study.model import Cell, Study


class Shard(NamedTuple):
    """Part `number` of `total`, counting from 1."""

    number: int
    total: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise TunerError(
                f"The shard is '{text}', but must be I/N with I from 1 to N, like 2/8."
            )
        return cls(int(match[1]), int(match[2]))

    def of(self, cell: Cell, runs: int) -> range:
        """The cell's repetitions in this shard, which stay in it when the study grows."""
        return range((cell.seed(0) + self.number) % self.total, runs, self.total)


class Tally(NamedTuple):
    """How a store stands to some requests. Outdated runs must be made anew, like missing ones."""

    stored: int
    missing: int
    outdated: int
    changes: Counter[tuple[str, ...]]  # outdated runs, by what has changed

    def reasons(self) -> list[str]:
        return [
            f"{counted(runs, 'run')} outdated: {' and '.join(changed)} "
            f"{'has' if len(changed) == 1 else 'have'} changed."
            for changed, runs in self.changes.most_common(10)
        ]


def requests_of(study: Study, shard: Shard | None = None) -> list[Request]:
    cells = study.cells()
    return [
        Request(cell, shard.of(cell, study.runs) if shard else range(study.runs)) for cell in cells
    ]


def tally(store: Store | None, requests: Sequence[Request]) -> Tally:
    stored = lacking = 0
    changes: Counter[tuple[str, ...]] = Counter()
    for request in {request.cell.key: request for request in requests}.values():
        gap = len(store.missing(request) if store else request.repetitions)
        stored += len(request.repetitions) - gap
        lacking += gap
        if (
            store
            and gap
            and gap == len(request.repetitions)
            and (old := store.outdated(request.cell))
        ):
            changes[old.changed] += min(old.runs, gap)
    return Tally(stored, lacking - changes.total(), changes.total(), changes)


def grid(
    study: Study,
    runner: Runner,
    requests: Sequence[Request],
    race: bool = False,
) -> None:
    """Run what is missing of the requests. With `race`, only while a cell may still win."""
    whole = [Request(request.cell, range(study.runs)) for request in requests]
    runner.store.set_note("race", None)
    for request in requests:  # which finds their files, before workers are sent them
        runner.store.register(request.cell)
    before = tally(runner.store, requests)
    to_run = before.missing + before.outdated
    runner.store.show("grid", study, whole, study.runs, runner.workers if to_run else None)
    for reason in before.reasons():
        say(reason)
    if not to_run:
        say(f"Nothing to run: all {before.stored:,} runs are stored.")
        return
    with checked_for_state(study, runner, requests):
        if race:
            from tuner.search.race import race as run_race

            run_race(study, runner, [request.cell for request in requests])
        else:
            say(f"{counted(to_run, 'run')} to make, {before.stored:,} stored.")
            with progress_bar("Running", sum(len(r.repetitions) for r in requests)) as advance:
                runner.complete(requests, advance)
    runner.refuse_if_all_crashed()
