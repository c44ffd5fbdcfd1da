"""How the runs of each cell scatter, in a measure that has a value for each run."""

import numpy as np

from tuner.analysis.arrays import Floats
from tuner.analysis.measure import Measure
from tuner.analysis.sample import Sample


def deviations(sample: Sample, measure: Measure) -> Floats:
    """The sample standard deviation of the values whose mean is the cell's score."""
    _, se, df = measure.estimate(sample)
    return se * np.sqrt(df + 1)


def medians(sample: Sample, measure: Measure) -> Floats:
    import pandas as pd

    return np.asarray(pd.Series(measure.values(sample)).groupby(sample.cell).median(), np.float64)
