"""What the report says of a refinement's result, from results that are written out by hand."""

from dataclasses import replace

import pytest
from matplotlib.figure import Figure

from tuner.report.build import build_document
from tuner.report.document import Code, Table
from tuner.report.findings import Findings
from tuner.report.sections.refine import verdict
from tuner.report.writers import write_report
from tuner.report.writers.layout import plots_in
from tuner.search.result import Refinement

DEFAULTS = dict.fromkeys("abcdefg", 1)
TUNED = DEFAULTS | {"b": 5, "f": 0.25}


def entry(role, score, params=DEFAULTS, **more):
    interval = {"score": score, "se": 1, "low": score - 2, "high": score + 2}
    marks = dict.fromkeys(["reliable", "effective", "contender"], True) | {"reliability": 1}
    facts = {"runs": 30, "problems": 3, "measure": "seconds", "score_is": "mean", "seconds": 2}
    return {"role": role, "heuristic": "h", "params": params, **interval, **marks, **facts, **more}


def comparison(rival="defaults", on="training", **more):
    pairs = [("p", 10, 80, "win"), ("q", 30, 20, "loss"), ("r", 80, 50, "loss")]
    return {
        **{"rival": rival, "on": on, "problems": 3, "verdict": "better"},
        **{"gain": 10, "low": 5, "high": 15, "percent": 20, "percent_low": 10, "percent_high": 30},
        "by_problem": [
            dict(zip(("problem", "tuned", "rival", "result"), it, strict=True)) for it in pairs
        ],
        **more,
    }


BEST = entry("recommended", 40, TUNED, seconds=5, failures=1)
RIVAL = entry("defaults", 50, failures=4, standing="worse")
NOTE = {
    **{"signature": "", "title": "t", "settings": {}, "rank_by": "seconds", "score_is": "mean"},
    **{"problems": [200, 0], "problems_tried": 32, "defaults": {"h": DEFAULTS}},
    "confirmed": [BEST, RIVAL],
    "comparisons": [comparison()],
    "ablation_start": 50,
    "ablation": [
        {"parameter": "f", "from": 1, "to": 0.25, "score": 42, "share": 0.8},
        {"parameter": "b", "from": 1, "to": 5, "score": 40, "share": 0.2},
    ],
    "course": [
        {"heuristic": "h", "params": params, "runs": runs, "evaluations": 0, "score": score}
        for runs, score, params in [(8, None, DEFAULTS), (16, 47, DEFAULTS), (99, 38, TUNED)]
    ],
}
HELD_OUT = {"problems": [200, 9], "held_out": [BEST, RIVAL | {"standing": "close"}]}
RANKED = {
    "confirmed": [
        it | {"score_is": "rank", "score": rank} for it, rank in [(BEST, 4 / 3), (RIVAL, 5 / 3)]
    ]
}


def said(**changes):
    return " ".join(verdict.paragraphs(Refinement.model_validate(NOTE | changes)))


def there(**more):
    held_out = comparison(on="held_out", verdict="unclear", **more)
    return HELD_OUT | {"comparisons": [comparison(), held_out]}


