import itertools

import numpy as np
import pytest

from tuner.core.errors import TunerError
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results
from tuner.report.findings import Findings

WIDE = "Data set,GA,SA\nf1,1.5,2.5\nf2,3.5,4.5\n"
LONG = "Problem,Algorithm,Best\nf1,GA,1.5\nf1,SA,2.5\nf2,GA,3.5\nf2,SA,4.5\n"
VALUES = {("f1", "GA"): [1.5], ("f1", "SA"): [2.5], ("f2", "GA"): [3.5], ("f2", "SA"): [4.5]}


@pytest.fixture
def read(write):
    return lambda text, **options: read_results(write(text), TableOptions(**options))


def values(results):
    cells = results.runs.groupby(["problem", "configuration"])["best"]
    return {
        (results.problems[p].label, results.configurations[c].heuristic): best.tolist()
        for (p, c), best in cells
    }


def notes(results):
    return " ".join(results.notes)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (WIDE, {}),
        (LONG, {}),
        (LONG.replace("Best", "makespan"), {}),
        (LONG.replace("Best", "Time (s)"), {}),
        ("My results\n\n" + WIDE.replace(",", ";").replace(".", ",") + ";;\nAverage;2,5;3,5\n", {}),
        (",GA,SA,Mean\nf1,1.5,2.5,2\nf2,3.5,4.5,4\n", {}),
        ("instance,n,GA,SA\nf1,10,1.5,2.5\nf2,20,3.5,4.5\n", {"problem": "1", "ignore": "N"}),
        ("algorithm,f1,f2\nGA,1.5,3.5\nSA,2.5,4.5\n", {"value": "f1, f2"}),
        (LONG.replace("Problem,Algorithm", "a,b"), {"problem": "a", "algorithm": "b"}),
    ],
)
def test_shapes(read, text, options):
    results = read(text, goal="maximize", **options)
    assert values(results) == VALUES
    assert {problem.goal for problem in results.problems} == {"maximize"}


def test_it_says_how_it_read_the_table(read):
    said = notes(read("Title\n" + WIDE + "Total,5,7\n", goal="minimize"))
    for part in ("a column an algorithm", "'GA', 'SA'", "Lower", "line 1", "line 5 ('Total')"):
        assert part in said


@pytest.mark.parametrize("text", [WIDE, LONG, LONG.replace("Best", "accuracy")])
def test_the_direction_is_never_guessed(read, text):
    with pytest.raises(TunerError, match=r"--maximize .* --minimize"):
        read(text)


def test_a_column_may_give_the_direction(read):
    text = "problem,algorithm,value,goal\nf,A,1,MAX\ng,A,1,minimize\n"
    assert [problem.goal for problem in read(text).problems] == ["maximize", "minimize"]
    with pytest.raises(TunerError, match="Leave out --maximize"):
        read(text, goal="maximize")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("GA,SA\n1.5,2\n3,4.5\n", {}, "--algorithms GA,SA"),
        ("name,n,GA,SA\na,1.5,1.5,2.5\nb,2,3,4.5\n", {}, "--algorithms GA,SA"),
        ("name,nodes,GA,SA\na,10,11.5,12.5\nb,20,13,14.5\n", {}, "--algorithms GA,SA"),
        ("name,density,GA,SA\na,0.1,110.5,120\nb,0.2,130,140.5\n", {}, "--algorithms GA,SA"),
        ("algorithm,cost,loss\nA,1,2\nB,3,4\n", {}, "'cost', 'loss'. Name it with --value"),
        ("algorithm,T0,best\nA,1,5\nA,2,6\nA,3,7\n", {}, "--params T0"),
        ("algorithm,T0,seed,best\nA,1,7,5\nA,2,7,6\nA,3,7,7\n", {}, "--params T0"),
        ("algorithm,metric,value\nA,HV,1\nA,GD,2\n", {}, "HV, GD. Choose one with --metric"),
        (LONG, {"value": "bets"}, "Did you mean 'Best'"),
        (LONG, {"value": "best", "ignore": "3"}, "both --value and --ignore"),
        (LONG, {"target": 2}, "a target needs"),
        (LONG.replace("f2,GA", ",GA"), {}, "line 4: column 'Problem' is empty"),
        (LONG.replace("3.5", "3.5x"), {}, "line 4: '3.5x'"),
        (WIDE.replace("SA", "GA"), {}, "line 1: duplicate column 'GA'"),
        ("1,2\n3,4\n", {}, "Add a header row"),
        ("algorithm,evals,success\nA,5,maybe\n", {}, "line 2: 'maybe'"),
        ("algorithm,evals,success\nA,,yes\nA,5,yes\n", {}, "line 2: the run succeeded, but"),
        ("algorithm,evals\nA,5\nA,-1\n", {}, "line 3: .* write inf"),
    ],
)
def test_questions_and_mistakes(read, text, options, message):
    with pytest.raises(TunerError, match=message):
        read(text, goal="minimize", **options)


def grid(header, row, runs=lambda T0: 6):
    rng = np.random.default_rng(1)
    settings = itertools.product(["SA", "TS"], [0.1, 1, 10], ["swap", "insert"])
    rows = [
        row.format(a=a, T0=T0, op=op, run=run, x=rng.random(), k=rng.geometric(0.5))
        for a, T0, op in settings
        for run in range(runs(T0))
    ]
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("text", "measures"),
    [
        (grid("algorithm,T0,op,best", "{a},{T0},{op},{x}"), []),
        (grid("best,op,T0,Method", "{x},{op},{T0},{a}"), []),
        (grid("alg,params_T0,params_op,seed,score", "{a},{T0},{op},{x},{x}"), []),
        (
            grid("alg,T0,op,run,best,restarts,gap", "{a},{T0},{op},{run},{x},{k},{x}"),
            ["restarts", "gap"],
        ),
        (
            grid("alg,T0,op,run,best,k", "{a},{T0},{op},{run},{x},{k}", lambda T0: int(3 + T0)),
            ["k"],
        ),
        (grid("alg,T0,op,evals,f", "{a},{T0},{op},1000,{x}"), []),
    ],
)
def test_parameters_are_told_from_measures(read, text, measures):
    results = read(text, goal="minimize")
    assert len(results.configurations) == 12
    assert results.configurations[1].params == {"T0": 0.1, "op": "insert"}
    assert list(results.runs.columns[9:]) == measures
    assert Findings(results).rank_by == "best"


