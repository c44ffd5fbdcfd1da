"""What a reader should know before acting on the winner, each said only where it applies."""

import numpy as np

from tuner.analysis.arrays import divide, max_by
from tuner.analysis.by_problem import problems_without_lead
from tuner.analysis.measures import DYNAMIC_MEASURES
from tuner.core.words import counted
from tuner.report.findings import Findings
from tuner.report.sections.doubts import doubts
from tuner.report.sections.rivals import leaders, problem_names
from tuner.report.wording import listing, number, percent, unseen

_UNEQUAL = 1.5  # the ratio of evaluations beyond which a comparison is not fair
_FAR_DEARER = 2  # a ratio of ERT that is told even if few successes leave it untested
_LONG_LABEL = 30  # characters


def cautions(findings: Findings) -> list[str]:
    found = [_confirmation(findings), _incomplete(findings)]
    if (winner := findings.ranked.winner) is not None:
        found += [
            _unsolved(findings),
            _failures(findings, winner),
            _failing_more(findings, winner),
            _costly_failures(findings, winner),
            _disagreement(findings, winner),
            _random_search(findings),
            _unequal_evaluations(findings),
            _unused_budget(findings, winner),
            _charges(findings),
            _blind_spots(findings),
        ]
    found += doubts(findings)
    return [text for text in found if text]


def _unsolved(findings: Findings) -> str:
    ranked, name = findings.ranked, findings.rank_by
    if findings.measure.per_cell and ranked.scores.kind == "rank" and not findings.settings.overall:
        return (
            f"No configuration has a reliable {name} on every problem, so they are ranked on each, "
            "and one that lacks it comes last there."
        )
    labels = [findings.results.problems[it].label for it in ranked.unsolved.tolist()]
    if not labels or name == "REL":
        return ""
    return (
        f"No configuration reaches the target often enough for a reliable {name} on "
        f"{listing(labels)}, so the score leaves {'them' if labels[1:] else 'it'} out."
    )


def _confirmation(findings: Findings) -> str:
    return findings.is_confirmation * (
        f"This ranks the refinement's fresh runs by {findings.measure_name}, though its search "
        "went by another score. To search by this one, set it in [report] and run `tuner refine`."
    )


def _incomplete(findings: Findings) -> str:
    sample, planned = findings.sample, findings.results.planned_runs
    cells = len(sample.problems) * sample.configurations
    if not sample.cells:
        return ""
    if findings.is_confirmation:
        return ""
    race = findings.results.searches.get("race")
    if race and race.get("running"):
        return "The race is not over, so the ranking may change. `tuner grid --race` continues it."
    if planned and not race:
        done = int(np.minimum(sample.runs, planned).sum())
        if done < cells * planned:
            return (
                f"The study is incomplete, with {done:,} of its {cells * planned:,} runs, "
                "so the ranking may change. `tuner grid` runs the rest."
            )
    elif not race and (missing := cells - sample.cells):
        return (
            f"Of the {cells:,} pairs of a configuration and a problem, {missing:,} "
            f"{'has' if missing == 1 else 'have'} no runs. A gap counts as a failure."
        )
    return ""


def _failures(findings: Findings, winner: int) -> str:
    sample, measure, ranked = findings.sample, findings.measure, findings.ranked
    failed = ~sample.ok if measure.per_cell else measure.failures(sample)
    if not failed.any():
        return ""
    missed = sample.ok & (sample.success == 0) & bool(measure.failure_cost)
    status = findings.results.runs["status"]
    kinds = {
        "crashed": (status == "crashed").to_numpy(),
        "timed out": (status == "timeout").to_numpy(),
        "ran out of memory": (status == "memout").to_numpy(),
        "missed the target": failed & missed,
        "gave no finite value": failed & sample.ok & ~missed,
    }
    how = listing([kind for kind, runs in kinds.items() if runs.any()], last="or")
    own = int(failed[sample.configuration == winner].sum())
    charge = "as missing the target" if measure.per_cell else "as the worst on its problem"
    if measure.prices_failures:
        charge = f"as {findings.settings.penalty:g} times its limit"
    elif measure.failure_cost:
        charge = "as the costliest on its problem"
    whose = f"among them {own:,} of the winner's {ranked.runs[winner]:,.0f}"
    whose = whose if own else "none of them the winner's"
    return (
        f"{failed.sum():,} of {counted(len(failed), 'run')} {how}, {whose}. Each counts {charge}."
    )


