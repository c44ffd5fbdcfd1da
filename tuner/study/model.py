"""A validated study: its problems, its heuristics, and the cells where they meet."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from tuner.core.errors import TunerError
from tuner.core.problem import Problem, Stop
from tuner.core.results import Configuration, Params, ProblemInfo, ReportSettings
from tuner.study.command import Command
from tuner.study.keys import OUTSIDE_SEED_BITS, SEED_BITS, Repetition, canonical, digest, seed_of
from tuner.study.seeds import Placeless
from tuner.study.space import Space, refuse_beyond_limit, same

if TYPE_CHECKING:
    from tuner.study.inputs.versions import Version

MAX_GRID_RUNS = 100_000_000

Way = Literal["use", "call", "command"]
SamplerName = Literal["tuner", "tpe", "cmaes", "random"]

# Whatever else decides a result, each under a name fit for the sentence "... has changed".
Components = Mapping[str, str]


class Loadable(Protocol):
    """A picklable handle on a function. It loads in any process, without the study's folder."""

    def load(self) -> Callable[..., Any]: ...


@dataclass(frozen=True, eq=False)
class Heuristic:
    """One `[heuristics.LABEL]` table."""

    label: str
    way: Way
    identity: str  # what it is, whatever its label and version
    space: Space
    components: Components = field(default_factory=dict)
    builtin: str | None = None
    code: Loadable | None = None  # for `use` and `call`
    command: Command | None = None
    timeout: float | None = None
    memory_limit: int | None = None  # bytes
    # What it is to be given besides its parameters: those of `seed`, `problem`, `max_evaluations`
    # and the problems' keys that a `call`'s signature or a `command`'s placeholders name.
    wants: frozenset[str] = frozenset()
    files: tuple[Path, ...] = ()  # in the study's folder: program, scripts and `depends_on`

    @property
    def is_driven(self) -> bool:
        """Whether the engine drives it, rather than letting it do a whole run by itself.

        If so it needs an objective, follows a problem's changes, draws from `run.rng` and can be
        stopped at any evaluation.
        """
        return self.way == "use"

    @property
    def takes_cutoff(self) -> bool:
        """Whether a run can be limited to fewer evaluations than the stop rule allows."""
        return self.is_driven or "max_evaluations" in self.wants

    def switches(self, params: Params) -> str | None:
        """A configuration as irace prints it, if the heuristic is called by a convention."""
        if not (self.command and self.command.convention):
            return None
        return shlex.join(self.command.only(self.space.names).line(params)[1:])


@dataclass(frozen=True, eq=False)
class ProblemCase:
    """One problem of those that a `[problems.NAME]` table expands to, with its stop rule."""

    info: ProblemInfo
    stop: Stop  # with the target as a number
    identity: str
    components: Components = field(default_factory=dict)
    table: str = ""  # NAME
    params: Params = field(default_factory=dict)  # the table's keys; files as absolute paths
    files: tuple[Path, ...] = ()  # instance files and `depends_on`
    outline: Problem | None = None  # None if the problem is only data for a `call` or `command`
    objective: Loadable | None = None  # the user's, which `problem` puts into the outline

    @property
    def label(self) -> str:
        return self.info.label

    @property
    def problem(self) -> Problem | None:
        if self.outline and self.objective:
            return replace(self.outline, objective=self.objective.load())
        return self.outline


