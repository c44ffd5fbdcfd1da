import json
import os
import subprocess
import sys

import pandas as pd
import pytest

import tuner


def test_help_imports_nothing_heavy():
    script = "import sys, tuner.cli; tuner.cli.run(['--help']); print(*sys.modules)"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "grid" in out
    assert not {"numpy", "pydantic", "rich", "joblib"} & set(out.splitlines()[-1].split())


def test_json_is_all_that_stdout_holds(lab):
    lab.call("""
        import os
        print("importing")
        os.write(1, b"from C")

        def solve(seed, a):
            print("running")
            os.system("echo shell")
            return a
    """)
    status, out, err = lab.tuner("grid study.toml --json")
    assert status == 0
    assert json.loads(out)["spent"]["runs"] == 9
    assert err.count("running") == err.count("shell") == 9


def test_every_source_gives_the_same_ranking(lab):
    ranking = json.loads(lab.tuner("grid study.toml --json")[1])["ranking"]
    assert ranking[0]["params"] == {"a": 0, "b": 1}
    assert lab.tuner("export study.toml -o runs.csv")[0] == 0
    assert len(pd.read_csv("runs.csv")) == 240
    for source in "study.toml", "study.tuner.db", "--store study.tuner.db", "runs.csv", "":
        assert json.loads(lab.tuner(f"report {source} --json")[1])["ranking"] == ranking, source
    assert lab.tuner("report -o out.json -o out.md")[:2] == (0, "")
    assert json.loads((lab.folder / "out.json").read_text())["ranking"] == ranking


def test_a_report_follows_the_current_settings_and_then_the_options(lab):
    tuner.grid("study.toml")
    lab.edit("study.toml", "[refine]", '[report]\nrank_by = "ERT"\n[refine]')
    assert tuner.load("study.toml").as_json()["rank_by"] == "ERT"
    assert not tuner.load("study.toml").results.notes
    assert tuner.load(lab.store).as_json()["rank_by"] == "F"
    assert tuner.load("study.toml", rank_by="REL").as_json()["rank_by"] == "REL"


def test_a_bare_report_takes_the_newest_store_and_says_which(lab):
    (lab.folder / "sub").mkdir()
    tuner.grid("study.toml", store="sub/new.tuner.db", runs=2)
    lab.store.write_bytes(b"older")
    os.utime(lab.store, (0, 0))
    status, _, err = lab.tuner("report")
    assert status == 0 and "new.tuner.db" in err


def test_refine_leaves_the_grids_report_alone(lab):
    grid = tuner.grid("study.toml")
    refined = tuner.refine("study.toml")
    assert tuner.load("study.toml").runs.equals(grid.runs)
    assert tuner.load("study.toml").as_json()["ranking"] == grid.as_json()["ranking"]
    again = tuner.load("study.toml", search="refine")
    assert again.as_json()["ranking"] == refined.as_json()["ranking"]
    assert lab.tuner("export study.toml --format optuna")[0] == 0
    assert len(refined.optuna_study().trials) > 8


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("grid missing.toml", "missing.toml"),
        ("grid study.toml -j 0", "between 1 and"),
        ("grid study.toml --runs 0", "runs"),
        ("grid study.toml --shard 0/4", "from 1 to N"),
        ("grid study.toml --shard 1/2 --race", "--shard"),
        ("grid study.toml --store no/such.db", "no folder"),
        ("grid study.toml --store .", "cannot be opened"),
        ("grid study.toml --rnus 3", "--runs"),
        ("report", "no store"),
        ("report study.toml", "tuner grid"),
        ("report missing.csv", "no file"),
        ("report study.toml --maximize", "--maximize does not apply"),
        ("report study.toml -o report.doc", ".html"),
        ("report study.toml --search gird", "'grid'"),
        ("export solver.py -o solver.py", "destroy"),
        ("merge study.toml", "no shards"),
        ("merge a.db b.db", "-o"),
        ("replay study.toml c=1", "no parameter 'c'"),
        ("replay study.toml --heuristic mien", "'mine'"),
        ("replay study.toml --seed 1", "seed 1"),
    ],
)
def test_a_bad_request_is_explained_and_leaves_nothing_behind(lab, line, message):
    status, out, err = lab.tuner(line)
    assert (status, out) == (2, "")
    assert message in err
    assert {path.name for path in lab.folder.iterdir()} == {"study.toml", "solver.py"}


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("random.random()", 0, "is repeatable"),
        ("random.SystemRandom().random()", 0, "is not repeatable"),
        ("next(counter)", 0, "is not repeatable"),
        ("1 / a", 1, "ZeroDivisionError"),
    ],
)
def test_check_tries_a_heuristic_twice(lab, body, status, message):
    lab.call(f"import random\ncounter = iter(range(9))\ndef solve(seed, a): return {body}")
    result, out, _ = lab.tuner("check study.toml")
    assert result == status and message in out and "0 stored, 9 missing, 0 outdated" in out
    assert not lab.store.exists()


def test_check_accepts_bare_ranges_only_with_a_budget_for_refine(lab):
    lab.edit("study.toml", ", points = 4", "")
    status, out, _ = lab.tuner("check study.toml")
    assert status == 0 and "mine(a=3.0, b=1) is repeatable" in out
    lab.edit("study.toml", "[refine]\nruns = 200", "")
    assert lab.tuner("check study.toml")[0] == 2


def test_replay_repeats_a_stored_run(lab):
    run = tuner.grid("study.toml").runs.query("a == 4 and b == 2 and repetition == 7").iloc[0]
    for which in "a=4 b=2 --repetition 7", f"--seed {run['seed']}":
        status, out, _ = lab.tuner(f"replay study.toml {which}")
        assert status == 0
        assert f"evaluations {run['evaluations']}," in out and "same result" in out
    assert "a=2.5" in lab.tuner("replay study.toml a=2.5")[1]


def test_replay_goes_to_the_crash_and_lets_a_debugger_catch_it(lab):
    tuner.grid(lab.call("def solve(seed, a): return 1 / (a - 1)"))
    with pytest.raises(ZeroDivisionError):
        lab.tuner("replay study.toml")


def test_the_api_gives_frames_and_prints_its_report(lab):
    report = tuner.grid("study.toml", quiet=True)
    assert (len(report.runs), len(report.cells), len(report.ranking)) == (240, 8, 8)
    assert set(report.impact["parameter"]) == {"a", "b"}
    assert "Verdict" in repr(report) and len(str(report)) > len(repr(report))
    assert report.store == lab.store