def _failing_more(findings: Findings, winner: int) -> str:
    """Why one that stands lower in the ranking has the better score."""
    ranked, loss = findings.ranked, findings.ranked.scores.shown.value
    ahead = ranked.order[(ranked.fails_more & (loss < loss[winner]))[ranked.order]]
    if not len(ahead):
        return ""
    first, rest = int(ahead[0]), len(ahead) - 1
    return (
        f"The score of {findings.labels.in_prose(first)} is better, but it failed in "
        f"{ranked.failures[first]:,.0f} of {ranked.runs[first]:,.0f} runs, clearly more often than "
        f"a rival, so it cannot win." + f" The same goes for {rest:,} more." * bool(rest)
    )


def cheaper_by_ERT(findings: Findings, winner: int) -> int | None:
    """F ignores what a failed run costs. This is ERT's winner, if that leaves F's well behind."""
    if findings.rank_by != "F" or (rival := (by_ert := findings.ranked_by("ERT")).winner) is None:
        return None
    ours, theirs = by_ert.scores.score[[winner, rival]]
    return rival if not by_ert.contender[winner] or ours >= _FAR_DEARER * theirs else None


def _costly_failures(findings: Findings, winner: int) -> str:
    if (rival := cheaper_by_ERT(findings, winner)) is None:
        return ""
    by_ert = findings.ranked_by("ERT")
    ours, theirs = (number(by_ert.scores.score[it], 3).text for it in (winner, rival))
    lead = "ahead, if not significantly" if by_ert.contender[winner] else "significantly better"
    limit = "" if by_ert.contender[winner] else _limit(findings, "ERT", rival)
    return (
        "By ERT, the expected running time, which also counts what failed runs cost, "
        f"{findings.labels.in_prose(rival)} is {lead}: "
        f"{theirs} {findings.cost} a success against {ours}.{limit} "
        "Choose it if you restart until the target is reached and pay for every run. Choose F's "
        "winner if a quick success is what counts and a slow or failed run can be abandoned early."
    )


def _limit(findings: Findings, name: str, leader: int) -> str:
    """A sentence to follow a claim that one is better by this measure, if that is a mean."""
    ranked = findings.ranked_by(name)
    runs, level = int(ranked.runs[leader]), findings.settings.significance
    limit = unseen(name, ranked.scores.kind, runs, level)
    return f" By {name}, {_briefly(findings, leader)} leads{limit}." * bool(limit)


def _disagreement(findings: Findings, winner: int) -> str:
    if not findings.is_dynamic or len(findings.ranked.tried) < 2:
        return ""
    names = [name for name in DYNAMIC_MEASURES if name != findings.rank_by and findings.has(name)]
    agree: list[str] = []
    dissent: dict[str, list[str]] = {}
    limit = ""  # said once, of the first claim that has one
    tests = len(names) * len(findings.ranked.tried) / 2  # any rival, by any measure, one-sided
    for name in names:
        other = findings.ranked_by(name)
        if other.winner is None or np.isnan(other.scores.loss.se[winner]):
            continue
        if other.beats(other.winner, winner, tests):
            dissent.setdefault(_briefly(findings, other.winner), []).append(name)
            limit = limit or _limit(findings, name, other.winner)
        else:
            agree.append(name)
    if not dissent:
        return "No other measure finds a significantly better one." * bool(agree)
    parts = [
        f"{rival} is significantly better by {listing(measures, 8)}"
        for rival, measures in dissent.items()
    ]
    rest = f" By {listing(agree, 8)}, none beats the winner." if agree else ""
    found = {name for names in dissent.values() for name in names}
    if {"bog", "accuracy"} <= {findings.rank_by, *names} and len({"bog", "accuracy"} & found) == 1:
        rest += (
            " On each problem accuracy is just bog rescaled; over several, it weighs a problem by "
            "the span from its worst value to its optimum."
        )
    return f"The measures disagree: {'; '.join(parts)}.{limit}{rest}"


def _briefly(findings: Findings, configuration: int) -> str:
    heuristic = findings.results.configurations[configuration].heuristic
    several = len(findings.heuristics[heuristic]) > 1
    if several and len(findings.labels[configuration]) > _LONG_LABEL:
        return f"another setting of {heuristic}"
    return findings.labels.in_prose(configuration)