def test_a_parameter_keeps_its_type_and_may_not_apply(read):
    text = "algorithm,p,best\nA,1,0\nA,1.0,0\nA,TRUE,0\nA,none,0\nA,,0\nA,0.5,0\n"
    results = read(text, goal="minimize", params="p")
    expected = [{"p": 1}, {"p": True}, {"p": "none"}, {}, {"p": 0.5}]
    assert repr([it.params for it in results.configurations]) == repr(expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("alg;p;best\nA;1.000;1\nA;0,5;2\n", [1000, 0.5]),
        ('alg,p,best\nA,"1,000",1\nA,0.5,2\n', [1000, 0.5]),
        ('alg,p,best\nA,"64,32",1\nA,64,2\n', ["64,32", 64]),
    ],
)
def test_commas_in_parameters(read, text, expected):
    results = read(text, goal="minimize", params="p")
    assert [it.params["p"] for it in results.configurations] == expected


@pytest.mark.parametrize(
    "text",
    [
        "algorithm,evaluations\nA,10\nA,100\nA,1000\nA,inf\n",
        "algorithm,Evals\nA,10\nA,100\nA,1000\nA,\n",
        "algorithm,nfev,solved\nA,10,Yes\nA,100,yes\nA,1000,1\nA,5000,no\n",
        "algorithm,best,nfev,success\nA,0,10,TRUE\nA,0,100,TRUE\nA,0,1000,TRUE\nA,3,5000,FALSE\n",
        "alg,best,evals,status,goal\nA,0,10,solved,min\nA,0,100,solved,min\nA,0,1000,solved,min\n"
        "A,2,5000,failed,min\n",
        "solver,time,status\nA,10,SAT\nA,100,UNSAT\nA,1000,SAT\nA,5000,TIMEOUT\n",
        "alg,best,evals,target,goal\nA,0,10,1,min\nA,1,100,1,min\nA,0,1000,1,min\nA,2,5000,1,min\n",
    ],
)
def test_failures_to_reach_a_target(read, text):
    findings = Findings(read(text))
    assert findings.rank_by == "F"
    assert findings.ranking["score"].tolist() == pytest.approx([5.929138])


@pytest.mark.parametrize("failure", ["inf", "-Inf", "1.79769e+308", "", "NA", "timeout"])
def test_a_failed_run_is_reported_and_cannot_win(read, failure):
    results = read(f"run,A,B\n1,1.5,2.5\n2,{failure},2.25\n3,{failure},9.5\n", goal="minimize")
    assert results.runs["status"].tolist() == ["ok", "crashed", "crashed", "ok", "ok", "ok"]
    assert "line 3 of column 'A'" in notes(results)
    assert Findings(results).ranking["heuristic"].tolist() == ["B", "A"]


def test_missing_and_duplicate_cells_are_reported(read):
    missing = read(LONG.replace("f2,SA,4.5\n", ""), goal="minimize")
    assert "1 of 4 cells have no run: SA on f2" in notes(missing)
    assert "GA on f1 has 2" in notes(read(LONG + "f1,GA,9\n", goal="minimize"))
    results = read("algorithm,run,best\nA,1,5\nA,2,6\nA,1,5\nA,2,7\n", goal="minimize")
    assert results.runs["best"].tolist() == [5, 6, 7]
    assert "counted once: line 4" in notes(results)
    assert "counted as further runs: line 5" in notes(results)


@pytest.mark.parametrize(
    ("name", "options", "shape", "ranks"),
    [
        ("garcia_herrera_2008_wide", {}, (30, 5, 150), {"C4.5": 2.1, "NaiveBayes": 2.2}),
        ("cd_diagram_example_long", {}, (15, 5, 75), {"clf3": 1.5333, "clf5": 2.0}),
        ("blum2015_long", {}, (30, 8, 7200), {"FrogCOL": None}),
        ("blum2015_wide", {"problem": "Size,Radius"}, (30, 8, 7200), {"FrogCOL": None}),
        ("saes_swarmIntelligence_long", {"metric": "hv"}, (12, 7, 2100), {}),
    ],
)
def test_public_tables(data, name, options, shape, ranks):
    results = read_results(data / f"results/{name}.csv", TableOptions("maximize", **options))
    assert (len(results.problems), len(results.configurations), len(results.runs)) == shape
    leaders = Findings(results).ranking.head(len(ranks))
    assert leaders["heuristic"].tolist() == list(ranks)
    for score, rank in zip(leaders["score"], ranks.values(), strict=True):
        assert rank is None or score == pytest.approx(rank, abs=1e-4)


def test_columns_that_describe_the_problem_are_not_taken_for_algorithms(data):
    path = data / "results/blum2015_wide.csv"
    with pytest.raises(TunerError, match="--algorithms FruitFly,Shukla"):
        read_results(path, TableOptions("maximize"))
    results = read_results(path, TableOptions("maximize", algorithms="Ikeda,FrogCOL"))
    assert (len(results.problems), len(results.configurations)) == (30, 2)
