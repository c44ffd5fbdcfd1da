"""One thing to optimise, and the rule that ends a run on it."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from tuner.core.benchmarks import Benchmark

Goal = Literal["minimize", "maximize"]
DomainKind = Literal["integer", "binary", "real", "permutation"]
Clock = Literal["generations", "evaluations"]
Point = NDArray[Any]

# Further numbers of a run's outcome, present only where they apply.
NOISE = "noise_sd"  # of the fresh evaluations, if the objective gave two values for one point
# How many points outside the domain beat the best so far. Present only if one beat the final best.
OUTSIDE = "points_outside"

SHARED = ("repetition", "problem_seed")  # what rivals share, and users' functions may ask for


def sign_of(goal: Goal) -> float:
    """The factor that turns a value into one to minimise, and back."""
    return 1.0 if goal == "minimize" else -1.0


def threshold(target: float, goal: Goal, optimum: float | None) -> float:
    """The minimised target, widened by the error that summing in another order can cause."""
    slack = 1e-13 * abs(target)
    if target == optimum:  # a known optimum is usually typed with fewer digits; 0 has none to go by
        slack += 1e-9 * (min(abs(target), 1) or 1)
    if abs(target) < 2**53:  # whole numbers are exact here, and must stay apart
        slack = min(slack, 0.5)
    return sign_of(goal) * target + slack


def target_at(gap: float, goal: Goal, optimum: float) -> float:
    """The value that is worse than the optimum by a share `gap` of it."""
    return optimum + sign_of(goal) * gap * abs(optimum)


def problem_seed(change_seed: int) -> int:
    """The seed that rivals share in a repetition, in the 31 bits that any library accepts."""
    return change_seed & 0x7FFFFFFF


@dataclass(frozen=True)
class Domain:
    """The points of a problem. A bound is inclusive: one for all genes, or one for each."""

    kind: DomainKind
    size: int
    lower: float | tuple[float, ...] = 0  # bounds are for integer and real domains
    upper: float | tuple[float, ...] = 1


@dataclass(frozen=True)
class Changes:
    """When a problem moves on to the next of its `environments`."""

    period: int  # on the clock
    periods: int
    clock: Clock = "evaluations"
    optimum_moves: bool = False  # whether each environment tells its own optimum


@dataclass(frozen=True)
class Xor:
    """Changes of a binary problem: each period evaluates `x XOR mask` with another mask."""

    period: int
    periods: int
    severity: float  # the share of bits that a non-cyclic change flips
    clock: Clock = "generations"
    states: int | None = None  # an even number of masks, visited in a cycle
    noise: float = 0.0  # partially cyclic: the share of bits by which a revisited state differs


@dataclass(frozen=True)
class Stop:
    """When a run ends. On a dynamic problem the target only marks a period as solved."""

    evaluations: int | None = None
    target: float | None = None  # with the user's sign
    seconds: float | None = None
    gap: float | None = None  # where the optimum moves: the target's distance, as a share of it


@dataclass(frozen=True, eq=False)
class Problem:
    """A domain and an objective, with whatever else is known. Values have the user's sign.

    The objective is called as `objective(x, **arguments)`, or as `objective(x, data)` if there is
    `data`: a `Struct` of tables, which lets one compiled objective serve every instance.

    `environments(rng)` yields a dict for each period. It holds further arguments, or new values for
    the fields of `data`, and perhaps the period's "optimum".
    """

    domain: Domain
    objective: Callable[..., Any]
    goal: Goal = "minimize"
    optimum: float | None = None
    worst: float | None = None
    changes: Xor | Changes | None = None
    environments: Callable[..., Iterable[Mapping[str, Any]]] | None = None  # goes with `Changes`
    arguments: Mapping[str, Any] = field(default_factory=dict)
    wants: frozenset[str] = frozenset()  # those of SHARED that the objective takes
    may_be_noisy: bool = False  # if so, a run's best point is evaluated afresh
    data: Any = None
    # Binary shortcut: flips(x, data, values, first) gives the values of x with bit `first` flipped,
    # then the next bit instead, and so on.
    flips: Callable[..., Any] | None = None
    # Tour shortcuts: distance(a, b, data) if it is symmetric, and each city's nearest ones.
    distance: Callable[..., Any] | None = None
    neighbours: NDArray[Any] | None = None
    # decode(x) is the solution as users think of it; with `coordinates`, it is a tour to draw.
    decode: Callable[[Point], Point] | None = None
    coordinates: NDArray[Any] | None = None
    benchmark: Benchmark | None = None  # its place in a public suite

    def arguments_for(self, repetition: int, change_seed: int) -> dict[str, Any]:
        """The objective's keywords in one repetition."""
        shared = zip(SHARED, (repetition, problem_seed(change_seed)), strict=True)
        return {**self.arguments, **{name: each for name, each in shared if name in self.wants}}
