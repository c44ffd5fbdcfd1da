"""IOHprofiler's logs: a JSON file an algorithm and function, and a .dat file a dimension."""

from tuner.formats.ioh.read import read_ioh
from tuner.formats.ioh.write import write_ioh

__all__ = ["read_ioh", "write_ioh"]
