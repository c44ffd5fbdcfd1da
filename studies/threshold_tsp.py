import tuner


@tuner.compiled
def threshold_accepting(run, *, start=0.3, power=2.0):
    """Accept a 2-opt move that is worse by less than a threshold, which shrinks to zero."""
    x = run.random_point()
    fx = run.evaluate(x)
    while not run.done:
        left = 1 - run.evaluations / run.max_evaluations
        threshold = start * left**power * fx / run.size  # in units of the mean edge
        fy = run.try_move(x, fx, 1.0)
        if fy < fx + threshold:
            run.take_move(x)
            fx = fy
