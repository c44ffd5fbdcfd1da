"""The built-in algorithms as one would write them without this project."""
