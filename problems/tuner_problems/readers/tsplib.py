"""TSPLIB instances and tours, and plain tables of coordinates."""

from array import array
from bisect import bisect
from collections.abc import Callable
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import Literal, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tuner.core.arrays import Floats
from tuner.core.errors import TunerError
from tuner.core.rows import is_workbook
from tuner.core.text import read_text
from tuner_problems.readers.coordinates import MAX_CITIES, MIN_CITIES, read_coordinates
from tuner_problems.readers.lines import MAX_MAGNITUDE, Line, numbered_lines
from tuner_problems.readers.tsplib_sections import TsplibFile, is_tsplib, parse

Metric = Literal["EUC_2D", "CEIL_2D", "ATT", "GEO", "EXPLICIT", "EUCLIDEAN"]

MAX_MATRIX_CITIES = 5_000

METRICS = ("EUC_2D", "CEIL_2D", "ATT", "GEO", "EXPLICIT")
SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
# The columns j that row i of a format lists. A triangle by columns is the other one by rows.
MATRIX_FORMATS: dict[str, Callable[..., NDArray[np.bool_]]] = {
    "FULL_MATRIX": lambda i, j: (i >= 0) & (j >= 0),
    "UPPER_ROW": np.less,
    "LOWER_ROW": np.greater,
    "UPPER_DIAG_ROW": np.less_equal,
    "LOWER_DIAG_ROW": np.greater_equal,
    "UPPER_COL": np.greater,
    "LOWER_COL": np.less,
    "UPPER_DIAG_COL": np.greater_equal,
    "LOWER_DIAG_COL": np.less_equal,
}


class TspInstance(NamedTuple):
    name: str
    metric: Metric  # "EUCLIDEAN" is unrounded: a plain table of coordinates
    coordinates: Floats | None  # (n, 2), as written; only for display if the metric is EXPLICIT
    matrix: Floats | None  # (n, n) with a zero diagonal, if the metric is EXPLICIT


def read_tsp(path: Path) -> TspInstance:
    if is_workbook(path) or not is_tsplib(text := read_text(path)):
        return TspInstance(path.stem, "EUCLIDEAN", read_coordinates(path), None)
    document = parse(path, text, SECTIONS)
    name = document.entries["NAME"].text if "NAME" in document.entries else path.stem
    kind = document.choice("TYPE", ("TSP", "ATSP")) if "TYPE" in document.entries else None
    cities = _dimension(document, MAX_CITIES, "cities")
    metric = cast(Metric, document.choice("EDGE_WEIGHT_TYPE", METRICS))
    if metric == "EXPLICIT":
        _dimension(document, MAX_MATRIX_CITIES, "cities in a matrix")
        shown = [key for key in ("DISPLAY_DATA_SECTION", SECTIONS[0]) if key in document.sections]
        matrix = _matrix(document, cities, symmetric=kind == "TSP")
        return TspInstance(
            name, metric, _points(document, shown[0], cities) if shown else None, matrix
        )
    if "EDGE_WEIGHT_SECTION" in document.sections:
        raise document.entries["EDGE_WEIGHT_SECTION"].error(
            f"distances are listed, but EDGE_WEIGHT_TYPE is {metric}. Make it EXPLICIT to use them."
        )
    return TspInstance(name, metric, _points(document, "NODE_COORD_SECTION", cities), None)


