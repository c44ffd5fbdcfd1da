"""Users' Python code: finding it, telling when it has changed, and loading it anywhere."""
