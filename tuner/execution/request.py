"""What a search asks of the runner and the store."""

from typing import NamedTuple

from tuner.study.model import Cell


class Request(NamedTuple):
    """Some repetitions of a cell.

    A `cutoff` ends each run after that many evaluations, and such runs are stored apart from whole
    ones. A `call` or a `command` is given the cutoff as its `max_evaluations`.
    """

    cell: Cell
    repetitions: range
    cutoff: int | None = None
