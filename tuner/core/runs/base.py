"""What every run does: count evaluations, keep the best and enforce the stop rule."""

import ctypes
import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from tuner.core.compiled import compiled, inlined, kernel
from tuner.core.errors import RunError
from tuner.core.layout import as_genes, call_native
from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.problem import NOISE, OUTSIDE, Point, Problem, Stop, sign_of, threshold
from tuner.core.runs.draws import Draws
from tuner.core.runs.noise import NO_VALUE, Noise, descent_to
from tuner.core.struct import ArrayOf, Genes, Struct, Words

UNLIMITED = 2**62
GRACE = 10_000  # calls after the end, before a heuristic that ignores `done` is stopped by force
WHOLE_TRACE = 256  # improvements that are all kept; later ones are thinned
CHECKPOINTS = 100 + 90 * 17  # numbers of two significant digits, up to UNLIMITED
TRACE_GENES = 2**21  # 16 MB: the points of a whole trace, up to a size of 1000
CLIP, MIRROR, WRAP = range(3)


class Overrun(Exception):
    """Ends a heuristic that goes on long after `run.done`. Its run counts as usual."""


class Run(Struct):
    """A heuristic's view of its problem. Values are minimised here, whatever the goal.

    Each domain adds `randomize`, `perturb`, `cross`, `step` and `contains`.
    """

    done: bool
    changed: bool
    period: int
    evaluations: int
    max_evaluations: int
    size: int
    lower: Genes
    upper: Genes
    rng: np.random.Generator
    draw: Draws

    objective: int  # the addresses of the compiled objective and of its tables
    data: int
    flips: int  # and of the problem's shortcuts, or 0
    distance: int
    sign: float
    target: float
    limit: int  # below max_evaluations when the run is cut off
    time_spent: float  # the share of a limit in seconds
    overrun: int
    boundary: int
    rng_state: Words
    best: float
    best_point: Genes
    trace: Annotated[NDArray[np.void], ArrayOf(IMPROVEMENT)]
    improvements: int
    trace_points: Annotated[Point, ArrayOf(ndim=2)]  # kept if they may need fresh evaluations
    noise: Noise
    outside: int  # points beyond the domain that beat the best so far
    best_outside: float
    strayed: bool  # whether one of them beat the final best
    candidate: Genes  # where `step` puts the neighbour
    spare: Genes

    def __init__(self, problem: Problem, stop: Stop) -> None:
        domain, target = problem.domain, stop.target
        rng = np.random.Generator(np.random.SFC64(0))
        # SFC64's state is four words and a cached half word. Seeding it in place saves 20 us a run.
        state = (ctypes.c_uint64 * 5).from_address(rng.bit_generator.ctypes.state_address)
        points = min(WHOLE_TRACE + CHECKPOINTS, TRACE_GENES // domain.size) * problem.may_be_noisy
        super().__init__(
            max_evaluations=stop.evaluations or UNLIMITED,
            size=domain.size,
            lower=np.full(domain.size, domain.lower),
            upper=np.full(domain.size, domain.upper),
            rng=rng,
            rng_state=np.ctypeslib.as_array(state),
            draw=Draws.with_stock(domain.size),
            data=0 if problem.data is None else problem.data.address,
            sign=sign_of(problem.goal),
            target=math.nan if target is None else threshold(target, problem.goal, problem.optimum),
            best_point=np.zeros(domain.size),
            trace=np.zeros(WHOLE_TRACE + CHECKPOINTS, IMPROVEMENT),
            trace_points=np.zeros((points, domain.size), self.gene),
            candidate=np.zeros(domain.size),
            spare=np.zeros(domain.size),
            noise=Noise(possible=problem.may_be_noisy),
        )
        self.problem = problem  # keeps its tables alive

    # What heuristics call

    @inlined
    def evaluate(self, x: Point) -> float:
        """The value of `x`. After `done`, nothing is evaluated and the best so far comes back."""
        if self.done:
            return self.refuse()
        if len(x) != self.size:
            raise RunError("run.evaluate was given a point whose length is not run.size")
        point = self.as_seen(as_genes(x, self.spare), self.spare)
        value = self.sign * call_native(self.objective, point, self.data)
        if not value >= self.best:
            self.improve(point, value)
        self.count()
        return value

    @compiled
    def random_point(self) -> Point:
        x = np.empty_like(self.lower)
        self.randomize(x)
        return x

    @compiled
    def new_points(self, count: int) -> Point:
        """Room for `count` points, a row each."""
        return np.empty((count, self.size), self.lower.dtype)

    @compiled
    def mutate(self, x: Point, step: float) -> Point:
        """A copy of `x` after `perturb`."""
        y = np.empty_like(self.lower)
        copy(x, y)
        self.perturb(y, step)
        return y

    @compiled
    def crossover(self, mother: Point, father: Point) -> Point:
        child = np.empty_like(self.lower)
        self.cross(mother, father, child)
        return child

    @inlined
    def try_move(self, x: Point, value: float, radius: float) -> float:
        """Evaluate a random neighbour of `x`, whose value is `value`, and leave `x` as it is."""
        self.step(x, radius)
        return self.evaluate(self.candidate)

    @inlined
    def take_move(self, x: Point) -> None:
        """Turn `x` into the neighbour that was last tried."""
        copy(self.candidate, x)

    @inlined
    def next_generation(self, best: float) -> None:
        """End a generation whose population's best is `best`. Only dynamic problems take note."""
        if self.done:
            self.refuse()

    @inlined
    def cut_short(self) -> bool:
        """Whether the run has ended, or the problem has changed, since this generation began."""
        return self.done

    @inlined
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return max(self.evaluations / self.max_evaluations, self.time_spent)

    @inlined
    def set_boundary(self, rule: str) -> None:
        """Choose how moves return to an integer or real domain: "clip", "mirror" or "wrap"."""
        self.boundary = MIRROR if rule == "mirror" else WRAP if rule == "wrap" else CLIP

    # What each domain provides

    def randomize(self, x: Point) -> None:
        """Overwrite `x` with a uniform point."""
        raise NotImplementedError

    def perturb(self, x: Point, step: float) -> None:
        """Move `x` at random; `step` is a share of the domain's extent."""
        raise NotImplementedError

    def step(self, x: Point, radius: float) -> None:
        """Put a neighbour of `x` in `candidate`; `radius` is in the domain's own units."""
        raise NotImplementedError

    def contains(self, x: Point) -> bool:
        raise NotImplementedError

    @inlined
    def cross(self, mother: Point, father: Point, child: Point) -> None:
        """Uniform crossover."""
        for start in range(0, self.size, 64):
            coins = self.draw.word()
            for i in range(np.uint64(start), np.uint64(min(start + 64, self.size))):
                one, other = mother[i], father[i]
                child[i] = one if (coins >> np.uint64(i & 63)) & np.uint64(1) else other

    # Bookkeeping

    @kernel
    def begin(self, seed: int, change_seed: int, limit: int) -> None:
        self.draw.seed(seed)
        self.draw.fill(self.rng_state)
        self.rng_state[4] = 0
        self.done = self.changed = False
        self.evaluations = self.improvements = self.overrun = 0
        self.limit, self.time_spent, self.best, self.boundary = limit, 0.0, math.inf, CLIP
        self.outside, self.best_outside, self.strayed = 0, math.inf, False
        self.noise.begin()
        self.begin_changes(change_seed)

    @inlined
    def begin_changes(self, seed: int) -> None:
        pass

    @inlined
    def as_seen(self, x: Point, spare: Point) -> Point:
        """The point that the objective is given for `x`: `x` itself, or one put in `spare`."""
        return x

    @inlined
    def count(self) -> None:
        self.evaluations += 1
        if self.evaluations >= self.limit:
            self.done = True

    @kernel
    def refuse(self) -> float:
        self.overrun += 1
        if self.overrun > GRACE:
            raise Overrun
        return self.best

    @kernel
    def improve(self, x: Point, value: float) -> None:
        """Note that the evaluation about to be counted beats the best so far, or is NaN."""
        if math.isnan(value):
            raise RunError(NO_VALUE)
        if not self.contains(x):
            self.outside += 1
            self.best_outside = min(self.best_outside, value)
            return
        if self.noise.possible and value <= self.target < self.best:
            value = self.noise.confirm(self, x, value)
        if value < self.best:
            copy(x, self.best_point)
            self.record(value)
            self.best = value

    @inlined
    def record(self, value: float) -> None:
        evaluation, entry = self.evaluations + 1, self.improvements
        if entry > WHOLE_TRACE and evaluation <= checkpoint(self.trace[entry - 1]["evaluation"]):
            entry -= 1
        self.trace[entry]["evaluation"] = evaluation
        self.trace[entry]["value"] = self.sign * value
        self.improvements = entry + 1
        if entry < len(self.trace_points):
            copy(self.best_point, self.trace_points[entry])
        if value <= self.target:
            self.done = True

    @inlined
    def budget(self) -> int:
        """The evaluations behind the best point: those allowed, or without a limit those made."""
        return self.max_evaluations if self.max_evaluations < UNLIMITED else self.evaluations

    @kernel
    def judge_best(self) -> None:
        """Settle what the best point is worth, at the end of a run or a period."""
        self.strayed |= self.best_outside < self.best
        self.best_outside = math.inf
        if self.noise.possible and self.best < math.inf:
            self.best = self.noise.score(self, self.best_point, self.best)

    @kernel
    def finish(self) -> None:
        self.judge_best()
        if self.noise.seen:
            for entry in range(min(self.improvements - 1, len(self.trace_points))):
                seen = self.sign * self.trace[entry]["value"]
                fresh = self.noise.afresh(self, self.trace_points[entry], seen)
                self.trace[entry]["value"] = self.sign * fresh

    def outcome(self, seconds: float) -> Outcome:
        best, target, trace = self.best, self.target, self.trace[: self.improvements].copy()
        if self.noise.seen and len(trace):
            trace["value"] = self.sign * descent_to(best, self.sign * trace["value"])
        return Outcome(
            "ok",
            None if math.isnan(target) else best <= target,
            self.evaluations,
            self.sign * best,
            seconds,
            Details(self.solution(self.best_point) if len(trace) else None, trace),
            self.extras(),
        )

    def extras(self) -> dict[str, float] | None:
        extras = {NOISE: self.noise.deviation} if self.noise.seen else {}
        if self.strayed:
            extras[OUTSIDE] = self.outside
        return extras or None

    def solution(self, x: Point) -> Point:
        if self.problem.decode:
            return self.problem.decode(x)
        return x.astype(np.float64 if self.gene is np.float64 else np.int64)


@inlined
def copy(source: Point, target: Point) -> None:
    """`target[:] = source`, which numba makes many times slower by allowing for overlap."""
    for i in range(len(target)):
        target[i] = source[i]


@inlined
def checkpoint(evaluation: int) -> int:
    """`evaluation` rounded up to two significant digits."""
    unit = 1
    while evaluation > 100 * unit:
        unit *= 10
    return (evaluation + unit - 1) // unit * unit
