"""Real irace is the judge: of what a runner sees, and of what a condition means."""

import itertools
import random
import re
from collections import defaultdict

import tuner
from tuner.study.scenarios import r

PARAMETERS = """
    method "--"        c (tabu, "anneal --reheat")
    flag   ""          c ("", "--fast")
    label  "--label="  c ("'two words'", 01, 1.50)
    size   "--size "   i (2, 40)
    elite  "--elite "  i (1, "size") | method == "tabu"
    tiny   "--tiny="   r,log (0.000001, 0.00005)
    heat   "-t"        r (-1, 1) | !(method %in% c("tabu"))
    level  "--level "  o (1, 5, 10) | !(elite > 10)
    [forbidden]
    flag == "--fast" & size < 20
    heat > 0.5
    [global]
    digits = 6
"""
SWITCHES = re.compile(
    r"--(?P<method>tabu|anneal\|--reheat)(?P<fast>\|--fast)?\|--label=(two words|01|1\.50)"
    r"\|--size\|(?P<size>\d+)(\|--elite\|(?P<elite>\d+))?\|--tiny=(?P<tiny>0\.\d{5,6})"
    r"(\|-t(?P<heat>-?\d(\.\d{1,6})?))?(\|--level\|(?P<level>1|5|10))?"
)


def check_legal(words):
    given = SWITCHES.fullmatch("|".join(words))
    assert given, words
    size, is_tabu = int(given["size"]), given["method"] == "tabu"
    assert (20 if given["fast"] else 2) <= size <= 40
    assert 1e-6 <= float(given["tiny"]) <= 5e-5
    assert bool(given["elite"]) == is_tabu != bool(given["heat"])
    assert 1 <= int(given["elite"]) <= size if is_tabu else -1 <= float(given["heat"]) <= 0.5
    assert bool(given["level"]) == (is_tabu and int(given["elite"]) <= 10)


def convention_of(calls):
    """The folders, and each instance's words under its number. All else has to be legal."""
    instances, configurations, rivals = {}, defaultdict(set), defaultdict(set)
    for call in calls:
        configuration, instance, seed, *words = call.words
        first = next(k for k, word in enumerate(words) if word in ("--tabu", "--anneal"))
        check_legal(words[first:])
        assert instances.setdefault(instance, words[:first]) == words[:first]
        assert 0 < int(configuration) < 2**31
        assert 0 <= int(seed) < 2**31
        configurations[configuration].add(tuple(words[first:]))
        rivals[instance, seed].add(configuration)
    assert {len(settings) for settings in configurations.values()} == {1}
    assert max(map(len, rivals.values())) > 3
    return {call.folder for call in calls}, instances, {min(it) for it in configurations.values()}


def test_a_runner_cannot_tell_us_from_irace(write, runner, run_r, tmp_path):
    write("parameters.txt", PARAMETERS)
    write("train.txt", "a.txt --time 1\n# none\nb.txt 'x y'\nsub/c.txt\n")
    write("start.txt", 'method flag label size elite tiny heat level\ntabu "" 01 7 3 2e-5 NA 5\n')
    for name in ("train/a", "train/b", "train/sub/c", "test/e", "test/d", "test/.no", "arena/keep"):
        write(f"{name}.txt", name)
    calls = runner('echo "$(( $# * 10 + $3 % 7 ))"')
    scenario = write(
        "scenario.txt",
        """
        execDir <- "./arena"; seed = 3
        trainInstancesDir = "./train"
        trainInstancesFile = "./train.txt"
        testInstancesDir = "./test"
        configurationsFile = "./start.txt"
        maxExperiments = 150
        boundMax = 9
        nbIterations = 2
        """,
    )
    run_r('irace_main(readScenario("scenario.txt"))')
    their_folders, their_instances, theirs = convention_of(calls())
    tuner.refine(scenario, jobs=2, quiet=True)
    folders, instances, ours = convention_of(calls())
    assert folders == their_folders == {str(tmp_path / "arena")}
    assert instances == their_instances
    assert instances["2"] == [str(tmp_path / "train/b.txt"), "x y", "9"]
    assert instances["1t"] == [str(tmp_path / "test/d.txt"), "9"]
    assert ("--tabu --label=01 --size 7 --elite 3 --tiny=0.00002 --level 5") in {
        " ".join(words) for words in ours & theirs
    }


