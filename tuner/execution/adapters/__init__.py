"""The three ways to run a heuristic, each of which turns a job into a function of its seeds."""
