"""Each parameter's and each pair's share of the variance in the score."""

import math
from collections.abc import Callable
from typing import Any

from tuner.analysis.factors import Factor
from tuner.analysis.interactions import Interactions
from tuner.analysis.variance import Decomposition
from tuner.core.results import Value
from tuner.core.words import counted
from tuner.report.document import Bar, Block, Entry, Number, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import UNDEFINED, p_value, percent, value_text

ROWS_SHOWN = 12
_RACED = (
    "The race stopped configurations when they looked bad, which overstates their differences. "
    "Fill it in with a plain `tuner grid` before you quote these shares."
)


def section(findings: Findings) -> Section | None:
    blocks: list[Block] = []
    for found in findings.interactions:
        if found.decomposition:
            blocks += _blocks(found, found.decomposition, findings.score_name)
    if blocks and findings.dropped:
        blocks.append(Paragraph(_RACED))
    return Section("Interactions", blocks) if blocks else None


def sentence(findings: Findings) -> str | None:
    """For the verdict: how a best value depends on another parameter, in the winner's heuristic."""
    if findings.ranked.winner is None:
        return None
    heuristic = findings.results.configurations[findings.ranked.winner].heuristic
    own = [found for found in findings.interactions if found.heuristic == heuristic]
    return next((text for found in own for text in _dependencies(found)), None)


def as_json(findings: Findings) -> list[dict[str, Any]]:
    return [
        {
            "heuristic": found.heuristic,
            "parameters": [factor.name for factor in effect.factors],
            "share": effect.share,
            "p_value": None if math.isnan(effect.p_value) else effect.p_value,
        }
        for found in findings.interactions
        if found.decomposition and not _only_noise(found, found.decomposition)
        for effect in found.decomposition.effects
    ]


def level_text(factor: Factor, level: int, show: Callable[[Value], str] = value_text) -> str:
    """'0.1', or '0.1 to 0.4' for a group of values."""
    ends = (dict.fromkeys(map(show, pair)) for pair in factor.ranges_at(level))
    return ", ".join(" to ".join(texts) for texts in ends)


def _only_noise(found: Interactions, split: Decomposition) -> bool:
    """Then there is no variance to share out."""
    p_values = [split.p_value, *(effect.p_value for effect in split.effects)]
    return split.noise == 1 or (
        split.noise is not None and not any(p <= found.significance for p in p_values)
    )


def _dependencies(found: Interactions) -> list[str]:
    texts: list[str] = []
    for pair in found.pairs_that_matter:
        if case := found.crossover(*pair.factors):
            here, there = (
                f"{level_text(case.factor, best)} where {case.other.name} is "
                + level_text(case.other, at)
                for best, at in zip(case.best, case.at, strict=True)
            )
            averaged = " averaging over the rest," * (len(found.factors) > 2)
            opening = "The" if texts else f"For {found.heuristic},{averaged} the"
            texts.append(
                f"{opening} best {case.factor.name} depends on "
                f"{case.other.name}: {here}, but {there}."
            )
    return texts


def _blocks(found: Interactions, split: Decomposition, measure: str) -> list[Block]:
    scope = counted(len(found.losses.value), f"{'reliable ' * bool(found.left_out)}configuration")
    if _only_noise(found, split):
        text = f"The {scope} of {found.heuristic} differ in {measure} by no more than noise does."
        return [Paragraph(f"{text} More runs may show what its parameters do.")]
    rows: list[list[Entry]] = [
        [
            " x ".join(it.name for it in effect.factors),
            *_share(effect.share),
            p_value(effect.p_value),
        ]
        for effect in split.effects
    ]
    if split.rest >= 0.005:
        rows.append(["all else", *_share(split.rest), UNDEFINED])
    noise = (
        "With single runs, noise cannot be taken out"
        if split.noise is None
        else f"Run-to-run noise, {split.noise:.1%} of the observed variance, is taken out"
    )
    caption = (
        f"Shares of the variance in {measure} over {scope} of {found.heuristic}. {noise}; "
        "p is Holm-adjusted."
    )
    if split.rest + sum(effect.share for effect in split.effects) < 0.97:
        caption += " Gaps in the grid leave a part that belongs to no single effect."
    table = Table(["Effect", "Share", "", "p"], rows, caption, top=ROWS_SHOWN)
    return [Paragraph(_summary(found, split)), table]


def _share(share: float) -> tuple[Number, Bar]:
    return Number(f"{share:.1%}", share), Bar(share)


def _summary(found: Interactions, split: Decomposition) -> str:
    if dependencies := _dependencies(found):
        return " ".join(dependencies[:3])
    if pairs := found.pairs_that_matter:
        first, second = (factor.name for factor in pairs[0].factors)
        return (
            f"For {found.heuristic}, the effect of {first} depends on {second} "
            f"({percent(pairs[0].share)} of the variance), but no best value is shown to change."
        )
    if any(len(it.factors) == 2 and not math.isnan(it.p_value) for it in split.effects):
        return f"For {found.heuristic}, no pair of parameters is shown to interact."
    return f"For {found.heuristic}, there are too few runs or combinations to test pairs."
