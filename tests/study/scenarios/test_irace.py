import tomllib

import pytest

import tuner
from tuner import cli
from tuner.api.studies import checked_study
from tuner.study.scenarios.translation import translate


def spec_of(scenario):
    return tomllib.loads(translate(scenario, scenario.parent).text)


def words_of(scenario, params, problem=0):
    study = checked_study(scenario)
    run = {"configuration_id": 7, "problem_seed": 99, "max_seconds": 2.0}
    return study.heuristics[0].command.line(run | study.problems[problem].params | params)


def test_a_scenario_is_tuned_and_reported(irace, runner, capsys):
    scenario = irace(
        "firstTest = 3", 'x "--x " i (0, 9)\nmode "--" c (a, b)', "maxExperiments = 90"
    )
    calls = runner('[ "$7" = --b ] || extra=50; echo "$(( ($6 - 3) * ($6 - 3) + ${extra:-0} ))"')
    assert cli.run(["refine", str(scenario), "-j", "1"]) == 0
    printed = capsys.readouterr()
    assert "--x 3 --b" in printed.out
    assert "Unused, since they steer only irace itself: firstTest." in printed.err
    assert len(calls()) <= 90
    assert cli.run(["report", str(scenario)]) == 0


def test_an_infinite_cost_rejects_a_configuration(irace, runner):
    scenario = irace("", 'x "" i (1, 6)', "maxExperiments = 70")
    runner('[ "$5" -lt 3 ] && [ "$2" = 2 ] && echo Inf || echo "$5"')
    assert tuner.refine(scenario, jobs=1, quiet=True).as_json()["refine"]["switches"] == "3"


def test_an_imported_spec_elsewhere_has_the_same_runs(irace, write, tmp_path):
    write("arena/keep", "")
    scenario = irace('execDir = "arena"\nseed = 5', 'x "-x " c (1, 2)  # the step')
    spec = tmp_path / "elsewhere" / "spec.toml"
    assert cli.run(["import", str(scenario), "-o", str(spec)]) == 0
    assert "x = { values = [1, 2], ordered = false }  # the step" in spec.read_text()
    assert words_of(spec, {"x": 2}) == words_of(scenario, {"x": 2})
    assert checked_study(spec).seed == 5
    assert [problem.label for problem in checked_study(spec).problems] == ["a", "b", "c"]


def test_import_loses_no_file(irace, write):
    scenario, spec = irace(), write("spec.toml", "# mine")
    assert cli.run(["import", str(scenario), "-o", str(spec)]) == 2
    assert cli.run(["import", str(scenario), "-o", str(scenario), "--force"]) == 2
    assert spec.read_text() == "# mine"
    assert "maxExperiments" in scenario.read_text()


def test_version_3(irace, write, sample):
    write("forbidden.txt", "# none\nk == 'a' &&\n  x > 0.5\n\n(x < 0.1)")
    settings = 'forbiddenFile = "forbidden.txt"\ndigits = 2'
    scenario = irace(settings, 'k "" c (a, b, c)\nx "" r (0, 1) | k == "a" || k == "b"')
    settings = sample(checked_study(scenario).heuristics[0].space, 2000)
    seen = {k: {each.get("x") for each in settings if each["k"] == k} for k in "abc"}
    assert seen["a"] == {hundredths / 100 for hundredths in range(10, 51)}
    assert (min(seen["b"]), max(seen["b"]), seen["c"]) == (0.1, 1, {None})


def test_version_3_looks_in_instances_by_default(irace, write, tmp_path):
    write("Instances/only.txt", "")
    scenario = irace('trainInstancesDir = ""')
    assert words_of(scenario, {})[4] == str(tmp_path / "Instances/only.txt")