STATES = {
    "a": ["x", "y", "1", None],
    "b": ["0.0001", "2", "10", "100000", None],
    "o": ["0.5", "1.0", "2", None],
    "n": [1, 2, 5, None],
    "v": [0.5, 2.0, None],
}
COMPARISONS = """
    a == "x" ; a != 'y' ; a == 1 ; a %in% c("x", 1) ; a < "y" ; a == b ; b != o ; "x" == a
    b == 0.0001 ; b > 2 ; b %in% c(1e5, 10) ; b %in% 1:5 ; as.numeric(b) > 2 ; o == 1 ; o >= 1
    as.numeric(o) * n <= 2 ; as.numeric(o) < as.numeric(b) ; as.integer(o) == 0 ; is.na(b)
    as.numeric(o) + v != 2.5 ; n > v ; n %in% c(1, 5) ; n %in% -1:2 ; n != 2 ; n == "2" ; is.na(v)
    -n^2 < -3 ; 2 * n %% 2 == 2 ; n %/% 2 >= 1 ; min(n, v) < 1 ; abs(v - n) <= 1 ; n - 1 - 1 > 0
    ceiling(v) == n ; round(n / 2) == 2 ; (n > 1) + (v > 1) == 1 ; (a == "x") == FALSE ; n - 1
    ifelse(a == "x", n, v) > 1 ; (as.numeric(o) * n) %in% c(1, 2) ; TRUE
"""


def random_condition(rng, atoms, depth):
    if not depth:
        return rng.choice(atoms)
    forms = ["{} & {}", "{} | {}", "!({} & {})", "!{} | {}", "xor({}, {})", "!isTRUE({} | {})"]
    return rng.choice(forms).format(*(random_condition(rng, atoms, depth - 1) for _ in "ab"))


def test_conditions_mean_what_they_mean_in_r(write, run_r, space_of):
    rng, atoms = random.Random(1), re.split(r"\s*[;\n]\s*", COMPARISONS.strip())
    conditions = [*atoms, *(f"!({atom})" for atom in atoms)]
    conditions += [random_condition(rng, atoms, 2) for _ in range(60)]
    lines = [f'on_{name} "" c (0, 1)' for name in STATES]
    lines += [f'{k} "" c ({", ".join(STATES[k][:-1])}) | on_{k} == 1' for k in "abo"]
    lines += ['n "" i (1, 5) | on_n == 1', 'v "" r (0, 3) | on_v == 1']
    lines += [f'q{k} "" c (1) | {condition}' for k, condition in enumerate(conditions)]
    space = space_of(write("parameters.txt", "\n".join(lines)))
    rows = rng.sample([*itertools.product(*STATES.values())], 150)
    write("rows.txt", "\n".join(" ".join(str(it or "NA") for it in row) for row in rows))
    printed = run_r("""
        rows <- read.table("rows.txt", col.names = c("a", "b", "o", "n", "v"),
                           colClasses = c(rep("character", 3), "integer", "numeric"))
        conditions <- readParameters("parameters.txt")$conditions
        for (name in grep("^q", names(conditions), value = TRUE))
          cat(name, sapply(seq_len(nrow(rows)), function(k)
            +irace:::conditionsSatisfied(conditions[[name]], rows[k, ])), "\\n")
    """)
    truths = {name: truths for name, *truths in map(str.split, printed.splitlines())}
    assert len(truths) == len(conditions)
    parameters = {parameter.name: parameter for parameter in space.parameters}
    spelt = {name: {f"{it}": it for it in parameters[name].values} for name in "abo"}
    spelt["b"]["0.0001"] = 0.0001
    settings = [
        {k: spelt[k][it] if k in spelt else it for k, it in zip(STATES, row, strict=True) if it}
        for row in rows
    ]
    for k, condition in enumerate(conditions):
        ours = [str(int(space.is_active(parameters[f"q{k}"], each))) for each in settings]
        assert ours == truths[f"q{k}"], f"{condition} became {parameters[f'q{k}'].when.text}"


def test_numbers_turn_into_text_as_in_r(run_r):
    numbers = [f"{m}e{e}" for m in (0, 1, -1, 1.5, 12345.678) for e in range(-9, 9)]
    printed = run_r(f"cat(as.character(c({', '.join(numbers)})))")
    assert [r.as_text(float(number)) for number in numbers] == printed.split()
