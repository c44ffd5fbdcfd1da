"""The answer, in a few plain sentences."""

import math
from dataclasses import replace
from itertools import chain

import numpy as np

from tuner.analysis.arrays import differs, places
from tuner.analysis.by_problem import record
from tuner.analysis.overall import cell_losses
from tuner.analysis.time_to_target import successes
from tuner.core.words import counted
from tuner.report.abbreviations import MEANINGS
from tuner.report.document import Paragraph, Section
from tuner.report.findings import Findings
from tuner.report.sections import interactions
from tuner.report.sections.cautions import cautions, cheaper_by_ERT
from tuner.report.wording import AVERAGES, column, listing, percent, unseen, with_error

_HOPELESS = 1000  # times as many runs


def section(findings: Findings) -> Section:
    return _section(findings, _interaction(findings))


def short_section(findings: Findings) -> Section:
    """The verdict without the search for interactions, which takes longer than all the rest."""
    return _section(findings, [])


def _section(findings: Findings, further: list[str]) -> Section:
    paragraphs = [*map(" ".join, _readings(findings)), *further, *cautions(findings)]
    return Section("Verdict", [Paragraph(text) for text in paragraphs])


def _interaction(findings: Findings) -> list[str]:
    sentence = interactions.sentence(findings)
    return [sentence] if sentence else []


def sentences(findings: Findings) -> list[str]:
    return [*chain(*_readings(findings)), *_interaction(findings), *cautions(findings)]


def _readings(findings: Findings) -> list[list[str]]:
    """The answer; or two, if a table leaves open whether its best column is an algorithm."""
    answer, winner = _answer(findings), findings.ranked.winner
    if winner is None or not findings.without_bound:
        return [answer]
    name, among_others = findings.labels.in_prose(winner), _answer(findings.without_bound)
    if len(findings.ranked.tried) == 2:
        among_others = [f"Only {findings.labels.in_prose(findings.ranked.tried[1])} is left."]
    doubt = (
        f"{name} is hardly ever beaten, like a bound or a record, and its name does not say if "
        "it is one. To settle that, list the algorithms with --algorithms, or give it to --ignore."
    )
    return [
        [doubt],
        [f"If it is an algorithm, as the tables take it: {answer[0]}", *answer[1:]],
        [f"If it is a bound: {among_others[0]}", *among_others[1:]],
    ]


def _answer(findings: Findings) -> list[str]:
    sample, winner = findings.sample, findings.ranked.winner
    if not sample.cells:
        return ["There are no runs to rank yet. Run the study with `tuner grid`."]
    if not sample.ok.any():
        return [
            f"There is no winner: every run crashed or timed out ({len(sample.ok):,} in all). "
            "Mend the cause, or raise `timeout`, and run the study again with --retry."
        ]
    if winner is None:
        return _no_winner(findings)
    if _all_tie(findings):
        return [_ties(findings, winner)]
    parts = (_others(findings, winner), _race(findings), _parameters(findings))
    return [_best(findings, winner), *filter(None, parts)]


def _score(findings: Findings, configuration: int) -> str:
    scores, name, measure = findings.ranked.scores, findings.measure_name, findings.measure
    exact = scores.kind == "value" and not measure.per_cell
    amount = with_error(scores.score[configuration], scores.own_se[configuration], exact)
    if scores.kind == "rank" and not scores.paired:  # its error is not the one that is tested
        amount = f"{scores.score[configuration]:.2f}"
    text = f"{findings.score_name} {amount}"
    if scores.kind == "rank":
        text = f"a mean rank of {amount} by {name}"
    elif measure.prices_failures:
        text = f"a {'geometric mean ' * (scores.kind == 'geometric')}{name} of {amount}"
        text += f" {findings.cost}"
    elif measure.per_run:
        text = f"a {AVERAGES.get(scores.kind, 'mean ')}{name} of {amount}"
    if findings.settings.budget:
        text += f" after {counted(findings.settings.budget, 'evaluation')}"
    if scores.kind != "value":
        left_out = len(findings.ranked.unsolved) * (findings.rank_by != "REL")
        problems = len(findings.sample.started)
        text += f" over {f'{problems - left_out:,} of ' * bool(left_out)}{problems:,} problems"
    notes = [f"{it}: {MEANINGS[it]}" for it in MEANINGS.keys() & {findings.rank_by}]
    direction = measure.direction(findings.sample)
    if measure.per_run and findings.rank_by != "best" and direction != "by goal":
        notes.append(f"{direction}{f' {name}' * (scores.kind == 'rank')} is better")
    return text + f" ({'; '.join(notes)})" * bool(notes)