def read_tour(path: Path, cities: int) -> NDArray[np.int64]:
    """The first tour of a TSPLIB tour file, or a bare list of cities, counted from 0."""
    text = read_text(path)
    if is_tsplib(text):
        document = parse(path, text, ["TOUR_SECTION"])
    else:
        document = TsplibFile(
            path, sections={"TOUR_SECTION": list(islice(numbered_lines(path, text), cities + 2))}
        )
    if "DIMENSION" in document.entries and _dimension(document, MAX_CITIES, "cities") != cities:
        line = document.entries["DIMENSION"]
        raise line.error(f"this tour has {line.text} cities, but the instance has {cities}.")
    stops = ((line, city) for line in document.section("TOUR_SECTION") for city in line.numbers())
    visits = list(islice(takewhile(lambda stop: stop[1] != -1, stops), cities + 2))
    if len(visits) == cities + 1 and visits[-1][1] == visits[0][1]:  # written as a closed loop
        visits.pop()
    if not visits:
        raise TunerError(f"{path} holds no tour.")
    tour = _positions(visits, cities)
    if len(tour) < cities:
        raise visits[-1][0].error(f"the tour ends after {len(tour):,} of {cities:,} cities.")
    return tour


def _dimension(document: TsplibFile, limit: int, what: str) -> int:
    line = document.entry("DIMENSION")
    if (cities := line.amount(line.text, what, limit)) < MIN_CITIES:
        raise line.error(f"a tour needs at least {MIN_CITIES} cities, not {cities}.")
    return cities


def _positions(numbered: list[tuple[Line, float]], cities: int) -> NDArray[np.int64]:
    """The cities' numbers counted from 0. A file may count from 1 or from 0."""
    first = 0 if any(city == 0 for _, city in numbered) else 1
    seen: dict[float, Line] = {}
    for line, city in numbered:
        if city % 1 or not first <= city < first + cities:
            raise line.error(f"city {city} is not one of {first} to {first + cities - 1}.")
        if city in seen:
            raise line.error(f"city {city} was already listed on line {seen[city].number}.")
        seen[city] = line
    return np.array(list(seen), np.int64) - first


def _points(document: TsplibFile, key: str, cities: int) -> Floats:
    lines = document.section(key)
    if lines and lines[-1].text == "-1":
        lines = lines[:-1]
    rows = [line.numbers("city", "x", "y") for line in lines[:cities]]
    if len(lines) > cities:
        raise lines[cities].error(f"{key} goes on after the {cities:,} cities of DIMENSION.")
    if len(lines) < cities:
        raise document.cut_short(key, len(lines), cities, "cities")
    points = np.empty((cities, 2))
    order = _positions([(line, row[0]) for line, row in zip(lines, rows, strict=True)], cities)
    points[order] = [row[1:] for row in rows]
    return points


def _matrix(document: TsplibFile, cities: int, symmetric: bool) -> Floats:
    key, form = "EDGE_WEIGHT_SECTION", document.choice("EDGE_WEIGHT_FORMAT", MATRIX_FORMATS)
    lines = document.section(key)
    listed = MATRIX_FORMATS[form](*np.ogrid[:cities, :cities])
    expected = int(listed.sum())
    weights, ends = array("d"), []
    for line in lines:
        weights.frombytes(_weights(line).tobytes())
        ends.append(len(weights))
        if len(weights) > expected:
            raise line.error(f"{form} of {cities:,} cities has only {expected:,} distances.")
    if len(weights) < expected:
        raise document.cut_short(key, len(weights), expected, "distances")
    matrix = np.zeros((cities, cities))
    matrix[listed] = weights
    if form != "FULL_MATRIX":
        matrix.T[listed] = weights
    elif symmetric and (differs := matrix != matrix.T).any():
        j, i = divmod(int(differs.argmax()), cities)
        raise lines[bisect(ends, i * cities + j)].error(
            f"the distance from city {i + 1} to {j + 1} is {matrix[i, j]:g}, but back it is "
            f"{matrix[j, i]:g}. Correct it, or write 'TYPE : ATSP'."
        )
    np.fill_diagonal(matrix, 0)
    return matrix


def _weights(line: Line) -> Floats:
    """A matrix has millions of numbers, so only a line that numpy refuses is read word by word."""
    with suppress(ValueError):
        weights = np.array(line.text.split(), np.float64)
        if np.abs(weights).max() < MAX_MAGNITUDE:
            return weights
    return np.array(line.numbers(), np.float64)
