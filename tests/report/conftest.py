"""Builders of made-up studies, for the tests of the analysis and of the report."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from tuner.analysis.sample import Sample
from tuner.core.outcome import PERIOD, Details, Outcome
from tuner.core.results import Configuration, ProblemInfo, ReportSettings, Results
from tuner.report.build import build_document
from tuner.report.findings import Findings
from tuner.report.summary import as_json
from tuner.report.terminal import print_document


class Make:
    crash = Outcome("crashed", message="boom")
    timeout = Outcome("timeout")

    @staticmethod
    def hits(costs, failures=0, cap=10_000):
        """Runs that reach the target after so many evaluations, and some that miss it."""
        reached = [Outcome("ok", True, int(cost), 0.0) for cost in costs]
        return reached + [Outcome("ok", False, cap, 1.0)] * failures

    @staticmethod
    def values(values, evaluations=100):
        return [Outcome("ok", None, evaluations, float(value)) for value in values]

    @staticmethod
    def dynamic(curve, period, hits=None):
        """A maximising run in which each entry of the curve is a generation and an evaluation."""
        values = np.array(curve, float).reshape(-1, period)
        periods = np.zeros(len(values), PERIOD)
        periods["evaluations"] = periods["generations"] = period
        periods["best"], periods["bog_sum"] = values.max(axis=1), values.sum(axis=1)
        periods["best_sum"] = np.maximum.accumulate(values, axis=1).sum(axis=1)
        periods["hit"] = 0 if hits is None else hits
        success = None if hits is None else bool(periods["hit"].any())
        details = Details(periods=periods, curve=values.ravel())
        return Outcome("ok", success, values.size, values.max(), details=details)

    @staticmethod
    def sample(best=None, costs=None, cap=np.inf, **settings):
        """From a problems x configurations x runs array of values, or of costs up to a cap."""
        data = np.asarray(costs if best is None else best, float)
        problem, configuration, _ = (index.ravel() for index in np.indices(data.shape))
        flat, unknown = data.ravel(), np.full(data.size, np.nan)
        numbers = {"evaluations": unknown, "best": flat, "seconds": unknown}
        success = unknown
        if best is None:
            success = (flat <= cap).astype(float)
            numbers |= {"evaluations": np.minimum(flat, cap), "best": unknown}
        problems = [ProblemInfo(f"p{number}") for number in range(len(data))]
        runs = (problem, configuration, ~np.isnan(flat), success, numbers)
        return Sample(problems, data.shape[1], *runs, None, ReportSettings(**settings))

    @staticmethod
    def findings(cells, problems=None, planned_runs=None, **settings):
        """From {name or (name, (parameter, value), ...): runs}, or a list with one a problem."""
        studies = cells if isinstance(cells, list) else [cells]
        problems = problems or [ProblemInfo(f"p{number}") for number in range(len(studies))]
        keys = list(dict.fromkeys(key for study in studies for key in study))
        outcomes = {
            (problem, keys.index(key)): runs
            for problem, study in enumerate(studies)
            for key, runs in study.items()
        }
        rows = [
            {"problem": cell[0], "configuration": cell[1], "repetition": repetition, "seed": 0}
            | run._asdict()
            | (run.extras or {})
            for cell in sorted(outcomes)
            for repetition, run in enumerate(outcomes[cell])
        ]
        types = dict.fromkeys(("problem", "configuration", "repetition", "seed"), "int64")
        types |= {"status": "category", "success": "boolean"}
        types |= dict.fromkeys(("evaluations", "best", "seconds", "cpu_seconds"), "float64")
        runs = pd.DataFrame(rows, columns=None if rows else list(types)).astype(types)
        results = Results(
            "A study",
            problems,
            [
                Configuration(key) if isinstance(key, str) else Configuration(key[0], dict(key[1:]))
                for key in keys
            ],
            runs.drop(columns=["details", "extras", "message", "uses"], errors="ignore"),
            ReportSettings(**settings),
            lambda *cell: [run.details for run in outcomes[cell]],
            planned_runs,
        )
        return Findings(results)

    @staticmethod
    def printed(document, encoding="utf-8", **console):
        stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True)
        print_document(document, Console(file=stream, **{"width": 200} | console))
        return stream.buffer.getvalue().decode(encoding)

    @classmethod
    def report(cls, findings):
        """The whole report on one line, once every form of it has been checked for soundness."""
        json.dumps(as_json(findings), allow_nan=False)
        for short in (True, False):
            text = cls.printed(build_document(findings, short))
            assert max(map(len, text.splitlines())) <= 80
            assert not {"nan", "inf", "none)"} & set(text.lower().split())
        return " ".join(text.split())


@pytest.fixture(scope="session")
def make():
    return Make


@pytest.fixture
def rng():
    return np.random.default_rng(1)
