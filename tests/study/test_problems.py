import pickle
import sys
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

from tuner.core.problem import Domain, Stop, Xor

FSA = "stop = { evaluations = 100, target = 'optimum' }\n[heuristics.fsa]\n"
RECTANGLE = """\
    TYPE: TSP
    DIMENSION: 4
    EDGE_WEIGHT_TYPE: EUC_2D
    NODE_COORD_SECTION
    1 0 0
    2 {0} 0
    3 {0} 1
    4 0 1
    EOF
"""
TOUR = "TYPE: TOUR\nDIMENSION: 4\nTOUR_SECTION\n1\n2\n3\n4\n-1\n"
BLOCK = "{0}\nn 2\nc 5\nz {1}\ntime 0.00\n1,{1},4,1\n2,1,3,0\n-----\n\n"


@pytest.fixture
def rectangles(write):
    for width in 2, 10:
        write(f"in/r{width}.tsp", RECTANGLE.format(width))
        write(f"in/r{width}.opt.tour", TOUR)
    write("optima.csv", "name,optimum\nr10,22\nr2,6\n")


def test_problems_expand_and_are_labelled_by_what_varies(load):
    study = load(FSA + "[problems.grid_tsp]\nwidth = [2, 4]\nheight = 2\n[problems.onemax]")
    assert [(case.label, case.stop.target) for case in study.problems] == [
        ("grid_tsp width=2", 4),
        ("grid_tsp width=4", 8),
        ("onemax", 100),
    ]


def test_a_gap_lies_on_the_worse_side_and_a_table_may_have_its_own_stop(load):
    study = load("""
        stop = { evaluations = 100, target = { gap = 0.25 } }
        [heuristics.fsa]
        [problems.onemax]
        [problems.grid_tsp]
        width = 2
        height = 2
        stop = { evaluations = 1e3 }
    """)
    assert [case.stop for case in study.problems] == [Stop(100, 75), Stop(1000, 5)]


@pytest.mark.parametrize(
    "keys",
    [
        "file = { glob = 'in/*.tsp' }\ntour = { glob = 'in/*.tour' }",
        "file = { glob = 'in/*.tsp' }\noptimum = 'optima.csv'",
        "file = ['in/r2.tsp', 'in\\r10.tsp']\noptimum = { r2 = 6, 'r10.tsp' = 22 }",
        "cases = [{ file = 'in/r2.tsp', optimum = 6 },"
        " { file = 'in/r10.tsp', tour = 'in/r10.opt.tour' }]",
    ],
)
def test_each_instance_gets_its_own_optimum(load, rectangles, keys):
    study = load(FSA + "[problems.tsp]\n" + keys)
    assert [(case.label, case.stop.target) for case in study.problems] == [("r2", 6), ("r10", 22)]


def test_a_tour_gives_the_optimum_for_an_outside_solver_too(load, rectangles):
    study = load("""
        [heuristics.h]
        command = ["python", "{file}"]
        [problems.data]
        file = "in/r10.tsp"
        optimum = "in/r10.opt.tour"
    """)
    assert study.problems[0].info.optimum == 22


@pytest.mark.parametrize(
    ("optimum", "message"),
    [
        ("6", "cannot hold for 2 instances"),
        ("'in/r2.opt.tour'", "cannot hold for 2 instances"),
        ("{ r2 = 6 }", "no value for in/r10.tsp"),
    ],
)
def test_an_optimum_is_never_lent_to_another_instance(refusal, rectangles, optimum, message):
    spec = FSA + f"[problems.tsp]\nfile = {{ glob = 'in/*.tsp' }}\noptimum = {optimum}"
    assert message in refusal(spec)


def test_a_knapsack_file_stands_for_all_its_blocks(load, write):
    write("many.csv", BLOCK.format("knapPI_1_2_1", 7) + BLOCK.format("knapPI_1_2_2", 9))
    spec = FSA + "[problems.knapsack]\nfile = 'many.csv'\n"
    found = [(case.label, case.info.optimum) for case in load(spec).problems]
    assert found == [("knapPI_1_2_1", 7), ("knapPI_1_2_2", 9)]
    assert [case.info.optimum for case in load(spec + "block = 2").problems] == [9]


