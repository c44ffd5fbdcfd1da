"""Seeds do not depend on where a file lies or how its path is spelled."""

import shutil
from pathlib import Path

import pytest

import tuner
from tuner.study.spec import load_study

SPECS = {
    "instance": "[problems.p]\nfile = '{0}/a.txt'\n[heuristics.h]\ncommand = ['cat', '{{file}}']",
    "word": "[heuristics.h]\ncommand = ['cat', '--in={0}/a.txt']",
    "value": "[heuristics.h]\ncommand = ['cat', '{{config}}']\nconfig = '{0}/a.txt'",
    "code": "[heuristics.h]\ncall = '{0}/own.py:solve'",
}


def seeds(spec):
    return [(cell.seed(0), cell.change_seed(0)) for cell in load_study(spec).cells()]


@pytest.mark.parametrize("spec", SPECS.values(), ids=SPECS)
def test_a_file_has_the_same_seeds_wherever_it_lies(lab, spec):
    for folder in "study", "data", "moved on":
        lab.write(f"{folder}/a.txt", "1")
        lab.write(f"{folder}/own.py", "def solve(seed): return 1")
    beside = seeds(lab.write("study/spec.toml", spec.format("").replace("/", "")))
    for place in "../data", lab.folder / "data", lab.folder / "moved on", lab.folder / "study":
        assert seeds(lab.write("study/spec.toml", spec.format(place))) == beside, place


def test_instances_of_one_name_have_seeds_of_their_own(lab):
    lab.write("easy/a.txt", "1")
    lab.write("hard/a.txt", "2")
    spec = SPECS["instance"].replace("'{0}/a.txt'", "{{ glob = '../*/a.txt' }}").format()
    easy, hard = seeds(lab.write("study/spec.toml", spec))
    assert not {*easy} & {*hard}


def test_cells_of_a_released_store_keep_the_seeds_of_their_paths(lab):
    shutil.copytree(Path(__file__).parent / "released", "old")
    spec = Path("old/inner/outside.toml")
    expected = dict(lab.query("SELECT repetition, seed FROM runs", "old/outside.db"))
    lab.query("DELETE FROM runs WHERE repetition > 0", "old/outside.db")
    shutil.copy("old/outside.db", "old/inner/outside.tuner.db")
    for shard in "1/2", "2/2":
        tuner.grid(spec, shard=shard)
    assert lab.tuner(f"merge {spec}")[0] == 0
    runs = tuner.grid(spec).runs
    assert dict(zip(runs["repetition"], runs["seed"], strict=True)) == expected
    assert not {*tuner.grid(spec, store="new.db").runs["seed"]} & {*expected.values()}
