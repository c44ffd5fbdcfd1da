"""Running cells and keeping their outcomes: the runner, its workers and the store."""
