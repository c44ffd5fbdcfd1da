"""What a refinement recommends, and how far fresh runs bear it out."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tuner.core.words import counted
from tuner.report.document import Bar, Block, Code, Entry, Paragraph, Section, Table
from tuner.report.findings import Findings
from tuner.report.plots.refinement import course_plot
from tuner.report.wording import column, fixed, listing, percent, value_text, whole
from tuner.study import toml

Note = Mapping[str, Any]

_NAMES = {
    "grid's best": "the grid's best",
    "defaults": "the defaults",
    "start": "the start",
    "search's best": "the search's best",
}


def sections(findings: Findings) -> list[Section]:
    """The report of a refinement, or the part that follows the report of its grid."""
    if not (note := findings.results.searches.get("refine")):
        return []
    title = "Verdict" if findings.refinement else "Refinement"
    verdict = Section(title, [Paragraph(text) for text in paragraphs(note)])
    if not note["confirmed"]:
        return [verdict]
    tables: list[Block] = [_table(note, note["confirmed"], "Tuned on", "Fresh, uncut runs")]
    if note["held_out"]:
        tables.append(_table(note, note["held_out"], "Held out", "Problems that were held out"))
    if any(step["score"] is not None for step in note["course"]):
        tables.append(course_plot(note))
    best = note["confirmed"][0]
    lines = [f"{toml.key(name)} = {toml.inline(value)}" for name, value in best["params"].items()]
    paste = Code("\n".join([f"[heuristics.{toml.key(best['heuristic'])}]", *lines]))
    switches = [Section("Switches", [Code(note["switches"])])] if note.get("switches") else []
    return [
        verdict,
        Section("Confirmation", tables),
        Section("Parameters", [_parameters(note)]),
        *([Section("To paste", [paste])] if best["reliable"] else []),
        *switches,
    ]


def paragraphs(note: Note) -> list[str]:
    if not note["confirmed"]:
        return [
            f"The refinement is unfinished, after {counted(note['spent']['runs'], 'run')}, and has "
            "no recommendation yet. `tuner refine` continues it."
        ]
    answer = [_recommendation(note), *_comparisons(note, note["confirmed"]), _mattering(note)]
    texts = [" ".join(filter(None, answer)), _held_out(note), _edges(note), _spending(note)]
    return [text for text in texts if text]


def _score_name(note: Note, entry: Note) -> str:
    name = "best value" if note["rank_by"] == "best" else note["rank_by"]
    return f"mean {name}" if entry["problems"] > 1 or note["rank_by"] == "best" else name


def _defined(entries: Sequence[Note], key: str) -> list[float]:
    return [math.nan if entry[key] is None else entry[key] for entry in entries]


def _score(note: Note, entry: Note) -> str:
    runs = counted(entry["runs"], "fresh run")
    if entry["problems"] > 1:
        runs += f" on {entry['problems']:,} problems"
    if entry["score"] is None:
        return f"{runs} gave too few successes for a score"
    if entry["low"] is None:
        return f"{runs} gave {_score_name(note, entry)} {entry['score']:.6g}, with no interval"
    if entry["low"] == entry["high"]:
        return f"{runs} gave {_score_name(note, entry)} {entry['score']:.10g}, with no scatter"
    score, low, high = column([entry[key] for key in ("score", "low", "high")], [entry["se"]])
    return (
        f"{runs} gave {_score_name(note, entry)} {score.text} "
        f"(95% interval {low.text} to {high.text})"
    )


def _settings(entry: Note) -> str:
    return " ".join(f"{name}={value_text(value)}" for name, value in entry["params"].items())


def _recommendation(note: Note) -> str:
    best = note["confirmed"][0]
    name = f"{best['heuristic']} ({_settings(best)})" if best["params"] else best["heuristic"]
    if best["reliable"]:
        gap = (
            ""
            if best.get("gap") is None
            else f", on average {percent(best['gap'])} from the optimum"
        )
        return f"The recommendation is {name}: {_score(note, best)}{gap}."
    return (
        f"There is no recommendation: the best setting found, {name}, is unreliable, with "
        f"{percent(best['reliability'])} of its fresh runs succeeding. Ease the target, allow a "
        "run more evaluations, or raise the budget."
    )


def _comparisons(note: Note, entries: Sequence[Note]) -> Iterator[str]:
    if not entries[0]["reliable"]:
        return
    for role, same in note["same_as"].items():
        if same == "recommended" and entries is note["confirmed"]:
            yield f"That is the same as {_NAMES[role]}: the search found nothing better."
    for entry in entries[1:]:
        name = _NAMES[entry["role"]]
        if not entry["reliable"]:
            name += " (unreliable)"
        elif entry["score"] is not None:
            name += f" ({column([entry['score']], _defined([entry], 'se'))[0].text})"
        yield {
            "worse": f"It is significantly better than {name}.",
            "close": f"Its difference from {name} is not significant.",
            "better": f"It is significantly worse than {name}, so prefer that.",
        }[entry["is"]]
        if not entry.get("in_space", True) and entry["is"] != "worse":
            yield f"The spec's ranges leave out {_NAMES[entry['role']]}, and may be too narrow."


def _held_out(note: Note) -> str:
    if not note["problems"][1]:
        return ""
    if not (entries := note["held_out"]):
        return "The budget ran out before the held-out problems could be tried."
    text = [f"On the held-out problems, {_score(note, entries[0])}.", *_comparisons(note, entries)]
    if not entries[0]["reliable"]:
        text.append("It is unreliable there.")
    standing = {"worse": 0, "close": 1, "better": 2}
    pairs = zip(note["confirmed"][1:], entries[1:], strict=False)
    has_slipped = any(standing[test["is"]] > standing[tuned["is"]] for tuned, test in pairs)
    if has_slipped or note["confirmed"][0]["reliable"] > entries[0]["reliable"]:
        text.append("It may be over-tuned to the other problems; tune on more of them.")
    return " ".join(text)


def _mattering(note: Note) -> str:
    names = [_parameter_name(row) for row in note["parameters"] if row["matters"]]
    return f"What matters most is {listing(names)}." if names else "No parameter clearly matters."


def _parameter_name(row: Note) -> str:
    return str(row["parameter"]).replace("(heuristic)", "the heuristic").replace("(case)", "case")


def _edges(note: Note) -> str:
    edges = [
        f"{row['parameter']} is at the {row['edge']} end of its range"
        for row in note["parameters"]
        if row["edge"] and row["matters"]
    ]
    return f"Better values may lie further out: {listing(edges)}." if edges else ""


def _spending(note: Note) -> str:
    spent, failed = note["spent"], sum(note["failures"].values())
    text = f"The refinement made {counted(spent['runs'], 'run')}"
    if spent["evaluations"]:
        text += f" with {counted(spent['evaluations'], 'evaluation')}"
    text += ", confirmation included"
    text += f"; {failed:,} crashed or timed out." if failed else "."
    if note["grid_runs"]:
        text += f" It also drew on {counted(note['grid_runs'], 'run')} of the grid."
    return f"{text} It stopped early, having exhausted the space." if note["exhausted"] else text


def _table(note: Note, entries: Sequence[Note], heading: str, caption: str) -> Table:
    errors = _defined(entries, "se")
    columns: dict[str, Sequence[Entry]] = {
        heading if note["held_out"] else "": [entry["role"] for entry in entries],
        "Configuration": [f"{entry['heuristic']} {_settings(entry)}" for entry in entries],
        note["rank_by"]: column(_defined(entries, "score"), errors),
        "from": column(_defined(entries, "low"), errors),
        "to": column(_defined(entries, "high"), errors),
    }
    if note["rank_by"] != "REL" and any(entry["reliability"] < 1 for entry in entries):
        columns["REL"] = [fixed(entry["reliability"], 2) for entry in entries]
    if entries[0].get("gap") is not None:
        columns["Gap %"] = column([100 * it for it in _defined(entries, "gap")], digits=3)
    columns["Runs"] = [whole(entry["runs"]) for entry in entries]
    better = "lower" if note["sign"] > 0 else "higher"
    caption += f": {_score_name(note, entries[0])}, with its 95% interval; {better} is better."
    if note["score_is"] == "rank":
        caption += " The tests rank the runs on each problem, so that no scale dominates them."
    return Table(list(columns), list(zip(*columns.values(), strict=True)), caption)


def _parameters(note: Note) -> Table:
    rows: list[list[Entry]] = [
        [
            _parameter_name(row),
            value_text(row["value"]),
            Bar(row["share"]),
            fixed(row["share"], 2),
            "yes" if row["matters"] else "",
            row["edge"] or "",
        ]
        for row in note["parameters"]
    ]
    caption = (
        "Each parameter's share of the variance between main effects, by the search's model and "
        "around the settings that it tried."
    )
    return Table(["Parameter", "Value", "Importance", "Share", "Matters", "At edge"], rows, caption)


def as_json(findings: Findings) -> dict[str, Any]:
    """What a refinement adds to the JSON of a report or, where it is the subject, replaces."""
    if not (note := findings.results.searches.get("refine")):
        return {}
    keys = (
        "rank_by",
        "spent",
        "confirmed",
        "held_out",
        "parameters",
        "exhausted",
        "failures",
        "course",
        "changed",
        "comparisons",
        "ablation",
        "alternatives",
        "command",
        "switches",
    )
    summary = {"refine": {key: note.get(key) for key in keys}}
    if not findings.refinement:
        return summary
    of_grids: dict[str, Any] = {
        key: [] for key in ("winners", "impact", "impact_alone", "parameters")
    }
    return (
        summary
        | of_grids
        | {
            "rank_by": note["rank_by"],
            "score_is": note["score_is"],
            "verdict": paragraphs(note),
            "ranking": note["confirmed"],
            "spent": note["spent"],
        }
    )
