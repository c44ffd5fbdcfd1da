import os
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

from tuner import cli
from tuner.api.studies import checked_study
from tuner.core.errors import TunerError

# Each call is a line: the folder and the arguments, with a bar after each.
LOGGING = '#!/bin/sh\nline=$(printf "%s|" "$PWD" "$@"); printf "%s\\n" "$line" >> "{log}"\n'


@pytest.fixture
def runner(write, tmp_path):
    """Write a program that logs its calls, and return a function that takes them from the log."""
    log = tmp_path / "calls.log"

    def calls():
        rows = [line.split("|")[:-1] for line in log.read_text().splitlines()]
        log.unlink()
        return [SimpleNamespace(folder=folder, words=words) for folder, *words in rows]

    def runner(body="echo 1", name="target-runner"):
        write(name, LOGGING.format(log=log) + body + "\n").chmod(0o755)
        return calls

    return runner


@pytest.fixture
def irace(write, runner):
    """Write a scenario that runs, with further settings, and return its path."""

    def irace(settings="", parameters='x "-x " r (0, 1)', budget="maxExperiments = 60"):
        for name in "abc":
            write(f"instances/{name}.txt", name)
        write("parameters.txt", parameters)
        runner()
        base = write("scenario.txt", settings).read_text()
        return write("scenario.txt", f'trainInstancesDir = "instances"\n{budget}\n{base}\n')

    return irace


@pytest.fixture
def refused():
    def refused(path):
        with pytest.raises(TunerError) as caught:
            checked_study(path)
        return str(caught.value)

    return refused


@pytest.fixture
def space_of(tmp_path, runner):
    """The space of a file of parameters, by way of `tuner import`."""

    def space_of(path):
        runner(name="solver")
        spec = tmp_path / "imported.toml"
        assert cli.run(["import", str(path), "-o", str(spec), "--force"]) == 0
        return checked_study(spec).heuristics[0].space

    return space_of


@pytest.fixture
def sample():
    def sample(space, count):
        """Uniform over each parameter, without the forbidden settings."""
        points = np.random.default_rng(1).random((count, len(space.encoding.axes)))
        return [each for each in map(space.encoding.decode, points) if not space.is_excluded(each)]

    return sample


@pytest.fixture
def run_r(write, tmp_path):
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        pytest.skip("R is not installed, or RSCRIPT is not set")

    def run_r(code):
        start = (
            'if (!require(irace, quietly = TRUE) || packageVersion("irace") < "4") q(status = 77)'
        )
        script = write("script.R", f"{start}\n{code}")
        done = subprocess.run([rscript, script], cwd=tmp_path, capture_output=True, text=True)
        if done.returncode == 77:
            pytest.skip("irace 4 is not installed")
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run_r
