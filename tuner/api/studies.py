"""Joins the spec's reader with the registry of measures, which lies in a layer above it."""

from tuner.analysis.measures import MEASURES
from tuner.study.model import Study
from tuner.study.source import Spec
from tuner.study.spec import load_study


def checked_study(spec: Spec, runs: int | None = None) -> Study:
    """The study, with `rank_by` judged before anything runs."""
    return load_study(spec, runs, {name: measure.needs for name, measure in MEASURES.items()})
