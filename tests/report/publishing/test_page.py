"""The HTML report in real browsers. Each opens the page once, and probe.js uses it."""

import base64
import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tuner.report import frames
from tuner.report.abbreviations import spelled_out
from tuner.report.build import build_document
from tuner.report.document import Document, Number, Paragraph, Section, Table
from tuner.report.writers.glossary import terms_of
from tuner.report.writers.html import as_html
from tuner.report.writers.layout import plots_in

PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "chrome"),
    "firefox": ("firefox-esr", "firefox"),
}
CHROMIUM_FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0),
]
FIREFOX_SETTINGS = {
    "devtools.console.stdout.content": True,
    "network.dns.disabled": True,
    "print.always_print_silent": True,
    "print_printer": "Mozilla Save to PDF",
    "print.printer_Mozilla_Save_to_PDF.print_to_file": True,
}
PATIENCE = 180  # seconds, for a loaded machine
WIDE = [[f"{row + 1}.{column:02}987" for column in range(30)] for row in range(70)]

# What is typed into the search box, and the same question put to pandas.
QUERIES = {
    "go marks=C": "heuristic == 'go' and contender",
    "marks:e": "effective",
    "T0 = 0.1": "T0 == 0.1",
    "t0=0,1": "T0 == 0.1",
    "T0=1e-5": "T0 == 1e-5",
    "T0>0.1": "T0 > 0.1",
    "T0 != 1, ERT<=1,000": "T0 != 1 and T0 > 0 and ERT <= 1000",
    "F < 6": "score < 6",
    "F=0.5": "weight == 0.5",
    "F>0.6": "weight > 0.6",
    "go": "heuristic == 'go'",
    "GDC=True n=5": "gdc == True and N == 5",
    "The best is fsa (T0=0.1 F=0.9), with F 5.71 ± 0.13.": "T0 == 0.1 and weight == 0.9",
    "([": "rank < 0",
}


@pytest.fixture(scope="module")
def findings(make):
    rng = np.random.default_rng(0)
    keys = [("fsa", ("T0", t), ("F", f)) for t in (0.1, 1e-3, 1, 1e-5, 10) for f in (0.5, 0.9)]
    keys += [
        (h, ("N", n), ("gdc", g)) for h in ("go", "ego") for n in (5, 50) for g in (False, True)
    ]
    typical = rng.permutation(np.geomspace(100, 3000, len(keys)))
    typical[[0, 10]] = 90
    costs = {key: rng.lognormal(np.log(it), 0.4, 20) for key, it in zip(keys, typical, strict=True)}
    return make.findings({key: make.hits(it.astype(int).tolist()) for key, it in costs.items()})


@pytest.fixture(scope="module")
def page(findings, awkward, awkward_names):
    """The first sections of a report, and others that try the page hard."""
    verdict, *sections = build_document(findings).sections
    rows = [[f"row{n}", *(Number(it, float(it)) for it in row)] for n, row in enumerate(WIDE)]
    values = ["0.1", "0.001", "word", "1", "1e-05", "p=0.1", "p=0.02", "-2"]
    blocks = [
        *(plot for plot in plots_in(build_document(awkward, plots=True)) if plot.name == "ranking"),
        Table(["Value"], [[it] for it in values]),
        Table(["Name", "Sum"], [[it, Number("1 ± 2", 1, bold=True)] for it in awkward_names]),
        Table(["Wide", *(f"head{column}" for column in range(30))], rows, top=10),
    ]
    kept = [it for it in sections if it.title in ("Heuristics", "Ranking")]
    document = Document(awkward.results.title, [verdict, *kept, Section("More", blocks)])
    return as_html(document, terms_of(findings))


@contextmanager
def running(*command):
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    with subprocess.Popen(command, start_new_session=True, **output) as process:
        timer = threading.Timer(PATIENCE, os.killpg, (process.pid, signal.SIGKILL))
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture(scope="module", params=PROGRAMS)
def seen(request, page, tmp_path_factory):
    """What the probe saw, and under "pdf" the printed page."""
    program = next(filter(None, map(shutil.which, PROGRAMS[request.param])), None)
    if not program or os.name != "posix":
        pytest.skip(f"needs {request.param}")
    folder = tmp_path_factory.mktemp(request.param)
    path, pdf = folder / "report.html", folder / "report.pdf"
    probe = Path(__file__).with_name("probe.js").read_text("utf-8")
    given = json.dumps([list(QUERIES), page]).replace("<", "\\u003c")
    script = f"<script>const [QUERIES, SOURCE] = {given};\n{probe}</script>"
    path.write_text(page + script, "utf-8")
    if request.param == "firefox":
        target = {"print.printer_Mozilla_Save_to_PDF.print_to_filename": str(pdf)}
        settings = (json.dumps(it)[1:-1] for it in (FIREFOX_SETTINGS | target).items())
        (folder / "user.js").write_text("".join(f"user_pref({it});\n" for it in settings))
        flags = ["--headless", "--offline", "--no-remote", "--profile", folder]
    else:
        path.with_stem("plain").write_text(page, "utf-8")
        printing = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}/print", f"--print-to-pdf={pdf}"]
        with running(program, *printing, path.with_stem("plain").as_uri()) as process:
            process.communicate()
        flags = [*CHROMIUM_FLAGS, f"--user-data-dir={folder}", "--enable-logging=stderr"]
    with running(program, *flags, path.as_uri()) as process:
        parts = []
        for line in process.stdout:
            if "SEEN-ALL" in line:
                break
            parts += re.findall(r"SEEN:([\w+/=]+)", line)
        found = json.loads(base64.b64decode("".join(parts)))
        assert "error" not in found, found["error"]
        while not (pdf.exists() and b"%%EOF" in pdf.read_bytes()):
            assert process.poll() is None, "the browser ended without printing"
            time.sleep(0.05)
    return found | {"pdf": pdf}


