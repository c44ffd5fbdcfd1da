import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tuner.core.errors import TunerError
from tuner.study.spec import load_study


def anything(seed, **params):
    return 0


def space_of(**table):
    return load_study({"heuristics": {"h": {"call": anything, **table}}}).heuristics[0].space


def excluded(rule, **table):
    """The settings that a rule forbids. One setting at a time and all at once have to agree."""
    whole, space = space_of(**table), space_of(**table, exclude=[rule])
    every = whole.settings()
    points = np.array([whole.encoding.encode(each) for each in every])
    forbidden = [space.is_excluded(each) for each in every]
    assert space.encoding.snap(points)[1].any(axis=1).tolist() == forbidden
    return list(itertools.compress(every, forbidden))


NUMBERS = st.recursive(
    st.sampled_from(["a", "b", "p['c']", "2", "0.5", "-1"]),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from("+-*"), inner),
        st.builds("{} {} 2".format, inner, st.sampled_from(["/", "//", "%"])),
        st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), inner, inner),
        st.builds("{}({})".format, st.sampled_from(["abs", "round", "floor", "ceil", "-"]), inner),
        st.builds("({}) ** 2".format, inner),
    ),
    max_leaves=4,
)
RELATIONS = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])
TRUTHS = st.recursive(
    st.one_of(
        st.builds("{} + 0 {} {} + 0".format, NUMBERS, RELATIONS, NUMBERS),
        st.builds("{} < {} <= {}".format, NUMBERS, NUMBERS, NUMBERS),
        st.sampled_from(["op == 'x'", "'y' != op", "op in ['x', 'z']", "op not in ('y',)", "on"]),
        st.sampled_from(["a in [0, b]", "b not in [1, 2]", "a == b", "(a if on else b) > 0"]),
    ),
    lambda inner: st.one_of(
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner),
        st.builds("(not {})".format, inner),
        st.builds("(({}) + ({}) == 1)".format, inner.map("not not {}".format), st.just("a > 0")),
    ),
    max_leaves=4,
)
TABLE = {
    "a": [-2, 0, 1],
    "b": {"range": [0, 2], "integer": True},
    "c": {"range": [0.5, 1.5], "step": 1},
    "op": ["x", "y", "z"],
    "on": [False, True],
}


@settings(max_examples=40, derandomize=True, deadline=None)
@given(TRUTHS)
def test_an_expression_means_what_it_does_in_python(rule):
    functions = {"floor": math.floor, "ceil": math.ceil}
    expected = [it for it in space_of(**TABLE).settings() if eval(rule, functions, {**it, "p": it})]
    assert excluded(rule, **TABLE) == expected


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        *[(f"x {relation} 1", False) for relation in ("==", "!=", "<", "<=", ">", ">=")],
        ("x not in [1]", False),
        ("x != on", False),
        ("max(x, 5) != 0", False),
        ("x ** 0 == 1", False),
        ("x", False),
        ("active(x)", False),
        ("not x == 1", True),
        ("x > 0 or not on", True),
    ],
)
def test_a_comparison_with_an_inactive_parameter_is_false(rule, holds):
    for x in {"values": [1, 2]}, {"range": [1, 2], "integer": True}, {"values": [1]}:
        forbidden = excluded(rule, on=[False, True], x={**x, "when": "on"})
        assert ({"on": False} in forbidden) == holds


@pytest.mark.parametrize(
    ("rule", "values", "expected"),
    [
        ("x == 1", [1, True, "1"], [1]),
        ("x == true", [1, True, "1"], [True]),
        ("x > 1", ["auto", 1, 2], [2]),
        ("x != 1", ["auto", 1, 2], ["auto", 2]),
        ("float(x) < 0.5", ["0.10", "0.7", "off"], ["0.10"]),
        ("x >= 'mid'", {"values": ["low", "mid", "high"], "ordered": True}, ["mid", "high"]),
        ("'mid' > x", {"values": ["low", "mid", "high"], "ordered": True}, ["low"]),
        ("1 / x > 9", [0, 1], [0]),
        ("round(x, 1) == 0.3", [0.26, 0.36], [0.26]),
        ("x > 1\n  and x < 3", [1, 2, 3], [2]),
    ],
)
def test_values_keep_their_kind(rule, values, expected):
    assert repr([each["x"] for each in excluded(rule, x=values)]) == repr(expected)


