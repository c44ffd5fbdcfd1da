"""Ways to choose which runs to make: the whole grid, a race, or a refinement."""