def test_dependent_bounds(irace, sample):
    parameters = """
        on "" c (0, 1)
        n "" i (2, 5) | on == 1
        k "" i ("n / 2", min(n * 2, 7))
    """
    settings = sample(checked_study(irace("", parameters)).heuristics[0].space, 1000)
    expected = {(n, k) for n in range(2, 6) for k in range(n // 2, min(2 * n, 7) + 1)}
    assert {(each.get("n"), each.get("k")) for each in settings} == {(None, None), *expected}


def test_digits_suit_any_range(irace):
    scenario = irace("", 'small "" r,log (1e-7, 1)\nlarge "" r,log (1, 1e14)')
    assert spec_of(scenario)["heuristics"]["target"]["small"]["digits"] == 7
    assert words_of(scenario, {"small": 1e-7, "large": 1e14})[5:] == ["0.0000001", f"{10**14}"]


def test_listed_instances_reach_the_runner_as_written(irace, write):
    write("list.txt", "instances/a.txt\nsphere 10\n'two words' instances/b.txt\n")
    scenario = irace('trainInstancesDir = ""\ntrainInstancesFile = "list.txt"')
    assert [words_of(scenario, {}, k)[4:] for k in range(3)] == [
        ["instances/a.txt"],
        ["sphere", "10"],
        ["two words", "instances/b.txt"],
    ]


def test_a_path_with_spaces_stays_one_word(irace, write):
    path = write("it's here/a {b}.txt", "")
    assert words_of(irace('trainInstancesDir = "it\'s here"'), {})[4:] == [str(path)]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('targetCmdline = "-s={seed} {targetRunnerArgs} {other}"', "-s=99 -x 0.5 {other}"),
        ("instances = 4:6; boundMax = 60 * 2", "7 1 99 4 120 -x 0.5"),
        ("instances = 'f'; aclib = TRUE", "--instance f --seed 99 --config --x 0.5"),
        (
            'instances = "f"; targetRunnerLauncher = "sh"; execDir = "instances"',
            "../target-runner 7 1 99 f -x 0.5",
        ),
        (
            'instances = "f"; targetRunnerLauncher = "sh"\n'
            'targetRunnerLauncherArgs = "-e {targetRunner} mine {targetRunnerArgs}"',
            "-e target-runner mine 7 1 99 f -x 0.5",
        ),
    ],
)
def test_other_command_lines(irace, settings, expected):
    assert words_of(irace(settings), {"x": 0.5})[1:] == expected.split()


def test_any_name_and_switch_will_do(irace):
    names = ["seed", "timeout", "lambda", "2opt", ".x", "p", "file", "runs", "depend_on"]
    lines = [f'{name} "-{name}=" c (a, b) | {names[k - 1]} == "a"' for k, name in enumerate(names)]
    lines[0] = "seed \"--json={x} 'a b' \" c (a, b)"
    heuristic = checked_study(irace("", "\n".join(lines))).heuristics[0]
    assert heuristic.space.count() == len(names) + 1
    assert heuristic.switches(heuristic.space.first()) == " ".join(
        ["'--json={x}' 'a b' a", *(f"-{name}=a" for name in names[1:])]
    )


def test_capping(irace, runner):
    scenario = irace("boundMax = 20\nboundPar = 10", 'x "" i (1, 40)', "maxTime = 1500")
    assert spec_of(scenario)["report"] == {
        **{"rank_by": "PAR", "cost": "seconds", "penalty": 10, "overall": "mean"}
    }
    # Integer arithmetic, as in many runners: it fails on a bound with a fraction.
    calls = runner('time=$(( $6 + 1 < $5 ? $6 + 1 : $5 )) && echo "$time $time"')
    report = tuner.refine(scenario, jobs=1, quiet=True)
    runs = [(int(call.words[4]), int(call.words[5])) for call in calls()]
    assert not report.crashed
    assert report.as_json()["refine"]["command"][-1] == "1"
    assert min(runs)[0] < max(runs)[0] == 20
    assert 750 < sum(min(bound, x + 1) for bound, x in runs) <= 1500 + 2 * 20


def test_training_instances_are_not_called_held_out(irace, write):
    write("test.txt", "a.txt\nnew.txt")
    write("instances/new.txt", "")
    write("train.txt", "a.txt\nb.txt")
    lists = 'trainInstancesFile = "train.txt"\ntestInstancesFile = "test.txt"'
    spec = spec_of(irace(f'{lists}\ntestInstancesDir = "instances"'))
    assert spec["problems"]["held_out"]["cases"] == [
        {"instance_id": "2t", "file": "instances/new.txt"}
    ]
    assert spec["refine"]["test"] == ["held_out"]


def test_initial_configurations_lose_what_is_inactive_or_forbidden(irace, write):
    write("start.txt", "k x\na 0.5\nb 0.95\na 0.95")
    parameters = 'k "" c (a, b)\nx "" r (0, 1) | k == "a"\n[forbidden]\nx > 0.9'
    scenario = irace('configurationsFile = "start.txt"', parameters)
    assert spec_of(scenario)["refine"]["start"] == [{"k": "a", "x": 0.5}, {"k": "b"}]


