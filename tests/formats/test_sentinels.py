import numpy as np
import pytest

import tuner
from tuner.core.errors import Question, TunerError
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results


@pytest.fixture
def read(write):
    def read(text, goal="minimize", **options):
        return read_results(write(text), TableOptions(goal=goal, **options)).runs

    return read


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def long(name, GA, SA):
    """Each of the two has a row a problem, and a column a run."""
    return f"instance,algorithm,run,{name}\n" + "".join(
        f"p{problem},{algorithm},{run},{value:.10g}\n"
        for algorithm, values in (("GA", GA), ("SA", SA))
        for (problem, run), value in np.ndenumerate(values)
    )


def wide(GA, SA):
    rows = enumerate(zip(GA, SA, strict=True))
    return "instance,GA,SA\n" + "".join(f"p{i},{a:.2f},{b:.2f}\n" for i, (a, b) in rows)


def winner(path, **options):
    return tuner.load(path, goal="minimize", **options).ranking["heuristic"][0]


@pytest.mark.parametrize(
    ("name", "scale", "codes", "failed"),
    [
        ("time", 0.2, [-1], "-1"),
        ("Time (s)", 0.2, [-0.5], "-0.5"),
        ("error", 1, [-1], "-1"),
        ("error", 0.001, [-999], "-999"),
        ("cost", 500, [-1, -2], "-1,-2"),
        ("cost", 0.5, [0], "0"),
        ("runtime", 0.5, [0], "0"),
    ],
)
def test_sentinels_are_asked_about_at_any_scale(write, rng, name, scale, codes, failed):
    SA = (scale * rng.uniform(1, 9, (6, 5))).round(5)
    GA = 2 * SA
    GA[:, :3] = np.resize(codes, 3)
    path = write(long(name, GA, SA))
    with pytest.raises(Question, match=f"18 times, as in line 2.*--failed={failed}\\. "):
        winner(path)
    assert winner(path, failed=failed) == "SA"
    assert winner(path, failed="none") == "GA"


def test_what_an_answer_leaves_is_asked_about_next(read, rng):
    GA, SA = rng.uniform(10, 30, (2, 6, 8)).round(2)
    GA[:, 0], GA[:, 1], GA[:, 2:5] = -1, 0, 600
    text = long("time", GA, SA)
    with pytest.raises(Question, match=r"--failed=-1,0\. .*--failed=-1,none\."):
        read(text, failed="-1")
    with pytest.raises(Question, match=r"--failed=-1,0,600\. "):
        read(text, failed="-1,0")
    assert read(text, failed="-1,0,600")["best"].isna().sum() == 30
    assert read(text, failed="-1,none")["best"].isna().sum() == 6


@pytest.mark.parametrize(
    ("name", "GA", "SA"),
    [
        ("error", [[0, 0, 2.31]], [[3.52, 4.17, 2.95]]),
        ("gap", [[0, 0, 0]], [[35.2, 35.7, 35.5]]),
        ("cost", [[0, 0, 1]], [[3, 2, 5]]),  # violated constraints
        ("cost", [[0, 0, 1e-9, 0.31, 2.7]], [[3.5, 4.1, 2.9, 1.1, 7.7]]),  # convergence
        ("time", [[0, 0, 0.01]], [[3.52, 4.17, 2.95]]),  # a coarse clock
        ("time", [[0, 0, 0]], [[3.52, 4.17, 2.95]]),
        ("value", [[-1, -0.4, 0.3]], [[-0.7, 1.2, 2.5]]),
        ("value", [[-1, -1], [0.3, 0.4]], [[-1, -1], [0.5, 0.7]]),  # one problem's optimum
    ],
)
def test_ordinary_zeros_and_negative_values_are_results(read, name, GA, SA):
    assert read(long(name, GA, SA))["best"].tolist() == np.hstack([GA, SA]).ravel().tolist()


def test_negative_evaluations_are_failures_if_listed(read):
    text = long("evaluations", [[-1, 120]], [[300, 410]])
    with pytest.raises(TunerError, match=r"line 2.*--failed=-1"):
        read(text)
    assert read(text, failed="-1")["success"].tolist() == [False, True, True, True]


@pytest.mark.parametrize(("limit", "overshoot"), [(10000, 49), (10000, 300), (16384, 0)])
def test_runs_that_pile_up_at_a_limit_missed_their_target(read, rng, limit, overshoot):
    GA, SA = rng.integers(100, 300, (8, 10)), rng.integers(6000, 9000, (8, 10))
    GA[:, :6] = limit + rng.integers(min(overshoot, 1), overshoot + 1, (8, 6))
    text = long("evaluations", GA, SA)
    with pytest.raises(Question, match=f"48 end there.*--failed={limit}\\. "):
        read(text)
    assert read(text, failed=str(limit))["success"].tolist() == ([False] * 6 + [True] * 14) * 8


@pytest.mark.parametrize(("capped", "failed"), [(2, "1000,5000"), (1, "1000,inf")])
def test_a_limit_spares_problems_that_were_allowed_more(read, rng, capped, failed):
    limits = np.array([[1000], [5000]])
    GA, SA = (limits * rng.uniform([[[0.1]], [[0.5]]], [[[0.3]], [[0.8]]], (2, 2, 10))).round()
    GA[:capped, :6] = (limits + rng.integers(1, 9, (2, 6)))[:capped]
    text = long("evaluations", GA, SA)
    with pytest.raises(Question, match=f"--failed={failed}\\. "):
        read(text)
    assert (~read(text, failed=failed)["success"]).sum() == 6 * capped


@pytest.mark.parametrize(("limit", "overshoot"), [(3600, 1), (120, 4), (777, 0)])
def test_timeouts_in_a_wide_table_do_not_win_by_ranks(write, rng, limit, overshoot):
    GA, SA = rng.uniform(10, 30, 40), rng.uniform(40, 60, 40)
    GA[::4] = limit + overshoot * rng.random(10)
    path = write(wide(GA, SA))
    with pytest.raises(Question, match=f"10 end there.*--failed={limit}\\. "):
        winner(path)
    assert winner(path, failed=str(limit)) == "SA"


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        (long("cost", [[9999, 10200]], [[9000, 9500]]), "minimize"),
        (wide([9999, 20000], [9000, 19000]), "minimize"),
        (wide([9999, 10200], [9000, 9500]), "maximize"),
        (long("time", [[9999, 81000]], [[72000, 95000]]), "minimize"),
    ],
)
def test_a_sentinel_among_larger_results_is_no_limit(read, text, goal):
    assert read(text, goal, failed="9999")["best"].isna().sum() == 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.uniform(1, 100, shape),
        lambda rng, shape: rng.lognormal(3, 1, shape),
        lambda rng, shape: rng.integers(1, 6, shape),  # whole seconds
        lambda rng, shape: rng.normal([[[50]], [[20]]], 0.02, shape),  # fixed numbers of steps
        lambda rng, shape: rng.normal([[[5]], [[2]]], 0.002, shape) * rng.integers(1, 9, (20, 1)),
    ],
)
def test_times_without_a_limit_are_not_asked_about(read, rng, draw):
    for _ in range(5):
        assert read(long("time", *draw(rng, (2, 20, 10))))["best"].notna().all()
