import io
import itertools
import json
import shlex
import sys

import numpy as np
import pytest

import tuner
from tuner.cli import run
from tuner.core.errors import Question, TunerError
from tuner.formats.options import TableOptions
from tuner.formats.tables import read_results
from tuner.report import frames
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
        ("algorithm,metric,value\nA,HV,1\nA,GD,2\n", {}, "HV, GD. Choose one with --metric"),
        (LONG, {"value": "bets"}, "Did you mean 'Best'"),
        (LONG, {"value": "best", "ignore": "3"}, "both --value and --ignore"),
        (LONG, {"target": 2}, "a target needs"),
        (LONG.replace("f2,GA", ",GA"), {}, "line 4: a cell in column 'Problem' is empty"),
        (LONG.replace("3.5", "3.5x"), {}, "line 4: '3.5x'"),
        (WIDE.replace("SA", "GA"), {}, "line 1: duplicate column 'GA'"),
        ("1,2\n3,4\n", {}, "Add a header row"),
        ("GA,f1,0.5,0.25\nGA,f2,0.7,0.5\nSA,f1,0.6,0.5\n", {}, "Add a header row"),
        ('{\n  "runs": [[1, 2],\n [3, 4]]}', {}, "is JSON, which is not read"),
        ("% made by hand\n@RELATION runs\n@DATA\na,1\n", {}, "is ARFF"),
        ("algorithm,evals,success\nA,5,maybe\n", {}, "line 2: 'maybe'"),
        ("algorithm,evals,success\nA,,yes\nA,5,yes\n", {}, "line 2: the run succeeded, but"),
        ("alg,run,evals,best\nA,1,1,9\nA,1,10,5\nA,1,99,4\n", {}, "a log of their progress"),
        ("alg,best,report.significance\nA,1,2\n", {}, "line 2: '2' .* no value for that setting"),
        ("algorithm,evals\nA,5\nA,-1\n", {}, "line 3: .* write inf"),
    ],
)
def test_questions_and_mistakes(read, text, options, message):
    with pytest.raises(TunerError, match=message):
        read(text, goal="minimize", **options)


def table(header, *rows):
    """Each row for two problems; {x} is a result that differs on every line."""
    lines = itertools.product(["p", "q"], rows)
    results = np.random.default_rng(1).uniform(500, 600, 2 * len(rows)).round(2)
    filled = (row.format(p=p, x=x) for (p, row), x in zip(lines, results, strict=True))
    return "\n".join([header, *filled])


