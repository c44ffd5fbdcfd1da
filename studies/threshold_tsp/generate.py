"""Write the instances: cities spread evenly over a square, and cities in clusters."""

import random
from pathlib import Path

for name, cities, clusters in ("even60", 60, 0), ("even150", 150, 0), ("clustered100", 100, 6):
    rng = random.Random(name)
    centres = [(rng.uniform(0, 1000), rng.uniform(0, 1000)) for _ in range(clusters or cities)]
    lines = [f"NAME: {name}", "TYPE: TSP", f"DIMENSION: {cities}", "EDGE_WEIGHT_TYPE: EUC_2D"]
    lines.append("NODE_COORD_SECTION")
    for city in range(cities):
        x, y = (rng.gauss(centre, 50 if clusters else 0) for centre in centres[city % len(centres)])
        lines.append(f"{city + 1} {x:.0f} {y:.0f}")
    Path(__file__).with_name(f"{name}.tsp").write_text("\n".join([*lines, "EOF"]) + "\n")
