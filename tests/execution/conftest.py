import os
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

import tuner.cli

# Run lengths with a clear best setting. The environment can slow it down without changing results.
SOLVER = """
import os, random, time

def solve(seed, a, b=1, max_evaluations=10_000):
    time.sleep(float(os.environ.get("pause".upper(), 0)))  # if named, it would be an input
    needed = 1 + int(random.expovariate(1 / (20 * b * 2**a)))
    return {"success": needed <= max_evaluations, "evaluations": min(needed, max_evaluations)}
"""

SPEC = """
runs = 30
stop = { evaluations = 10_000 }

[heuristics.mine]
call = "solver.py:solve"
a = { range = [0, 6], points = 4 }
b = [1, 2]

[refine]
runs = 200
repeatable = true
"""


class Lab:
    """A temporary working folder with a study in it, and the means to watch real processes."""

    def __init__(self, folder, capfd):
        self.folder = folder
        self.store = folder / "study.tuner.db"
        self._capfd = capfd
        self._started = []
        self.write("solver.py", SOLVER)
        self.write("study.toml", SPEC)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip())
        return path

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new))

    def call(self, source, settings="a = [0, 1, 2]", runs=3):
        """Make the study one of `solve(seed, a)` in `source`."""
        self.write("solver.py", source)
        spec = f'runs = {runs}\n[heuristics.mine]\ncall = "solver.py:solve"\n{settings}\n'
        return self.write("study.toml", spec)

    def tuner(self, line):
        """Run a command in this process. Returns its status, stdout and stderr."""
        self._capfd.readouterr()
        return tuner.cli.run(line.split()), *self._capfd.readouterr()

    def start(self, line, module="tuner", env=None, **options):
        process = subprocess.Popen(
            [sys.executable, "-m", module, *line.split()],
            env={**os.environ, **(env or {})},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )
        self._started.append(process)
        return process

    def query(self, sql, store=None):
        with closing(sqlite3.connect(f"file:{store or self.store}?mode=rw", uri=True)) as db, db:
            return db.execute(sql).fetchall()

    def count(self):
        try:
            return self.query("SELECT count(*) FROM runs")[0][0]
        except sqlite3.OperationalError:
            return 0

    def contents(self, store=None):
        """Everything that a store says of its runs, but for their seconds."""
        return self.query(
            "SELECT key, cutoff, repetition, seed, status, success, evaluations, best, extras, "
            "solution, trace, periods, curve FROM cells JOIN runs ON cell = id "
            "LEFT JOIN details USING (cell, cutoff, repetition) ORDER BY 1, 2, 3",
            store,
        )

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    def wait_until_gone(self, processes):
        def gone(process):
            try:
                return process.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        self.wait_until(lambda: all(map(gone, processes)))

    def close(self):
        for process in self._started:
            process.kill()
            with suppress(ValueError):
                process.communicate()


@pytest.fixture
def lab(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    opened = Lab(Path(tmp_path), capfd)
    yield opened
    opened.close()