def test_text_parameters_can_be_compared_with_each_other():
    assert excluded("a == b", a=["x", "y"], b=["y", "z"]) == [{"a": "y", "b": "y"}]


@pytest.mark.parametrize("name", ["sat-prepro", "lambda", "@1:x", "µ", "p", "min"])
def test_any_name_can_be_asked_about(name):
    assert excluded(f"p[{name!r}] == 2", **{name: [1, 2]}) == [{name: 2}]
    if name in ("µ", "p", "min"):
        assert excluded(f"min({name}, 9) == 2", **{name: [1, 2]}) == [{name: 2}]


def test_a_long_sum_reaches_another_process():
    names = [f"x{index}" for index in range(500)]
    space = space_of(**{name: [0, 1] for name in names}, exclude=[" + ".join(names) + " > 499"])
    copy = pickle.loads(pickle.dumps(space))
    assert copy.is_excluded(dict.fromkeys(names, 1))
    assert not copy.is_excluded({**dict.fromkeys(names, 1), "x7": 0})


@pytest.mark.parametrize(
    ("rule", "message", "marked"),
    [
        ("ants > 5 and antz < 9", "Did you mean 'ants'?", "antz"),
        ("op == swap", "Text needs 'quotes'", "swap"),
        ("op == 'é' or op == 'swp'", "never occurs", "'swp'"),
        ("op in ['é', 'swapp']", '"swapp", which never occurs', "'é', 'swapp'"),
        ("ants == '5'", "never occurs", "'5'"),
        ("op > 'swap'", "`ordered = true`", "op"),
        ("op in 'swap'", "needs a list", "'swap'"),
        ("ants = 5", "Write `==`", "="),
        ("ants > 5 && ants < 9", "Write `and`", "&"),
        ("(ants > 5) | (ants < 2)", "Write `or`", "(ants > 5) | (ants < 2)"),
        ("ants > 0,5", "decimal point", "ants > 0,5"),
        ("var.beta > 1", "p['var.beta']", "var.beta"),
        ("sat-prepro > 1", "p['sat-prepro']", "sat"),
        ("ants is 5", "cannot use `is`", "5"),
        ("sin(ants) > 0", "no function 'sin'", "sin(ants)"),
        ("min(ants) > 0", "min(a, b)", "min(ants)"),
        ("ants > 1e999", "too large", "1e999"),
        ("ants > 1 and " * 20 + "bad and " + "ants > 1 and " * 20 + "true", "'bad'", "bad"),
        ("open('x', 'w')", "no function 'open'", "open('x', 'w')"),
        ("ants.__class__", "cannot have a dot", "ants.__class__"),
        ("[1 for ants in [1]]", "cannot have this", "[1 for ants in [1]]"),
    ],
)
def test_an_error_points_into_the_expression(rule, message, marked):
    table = {"ants": [1, 5], "op": ["swap", "é"], "var.beta": [1, 2], "sat-prepro": [1, 2]}
    with pytest.raises(TunerError, match=r"heuristics\.h\.exclude") as caught:
        space_of(**table, exclude=[rule])
    text, excerpt, marks = str(caught.value).splitlines()
    assert message in text
    assert excerpt[marks.index("^") : len(marks)] == marked
    assert len(excerpt) < 76


@pytest.mark.parametrize(
    "rule", ["", "x >", "-" * 5000 + "x", "(" * 500 + "x" + ")" * 500, "x+" * 40_000 + "x", "x\0"]
)
def test_an_unreadable_or_endless_expression_is_refused(rule):
    with pytest.raises(TunerError, match="`exclude`"):
        space_of(x=[0, 1], exclude=[rule])


PIECES = [*"xwp()[],+-*/%<.:'é19\ud800", "==", "**", "'a'", "None", "true", "1j", "min", "round"]
PIECES += ["float", "active", " in ", " not ", " or ", " if ", " else "]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_either_understood_or_refused(text):
    for table in {"exclude": [text]}, {"y": {"range": [0, text], "points": 2}}:
        try:
            space_of(x=[0, 1], w=["a", "b"], **table).grid()
        except TunerError as error:
            assert "heuristics.h" in str(error)
