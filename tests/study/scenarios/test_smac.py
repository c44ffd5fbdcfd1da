import itertools
import math

import pytest

import tuner
from tuner.api.studies import checked_study
from tuner.core.errors import RunError
from tuner.study.conventions import Convention

OLD = """
    @1:mode {fast, slow,off}[slow]  # a comment
    level {1, 2, 3} [2]
    n [1, 3] [2]il
    x-rate {0.10, 1e-3} [0.1]
    Conditionals:
    n | @1:mode in {fast, slow}
    n | level in {1,2}
    x-rate | n in {3}
    Forbidden:
    {@1:mode=fast, level=1}
    {n=1, level=2}
"""
NEW = """
    mode categorical {fast, slow, off} [slow]
    level ordinal {low, mid, high} [mid]
    k categorical {2, 10} [2]
    n integer [1, 3] [2] log
    n | mode != off && level > low || k == 10
    { n * k > 25 }
    { (mode == fast) && level <= mid && k < 5 }
"""


def settings_of(space, names):
    return {tuple(each.get(name) for name in names) for each in space.settings()}


def test_the_old_format(write, space_of):
    space = space_of(write("old.pcs", OLD))
    expected = set()
    for mode, level, n, rate in itertools.product(
        ["fast", "slow", "off"], [1, 2, 3], [1, 2, 3], ["0.10", "1e-3"]
    ):
        n = n if mode != "off" and level < 3 else None
        if (mode, level) != ("fast", 1) and (n, level) != (1, 2):
            expected.add((mode, level, n, rate if n == 3 else None))
    assert settings_of(space, ["@1:mode", "level", "n", "x-rate"]) == expected
    assert space.default_setting == {"@1:mode": "slow", "level": 2, "n": 2}


def test_the_new_format(write, space_of):
    space = space_of(write("new.pcs", NEW))
    expected = set()
    for mode, level, k, n in itertools.product(
        ["fast", "slow", "off"], ["low", "mid", "high"], [2, 10], [1, 2, 3]
    ):
        n = n if (mode != "off" and level != "low") or k == 10 else None
        if (n, k) != (3, 10) and not (mode == "fast" and level != "high" and k == 2):
            expected.add((mode, level, k, n))
    assert settings_of(space, ["mode", "level", "k", "n"]) == expected
    assert [each.range.log for each in space.parameters if each.range] == [True]


@pytest.fixture
def smac(write, runner):
    def smac(settings="", pcs="x integer [1, 9] [8]"):
        """Laid out like AClib, with paths that start above the scenario."""
        write("algorithms/params.pcs", pcs)
        write("sets/train.txt", "sets/a.cnf SAT\nsets/b.cnf\n")
        write("sets/test.txt", "sets/c.cnf\n")
        for name in "abc":
            write(f"sets/{name}.cnf", name)
        runner(name="algorithms/wrapper")
        return write(
            "scenarios/mine/scenario.txt",
            "algo = sh algorithms/wrapper --mem=100\npcs-file = ./algorithms/params.pcs\n"
            "execDir = .\nrun_obj = runtime\noverall_obj = MEAN10\ncutoff_time 7.5\n"
            "instance_file = sets/train.txt\ntest_instance_file = sets/test.txt\n"
            f"runcount-limit = 60\noutdir = out\n{settings}",
        )

    return smac


def test_a_wrapper_is_called_as_by_smac(smac, runner, tmp_path):
    scenario = smac()
    calls = runner(
        'status=SAT; [ "$8" -gt 7 ] && status=TIMEOUT\n'
        'echo "Result for ParamILS: $status, $8, 0, 0, $6"; echo done; exit 10',
        "algorithms/wrapper",
    )
    report = tuner.refine(scenario, jobs=1, quiet=True)
    made = calls()
    assert not report.crashed
    assert report.as_json()["refine"]["changed"] == {"x": 1}
    assert {call.folder for call in made} == {str(tmp_path)}
    assert {(*call.words[:3], call.words[4], call.words[6]) for call in made} == {
        ("--mem=100", f"sets/{name}.cnf", info, "2147483647", "-x")
        for name, info in [("a", "SAT"), ("b", "0"), ("c", "0")]
    }
    assert max(float(call.words[3]) for call in made) == 7.5
    assert checked_study(scenario).report.penalty == 10


def test_quality_without_instances_in_the_second_aclib_style(smac):
    study = checked_study(smac("run_obj = quality\nuse-instances = false\ntae = aclib"))
    words = study.heuristics[0].command.line({"problem_seed": 4, "x": 2})
    assert " ".join(words[3:]) == "--instance 0 --cutoff 7.5 --seed 4 --config -x 2"
    assert study.report.rank_by == "best"


@pytest.mark.parametrize(
    ("settings", "pcs", "expected"),
    [
        ("run_obj = runlength", "", "line 11: run_obj = runlength is not supported"),
        ("overall_obj = median", "", "overall_obj = median is not supported"),
        ("cutoff_time = 1,5", "", "cutoff_time is '1,5'"),
        ("paramfile = none.pcs", "", "There is no none.pcs"),
        ("", "y [0, 1]", "params.pcs, line 2: 'y [0, 1]' is no parameter"),
        ("", "y {a, b} [c]", "params.pcs, line 2: y has no value 'c'"),
        ("", "x | y in {a}", "params.pcs, line 2: y is no parameter"),
    ],
)
def test_refusals(smac, refused, settings, pcs, expected):
    assert expected in refused(smac(settings, f"x [0, 1] [0]\n{pcs}"))


@pytest.mark.parametrize(
    ("output", "line", "bound", "expected"),
    [
        ("1e3\n", None, None, {"best": 1000, "seconds": None}),
        ("-2\n0.5\n", None, None, {"best": -2, "seconds": 0.5}),
        ("warning: old\n7 2\n", None, None, {"best": 7, "seconds": 2}),
        ("-Inf", None, None, {"best": math.inf, "seconds": None}),
        ("3 3", None, 5, {"success": True, "seconds": 3}),
        ("5 5", None, 5, {"success": False, "seconds": 5}),
        ("50 0.1", None, 5, {"success": False, "seconds": 0.1}),
        ("", "UNSAT, 2.5, -1, 0, 1, extra, data", 5, {"success": True, "seconds": 2.5}),
        ("", "SAT, 5.2, 0, 0, 1", 5, {"success": False, "seconds": 5}),
        ("", "TIMEOUT, 1, 0, 0, 1", 5, {"success": False, "seconds": 1}),
        ("", "TIMEOUT, -1, 0, 12.5, 1", None, {"best": 12.5, "seconds": None}),
        ("", '{"status": "SUCCESS", "cost": 4, "runtime": 2}', None, {"best": 4, "seconds": 2}),
    ],
)
def test_results(output, line, bound, expected):
    assert Convention("irace").report(output, line, bound) == expected


@pytest.mark.parametrize(
    ("name", "output", "line"),
    [
        *(("irace", output, None) for output in ("", "1 2 3", "1,5", "Best 7")),
        *(("smac", "", line) for line in ("CRASHED, 0, 0, 0, 1", "SAT, 1", "{", '{"cost": 1}')),
        ("smac", "7", None),
    ],
)
def test_what_is_no_result(name, output, line):
    with pytest.raises(RunError):
        Convention(name).report(output, line, None)
