"""No output costs a user a file, or gives away what is theirs."""

import json
import os
import resource
import shutil
from pathlib import Path

import optuna
import pytest

import tuner
from tuner.core.output import replacing

OUTPUTS = [
    ("export", "runs.csv"),
    ("export -o runs.xlsx", "runs.xlsx"),
    *((f"report -o paper.{it}", f"paper.{it}") for it in ("tex", "md", "json", "csv")),
]


@pytest.fixture(autouse=True)
def own_record(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def study(lab):
    lab.write("cities.csv", "x,y\n0,0\n")
    lab.write(
        "study.toml",
        """
        runs = 2
        [problems.tour]
        file = "cities.csv"
        [heuristics.mine]
        command = ["sh", "-c", "echo {a}", "{file}"]
        a = [1, 2]
        """,
    )
    return tuner.grid("study.toml", quiet=True)


def test_only_what_tuner_wrote_is_replaced(lab, study):
    for line, name in OUTPUTS:
        path = lab.write(name, "years of work")
        status, _, error = lab.tuner(line)
        assert (status, path.read_text()) == (2, "years of work")
        assert name in error and "--force" in error
        assert lab.tuner(f"{line} --force")[0] == lab.tuner(line)[0] == 0
        path.write_bytes(edited := path.read_bytes() + b"% my remark")
        assert (lab.tuner(line)[0], path.read_bytes()) == (2, edited)


def test_one_refusal_stops_all_outputs(lab, study):
    lab.write("paper.tex", "mine")
    assert lab.tuner("report -o new.md -o paper.tex --figures new")[0] == 2
    assert not list(lab.folder.glob("new*"))
    lab.write("figures/ranking.png", "mine")
    with pytest.raises(tuner.TunerError, match=r"ranking\.png exists"):
        study.write_figures("figures")
    assert os.listdir("figures") == ["ranking.png"]  # noqa: PTH208
    assert study.write_figures("figures", force=True)[1].read_bytes().startswith(b"\x89PNG")


def test_an_input_is_never_replaced(lab, study):
    Path("link.csv").symlink_to("cities.csv")
    study.export("runs.csv")
    for line in (
        "export -o cities.csv",
        "export study.tuner.db -o link.csv",
        "report study.toml -o cities.csv",
        "report runs.csv -o runs.csv",
    ):
        status, _, error = lab.tuner(f"{line} --force")
        assert status == 2 and "destroy an input" in error
    spec = {"runs": 1, "problems": {"p": {"file": "cities.csv"}}}
    spec["heuristics"] = {"h": {"command": ["sh", "-c", "echo 1", "{file}"]}}
    with pytest.raises(tuner.TunerError, match="destroy an input"):
        tuner.grid(spec, store="other.db", quiet=True).export("cities.csv", force=True)
    assert Path("cities.csv").read_text() == "x,y\n0,0\n"


def test_a_file_that_only_the_code_opens_is_an_input_too(lab):
    lab.write("weights.csv", "7")
    lab.write("own.py", "def solve(seed):\n    return float(open('weights.csv').read())\n")
    lab.write("own.toml", 'runs = 1\n[heuristics.own]\ncall = "own.py:solve"\n')
    with pytest.raises(tuner.TunerError, match="destroy an input"):
        tuner.grid("own.toml", quiet=True).export("weights.csv", force=True)
    assert Path("weights.csv").read_text() == "7"


def test_a_full_disk_leaves_the_last_good_file(lab, study):
    study.write("report.md")
    before = {path: path.read_bytes() for path in lab.folder.iterdir() if path.is_file()}
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(tuner.TunerError, match=r"Cannot write report\.md: File too large"):
            study.write("report.md")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in lab.folder.iterdir() if path.is_file()} == before


def test_links_and_permissions_survive(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    with replacing(link) as draft:
        draft.write_text("new")
    assert link.is_symlink() and target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o600


def test_an_optuna_file_gets_exactly_its_name(lab):
    spec = '[heuristics.mine]\ncommand = ["echo", "{a}"]\na = [1, 2, 3]\n[refine]\nruns = 30'
    refined = tuner.refine(lab.write("study.toml", spec), quiet=True)
    lab.write("what", "mine")
    for name in ("what?.db", "why?/100%25.db", "what?.db"):
        assert refined.optuna_study(name).best_params == {"a": 1}
        shutil.copyfile(name, "plain.db")
        assert optuna.load_study(study_name=None, storage="sqlite:///plain.db").best_value == 1
    assert Path("what").read_text() == "mine"
    assert lab.tuner("export --format optuna -o study.tuner.db --force")[0] == 2


def test_files_for_sharing_keep_no_secret(lab):
    script = 'if [ $1 = 2 ]; then echo "$0: bad arguments: $*" >&2; pwd >&2; exit 3; fi; echo $1'
    lab.write("solver.sh", script)
    lab.write("data/one.txt", "")
    lab.write(
        "study.toml",
        f"""
        runs = 2  # our rival's code is rubbish
        [problems.p]
        file = "{lab.folder}/data/one.txt"
        [heuristics.mine]
        command = ["sh", "{lab.folder}/solver.sh", "{{a}}", "{{file}}", "--licence", "opensesame",
                   "-k", "AB12-CD34-EF56", "--api-key={{token}}", "--log={{log}}", "--threads=4"]
        a = [1, 2]
        token = "swordfish"
        log = ["{lab.folder}/x/log", "{lab.folder}/y/log"]
        """,
    )
    report = tuner.grid("study.toml", quiet=True, keep_going=True)
    secrets = ["rubbish", "opensesame", "AB12", "swordfish", str(lab.folder.parent)]
    for kind in ("html", "md", "tex", "json", "csv"):
        report.write(f"report.{kind}")
        text = Path(f"report.{kind}").read_text("utf-8").replace("\\", "")
        assert [it for it in secrets if it in text] == []
    text = Path("report.md").read_text("utf-8")
    assert all(it in text for it in ("bad arguments", "--threads=4", "one.txt", "solver.sh"))
    ranking = json.loads(Path("report.json").read_text())["ranking"]
    assert {row["params"]["log"] for row in ranking} == {"…/x/log", "…/y/log"}
    assert lab.tuner("report -o report.md --verbatim")[0] == 0
    assert all(it in Path("report.md").read_text("utf-8") for it in secrets)
