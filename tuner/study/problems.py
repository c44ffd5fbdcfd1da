"""Read one `[problems.NAME]` table into the problems that it expands to."""

from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

from tuner.core.errors import TunerError
from tuner.core.problem import SHARED, Changes, Domain, Goal, Problem, Xor
from tuner.core.results import Params, ProblemInfo
from tuner.study.catalogue import is_builtin_name, look_up, revision_of
from tuner.study.changes import ChangingObjective, read_schedules, require_binary
from tuner.study.code.reference import Reference, resolve
from tuner.study.domain_and_stop import MAX_PROBLEMS, read_domains, stop_of
from tuner.study.folder import Folder
from tuner.study.instances import Optima, check_one_optimum_each, is_file_value, with_blocks
from tuner.study.keys import canonical, key_fields
from tuner.study.labels import labels_for
from tuner.study.mistakes import Mistakes
from tuner.study.model import Components, ProblemCase
from tuner.study.parameters import SpaceReader
from tuner.study.problem_tables import ChangesTable, ProblemTable, XorTable
from tuner.study.signature import Signature, Slot, signature_of
from tuner.study.space import Space, same
from tuner.study.tables import StopTable, validate
from tuner_problems import PROBLEMS


def locate_problem(
    name: str, table: ProblemTable, folder: Folder
) -> tuple[str | None, Reference | None, Components]:
    """The built-in's name or the user's objective, if either. None of the user's code runs."""
    use = name if table.use is None and name in PROBLEMS else table.use
    if use is None:
        return None, None, {}
    if is_builtin_name(use):
        look_up(str(use), PROBLEMS, 'Name your own objective as "file.py:function".')
        return str(use), None, revision_of(str(use), PROBLEMS)
    reference = resolve(use, folder)
    # Named apart from a heuristic's, since a cell holds both and two lambdas share a name.
    named = {f"{part} (objective)": each for part, each in reference.components.items()}
    if environments := _locate_environments(table, folder):
        named |= {
            f"{part}, for changes (objective)": each
            for part, each in environments.components.items()
        }
    return None, reference, named


def _locate_environments(table: ProblemTable, folder: Folder) -> Reference | None:
    use = (table.changes or {}).get("use")
    return resolve(use, folder) if isinstance(use, str) or callable(use) else None


