"""What a refinement recommends, and how far fresh runs bear it out, in a few plain sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from tuner.core.words import counted
from tuner.report.abbreviations import MEANINGS
from tuner.report.sections.refine import naming
from tuner.report.sections.refine.naming import error_of, floats, in_prose, role_name, score_name
from tuner.report.wording import column, listing, number, percent, unseen

if TYPE_CHECKING:
    from tuner.search.result import Comparison, ConfirmedSetting, On, Refinement, Spent

_NOTABLE_RATIO = 1.25  # of two run times; a busy machine accounts for less
_RISK = 0.05  # as of the intervals
_SETBACK = 0.1  # of the gain: a step that loses more shows the steps' scores to be mostly noise


def paragraphs(result: Refinement) -> list[str]:
    """The verdict's paragraphs, some of which may be empty."""
    if not result.confirmed:
        return [_incumbent(result), _joined([_spending(result), _lacking_defaults(result)])]
    return [
        _joined([_recommendation(result), *_identities(result)]),
        _joined(_against_rivals(result, "training")),
        _joined(_held_out(result)),
        _joined([_time(result), _failures(result), _unfinished(result), _limit(result)]),
        _joined([_largest_change(result), _mattering(result), _edges(result)]),
        _joined([_spending(result), _lacking_defaults(result)]),
    ]


def _joined(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))


def _incumbent(result: Refinement) -> str:
    text = "The refinement is unfinished, and has no recommendation yet."
    if result.course:
        latest = result.course[-1]
        text += f" Its incumbent, which is unconfirmed, is {in_prose(result, latest)}."
        if latest.score is not None:
            text += (
                f" The search's own estimate of its {naming.measure_name(result)}, which tends to "
                f"flatter, is {number(latest.score).text}."
            )
    return f"{text} If it is not running, `tuner refine` continues it."


# How good is it?


def _recommendation(result: Refinement) -> str:
    best = result.confirmed[0]
    if not best.reliable:
        return (
            f"There is no recommendation: the best setting found, {in_prose(result, best)}, is "
            f"unreliable, with {percent(best.reliability)} of its fresh runs succeeding. Ease the "
            "target, allow a run more evaluations, or raise the budget."
        )
    gap = "" if best.gap is None else f", on average {percent(best.gap)} from the optimum"
    where = f" on {best.problems:,} problems" * (best.problems > 1)
    runs = counted(best.runs, "fresh run") + where
    outcome = _gave(result, best, "training")
    text = f"The recommendation is {in_prose(result, best)}: {runs} {outcome}{gap}."
    measure = naming.measure_of(result, best)
    return f"{text} {measure} is the {MEANINGS[measure]}." if measure in MEANINGS else text


def _gave(result: Refinement, entry: ConfirmedSetting, on: On) -> str:
    name = score_name(result, entry)
    if entry.score is None:
        return "gave too few successes for a score"
    if entry.score_is == "rank":
        rank = f"mean rank {entry.score:.2f} among {len(naming.entries_on(result, on))} settings"
        mean, measure = _plain_means(result, on).get(entry.role), naming.measure_name(result, entry)
        return f"gave mean {measure} {mean}, and {rank}" if mean else f"gave {rank} by {measure}"
    if entry.low is None:
        return f"gave {name} {entry.score:.6g}, with no interval"
    if entry.low == entry.high:
        return f"gave {name} {entry.score:.10g}, with no scatter"
    error = naming.finer_error(entry)
    score, low, high = column(floats([entry.score, entry.low, entry.high]), [error])
    return f"gave {name} {score.text} (95% interval {low.text} to {high.text})"


def _plain_means(result: Refinement, on: On) -> dict[str, str]:
    """Each role's plain mean, which its mean rank does not tell."""
    entries = naming.entries_on(result, on)
    means = zip(entries, column(naming.plain_mean(result, it, on) for it in entries), strict=True)
    return {entry.role: mean.text for entry, mean in means if mean.value is not None}


