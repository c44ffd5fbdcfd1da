import re
import sys

import psutil
import pytest

import tuner
from tuner.execution.adapters import output

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the solvers are shell scripts")


def run(lab, script, *words, **table):
    lab.write("solver.sh", script)
    heuristic = {"command": ["sh", "solver.sh", *words], **table}
    return tuner.grid({"runs": 1, "heuristics": {"s": heuristic}}, keep_going=True)


@pytest.mark.parametrize(
    ("script", "table", "expected"),
    [
        ("echo working; echo 2.5; echo; echo 7 >&2", {}, {"best": 2.5}),
        (
            """echo '{"best": 1, "evaluations": 40, "success": true, "nodes": 9, "note": "x"}'""",
            {},
            {"best": 1, "evaluations": 40, "success": True, "nodes": 9},
        ),
        (
            "printf 'Best: 9\\r\\nBest: 4\\r\\nbye'",
            {"read": {"best": r"^Best: (.+)$"}},
            {"best": 4},
        ),
        ("printf '\\377 Best: 3' >&2", {"read": {"best": r"Best: (\S+)"}}, {"best": 3}),
        (
            "echo SAT; echo 5; exit 10",
            {"exit_codes": [10], "success": "^SAT"},
            {"best": 5, "success": True},
        ),
        ("echo Best: 3; echo Best: 8 >&2", {"read": {"best": r"Best: (\S+)"}}, {"best": 3}),
        ("echo gave up", {"success": "^SAT", "read": {"best": "=(.)"}}, {"success": False}),
    ],
)
def test_reading_a_result(lab, script, table, expected):
    result = run(lab, script, **table).runs.iloc[0]
    assert result["status"] == "ok"
    assert {name: result[name] for name in expected} == expected


def test_words_reach_the_program_unchanged_and_inactive_ones_not_at_all(lab):
    nasty = "a b; $(touch hacked) 'c'"
    tenure = {"values": [7], "when": {"op": "tabu"}}
    script = 'printf "%s|" "$@" >> words; echo >> words; echo 1'
    run(lab, script, "{op}", "--tenure={tenure}", op=[nasty, "tabu"], tenure=tenure)
    words = set(re.findall(r"[^|\n]+", (lab.folder / "words").read_text()))
    assert words == {nasty, "tabu", "--tenure=7"}
    assert not (lab.folder / "hacked").exists()


@pytest.mark.parametrize(
    ("script", "table", "parts"),
    [
        ("echo oh; echo no >&2; exit 3", {}, ["status 3", "stdout:\noh", "stderr:\nno"]),
        ("kill -SEGV $$", {}, ["SIGSEGV"]),
        ("echo done", {}, ["neither a number nor a JSON object", "done"]),
        ("echo nan", {}, ["NaN"]),
        ("echo 1", {"read": {"best": "Best: (.)"}}, ["no match for read.best"]),
    ],
)
def test_a_failure_shows_command_status_and_output(lab, script, table, parts):
    (message,) = run(lab, script, **table).results.failures
    for part in [*parts, "command: sh solver.sh", str(lab.folder)]:
        assert part in message


@pytest.mark.parametrize(("last", "status"), [("wait", "timeout"), ("echo 1", "ok")])
def test_no_child_of_a_solver_outlives_it(lab, last, status):
    report = run(lab, f"sleep 600 & echo $! > pid; {last}", timeout=1 if last == "wait" else 500)
    assert list(report.runs["status"]) == [status]
    pid = int((lab.folder / "pid").read_text())
    lab.wait_until_gone([each for each in psutil.process_iter() if each.pid == pid])


def test_endless_output_is_bounded_and_its_last_match_still_found(lab):
    flood = "yes 'c searching' | head -n 600000"
    script = f"echo Best: 9; {flood}; echo Best: 4; {flood}; {flood} >&2"
    assert list(run(lab, script, read={"best": r"Best: (\S+)"}).runs["best"]) == [4]
    with lab.write("log", "x" * 10 * output.KEPT_BYTES).open() as file:
        (stream := output.Output([])).read(file.fileno())
    assert len(stream.text) <= 2 * output.KEPT_BYTES


@pytest.mark.parametrize(
    ("report", "status"),
    [
        ({"rank_by": "seconds"}, "ok"),
        ({"rank_by": "PAR", "cost": "cpu_seconds"}, "ok"),
        ({"cost": "seconds"}, "crashed"),
    ],
)
def test_a_command_that_is_only_timed_need_print_no_result(lab, report, status):
    heuristic = {"command": ["echo", "done", "{cuts}"], "timeout": 9}
    heuristic["cases"] = [{}, {"cuts": "--cuts"}]
    spec = {"runs": 1, "heuristics": {"s": heuristic}, "report": report}
    assert tuner.grid(spec, keep_going=True).runs["status"].tolist() == [status] * 2
