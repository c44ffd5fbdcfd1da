"""Published scenarios give the counts that irace 4.4.1 and ConfigSpace give."""

import statistics
from pathlib import Path

import pytest

from tuner import cli

FOLDER = Path(__file__).parents[4] / "shared" / "data" / "scenarios"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the public scenarios are not here")


@pytest.mark.parametrize(
    ("name", "parameters", "conditional", "forbidden", "active"),
    [
        ("acotsp/parameters-acotsp.txt", 11, 5, 1, 8.1),
        ("acotsp-full/parameters-acotsp.txt", 20, 11, 0, 13.4),
        ("acotsp-full/parameter-acotsp-var.txt", 40, 27, 0, 25.4),
        ("moaco/parameters.txt", 16, 5, 0, 14.0),
        ("spear/parameters-cat.txt", 26, 9, 0, 22.5),
        ("spear/parameters-mixed.txt", 26, 9, 0, 22.5),
        ("pcs/cplex.pcs", 74, 4, 0, 70),
        ("pcs/clasp.pcs", 75, 55, 2, 47),
        ("pcs/satenstein.pcs", 54, 49, 0, 20),
        ("pcs/lpg.pcs", 67, 22, 12, 54),
        ("pcs/lpg-new-format.pcs", 67, 22, 2, 54),  # the same space as lpg.pcs
        ("pcs/ordinal.pcs", 2, 0, 0, 2),
    ],
)
def test_counts(space_of, sample, name, parameters, conditional, forbidden, active):
    space = space_of(FOLDER / name)
    assert len(space.parameters) == parameters
    assert sum(bool(each.when) for each in space.parameters) == conditional
    assert len(space.exclude) == forbidden
    if name.startswith("pcs"):
        assert len(space.default_setting) == active
    else:
        sizes = [len(setting) for setting in sample(space, 2000)]
        error = statistics.stdev(sizes) / len(sizes) ** 0.5
        assert statistics.mean(sizes) == pytest.approx(active, abs=0.05 + 3 * error)


@pytest.mark.parametrize("name", ["acotsp", "acotsp-full", "spear"])
def test_a_scenario_imports_without_its_runner_and_instances(name, capsys):
    assert cli.run(["import", str(FOLDER / name / "scenario.txt")]) == 0
    assert "TO DO: targetRunner" in capsys.readouterr().out


def test_a_target_evaluator_is_refused(refused):
    assert "line 12: targetEvaluator is not supported" in refused(FOLDER / "moaco/scenario.txt")
