"""What a scenario's user is told and charged where the seed makes no difference."""

import pytest

import tuner

# The cost on the instances a, b and c is 100, 200 and 300 times 1 + x.
COST = """case $4 in *a.txt) n=100;; *b.txt) n=200;; *) n=300;; esac
awk -v n=$n -v x=$6 'BEGIN { print n * (1 + x) }'"""


@pytest.fixture
def refined(irace, runner, write):
    write("start.txt", "x\n1\n")
    path = irace(
        'deterministic = TRUE\nconfigurationsFile = "start.txt"', budget="maxExperiments=80"
    )
    calls = runner(COST)
    return tuner.refine(path, jobs=1, quiet=True), calls()


def test_irace_confirms_briefly_with_one_seed_and_gives_a_percentage(refined):
    report, calls = refined
    result = report.as_json()["refine"]
    assert len({call.words[2] for call in calls}) == 1
    assert [it["runs"] for it in result["confirmed"]] == [6, 6]
    assert len(calls) >= 75  # the search gets what the confirmation does not need
    (comparison,) = result["comparisons"]
    x = result["confirmed"][0]["params"]["x"]
    assert comparison["verdict"] == "better"
    assert comparison["percent"] == pytest.approx(100 * (1 - x) / 2, abs=0.01)
    assert comparison["high"] <= 1


def test_smac_gets_the_seed_zero_and_a_single_instance_will_do(write, runner):
    answer = """awk -v x=$7 'BEGIN { print "Result for SMAC: SUCCESS, 0, 0, " x ", 0" }'"""
    calls = runner(answer, "wrapper")
    write("space.pcs", "x [0, 1] [0.9]")
    settings = (
        "algo=./wrapper paramfile=space.pcs run_obj=quality runcount_limit=50 deterministic=true"
    )
    report = tuner.refine(write("scenario.txt", settings.replace(" ", "\n")), jobs=1, quiet=True)
    assert {call.words[4] for call in calls()} == {"0"}
    assert [it["verdict"] for it in report.as_json()["refine"]["comparisons"]] == ["better"]
