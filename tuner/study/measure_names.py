"""The measures by name, and what each needs, so that a spec is judged before anything runs."""

from typing import Literal

Need = Literal["target", "dynamic", "optimum"]

NEEDS: dict[str, tuple[Need, ...]] = {
    **dict.fromkeys(["F", "REL", "ERT", "FEO", "MNE", "SNE", "MLN", "SLN", "LNR"], ("target",)),
    **dict.fromkeys(["best", "evaluations", "seconds"], ()),
    **dict.fromkeys(["bog", "offline", "final"], ("dynamic",)),
    **dict.fromkeys(
        ["offline_error", "accuracy", "stability", "accuracy_drop", "degradation"],
        ("dynamic", "optimum"),
    ),
}
