import numpy as np

from tuner.search.coding import Coding, Setting
from tuner.study.expressions import condition_of
from tuner.study.model import Heuristic
from tuner.study.space import Parameter, Range, Space

FIRST = Space(
    (
        Parameter("op", ("swap", "insert")),
        Parameter("n", range=Range(2, 50, log=True, integer=True)),
        Parameter("rate", range=Range(1e-6, 1.0, log=True), when=condition_of({"op": ("swap",)})),
        Parameter("fixed", (7,)),
    ),
    exclude=(condition_of({"op": ("insert",), "n": (2, 3)}),),
)
SECOND = Space((Parameter("size", (100, 5, 20)),), cases=({"a": 1, "b": 2}, {"a": 3, "b": 4}))
HEURISTICS = [Heuristic(name, "call", name, it) for name, it in (("one", FIRST), ("two", SECOND))]


def test_points_are_allowed_settings_and_survive_a_round_trip():
    coding = Coding(HEURISTICS)
    points = coding.valid(np.random.default_rng(0).random((500, len(coding.axes))))
    settings = [coding.setting(point) for point in points]
    assert sum(setting.heuristic.label == "two" for setting in settings) == 6
    for point, setting in zip(points, settings, strict=True):
        np.testing.assert_allclose(coding.encode(setting), point, atol=1e-4)
        if setting.heuristic.label == "one":
            params = setting.params
            assert ("rate" in params) == (params["op"] == "swap")
            assert type(params["n"]) is int
            assert (2 if params["op"] == "swap" else 4) <= params["n"] <= 50


def test_settings_outside_the_space_have_no_point():
    coding, inside = Coding(HEURISTICS), {"op": "insert", "n": 10, "fixed": 7}
    assert coding.encode(Setting(HEURISTICS[0], inside)) is not None
    for change in (
        {"n": 51},
        {"n": 2},
        {"op": "flip"},
        {"fixed": 8},
        {"rate": 0.5},
        {"op": "swap"},
    ):
        assert coding.encode(Setting(HEURISTICS[0], inside | change)) is None
