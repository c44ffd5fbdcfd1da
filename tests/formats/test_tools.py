"""The fixed formats of Optuna and scikit-learn, and folders of tables."""

import optuna
import pytest

import tuner
from tuner.core.errors import Question, TunerError


def fill(study):
    """x=2 has the best value, but only in a trial that was pruned."""
    states = optuna.trial.TrialState
    for x, value, state in [
        (1, 0.9, states.COMPLETE),
        (2, 0.5, states.COMPLETE),
        (2, 7.0, states.PRUNED),
        (3, None, states.FAIL),
    ]:
        distributions = {"x": optuna.distributions.IntDistribution(1, 3)}
        given = {"params": {"x": x}, "distributions": distributions, "user_attrs": {"who": "me"}}
        study.add_trial(optuna.trial.create_trial(state=state, value=value, **given))
    study.ask()  # still running
    return study


def runs(results):
    rows = results.runs[["configuration", "status", "best"]].fillna({"best": 0}).to_numpy()
    return [(results.configurations[c].params, status, best) for c, status, best in rows]


FINISHED = [({"x": 1}, "ok", 0.9), ({"x": 2}, "ok", 0.5), ({"x": 3}, "crashed", 0)]


def test_optunas_data_frame(tmp_path):
    fill(optuna.create_study()).trials_dataframe().to_csv(path := tmp_path / "trials.csv")
    results = tuner.load(path, goal="maximize").results
    assert runs(results) == FINISHED
    assert "1 PRUNED, 1 RUNNING" in " ".join(results.notes)


def test_optunas_database_gives_the_direction_and_is_not_changed(tmp_path):
    path = tmp_path / "my #1.db"
    storage = optuna.storages.RDBStorage(f"sqlite:///{tmp_path / 'a.db'}")
    fill(optuna.create_study(storage=storage, study_name="first", direction="maximize"))
    optuna.create_study(storage=storage, study_name="second")
    path.write_bytes(content := (tmp_path / "a.db").read_bytes())
    with pytest.raises(Question, match=r"first, second. Choose one with --study"):
        tuner.load(path)
    results = tuner.load(path, study="first").results
    assert (runs(results), results.problems[0].goal) == (FINISHED, "maximize")
    with pytest.raises(TunerError, match="has no trials"):
        tuner.load(path, study="second")
    assert path.read_bytes() == content


def test_several_objectives_are_named(write):
    path = write("number,values_0,values_1,params_x,state\n0,1,5,1,COMPLETE\n1,2,4,2,COMPLETE\n")
    with pytest.raises(Question, match="several objectives"):
        tuner.load(path, goal="minimize")
    assert tuner.load(path, goal="minimize", value="values_1").results.runs["best"][0] == 5


CV = (
    ",mean_fit_time,param_C,params,split0_test_f1,split1_test_f1,mean_test_f1,rank_test_f1,"
    "split0_test_auc,split1_test_auc,mean_test_auc,split0_train_f1\n"
    "0,0.5,1,{'C': 1},0.7,0.5,0.6,2,0.9,0.8,0.85,1\n"
    "1,0.4,10,{'C': 10},0.8,0.6,0.7,1,0.3,0.2,0.25,1\n"
)


@pytest.mark.parametrize("options", [{"metric": "f1"}, {"value": "mean_test_f1"}])
def test_scikit_learns_splits_are_one_run(write, options):
    results = tuner.load(write(CV), **options).results
    assert runs(results) == [({"C": 1}, "ok", 0.6), ({"C": 10}, "ok", 0.7)]
    assert results.problems[0].goal == "maximize"
    with pytest.raises(Question, match="f1, auc"):
        tuner.load(write(CV))
    with pytest.raises(TunerError, match="Leave out --minimize"):
        tuner.load(write(CV), goal="minimize", **options)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("runs,0,1\np,1,2\nq,3,4\n", "runs;0;1\np;5;6\nq;7;8\n"),
        ("instance,cost\np,1\np,2\nq,3\nq,4\n", "Cost,Instance\n5,p\n6,p\n7,q\n8,q\n"),
    ],
)
def test_a_folder_with_a_table_for_each_algorithm(write, first, second):
    write(first, "all/GA.csv")
    results = tuner.load(write(second, "all/SA.csv").parent, goal="minimize").results
    assert [it.heuristic for it in results.configurations] == ["GA", "SA"]
    assert [it.label for it in results.problems] == ["p", "q"]
    assert results.runs["best"].tolist() == [1, 2, 5, 6, 3, 4, 7, 8]


def test_mistakes_in_a_folder_name_the_file(write):
    folder = write("run,cost\n1,5\n2,6\n", "all/GA.csv").parent
    write("run,cost\n1,5\n2,oops\n", "all/SA.csv")
    with pytest.raises(TunerError, match=r"SA.csv, line 3: 'oops'"):
        tuner.load(folder, goal="minimize")
    write("run,profit\n1,5\n", "all/SA.csv")
    with pytest.raises(TunerError, match=r"SA.csv has other columns than .*GA.csv"):
        tuner.load(folder, goal="minimize")
