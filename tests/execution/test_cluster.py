"""A real Dask scheduler and real workers, on this machine."""

import json
import os
import shutil
import socket
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

import tuner
from tuner.api.current import Current
from tuner.execution.jobs import Workload, job_of, runs_of
from tuner.execution.records import unpack
from tuner.execution.runner import Options, Runner
from tuner.execution.shipment import Shipment, inputs_of
from tuner.execution.workers import Workers
from tuner.study.spec import load_study

pytest.importorskip("distributed")
from tuner.execution import cluster


class Dask:
    def __init__(self, lab):
        self.lab = lab
        self.home = lab.folder / "elsewhere"
        self.home.mkdir()
        self.scheduler = self._start("scheduler --port 0 --scheduler-file address.json")
        file = self.home / "address.json"
        lab.wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def _start(self, line, **env):
        with (self.home / "log").open("a") as log:
            line += " --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
            return self.lab.start(line, "dask", env, cwd=self.home, stdout=log, stderr=log)

    def worker(self, **env):
        line = f"worker {self.address} --nthreads 1 --no-nanny --local-directory {self.home}"
        return self._start(line, **env)


@pytest.fixture
def dask(lab):
    return Dask(lab)


def test_workers_that_die_and_join_change_nothing(lab, dask):
    slow = [dask.worker(PAUSE="0.2"), dask.worker(PAUSE="0.2")]
    tuner.grid("study.toml", store="local.db")
    process = lab.start(f"grid study.toml --scheduler {dask.address}")
    lab.wait_until(lambda: lab.count() or process.poll() is not None)
    children = [child for each in slow for child in psutil.Process(each.pid).children()]
    for each in slow:
        each.kill()
    lab.wait_until_gone(children)
    assert 0 < lab.count() < 240
    fresh = dask.worker()
    assert process.wait(120) == 0, process.stderr.read()
    assert lab.contents() == lab.contents("local.db")

    tuner.refine("study.toml", store="local.db")
    tuner.refine("study.toml", scheduler=dask.address)
    assert lab.contents() == lab.contents("local.db")
    lab.wait_until_gone(psutil.Process(fresh.pid).children())


def test_the_documented_command_line_gives_the_same_results(lab, dask, monkeypatch):
    """It has a nanny, which sets PYTHONHASHSEED."""
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    lab.write("solver.py", "def solve(): return hash('text') % 10**9")
    command = [sys.executable, "-Sc", "print(hash('text') % 10**9)"]
    tables = {"c": {"call": "solver.py:solve"}, "p": {"command": command}}
    worker = dask._start(f"worker {dask.address} --nworkers 1 --nthreads 4")
    try:
        here = tuner.grid({"runs": 2, "heuristics": tables}, store="here.db").runs
        there = tuner.grid({"runs": 2, "heuristics": tables}, scheduler=dask.address).runs
    finally:
        for each in [worker, *psutil.Process(worker.pid).children()]:
            each.kill()
    assert here["best"].nunique() == 1
    assert here["best"].equals(there["best"])


def test_another_version_and_a_lost_scheduler_are_clear_errors(lab, dask):
    metadata = "Metadata-Version: 2.1\nName: heuristic-tuner\nVersion: 99\n"
    (lab.folder / "site").mkdir()
    lab.write("site/heuristic_tuner-99.dist-info/METADATA", metadata)
    path = [str(lab.folder / "site"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    worker = dask.worker(PYTHONPATH=os.pathsep.join(path))
    for _ in "joins midway", "is there from the start":
        status, _, err = lab.tuner(f"grid study.toml --scheduler {dask.address}")
        assert status == 2 and "has tuner 99" in err
    worker.kill()

    process = lab.start(f"grid study.toml --scheduler {dask.address}")
    next(line for line in process.stderr if "Waiting for workers" in line)
    dask.scheduler.kill()
    assert process.wait(120) == 2
    assert "cannot be reached" in (err := process.stderr.read()) and "Traceback" not in err
    assert lab.count() == 0


def test_an_unreachable_scheduler_is_a_clear_error(lab, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        status, _, err = lab.tuner(f"grid study.toml --scheduler {address}")
    assert status == 2 and f"{address} cannot be reached" in err


@pytest.mark.skipif(sys.platform == "win32", reason="one solver is a shell script")
def test_code_and_data_reach_a_machine_without_the_studys_folder(lab):
    lab.write("home/helper.py", "def read(path): return float(open(path).read())")
    lab.write(
        "home/mine.py",
        "from helper import read\ndef solve(seed, file): return read(file) + read('offset')",
    )
    lab.write("home/solver", '#!/bin/sh\ncat "$1"').chmod(0o755)
    lab.write("home/instance.txt", "40")
    lab.write("home/offset", "2")
    spec = """
        [problems.p]
        file = "instance.txt"
        [heuristics.python]
        call = "mine.py:solve"
        depends_on = ["offset"]
        [heuristics.program]
        command = ["./solver", "{file}"]
    """
    study = load_study(lab.write("home/study.toml", spec))
    shipment = Shipment.pack(Workload.of(study))
    shutil.rmtree("home")
    records = []
    with closing(Workers(shipment.unpack(Path("scratch").absolute()))) as workers:
        for cell in study.cells():
            workers.execute(list(runs_of(cell, job_of(cell), [0])), records)
    assert [unpack(*record).best for record in records] == [42, 40]


@pytest.mark.skipif(sys.platform == "win32", reason="the solver is a shell script")
def test_a_file_that_a_wrapper_names_is_sent_too(lab):
    lab.write("wrapper.sh", "cat settings.txt")
    settings = lab.write("settings.txt", "7")
    study = load_study(lab.write("study.toml", '[heuristics.s]\ncommand = ["sh", "wrapper.sh"]'))
    study = Current(study, lab.store).study
    with Runner.open(study, lab.store, Options()) as runner:
        runner.store.register(study.cells()[0])
    assert Shipment.pack(Workload.of(study), inputs_of(study)).files[settings][0] == b"7"