def _random_search(findings: Findings) -> str:
    ranked, best = findings.ranked, leaders(findings)
    builtins = {it: findings.results.configurations[best[it]].builtin or it for it in best}
    random = next((best[it] for it in best if builtins[it] == "random_search"), None)
    others = [it for it in best if builtins[it] != "random_search"]
    if random is None or not others or np.isnan(ranked.scores.loss.se[ranked.order[0]]):
        return ""
    failing, partly = [], []
    for name in others:
        # A leader is the luckiest of its heuristic's configurations, so each counts as a test.
        tests = len(others) * len(findings.heuristics[name])
        if not ranked.beats(best[name], random, tests):
            failing.append(name)
        elif where := problems_without_lead(ranked, best[name], random, tests):
            names = problem_names(findings)
            partly.append(f"{name} does not on {listing([names[it] for it in where], 4)}")
    exceptions = "; ".join(partly[:4])
    if failing:
        verb = "fails" if len(failing) == 1 else "fail"
        text = f"By {findings.measure_name}, {listing(failing, 8)} {verb} to beat random search."
        return text + f" The rest beat it overall, though {exceptions}." * bool(partly)
    who = "every other heuristic" if len(others) > 1 else others[0]
    overall = f" overall, though {exceptions}" * bool(partly)
    return f"By {findings.measure_name}, {who} beats random search{overall}."


def _unequal_evaluations(findings: Findings) -> str:
    """Only runs that used their whole budget show how large it was."""
    sample = findings.sample
    if findings.settings.budget or findings.measure.failure_cost:
        return ""
    if findings.measure.per_cell and not findings.is_dynamic:
        return ""
    whole = sample.ok & ((sample.success != 1) | findings.is_dynamic)
    used = sample.mean(np.where(whole, sample.numbers["evaluations"], np.nan)).value
    most = max_by(sample.cell_problem, used, len(sample.problems))
    ratio = divide(most[sample.cell_problem], used, otherwise=1)
    if not (ratio >= _UNEQUAL).any():
        return ""
    poorest = int(np.nanargmax(ratio))
    problem = sample.cell_problem[poorest]
    richest = int(np.nanargmax(np.where(sample.cell_problem == problem, used, np.nan)))
    rich, poor = (
        findings.labels.in_prose(sample.cell_configuration[it]) for it in (richest, poorest)
    )
    where = f" on {sample.problems[problem].label}" if len(sample.problems) > 1 else ""
    remedy = 'set clock = "evaluations"' if findings.is_dynamic else "give all the same budget"
    return (
        f"The rivals had very unequal numbers of evaluations: {rich} used "
        f"{number(ratio[poorest], 2).text} times as many as {poor}{where}. "
        f"For a fair comparison, {remedy}."
    )


def _unused_budget(findings: Findings, winner: int) -> str:
    sample = findings.sample
    caps = np.array([it.max_evaluations for it in sample.problems], np.float64)[sample.problem]
    shares = sample.numbers["evaluations"] / np.minimum(caps, findings.settings.budget or np.inf)
    counted = (sample.configuration == winner) & sample.ok & ~np.isnan(shares)
    if findings.rank_by != "best" or (sample.success == 1).any() or not counted.any():
        return ""
    if (share := shares[counted].mean()) >= 0.5:
        return ""
    return (
        f"The winner used only {percent(share)} of the evaluations that it was allowed. "
        "If it is not meant to stop so early, check what ends its runs."
    )


def _charges(findings: Findings) -> str:
    if not findings.is_charged:
        return ""
    return (
        f"{findings.rank_by} sees only successes, so it would reward failing on the hard cases. "
        f"In {findings.measure_name}, each failure counts as the worst that its problem allows."
    )


def _blind_spots(findings: Findings) -> str:
    counts_cost = findings.measure.per_cell or findings.measure.prices_failures
    if not counts_cost or findings.rank_by in ("REL", "LNR"):
        return ""
    if findings.cost != findings.settings.cost:
        return f"The runs report no evaluations, so {findings.measure_name} counts their seconds."
    if any(it.changes and it.changes.clock == "generations" for it in findings.results.problems):
        return (
            f"On a clock of generations, {findings.rank_by} favours whoever merely re-evaluates an "
            'old point. Set clock = "evaluations".'
        )
    return ""
