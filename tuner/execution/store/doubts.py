"""Changes that may have outdated stored runs, which no repeated run has proved or ruled out."""

import json
from collections.abc import Callable
from typing import NamedTuple

from tuner.core.words import first_few
from tuner.execution.store.database import Database

ANY = "*"  # the state of a file that a cell does not read


class Doubt(NamedTuple):
    """About one file, variable or library. Its states are digests, empty where it is absent."""

    now: str
    sound: dict[str, list[str]]  # by a cell's key, the states in which its runs are known to hold

    @property
    def cells(self) -> list[str]:
        return [key for key, states in self.sound.items() if not {self.now, ANY} & {*states}]


Doubts = dict[str, Doubt]  # by what has changed


def stored_doubts(opened: Database) -> Doubts:
    note = json.loads(opened.value("SELECT value FROM notes WHERE name = 'doubts'") or "{}")
    return {subject: Doubt(*it) for subject, it in note.items()}


def warning(doubts: Doubts, is_shown: Callable[[str], object]) -> str:
    """What to tell someone who is shown the cells with certain keys; empty if nothing."""
    subjects = [subject for subject, doubt in doubts.items() if any(map(is_shown, doubt.cells))]
    if not subjects:
        return ""
    return (
        f"Some runs may be outdated: they may have used {first_few(subjects)}, which "
        f"{'have' if subjects[1:] else 'has'} changed since. `tuner check` repeats a run of each "
        "cell in doubt. If that settles nothing, undo the change or give a new --store."
    )
