import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest

from tuner.core.results import ProblemInfo
from tuner.report.writers.sharing import shareable
from tuner.study import toml


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ('File "/home/jo/My (old) work/a.py", line 3', 'File "…/a.py", line 3'),
        ("no /home/jo/My Project/in.txt: stop", "no …/in.txt: stop"),
        (r"at C:\Users\jo\a.exe, \\host\jo\b", "at …/a.exe, …/b"),
        ("-I/home/jo/inc P=/home/jo/a:/home/jo/.b/c", "-I…/inc P=…/a:…/c"),
        ("file:///home/jo/a ~/secret/b", "file://…/a …/b"),
        ("https://jo:pw@example.org/a/b", "https://[hidden]@example.org/a/b"),
        ("1/2/3 and/or x / y ./a/b ../c/d (a)/b/c </p>", None),
    ],
)
def test_absolute_paths_keep_only_their_end(tuning, message, shown):
    results = replace(tuning.results, failures={message: 2}, notes=[message])
    assert shareable(results).failures == {shown or message: 2}
    assert shareable(results).notes == [shown or message]


def test_a_home_folder_does_not_name_its_owner(tuning, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: Path("/home/jo"))
    assert shareable(replace(tuning.results, notes=["in /home/jo"])).notes == ["in ~"]


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["./s", "-q", "--n=5", "a.cnf", "--seed={seed}", ["-t", "{t}"], "1e-3"], None),
        (["s", "sesame", "-kSESAME", "--key", "1234"], ["s", "#", "#", "--key", "#"]),
        (["env", "LIC=27000@host", "a.sh"], ["env", "LIC=#", "a.sh"]),
        (["sh", "-c", "a.sh -p 'sesame' {x}"], ["sh", "-c", "a.sh -p '#' {x}"]),
        (["s", "123456789012", "c2VzYW1lMQ=="], ["s", "#", "#=="]),
        (["s", "--o=id:sesame,seed:{seed}"], ["s", "--o=#:#,#:{seed}"]),
        (["s", "--licence-file", "a.lic", "--key={k}"], ["s", "--licence-file", "#", "--key={k}"]),
    ],
)
def test_a_command_keeps_only_what_cannot_be_a_key(tuning, command, shown):
    spec = toml.document({"heuristics": {"h": {"command": command}}})
    text = shareable(replace(tuning.results, provenance={"spec": spec})).provenance["spec"]
    parsed = tomllib.loads(text.replace("[hidden]", "#"))
    assert parsed["heuristics"]["h"]["command"] == (shown or command)


def test_keys_are_known_by_their_names_but_labels_stay(make):
    table = {"command": ["s", "berlin52"], "serial": 12345678, "token": ["sesame"]}
    table["sort_key"] = ["weight", "profit"]
    results = make.findings({"h": make.values([1])}, [ProblemInfo("berlin52")]).results
    shared = shareable(
        replace(results, provenance={"spec": toml.document({"heuristics": {"h": table}})})
    )
    assert not re.search("12345678|sesame", shared.provenance["spec"])
    assert "profit" in shared.provenance["spec"] and shared.problems[0].label == "berlin52"


def test_a_key_is_hidden_in_results_without_a_spec(make):
    results = make.findings({("h", ("licence", "sesame")): make.values([1])}).results
    assert shareable(results).configurations[0].params == {"licence": "[hidden]"}
