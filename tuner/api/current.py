"""Deciding which of a store's runs are current, where the spec alone does not tell."""

import math
from collections import defaultdict
from contextlib import closing
from itertools import product
from pathlib import Path

from tuner.core.outcome import Outcome
from tuner.execution.jobs import Workload
from tuner.execution.repeating import SHORT_SECONDS, StoredRun, contradiction, is_timed, made_by
from tuner.execution.request import Request
from tuner.execution.sameness import differences
from tuner.execution.store import Store, lock
from tuner.execution.store.inputs import if_any, remembered, shortest_runs
from tuner.execution.workers import Workers
from tuner.study.inputs.learning import Inputs
from tuner.study.inputs.owners import fitting, origins, with_versions
from tuner.study.inputs.surroundings import environment_digest, is_touched
from tuner.study.inputs.versions import SETTLING_SECONDS, Version
from tuner.study.model import Study

MAX_REPEATS = 8  # cells of one heuristic and table of problems: a change may spare some
UNSEEN = "something that tuner does not watch"


class Current:
    """`study` is the given one with the keys and seeds that the store's runs have for it now.

    A shard also consults the store that it will be merged into.
    """

    def __init__(self, study: Study, path: Path, *further: Path) -> None:
        self._path = path
        self._plain, self._stored = remembered(study, [path, *further])
        self._origins = origins(self._plain)
        owners = {origin: owner for owner, origin in self._origins.items()}
        self._fitting = {
            origin: fitting(owner, origin, self._stored, study.folder)
            for origin, owner in owners.items()
        }
        self._chosen = {origin: versions[0] for origin, versions in self._fitting.items()}
        self.study = self._with(self._chosen)
        self.contradicted: list[tuple[StoredRun, Outcome]] = []

    def _with(self, chosen: dict[str, Version]) -> Study:
        return with_versions(self._plain, {k: chosen[v] for k, v in self._origins.items()})

    def verified(self, thoroughly: bool = False) -> Study:
        """The study, once some stored runs have been made again and compared.

        Unless it is to be done `thoroughly`, only short ones are, and only if a file nearby is new
        or the environment has changed.
        """
        if not self._origins or not self._path.is_file() or lock.is_being_written(self._path):
            return self.study
        if not thoroughly and not self._is_touched():
            return self.study
        study, refuted = self.study, set[Version]()
        with closing(Workers(Workload.of(study))) as workers:
            for run in _samples(study, self._path, thoroughly):
                owners = run.cell.heuristic, run.cell.problem
                versions = {study.inputs[it] for it in owners if it in study.inputs}
                if versions <= refuted:
                    continue
                again = made_by(workers, run.cell, run.repetition)
                if not differences(again, run.outcome):
                    Inputs(study).learn(again.uses)
                elif truth := contradiction(study, run):
                    self.contradicted.append((run, truth))
                    self._replace(versions - refuted, run, truth)
                    refuted |= versions
        for origin, version in self._chosen.items():  # a wrapper may just have built its program
            self._chosen[origin] = version.as_it_is(study.folder, self._count(origin))
        self.study = self._with(self._chosen)
        return self.study

    def _is_touched(self) -> bool:
        if not self._stored:  # format 1 has only the file's own time, which a copy blurs
            since = self._path.stat().st_mtime + SETTLING_SECONDS
            return is_touched(self.study, since, by_arrival=False)
        with if_any(self._path) as opened:
            if opened and Store(opened).note("environment") not in (None, environment_digest()):
                return True
        times = [version.used for version in self._chosen.values() if version.used]
        return bool(times) and is_touched(self.study, min(times))

    def _count(self, origin: str) -> int:
        return sum(version.origin == origin for version in self._stored)

    def _replace(self, refuted: set[Version], run: StoredRun, truth: Outcome) -> None:
        """Go back to earlier versions if their stored run is the true one; else on to new ones."""
        names = [version.origin for version in refuted]
        with Store.reading(self._path) as store:
            for earlier in product(*(self._fitting[name] for name in names)):
                chosen = self._chosen | dict(zip(names, earlier, strict=True))
                study = self._with(chosen)
                (problem,) = (it for it in study.problems if it.label == run.cell.problem.label)
                (heuristic,) = (
                    it for it in study.heuristics if it.label == run.cell.heuristic.label
                )
                cell = study.cell(problem, heuristic, run.cell.params)
                request = Request(cell, range(run.repetition, run.repetition + 1))
                if any(not differences(truth, it) for it in store.outcomes(request).values()):
                    self._chosen = chosen
                    return
        for old in refuted:
            self._chosen[old.origin] = old.succeeded(old.files, [UNSEEN], self._count(old.origin))


def _samples(study: Study, path: Path, thoroughly: bool) -> list[StoredRun]:
    """For each heuristic and table of problems, a few short runs of different cells."""
    groups: dict[tuple[str, str], list[StoredRun]] = defaultdict(list)
    for run in map(StoredRun._make, shortest_runs(path, study)):
        if not is_timed(run.cell):
            groups[run.cell.heuristic.label, run.cell.problem.table].append(run)
    samples = []
    for runs in groups.values():
        short = [run for run in runs if run.outcome.seconds < SHORT_SECONDS]
        spread = short[:: math.ceil(len(short) / MAX_REPEATS) or 1]
        while sum(run.outcome.seconds for run in spread) > SHORT_SECONDS:
            spread.pop()
        samples += spread or (runs[:1] if thoroughly else [])
    return samples
