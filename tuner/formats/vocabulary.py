"""The usual names of columns, and the usual words in them. Names are as `key_of` gives them."""

from tuner.core.outcome import Status
from tuner.core.problem import Goal
from tuner.core.tables import TOTALS


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Roles that one column has.
NAMES = {
    "algorithm": _words(
        "algorithm algorithmname algo alg algid heuristic method methodname solver optimizer "
        "optimiser classifier classifiername model modelname approach"
    ),
    "repetition": _words(
        "repetition run runid runno runnumber replicate replication repeat trial executionid fold"
    ),
    "seed": _words("seed randomseed rngseed"),
    "status": _words("status state outcome"),
    "success": _words("success successful succeeded solved hit reached targetreached converged"),
    "evaluations": _words(
        "evaluations evals nevals numevals nevaluations numevaluations functionevaluations "
        "fevals fes nfe nfev evaluationstotarget"
    ),
    "seconds": _words("seconds secs time times timesec timeseconds runtime runtimes elapsed"),
    "metric": _words("metric metricname measure indicator indicatorname"),
    "goal": _words("goal direction sense maximize maximise"),
    "target": _words("target"),
    "optimum": _words("optimum optimal opt bestknown bks"),
    "max_evaluations": _words("maxevaluations"),
    "max_seconds": _words("maxseconds"),
}
VALUE = _words(
    "best bestvalue bestfitness besty bestf bestcost value metricvalue indicatorvalue result score "
    "fitness objective objectivevalue cost loss error accuracy quality length tourlength profit"
)
PROBLEM = _words(
    "problem problemname problemid instance instancename instanceid dataset datasetname benchmark "
    "function functionname functionid fid task file filename"
)
PROBLEM_SIZE = _words("dim dimension dimensions size problemsize")
CONFIGURATION = _words("config configuration configid configurationid variant")
ROW_NUMBER = _words("id index row number no unnamed0") | {""}
SUMMARY = TOTALS | _words(
    "mean average avg median std stdev stddev sd min max rank meanrank averagerank avgrank wins"
)
SUBTOTALS = _words("average avg mean total subtotal")
SPREADS = _words("std stdev stddev sd se sem stderr var variance dev deviation ci iqr")
STATISTICS = SUMMARY | SPREADS | _words("best worst")
QUANTITIES = frozenset().union(
    STATISTICS, VALUE, NAMES["seconds"], NAMES["evaluations"], _words("gap cpu acc iterations")
)
KNOWN = frozenset().union(*NAMES.values(), VALUE, PROBLEM, PROBLEM_SIZE)

GOALS: dict[str, Goal] = {
    **dict.fromkeys(_words("minimize minimise min minimization lower"), "minimize"),
    **dict.fromkeys(_words("maximize maximise max maximization higher"), "maximize"),
}

YES = _words("true t yes y 1 1.0 wahr vrai")
NO = _words("false f no n 0 0.0 falsch faux")

# What a word in a status or success column says: how the run ended, and whether it succeeded.
ENDINGS: dict[str, tuple[Status, bool | None]] = {
    **dict.fromkeys(_words("ok done complete completed finished"), ("ok", None)),
    **dict.fromkeys(_words("success succeeded solved optimal sat unsat"), ("ok", True)),
    **dict.fromkeys(_words("fail failed failure unsolved missed dnf"), ("ok", False)),
    **dict.fromkeys(_words("crash crashed error memout oom aborted pruned"), ("crashed", False)),
    **dict.fromkeys(_words("timeout timedout timelimit killed"), ("timeout", False)),
}
FAILURES = frozenset(word for word, (_, success) in ENDINGS.items() if success is False)
