"""What users take from a refinement: its command, its TOML, a replay, and its runs."""

import shlex
import subprocess
import textwrap
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import tuner
from tuner import cli
from tuner.execution.runner import Runner
from tuner.study import toml
from tuner.study.pinning import pinned

COMMAND = """
[heuristics."my solver"]
command = "sh 'the solver.sh' {seed} {x} {timeout} --rank {rank}"
read = { best = 'cost (\\S+)' }
x = { range = [0, 9], integer = true, default = 9 }
params = { timeout = { values = [1, 2], default = 2 } }
mode = { values = ["plain", "ranked"], default = "ranked" }
rank = { range = [1, 5], integer = true, default = 3, when = "mode == 'ranked'" }
"""


def section(report, title):
    lines = str(report).partition(f"\n{title} ─")[2].splitlines()[1:]
    return textwrap.dedent("\n".join(it for it in lines if it.startswith("  ")))


def test_the_command_and_the_toml_run_as_pasted(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("the solver.sh").write_text(
        'echo "cost $((1 + ($2 - 3) * ($2 - 3) + 5 * $3 + 9 * ${5:-0}))"'
    )
    Path("s.toml").write_text(COMMAND + "[refine]\nruns = 120")
    report = tuner.refine("s.toml", jobs=1, quiet=True)
    best = report.as_json()["ranking"][0]
    assert best["params"]["mode"] == "plain"  # so that `rank` is inactive

    line = section(report, "Command").splitlines()[0].replace("{seed}", "7")
    assert subprocess.check_output(shlex.split(line), text=True) == f"cost {best['score']:.0f}\n"
    Path("pasted.toml").write_text(section(report, "To paste"))
    assert (
        tuner.grid("pasted.toml", runs=2, jobs=1, quiet=True).ranking["score"][0] == best["score"]
    )

    assert cli.run(["replay", "s.toml"]) == 0
    shown = capsys.readouterr().out
    assert 'mode="plain"' in shown and "The stored run has the same result." in shown
    assert cli.run(["replay", "s.toml", "mode=ranked"]) == 0
    assert 'mode="ranked"' in capsys.readouterr().out


def test_a_pinned_call_makes_the_same_runs(spec_of):
    table = {
        "cases": [{"op": "a"}, {"op": "b"}],
        "x": [0.1, 0.3],
        "exclude": "x < 0.2",
        "timeout": 9,
    }
    spec = spec_of("hunt", table, stop={"evaluations": 500}, runs=3)
    whole = tuner.grid(spec, jobs=1, quiet=True).runs.query("op == 'b'")
    spec["heuristics"]["hunt"] = pinned(spec["heuristics"]["hunt"], {"op": "b", "x": 0.3})
    one = tuner.grid(
        tomllib.loads(toml.document(spec)), store="b.tuner.db", jobs=1, quiet=True
    ).runs
    columns = ["seed", "evaluations", "max_seconds"]
    assert one[columns].values.tolist() == whole[columns].values.tolist()


def test_an_interrupted_search_has_an_incumbent_and_its_runs(
    spec_of, refine, stored_runs, monkeypatch
):
    spec = spec_of(
        "hunt", {"x": {"range": [0, 1]}}, stop={"evaluations": 5000}, refine={"runs": 150}
    )
    start, started = Runner.start, []

    def interrupted(*arguments):
        started.append(start(*arguments))
        if len(started) == 80:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Runner, "start", interrupted)
        refine(spec, "s.tuner.db")
    report = tuner.load("s.tuner.db")
    assert "incumbent, which is unconfirmed, is hunt (x=" in " ".join(str(report).split())
    assert cli.run(["export", "s.tuner.db"]) == 0
    exported = pd.read_csv("runs.csv")
    pairs = zip(exported["seed"], exported["cutoff_evaluations"].fillna(0), strict=True)
    assert sorted(pairs) == sorted((it[3], it[1]) for it in stored_runs("s.tuner.db"))
    assert exported["cutoff_evaluations"].notna().any()

    finished = refine(spec, "s.tuner.db")
    assert cli.run(["export", "s.tuner.db", "--format", "trials"]) == 0
    trials = pd.read_csv("trials.csv")
    assert len(trials) == finished.as_json()["spent"]["runs"]
    assert {*finished.runs["seed"]} <= {*trials.query("phase == 'confirm'")["seed"]}