def asked(question):
    return [prompt.subject.split()[1] for prompt in question.value.prompts]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("GA,SA\n1.5,2\n3,4.5\n", "GA SA"),
        ("name,n,GA,SA\na,1.5,1.5,2.5\nb,2,3,4.5\n", "n GA SA"),
        ("name,Knoten,GA,SA\na,10,11.5,12.5\nb,20,13,14.5\n", "Knoten GA SA"),
        ("name,GA,SA,Dichte\na,110.5,120,0.1\nb,130,140.5,0.2\n", "GA SA Dichte"),
        ("name,GA,SA,LB (dual)\na,11,12,10\nb,13,14,12\n", "GA SA LB"),
        ("graph,chi,DSATUR,RLF\na,7,9,8\nb,15,17,16\n", "chi DSATUR RLF"),
        ("name,GA,SA,HK\na,440,436,422.5\nb,700,690.5,671\n", "GA SA HK"),
        ("name,Ziel,Zeta,Xi\na,7,7,8\nb,15,17,16\n", "Ziel Zeta Xi"),
        ("name,Jahr,GA,SA\na,2001,1700,1800\nb,2015,1500,1400\n", "Jahr GA SA"),
        ("name,IR,Zeta,Xi\na,9,7,8\nb,7,8,9\nc,8,6,6\nd,5,9,9\n", "IR Zeta Xi"),
        ("name,GA,SA,Heap\na,1.5 s,2.5 s,3 MB\nb,3 s,4.5 s,2 MB\n", "GA SA Heap"),
        ("name,f1,f2\nold,1.5,2.5\nnew,3,4.5\n", "f1 f2"),
        (",Sphere,Ackley\nGA,1.5,2.5\nPSO,3,4.5\n", "GA, Sphere Ackley"),
        ("id,x0,x1,y\n0,0.1,0.5,0.3\n1,0.7,0.2,0.4\n", "x0 x1 y"),
        ("model,split,loss\nA,train,1\nA,test,2\nB,train,0\nB,test,3\n", "split"),
        ("name,0,1\na,1.5,2.5\nb,3,4.5\n", "0 1"),
        (table("instance,T_min,rho,y", "{p},400,450,{x}", "{p},450,400,{x}"), "T_min rho y"),
        (table("instance,u,v,y", "{p},100,150,{x}", "{p},150,100,{x}"), "u v y"),
        (table("instance,u,v,mean", "{p},1,2,{x}", "{p},2,1,{x}"), "u v mean"),
        (table("instance,Verfahren,y", "{p},GA,{x}", "{p},SA,{x}"), "Verfahren y"),
        (
            table("instance,solver,makespan,length", "{p},A,{x},{x}", "{p},B,{x},1"),
            "makespan length",
        ),
        (table("instance,solver,Dauer,cost", "{p},A,{x},{x}", "{p},B,{x},1"), "Dauer"),
        (table("instance,solver,y,time", "{p},A,{x},1", "{p},B,{x},2"), "y"),
        (table("instance,solver,UB,time", "{p},A,{x},1", "{p},B,{x},2"), "UB"),
        (table("instance,solver,cost,time", "{p},A,about {x},1", "{p},B,about {x},2"), "cost"),
        (table("solver,case,cost", "A,{p},{x}", "B,{p},{x}"), "case"),
        (table("solver,size,cost", "A,10,{x}", "B,20,{x}"), "size"),
        ("algorithm,T0,seed,best\nA,1,7,5\nA,2,7,6\nA,3,7,7\n", "T0"),
        ("algorithm,iteration,best\nA,1,7\nA,2,6\nA,3,6\nB,1,9\nB,2,5\nB,3,4\n", "iteration"),
    ],
)
def test_what_is_not_plain_is_asked(read, text, columns):
    with pytest.raises(Question) as question:
        read(text, goal="minimize")
    assert asked(question) == columns.split()


@pytest.mark.parametrize(
    "text",
    [
        "function,DE,PSO,RS\nf1,0,1e-3,40.5\nf2,1e-9,55,80\nf3,3.5,210,900\nf4,0,0,2\n",
        "instance,GA,SA,Ours\na,12,11,10\nb,23,24,20\n",
        "instance,Frog,GA,SA\na,10,11,12\nb,23,21,24\n",
        "tabu,SA,GA,instance\n431,436.25,440.5,a\n688,690.5,680.5,b\n",
        "name,Zeta,Xi,Frog\na,7,8,9\nb,8,9,7\nc,6,6,8\nd,9,9.5,5\n",
        "instance,v1,v2,v3\na,10,10,12\nb,20,21,24\n",
        "dataset,H-IT,Zeta,Xi\na,0.9,0.8,0.7\nb,0.5,0.6,0.4\n",
        "dataset,alpha,beta,gamma\na,0.9,0.8,0.7\nb,0.5,0.6,0.4\n",
        "instance,GA_cost,SA_cost,2-opt cost\na,426,430,450\nb,7542,7600,8000\n",
        "instance,GA,Greedy,B&B\na,11,20,10\na,12,20,10\nb,23,31,20\nb,21,31,20\n",
    ],
)
def test_ordinary_wide_tables_are_not_asked_about(read, text):
    assert len(read(text, goal="minimize").configurations) == 3


def test_names_are_known_in_their_usual_forms(read):
    rows = itertools.product(["A", "B"], [1, 2, 3], [(0, 5), (1, 7), (2, 6)])
    text = "optimizer_name,func_id,dim,iteration,error_val,elapsed_time,host,LB\n"
    text += "".join(f"{a},{f},10,{k},{y},0.1,n{k},{f}\n" for a, f, (k, y) in rows)
    results = read(text, goal="minimize")
    assert (len(results.problems), len(results.configurations), len(results.runs)) == (3, 2, 18)


def test_options_answer_the_question(read):
    rows = (f"{{p}},SA,{heat},{k},{{x}},{{x}},{{p}}{{x}}" for heat in (1, 9) for k in (1, 2))
    text = table("instance,algorithm,heat,run,y,gap,tour", *rows)
    with pytest.raises(Question) as question:
        read(text, goal="minimize")
    assert asked(question) == ["heat", "y", "gap", "tour"]
    assert "heat             1, 9" in str(question.value)
    results = read(text, goal="minimize", params="heat", value="y")
    assert [it.params for it in results.configurations] == [{"heat": 1}, {"heat": 9}]
    assert list(results.runs.columns[9:]) == ["gap"]
    assert "not used: 'tour'" in notes(results)
    assert len(read(text, goal="minimize", problem="1,3", runs="5-6").runs) == 16


