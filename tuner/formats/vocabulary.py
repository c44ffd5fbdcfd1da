"""The usual names of columns, and the usual words in them. Names are as `key_of` gives them."""

import re
from itertools import product

from tuner.core.outcome import Status
from tuner.core.problem import Goal
from tuner.core.tables import TOTALS


def _words(*parts: str) -> frozenset[str]:
    """Every way to join one word of each part. A dash stands for no word."""
    return frozenset("".join(it).replace("-", "") for it in product(*map(str.split, parts)))


_ID = "- name id no nr num number idx index"
RUN = _words("run rep repetition replicate replication repeat trial execution fold resample", _ID)
NUMBERED_RUN = re.compile(r"(?:run|rep|repetition|replicate|trial|seed|fold|split)\d+")
FOLD = re.compile(r"fold|split|resample")  # how the names of runs start that share training data

# The roles that a name alone settles.
NAMES = {
    "algorithm": _words(
        "algorithm algo alg algoritmo algorithme algorithmus heuristic metaheuristic method solver "
        "optimizer optimiser classifier model approach",
        _ID,
    ),
    "problem": _words(
        "problem instance instancia instanz dataset benchmark function func fid testfunction", _ID
    ),
    "repetition": RUN,
    "seed": _words("seed randomseed rngseed randomstate"),
    "status": _words("status state outcome runstatus result"),
    "success": _words("success successful succeeded solved hit reached targetreached converged"),
    "feasible": _words("- is", "feasible valid"),
    "evaluations": _words("- n num function", "evaluations evals")
    | _words("fevals fes nfe nfev evaluationstotarget"),
    "seconds": _words("time runtime elapsed elapsedtime walltime cputime", "- s sec secs seconds")
    | _words("seconds secs"),
    "metric": _words("metric measure indicator", "- name"),
    "goal": _words("goal direction sense maximize maximise"),
    "target": _words("target"),
    "optimum": _words("optimum optimal opt bestknown bks", "- value"),
    "max_evaluations": _words("maxevaluations"),
    "max_seconds": _words("maxseconds"),
    "ignore": _words("date datetime timestamp host hostname note notes comment comments remarks"),
}

_RESULTS = _words(
    "value result score fitness objective obj cost loss error accuracy precision recall quality "
    "length tourlength distance makespan profit"
)
VALUE = _words("- best final mean average avg total test", " ".join(_RESULTS), "- value val")
VALUE |= _words("best besty bestf metricvalue indicatorvalue")
_OVER_RUNS = "- best final min mean median average avg total"
# Values that are spent, so that they cannot be negative and may end at a limit.
EFFORT = _words(_OVER_RUNS, " ".join(NAMES["evaluations"])) | _words(
    _OVER_RUNS,
    "- run running wall wallclock cpu solve solving execution elapsed train fit",
    "time seconds secs duration iterations",
    "- s sec secs seconds ms min",
)
# Values that are seldom 0, values that often are, and names that leave open what they are.
AMOUNT = EFFORT | _words(_OVER_RUNS, "cost length tourlength distance makespan")
SHORTFALL = re.compile(r"err|gap|regret|loss|deviation|violation")
ANY_VALUE = _words("- value result")
# These name the problem only if the algorithms share their values: a size may be a population's.
MAYBE_PROBLEM = _words("dim dimension dimensions size problemsize budget task file filename")
CONFIGURATION = _words("config configuration variant", _ID)
PARAMETER = _words(
    "alpha beta gamma rho sigma temperature t0 tmin tmax cooling coolingrate evaporation ants "
    "tenure tabutenure popsize population populationsize swarmsize inertia mutation mutationrate "
    "crossover crossoverrate learningrate lr batchsize stepsize momentum dropout decay c1 c2 pc pm"
)
ROW_NUMBER = _words("id index row number no unnamed0 -")
BOUND = _words("lb ub lowerbound upperbound bound")
# These name a bound as often as an algorithm: `LP` and `LP rounding`, `dual` and `dual simplex`.
MAYBE_BOUND = _words(
    "lp sdp relaxation relaxed relax root dual lagrangian lagrangean heldkarp karp hk mst 1tree "
    "best opt exact ideal record literature lit ref schranke borne cota"
)
ITERATION = _words("iteration iter")

# Rows with such names are no problems, so their table has a row an algorithm.
ALGORITHMS = _words(
    "ga sa ts pso de aco abc gwo woa es cmaes ils vns grasp nsgaii moead greedy tabu tabusearch "
    "randomsearch hillclimbing simulatedannealing geneticalgorithm svm knn randomforest xgboost"
)
# A column with one of these words in its name holds an algorithm's results, and is no bound.
ALGORITHM_WORDS = ALGORITHMS | _words(
    "search annealing genetic evolution swarm colony memetic hybrid heuristic algorithm method "
    "solver random rs hc ls ea ma ig lns alns hgs lkh neh nn dsatur rlf tabucol insertion neighbor "
    "neighbour christofides 2opt 3opt cplex gurobi scip highs cpsat ortools forest tree boosting "
    "bayes regression rf dt lr nb mlp cnn lstm svc lda lightgbm catboost adaboost ours our my mine "
    "proposed new old improved tuned default baseline b&b bnb branch dp mip milp ilp concorde"
)

AVERAGES = _words("mean average avg median min max")
SUBTOTALS = _words("average avg mean total subtotal")
SPREADS = _words("std stdev stddev sd se sem stderr var variance dev deviation ci iqr")
SUMMARIES = TOTALS | AVERAGES | _words("std stdev stddev sd rank meanrank averagerank avgrank wins")
STATISTICS = SUMMARIES | SPREADS | _words("best worst")
MEASURED = _RESULTS | NAMES["seconds"] | NAMES["evaluations"] | _words("gap cpu acc iterations fit")
QUANTITIES = STATISTICS | MEASURED
# Words that no algorithm has in its name, but a column that describes the problem may.
DESCRIPTORS = _words(
    "lb ub bks lower upper known optimum optimal reference size dim nodes edges vertices cities "
    "jobs machines items capacity density features samples classes budget bound oracle vbs"
)
KNOWN = frozenset().union(*NAMES.values(), VALUE, MAYBE_PROBLEM) - NAMES["ignore"]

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
    **dict.fromkeys(_words("fail failed failure unsolved missed dnf unknown"), ("ok", False)),
    **dict.fromkeys(_words("crash crashed error memout oom aborted"), ("crashed", False)),
    **dict.fromkeys(_words("timeout timedout timelimit killed"), ("timeout", False)),
}
FAILURES = frozenset(word for word, (_, success) in ENDINGS.items() if success is False)
UNFINISHED = _words("running waiting pending queued pruned")
INFINITE = 1e300  # many programs write the largest double for infinity
