"""Whatever a spec holds, the result is a study or a `TunerError`."""

import math
import tomllib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tuner.api.studies import checked_study
from tuner.core.errors import TunerError
from tuner.study import tables, toml
from tuner.study.spec import read_outline

SOUND = """
runs = 3
stop = { evaluations = 100, target = { gap = 0.1 } }
[problems.onemax]
size = [4, 8]
[problems.own]
use = "mine.py:cost"
domain = { binary = true, size = 4 }
optimum = 1
depends_on = ["mine.py"]
[heuristics.fsa]
T0 = { range = [0.1, 10], log = true, points = 3, when = { boundary = "clip" } }
boundary = ["clip", "wrap"]
cases = [{ n0 = 1, alpha = 2 }, { n0 = 5 }]
exclude = [{ n0 = 1, boundary = "wrap" }]
[report]
rank_by = "F"
weights = [1, 0.5, 1]
[refine]
runs = 100
"""
DYNAMIC = "[problems.knapsack]\nxor = { period = 2, periods = 3, severity = 0.5 }\n[heuristics.ga]"
OUTSIDE = """
[problems.data]
file = { glob = "*.py" }
[heuristics.a]
call = "mine.py:solve"
step = { values = [1, 2], range = [1, 5], integer = true }
[heuristics.b]
command = ["python", "{file}", "-x", "{x}"]
read = { best = '(.*)' }
params = { x = [1, "a"] }
"""
SPECS = [SOUND, DYNAMIC, OUTSIDE]

kinds = [each for each in vars(tables).values() if hasattr(each, "model_fields")]
names = st.sampled_from(sorted({name for kind in kinds for name in kind.model_fields}))
names |= st.sampled_from(["file", "tour", "T0", "x", "gap", "block", "", "model_config"])
words = ["optimum", "mine.py", "mine.py:cost", "tsp", "fsa", "{x}", "*", ".", "", ":", "a\0", "a:b"]
scalars = st.one_of(
    st.sampled_from([0, 1, 2, -1, 0.5, 1e300, -1e308, 2**63 - 1, math.inf, math.nan, True, False]),
    st.sampled_from(words),
    st.text(st.characters(exclude_characters="/\\~.", codec="utf-8"), max_size=5),
    st.dates(),
)
anything = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
fuzz = settings(
    max_examples=max(250, settings().max_examples),
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@pytest.fixture
def attempt(write):
    write("mine.py", "def cost(x): return 0\ndef solve(seed, file, step): return 0")

    def attempt(text):
        spec = write("spec.toml", text)
        try:
            outline = read_outline(spec)
            study = checked_study(spec)
            cells = study.cells()
        except TunerError as error:
            assert str(error).strip()
            return None
        assert outline.fingerprints == study.fingerprints
        assert all(cell.key and cell.seed(0) >= 0 for cell in cells[:20])
        return cells

    return attempt


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


@pytest.mark.parametrize("text", SPECS)
def test_the_starting_points_are_sound_and_survive_being_written(attempt, text):
    assert attempt(text)
    assert tomllib.loads(toml.document(tomllib.loads(text))) == tomllib.loads(text)


@fuzz
@given(st.sampled_from(SPECS), st.data())
def test_any_values(attempt, text, data):
    spec = tomllib.loads(text)
    for _ in range(data.draw(st.integers(1, 3))):
        where = data.draw(st.sampled_from(list(containers(spec))))
        if isinstance(where, list):
            where.insert(0, data.draw(anything))
        elif where and data.draw(st.integers(0, 5)) == 0:
            del where[data.draw(st.sampled_from(list(where)))]
        else:
            where[data.draw(st.sampled_from([*where, "x"]) | names)] = data.draw(anything)
    attempt("\n".join(f"{toml.key(name)} = {toml.inline(value)}" for name, value in spec.items()))


@fuzz
@given(st.sampled_from(SPECS), st.data(), st.text("[]{}=,.\"'#\n -e1a", max_size=3))
def test_any_slip_of_the_keyboard(attempt, text, data, typed):
    start = data.draw(st.integers(0, len(text)))
    attempt(text[:start] + typed + text[start + data.draw(st.integers(0, 4)) :])
