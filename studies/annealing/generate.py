"""Write the instances: 30 to 49 cities at random places in a square, an `x y` line each."""

import random
from pathlib import Path

for cities in range(30, 50):
    rng = random.Random(cities)
    lines = [f"{rng.randrange(1000)} {rng.randrange(1000)}\n" for _ in range(cities)]
    Path(__file__).with_name(f"cities{cities}.txt").write_text("".join(lines))
