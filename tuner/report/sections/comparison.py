"""Rank tests and effect sizes: Friedman's and its followers, or the simpler ones."""

import math
from itertools import product
from typing import Any

from tuner.analysis.comparison import MOST_PAIRED_OVER_PROBLEMS, RankTests
from tuner.analysis.many_problems import magnitude
from tuner.core.words import counted
from tuner.report.document import Block, Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.wording import fixed, listing, number, p_value

ROWS_SHOWN = 15
LONG_ROWS_SHOWN = 5
LONGEST_NAME = 24


def section(findings: Findings) -> Section | None:
    found = findings.comparison
    # A dynamic problem has its own matrix of pairwise tests.
    if found is None or (found.problems == 1 and findings.is_dynamic):
        return None
    blocks: list[Block] = [Paragraph(" ".join(_sentences(findings, found)))]
    if found.critical_difference is not None:
        blocks += [_tests(found), _ranks(findings, found, found.critical_difference)]
    if found.pairs and not (_powerless(findings, found) and len(found.configurations) > 8):
        blocks.append(_pairs(findings, found))
    title = f"Rank tests over {found.problems:,} problems" if found.problems > 1 else "Rank tests"
    return Section(title, blocks)


def as_json(findings: Findings) -> dict[str, Any] | None:
    if (found := findings.comparison) is None:
        return None
    labels = findings.labels
    ranks = zip(found.configurations.tolist(), found.mean_ranks.tolist(), strict=True)
    return {
        "problems": found.problems,
        "mean_ranks": {labels[configuration]: rank for configuration, rank in ranks},
        "tests": {
            name: {"statistic": value if math.isfinite(value) else None, "p_value": p}
            for name, (value, p) in found.tests.items()
        },
        "critical_difference": found.critical_difference,
        "pair_test": found.pair_test,
        "pairs": [
            pair._asdict() | {"first": labels[pair.first], "second": labels[pair.second]}
            for pair in found.pairs
        ],
    }


def _powerless(findings: Findings, found: RankTests) -> bool:
    """Whether even a win on every problem would not pass Wilcoxon's test after adjustment."""
    least_p = len(found.pairs) * 0.5 ** (found.problems - 1)
    return found.problems > 1 and least_p > findings.settings.significance


def _has_long_names(findings: Findings, found: RankTests) -> bool:
    return any(len(findings.labels[it]) > LONGEST_NAME for it in found.configurations.tolist())


def _sentences(findings: Findings, found: RankTests) -> list[str]:
    level, k, sentences = findings.settings.significance, len(found.configurations), []
    if found.problems > 1:
        sentences.append(
            "These tests take each problem as one observation, so they ask whether a lead would "
            "carry over to other problems like these."
        )
    else:
        sentences.append(
            "These tests count how often a run wins, not by how much, so they can differ from "
            "the verdict."
        )
    if found.tests:
        name, (_, p) = list(found.tests.items())[-1]
        outcome = "differences" if p <= level else "no difference"
        sentences.append(
            f"The {name} test finds {outcome} among the {k:,} configurations ({_p(p)})."
        )
    if _powerless(findings, found):
        sentences.append(
            f"{found.problems} problems are too few for {found.pair_test} to separate any pair."
        )
    elif found.pairs:
        sentences.append(_leader_sentence(findings, found))
    else:
        sentences.append(f"Pairs are tested for up to {MOST_PAIRED_OVER_PROBLEMS} configurations.")
    sentences += _beside_the_verdict(findings, found)
    if len(found.incomplete):
        names = [findings.results.problems[problem].label for problem in found.incomplete]
        sentences.append(f"Left out, as not every configuration was run there: {listing(names)}.")
    return sentences