def _identities(result: Refinement) -> Iterator[str]:
    """Which of the roles one setting has."""
    same_as = result.same_as
    known = [f"the {role}" for role, owner in same_as.items() if owner == "recommended"]
    displaced = same_as.get("search's best", "search's best")
    if searched := next((it for it in result.confirmed if it.role == displaced), None):
        hangs = searched.unfinished > result.confirmed[0].unfinished
        fault = "left more fresh runs unfinished" if hangs else "did not beat it in fresh runs"
        yield (
            f"That is the same as {listing(known)}, and was kept because the search's best, "
            f"{in_prose(result, searched)}, {fault}."
        )
    elif known:
        yield f"That is the same as {listing(known)}: the search found nothing better."
    if same_as.get("defaults") == "grid's best":
        yield "The defaults are the grid's best."
    if (owner := same_as.get("start", "recommended")) != "recommended":
        yield f"The start is the same as the {role_name(result, owner)}."


def _against_rivals(result: Refinement, on: On) -> Iterator[str]:
    best, *rivals = naming.entries_on(result, on)
    compared = {entry.role: it for it, entry in naming.contests(result) if it.on == on}
    for rival in rivals if best.reliable else ():
        name = f"the {role_name(result, rival.role)}"
        yield _standing(result, rival, on, compared.get(rival.role))
        if comparison := compared.get(rival.role):
            yield _despite(comparison, name, rival.score_is == "rank")
        if not rival.in_space and rival.standing != "worse" and on == "training":
            yield f"The spec's ranges leave out {name}, and may be too narrow."


def _standing(
    result: Refinement, rival: ConfirmedSetting, on: On, comparison: Comparison | None
) -> str:
    name = f"the {role_name(result, rival.role)}"
    if not rival.reliable:
        name += " (unreliable)"
    elif rival.score is not None and rival.score_is == "rank":
        both = [_plain_means(result, on).get(rival.role), f"rank {rival.score:.2f}"]
        name += f" ({', '.join(filter(None, both))})"
    elif rival.score is not None:
        name += f" ({column([rival.score], [naming.finer_error(rival)])[0].text})"
    claim = {
        "worse": f"It is significantly better than {name}",
        "close": f"Its difference from {name} is not significant",
        "better": f"It is significantly worse than {name}",
    }[rival.standing or "close"]
    facts = [gain_text(result, comparison, rival), _record(comparison)] if comparison else []
    return claim + (f": {', and '.join(filter(None, facts))}." if any(facts) else ".")


def gain_text(result: Refinement, comparison: Comparison, rival: ConfirmedSetting) -> str:
    """The gain as an amount, unless it is in ranks, which tell a reader nothing."""
    if comparison.gain is None or (rival.score_is == "rank" and comparison.percent is None):
        return ""
    measure = naming.measure_of(result, rival)
    is_relative = comparison.percent is not None and measure not in naming.LOGARITHMS_OF_COSTS
    amounts, unit = [comparison.gain, comparison.low, comparison.high], ""
    if is_relative:
        amounts, unit = [comparison.percent, comparison.percent_low, comparison.percent_high], "%"
    gain, low, high = floats(amounts)
    kind = "gain"
    if gain < 0:
        kind, gain, low, high = "loss", -gain, -high, -low
    errors = [error_of(low, high, unit)] * (low < high)
    shown = [it.text + unit for it in column([gain, low, high], errors, digits=3)]
    text = f"a {kind} of {shown[0]}"
    if low < high:
        text += f" (95% interval {shown[1]} to {shown[2]})"
    if not is_relative and comparison.percent is not None:
        text += f", worth {number(abs(comparison.percent), 2).text}% of the cost"
    return text


def _record(comparison: Comparison) -> str:
    if comparison.problems < 2 or not comparison.by_problem:
        return ""
    tally = Counter(pair.result for pair in comparison.by_problem)
    if tally["tie"] == len(comparison.by_problem):
        return "they tie on every problem"
    return f"it wins on {counted(tally['win'], 'problem')} and loses on {tally['loss']:,}"


