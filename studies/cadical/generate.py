"""Write the instances: uniform random 3-SAT at the ratio of clauses where it is hardest."""

import random
from pathlib import Path

VARIABLES, CLAUSES = 150, 639

for number in range(1, 5):
    rng = random.Random(number)
    lines = [f"p cnf {VARIABLES} {CLAUSES}"]
    for _ in range(CLAUSES):
        variables = rng.sample(range(1, VARIABLES + 1), 3)
        lines.append(" ".join(str(each * rng.choice([-1, 1])) for each in variables) + " 0")
    Path(__file__).with_name(f"random{number}.cnf").write_text("\n".join(lines) + "\n")
