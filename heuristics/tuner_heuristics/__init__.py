"""The built-in heuristics. They use the same `run` that users' heuristics get."""

from tuner.core.builtin import Builtin
from tuner_heuristics import (
    fsa,
    ga,
    go,
    hypermutation,
    local_search,
    mqso,
    random_immigrants,
    random_search,
)

HEURISTICS = {
    "fsa": Builtin(fsa.fsa, revision=1),
    "go": Builtin(go.go, revision=1),
    "random_search": Builtin(random_search.random_search, revision=1),
    "ga": Builtin(ga.ga, revision=1, domains=("binary",)),
    "random_immigrants": Builtin(
        random_immigrants.random_immigrants, revision=1, domains=("binary",)
    ),
    "hypermutation": Builtin(hypermutation.hypermutation, revision=1, domains=("binary",)),
    "local_search": Builtin(local_search.local_search, revision=1, domains=("binary",)),
    "mqso": Builtin(mqso.mqso, revision=1, domains=("real",)),
}