def _beside_the_verdict(findings: Findings, found: RankTests) -> list[str]:
    """Where these tests and the verdict seem to disagree, and why."""
    ranked, name = findings.ranked, findings.labels.in_prose
    winner, leader = int(ranked.order[0]), int(found.configurations[0])
    ranks = dict(zip(found.configurations.tolist(), found.mean_ranks.tolist(), strict=True))
    if ranks[winner] > ranks[leader]:
        reason = f"it goes by {findings.score_name}, and ranks ignore the size of a lead"
        if not ranked.in_the_running[leader]:
            reason = f"{name(leader)} fails too often, or was dropped, and so cannot win"
        elif ranked.scores.kind == "rank":
            reason = "it counts the problems that are left out here"
        return [f"The verdict names {name(winner)}, because {reason}."]
    level, tests = findings.settings.significance, {}
    if found.pairs and not _powerless(findings, found):
        pairs = (it for it in found.pairs if winner in (it.first, it.second))
        tests[found.pair_test] = {it.first + it.second - winner: it.p_value > level for it in pairs}
    if (difference := found.critical_difference) is not None:
        tests["Nemenyi's test"] = {it: ranks[it] - ranks[winner] <= difference for it in ranks}
    dissent: dict[tuple[bool, str], list[str]] = {}
    for (test, close), is_close in product(tests.items(), (True, False)):
        odd = [it for it in close if ranked.in_the_running[it] and close[it] == is_close]
        if names := [name(it) for it in odd if ranked.contender[it] != is_close]:
            dissent.setdefault((is_close, listing(names, 3)), []).append(test)
    sentences = [
        f"Unlike the verdict, {listing(by)} {'cannot' if is_close else 'can'} tell {who} from the "
        "winner."
        for (is_close, who), by in dissent.items()
    ]
    if sentences and found.problems > 1:
        sentences.append(
            f"The verdict tests the very score that it ranks by, {findings.score_name}."
            if ranked.scores.paired
            else "The verdict draws on every run, and holds for these problems only."
        )
    return sentences


def _leader_sentence(findings: Findings, found: RankTests) -> str:
    name, leader = findings.labels.in_prose, int(found.configurations[0])
    own = [pair for pair in found.pairs if pair.first == leader]
    close = [name(pair.second) for pair in own if pair.p_value > findings.settings.significance]
    if len(own) == 1:
        outcome = "cannot be told from" if close else "differs from"
        rival = f"{name(own[0].second)} ({_p(own[0].p_value)})"
        return f"By {found.pair_test}, {name(leader)} {outcome} {rival}."
    if not close:
        outcome = "differs from every other"
    elif len(close) == len(own):
        outcome = "cannot be told from any other"
    else:
        outcome = f"differs from all but {listing(close, most=3)}"
    aside = ", the first by Friedman rank," * (leader != findings.ranked.winner)
    return f"By {found.pair_test}, {name(leader)}{aside} {outcome}."


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _tests(found: RankTests) -> Table:
    rows: list[list[Entry]] = [
        [name, fixed(value, 3), number(p)] for name, (value, p) in found.tests.items()
    ]
    df = len(found.configurations) - 1
    caption = (
        f"Tests that all are alike. Friedman's chi-squared has {counted(df, 'degree')} of freedom; "
        f"Iman and Davenport's F, which is derived from the uncorrected one, has {df:,} and "
        f"{df * (found.problems - 1):,}."
    )
    return Table(["Test", "Statistic", "p"], rows, caption)


def _ranks(findings: Findings, found: RankTests, difference: float) -> Table:
    ranks = zip(found.configurations.tolist(), found.mean_ranks.tolist(), strict=True)
    rows: list[list[Entry]] = [
        [
            findings.labels[it],
            fixed(rank, 3),
            "yes" if rank - found.mean_ranks[0] <= difference else "no",
        ]
        for it, rank in ranks
    ]
    caption = (
        f"Each problem ranks them by {findings.measure_name}. Nemenyi's critical difference "
        f"(CD) is {difference:.3f}, at level {findings.settings.significance:g} and infinite "
        "degrees of freedom."
    )
    top = LONG_ROWS_SHOWN if _has_long_names(findings, found) else ROWS_SHOWN
    return Table(["Configuration", "Friedman rank", "Within CD"], rows, caption, top)


def _pairs(findings: Findings, found: RankTests) -> Table:
    many, numbered = found.problems > 1, _has_long_names(findings, found)
    places = enumerate(findings.ranked.order.tolist(), 1)
    name = {it: f"#{place}" if numbered else findings.labels[it] for place, it in places}
    rows: list[list[Entry]] = [
        [
            name[pair.first],
            name[pair.second],
            *["/".join(map(str, pair.record))] * many,
            p_value(pair.p_value),
            fixed(pair.a12, 2),
            magnitude(pair.a12),
        ]
        for pair in found.pairs
    ]
    caption = (
        f"Pairs by {found.pair_test}, two-sided{', Holm-adjusted' * (len(rows) > 1)}. "
        + "# is the place in the ranking. " * numbered
        + "W/T/L counts the problems won, tied and lost. " * many
        + "Vargha and Delaney's A12 is the chance that a run of the first beats one of the second"
        + " on the same problem" * many
    )
    columns = ["First", "Second", *["W/T/L"] * many, "p", "A12", "Effect"]
    return Table(columns, rows, f"{caption}.", ROWS_SHOWN)