@pytest.fixture
def findings_of(make):
    def build(**changes):
        results = make.findings({"h": make.values([1, 2])}).results
        note = Refinement.model_validate(NOTE | changes).model_dump(mode="json")
        return Findings(
            replace(results, searches={"refine": note}, provenance={"search": "refine"})
        )

    return build


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "h (b=5 f=0.25, the rest at their defaults)"),
        ({}, "better than the defaults (50.0): a gain of 20.0% (95% interval 10.0% to 30.0%)"),
        ({}, "wins on 1 problem and loses on 2"),
        ({}, "takes 5.0 s, against 2.0 s for the defaults (it is 2.5 times slower)"),
        ({}, "Of its 30 fresh runs, 1 failed, against 4 for the defaults"),
        ({}, "that of f gives about 80% of the gain"),
        ({}, "ran on 32 of the 200 training problems"),
        (
            {"comparisons": [comparison(gain=-10, percent=-20, percent_low=-30, percent_high=10)]},
            "a loss of 20% (95% interval -10% to 30%)",
        ),
        (
            {
                "confirmed": [BEST, RIVAL | {"role": "grid's best"}],
                "same_as": {"defaults": "grid's best"},
            },
            "The defaults are the grid's best. It is significantly better than the defaults",
        ),
        (
            {
                "confirmed": [entry("recommended", 50), entry("search's best", 55, TUNED)],
                "same_as": {"defaults": "recommended"},
            },
            "same as the defaults, and was kept because the search's best, h (b=5",
        ),
        ({"comparisons": [comparison(despite="ranks")]}, "disagree: the score favours it,"),
        ({"comparisons": [comparison(despite="failures")]}, "it fails clearly less often"),
        (
            {"rank_by": "F", **HELD_OUT, "held_out": [BEST | {"measure": "PAR"}]},
            "PAR, the penalised average runtime, stands in for F",
        ),
        (
            {"confirmed": [BEST], "comparisons": [], "without_default": ["a", "c"]},
            "no `default` for a and c, so the result could not be compared",
        ),
        (RANKED, "gave mean seconds 40, and mean rank 1.33 among 2 settings."),
        (RANKED, "better than the defaults (50, rank 1.67): a gain of 20.0% (95% interval"),
        (
            RANKED | {"comparisons": [comparison(percent=None)]},
            "(50, rank 1.67): it wins on 1 problem",
        ),
        (
            {
                "confirmed": [BEST | {"params": dict.fromkeys("klmnopqrst", 1)}],
                "parameters": [
                    {"parameter": "t", "value": 1, "share": 1, "matters": True, "edge": None}
                ],
            },
            "h (t=1 k=1 l=1 m=1 n=1 o=1 p=1 q=1 and 2 more)",
        ),
        (
            {"comparisons": [comparison(percent_low=19.99999, percent_high=20.00001)]},
            "a gain of 20.00% (95% interval 20.00% to 20.00%)",
        ),
        ({"confirmed": [BEST | {"se": 40}, RIVAL]}, "seconds 40.0 (95% interval 38.0 to 42.0)"),
        ({"confirmed": [BEST | {"low": 0, "high": 400}, RIVAL]}, "seconds 40.0 (95% interval 0.0"),
        (there(percent_high=15), "It may be over-tuned"),
        ({"confirmed": []}, "incumbent, which is unconfirmed, is h (b=5 f=0.25,"),
    ],
)
def test_the_verdict_says(changes, sentence):
    assert sentence in said(**changes)


def test_the_verdict_claims_no_more_than_is_shown():
    assert "over-tuned" not in said(**there(percent_low=-5))
    assert "over-tuned" not in said(**there(percent=21, percent_low=-9, percent_high=51))
    assert "of the gain" not in said(comparisons=[comparison(verdict="unclear")])
    first, second = NOTE["ablation"]
    assert "of the gain" not in said(ablation=[first | {"share": 1.9}, second | {"share": -0.9}])


@pytest.mark.parametrize(("sign", "order"), [(1, ["r", "q"]), (-1, ["q", "r"])])
def test_the_worst_loss_comes_first(findings_of, sign, order):
    sections = build_document(findings_of(sign=sign)).sections
    tables = [it for section in sections for it in section.blocks if isinstance(it, Table)]
    (losses,) = (it for it in tables if it.columns[0] == "Problem")
    assert [row[0] for row in losses.rows] == order


