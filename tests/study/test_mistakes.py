import pytest

from tuner.core.errors import TunerError
from tuner.study.spec import load_study

STOP = "stop = { evaluations = 100 }\n"
GRID = STOP + "[problems.grid_tsp]\n"
FSA = GRID + "[heuristics.fsa]\n"
ONEMAX = "[heuristics.ga]\n[problems.onemax]\n"
OWN = "[heuristics.fsa]\n[problems.own]\nuse = 'mine.py:cost'\n"
BITS = OWN + "domain = { binary = true, size = 8 }\n"
XOR = "xor = { period = 5, periods = 3, severity = 0.5 }\n"
COMMAND = "[heuristics.h]\ncommand = ['python', '{seed}']\n"

CASES = [
    ("", "heuristics: There is nothing to run"),
    ("runs = 0\n" + FSA, "runs: 0 is not allowed"),
    ("runs = true\n" + FSA, "runs: true is not allowed"),
    ("rnus = 5\n" + FSA, "Did you mean 'runs'?"),
    ("evaluations = 5\n" + FSA, "belongs in stop"),
    (FSA + "runs = 5", "goes at the top of the spec"),
    (FSA + "T0 = 0", "heuristics.fsa.T0: 0 is not allowed: it should be greater than 0"),
    (FSA + "T0 = nan", "nan is not allowed"),
    (FSA + "T0 = inf", "inf is not allowed"),
    (FSA + "T0 = true", "true is not allowed"),
    (FSA + "T0 = '0,5'", '"0,5" is not allowed'),
    (FSA + "T0 = 0,5", "decimal point"),
    (FSA + "T0 = .5", "digit on each side"),
    (FSA + "boundary = clip", 'needs "quotes"'),
    (FSA + "t0 = 1", "Did you mean 'T0'?"),
    (FSA + "exlude = []", "Did you mean 'exclude'?"),
    (FSA + "boundary = 'miror'", "Did you mean 'mirror'?"),
    (FSA + "T0 = []", "grid empty"),
    (FSA + "T0 = [[1, 2]]", "one value is a number"),
    (FSA + "T0 = { range = [0, 1], points = 3 }", "greater than 0"),
    (FSA + "alpha = { range = [0, 1], log = true }", "log range [0, 1] has to stay above 0"),
    (FSA + "T0 = { range = [2, 1] }", "has to rise"),
    (FSA + "T0 = { range = [1, 2], pionts = 2 }", "Did you mean 'points'?"),
    (FSA + "T0 = { range = [1, 2], points = 1e15 }", "from 1 to 100,000"),
    (FSA + "T0 = { range = [1, 2], values = [3] }", "is not in the range"),
    (FSA + "T0 = { values = [1], log = true }", "`log` needs a `range"),
    (FSA + "T0 = { values = [1], when = { alhpa = 1 } }", "Did you mean 'alpha'?"),
    (FSA + "T0 = [1, 2]\nexclude = [{ T0 = 3 }]", "T0 = 3, which never occurs"),
    (FSA + "T0 = { values = [1], when = { T0 = 1 } }", "go in a circle"),
    (FSA + "T0 = 1\ncases = [{ T0 = 2 }]", "Keep one of the two"),
    (FSA + "cases = [{ T0 = -2 }]", "cases.T0: -2 is not allowed"),
    (FSA + "read = { best = '(.)' }", "only for a `command`"),
    (GRID + "[heuristics.go]\nN = 2.5", "2.5 is not allowed"),
    (GRID + "[heuristics.go]\ngdc = True", "true and false"),
    (GRID + "[heuristics.fas]", "Did you mean 'fsa'?"),
    (GRID + "[heuristics.ga]", "searches only binary domains, but that of grid_tsp is integer"),
    (STOP + "[heuristics.fsa]", "There is no problem to run on"),
    (STOP + "[heuristics.fsa]\n[problems.grid_tps]", "Did you mean 'grid_tsp'?"),
    (STOP + "[heuristics.fsa]\n[problem.grid_tsp]", "Did you mean 'problems'?"),
    (STOP + "[heuristics]\nfsa = 3\n[problems.onemax]", "3 is not a table"),
    (STOP + "[heuristics.fsa]\n[problems]\nuse = 'onemax'", '"onemax" is not a table'),
    ("stop = { target = 'optimum' }\n" + ONEMAX, "Nothing ends a run"),
    ("stop = { evaluations = 0 }\n" + ONEMAX, "stop.evaluations: 0 is not allowed"),
    ("stop = { seconds = 1, target = 'optimum' }\n" + BITS, "optimum of own, which is unknown"),
    ("stop = { seconds = 1, target = { gap = 0.1 } }\n" + BITS + "optimum = 0", "target = 0.1"),
    (STOP + ONEMAX + "goal = 'minimize'", 'goal of onemax is "maximize"'),
    (STOP + ONEMAX + "size = { range = [1, 9] }", "Problems are listed"),
    (STOP + ONEMAX + "size = { range = [1, 1e6], points = 1e5 }", "limit is 10,000"),
    (ONEMAX + XOR.replace("0.5", "1.5"), "xor.severity: 1.5 is not allowed"),
    (ONEMAX + XOR.replace("period = 5", "period = 0"), "xor.period: 0 is not allowed"),
    (ONEMAX + XOR.replace("period = 5,", ""), "xor.period: This is missing"),
    (ONEMAX + XOR.replace("}", ", states = 3 }"), "an even number"),
    (ONEMAX + XOR.replace("}", ", changes = 2 }"), "either `periods`, or `changes`"),
    (ONEMAX + XOR.replace("}", ", noise = 0.1 }"), "needs `states`"),
    (GRID + XOR + "[heuristics.fsa]", "needs a binary problem"),
    (COMMAND + "[problems.onemax]\n" + XOR, "cannot follow the changes"),
    (BITS + XOR + "[report]\nrank_by = 'accuracy'", "accuracy needs the optimum of own"),
    (FSA + "[report]\nrank_by = 'F'", "F needs a target"),
    (FSA + "[report]\nrank_by = 'bog'", "for problems with `xor`"),
    (FSA + "[report]\nrank_by = 'ofline'", "Did you mean 'offline'?"),
    (FSA + "[report]\ncost = 'second'", "Did you mean 'seconds'?"),
    (FSA + "[report]\nweights = [1, -1, 1]", "none negative"),
    (FSA + "[refine]\nsampler = 'gp'", '"tuner", "tpe", "cmaes" or "random"'),
    (STOP + OWN, "needs its `domain"),
    (STOP + OWN + "domain = { real = [0, 1] }", "Add `size`"),
    (STOP + OWN + "domain = { real = [[0, 1]], size = 2 }", "1 pairs of bounds"),
    (STOP + OWN + "domain = { integer = [0, 1.5], size = 2 }", "have to be whole"),
    (STOP + OWN + "domain = { real = [0, 1], binary = true, size = 2 }", "exactly one of"),
    (STOP + BITS.replace("cost", "cots"), "Did you mean 'cost'?"),
    (STOP + BITS.replace("mine.py", "mien.py"), "Did you mean 'mine.py'?"),
    (STOP + BITS.replace(":cost", ""), "names no function"),
    (STOP + BITS.replace("mine.py", "no_such_package"), "no module 'no_such_package'"),
    (STOP + "[heuristics.fsa]\n[problems.tsp]", "`file` is not set"),
    (STOP + "[heuristics.fsa]\n[problems.tsp]\nfile = '*.tsp'", 'Write { glob = "*.tsp" }'),
    (STOP + "[heuristics.fsa]\n[problems.tsp]\nfile = { glob = '*.tsp' }", "No file matches"),
    ("[heuristics.h]\ncall = 'mine.py:solve'", "`step` is not set"),
    ("[heuristics.h]\ncall = 'mine.py:solve'\nstep = 1\nseed = 3", "its own seed"),
    ("[heuristics.h]\ncall = 'mine.py:capped'", "takes max_evaluations"),
    (COMMAND + "goal = 'maximize'", "`goal` goes at the top"),
    (COMMAND + "[problems.data]\noptimun = 3", "Did you mean 'optimum'?"),
    (COMMAND + "depends_on = ['']", "name is empty"),
    (FSA + "T0 = '0.5'", "Remove the quotes"),
    ("runs = '5'\n" + FSA, "Remove the quotes"),
    ("runs =\xa05\n" + FSA, "no-break space"),
    (COMMAND + "call = 'mine.py:solve'", "both `call` and `command`"),
    (COMMAND.replace("seed", "sede"), "Did you mean 'seed'?"),
    (COMMAND + "ants = [1, 2]", "has no {ants}"),
    (COMMAND + "timout = 3", "Did you mean 'timeout'?"),
    (COMMAND + "read = { best = 'Best' }", "exactly one (group)"),
    (COMMAND + "success = '('", "no regular expression"),
    (COMMAND + "depends_on = ['gone.txt']", 'no file "gone.txt"'),
    (COMMAND.replace("python", "./absent"), 'no program "./absent"'),
    ("[heuristics.h]\ncommand = 'python x.py | tail'", "without a shell"),
    ("a = " + "[" * 5000 + "]" * 5000, "more than 20 deep"),
    ("a." * 100_000 + "a = 1", "more than 20 deep"),
]


