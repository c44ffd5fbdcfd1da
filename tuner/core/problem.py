"""One thing to optimise, and the rule that ends a run on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

Goal = Literal["minimize", "maximize"]
DomainKind = Literal["integer", "binary", "real", "permutation"]
Point = NDArray[Any]


def sign_of(goal: Goal) -> float:
    """The factor that turns a value into one to minimise, and back."""
    return 1.0 if goal == "minimize" else -1.0


def threshold(target: float, goal: Goal, optimum: float | None) -> float:
    """The minimised target, widened by the error that summing in another order can cause."""
    return sign_of(goal) * target + 1e-13 * abs(target) + (1e-9 if target == optimum else 0.0)


@dataclass(frozen=True)
class Domain:
    """The points of a problem. A bound is inclusive: one for all genes, or one for each."""

    kind: DomainKind
    size: int
    lower: float | tuple[float, ...] = 0  # bounds are for integer and real domains
    upper: float | tuple[float, ...] = 1


@dataclass(frozen=True)
class Xor:
    """Changes of a binary problem: each period evaluates `x XOR mask` with another mask."""

    period: int
    periods: int
    severity: float  # the share of bits that a non-cyclic change flips
    clock: Literal["generations", "evaluations"] = "generations"
    states: int | None = None  # an even number of masks, visited in a cycle
    noise: float = 0.0  # partially cyclic: the share of bits by which a revisited state differs


@dataclass(frozen=True)
class Stop:
    """When a run ends. On a dynamic problem the target only marks a period as solved."""

    evaluations: int | None = None
    target: float | None = None  # with the user's sign
    seconds: float | None = None


@dataclass(frozen=True, eq=False)
class Problem:
    """A domain and an objective, with whatever else is known. Values have the user's sign.

    The objective is called as `objective(x, **arguments)`, or as `objective(x, data)` if there is
    `data`: a `Struct` of tables, which lets one compiled objective serve every instance.
    """

    domain: Domain
    objective: Callable[..., Any]
    goal: Goal = "minimize"
    optimum: float | None = None
    worst: float | None = None
    changes: Xor | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)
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
