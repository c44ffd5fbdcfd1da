import tuner


@tuner.compiled  # without this line the same code runs as plain Python, which is easier to debug
def threshold_accepting(run, *, step=0.5, threshold=1.0):
    """Accept any step that is at most `threshold` worse."""
    x = run.random_point()
    fx = run.evaluate(x)
    while not run.done:
        y = run.mutate(x, step)
        fy = run.evaluate(y)
        if fy <= fx + threshold:
            x, fx = y, fy