def _despite(comparison: Comparison, name: str, by_rank: bool) -> str:
    ahead = "it" if (comparison.gain or 0) > 0 else name
    if comparison.despite == "ranks":
        other = "the sizes of the differences" if by_rank else "the problems taken one by one"
        return f"Ranks and magnitudes disagree: the score favours {ahead}, but {other} do not."
    if comparison.despite == "unfinished":
        return f"The score favours {ahead}, but leaves out more unfinished runs than the other's."
    if comparison.despite != "failures":
        return ""
    if comparison.verdict == "unclear":
        return (
            f"The score favours {ahead}, but that one failed more often, so which is better "
            "depends on what a failure costs you."
        )
    how = "less" if comparison.verdict == "better" else "more"
    return f"That is because it fails clearly {how} often; the scores alone do not show it."


def _limit(result: Refinement) -> str:
    best, entries = result.confirmed[0], [*result.confirmed, *result.held_out]
    leaders = {
        it.role: f"The lead of the {role_name(result, it.role)} holds"
        for it in entries
        if it.standing == "better"
    }
    if best.reliable and any(it.standing == "worse" for it in entries):
        leaders = {best.role: "It leads"} | leaders
    sentences = []
    for role, claim in leaders.items():
        runs = sum(it.runs for it in entries if it.role == role)
        if limit := unseen(naming.measure_of(result, best), best.score_is, runs, _RISK):
            sentences.append(f"{claim}{limit}.")
    return " ".join(sentences)


def _held_out(result: Refinement) -> Iterator[str]:
    if not (planned := result.problems[1]):
        return
    if not result.held_out:
        yield "The budget ran out before the held-out problems could be tried."
        return
    best = result.held_out[0]
    where = some_of(best.problems, planned, "held-out problem")
    yield f"On {where}, {counted(best.runs, 'run')} {_gave(result, best, 'held_out')}."
    if best.measure not in (None, result.rank_by):
        yield (
            f"{best.measure}, the penalised average runtime, stands in for {result.rank_by} there, "
            "which needs more runs on each problem."
        )
    yield from _against_rivals(result, "held_out")
    if not best.reliable:
        yield "It is unreliable there."
    if result.changed != {} and _does_not_carry_over(result):
        yield "It may be over-tuned to the training problems; tune on more of them."


def _does_not_carry_over(result: Refinement) -> bool:
    """A lead that is merely not significant on a few held-out problems shows nothing."""
    (trained, *rivals), (tested, *rivals_there) = result.confirmed, result.held_out
    pairs = zip(rivals, rivals_there, strict=False)
    is_overtaken = any(here.standing != "better" == there.standing for here, there in pairs)
    leads = {it.rival: it.percent for it in result.comparisons if it.on == "training"}
    has_shrunk = trained.measure == tested.measure and any(
        it.percent_high < (leads[it.rival] or 0) > 0
        for it, _ in naming.contests(result)
        if it.on == "held_out" and it.verdict != "better" and it.percent_high is not None
    )
    return is_overtaken or has_shrunk or trained.reliable > tested.reliable


def some_of(some: int, total: int, thing: str) -> str:
    if total == 1:
        return f"the one {thing}"
    if some < total:
        return f"{some:,} of the {total:,} {thing}s"
    return f"both {thing}s" if total == 2 else f"all {total:,} {thing}s"


# At what price?


def _by_setting(result: Refinement) -> dict[str, Sequence[ConfirmedSetting]]:
    """The training and the held-out entry of the recommendation, then of each rival."""
    entries = [*result.confirmed, *result.held_out]
    return {
        f"the {role_name(result, it.role)}": [each for each in entries if each.role == it.role]
        for it in result.confirmed
    }


def _duration(seconds: float) -> str:
    return (
        f"{number(seconds, 2).text} s"
        if seconds >= 0.01
        else f"{number(1000 * seconds, 2).text} ms"
    )


def _time(result: Refinement) -> str:
    if any(it.seconds is None for it in (*result.confirmed, *result.held_out)):
        return ""
    (_, ours), *rivals = (
        (name, sum(it.runs * (it.seconds or 0) for it in own) / sum(it.runs for it in own))
        for name, own in _by_setting(result).items()
    )
    others = []
    for name, theirs in rivals:
        others.append(f"{_duration(theirs)} for {name}")
        if 0 < (least := min(ours, theirs)) * _NOTABLE_RATIO <= max(ours, theirs):
            ratio = number(max(ours, theirs) / least, 2).text
            others[-1] += f" (it is {ratio} times {'slower' if ours > theirs else 'faster'})"
    against = f", against {listing(others)}" * bool(others)
    return f"A run of it takes {_duration(ours)}{against}."


