"""HiGHS on linear relaxations of capacitated facility location, by PAR10 of simplex iterations.

Runs vary little and the defaults are mature, so gains are small. Iterations repeat exactly, but
differ in price: the count does not charge for presolve or for dearer edge weights.
"""

from functools import cache

import numpy as np
from scipy import sparse

from .task import Task, choice, integer, real

SITES = 7, 12
CUSTOMERS = 18, 30
DUAL, PRIMAL = 1, 4  # values of simplex_strategy
# The bits of presolve_rule_off.
RULES = {
    "forcing_row": 6,
    "forcing_column": 7,
    "free_column": 8,
    "doubleton_equation": 9,
    "dependent_equations": 10,
    "aggregator": 12,
    "parallel_rows": 13,
}


def code(values, default, **more):
    """A choice among HiGHS's numbered strategies."""
    return choice(values, default, ordered=False, **more)


SPACE = {
    "simplex_strategy": code([DUAL, PRIMAL], DUAL),
    "simplex_scale_strategy": code([0, 2, 3, 4], 2),
    "allowed_matrix_scale_factor": integer(1, 20, 20, when={"simplex_scale_strategy": [2, 3, 4]}),
    "simplex_dual_edge_weight_strategy": code([-1, 0, 1, 2], -1, when={"simplex_strategy": DUAL}),
    "simplex_primal_edge_weight_strategy": code([-1, 0, 1], -1, when={"simplex_strategy": PRIMAL}),
    "dual_simplex_cost_perturbation_multiplier": real(0.01, 1e5, 1.0, log=True),
    "primal_simplex_bound_perturbation_multiplier": real(0.01, 1e5, 1.0, log=True),
    "simplex_price_strategy": code([0, 1, 2, 3], 3),
    "simplex_update_limit": integer(10, 5000, 5000, log=True),
    "simplex_unscaled_solution_strategy": code([1, 2], 1),
    "max_dual_simplex_cleanup_level": integer(0, 3, 1),
    "factor_pivot_threshold": real(0.001, 0.5, 0.1, log=True),
    "presolve": choice(["on", "off"], "on"),
    "presolve_substitution_maxfillin": integer(0, 50, 10, when={"presolve": "on"}),
    **{name: choice([False, True], True, when={"presolve": "on"}) for name in RULES},
}


@cache
def relaxation(instance):
    """Columns are how far each site is open, then the share of each customer that it serves."""
    import highspy

    rng = np.random.default_rng(instance)
    sites, customers = int(rng.integers(*SITES)), int(rng.integers(*CUSTOMERS))
    demand = rng.integers(5, 36, customers)
    capacity = rng.uniform(10, 160, sites)
    capacity *= rng.uniform(1.5, 4) * demand.sum() / capacity.sum()
    distance = np.linalg.norm(rng.random((sites, 1, 2)) - rng.random((customers, 2)), axis=-1)
    opening = rng.uniform(0, 90, sites) + rng.uniform(30, 60, sites) * np.sqrt(capacity)
    each_site = sparse.eye(sites)
    served = [None, sparse.kron(np.ones((1, sites)), sparse.eye(customers))]
    within_capacity = [-sparse.diags(capacity), sparse.kron(each_site, demand[None])]
    only_if_open = [-sparse.kron(each_site, np.ones((customers, 1))), sparse.eye(distance.size)]
    matrix = sparse.bmat([served, within_capacity, only_if_open], format="csc")
    matrix.eliminate_zeros()

    lp = highspy.HighsLp()
    lp.num_row_, lp.num_col_ = rows, columns = matrix.shape
    lp.col_cost_ = np.r_[opening, (10 * distance * demand).ravel()].round()
    lp.col_lower_, lp.col_upper_ = np.zeros(columns), np.ones(columns)
    is_equation = np.arange(rows) < customers
    lp.row_lower_, lp.row_upper_ = np.where(is_equation, 1, -np.inf), is_equation.astype(float)
    entries = lp.a_matrix_
    entries.start_, entries.index_, entries.value_ = matrix.indptr, matrix.indices, matrix.data
    return lp


def solve(params, instance, seed, limit):
    import highspy

    options = {"output_flag": False, "threads": 1, "solver": "simplex"}
    options |= {"random_seed": seed % 2**31, "simplex_iteration_limit": int(limit) + 1}
    options |= {name: value for name, value in params.items() if name not in RULES}
    options["presolve_rule_off"] = sum(1 << RULES[it] for it in RULES if not params.get(it, True))
    highs = highspy.Highs()
    for name, value in options.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise ValueError(f"HiGHS refused {name} = {value!r}")
    highs.passModel(relaxation(instance))
    highs.run()
    iterations = max(1, highs.getInfo().simplex_iteration_count)
    solved = highs.getModelStatus() == highspy.HighsModelStatus.kOptimal and iterations <= limit
    return {"evaluations": iterations if solved else int(limit), "success": solved}


SIMPLEX = Task("simplex", SPACE, solve, budget=55_000, instances=60, cost="evaluations", cap=600)