@pytest.fixture(scope="module")
def ranking(findings):
    table = frames.ranking(findings)[
        ["rank", "heuristic", "score", "ERT", "contender", "effective"]
    ]
    params = [findings.results.configurations[it].params for it in findings.ranked.order]
    names = {"T0": "T0", "weight": "F", "N": "N", "gdc": "gdc"}
    return table.assign(**{k: [it.get(v, np.nan) for it in params] for k, v in names.items()})


def places(ranking, question):
    return ranking.query(question)["rank"].tolist()


def test_searches_find_the_right_rows(seen, ranking):
    assert seen["found"] == {typed: places(ranking, it) for typed, it in QUERIES.items()}
    assert [typed for typed, rows in seen["found"].items() if not rows] == ["(["]
    assert "F is the measure" in seen["remark"]


def test_controls_need_no_syntax(seen, ranking):
    assert seen["choices"] == ["any", "1e-05", "0.001", "0.1", "1", "10"]
    assert seen["chosen"] == places(ranking, "T0 == 0.001")
    assert seen["contenders"] == places(ranking, "contender")
    assert seen["bounded"] == places(ranking, "200 <= ERT <= 900")
    assert seen["cleared"] == seen["first"] == list(range(1, 16))
    assert seen["all"] == list(range(1, 19))


def test_numbers_sort_as_numbers_and_a_total_stays_last(seen, ranking):
    assert seen["up"] == ranking.sort_values("T0", kind="stable")["rank"].tolist()
    assert (
        seen["down"] == ranking.sort_values("T0", ascending=False, kind="stable")["rank"].tolist()
    )
    assert seen["back"] == seen["all"]
    assert seen["values"] == ["-2", "1e-05", "0.001", "0.1", "1", "p=0.02", "p=0.1", "word"]
    assert seen["last"] == ["Total", "Total"]


def test_tables_are_copied_whole(seen, ranking, awkward_names):
    rows = list(csv.DictReader(io.StringIO(seen["csv"])))
    assert [float(row["F"]) for row in rows] == pytest.approx(ranking["score"].tolist(), rel=1e-12)
    weights = [float(row["F (parameter)"] or "nan") for row in rows]
    assert weights == pytest.approx(ranking["weight"].tolist(), nan_ok=True)
    assert len(re.findall(r"(?m)^\d+ & .* \\\\$", seen["latex"])) == len(ranking)
    names = [row[0] for row in csv.reader(io.StringIO(seen["files"]["table-5.csv"]))][1:]
    assert names == [f"'{it}" if it.startswith("=") else it for it in awkward_names]
    assert "1 ± 2" in seen["files"]["table-5.csv"]
    assert r"\textbf{\boldmath 1 $\pm$ 2}" in seen["files"]["table-5.tex"]  # without a clipboard


def test_a_figure_is_saved(seen, awkward_names):
    texts = ElementTree.fromstring(seen["files"]["ranking.svg"]).iterfind(".//{*}text")
    assert set(awkward_names) <= {it.text for it in texts}
    picture = Image.open(io.BytesIO(base64.b64decode(seen["files"]["ranking.png"])))
    assert picture.width == 7 * 300
    colours = {colour for _, colour in picture.convert("RGB").getcolors(10**6)}
    assert {(255, 255, 255), (0x00, 0x72, 0xB2)} <= colours


def test_a_phone_shows_whole_figures_and_the_contents(seen):
    assert seen["phone"] == {"page": 0, "figure": 0, "contents": 4, "enlarges": True}


def test_the_page_has_a_dark_scheme_and_names_its_figures(seen):
    assert seen["paper"] == ["rgb(255, 255, 255)", "rgb(20, 24, 29)"]
    assert seen["figureName"].startswith("Figure 1. The configurations")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_print_has_every_number_under_its_heading(seen):
    text = subprocess.check_output(["pdftotext", "-layout", seen["pdf"], "-"], encoding="utf-8")
    pages = [set(page.split()) for page in text.split("\f")]
    for column, numbers in enumerate(zip(*WIDE, strict=True)):
        holding = [page for page in pages if page & set(numbers)]
        assert set(numbers) <= set.union(*holding)
        assert len(holding) > 1 and all({f"head{column}", "Wide"} <= page for page in holding)
    assert "Copy" not in text


def test_the_page_stands_alone_and_shows_names_literally(seen, page, awkward, awkward_names):
    assert all(link.startswith(("#", "data:")) for link in seen["links"])
    assert not re.search(r"@import|url\((?!#)", page)
    assert seen["injected"] == 0
    assert set(awkward_names) <= set(seen["cells"])
    assert seen["heading"] == awkward.results.title


def test_a_term_is_explained_once_where_it_first_appears(findings, awkward):
    blocks = [Paragraph("T0=1 F=2"), Paragraph("ERT and F"), Table(["s.e.", "ERT"], [["a", "b"]])]
    document = Document("t", [Section("s", blocks)])
    pattern = r"<p>|<table|(?<=<dt>)[^<]+"
    order = re.findall(pattern, as_html(document, terms_of(findings)))
    assert order == ["<p>", "<p>", "F", "ERT", "<table", "s.e."]
    assert "<dt>F<" not in as_html(document, terms_of(awkward))  # no measure there


def test_a_term_that_a_caption_explains_is_not_explained_again(findings):
    document = Document("t", spelled_out([Section("s", [Table(["ERT"], [["a"]])])]))
    page = as_html(document, terms_of(findings))
    assert "ERT: expected running time" in page
    assert "<dt>ERT" not in page