def test_a_terminal_asks_and_prints_the_options(write, monkeypatch, capsys):
    path = write(table("instance,heat,grid size,y", "{p},1,5,{x}", "{p},9,5,{x}", "{p},9,6,{x}"))
    typed = io.StringIO("what?\n4\n3\n1\n2\n")
    typed.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", typed)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert run(["report", str(path), "--json"]) == 0
    first, said = capsys.readouterr()
    options = said.partition("Next time, add: ")[2].splitlines()[0]
    assert options == "--params heat --problem 'instance,grid size' --value y --minimize"
    assert run(["report", str(path), "--json", *shlex.split(options)]) == 0
    assert json.loads(capsys.readouterr().out)["ranking"] == json.loads(first)["ranking"]
    assert run(["report", str(path)]) == 2  # the input has ended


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
        "solver,time,result\nA,10,SAT\nA,100,UNSAT\nA,1000,SAT\nA,5000,UNKNOWN\n",
        "solver,time,status\nA,10,SAT\nA,100,UNSAT\nA,1000,SAT\nA,5000,TIMEOUT\n",
        "alg,best,evals,target,goal\nA,0,10,1,min\nA,1,100,1,min\nA,0,1000,1,min\nA,2,5000,1,min\n",
    ],
)
def test_failures_to_reach_a_target(read, text):
    findings = Findings(read(text))
    assert findings.rank_by == "F"
    assert frames.ranking(findings)["score"].tolist() == pytest.approx([5.929138])


@pytest.mark.parametrize("failure", ["inf", "-Inf", "1.79769e+308", "", "NA", "timeout"])
def test_a_failed_run_is_reported_and_cannot_win(read, failure):
    results = read(f"run,A,B\n1,1.5,2.5\n2,{failure},2.25\n3,{failure},9.5\n", goal="minimize")
    assert results.runs["status"].tolist() == ["ok", "crashed", "crashed", "ok", "ok", "ok"]
    assert "line 3 of column 'A'" in notes(results)
    assert frames.ranking(Findings(results))["heuristic"].tolist() == ["B", "A"]


def test_an_infeasible_solution_cannot_win(read):
    text = "solver,cost,Feasible\nA,1,False\nA,2,no\nB,5,True\nB,6,1\n"
    assert frames.ranking(Findings(read(text, goal="minimize")))["heuristic"].tolist() == ["B", "A"]


@pytest.mark.parametrize(
    "text",
    [
        "fold,A,B\n1,1,5\n2,3,9\n",
        "model,Fold 1,Fold 2\nA,1,3\nB,5,9\n",
        "model,fold,score\nA,1,1\nA,2,3\nB,1,5\nB,2,9\n",
    ],
)
def test_the_folds_of_a_cross_validation_are_one_run(read, text):
    assert read(text, goal="maximize").runs["best"].tolist() == [2, 7]
    failed = read(text.replace("9", "NA"), goal="maximize")
    assert failed.runs["status"].tolist() == ["ok", "crashed"]
    assert len(read(text.replace("fold", "run").replace("Fold", "Run"), goal="maximize").runs) == 4


def test_text_that_divides_the_rows_of_a_wide_table_is_not_dropped(read):
    text = "instance,GA,SA,start\np,1,2,cold\np,3,4,warm\nq,1,2,cold\nq,3,4,warm\n"
    with pytest.raises(Question) as question:
        read(text, goal="minimize", algorithms="GA,SA")
    assert asked(question) == ["start"]


def test_a_metric_is_offered_only_if_several_algorithms_have_it(read):
    with pytest.raises(Question, match="what is in these columns"):
        read("instance,GA best,GA time,SA mean,SA time\np,1,2,3,4\n", goal="minimize")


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
    leaders = frames.ranking(Findings(results)).head(len(ranks))
    assert leaders["heuristic"].tolist() == list(ranks)
    for score, rank in zip(leaders["score"], ranks.values(), strict=True):
        assert rank is None or score == pytest.approx(rank, abs=1e-4)


