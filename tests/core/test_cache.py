"""Users' compiled code is kept on disk, and never outlives what was frozen into it."""

import os
import subprocess
import sys
from types import ModuleType

import numpy as np
import pytest

from tuner.core.compiled import on_compile

SOURCE = """
import numpy as np, numba, tuner

@numba.njit
def helper(x):
    return x * TABLE[1] + settings.OFFSET

@tuner.compiled
def cost(x, power=2):
    return helper(x) ** power
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Imports the source afresh, as a new process would."""
    monkeypatch.setenv("TUNER_CACHE_DIR", str(tmp_path))
    # Another test may have loaded an @overload into this process, which turns the cache off.
    monkeypatch.setattr("tuner.core.native.frozen._numba_is_extended", lambda: False)

    def load(source=SOURCE, table=(1.0, 2.0), offset=1.0):
        module, settings = ModuleType("mine"), ModuleType("settings")
        settings.OFFSET = offset
        vars(module).update(TABLE=np.array(table), settings=settings)
        monkeypatch.setitem(sys.modules, "mine", module)
        exec(source, vars(module))
        return module

    return load


def call(module):
    """The result, and whether it had to be compiled."""
    compiled = []
    with on_compile(lambda: compiled.append(True)):
        return module.cost(3.0, 2), bool(compiled)


def test_code_is_compiled_once_and_again_after_any_change(load):
    assert [call(load()), call(load())] == [(49, True), (49, False)]
    assert call(load(table=(1.0, 3.0))) == (100, True)
    assert call(load(offset=2.0)) == (64, True)
    assert call(load(SOURCE.replace("x * TABLE", "x + TABLE"))) == (36, True)
    assert [call(load()), call(load(offset=2.0))] == [(49, False), (64, False)]


def test_a_helper_that_was_compiled_with_older_data_is_not_kept(load):
    module = load()
    module.helper(3.0)
    module.settings.OFFSET = 2.0
    assert call(module) == (49, True)  # numba's own behaviour
    assert call(load(offset=2.0)) == (64, True)


def test_code_that_reaches_something_unknown_is_not_kept(load):
    source = SOURCE.replace("numba.njit", "numba.extending.register_jitable")
    assert [call(load(source)), call(load(source, offset=2.0))] == [(49, True), (64, True)]


def test_without_jit_users_code_is_plain_and_the_engine_still_works():
    script = """
import tuner
from tuner.core.engine import Engine
from tuner.core.problem import Domain, Problem, Stop
from tuner_heuristics.random_search import random_search
from tuner.core.compiled import Compiled

seen = []
cost = tuner.compiled(lambda x: seen.append(x) or 1.0)
Engine(Problem(Domain("real", 2), cost), Stop(7)).run(random_search, {}, 1)
print(len(seen), Compiled(lambda x: numpy.min(x))(numpy.array([3.0, 2.0])))
"""
    environment = {**os.environ, "NUMBA_DISABLE_JIT": "1"}
    command = [sys.executable, "-c", f"import numpy{script}"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout == "7 2.0\n", done.stderr
