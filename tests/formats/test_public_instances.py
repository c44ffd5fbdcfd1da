"""The public collections' files give their published optima and tour lengths."""

import csv

import numpy as np
import pytest

from tuner.core.errors import TunerError
from tuner.formats.best_known import read_best_known
from tuner_problems import pisinger
from tuner_problems.knapsack import knapsack
from tuner_problems.knapsack_optimum import knapsack_optimum
from tuner_problems.readers.knapsack import read_knapsack
from tuner_problems.tsp import tsp


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_tour_lengths(data):
    known = read_best_known(data / "tsplib/optima.csv")
    for row in rows(data / "tsplib/optima.csv"):
        [file] = data.glob(f"tsplib/{row['name']}.*tsp")
        assert known.lookup(file) == int(row["published_optimum"])
        if row["name"] == "linhp318":
            with pytest.raises(TunerError, match="fixed edges"):
                tsp(file=file)
            continue
        checked = row["opt_tour_length_checked"]
        problem = tsp(file=file, tour=file.with_suffix(".opt.tour") if checked else None)
        length = problem.objective(np.arange(int(row["dimension"])), problem.data)
        assert length == int(row["identity_tour_length"]), file
        assert problem.optimum == (int(checked) if checked else None), file


def test_knapsack_optima(data):
    for row in rows(data / "knapsack/optima.csv"):
        instance = read_knapsack(data / "knapsack" / row["file"], block=row["block"] or None)
        assert (len(instance.profits), instance.capacity) == (int(row["n"]), int(row["capacity"]))
        expected = float(row["computed_optimum"] or row["published_optimum"])
        assert knapsack_optimum(*instance[:3]) == pytest.approx(expected, rel=1e-12), row


def test_a_published_packing_is_worth_the_optimum(data):
    file = data / "knapsack/large_scale/knapPI_3_1000_1000_1"
    problem = knapsack(file=file)
    packing = np.array(file.read_text().splitlines()[-1].split(), np.int64)
    assert problem.objective(packing, problem.data) == problem.optimum == 14390


@pytest.mark.parametrize(
    ("name", "correlation"), [("1_100", "uncorrelated"), ("2_500", "weak"), ("3_200", "strong")]
)
def test_the_generator_makes_pisingers_own_files(data, name, correlation):
    instance = read_knapsack(data / f"knapsack/large_scale/knapPI_{name}_1000_1")
    assert np.array_equal(pisinger.generate(len(instance.profits), 1, correlation), instance[:2])
