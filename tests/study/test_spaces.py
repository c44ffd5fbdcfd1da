"""Real solvers' spaces: defaults, dependent bounds, steps, forbidden regions and instance lists."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from tuner.core.errors import TunerError
from tuner.search.coding import Coding, Setting
from tuner.study.spec import load_study

ACO = {
    "algorithm": {"values": ["as", "mmas", "ras"], "default": "mmas"},
    "ants": {"range": [5, 100], "integer": True, "default": 25},
    "rank": {
        "range": [1, "ants"],
        "integer": True,
        "default": 6,
        "when": "algorithm == 'ras' or ants > 50",
    },
    "alpha": {"range": [0, 5], "step": 0.01, "default": 1},
    "rho": {"range": [1e-4, 2 / 3], "log": True, "default": 0.0123456789},
    "floor": {"range": ["rho / 3", "2 * rho"], "default": 0.02},
    "effort": {"values": ["low", "mid", "high"], "ordered": True, "default": "low"},
    "rule": {"values": [2, 0, 1], "ordered": False, "default": 0},
    "exclude": ["alpha < 1 and ants < 30", {"algorithm": "as", "rule": 2}],
}
DEFAULTS = {name: ACO[name]["default"] for name in ACO.keys() - {"rank", "exclude"}}
UNIT = {"range": [0, 1]}


def anything(seed, **params):
    return 0


def typed(seed, count: int = 3, rate: float = 0.5, limit=None, memory_limit="1 GB"):
    return 0


def study_of(function=anything, refine=(), **table):
    return load_study({"heuristics": {"h": {"call": function, **table}}, "refine": dict(refine)})


def coding_of(function=anything, **table):
    return Coding(study_of(function, **table).heuristics)


def sampled(count, **table):
    coding = coding_of(**table)
    return [coding.setting(it).params for it in coding.sample(np.random.default_rng(0), count)]


def grid(**table):
    return [cell.params for cell in study_of(**table).cells()]


def is_legal_aco(it):
    return (
        ("rank" in it) == (it["algorithm"] == "ras" or it["ants"] > 50)
        and 1 <= it.get("rank", 1) <= it["ants"]
        and it["alpha"] == round(it["alpha"], 2)
        and it["rho"] / 3 <= it["floor"] <= 2 * it["rho"]
        and not (it["alpha"] < 1 and it["ants"] < 30)
        and (it["algorithm"], it["rule"]) != ("as", 2)
    )


def test_points_are_legal_and_survive_a_round_trip():
    coding, rng = coding_of(**ACO), np.random.default_rng(0)
    rows = rng.uniform(-0.1, 1.1, (400, len(coding.axes)))
    for row, point in zip(rows.clip(0, 1), coding.legal(rows), strict=True):
        assert is_legal_aco(coding.setting(row).params) == (not np.isnan(point).all())
    for point in [*coding.valid(rows), *coding.sample(rng, 200)]:
        setting = coding.setting(point)
        assert is_legal_aco(setting.params)
        np.testing.assert_allclose(coding.encode(setting), point, atol=1e-4)
        assert coding.setting(coding.encode(setting)) == setting


def test_values_from_another_sampler_are_moved_onto_steps_and_inside_bounds():
    coding = coding_of(**ACO)
    chosen = {**DEFAULTS, "algorithm": "ras", "rank": 90, "alpha": 1.2345, "floor": 1}
    built = coding.build(lambda position: chosen[coding.axes[position].name]).params
    assert built == {**chosen, "rank": 25, "alpha": 1.23, "floor": 2 * DEFAULTS["rho"]}
    assert coding.encode(Setting(coding.heuristics["h"], {**built, "rank": 26})) is None


def test_the_origin_is_exactly_the_defaults():
    coding = coding_of(**ACO)
    (defaults,) = coding.defaults()
    assert defaults.params == DEFAULTS
    assert not np.isnan(coding.origin).any()
    assert coding.setting(coding.legal(coding.origin[None])[0]) == defaults
    changed = {**DEFAULTS, "algorithm": "ras", "rank": 6, "alpha": 1.0}
    assert defaults.heuristic.space.changed(changed) == {"algorithm": "ras"}


def test_a_function_s_own_defaults_count_unless_the_spec_gives_others():
    coding = coding_of(typed, count={"range": [5, 9]}, rate={**UNIT, "default": 0}, limit=[1, 2])
    assert coding.defaults()[0].params == {"count": 3, "rate": 0.0}
    np.testing.assert_equal(coding.origin, [np.nan, 0, np.nan])
    assert coding.without_default == []


def test_defaults_are_needed_only_where_they_are_active():
    coding = coding_of(on={"values": [0, 1], "default": 0}, x={**UNIT, "when": "on"}, fixed=3)
    assert coding.defaults()[0].params == {"on": 0, "fixed": 3}
    assert coding.without_default == ["x"]
    assert coding_of(x=UNIT, y={**UNIT, "default": 1}).defaults() == []


def test_a_default_in_the_spec_changes_no_cell():
    def cells(**default):
        study = study_of(typed, count={"values": [3, 4], **default})
        return [(it.key, it.seed(0), it.arguments) for it in study.cells()]

    assert cells(default=4) == cells()


def test_order_follows_the_kind_of_value_unless_the_spec_says():
    axes = coding_of(
        a=[5, 1],
        b=["x", "y"],
        c={"values": [5, 1, 0], "ordered": True},
        d={"values": [5, 1], "ordered": False},
        e={"range": [0, 2], "integer": True, "ordered": False},
    ).axes
    assert [(axis.choices, axis.ordered) for axis in axes] == [
        ((1, 5), True),
        (("x", "y"), False),
        ((5, 1, 0), True),
        ((5, 1), False),
        ((0, 1, 2), False),
    ]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"range": [0, 0.3], "step": 0.1}, [0.0, 0.1, 0.2, 0.3]),
        ({"range": [-0.25, 0.5], "step": 0.3}, [-0.25, 0.05, 0.35]),
        ({"range": [10, 35], "step": 10, "integer": True}, [10, 20, 30]),
        ({"range": [0.015, 0.04], "digits": 2, "log": True}, [0.02, 0.03, 0.04]),
        ({"range": [1e-30, 3e-30], "step": 1e-30}, [1e-30, 2e-30, 3e-30]),
    ],
)
def test_a_step_gives_clean_values_to_a_grid_and_a_search(entry, expected):
    assert repr([it["x"] for it in grid(x=entry)]) == repr(expected)
    assert repr(sorted({it["x"] for it in sampled(100, x=entry)})) == repr(expected)


def test_a_grid_follows_dependent_bounds():
    def pairs(**entry):
        return [(it["n"], it["k"]) for it in grid(k={"range": [2, "n"], **entry}, n=[1, 2, 4])]

    assert pairs(step=1, integer=True) == [(2, 2), (4, 2), (4, 3), (4, 4)]
    assert pairs(points=2) == [(2, 2), (4, 2), (4, 4)]
    assert pairs(values=[3]) == [(4, 3)]


def test_a_parameter_is_inactive_with_what_its_bounds_name():
    table = {"on": [0, 1], "n": {"values": [2], "when": "on"}, "k": {"range": [1, "n"], "step": 1}}
    assert grid(**table) == [{"on": 0}, {"on": 1, "n": 2, "k": 1}, {"on": 1, "n": 2, "k": 2}]
    assert coding_of(**table).size == 3


def test_samples_are_uniform_between_dependent_bounds():
    whole = {"range": [1, "n"], "integer": True}
    counts = Counter((it["n"], it["k"]) for it in sampled(2000, n=[2, 4], k=whole))
    assert stats.chisquare([counts[2, 1], counts[2, 2]]).pvalue > 0.01
    assert stats.chisquare([counts[4, k] for k in (1, 2, 3, 4)]).pvalue > 0.01
    shares = [it["y"] / it["x"] for it in sampled(500, x={"range": [1, 9]}, y={"range": [0, "x"]})]
    assert stats.kstest(shares, "uniform").pvalue > 0.01


def test_a_value_has_digits_to_suit_its_own_bounds():
    settings = sampled(100, x={"range": [1, 1e7], "log": True}, y={"range": [0, "x"]})
    assert all(0 < it["y"] < it["x"] and len(f"{it['y']:.15g}".strip("0.")) <= 6 for it in settings)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"on": False, "x": {**UNIT, "when": "on"}}, "nothing to tune"),
        ({"x": {"range": [-1e308, 1e308]}}, "beyond the precision"),
        ({"x": {"range": [0, 1e-310]}}, "beyond the precision"),
    ],
)
def test_a_space_that_cannot_be_searched_is_refused(table, message):
    with pytest.raises(TunerError, match=message):
        coding_of(**table).refuse_if_trivial()


def test_a_search_meets_exactly_the_settings_of_a_small_space():
    table = {
        "cases": [{"a": 1}, {"a": 2, "k": 9}, {"a": 3}],
        "k": {"range": ["a", 2], "integer": True},
        "w": {"values": ["x", "y"], "when": "k > 1"},
        "exclude": ["w == 'y' and a == 1"],
    }
    expected = [
        {"a": 1, "k": 1},
        {"a": 1, "k": 2, "w": "x"},
        {"a": 2, "k": 9, "w": "x"},
        {"a": 2, "k": 9, "w": "y"},
    ]
    coding = coding_of(**table)
    assert [it.params for it in coding.settings()] == expected
    points = coding.valid(np.random.default_rng(0).random((200, 3)))
    assert sorted(str(coding.setting(it).params) for it in points) == sorted(map(str, expected))


def test_switches_that_each_gate_a_choice_are_counted_without_listing_them():
    table = {}
    for index in range(15):
        table[f"s{index}"] = [False, True]
        table[f"c{index}"] = {"values": ["a", "b"], "when": {f"s{index}": True}}
    coding = coding_of(**table)
    coding.refuse_if_trivial()
    assert coding.size == coding.heuristics["h"].space.count() == 3**15


def test_a_chain_of_a_thousand_conditions():
    table = {"x0": {"values": [0, 1], "default": 1}}
    for index in range(1, 1000):
        table[f"x{index}"] = {"values": [1, 0], "default": 1, "when": f"x{index - 1} == 1"}
    coding = coding_of(**dict(reversed(table.items())))
    assert len(coding.defaults()[0].params) == 1000
    assert coding.size == 1001
    assert coding.heuristics["h"].space.first() == coding.defaults()[0].params
    for point in coding.sample(np.random.default_rng(0), 5):
        *ones, last = coding.setting(point).params.values()
        assert all(ones) and last == 0


X = [f"x{index}" for index in range(40)]


@pytest.mark.parametrize(
    ("names", "entry", "rules"),
    [
        (
            X,
            {"values": [0, 1, 2, 3]},
            [f"{a} != {b}" for a, b in zip(X[::2], X[1::2], strict=True)],
        ),
        (X, {"values": [0, 1]}, [f"{' + '.join(X)} > 2"]),
        (X[:9], UNIT, [f"{a} >= {b}" for a, b in itertools.pairwise(X[:9])]),
        (X[:4], UNIT, ["x0 + x1 + x2 > 0.01"]),
        (X[:2], UNIT, ["abs(x0 - 0.3) > 0.002 or abs(x1 - 0.6) > 0.002"]),
    ],
)
def test_a_space_that_is_nearly_all_forbidden_gives_varied_legal_samples(names, entry, rules):
    settings = sampled(50, **dict.fromkeys(names, entry), exclude=rules)
    assert not any(eval(rule, {}, it) for rule in rules for it in settings)
    assert len(set(map(str, settings))) > 40


def test_a_space_that_is_all_forbidden_is_refused_with_the_rule():
    coding = coding_of(x=UNIT, y=UNIT, exclude=["x > 0.9", "x + y >= 0"])
    with pytest.raises(TunerError, match=r"forbids 100% .* `exclude` has x \+ y >= 0"):
        coding.refuse_if_trivial()


def test_the_example_of_a_space_is_legal():
    assert study_of(**ACO).heuristics[0].space.first() == DEFAULTS
    assert study_of(x=UNIT, exclude=["x < 0.9"]).heuristics[0].space.first()["x"] >= 0.9


def test_a_start_takes_its_defaults():
    study = study_of(refine={"start": [{"algorithm": "ras", "ants": 5.0}]}, **ACO)
    params = Coding(study.heuristics).completed(study.refine.start[0]).params
    assert params == {**DEFAULTS, "algorithm": "ras", "ants": 5, "rank": 5}
    assert type(params["ants"]) is int


def test_a_start_finds_its_heuristic_and_its_case():
    heuristics = {
        "one": {"call": anything, "x": UNIT},
        "two": {"call": anything, "x": UNIT, "cases": [{"a": 1, "b": 2}, {"a": 3, "b": 4}]},
    }
    coding = Coding(load_study({"heuristics": heuristics}).heuristics)
    assert coding.completed({"a": 3, "x": 1}).key == 'two {"a": 3, "b": 4, "x": 1}'
    assert coding.completed({"heuristic": "one", "x": 0}).key == 'one {"x": 0}'
    with pytest.raises(TunerError, match="Say which heuristic"):
        coding.completed({"x": 1})


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"antz": 5}, "Did you mean 'ants'?"),
        ({"ants": 101}, "ants cannot be 101. Give it a value from [5, 100]"),
        ({"alpha": 1.005}, "[0, 5] in steps of 0.01"),
        ({"rank": 3}, "rank is inactive here: it needs algorithm == 'ras' or ants > 50"),
        ({"algorithm": "ras", "rank": 30}, "rank has to be in [1, ants]"),
        ({"alpha": 0}, "`exclude` has alpha < 1 and ants < 30"),
        ({"heuristic": "g"}, 'no heuristic "g"'),
        ({"ants": [5, 6]}, "one value for each name"),
    ],
)
def test_a_faulty_start_is_refused_when_the_spec_loads(start, message):
    with pytest.raises(TunerError, match=r"refine\.start") as caught:
        study_of(refine={"start": [start]}, **ACO)
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"x": {**UNIT, "default": 2}}, "The default 2 is not in the range [0, 1]"),
        ({"x": {**UNIT, "step": 0.5, "default": 0.3}}, "in steps of 0.5"),
        ({"x": {"values": ["a"], "default": "b"}}, "not among the values"),
        ({"x": {**UNIT, "default": 1}, "exclude": "x > 0.5"}, "defaults are not allowed"),
        ({"n": 2, "x": {"range": [0, "m"]}}, "`range` names 'm'"),
        ({"x": {"range": [0, "y"]}, "y": {"range": [0, "x"]}}, "go in a circle"),
        ({"x": {**UNIT, "when": "y > 0"}, "y": {**UNIT, "when": "x > 0"}}, "go in a circle"),
        ({"x": UNIT, "y": {"range": [0, "1 / x"]}}, "not always a finite number"),
        ({"x": UNIT, "y": {"range": [5, "x"]}}, "[5, x] has to rise"),
        ({"x": UNIT, "y": {"range": ["x", 5], "log": True}}, "has to stay above 0"),
        ({"x": {**UNIT, "step": 2}}, "does not suit"),
        ({"x": {**UNIT, "step": 0}}, "above 0"),
        ({"x": {**UNIT, "step": 0.5, "integer": True}}, "step cannot be 0.5"),
        ({"x": {**UNIT, "ordered": False}}, "makes a choice of every value"),
        ({"x": {"range": [2, 1]}, "y": {"range": [0, "x"], "when": "x > 0"}}, "has to rise"),
        ({"memory_limit": 4096}, "A parameter of this name goes under `params`"),
        ({"memory_limit": "2,5 GB"}, 'such as "2 GB"'),
        ({"call": typed, "memory_limit": "2 GB"}, "as params.memory_limit"),
    ],
)
def test_one_mistake_gives_one_message(table, message):
    with pytest.raises(TunerError) as caught:
        study_of(**table)
    assert message in str(caught.value)
    assert "mistakes" not in str(caught.value)


LISTED = "[heuristics.h]\ncommand = ['python', '{file}']\n[problems.train]\nfile = %s\n"


def test_a_list_names_the_same_problems_as_the_spec_would(write, load):
    for name in "sets/a.cnf", "sets/deep/b c.cnf", "c.cnf":
        write(name, name)
    path = write("sets/train.txt", "")
    path.write_text('# mine\r\n\r\n a.cnf \r\n"deep\\b c.cnf"\r\n../c.cnf\r\na.cnf', "utf-16")
    listed = load(LISTED % "{ list = 'sets/train.txt' }")
    written = load(LISTED % "['sets/a.cnf', 'sets/deep/b c.cnf', 'c.cnf']")
    assert [it.key for it in listed.cells()] == [it.key for it in written.cells()]
    assert {"the file sets/train.txt", "the file c.cnf"} <= listed.fingerprints.keys()


@pytest.mark.parametrize(
    ("text", "message"),
    [("# x\n\ngone.cnf", 'train.txt, line 3: There is no file "gone.cnf"'), ("#", "lists 0 files")],
)
def test_a_faulty_list_is_refused(write, refusal, text, message):
    write("train.txt", text)
    assert message in refusal(LISTED % "{ list = 'train.txt' }")


def test_a_command_is_told_why_a_built_in_reads_its_files(write, load, refusal):
    write("a.vrp", "in a format of its own")
    spec = (LISTED % "'a.vrp'").replace("train", "tsp")
    assert "rename it, as in [problems.my_tsp]" in refusal(spec)
    assert load(spec.replace("problems.tsp", "problems.my_tsp")).problems[0].outline is None
