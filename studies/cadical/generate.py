"""Write the instances: uniform random 3-SAT at the ratio of clauses where it is hardest."""

import random
from pathlib import Path

VARIABLES, CLAUSES = 150, 639

# Seeds 1 to 3 are unsatisfiable and 6 is satisfiable. 4 is too easy to tell settings apart.
for number in (1, 2, 3, 6):
    rng = random.Random(number)
    lines = [f"p cnf {VARIABLES} {CLAUSES}"]
    for _ in range(CLAUSES):
        variables = rng.sample(range(1, VARIABLES + 1), 3)
        lines.append(" ".join(str(each * rng.choice([-1, 1])) for each in variables) + " 0")
    Path(__file__).with_name(f"random{number}.cnf").write_text("\n".join(lines) + "\n")
