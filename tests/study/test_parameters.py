import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.core.errors import TunerError
from tuner.study.expressions import condition_of
from tuner.study.keys import canonical
from tuner.study.space import Parameter, Range, Space
from tuner.study.spec import load_study


def anything(seed, **params):
    return 0


def typed(seed, count: int = 3, rate: float = 0.5, mode="a"):
    return 0


def grid(function=anything, **table):
    study = load_study({"heuristics": {"h": {"call": function, **table}}})
    return [cell.params for cell in study.cells()]


def values(entry, name="x", function=anything):
    return [point[name] for point in grid(function, **{name: entry})]


def test_ranges_match_numpy():
    assert values({"range": [1e-5, 10], "log": True, "points": 7}) == [
        float(f"1e{power}") for power in range(-5, 2)
    ]
    assert values({"range": [0, 1], "points": 11}) == [tenths / 10 for tenths in range(11)]
    assert values({"range": [-0.1, 0.2], "points": 4}) == [-0.1, 0, 0.1, 0.2]
    assert values({"range": [3, 700], "log": True, "points": 9}) == pytest.approx(
        np.geomspace(3, 700, 9), rel=1e-11
    )


def test_a_range_is_real_unless_the_spec_or_the_annotation_says_otherwise():
    three = {"range": [0, 1], "points": 3}
    assert repr(values(three)) == "[0.0, 0.5, 1.0]"
    assert repr(values({**three, "integer": True})) == "[0, 1]"
    assert repr(values({"range": [1, 9], "points": 3}, "count", typed)) == "[1, 5, 9]"
    assert repr(values([1e3, 2], "count", typed)) == "[1000, 2]"
    assert repr(values(1, "rate", typed)) == "[1.0]"


def test_true_is_not_one_but_one_is_one_point_zero():
    assert repr(values([1, 1.0, True, "1", 0, False])) == "[1, True, '1', 0, False]"
    assert repr(grid(x=[1, True], exclude=[{"x": 1}])) == "[{'x': True}]"


def test_a_conditional_parameter_exists_only_where_its_condition_holds():
    points = grid(
        depth={"values": [1, 2], "when": {"kick": True}},
        kick={"values": [False, True], "when": {"op": ["swap", "insert"]}},
        op=["swap", "flip"],
    )
    assert points == [
        {"op": "swap", "kick": False},
        {"op": "swap", "kick": True, "depth": 1},
        {"op": "swap", "kick": True, "depth": 2},
        {"op": "flip"},
    ]


def test_a_condition_may_rest_on_a_default():
    assert grid(typed, rate={"values": [0.1], "when": {"mode": "a"}}) == [{"rate": 0.1}]


def test_cases_combine_with_lists_and_exclusions():
    points = grid(cases=[{"a": 1, "b": 2}, {"a": 3}], b=[5, 6], exclude=[{"a": 3, "b": [6]}])
    assert points == [{"a": 1, "b": 2}, {"a": 3, "b": 5}]


def test_own_keys_become_parameters_under_params():
    study = load_study(
        {"heuristics": {"h": {"call": anything, "timeout": 9, "params": {"timeout": [1, 2]}}}}
    )
    assert study.heuristics[0].timeout == 9
    assert [cell.params for cell in study.cells()] == [{"timeout": 1}, {"timeout": 2}]


def test_params_are_what_the_spec_sets_and_arguments_are_complete():
    (cell,) = load_study({"heuristics": {"h": {"call": typed, "count": 7}}}).cells()
    assert cell.params == {"count": 7}
    assert cell.arguments == {"count": 7, "rate": 0.5, "mode": "a"}


def test_a_dict_may_hold_arrays_ranges_and_tuples():
    points = grid(a=np.array([0.5]), b=range(4, 5), c=(np.int64(2),))
    assert repr(points) == "[{'a': 0.5, 'b': 4, 'c': 2}]"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": {"range": [1, 2]}}, "needs `points` or `values` for the range of x"),
        ({name: list(range(10)) for name in "abcdefghijklmno"}, "1,000,000,000,000,000 cells"),
        ({"x": [1, 2], "exclude": [{"x": [1, 2]}]}, "the grid is empty"),
    ],
)
def test_a_space_without_a_usable_grid_loads_for_refine(table, message):
    study = load_study({"heuristics": {"h": {"call": anything, **table}}})
    with pytest.raises(TunerError, match=message):
        study.cells()


@st.composite
def spaces(draw):
    parameters, conditions = [], {}
    for name in "abcde"[: draw(st.integers(1, 5))]:
        parents = draw(st.lists(st.sampled_from(parameters), max_size=2)) if parameters else []
        when = {each.name: each.values[: draw(st.integers(1, 3))] for each in parents}
        conditions[name] = when
        parameters.append(
            Parameter(name, tuple(range(draw(st.integers(1, 3)))), when=condition_of(when))
        )
    return Space(tuple(parameters)), conditions


@settings(max_examples=100, derandomize=True, deadline=None)
@given(spaces())
def test_count_and_grid_agree_with_brute_force(drawn):
    (space, conditions), expected = drawn, set()
    for chosen in itertools.product(*(each.values for each in space.parameters)):
        point = {}
        for parameter, value in zip(space.parameters, chosen, strict=True):
            if all(
                point.get(name) in allowed for name, allowed in conditions[parameter.name].items()
            ):
                point[parameter.name] = value
        expected.add(canonical(point))
    assert sorted(map(canonical, space.grid())) == sorted(expected)
    assert space.count() == len(expected)


def test_a_range_keeps_its_ends_exactly():
    assert Range(1 / 3, 2 / 3, log=True).points(2) == (1 / 3, 2 / 3)
