"""The other tuners, given the defaults. Where cost is counted, irace has capping and the t-test.

Each returns the recommended setting, the number of runs, and what they took of the budget.
"""

from ..tuning.peers import run_irace, run_smac
from .task import PENALTY

MOST_SMAC_RUNS = 10_000  # SMAC wants a number of runs even where the budget is a cost


def irace_batches(task, budget, seed, **options):
    """The recommended setting, and what each run took of the budget, in irace's batches."""
    batches = {}

    def answer(run):
        result = task.run(run.params, run.instance, run.seed, run.bound)
        cost = result[task.cost or "best"]
        batches.setdefault(run.batch, []).append(cost if task.cost else 1)
        return [cost, cost] if task.cost else [cost]  # irace adds the penalty itself

    if task.cost:
        options |= {"maxTime": round(budget), "boundMax": task.cap, "boundPar": PENALTY}
        options |= {"capping": 1, "testType": "t-test"}
    else:
        options |= {"maxExperiments": budget}
    best = run_irace(task.space, task.instances, seed, answer, task.defaults, **options)
    return best, list(batches.values())


def irace(task, budget, seed):
    best, batches = irace_batches(task, budget, seed)
    return best, sum(map(len, batches)), sum(map(sum, batches))


def smac(task, budget, seed):
    """SMAC3 without capping. Its own time is far above that of the runs."""
    costs = []

    def cost_of(*run):
        result = task.run(*run)
        costs.append(result[task.cost] if task.cost else 1)
        return task.loss(result)

    runs = MOST_SMAC_RUNS if task.cost else budget
    for incumbent in run_smac(task.space, task.instances, seed, cost_of, n_trials=runs):
        if sum(costs) >= budget or len(costs) == runs:
            return incumbent, len(costs), sum(costs)
    raise RuntimeError("SMAC ended before its budget")