def _best(findings: Findings, winner: int) -> str:
    alone = len(findings.ranked.tried) == 1
    if alone and findings.ranked.scores.kind == "rank":
        return f"The only configuration is {findings.labels.in_prose(winner)}."
    opening = "The only configuration is" if alone else "The best configuration is"
    if findings.ranked.steadier_rival is not None:  # then the price of a failure decides
        opening = "If a failure is no worse than the worst result, the best configuration is"
    text = f"{opening} {findings.labels.in_prose(winner)}, with {_score(findings, winner)}"
    if findings.measure.per_cell and findings.rank_by != "REL":
        share = percent(findings.ranked.reliability[winner])
        text += f"; it reaches the target in {share} of {findings.attempts}"
    if findings.shows_gap:
        gap = percent(findings.ranked_by("gap").scores.score[winner])
        text += f"; its mean gap to the optimum is {gap}"
    return text + "."


def _all_tie(findings: Findings) -> bool:
    """Whether every problem gives all configurations the same score."""
    ranked, problem = findings.ranked, findings.sample.cell_problem
    tried, loss = ranked.runs > 0, cell_losses(findings.sample, findings.measure).value
    return bool(
        tried.sum() > 1
        and ranked.eligible[tried].all()
        and len(loss) == tried.sum() * len(findings.sample.started)
        and not differs(loss, loss[np.searchsorted(problem, problem)]).any()
        and not places(ranked.reliability[tried]).any()
        and not places(ranked.scores.score[tried]).any()
    )


def _ties(findings: Findings, winner: int) -> str:
    count = len(findings.ranked.tried)
    return (
        f"{'Both' if count == 2 else f'All {count:,}'} configurations tie, with "
        f"{_score(findings, winner)}. To separate them, try a harder problem, a smaller budget, "
        "wider parameter values or another measure (--rank-by)."
    )


def _others(findings: Findings, winner: int) -> str:
    ranked = findings.ranked
    rest, rivals = len(ranked.tried) - 1, int(ranked.in_the_running.sum()) - 1
    close = int(ranked.contender.sum()) - 1
    if not rest:
        return "To compare it with anything, give a parameter several values or add a heuristic."
    if not rivals:
        return _out_of_the_running(findings, rest)
    if ranked.dissenter is not None:
        return _more_often_or_by_more(findings, winner, ranked.dissenter)
    if ranked.steadier_rival is not None:
        return _at_what_price(findings, winner, ranked.steadier_rival)
    runs, level = int(ranked.runs[winner]), findings.settings.significance
    limit = unseen(findings.rank_by, ranked.scores.kind, runs, level)
    if not close:
        return f"{_better_than_all(findings, winner)}{limit}."
    if np.isnan(ranked.scores.loss.se[winner]):
        remedy = f"raise {_more_runs(findings, ' to 10 or more')}"
        remedy = "that takes independent runs" if findings.results.from_elsewhere else remedy
        return (
            f"With a single run to go on, there is no telling whether its lead is luck: {remedy}."
        )
    who = f"{close:,} of the {rest:,} others cannot"
    if close == rest:
        who = "Neither of the others can" if rest == 2 else f"None of the {rest:,} others can"
    if close == 1:
        runner_up = next(it for it in ranked.order[1:] if ranked.contender[it])
        who = f"One other, {findings.labels.in_prose(runner_up)}, cannot"
    text = f"{who} be told from it; {_way_to_thin(findings, close)}."
    return text + f" The rest are behind{limit}." * bool(limit and close < rivals)


