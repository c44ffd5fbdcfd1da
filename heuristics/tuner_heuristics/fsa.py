"""Fast simulated annealing."""

from tuner.core.compiled import compiled
from tuner.core.runs import Run
from tuner_heuristics.parameters import Boundary, NonNegative, Positive


@compiled
def fsa(
    run: Run,
    *,
    T0: Positive = 0.01,
    n0: Positive = 10.0,
    alpha: NonNegative = 1.0,
    radius: Positive = 0.5,
    boundary: Boundary = "clip",
) -> None:
    """Fast simulated annealing: Cauchy steps, accepted by a Cauchy rule as the temperature falls.

    T0: the initial temperature, in units of the objective
    n0: the cooling delay; the temperature has halved after this many steps
    alpha: the cooling exponent
    radius: the scale of a step, in genes' own units or in extra bits flipped; tours ignore it
    boundary: how a step returns to an integer or real domain
    """
    run.set_boundary(boundary)
    x = run.random_point()
    fx = run.evaluate(x)
    run.next_generation(fx)
    T, k = T0, 0
    while not run.done:
        if run.changed:
            fx = run.evaluate(x)
        fy = run.try_move(x, fx, radius)
        # T * Cauchy < gain has probability 1/2 + atan(gain / T) / pi.
        gain, noise = fx - fy, run.draw.cauchy()
        if 0 < abs(gain) < T * abs(noise):  # otherwise any lower T decides alike, and pow is slow
            T = T0 / (1 + (k / n0) ** alpha)
        if T * noise < gain:
            run.take_move(x)
            fx = fy
        run.next_generation(fx)
        k += 1
