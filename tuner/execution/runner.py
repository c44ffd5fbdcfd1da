"""The one path of every search: requests, missing runs, workers, outcomes, store."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tuner.core.compiled import on_compile
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.words import counted
from tuner.execution import trial
from tuner.execution.dispatch import Dispatcher
from tuner.execution.jobs import Job, Kit, Run, job_of, runs_of
from tuner.execution.pool import Pool, Threads
from tuner.execution.progress import Advance, announcer_of_compiling, say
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
        self.crashed = False  # whether any outcome that `run` returned was a crash
        self._options = options
        self._kit = Kit.of(study)
        self._dispatcher: Dispatcher | None = None
        self._announce_compiling = announcer_of_compiling()
        self._works = store.has_working_run()
        self._awaited: dict[tuple[int, int], Cell] = {}  # first runs, by cell id and repetition
        self._first_crashes: list[tuple[Cell, str]] = []

    @classmethod
    @contextmanager
    def open(cls, study: Study, path: Path, options: Options) -> Iterator["Runner"]:
        with Store.writing(path) as store:
            store.begin(study)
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
                runner._stop_workers()

    def run(
        self,
        requests: Sequence[Request],
        details: bool = False,
        advance: Advance | None = None,
        deadline: float | None = None,
    ) -> list[list[Outcome]]:
        """The outcomes of each request, by repetition. Fresh ones, too, are read from the store."""
        self.complete(requests, advance, deadline)
        outcomes = [list(self.store.outcomes(request, details).values()) for request in requests]
        self.crashed |= any(outcome.status == "crashed" for each in outcomes for outcome in each)
        return outcomes

    def complete(
        self,
        requests: Sequence[Request],
        advance: Advance | None = None,
        deadline: float | None = None,
    ) -> None:
        """Perform and store the runs that are missing.

        `advance` is told of runs as they are settled, stored ones included. At the `deadline`, on
        `time.monotonic`, this keeps what has finished and raises `OutOfTime`.
        """
        gaps = self._gaps(requests)
        count = sum(len(gap.repetitions) for gap in gaps)
        advance = advance or (lambda _: None)
        advance(sum(len(request.repetitions) for request in requests) - count)
        if not count:
            return

        def collect(finished: Sequence[tuple[Run, Record]]) -> None:
            self._store(finished)
            advance(len(finished))
            if self._awaited:
                self._judge_first_runs(finished)

        self._dispatcher = self._dispatcher or Dispatcher(self._open_pool())
        try:
            self._dispatcher.dispatch(self._in_order(gaps), count, collect, deadline or math.inf)
        except BaseException:
            self._stop_workers()
            raise

    def refuse_if_all_crashed(self) -> None:
        """For the end of a study that is too small to have been stopped early."""
        if self._first_crashes and not self._works:
            raise trial.all_crashed(len(self._first_crashes), *self._first_crashes[0])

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

    def _in_order(self, gaps: list[_Gap]) -> Iterator[Run]:
        first: list[Run] = []
        if not (self._works or self.tolerate_crashes):
            for index in trial.spread([g.cell for g in gaps], [len(g.repetitions) for g in gaps]):
                gap = gaps[index]
                first += runs_of(gap.cell, gap.job, gap.repetitions[:1])
                self._awaited[gap.job.cell, gap.repetitions[0]] = gap.cell
                gap.repetitions = gap.repetitions[1:]
        yield from first
        for gap in gaps:
            yield from runs_of(gap.cell, gap.job, gap.repetitions)

    def _judge_first_runs(self, finished: Sequence[tuple[Run, Record]]) -> None:
        for (job, repetition, _, _), record in finished:
            outcome = unpack(record[0])
            if outcome.status != "crashed":
                self._works = True
                self._awaited.clear()
                return
            if cell := self._awaited.pop((job.cell, repetition), None):
                self._first_crashes.append((cell, outcome.message or ""))
        if not self._awaited and len(self._first_crashes) >= trial.FIRST_RUNS:
            self.refuse_if_all_crashed()

    def _store(self, finished: Sequence[tuple[Run, Record]]) -> None:
        self.store.add(
            [
                ((job.cell, job.cutoff or 0, repetition), seed, record)
                for (job, repetition, seed, _), record in finished
            ]
        )
        self.store.commit_if_due()

    def _open_pool(self) -> Pool:
        if self._options.scheduler:
            from tuner.execution.cluster import Cluster

            return Cluster(self._kit, self._options.scheduler, self.store.path)
        return Threads(self._kit, self._options.jobs, self._announce_compiling)

    def _stop_workers(self) -> None:
        if dispatcher := self._dispatcher:
            self._dispatcher = None
            self._store(dispatcher.close())