def _better_than_all(findings: Findings, winner: int) -> str:
    ranked, rest = findings.ranked, len(findings.ranked.tried) - 1
    others = {1: "the other", 2: "both others"}.get(rest, f"all {rest:,} others")
    if (ranked.eligible & ~ranked.in_the_running).any():
        others = "every other that stayed in the race"
    elif ranked.in_the_running.sum() <= rest:
        others = "every other reliable one"
        others += " that does not fail more often" * bool(ranked.fails_more.any())
    fixed_problems = ranked.scores.kind != "value" and not ranked.scores.paired
    opening = "Over these problems it" if fixed_problems else "It"
    if cheaper_by_ERT(findings, winner) is not None:
        opening = f"By F, though not by ERT, {opening.lower()}"
    return f"{opening} is significantly better than {others}"


def _more_runs(findings: Findings, how_far: str = "") -> str:
    is_grid = findings.results.provenance.get("search") not in ("refine", "each")
    return f"`runs`{how_far}" if is_grid else "the budget in [refine]"


def _out_of_the_running(findings: Findings, rest: int) -> str:
    ranked = findings.ranked
    reasons = {
        "unreliable": ~ranked.reliable,
        "without a score": ranked.reliable & ~ranked.eligible & ~ranked.fails_more,
        "failing clearly more often": ranked.fails_more,
        "out of the race": ranked.eligible & ~ranked.in_the_running,
    }
    found = [reason for reason, holds in reasons.items() if holds[ranked.tried].any()]
    others = "The other is" if rest == 1 else f"The other {rest:,} are"
    return f"{others} {listing(found, last='or')}."


def _more_often_or_by_more(findings: Findings, winner: int, rival: int) -> str:
    """Where ranks and magnitudes name different winners."""
    ranked, name = findings.ranked, findings.labels.in_prose
    assert ranked.other_view
    by_rank = ranked.scores.kind == "rank"
    often, much = (winner, rival) if by_rank else (rival, winner)
    sized, (wins, defeats) = ranked.other_view if by_rank else ranked, record(ranked, often, much)
    how = f"on {wins:,} problems against {defeats:,}"
    if wins <= defeats:
        how = "against the whole field"
    text = f"{name(often)} wins more often ({how}), but {name(much)} wins by more"
    if sized.scores.kind != "relative":
        better, worse = column(sized.scores.score[[much, often]], digits=3)
        text += f" ({AVERAGES[sized.scores.kind]}{better.text} against {worse.text})"
    return f"Ranks and magnitudes disagree, so neither leader is shown to be better: {text}."


def _at_what_price(findings: Findings, winner: int, rival: int) -> str:
    """Where the better score comes with more failures."""
    ranked, close = findings.ranked, int(findings.ranked.contender.sum()) - 1
    ours, theirs = (
        f"{ranked.failures[it]:,.0f} of {ranked.runs[it]:,.0f}" for it in (winner, rival)
    )
    return (
        f"It is not shown to be better than {findings.labels.in_prose(rival)}"
        + f" or {counted(close - 1, 'other')}" * (close > 1)
        + f": it failed in {ours} runs, against {theirs}, so which is better depends on what a "
        "failure costs you."
    )


def _race(findings: Findings) -> str:
    """Dropped is not the same as told apart."""
    if not findings.dropped:
        return ""
    undecided = int(replace(findings.ranked, dropped=()).contender[list(findings.dropped)].sum())
    text = f"The race dropped {len(findings.dropped):,} early, which does not show them to be worse"
    if undecided:
        text += f": by the runs that they had, {undecided:,} of those cannot be told from it either"
    return f"{text}. A plain `tuner grid` settles that."


def _way_to_thin(findings: Findings, close: int) -> str:
    ranked, sample = findings.ranked, findings.sample
    factor = ranked.effort_to_halve()
    if math.isnan(factor):
        return "more runs would show whether they differ"
    if factor > _HOPELESS:
        return "the scores are so close that more runs would hardly help"
    if ranked.scores.paired:
        return "more problems, or several runs on each, would narrow that"
    now = np.median(sample.runs[ranked.contender[sample.cell_configuration]])
    needed = float(f"{now * max(factor, 1.5):.2g}")
    effect = "separate the two" if close == 1 else "halve that number"
    return f"about {counted(math.ceil(needed), 'run')} each, instead of {now:,.0f}, should {effect}"