def _failures(result: Refinement) -> str:
    if result.confirmed[0].measure is None:  # the first release did not count them
        return ""
    failed = {name: sum(it.failures for it in own) for name, own in _by_setting(result).items()}
    (_, ours), *rivals = failed.items()
    runs = counted(sum(it[0].runs for it in (result.confirmed, result.held_out) if it), "fresh run")
    if not any(failed.values()):
        return f"None of its {runs} failed{', nor did any of a rival' * bool(rivals)}."
    against = listing([f"{count:,} for {name}" for name, count in rivals])
    return f"Of its {runs}, {ours or 'none'} failed{f', against {against}' * bool(rivals)}."


def _unfinished(result: Refinement) -> str:
    counts = {name: sum(it.unfinished for it in own) for name, own in _by_setting(result).items()}
    if not (cut := [f"{counted(it, 'run')} of {name}" for name, it in counts.items() if it]):
        return ""
    return (
        f"The time ran out during {listing(cut)}. Such runs and their partners are left out, "
        "so the scores speak only of quicker ones; raise `seconds` to confirm with slow ones too."
    )


# Why, and for how much?


def _largest_change(result: Refinement) -> str:
    """The change that gives most of a real gain, if it stands out and was measured by itself."""
    steps, shares = result.ablation, [it.share or 0 for it in result.ablation]
    verdicts = {(it.rival, it.on): it.verdict for it in result.comparisons}
    if len(steps) < 2 or verdicts.get(("defaults", "training")) != "better":
        return ""
    at = shares.index(max(shares))
    is_alone = all(it.score is not None for it in steps[max(at - 1, 0) : at + 1])
    if not is_alone or shares[at] <= 0.5 or min(shares) < -_SETBACK:
        return ""
    return (
        f"Of its {len(steps):,} changes to the defaults, that of {steps[at].parameter} gives "
        f"about {100 * min(shares[at], 1):.0f}% of the gain."
    )


def _mattering(result: Refinement) -> str:
    names = [naming.parameter_name(it.parameter) for it in result.parameters if it.matters]
    if names:
        return f"Over the whole ranges, what matters most is {listing(names)}."
    gains = any(it.verdict == "better" for it in result.comparisons)  # so some parameter does
    return "No parameter clearly matters." if result.parameters and not gains else ""


def _edges(result: Refinement) -> str:
    edges = [
        f"{it.parameter} is at the {it.edge} end of its range"
        for it in result.parameters
        if it.edge and it.matters
    ]
    is_searched = all(it.role != "search's best" for it in result.confirmed)
    return f"Better values may lie further out: {listing(edges)}." if edges and is_searched else ""


def spent_text(spent: Spent) -> str:
    with_evaluations = f" with {counted(spent.evaluations, 'evaluation')}"
    return counted(spent.runs, "run") + with_evaluations * bool(spent.evaluations)


def _spending(result: Refinement) -> str:
    text = f"The refinement made {spent_text(result.spent)}"
    text += ", confirmation included" if result.confirmed else " so far"
    failed = sum(result.failures.values())
    text += f"; {failed:,} crashed or timed out." if failed else "."
    if result.problems_tried is not None and (training := result.problems[0]) > 1:
        text += (
            f" The search ran on {some_of(result.problems_tried, training, 'training problem')}."
        )
    if result.grid_runs:
        text += f" It also drew on {counted(result.grid_runs, 'stored run')}."
    return text + " It stopped early, having exhausted the space." * result.exhausted


def _lacking_defaults(result: Refinement) -> str:
    if not (names := result.without_default):
        return ""
    text = f"There is no `default` for {listing(names)}"
    is_compared = any(it.rival == "defaults" for it in result.comparisons)
    if is_compared or not result.confirmed:
        return f"{text}."
    return f"{text}, so the result could not be compared with the defaults."