def test_columns_that_describe_the_problem_are_not_taken_for_algorithms(data):
    path = data / "results/blum2015_wide.csv"
    with pytest.raises(TunerError, match=r"Radius +0.049"):
        read_results(path, TableOptions("maximize"))
    results = read_results(path, TableOptions("maximize", algorithms="Ikeda,FrogCOL"))
    assert (len(results.problems), len(results.configurations)) == (30, 2)


def test_a_long_table_keeps_every_run(read):
    rng = np.random.default_rng(1)
    seeds, best = rng.permutation(10**5)[:9000], rng.permutation(9000) / 8 + 0.0625
    rows = (f"{'Ä€'[k // 4500]},{seeds[k]},{best[k]}\n" for k in range(9000))
    results = read("algorithm,seed,best\n" + "".join(rows), goal="minimize")
    assert [it.heuristic for it in results.configurations] == ["Ä", "€"]
    assert results.runs[["seed", "best"]].to_numpy().tolist() == np.c_[seeds, best].tolist()


@pytest.mark.parametrize(("goal", "reached"), [("minimize", [1, 1, 0]), ("maximize", [0, 1, 1])])
def test_a_target_is_reached_from_the_side_of_the_goal(read, goal, reached):
    results = read("alg,best,evals\nA,4,10\nA,5,20\nA,6,30\n", goal=goal, target=5)
    assert results.runs["success"].tolist() == reached


def test_an_export_keeps_the_direction_of_a_further_measure(write, tmp_path):
    path = write("problem,algorithm,loss,f1\np,GA,1,0.5\np,SA,2,0.9\n")
    tuner.load(path, goal="minimize", measures="f1").export(tmp_path / "runs.csv")
    assert tuner.load(tmp_path / "runs.csv", rank_by="f1").ranking["heuristic"][0] == "SA"


def with_a_stand_in(value, scale=1):
    rows = [(1285, 1306, None), (2175, 2224, None), (2033, 2071, 2050), (1138, 1155, 1140)]
    return "instance,solver,objective\n" + "".join(
        f"p{number},{name},{value if it is None else it * scale}\n"
        for number, row in enumerate(rows)
        for name, it in zip("abc", row, strict=True)
    )


@pytest.mark.parametrize(
    ("value", "goal"), [(-1, "minimize"), (0, "minimize"), (-999, "minimize"), (99999, "maximize")]
)
def test_a_stand_in_for_no_result_does_not_win_unasked(read, value, goal):
    text = with_a_stand_in(value)
    with pytest.raises(Question, match=f"2 times, as in line 4.*--failed={value}"):
        read(text, goal=goal)
    failed = read(text, goal=goal, failed=str(value))
    assert failed.runs.equals(read(with_a_stand_in("NA"), goal=goal).runs)
    assert values(read(text, goal=goal, failed="none"))["p0", "c"] == [value]
    with pytest.raises(TunerError, match="--failed takes numbers"):
        read(text, goal=goal, failed="x")


def test_a_single_stand_in_is_asked_about_too(read):
    with pytest.raises(Question, match=r"does -1 stand .* 1 time, as in line 4"):
        read(with_a_stand_in(-1).replace("p1,c,-1", "p1,c,2200"), goal="minimize")


@pytest.mark.parametrize(("value", "scale"), [(99999, 1), (0, 0.001), (999, 1), (17, 1)])
def test_a_value_that_loses_or_is_ordinary_is_no_stand_in(read, value, scale):
    assert values(read(with_a_stand_in(value, scale), goal="minimize"))["p0", "c"] == [value]


def test_runs_that_end_at_a_limit_are_no_successes_unasked(read):
    text = "algorithm,evaluations\nGA,90\nGA,{0}\nGA,{0}\nSA,2500\nSA,3100\nSA,2800\n"
    with pytest.raises(Question, match=r"runs at 10000 stopped by a limit.*--failed=10000"):
        read(text.format(10000))
    runs = read(text.format(10000), failed="10000").runs
    assert runs["success"].tolist() == [True, False, False, True, True, True]
    assert runs["evaluations"].tolist()[:3] == [90, 10000, 10000]
    assert read(text.format(10000), failed="none").runs["success"].all()
    assert read(text.format(10317)).runs["success"].all()


