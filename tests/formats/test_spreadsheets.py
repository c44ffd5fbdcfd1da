"""Tables laid out for people give the same runs as clean ones."""

import openpyxl
import pytest

from tuner.core.errors import Question, TunerError
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results

WIDE = "Instance,GA,SA\nf1,1.5,2.5\nf2,3.5,4.5\n"
ONCE = {("f1", "GA"): [1.5], ("f1", "SA"): [2.5], ("f2", "GA"): [3.5], ("f2", "SA"): [4.5]}
TWICE = {cell: [value, value + 5] for cell, (value,) in ONCE.items()}
TWO_EACH = "f1,1.5,0.1,2.5,0.2\nf2,3.5,0.3,4.5,0.4\n"


def read(path, **options):
    return read_results(path, TableOptions("minimize", **options))


def values(results):
    cells = results.runs.groupby(["problem", "configuration"])["best"]
    return {
        (results.problems[p].label, results.configurations[c].heuristic): best.tolist()
        for (p, c), best in cells
    }


def blocks(header, block):
    rows = (block.format(p=p, a=a, x=x, y=y) for (p, a), (x, y) in TWICE.items())
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("Instance,GA_mean,GA_std,SA_mean,SA_std", {}),
        ("Instance,mean GA,sd GA,mean SA,sd SA", {}),
        ("Instance,GA,GA (std dev),SA,SA (std dev)", {}),
        ("Instance,GA best,GA time (s),SA best,SA time (s)", {"metric": "Best"}),
        ("Instance,GA,,SA,\n,mean,±,mean,±", {}),
        (",GA,GA,SA,SA\nInstance,HV,IGD,HV,IGD", {"metric": "hv"}),
        ("Results\nInstance,GA,,SA,\n,best,time,best,time", {"metric": "best"}),
    ],
)
def test_one_of_each_algorithms_columns_is_ranked(write, header, options):
    assert values(read(write(f"{header}\n{TWO_EACH}"), **options)) == ONCE


def test_metrics_may_head_the_algorithms(write):
    text = ",HV,,IGD,\nInstance,GA,SA,GA,SA\nf1,9,8,1.5,2.5\nf2,7,6,3.5,4.5\n"
    assert values(read(write(text), metric="IGD")) == ONCE


def test_algorithms_may_have_names_like_statistics(write):
    results = read(write("Instance,DE_best,DE_rand,Min-Max,ACO-best\n" + TWO_EACH))
    assert len(results.configurations) == 4


@pytest.mark.parametrize(
    "text",
    [
        WIDE.replace("3.5", "3.5*") + "* stopped early\n",
        WIDE + "Average,2.5,3.5\n,,\nran on the old machine,,\nask Kim,,\n",
        WIDE + "\n,,to be rerun\n",
        "Instance,GA,SA\nf1,1.5,2.5\nAverage,1.5,2.5\nf2,3.5,4.5\nAverage,3.5,4.5\n",
        WIDE.replace(".5", ".5 ± 0.1"),
        WIDE.replace(".5", ".5 (1e-2)"),
        WIDE.replace("1.5", "**1.5**"),
        WIDE.replace(",", ";").replace(".5", ",5 %"),
        WIDE.replace(",3", ",$3").replace(",1", ",$1").replace(",2", ",$2").replace(",4", ",$4"),
        WIDE.replace(".5", ".5 km"),
        WIDE.replace("SA\n", "SA\n,[km],[km]\n"),
        "Instance,LB,GA,SA\nf1,1,1.5,2.5\nf2,3,3.5,4.5\n",
        "Instance,Kind,GA,SA\nf1,easy,1.5,2.5\nf2,hard,3.5,4.5\n",
        "Instance,BKS,GA,SA\nf1,1*,1.5,2.5\nf2,3*,3.5,4.5\n",
    ],
)
def test_marks_and_remarks(write, text):
    assert values(read(write(text))) == ONCE


@pytest.mark.parametrize(
    "text",
    [
        blocks("Instance,Algorithm,Run 1,Run 2,Best,Std", "{p},{a},{x},{y},{x},0.1"),
        blocks("Instance,Algorithm,Run,Cost", "{p},{a},1,{x}\n,,2,{y}"),
        blocks("Instance,Algorithm,Run,Cost", "{p},{a},1,{x}\n,,2,{y}\n,,mean,5\n,,std,0.1"),
        blocks("Instance,Algorithm,Cost", "{p},{a},{x}\n{p},{a},{y}").replace("GA,8", "ga,8"),
        "Instance,GA,,SA,\n,Run 1,Run 2,Run 1,Run 2\nf1,1.5,6.5,2.5,7.5\nf2,3.5,8.5,4.5,9.5\n",
    ],
)
def test_layouts_of_repeated_runs(write, text):
    assert values(read(write(text))) == TWICE


