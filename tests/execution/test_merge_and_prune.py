import shutil

import pytest

import tuner
from tuner.search.grid import Shard
from tuner.study.spec import load_study


def test_shards_share_out_every_run_once(lab):
    cell = load_study("study.toml").cells()[0]
    for total, runs in (1, 5), (3, 10), (7, 2):
        parts = [Shard(number, total).of(cell, runs) for number in range(1, total + 1)]
        assert sorted(each for part in parts for each in part) == list(range(runs))
        assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_merged_shards_are_the_whole_study(lab):
    spec = """
        runs = 6
        stop = { evaluations = 500, target = "optimum" }
        [problems.grid_tsp]
        [heuristics.fsa]
        T0 = [0.1, 1]
    """
    lab.write("study.toml", spec)
    whole = tuner.grid("study.toml", store="whole.db")
    for number in 1, 2, 3:
        assert lab.tuner(f"grid study.toml --shard {number}/3")[0] == 0
    assert "tuner merge" in lab.tuner("report study.toml")[2]
    assert "Added 12 runs from 3 stores" in lab.tuner("merge study.toml")[1]
    assert lab.contents() == lab.contents("whole.db")
    assert tuner.load("study.toml").ranking.equals(whole.ranking)
    before = lab.store.read_bytes()
    assert "Added 0 runs" in lab.tuner("merge study.shard-2-of-3.tuner.db")[1]
    assert lab.store.read_bytes() == before


def test_conflicting_runs_are_refused_whole(lab):
    tuner.grid("study.toml", runs=1)
    tuner.grid("study.toml", store="a.db", runs=2)
    shutil.copy("a.db", "b.db")
    lab.query("UPDATE runs SET evaluations = 0 WHERE cell = 8 AND repetition = 1", "b.db")
    before = lab.store.read_bytes()
    for target in lab.store.name, "new.db":
        status, _, err = lab.tuner(f"merge a.db b.db -o {target}")
        assert status == 2 and "conflicts" in err and "repetition 1" in err
    assert lab.store.read_bytes() == before
    assert not (lab.folder / "new.db").exists()


@pytest.mark.parametrize("order", ["a.db b.db", "b.db a.db"])
def test_a_crash_gives_way_to_its_retry(lab, order):
    tuner.grid("study.toml", store="a.db", runs=2)
    shutil.copy("a.db", "b.db")
    lab.query("UPDATE runs SET status = 'crashed' WHERE cell = 1", "b.db")
    assert lab.tuner(f"merge {order} -o {lab.store.name}")[0] == 0
    assert lab.contents() == lab.contents("a.db")


def test_shards_of_different_code_are_refused(lab):
    tuner.grid("study.toml", shard="1/2")
    lab.edit("solver.py", "20 * b", "30 * b")
    tuner.grid("study.toml", shard="2/2")
    status, _, err = lab.tuner("merge study.toml")
    assert status == 2 and "solver.py" in err


def test_outdated_runs_are_explained_kept_apart_and_pruned(lab):
    lab.write("other.py", "def solve(seed): return 5")
    lab.call("def solve(seed, a): return a", 'a = [1, 2]\n[heuristics.b]\ncall = "other.py:solve"')
    tuner.grid("study.toml")
    lab.edit("solver.py", "return a", "return 10 * a")
    assert "3 stored, 0 missing, 6 outdated" in lab.tuner("check study.toml --no-run")[1]
    stale = tuner.load("study.toml")
    assert set(stale.runs["best"]) == {1, 2, 5} and "solver.py" in stale.results.notes[0]
    assert "0 outdated runs" in lab.tuner("prune study.toml")[1]

    assert "6 runs outdated: the code of solve in solver.py" in lab.tuner("grid study.toml")[2]
    lab.edit("study.toml", "[1, 2]", "[1]")
    report = tuner.grid("study.toml")
    assert set(report.runs["best"]) == {10, 5}
    for options, left in ("--dry-run", 15), ("", 9), ("--unused", 6):
        assert lab.tuner(f"prune study.toml {options}")[0] == 0
        assert lab.count() == left
        assert tuner.load("study.toml").runs.equals(report.runs)


def test_after_an_edit_is_undone_its_runs_are_the_outdated_ones(lab):
    lab.call("def solve(seed, a): return a")
    before = tuner.grid("study.toml").runs
    lab.edit("solver.py", "return a", "return -a")
    tuner.grid("study.toml", runs=1)
    lab.edit("solver.py", "return -a", "return a")
    assert "Deleted 3 outdated runs" in lab.tuner("prune study.toml")[1]
    assert lab.count() == 9
    assert tuner.load("study.toml").runs.equals(before)


@pytest.mark.parametrize(("title", "left"), [({}, 6), ({"title": "named"}, 4)])
def test_another_study_in_the_store_is_not_outdated(lab, title, left):
    for seed, solver in (1, "echo 1"), (1, "echo 2"), (2, "echo 2"):
        spec = {**title, "runs": 2, "seed": seed, "heuristics": {"h": {"command": solver}}}
        store = tuner.grid(spec, store="shared.db").store
    assert lab.tuner(f"prune {store}")[0] == 0
    assert lab.query("SELECT count(*) FROM runs", store) == [(left,)]


def test_a_merge_says_which_runs_the_report_leaves_out(lab):
    for name, values in ("a", [1, 2]), ("b", [2, 3]):
        tuner.grid(
            {"runs": 2, "heuristics": {"h": {"command": "echo {a}", "a": values}}}, store=name
        )
    assert "leaves out 2 runs" in lab.tuner("merge a b -o both.db")[1]
    assert "leaves out 2 runs" in tuner.load("both.db").results.notes[0]
    spec = {"runs": 2, "heuristics": {"h": {"command": "echo {a}", "a": [1, 2, 3]}}}
    assert not tuner.grid(spec, store="both.db").results.notes
    assert lab.query("SELECT count(*) FROM runs", "both.db") == [(6,)]
