"""What simulated solvers share: random spaces, settings as vectors, and a run's noise."""

import math
import zlib

import numpy as np

from .task import choice, integer, real


def random_parameter(rng, kind, default_at):
    """A parameter of a kind. A number's default lies at `default_at`, from 0 to 1, in its range."""
    if kind == "switch":
        return choice([False, True], bool(rng.integers(2)))
    if kind == "choice":
        values = list("abcdef"[: rng.integers(3, 7)])
        return choice(values, values[rng.integers(len(values))])
    if kind == "real":
        return real(0.0, 1.0, round(default_at, 2))
    if kind == "log":
        return real(0.001, 10.0, float(f"{0.001 * 10_000**default_at:.2g}"), log=True)
    if kind == "integer":
        return integer(0, 20, round(20 * default_at))
    return integer(1, 10_000, round(10_000**default_at), log=True)


def position(table, value):
    """A choice's index, or how far along its range a number lies, from 0 to 1."""
    if "values" in table:
        return table["values"].index(value)
    scale = math.log if table.get("log") else float
    low, high = map(scale, table["range"])
    return (scale(value) - low) / (high - low)


def positions(space, params):
    """The positions of all parameters. An inactive one stands at its default."""
    return np.array([position(it, params.get(name, it["default"])) for name, it in space.items()])


def noise_of(setting, instance, seed):
    """A run's generator. As with most real solvers, two settings share no luck by sharing seeds."""
    return np.random.default_rng([seed, instance, zlib.crc32(setting.tobytes())])
