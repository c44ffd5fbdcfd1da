"""Stopping, resuming and repeating a refinement, and what it takes over from the store."""

import re
import shutil
from pathlib import Path

import pytest

import tuner
from tuner.search.loop import Loop
from tuner.search.model.surrogate import Surrogate

UNIT = {"range": [0, 1]}
BOWL = {"x": UNIT, "y": UNIT, "idle": UNIT}


@pytest.fixture
def interrupt(refine, monkeypatch):
    """Refine until so many runs have been told, as if Ctrl-C came then."""

    def run(spec, store, after):
        real_tell = Loop._tell

        def tell(loop, *arguments):
            real_tell(loop, *arguments)
            if loop.budget.runs >= after:
                raise KeyboardInterrupt

        with monkeypatch.context() as patch:
            patch.setattr(Loop, "_tell", tell)
            with pytest.raises(KeyboardInterrupt):
                refine(spec, store)

    return run


@pytest.mark.parametrize(("sampler", "after"), [("tuner", 70), ("tuner", 145), ("tpe", 70)])
def test_resuming_loses_and_repeats_nothing(
    spec_of, refine, interrupt, stored_runs, tmp_path, sampler, after
):
    spec = spec_of("bowl", BOWL, refine={"runs": 160, "sampler": sampler})
    interrupt(spec, store := tmp_path / "store.db", after)
    before = stored_runs(store)
    assert len(before) >= after
    assert tuner.load(store).as_json()["ranking"] == []
    result = refine(spec, store).as_json()
    after = stored_runs(store)
    assert set(before) < set(after)
    assert 157 <= result["spent"]["runs"] == len(after) <= 160
    assert result["ranking"][0]["runs"] >= 20


@pytest.mark.parametrize("was_repeatable", [True, False])
def test_only_a_search_that_was_repeatable_is_retraced(
    spec_of, refine, interrupt, stored_runs, tmp_path, was_repeatable
):
    spec = spec_of("slope", {"x": UNIT}, refine={"runs": 80, "repeatable": True})
    first = spec | {"refine": {"runs": 80, "repeatable": was_repeatable}}
    interrupt(first, store := tmp_path / "store.db", after=40)
    assert refine(spec, store).as_json()["spent"]["runs"] == len(stored_runs(store)) <= 80
    assert (stored_runs(store) == stored_runs(refine(spec).store)) is was_repeatable


def test_resuming_does_not_replay_the_fits(spec_of, refine, interrupt, tmp_path, monkeypatch):
    spec = spec_of("bowl", BOWL, refine={"runs": 200})
    interrupt(spec, store := tmp_path / "store.db", after=120)
    sizes, real_fit = [], Surrogate.fit

    def fit(model, points, seen):
        sizes.append(len(seen.point))
        real_fit(model, points, seen)

    monkeypatch.setattr(Surrogate, "fit", fit)
    refine(spec, store)
    assert min(sizes) >= 120


@pytest.mark.parametrize(("repeatable", "jobs"), [(False, 1), (True, 3)])
def test_repeats_exactly(spec_of, refine, stored_runs, repeatable, jobs):
    spec = spec_of("jittery", {"x": UNIT}, refine={"runs": 80, "repeatable": repeatable})
    first, second = refine(spec, jobs=1), refine(spec, jobs=jobs)
    assert stored_runs(first.store) == stored_runs(second.store)


@pytest.mark.parametrize(
    "change",
    [
        {"params": {"x": {"range": [0, 2]}}},
        {"params": {"x": UNIT, "y": UNIT}},
        {"params": {"x": UNIT}, "problems": {"same": {"copy": [1, 2, 3]}}},
    ],
    ids=["a wider range", "another parameter", "another instance"],
)
def test_every_run_that_is_still_valid_counts(spec_of, refine, change):
    top = {"refine": {"runs": 60}, "problems": {"same": {"copy": [1, 2]}}}
    first = refine(spec_of("bowl", {"x": UNIT}, **top))
    second = refine(spec_of("bowl", **top | change), first.store)
    assert second.results.searches["refine"]["grid_runs"] == first.as_json()["spent"]["runs"]
    assert 55 < second.as_json()["spent"]["runs"] <= 60
    # Its first incumbent rests on those runs alone.
    incumbent = second.as_json()["refine"]["course"][0]
    assert incumbent["runs"] == 0
    assert incumbent["params"]["x"] == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize("name", ["builtin", "call"])
def test_a_refinement_of_the_first_release_is_continued(tmp_path, stored_runs, name):
    shutil.copytree(Path(__file__).parents[1] / "execution/released", tmp_path, dirs_exist_ok=True)
    spec, store = tmp_path / f"{name}.toml", tmp_path / f"{name}.db"
    before, shown = stored_runs(store), tuner.load(store, search="refine").as_json()
    assert tuner.refine(spec, store=store, quiet=True).as_json() == shown
    assert stored_runs(store) == before
    head, _, budget = spec.read_text().partition("[refine]")
    spec.write_text(f"{head}[refine]{re.sub('runs = .*', 'runs = 120', budget)}")
    spent = tuner.refine(spec, store=store, quiet=True).as_json()["spent"]["runs"]
    assert len(stored_runs(store)) - len(before) == spent - shown["spent"]["runs"] <= 120
