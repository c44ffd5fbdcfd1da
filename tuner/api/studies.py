"""Joins the spec's reader with the registry of measures, which lies in a layer above it."""

from tuner.analysis.measures import MEASURES
from tuner.core.errors import TunerError
from tuner.execution.progress import say
from tuner.study.model import Study
from tuner.study.source import Spec, read_source
from tuner.study.spec import load_study


def checked_study(spec: Spec, runs: int | None = None) -> Study:
    """The study, with `rank_by` judged before anything runs. A scenario's notes are shown."""
    source = read_source(spec)
    if source.gaps:
        raise TunerError("\n- ".join([f"{source.name} cannot run yet:", *source.gaps]))
    for note in source.notes:
        say(note)
    return load_study(source, runs, {name: measure.needs for name, measure in MEASURES.items()})
