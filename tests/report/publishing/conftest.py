from dataclasses import replace

import numpy as np
import pytest

from tuner.core.outcome import IMPROVEMENT, Details, Outcome
from tuner.core.results import ProblemInfo
from tuner.report.findings import Findings

SQUARE = [(0, 0), (0, 1), (1, 1), (1, 0)]
AWKWARD = ["<b>", "[red]", "a_b%", "$x$", "=1+1", "_p|q", "</script><img src=x>", r"\end{x}&#~^"]


def run_to_target(rng, typical):
    cost = int(2 + rng.lognormal(np.log(typical), 0.5))
    trace = np.array([(1, 9.0), (cost, 4.0)], IMPROVEMENT)
    return Outcome("ok", True, cost, 4.0, details=Details(np.array([0, 1, 2, 3]), trace))


@pytest.fixture(scope="session")
def awkward_names():
    return AWKWARD


@pytest.fixture(scope="session")
def tuning(make):
    """A grid on a tour problem, in which the best step is the one that equals the size."""
    rng = np.random.default_rng(0)
    cells = {
        ("climb", ("size", size), ("step", step), ("greedy", greedy)): [
            run_to_target(rng, 50 * 3 ** abs(size - step)) for _ in range(20)
        ]
        for size in (1, 2, 3, 4)
        for step in (1, 2, 3, 4)
        for greedy in (False, True)
    }
    problem = ProblemInfo("square", optimum=4, target=4, max_evaluations=10**4, coordinates=SQUARE)
    results = make.findings(cells, [problem]).results
    return Findings(replace(results, provenance={"spec": "runs = 20\n  seed = 1", "seed": "1"}))


@pytest.fixture(scope="session")
def awkward(make):
    """Eight algorithms on eight problems, all named in some language's markup."""
    rng = np.random.default_rng(0)
    studies = [
        {name: make.values(rng.normal(2 * rank, 1, 5)) for rank, name in enumerate(AWKWARD)}
        for _ in AWKWARD
    ]
    results = make.findings(studies, [ProblemInfo(name) for name in AWKWARD]).results
    spec = "```\n\\end{verbatim}\n</pre> Müller, Δ ≥ 1, 中文"
    return Findings(replace(results, title=" ".join(AWKWARD), provenance={"spec": spec}))