@pytest.fixture(autouse=True)
def own_code(write):
    write(
        "mine.py",
        """
        def cost(x): return 0
        def solve(seed, step): return 0
        def capped(max_evaluations): return 0
        """,
    )


@pytest.mark.parametrize(("spec", "message"), CASES, ids=[message for _, message in CASES])
def test_one_mistake_gives_one_message(refusal, spec, message):
    text = refusal(spec)
    assert message in text
    assert "mistakes" not in text


def test_every_mistake_is_reported_at_once(refusal):
    text = refusal("""
        runs = 0
        stop = { evaluation = 10 }
        [problems.grid_tsp]
        widht = 3
        [heuristics.fsa]
        T0 = [0, 1, -1]
        [heuristics.og]
        [heuristics.go]
        N = { range = [5, 1] }
        [report]
        significance = 5
        rank_by = "ETR"
    """)
    assert text.startswith("spec.toml has 9 mistakes:")
    for place in "runs", "stop.evaluation", "grid_tsp.widht", "fsa.T0", "og", "go.N", "rank_by":
        assert f"{place}: " in text


def test_the_runs_option_is_checked_like_the_key(write):
    spec = write("spec.toml", FSA)
    assert load_study(spec, runs=7).runs == 7
    with pytest.raises(TunerError, match="runs: -1 is not allowed"):
        load_study(spec, runs=-1)


