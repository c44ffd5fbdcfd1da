"""The one path of every search: requests, missing runs, workers, outcomes, store."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tuner.core.compiled import on_compile
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.words import counted
from tuner.execution import first_runs
from tuner.execution.dispatch import Finished, RunQueue
from tuner.execution.jobs import Job, RunOrder, Workload, job_of, runs_of
from tuner.execution.old_noise import mark_old_noise
from tuner.execution.pool import LocalPool, Pool
from tuner.execution.progress import Advance, announcer_of_compiling, say
from tuner.execution.readings import Onlooker
from tuner.execution.records import Record, unpack
from tuner.execution.request import Request
from tuner.execution.store import Store
from tuner.study.model import Cell, Study

MAX_JOBS = 4096


@dataclass(frozen=True)
class Options:
    """How to run. Nothing here changes the result of a run."""

    jobs: int | None = None  # None: all cores
    scheduler: str | None = None
    retry: bool = False  # run crashed runs again
    keep_going: bool = False  # even if the first runs all crash

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= MAX_JOBS:
            raise TunerError(
                f"The number of jobs is {self.jobs}, but must be between 1 and {MAX_JOBS}. "
                "Leave it out to use all cores."
            )


@dataclass
class _Gap:
    """The repetitions that a request lacks."""

    cell: Cell
    job: Job
    repetitions: Sequence[int]


class Runner:
    def __init__(self, study: Study, store: Store, options: Options) -> None:
        self.store = store
        self.tolerate_crashes = options.keep_going
        self.crashed = False  # whether any outcome that was returned was a crash
        self._study, self._options = study, options
        self._workload = Workload.of(study)
        self._queue: RunQueue | None = None
        self._announce_compiling = announcer_of_compiling()
        self._works = store.has_working_run()
        self._awaited: dict[tuple[int, int], Cell] = {}  # first runs, by cell id and repetition
        self._first_crashes: list[tuple[Cell, str]] = []
        self._tickets: dict[tuple[int, int | None, int], list[Any]] = {}  # of started runs
        self._ready: list[tuple[Any, Outcome]] = []
        self._onlooker = Onlooker(study, store, is_local=not options.scheduler)

    @classmethod
    @contextmanager
    def open(cls, study: Study, path: Path, options: Options) -> Iterator["Runner"]:
        with Store.writing(path) as store:
            store.begin(study)
            mark_old_noise(study, store)
            # Where nothing has ever worked, the cause may have lain outside the study.
            retry = options.retry or not (options.keep_going or store.has_working_run())
            if retry and (crashes := store.forget_crashes()):
                say(f"Trying {counted(crashes, 'crashed run')} again.")
            store.commit()
            runner = cls(study, store, options)
            try:
                with on_compile(runner._announce_compiling):
                    yield runner
            except KeyboardInterrupt:
                say(
                    "Interrupted. Finished runs are kept, and running the study again continues it."
                )
                raise
            finally:
                with closing(runner._onlooker):
                    runner.abandon()

    @property
    def workers(self) -> int:
        """How many runs can be under way at once. On a cluster this may change, and be 0."""
        return self._started().pool.workers()

    @property
    def free_workers(self) -> int:
        return self._started().free_workers

    def run(
        self, requests: Sequence[Request], details: bool = False, advance: Advance | None = None
    ) -> list[list[Outcome]]:
        """The outcomes of each request, by repetition. Fresh ones, too, are read from the store."""
        self.complete(requests, advance)
        outcomes = [list(self.store.outcomes(request, details).values()) for request in requests]
        self.crashed |= any(outcome.status == "crashed" for each in outcomes for outcome in each)
        return outcomes

    def complete(self, requests: Sequence[Request], advance: Advance | None = None) -> None:
        """Make and store the missing runs. `advance` is told of all runs, stored ones included."""
        advance = advance or (lambda _: None)
        advance(sum(len(request.repetitions) for request in requests) - self.submit(requests))
        while self._queue and self._queue.is_busy:
            advance(len(self.collect()))

    def submit(self, requests: Sequence[Request]) -> int:
        """Queue the missing runs, none of which may be under way. Returns their number."""
        gaps = self._gaps(requests)
        if count := sum(len(gap.repetitions) for gap in gaps):
            self._started().add(self._in_order(gaps), count)
        return count

    def collect(self) -> Finished:
        """Store and return the submitted runs that have ended. It waits as `finished` does."""
        self._store(finished := self._started().collect(math.inf))
        if self._awaited:
            self._judge_first_runs(finished)
        return finished

    def start(self, cell: Cell, repetition: int, cutoff: int | None, ticket: Any) -> None:
        """Have one run made, without waiting for it. `finished` returns it with its `ticket`."""
        job = job_of(cell, self.store.register(cell), cutoff)
        request = Request(cell, range(repetition, repetition + 1), cutoff)
        if (place := (job.cell, cutoff, repetition)) in self._tickets:  # under another label
            self._tickets[place].append(ticket)
        elif self.store.missing(request):
            self._tickets[place] = [ticket]
            self._started().add(runs_of(cell, job, [repetition]), 1)
        else:
            self._ready.append((ticket, self.store.outcomes(request, details=True)[repetition]))

    def finished(self, deadline: float = math.inf) -> list[tuple[Any, Outcome]]:
        """The started runs that have ended since the last call, with their tickets.

        It waits for one at most a tenth of a second, and not past the `deadline`, which is on
        `time.monotonic`.
        """
        if not self._ready:
            self._deliver(self._started().collect(deadline))
        ready, self._ready = self._ready, []
        return ready

    def abandon(self) -> list[tuple[Any, Outcome]]:
        """Stop the workers. Returns what `finished` has not yet; other started runs are lost."""
        if queue := self._queue:
            self._queue = None
            self._deliver(queue.close())
        self._tickets.clear()
        ready, self._ready = self._ready, []
        return ready

    def _deliver(self, finished: Finished) -> None:
        self._store(finished)
        for (job, repetition, *_), record in finished:
            for ticket in self._tickets.pop((job.cell, job.cutoff, repetition), ()):
                self._ready.append((ticket, outcome := unpack(*record)))
                self.crashed |= outcome.status == "crashed"

    def repeat(self, cell: Cell, repetition: int) -> Outcome:
        """Make a run again without storing it, while no other is under way."""
        queue = self._started()
        queue.add(runs_of(cell, job_of(cell, self.store.register(cell)), [repetition]), 1)
        finished: list[tuple[RunOrder, Record]] = []
        while queue.is_busy:
            finished += queue.collect(math.inf)
        return unpack(*finished[0][1])

    def refuse_if_all_crashed(self) -> None:
        """For the end of a study that is too small to have been stopped early."""
        if self._first_crashes and not self._works:
            raise first_runs.all_crashed(len(self._first_crashes), *self._first_crashes[0])

    def _gaps(self, requests: Sequence[Request]) -> list[_Gap]:
        gaps = []
        claimed: dict[tuple[int, int | None], list[range]] = {}
        for request in requests:
            cell, cell_id = request.cell, self.store.register(request.cell)
            missing = self.store.missing(request)
            # Two labels can stand for the same cell.
            if earlier := claimed.setdefault((cell_id, request.cutoff), []):
                missing = [each for each in missing if not any(each in other for other in earlier)]
            earlier.append(request.repetitions)
            if missing:
                gaps.append(_Gap(cell, job_of(cell, cell_id, request.cutoff), missing))
        return gaps

    def _in_order(self, gaps: list[_Gap]) -> Iterator[RunOrder]:
        first: list[RunOrder] = []
        is_sampled = len(self._awaited) + len(self._first_crashes) >= first_runs.FIRST_RUNS
        if not (self._works or self.tolerate_crashes or is_sampled):
            for index in first_runs.spread(
                [g.cell for g in gaps], [len(g.repetitions) for g in gaps]
            ):
                gap = gaps[index]
                first += runs_of(gap.cell, gap.job, gap.repetitions[:1])
                self._awaited[gap.job.cell, gap.repetitions[0]] = gap.cell
                gap.repetitions = gap.repetitions[1:]
        yield from first
        for gap in gaps:
            yield from runs_of(gap.cell, gap.job, gap.repetitions)

    def _judge_first_runs(self, finished: Finished) -> None:
        for (job, repetition, _, _), record in finished:
            outcome = unpack(record[0])
            if outcome.status != "crashed":
                self._works = True
                self._awaited.clear()
                return
            if cell := self._awaited.pop((job.cell, repetition), None):
                self._first_crashes.append((cell, outcome.message or ""))
        if not self._awaited and len(self._first_crashes) >= first_runs.FIRST_RUNS:
            self.refuse_if_all_crashed()

    def _store(self, finished: Finished) -> None:
        self._onlooker.hear(finished)
        self.store.add(
            [
                ((job.cell, job.cutoff or 0, repetition), seed, record)
                for (job, repetition, seed, _), record in finished
            ]
        )
        self.store.commit_if_due()

    def _started(self) -> RunQueue:
        self._queue = self._queue or RunQueue(self._open_pool())
        return self._queue

    def _open_pool(self) -> Pool:
        if self._options.scheduler:
            from tuner.execution.cluster import Cluster

            return Cluster(self._workload, self._options.scheduler, self.store.path, self._study)
        return LocalPool(self._workload, self._options.jobs, self._announce_compiling)