def test_the_ablation_shows_its_errors_and_no_share_that_was_not_measured(findings_of):
    steps = [
        {"parameter": "f", "from": 1, "to": 2, "score": 42, "se": 1.5, "share": 0.8},
        {"parameter": "a", "from": 1, "to": 2, "share": 0.1},
        {"parameter": "b", "from": 1, "to": 5, "score": 40, "se": 2, "share": 0.1},
    ]
    sections = build_document(findings_of(ablation=steps), plots=True).sections
    ((table, plot),) = (it.blocks for it in sections if it.title == "Which changes give it")
    assert [[getattr(it, "text", it) for it in row[3:6]] for row in table.rows[1:]] == [
        ["42.0", "1.5", "80"],
        ["-", "-", "with next"],
        ["40.0", "2.0", "20"],
    ]
    plot.draw(figure := Figure())
    whiskers = figure.axes[0].collections[-1].get_segments()
    assert [it[:, 0].tolist() for it in whiskers] == [[40.5, 43.5], [38, 42]]
    assert figure.axes[0].get_yticklabels()[2].get_text() == "a=2 and b=5"


def test_the_figures_show_the_result(findings_of):
    axes = {}
    for plot in plots_in(build_document(findings_of(), plots=True)):
        plot.draw(figure := Figure())
        axes[plot.name] = figure.axes
    assert [(it.get_x(), it.get_width()) for it in axes["ablation"][0].patches] == [
        (50, -8),
        (42, -2),
    ]
    wins, losses, _ = (it.get_xydata().tolist() for it in axes["tuned_against_rival"][0].lines)
    assert (wins, losses) == ([[80, 10]], [[20, 30], [50, 80]])
    assert [it.get_ydata().tolist() for it in axes["cactus"][0].lines] == [
        [10, 30, 80],
        [20, 50, 80],
    ]
    search, fresh = axes["refinement"]
    assert search.lines[0].get_xydata()[1:].tolist() == [[16, 47], [99, 38]]
    assert fresh.collections[0].get_segments()[0].tolist() == [[0, 38], [0, 42]]


def test_the_short_form_stays_short_and_switches_stay_on_one_line(findings_of):
    many = {f"p{number}": number for number in range(200)}
    switches = " ".join(f"--{name} {value}" for name, value in many.items())
    confirmed = [BEST | {"params": many}, RIVAL]
    (opening,) = build_document(findings_of(confirmed=confirmed), short=True).sections
    assert sum(len(it.text) for it in opening.blocks) < 12 * 80
    short = build_document(findings_of(confirmed=confirmed, switches=switches), short=True)
    assert short.sections[1].blocks == [Code(switches)]


def test_a_shared_file_has_no_key_in_what_it_offers_to_run(findings_of, tmp_path):
    from tuner.report.writers.sharing import shareable

    spec = '[heuristics.h]\ncommand = ["./s", "sesame", "--pin", "x7", "open-says{b}"]\nb = [1, 5]'
    command = ["/home/jo/s", "sesame", "--pin", "x7", "open-says5"]
    findings = findings_of(spec=spec, command=command, switches="open-says5")
    for name in ("a.md", "a.json"):
        write_report(Findings(shareable(findings.results)), tmp_path / name)
        text = (tmp_path / name).read_text()
        assert "--pin" in text
        assert not any(secret in text for secret in ("sesame", "x7", "open-says", "/home"))
    assert "--verbatim" in (tmp_path / "a.md").read_text()


@pytest.mark.parametrize("found", ["better", "unclear"])
def test_a_gain_is_not_followed_by_no_parameter_mattering(found):
    idle = [{"parameter": "a", "value": 1, "share": 0, "matters": False, "edge": None}]
    text = said(parameters=idle, comparisons=[comparison(verdict=found)])
    assert ("No parameter clearly matters." in text) == (found == "unclear")


def test_a_rivals_lead_is_limited_by_the_rivals_runs():
    rival = entry("defaults", 30, runs=20, standing="better")
    text = said(confirmed=[BEST, rival], comparisons=[])
    assert "The lead of the defaults holds, as far as its 20 runs show" in text
    assert "It leads" not in text