@dataclass(frozen=True, eq=False)
class Cell:
    """A configuration on a problem. Cells that differ only in their labels share a key."""

    problem: ProblemCase
    heuristic: Heuristic
    params: Params  # the active parameters that the spec sets
    study_seed: int
    placeless: Callable[[str], str] = str  # see tuner.study.seeds
    seeded_by_path: frozenset[str] = frozenset()  # identities of cells and labels of problems

    @property
    def configuration(self) -> Configuration:
        changed = self.heuristic.space.changed(self.params)
        at_default = [name for name in self.params if name not in changed]
        return Configuration(self.heuristic.label, self.params, self.heuristic.builtin, at_default)

    @property
    def arguments(self) -> dict[str, Any]:
        """The complete parameters: `params` over the function's defaults."""
        return {**self.heuristic.space.defaults, **self.params}

    @cached_property
    def identity(self) -> str:
        """Problem, heuristic and parameters. Stored under another key, the cell is outdated."""
        return digest(" ".join(self._parts))

    @cached_property
    def _parts(self) -> tuple[str, str, str]:
        defaults = self.heuristic.space.defaults
        chosen = {
            name: value
            for name, value in self.params.items()
            if not same(value, defaults.get(name))
        }
        # To code that is told the name of mere data, [problems.easy] and [problems.hard] differ.
        is_named = "problem" in self.heuristic.wants and self.problem.outline is None
        problem = self.problem.identity + (self.problem.table if is_named else "")
        return problem, self.heuristic.identity, canonical(chosen)

    @property
    def components(self) -> Components:
        seed = {"the study's seed": str(self.study_seed)}
        return {**seed, **self.problem.components, **self.heuristic.components}

    @cached_property
    def key(self) -> str:
        return digest(" ".join([self.identity, *self.components.values()]))

    @cached_property
    def _stream(self) -> str:
        spelling = str if self.identity in self.seeded_by_path else self.placeless
        return digest(f"runs {self.study_seed} {digest(' '.join(map(spelling, self._parts)))}")

    @cached_property
    def _change_stream(self) -> str:
        spelling = str if self.problem.label in self.seeded_by_path else self.placeless
        return digest(f"changes {self.study_seed} {spelling(self.problem.identity)}")

    def seed(self, repetition: Repetition) -> Repetition:
        """The seed of one repetition, or of a uint64 array of them."""
        bits = SEED_BITS if self.heuristic.is_driven else OUTSIDE_SEED_BITS
        return seed_of(self._stream, repetition, bits)

    def change_seed(self, repetition: Repetition) -> Repetition:
        """The seed of a dynamic problem's changes, which all configurations share."""
        return seed_of(self._change_stream, repetition, SEED_BITS)


@dataclass(frozen=True)
class RefineSettings:
    """The spec's `[refine]` table. Every budget that is given holds."""

    runs: int | None = None
    evaluations: int | None = None
    seconds: float | None = None
    sampler: SamplerName = "tuner"
    cutoff: bool = True  # whether hopeless runs may be ended early
    confirm: int | None = None  # fresh runs of the recommendation
    # Problems to hold out: a share, or patterns for their labels, tables or files.
    test: float | tuple[str, ...] | None = None
    run_seconds: float | None = None  # a budget: the summed time of all runs
    start: tuple[Params, ...] = ()  # settings to try first
    repeatable: bool = False  # the same result with any number of workers, who may then idle
    deterministic: bool = False  # a second run on a problem would end as the first did


@dataclass(frozen=True, eq=False)
class Study:
    title: str
    runs: int
    seed: int
    problems: tuple[ProblemCase, ...]  # never empty: without [problems] there is a blank one
    heuristics: tuple[Heuristic, ...]
    report: ReportSettings = field(default_factory=ReportSettings)
    refine: RefineSettings = field(default_factory=RefineSettings)
    text: str = ""  # the spec as TOML
    path: Path | None = None  # None for a dict
    folder: Path = Path()  # what paths are relative to
    fingerprints: Components = field(default_factory=dict)  # of the spec and all that it names
    # What a store adds: the versions of the inputs of the user's code, and the cells' old seeds.
    inputs: Mapping["Heuristic | ProblemCase", "Version"] = field(default_factory=dict)
    seeded_by_path: frozenset[str] = frozenset()

    @cached_property
    def _placeless(self) -> Placeless:
        contents = {
            problem.identity: "".join(v for k, v in problem.components.items() if "the file" in k)
            for problem in self.problems
        }
        return Placeless(self.folder, contents)

    def cell(self, problem: ProblemCase, heuristic: Heuristic, params: Params) -> Cell:
        """The cell at any point of the heuristic's space."""
        return Cell(problem, heuristic, params, self.seed, self._placeless, self.seeded_by_path)

    def cells(self) -> list[Cell]:
        """The grid, by problem, then heuristic, then parameters."""
        configurations = sum(heuristic.space.count() for heuristic in self.heuristics)
        refuse_beyond_limit(len(self.problems) * configurations, "The grid has", "cells")
        grids = [(heuristic, heuristic.space.grid()) for heuristic in self.heuristics]
        total = len(self.problems) * sum(len(grid) for _, grid in grids) * self.runs
        if total > MAX_GRID_RUNS:
            raise TunerError(
                f"The grid has {total:,} runs in all; the limit is {MAX_GRID_RUNS:,}. "
                "Lower `runs`, use fewer values, or search the space with `tuner refine`."
            )
        return [
            self.cell(problem, heuristic, params)
            for problem in self.problems
            for heuristic, grid in grids
            for params in grid
        ]
