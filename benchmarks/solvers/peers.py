"""irace on a task, given the defaults, and with its capping and t-test where cost is counted."""

from ..tuning.peers import run_irace
from .task import PENALTY


def irace_batches(task, budget, seed, **options):
    """The recommended setting, and what each run took of the budget, in irace's batches."""
    batches = {}

    def answer(run):
        result = task.run(run.params, run.instance, run.seed, run.bound)
        cost = result[task.cost or "best"]
        batches.setdefault(run.batch, []).append(cost if task.cost else 1)
        return [cost, cost] if task.cost else [cost]  # irace adds the penalty itself

    if task.cost:
        options |= {"maxTime": budget, "boundMax": task.cap, "boundPar": PENALTY}
        options |= {"capping": 1, "testType": "t-test"}
    else:
        options |= {"maxExperiments": budget}
    best = run_irace(task.space, task.instances, seed, answer, task.defaults, **options)
    return best, list(batches.values())


def irace(task, budget, seed):
    """The recommended setting, the number of runs, and what they took of the budget."""
    best, batches = irace_batches(task, budget, seed)
    return best, sum(map(len, batches)), sum(map(sum, batches))