def _parameters(findings: Findings) -> str:
    if not findings.influences:
        return ""
    mattering: dict[str, list[str]] = {}
    strongest = {row.heuristic: row.effect for row in reversed(findings.influences) if row.matters}
    for row in findings.influences:
        if row.matters and row.effect >= strongest[row.heuristic] / 2:
            mattering.setdefault(row.heuristic, []).append(row.parameter)
    if not mattering:  # which is no news, and would mislead, where settings were told apart
        ranked = findings.ranked
        marks = (ranked.contender[it][ranked.runs[it] > 0] for it in findings.heuristics.values())
        told_apart = any(len(set(it.tolist())) > 1 for it in marks)
        return "" if told_apart else "No parameter shows a significant effect."
    parts = [
        listing(names, most=4) + (f" for {heuristic}" if len(findings.heuristics) > 1 else "")
        for heuristic, names in mattering.items()
    ]
    several = sum(map(len, mattering.values())) > 1
    opening = (
        "The parameters that matter most are" if several else "The parameter that matters most is"
    )
    return f"{opening} {'; '.join(parts[:4])}{'; and more below' * (len(parts) > 4)}."


def _no_winner(findings: Findings) -> list[str]:
    ranked, threshold = findings.ranked, percent(findings.settings.reliability_above)
    first = int(ranked.order[0])
    if not findings.measure.per_cell:
        return [
            f"There is no winner: no configuration gave a value in more than {threshold} of its "
            "runs. Mend the failures, or lower `reliability_above`."
        ]
    if not successes(findings.sample).any():
        return _never_reached(findings)
    if ranked.reliable.any() and not ranked.judged_by_problem:
        return [
            f"There is no winner: with a single run on each problem, none has a score by "
            f"{findings.rank_by}. Raise {_more_runs(findings)}, or rank by PAR or REL (--rank-by)."
        ]
    if ranked.reliable.any():
        return [
            f"There is no winner: {findings.rank_by} needs two successes on each problem, and no "
            f"reliable configuration has them. Raise {_more_runs(findings)}, or rank by ERT or REL "
            "(--rank-by)."
        ]
    remedy = "Allow more evaluations, ease the target, or lower `reliability_above`."
    if (problems := len(findings.sample.started)) > 1 and ranked.judged_by_problem:
        return [
            f"There is no winner: no configuration reaches the target in more than {threshold} of "
            f"its {findings.attempts} on every problem.",
            f"The nearest is {findings.labels.in_prose(first)}, which is reliable on "
            f"{ranked.reliable_on[first]:.0f} of {problems:,}.",
            remedy,
        ]
    likeliest = int(ranked.reliability.argmax())
    return [
        f"There is no winner: no configuration reaches the target in more than {threshold} of its "
        f"{findings.attempts}, so none is reliable.",
        f"The nearest is {findings.labels.in_prose(likeliest)}, at "
        f"{percent(ranked.reliability[likeliest])}.",
        remedy,
    ]


def _never_reached(findings: Findings) -> list[str]:
    sample = findings.sample
    text = "There is no winner: no run reached the target"
    problem = sample.problems[sample.started[0]]
    if len(sample.started) == 1 and problem.target is not None and findings.has("best"):
        losses = findings.ranked_by("best").measure.losses(sample)
        nearest = np.fmin.reduce(losses) * sample.signs[sample.started[0]]
        text += f" of {problem.target:.8g}"
        text += f"; the best value found was {nearest:.8g}" * math.isfinite(nearest)
    values = next((name for name in ("offline", "best") if findings.has(name)), None)
    instead = f", or rank by value with --rank-by {values}" if values else ""
    return [text + ".", f"Ease the target or allow more evaluations{instead}."]