def test_xor_takes_a_number_of_changes_and_lists(load):
    study = load("""
        [heuristics.ga]
        [problems.onemax]
        xor = { period = 5, changes = 9, severity = [0.1, 0.5], states = 4, noise = 0.02 }
    """)
    assert [case.label for case in study.problems] == ["onemax severity=0.1", "onemax severity=0.5"]
    assert study.problems[1].problem.changes == Xor(5, 10, 0.5, "generations", 4, 0.02)


def test_an_own_objective_gets_its_domain_goal_and_arguments(load, write, tmp_path):
    write("offset.txt", "7")
    write(
        "problems.py",
        """
        from pathlib import Path
        def gain(x, table: Path, scale=2): return scale * x.sum() + int(table.read_text())
        """,
    )
    study = load("""
        goal = "maximize"
        stop = { evaluations = 10 }
        [heuristics.fsa]
        [problems.own]
        use = "problems.py:gain"
        domain = { integer = [[0, 3], [-1, 1]] }
        table = "offset.txt"
        [problems.onemax]
    """)
    problem = pickle.loads(cloudpickle.dumps(study.problems[0])).problem
    assert (problem.domain, problem.goal) == (Domain("integer", 2, (0, -1), (3, 1)), "maximize")
    assert problem.objective(np.array([3, 1]), **problem.arguments) == 15
    assert study.problems[0].files == (tmp_path / "offset.txt",)


def test_data_reaches_a_command_as_placeholders(load, rectangles, tmp_path):
    study = load("""
        [problems.data]
        file = { glob = "in/r2.tsp" }
        limit = 1e3
        [heuristics.h]
        command = ["python", "{file}", "--fast={fast}", "--depth", "{depth}", ["-d", "x{depth}"],
                   "{limit}", '{"a": {seed}} {{seed}} ${HOME}']
        fast = [false, true]
        depth = { values = [2], when = { fast = false } }
    """)
    lines = [
        cell.heuristic.command.line({**cell.problem.params, **cell.arguments, "seed": 5})[1:]
        for cell in study.cells()
    ]
    file, tail = str(tmp_path / "in" / "r2.tsp"), ["1000", '{"a": 5} {seed} ${HOME}']
    assert lines == [
        [file, "--fast=false", "--depth", "2", "-d", "x2", *tail],
        [file, "--fast=true", *tail],
    ]


@pytest.mark.parametrize(
    ("signature", "wants"),
    [
        ("seed, size", {"seed", "size"}),
        ("problem, **params", {"problem"}),
        ("seed, **params", {"seed", "size", "name"}),
        ("max_evaluations=50", set()),
    ],
)
def test_a_call_is_given_what_it_names(load, write, signature, wants):
    write("solver.py", f"def solve({signature}): return 0")
    study = load("[problems.p]\nsize = 3\nname = 'a'\n[heuristics.h]\ncall = 'solver.py:solve'")
    assert study.heuristics[0].wants == wants


def test_python_means_this_interpreter_where_the_path_has_none(load, monkeypatch):
    monkeypatch.setenv("PATH", "")
    study = load("[heuristics.h]\ncommand = 'python -V'")
    assert Path(study.heuristics[0].command.line({})[0]) == Path(sys.executable)


def test_files_of_one_name_get_distinct_labels(load, write):
    write("a/test.in", "1")
    write("b/test.in", "2")
    tables = "".join(f"[problems.{name}]\nfile = {{ glob = '*/test.in' }}\n" for name in "xy")
    study = load(tables + "[heuristics.h]\ncommand = ['python', '{file}']")
    labels = [case.label for case in study.problems]
    assert labels == ["x a/test", "x b/test", "y a/test", "y b/test"]
