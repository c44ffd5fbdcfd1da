"""Rows of runs, gathered into the frame of `Results` without a second copy of them."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray

from tuner.core.outcome import Status
from tuner.core.results import ProblemInfo
from tuner.execution.store.database import SqlRow

if TYPE_CHECKING:
    import pandas as pd

KINDS_OF_FAILURE = 20

_STATUSES = get_args(Status)
_KEYS = ("problem", "configuration", "repetition", "seed")
_NUMBERS = ("evaluations", "best", "seconds", "cpu_seconds")
_ROW = np.dtype(
    [
        *((name, "i8") for name in _KEYS),
        ("status", "O"),
        # NULL becomes NaN.
        *((name, "f8") for name in ("success", "evaluations", "best", "seconds")),
        ("extras", "O"),
        ("message", "O"),
        ("cpu_seconds", "f8"),
    ]
)
_TYPES = dict.fromkeys(_KEYS, "i8") | {"status": "i1", "success": "i1"}  # all others are "f8"
_MISSING = np.float64("nan").tobytes()


class RunTable:
    def __init__(self) -> None:
        self._length = 0
        self._columns = {name: bytearray() for name in (*_TYPES, *_NUMBERS)}
        self._examples: dict[str, str] = {}
        self._failures: Counter[str] = Counter()

    def extend(self, rows: list[SqlRow]) -> None:
        chunk = np.array(rows, _ROW)
        columns: dict[str, NDArray[Any]] = {name: chunk[name] for name in (*_KEYS, *_NUMBERS)}
        columns["status"] = np.argmax([chunk["status"] == each for each in _STATUSES], axis=0)
        columns["success"] = np.nan_to_num(chunk["success"], nan=-1)
        if any(chunk["extras"]):
            reported = json.loads(f"[{','.join(text or '{}' for text in chunk['extras'])}]")
            for name in dict.fromkeys(name for each in reported for name in each):
                # A run may report its own `cpu_seconds`, in place of the measured ones.
                measured = columns.get(name, [None] * len(rows))
                pairs = zip(reported, measured, strict=True)
                columns[name] = np.array([each.get(name, it) for each, it in pairs], np.float64)
                if name not in self._columns:
                    self._columns[name] = bytearray(_MISSING * self._length)
        for name, column in self._columns.items():
            if name in columns:
                column += columns[name].astype(_TYPES.get(name, "f8")).tobytes()
            else:
                column += _MISSING * len(rows)
        self._length += len(rows)
        for message in filter(None, chunk["message"]):
            self._count_failure(message)

    def _count_failure(self, message: str) -> None:
        kind = re.sub(r"-?\d[\d.e+-]*", "", message.partition("\n")[0])
        if kind not in self._examples and len(self._examples) >= KINDS_OF_FAILURE:
            kind = message = "Other failures"
        self._failures[self._examples.setdefault(kind, message)] += 1

    @property
    def failures(self) -> dict[str, int]:
        """One whole message for all that share its first line, numbers aside, with their count."""
        return dict(self._failures.most_common())

    def frame(self, problems: Sequence[ProblemInfo]) -> pd.DataFrame:
        import pandas as pd

        columns: dict[str, Any] = {
            name: np.frombuffer(column, _TYPES.get(name, "f8"))
            for name, column in self._columns.items()
        }
        problem, status, success = columns["problem"], columns["status"], columns["success"]
        # Where there is a target, or runs report success, one that did not finish has failed.
        has_target = np.array([info.target is not None for info in problems], bool)
        has_target[problem[success >= 0]] = True
        success[(status != _STATUSES.index("ok")) & has_target[problem]] = 0
        columns["success"] = pd.arrays.BooleanArray(success > 0, success < 0)
        columns["status"] = pd.Categorical.from_codes(status, pd.Index(_STATUSES))
        return pd.DataFrame(columns, copy=False)
