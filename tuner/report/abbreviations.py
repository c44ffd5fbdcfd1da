"""Spells out each abbreviation under the first table that uses it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tuner.report.document import Block, Label, Section, Table

MEANINGS = {
    "s.e.": "standard error",
    "REL": "reliability, the share of attempts that reach the target",
    "ERT": "expected running time, the cost of a success with restarts",
    "PAR": "penalised average runtime, in which a failure costs a multiple of its limit",
    "MNE": "mean cost of a success",
    "SNE": "standard deviation of the cost of a success",
    "MLN": "mean logarithm of the cost of a success",
    "SLN": "standard deviation of the logarithm of the cost of a success",
    "LNR": "minus the logarithm of the reliability",
    "FEO": "criterion of Feoktistov, the mean cost of a success divided by the reliability",
    "bog": "best of generation, averaged over the run",
    "ANOVA": "analysis of variance",
}


def spelled_out(sections: Sequence[Section]) -> list[Section]:
    left = dict(MEANINGS)

    def explain(block: Block) -> Block:
        if not (left and isinstance(block, Table)):
            return block
        names = [it for row in block.rows[: block.top] for it in row[:2] if isinstance(it, str)]
        ours = [*block.columns, block.caption, *(it for it in names if not isinstance(it, Label))]
        text = " ".join(ours)
        used = [it for it in left if re.search(rf"(?<!\w){re.escape(it)}(?!\w)", text)]
        key = "; ".join(f"{it}: {left.pop(it)}" for it in used)
        return replace(block, caption=f"{block.caption} {key}.".lstrip()) if used else block

    return [replace(it, blocks=list(map(explain, it.blocks))) for it in sections]