def test_a_merged_parameter_ends_with_its_algorithm(write):
    text = "Algorithm,T0,Run,Cost\nSA,1,1,5\n,,2,6\n,10,1,7\n,,2,8\nRS,,1,9\n,,2,4\n"
    results = read(write(text))
    assert [it.params for it in results.configurations] == [{"T0": 1}, {"T0": 10}, {}]
    assert "'Algorithm', 'T0' are taken to repeat" in " ".join(results.notes)


def test_a_last_row_without_a_value_is_still_a_failure(write):
    results = read(write("algorithm,best\nA,1\nB,\n"))
    assert results.runs["status"].tolist() == ["ok", "crashed"]


def test_a_mean_and_spread_that_are_nan_are_a_failure(write):
    results = read(write(WIDE.replace(".5", ".5 ± 1").replace("3.5 ± 1", "nan ± nan")))
    assert results.runs["status"].tolist() == ["ok", "ok", "crashed", "ok"]


def test_a_no_break_space_makes_no_new_name(write):
    results = read(write("instance,algorithm,cost\nold\xa0town,GA,1\nold town,SA,2\n"))
    assert [problem.label for problem in results.problems] == ["old town"]


@pytest.mark.parametrize(
    "text",
    [
        "## f1\n|Algorithm|Cost|\n|-|-|\n|GA|1.5|\n|SA|2.5|\n\n"
        "## f2\n|Algorithm|Cost|\n|-|-|\n|GA|3.5|\n|SA|4.5|\n",
        "f1,\nAlgorithm,Cost\nGA,1.5\nSA,2.5\nf2,\nAlgorithm,Cost\nGA,3.5\nSA,4.5\n",
        "Algorithm,Cost,Time\nf1,,\nGA,1.5,1\nSA,2.5,1\nf2,,\nGA,3.5,1\nSA,4.5,1\n",
    ],
)
def test_sections_are_not_pooled(write, text):
    with pytest.raises(Question, match=r"section +f1, f2"):
        read(write(text))
    assert values(read(write(text), problem="section")) == ONCE


def test_a_formula_without_a_saved_value_is_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "book.xlsx"
    for row in (["Instance", "GA", "SA"], ["f1", 1.5, 2.5], ["f2", 3.5, 4.5]):
        book.active.append(row)
    book.active.append(["Average", "=AVERAGE(B2:B3)", "=AVERAGE(C2:C3)"])
    book.save(path)
    assert values(read(path)) == ONCE
    book.active["C3"] = "=B3+1"
    book.save(path)
    with pytest.raises(TunerError, match=r"line 3: .* 'SA' is a formula without a saved value"):
        read(path)


def test_a_workbook_with_merged_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["March"],
        [],
        [None, "Instance", "BKS", "GA", None, "SA"],
        [None, None, None, "best", "time", "best", "time"],
        [None, "f1", 1, 1.5, 9, "2.5*", 8],
        [None, "f2", 3, 3.5, 7, 4.5, 6],
        [None, "Average", None, 2.5, 8, 3.5, 7],
        [None, "* stopped early"],
    ):
        book.active.append(row)
    for cells in ("B3:B4", "D3:E3", "F3:G3"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "book.xlsx")
    assert values(read(tmp_path / "book.xlsx", metric="best")) == ONCE


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Instance,GA_best,GA_time,SA_best,SA_time\n" + TWO_EACH, {}, "best, time. Choose one"),
        ("Instance,GA_best,GA_sd,SA_best,SA_sd\n" + TWO_EACH, {"metric": "bets"}, "mean 'best'"),
        (
            "Instance,GA,SA\nf1,80%,0.7\nf2,90%,0.8\n",
            {"algorithms": "2,3"},
            "line 2: '80%' .* another unit than '0",
        ),
        ("Instance,GA,SA\nf1,80%,70%\nf2,0.9,80%\n", {}, "line 2: '80%' .* another unit than '0"),
        ("Instance,GA,,SA,\n,mean,std,avg,std\n" + TWO_EACH, {}, "header has two rows"),
        ("Algorithm,f1,f2\nGA,1.5,3.5\nSA,2.5,4.5\n", {}, r"f1 +1.5, 2.5"),
    ],
)
def test_questions(write, text, options, message):
    with pytest.raises(TunerError, match=message):
        read(write(text), **options)
