"""Deciding which of a store's runs are current, where the spec alone does not tell."""

from contextlib import closing, suppress
from itertools import islice, product
from pathlib import Path

from tuner.api.suspects import UNSEEN, Suspects, is_file
from tuner.core.errors import TunerError
from tuner.core.outcome import Outcome
from tuner.core.words import counted, first_few
from tuner.execution.jobs import Workload
from tuner.execution.progress import say
from tuner.execution.readings import observed
from tuner.execution.repeating import PROOFS, SPARED, Retrial, StoredRun, is_timed
from tuner.execution.request import Request
from tuner.execution.sameness import differences, results_of
from tuner.execution.store import Store, lock
from tuner.execution.store.doubts import warning
from tuner.execution.store.inputs import remembered, save_versions, shortest_runs
from tuner.execution.workers import Workers
from tuner.study.inputs.learning import Inputs
from tuner.study.inputs.owners import fitting, origins, with_versions
from tuner.study.inputs.versions import Files, Version
from tuner.study.keys import digest
from tuner.study.model import Cell, Study

NOTICED_SECONDS = 2.0  # a longer wait is announced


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
        """The study, once some stored runs have been made again, watched and compared.

        Unless it is to be done `thoroughly`, that is brief if nothing is known to have changed.
        """
        if not self._origins or not self._path.is_file() or lock.is_being_written(self._path):
            return self.study
        study, suspects = self.study, Suspects(self.study, self._path, not self._stored)
        has_commands = any(heuristic.command for heuristic in study.heuristics)
        if not (thoroughly or suspects or suspects.standing or has_commands):
            return study
        stored = [*map(StoredRun._make, shortest_runs(self._path, study))]
        runs = suspects.to_repeat(stored, thoroughly)
        if (seconds := sum(run.outcome.seconds for run in runs)) > NOTICED_SECONDS:
            cause = first_few([*suspects.files, *suspects.heeded]) or "anything unwatched"
            say(
                f"Repeating {counted(len(runs), 'stored run')}, for about {seconds:,.0f} s, to see "
                f"whether a change in {cause} matters."
            )
        agreed, read = self._repeat(runs, stored, suspects) if runs else (set(), {})
        # A wrapper may just have built its program.
        for origin, version in self._chosen.items():
            self._chosen[origin] = version.as_it_is(study.folder, self._count(origin))
        self.study = self._with(self._chosen)
        doubts = suspects.doubts(stored, agreed, read)
        if is_news := doubts != suspects.standing:
            with suppress(TunerError), Store.writing(self._path) as store:
                store.set_note("doubts", doubts)
        if is_news or thoroughly:
            kept = {_in(self.study, run.cell).key for run in stored}
            if text := warning(doubts, kept.__contains__):
                say(text)
        return self.study

    def _repeat(
        self, runs: list[StoredRun], stored: list[StoredRun], suspects: Suspects
    ) -> tuple[set[str], dict[str, set[str]]]:
        """Outdate the versions that these runs refute.

        Returns, by key, the cells that gave their results again, and the suspects that each read.
        """
        study, refuted = self.study, set[Version]()
        agreed, readings = set[str](), dict[str, set[str]]()
        doubted = [name for name, it in suspects.standing.items() if is_file(name) and it.cells]
        retrials: dict[str, Retrial] = {}
        with closing(Workers(Workload.of(study))) as workers:
            for run in runs:
                versions = _versions(study, run.cell)
                if versions <= refuted:
                    continue
                again, read, written = observed(workers, study, run, [*doubted, *suspects.files])
                if again.status == "ok":
                    readings[run.cell.key] = read
                suspects.acquit(written)
                for version in versions:
                    version.outputs |= written
                if edited := {it: suspects.edited[it].file for it in read & suspects.edited.keys()}:
                    self._adopt(versions, edited)
                    refuted |= versions
                    continue
                if is_timed(run.cell) or not differences(again, run.outcome):
                    Inputs(study).learn(again.uses)
                    if not is_timed(run.cell) and _confirms(again, run.outcome):
                        agreed.add(run.cell.key)
                    continue
                code = digest(" ".join(sorted(f"{it.origin} {it.changes}" for it in versions)))
                retrial = retrials.setdefault(code, Retrial(study, code not in suspects.erratic))
                truth = retrial.contradiction(run)
                # A run that reads a changed file needs no others to bear it out.
                if truth and (read or retrial.shows_change(self._akin(run, stored))):
                    self.contradicted.append((run, truth))
                    cause = first_few(sorted(read) or [*suspects.heeded, *suspects.files])
                    self._replace(versions - refuted, run, truth, cause)
                    refuted |= versions
                elif truth and retrial.is_repeatable:
                    suspects.unexplained.add(run.cell.key)
        self._remember_erratic(retrials, suspects.erratic)
        return agreed, readings

    def _remember_erratic(self, retrials: dict[str, Retrial], known: set[str]) -> None:
        if new := {code for code, it in retrials.items() if not it.is_repeatable} - known:
            with suppress(TunerError), Store.writing(self._path) as store:
                store.set_note("erratic", sorted(known | new))

    def _akin(self, run: StoredRun, stored: list[StoredRun]) -> list[StoredRun]:
        """The run, then the others of its cell, then those of other cells with the same code."""
        versions = _versions(self.study, run.cell)
        others = (it for it in stored if it is not run and not is_timed(it.cell))
        alike = (it for it in others if _versions(self.study, it.cell) == versions)
        runs = [run]
        with Store.reading(self._path) as store:
            for cell, known, _ in [run, *islice(alike, PROOFS + SPARED)]:
                request = Request(cell, range(max(known + 1, PROOFS + SPARED)))
                runs += [
                    StoredRun(cell, repetition, outcome)
                    for repetition, outcome in store.outcomes(request).items()
                    if outcome.status == "ok" and (cell is not run.cell or repetition != known)
                ]
        return runs

    def _adopt(self, versions: set[Version], files: Files) -> None:
        """Make the files, as the stored runs met them, inputs of those runs."""
        for version in versions:
            version.files |= files
            # A read-only store can still be checked.
            with suppress(TunerError), Store.writing(self._path) as store:
                save_versions(store.database, [version], version.used)

    def _count(self, origin: str) -> int:
        return sum(version.origin == origin for version in self._stored)

    def _replace(self, refuted: set[Version], run: StoredRun, truth: Outcome, cause: str) -> None:
        """Go back to earlier versions if their stored run is the true one; else on to new ones."""
        names = [version.origin for version in refuted]
        with Store.reading(self._path) as store:
            for earlier in product(*(self._fitting[name] for name in names)):
                chosen = self._chosen | dict(zip(names, earlier, strict=True))
                study = self._with(chosen)
                cell = _in(study, run.cell)
                request = Request(cell, range(run.repetition, run.repetition + 1))
                if any(not differences(truth, it) for it in store.outcomes(request).values()):
                    self._chosen = chosen
                    return
        reason = f"{UNSEEN}, probably {cause}," if cause else UNSEEN
        for old in refuted:
            self._chosen[old.origin] = old.succeeded([reason], self._count(old.origin))


def _versions(study: Study, cell: Cell) -> set[Version]:
    return {study.inputs[it] for it in (cell.heuristic, cell.problem) if it in study.inputs}


def _confirms(again: Outcome, stored: Outcome) -> bool:
    """Timings confirm nothing, and nor does the status alone."""
    return results_of(again) == results_of(stored) != {"status": "ok"}


def _in(study: Study, cell: Cell) -> Cell:
    """The cell in another version of its study."""
    (problem,) = (it for it in study.problems if it.label == cell.problem.label)
    (heuristic,) = (it for it in study.heuristics if it.label == cell.heuristic.label)
    return study.cell(problem, heuristic, cell.params)