def never_beaten(header, position):
    rows = [[1316, 1295, 1350], [2247, 2204, 2291], [2824, 2785, 2890], [1170, 1144, 1186]]
    for row in rows:
        row.insert(position, min(row) - 20)
    lines = (f"p{number},{','.join(map(str, row))}\n" for number, row in enumerate(rows))
    names = ["HGA-LS", "MemAlg", "IGrs"]
    names.insert(position, header)
    return f"Instance,{','.join(names)}\n{''.join(lines)}"


@pytest.mark.parametrize(
    ("name", "position"), [("LP", 0), ("Taillard", 0), ("Relaxation", 3), ("CPLEX root", 1)]
)
def test_what_could_be_a_bound_does_not_win_unasked(read, name, position):
    text = never_beaten(name, position)
    with pytest.raises(Question, match=f"'{name}' could be a bound"):
        read(text, goal="minimize")
    assert len(read(text, goal="minimize", ignore=name).configurations) == 3


@pytest.mark.parametrize(("name", "position"), [("ILS", 0), ("Zephyr", 3), ("Zephyr", 1)])
def test_an_algorithm_may_win_every_row(read, name, position):
    assert len(read(never_beaten(name, position), goal="minimize").configurations) == 4


def test_the_verdict_holds_whether_or_not_an_unbeaten_stranger_is_a_bound(write):
    path = write(never_beaten("Zephyr", 1))
    report = tuner.load(path, goal="minimize")
    both, others = report.as_json(), tuner.load(path, goal="minimize", algorithms="2,4,5").as_json()
    said = " ".join(both["verdict"])
    assert said.startswith("Zephyr is hardly ever beaten, like a bound")
    assert "take it: The best configuration is Zephyr" in said
    assert f"If it is a bound: {' '.join(others['verdict'])}" in said
    assert both["ranking_if_bound"] == others["ranking"]
    assert others["ranking"][0]["heuristic"] == "MemAlg"
    assert "If it is a bound: The best configuration is MemAlg" in str(report)
    assert not tuner.load(path, goal="minimize", algorithms="2-5").as_json()["ranking_if_bound"]
    known = tuner.load(write(never_beaten("ILS", 1)), goal="minimize")
    assert known.as_json()["verdict"][0].startswith("The best configuration is ILS")


@pytest.mark.parametrize(("broken", "doubted"), [(2, ["Lit"]), (3, [])])
def test_records_that_are_seldom_broken_could_be_bounds_too(read, broken, doubted):
    rows = (
        f"p{i},{105 + 9 * i},{(99 if i < broken else 102) + 9 * i},{100 + 9 * i}" for i in range(20)
    )
    results = read("\n".join(["instance,GA,SA,Lit", *rows]), goal="minimize")
    assert results.could_be_bounds == doubted


def test_repetitions_tell_a_bound_from_an_algorithm(read):
    text = "set,red,green,blue\np,14,11,13\np,15,{},16\nq,24,21,22\nq,25,21,23\n"
    with pytest.raises(Question, match="'green' could be a bound"):
        read(text.format(11), goal="minimize")
    assert not read(text.format(12), goal="minimize").could_be_bounds


@pytest.mark.parametrize("header", ["set,red,green,blue", "set,bees,swarm,notes"])
def test_the_first_may_win_every_row_where_no_name_stands_out(read, header):
    results = read(f"{header}\np,1.1,1.3,1.4\nq,2.1,2.4,2.2\n", goal="minimize")
    assert results.configurations[0].heuristic == header.split(",")[1]


@pytest.mark.parametrize("population", [30, 50, 100])
def test_counts_of_whole_generations_are_not_taken_for_limits(read, population):
    rng = np.random.default_rng(population)
    rows = [
        f"p{problem},{name},{run},{population * round(rng.normal(30 + 5 * (at + problem), 5))}"
        for problem in range(10)
        for at, name in enumerate(["GA", "DE", "PSO"])
        for run in range(30)
    ]
    assert read("\n".join(["instance,algorithm,run,evaluations", *rows])).runs["success"].all()


def test_a_cost_of_zero_in_every_run_of_a_problem_is_its_optimum(read):
    costs = {"easy": [0, 0, 0, 0], "hard": [41.5, 47.25, 52.1, 44.7]}
    rows = [f"{p},{'GS'[at % 2]}A,{at // 2},{it}" for p in costs for at, it in enumerate(costs[p])]
    assert (
        read("\n".join(["instance,algorithm,run,cost", *rows]), goal="minimize").runs["best"].min()
        == 0
    )