class ProblemReader:
    def __init__(
        self,
        name: str,
        entry: object,
        stop: StopTable,
        goal: Goal,
        folder: Folder,
        mistakes: Mistakes,
    ) -> None:
        self.name, self.place = name, f"problems.{name}"
        self.folder, self.mistakes = folder, mistakes
        table = self.table = validate(ProblemTable, entry, self.place, mistakes)
        own = validate(StopTable, table.stop, f"{self.place}.stop", mistakes)
        self.stop = stop.model_copy(update=own.model_dump(exclude_unset=True))
        self.goal = table.goal or goal
        self.domains: list[Domain | None] = [None]
        if table.domain is not None:
            self.domains = [*read_domains(table.domain, f"{self.place}.domain", mistakes)]
        self.schedules: list[Xor | Changes | None] = [None]
        for key, kind in ("xor", XorTable), ("changes", ChangesTable):
            if (data := getattr(table, key)) is not None:
                self.schedules = [*read_schedules(kind, data, f"{self.place}.{key}", mistakes)]
        self.changing: ChangingObjective | None = None
        self.wants: frozenset[str] = frozenset()
        self.builtin: str | None = None
        self.objective: Reference | None = None
        self.components: Components = {}
        self.signature = Signature()
        self.depends_on: list[Path] = []

    def read(self) -> list[ProblemCase]:
        """The table's problems. Faults are recorded in `mistakes`, and then there are none."""
        with self.mistakes.at(self.place):
            self._find_objective()
            self._find_environments()
        with self.mistakes.at(f"{self.place}.depends_on"):
            names = sorted(self.table.depends_on)
            self.depends_on = [path for name in names for path in self.folder.files_under(name)]
        space, tours = self._space()
        if not self.mistakes.within(self.place):
            with self.mistakes.at(self.place):
                return self._cases(self._points(space), Optima(self.table, tours, self.folder))
        return []

    def _find_objective(self) -> None:
        if self.mistakes.within(f"{self.place}.use"):
            return
        found = locate_problem(self.name, self.table, self.folder)
        self.builtin, self.objective, self.components = found
        if self.builtin:
            self.signature = signature_of(PROBLEMS[self.builtin].function, self.builtin)
        elif self.objective:
            self.signature = signature_of(self.objective.code.load(), self.objective.name, "x")
            unset = self.signature.slots.keys() - self.table.parameters.keys()
            self.wants = frozenset(unset.difference(*self.table.cases).intersection(SHARED))
        has_domain = self.table.domain is not None or self.mistakes.within(f"{self.place}.domain")
        if self.objective and not has_domain:
            raise TunerError("An objective needs its `domain = { real = [-5, 5], size = 10 }`.")
        if has_domain and not self.objective:
            raise TunerError('A `domain` goes with an objective of your own, use = "file.py:cost".')

    def _find_environments(self) -> None:
        if self.table.changes is None or self.mistakes.within(f"{self.place}.use"):
            return
        if self.table.xor is not None:
            raise TunerError("`xor` and `changes` are both set. Keep one.")
        if self.builtin:
            own = "Set its `period` and `periods`" if "period" in self.signature.slots else ""
            raise TunerError(
                f"`changes` is for an objective of your own, and {self.builtin} is built in. "
                f"{own or 'Use `xor`, or a built-in that changes, such as moving_peaks'}."
            )
        if ("use" in self.table.changes) != bool(self.objective):
            raise TunerError(
                'A problem that changes needs both an objective, use = "file.py:cost", and its '
                'environments, changes = { use = "file.py:environments", ... }.'
            )
        if found := _locate_environments(self.table, self.folder):
            signature = signature_of(found.code.load(), found.name, "rng")
            self.changing = ChangingObjective(self.signature, signature, found)
            self.signature = self.changing.signature

    def _space(self) -> tuple[Space, list[str]]:
        """The parameters, and apart from them any globbed tours, which pair up by name."""
        table, tours = self.table, []
        tour = table.parameters.get("tour")
        if isinstance(tour, dict) and tour.keys() == {"glob"}:
            with self.mistakes.at(f"{self.place}.tour"):
                tours = self.folder.glob(str(tour["glob"]))
            rest = table.model_dump(exclude_unset=True, exclude={"use", "tour"})
            table = ProblemTable.model_construct(**rest)
        slots = {"optimum": Slot(float, None), **self.signature.slots}  # a case may give its own
        signature = replace(self.signature, slots=slots)
        reader = SpaceReader(table, signature, self.place, self.mistakes, self.folder)
        space = reader.read()
        if not self.mistakes.within(f"{self.place}.changes"):
            reader.require(space, {*self.wants, *(self.changing.supplied if self.changing else ())})
        return space, tours

    def _points(self, space: Space) -> list[Params]:
        if bare := [each.name for each in space.parameters if each.is_bare]:
            raise TunerError(
                f"Problems are listed, not searched: add `points` to {bare[0]}'s range."
            )
        if (count := space.count() * len(self.domains) * len(self.schedules)) > MAX_PROBLEMS:
            amount = f"{count:,}" if count < 10**18 else "over 10^18"
            raise TunerError(f"This expands to {amount} problems; the limit is {MAX_PROBLEMS:,}.")
        points = replace(space, place="exclude").grid()
        if self.builtin and "block" in self.signature.slots:
            points = [block for point in points for block in with_blocks(point, self.folder)]
        check_one_optimum_each(self.table, points, bool(self.builtin))
        return points

    def _cases(self, points: list[Params], optima: Optima) -> list[ProblemCase]:
        rows = list(product(points, self.domains, self.schedules))
        traits = [
            {
                **({"size": domain.size} if domain else {}),
                **self._posed(point),
                **(asdict(changes) if changes else {}),
            }
            for point, domain, changes in rows
        ]
        files = {name for point in points for name in point if self._is_file(name, point[name])}
        labels = labels_for(self.name, traits, files)
        cases = []
        for row, label in zip(rows, labels, strict=True):
            with self.mistakes.at(self.place):
                cases.append(self._case(*row, label, optima))
        return cases

    def _is_file(self, name: str, value: object) -> bool:
        return is_file_value(name, value, self.table, self.folder)

    def _posed(self, point: Params) -> Params:
        """The keys that pose the problem, without those that only tell its answer."""
        answers = {"optimum", *(["tour"] if self.builtin else [])} - self.table.params.keys()
        return {name: value for name, value in point.items() if name not in answers}

    def _case(
        self,
        point: Params,
        domain: Domain | None,
        changes: Xor | Changes | None,
        label: str,
        optima: Optima,
    ) -> ProblemCase:
        posed = self._posed(point)
        files = {
            name: self.folder.file(str(value))
            for name, value in point.items()
            if self._is_file(name, value)
        }
        optimum = point.get("optimum") if "optimum" not in posed else None
        optimum = optima.value(point, label) if optimum is None else float(optimum)
        tour = (files.get("tour") if self.builtin else None) or optima.tour(point)
        if tour and optimum is None and self.builtin != "tsp":
            optimum = _tour_length(files.get("file"), tour)
        params = {name: str(files[name]) if name in files else posed[name] for name in posed}
        problem = self._build(params, domain, changes, optimum, tour)
        if isinstance(changes, Xor):
            require_binary(problem.domain if problem else None)
            if problem and problem.changes:
                raise TunerError(f"{self.builtin} changes by itself. Remove `xor`.")
            problem = problem and replace(problem, changes=changes)
        bare = ProblemInfo(label, self.goal, optimum, changes=changes)
        info = _info(label, problem) if problem else bare
        stop = stop_of(self.stop, info)
        info = replace(info, target=stop.target, max_evaluations=stop.evaluations)
        paths = (*(files[name] for name in sorted(posed) if name in files), *self.depends_on)
        rules = {"the goal": info.goal, "the stop rule": canonical(key_fields(stop))}
        return ProblemCase(
            info if self.table.worst is None else replace(info, worst=self.table.worst),
            stop,
            self._identity(posed, domain, changes),
            {**rules, **self.components, **self.folder.components(paths)},
            self.name,
            params,
            paths,
            problem,
            self.objective.code if self.objective else None,
        )

    def _build(
        self,
        params: Params,
        domain: Domain | None,
        changes: Xor | Changes | None,
        optimum: float | None,
        tour: Path | None,
    ) -> Problem | None:
        arguments: dict[str, Any] = {
            name: Path(str(value)) if self.signature.slot(name).kinds == {Path} else value
            for name, value in params.items()
        }
        if self.objective and domain:
            own = Problem(
                domain,
                self.objective.code.load,  # holds the objective's place until it is in its process
                self.goal,
                optimum,
                arguments={**self.signature.defaults, **arguments},
                wants=self.wants,
                may_be_noisy=True,
            )
            if self.changing and isinstance(changes, Changes):
                return self.changing.pose(own, arguments, changes)
            return own
        if not self.builtin:
            return None
        for name, value in ("optimum", optimum), ("tour", tour):
            if value is not None and name in self.signature.slots:
                arguments[name] = value
        problem: Problem = PROBLEMS[self.builtin].function(**arguments)
        if self.table.goal not in (None, problem.goal):
            raise TunerError(f'The goal of {self.builtin} is "{problem.goal}". Remove `goal`.')
        if optimum is not None and problem.environments:
            raise TunerError(f"{self.builtin} knows the optimum of each period. Remove `optimum`.")
        return problem if optimum is None else replace(problem, optimum=optimum)

    def _identity(self, posed: Params, domain: Domain | None, changes: Xor | Changes | None) -> str:
        chosen = {
            name: self.folder.spelling(str(value)) if self._is_file(name, value) else value
            for name, value in posed.items()
            if not same(value, self.signature.defaults.get(name))
        }
        what = self.objective.identity if self.objective else self.builtin
        shape: list[Any] = [key_fields(each) for each in (domain, changes) if each]
        shape += [self.changing.reference.identity] if self.changing else []
        shape += sorted(self.wants)
        return canonical([what or ("" if chosen else self.name), chosen, shape])


def _tour_length(file: Path | None, tour: Path) -> float | None:
    if file is None:
        raise TunerError(f"The tour {tour.name} needs its instance: add `file`.")
    problem: Problem = PROBLEMS["tsp"].function(file=file, tour=tour)
    return problem.optimum


def _info(label: str, problem: Problem) -> ProblemInfo:
    return ProblemInfo(
        label,
        problem.goal,
        problem.optimum,
        problem.worst,
        size=problem.domain.size,
        changes=problem.changes,
        coordinates=None if problem.coordinates is None else problem.coordinates.tolist(),
        benchmark=problem.benchmark,
    )