def test_a_grid_with_too_many_runs_is_refused(refusal):
    spec = "runs = 1e7\n" + FSA + "T0 = { range = [1, 2], points = 101 }"
    assert "1,010,000,000 runs in all" in refusal(spec)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spec_reads_the_same_however_it_is_saved(tmp_path, load, encoding):
    text = 'title = "Größe"\n' + FSA + "T0 = [1, 2]\n"
    saved = tmp_path / "saved.toml"
    saved.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    study = load_study(saved)
    assert study.title == "Größe"
    assert [cell.key for cell in study.cells()] == [cell.key for cell in load(text).cells()]


@pytest.mark.parametrize(
    ("way", "first", "remedy"), [("use", "seed", "with `call`"), ("call", "run", "with `use`")]
)
def test_a_function_named_by_the_wrong_key(write, refusal, way, first, remedy):
    write("mine.py", f"def solve({first}): return 1")
    assert remedy in refusal(f"{GRID}[heuristics.mine]\n{way} = 'mine.py:solve'")


def test_the_specs_own_keys_cannot_stand_in_cases(refusal):
    spec = "[problems.knapsack]\ncases = [{ xor = { period = 1 } }]\n[heuristics.ga]"
    assert "`xor` cannot stand in `cases`" in refusal(spec)
