"""A plain table of cities' coordinates."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tuner.core.errors import TunerError
from tuner.core.tables import DataTable, key_of, read_table
from tuner.core.text import error_at
from tuner_problems.readers.lines import MAX_MAGNITUDE

MIN_CITIES = 3
MAX_CITIES = 100_000

X = {"x", "xcoord", "xcoordinate", "coordx", "xpos", "posx", "east", "easting"}
Y = {"y", "ycoord", "ycoordinate", "coordy", "ypos", "posy", "north", "northing"}
DEGREES = {"lat", "latitude", "lon", "lng", "long", "longitude"}
IDS = {"id", "city", "cityid", "node", "index", "no", "name"}


def read_coordinates(path: Path) -> NDArray[np.float64]:
    """The columns x and y, as an (n, 2) array."""
    table = read_table(path, X | Y | DEGREES, headless=True)
    table.refuse_total()
    columns = _columns(table)
    if not MIN_CITIES <= len(table) <= MAX_CITIES:
        limits = f"the limits are {MIN_CITIES} and {MAX_CITIES:,}"
        raise TunerError(f"{path} has {len(table):,} cities; {limits}.")
    points = np.column_stack([table.finite_numbers(column) for column in columns])
    for row in np.flatnonzero(np.abs(points).max(axis=1) >= MAX_MAGNITUDE)[:1]:
        raise table.error(row, "a coordinate is too large; the limit is 2^63. Scale the numbers.")
    return points


def _columns(table: DataTable) -> list[int]:
    names = set(map(key_of, table.header))
    x, y = table.find(X), table.find(Y)
    if "z" in names:
        problem = "there is a column z, but only two dimensions are supported."
    elif x is not None and y is not None:
        return [x, y]
    elif names & DEGREES:
        problem = (
            "latitude and longitude are not distances on a plane. Name the columns x and y to "
            "treat them so, or use a TSPLIB file with GEO distances."
        )
    else:
        columns = [
            column
            for column, name in enumerate(table.header)
            if key_of(name) not in IDS and table.is_numeric(column)
        ]
        if len(columns) == 3 and _counts(table, columns[0]):
            columns.pop(0)
        if len(columns) == 2:
            return columns
        problem = (
            f"expected a TSPLIB header or two columns of coordinates, but found {len(columns)} "
            "columns of numbers. Name the two x and y."
        )
    raise error_at(table.path, table.header_line, problem)


def _counts(table: DataTable, column: int) -> bool:
    values = table.numbers(column)
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())