def test_a_flaky_runner_without_a_first_line_for_the_system(irace, write):
    scenario = irace("targetRunnerRetries = 2")
    write("target-runner", "echo >> tries; [ $(( $(wc -l < tries) % 3 )) = 0 ] && echo 1")
    assert cli.run(["check", str(scenario)]) == 0
    assert (scenario.parent / "tries").read_text() == "\n" * 6


def test_parameters_are_not_mistaken_for_settings(write, space_of, refused):
    lines = [f'{name} "" c (1, 2)' for name in ("algo", "maxTime", "heuristics")]
    rules = ["algo == 1", "maxTime == 1", "heuristics == 1"]
    path = write("parameters.txt", "\n".join([*lines, "[forbidden]", *rules]))
    assert space_of(path).grid() == [{"algo": 2, "maxTime": 2, "heuristics": 2}]
    assert "tuner import parameters.txt" in refused(path)


def test_settings_may_come_from_variables_and_other_files(irace, write):
    write("more/base.txt", '.hours <- 2\ntargetEvaluator = ""\nseed = NA\ntestType = "t-test"')
    spec = spec_of(irace('source("more/base.txt")\nmaxTime = .hours *\n 3600L', budget=""))
    assert (spec["refine"], spec["report"]["overall"]) == ({"run_seconds": 7200}, "mean")
    assert "seed" not in spec


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('targetEvaluator = "./evaluate"', "line 3: targetEvaluator is not supported"),
        ("repairConfiguration = function(c, p) {\n c }", "repairConfiguration is not supported"),
        ('batchmode = "slurm"', "batchmode is not supported"),
        ("targetRunner <- function(e, s) 1", "targetRunner is an R function"),
        ('system("touch ran")', "'system' starts no `name = value`"),
        ('seed = system("touch ran")', "seed: system() is R code"),
        ('source("scenario.txt")', "source"),
        ("maxExperiment = 5", "Did you mean 'maxExperiments'?"),
        ("seed = 1; seed = 2\n\nmaxTime = 'long'", "line 5: maxTime is 'long'"),
        ("execDir = ./arena", "execDir"),
        ("execDir = \u201carena\u201d", "straight quotes"),
        ('execDir = "arena"', "execDir: There is no folder"),
        ('targetRunner = "./parameters.txt"', "chmod +x"),
        ('parameterFile = "none.txt"', "parameterFile: There is no file"),
        ('testInstancesDir = "none"', "testInstancesDir: There are no instances"),
        ("capping = 1", "capping needs boundMax"),
        ("maxExperiments = 0", "There is no budget"),
        (f"seed = {'(' * 500}1", "nests more than"),
        (f"seed = 1{' + 1' * 5000}", "nests more than"),
    ],
    ids=lambda text: text[:20],
)
def test_refused_settings(irace, refused, tmp_path, monkeypatch, settings, expected):
    monkeypatch.chdir(tmp_path)
    assert expected in refused(irace(settings))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("y --y r (0, 1)", "is no parameter"),
        ('y "" r (0,5, 1,5)', "with decimal points"),
        ('y "" r (1, 0)', "y has the range"),
        ('y "" c (a, a)', "lists a value twice"),
        ('kind "" c (a)', "kind is already on line 1"),
        ('y "" r (0, 1) | kinds == "a"', "Did you mean 'kind'?"),
        ('y "" r (0, 1) | kind == a', 'write "a"'),
        ('y "" r (0, 1) | kind = "a"', "To compare, write =="),
        ('y "" r (0, 1) | kind == c("a", "b")', "Write %in%"),
        ('y "" r (0, 1) | system("ls") == kind', "is R code"),
        ('y "" r (0, 1) |', "ends too early"),
    ],
)
def test_refused_parameters(irace, refused, line, expected):
    message = refused(irace("", f'kind "" c (a, b)\n{line}'))
    assert message.startswith("parameters.txt, line 2: ")
    assert expected in message


def test_a_comparison_as_text_is_pointed_out(irace):
    scenario = irace("", 'n "" o (5, 10, 70)\nx "" r (0, 1) | n > 6')
    assert spec_of(scenario)["heuristics"]["target"]["x"]["when"] == "n == 70"
    assert "for 10 the comparison is FALSE" in " ".join(translate(scenario, scenario.parent).notes)


def test_the_negation_of_an_inactive_comparison_is_not_true(irace, sample):
    parameters = 'k "" c (a, b)\nm "" c (u, v) | k == "a"\nx "" r (0, 1) | !(m == "u")'
    settings = sample(checked_study(irace("", parameters)).heuristics[0].space, 100)
    assert {(each["k"], each.get("m")) for each in settings if "x" in each} == {("a", "v")}
