from pathlib import Path

import pytest

from tuner.cli.authoring import init, list_builtins
from tuner.core.errors import TunerError
from tuner.study.manual import parameters_of
from tuner.study.spec import load_study
from tuner.study.templates import shipped
from tuner_heuristics import HEURISTICS
from tuner_problems import PROBLEMS


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", [name for name in shipped() if name != "cadical"])
def test_a_copy_is_complete_and_is_the_same_study(name):
    init(name, Path("new"))
    assert load_study(f"new/{name}.toml").fingerprints == load_study(shipped()[name]).fingerprints


def test_bare_init_writes_a_spec_and_offers_the_rest(capsys):
    init()
    printed = capsys.readouterr().out
    assert "tuner grid builtin.toml" in printed
    assert all(name in printed for name in ("command", "grid_tsp", "dynamic_knapsack_grid"))
    assert load_study("builtin.toml").cells()


def test_the_spec_may_get_another_name():
    init("mine.toml")
    init("call", Path("deep/other.toml"))
    assert load_study("mine.toml").heuristics[0].builtin == "fsa"
    assert load_study("deep/other.toml").heuristics[0].way == "call"


def test_init_never_overwrites_and_then_writes_nothing():
    Path("call.py").write_text("mine")
    with pytest.raises(TunerError, match=r"call\.py exists"):
        init("call")
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("call.py", "mine")]


def test_unknown_names_get_a_suggestion():
    with pytest.raises(TunerError, match="Did you mean 'command'"):
        init("comand")
    with pytest.raises(TunerError, match="Did you mean 'knapsack'"):
        list_builtins("knapsak")


def test_list_shows_every_builtin_within_80_columns(capsys):
    list_builtins()
    printed = capsys.readouterr().out
    assert all(f"[heuristics.{name}]" in printed for name in HEURISTICS)
    assert all(f"[problems.{name}]" in printed for name in PROBLEMS)
    assert max(map(len, printed.splitlines())) <= 80


def test_every_builtin_parameter_is_explained():
    entries = [entry for each in HEURISTICS.values() for entry in parameters_of(each, "run")]
    entries += [entry for each in PROBLEMS.values() for entry in parameters_of(each, None)]
    assert [entry.name for entry in entries if not (entry.meaning and entry.allowed)] == []
    assert {"real > 0", '"clip", "mirror", "wrap"'} <= {entry.allowed for entry in entries}
