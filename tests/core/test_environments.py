"""Environments that a generator yields, against a log of what the objective was given."""

import numpy as np
import pytest

from tuner.core.compiled import compiled
from tuner.core.engine import Engine
from tuner.core.errors import RunError
from tuner.core.problem import Changes, Domain, Problem, Stop
from tuner_heuristics.random_search import random_search

BOX = Domain("real", 3, -5, 5)


def cost(x, centres, floor, scale=1.0):
    nearest = np.inf
    for row in range(len(centres)):
        distance = 0.0
        for i in range(len(x)):
            distance += abs(x[i] - centres[row, i])
        nearest = min(nearest, distance)
    return floor + scale * nearest


def drifting(rng):
    """The arrays change their shape, and `floor` its type."""
    floor = 1
    while True:
        yield {
            "centres": rng.uniform(-4, 4, (rng.integers(1, 4), 3)),
            "floor": floor,
            "optimum": floor,
        }
        floor += 0.5


def problem(objective=cost, environments=drifting, domain=BOX, moves=True, **more):
    changes = Changes(50, 4, optimum_moves=moves)
    return Problem(domain, objective, changes=changes, environments=environments, **more)


def run(problem, stop=Stop(), seed=1, change_seed=2):  # noqa: B008
    return Engine(problem, stop).run(random_search, {"population": 7}, seed, change_seed)


def test_periods_and_a_moving_target_agree_with_a_log():
    log = []
    logged = problem(lambda x, **given: log.append(cost(x, **given)) or log[-1])
    outcome = run(logged, Stop(gap=1.0))
    optima, periods = np.array([1, 1.5, 2, 2.5]), outcome.details.periods
    best = np.minimum.accumulate(np.reshape(log, (4, 50)), axis=1)
    met = best <= 2 * optima[:, None]
    assert outcome.details.optima.tolist() == optima.tolist()
    assert periods["best"].tolist() == best[:, -1].tolist()
    assert periods["best_sum"] == pytest.approx(best.sum(axis=1))
    assert periods["hit"].tolist() == (met[:, -1] * (met.argmax(axis=1) + 1)).tolist()
    assert 0 < met[:, -1].sum() < 4


def test_a_compiled_objective_gives_the_same_run():
    plain, fast = (run(problem(it, arguments={"scale": 2.0})) for it in (cost, compiled(cost)))
    assert plain.details.periods.tolist() == fast.details.periods.tolist()


def test_environments_follow_the_change_seed_alone():
    def seen(seed, change_seed):
        log = []
        run(
            problem(lambda x, centres, floor: log.append(centres[0, 0]) or 0),
            Stop(),
            seed,
            change_seed,
        )
        return log

    assert seen(1, 5) == seen(2, 5) != seen(1, 6)


@pytest.mark.parametrize("kind", ["integer", "binary", "permutation"])
def test_any_domain_can_change(kind):
    def sweep(run):
        while not run.done:
            run.next_generation(run.evaluate(run.random_point()))

    levels = lambda rng: ({"level": level} for level in (3, 1, 4, 2))  # noqa: E731
    changing = problem(lambda x, level: level + x.min(), levels, Domain(kind, 4), moves=False)
    details = Engine(changing, Stop()).run(sweep, {}, 1).details
    assert (details.periods["best"].tolist(), details.optima) == ([3, 1, 4, 2], None)


@pytest.mark.parametrize(
    ("environments", "error", "words"),
    [
        (lambda rng: [{"optimum": 0}] * 3, RunError, "ended after 3"),
        (lambda rng: [{"optimum": 0}, {}], RunError, "others do not"),
        (lambda rng: [{"optimum": 0}, 5], RunError, "has to be a dict"),
        (lambda rng: [{"optimum": np.zeros(3)}], RunError, "best value"),
        (lambda rng: ({"optimum": 1 // n} for n in (1, 0)), ZeroDivisionError, "division"),
    ],
)
def test_faulty_environments_crash_the_run_and_say_why(environments, error, words):
    with pytest.raises(error, match=words):
        run(problem(lambda x: 0, environments))


@pytest.mark.parametrize("wrap", [lambda it: it, compiled], ids=["plain", "compiled"])
def test_an_objective_is_told_what_rivals_share(wrap):
    objective = wrap(lambda x, repetition, problem_seed: 1000.0 * repetition + problem_seed)
    engine = Engine(Problem(BOX, objective, wants={"repetition", "problem_seed"}), Stop(5))
    bests = [engine.run(random_search, {}, 1, 2**40 + 7, repetition=it).best for it in (3, 4)]
    assert bests == [3007, 4007]
