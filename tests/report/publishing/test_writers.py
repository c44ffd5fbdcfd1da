import json
import re
import shutil
import subprocess
from html import unescape

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tuner.core.errors import TunerError
from tuner.report import frames
from tuner.report.document import Bar, Document, Number, Paragraph, Section, Sparkline, Table
from tuner.report.summary import as_json
from tuner.report.writers import write_figures, write_report
from tuner.report.writers.latex import as_latex
from tuner.report.writers.markdown import as_markdown

needs_latex = pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="needs pdflatex and pdftotext",
)


def compiled_text(path):
    """What a reader sees in the PDF."""
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Overfull \\vbox" not in done.stdout
    return subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"], encoding="utf-8")


def contents(markdown, tag):
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)
    found = re.findall(rf"<{tag}(?: [^>]*)?>(.*?)</{tag}>", html, re.DOTALL)
    assert not any("<" in text for text in found)
    return [unescape(text) for text in found]


@settings(derandomize=True, max_examples=300)
@given(st.text("ab1 \\`*_[]()<>|$~#&;!-+.=:", min_size=1).map(str.split).filter(bool).map(" ".join))
def test_any_text_stays_text_in_markdown(text):
    document = Document("t", [Section("s", [Paragraph(text), Table(["c"], [[text]])])])
    assert contents(as_markdown(document), "p") == contents(as_markdown(document), "td") == [text]


def test_markdown_keeps_code_and_says_what_it_leaves_out(awkward, tmp_path):
    write_report(awkward, tmp_path / "report.md")
    text = (tmp_path / "report.md").read_text(encoding="utf-8")
    assert contents(text, "code") == [awkward.results.provenance["spec"] + "\n"]
    assert "The first 15 of 28 rows." in text
    assert "![" not in text


@needs_latex
def test_latex_prints_names_and_includes_figures(awkward, awkward_names, tmp_path):
    files = write_figures(awkward, tmp_path / "my figures_1")
    assert {file.read_bytes()[:4] for file in files} == {b"%PDF", b"\x89PNG"}
    assert not any(b"/Type3" in file.read_bytes() for file in files)
    write_report(awkward, tmp_path / "report.tex", figures=tmp_path / "my figures_1")
    text = compiled_text(tmp_path / "report.tex")
    for expected in (*awkward_names, "Müller", "≥", "[U+4E2D]", r"\end{verbatim}", "Figure 3"):
        assert expected in text


@needs_latex
def test_latex_sets_every_kind_of_entry_and_long_tables(tmp_path):
    line = Sparkline([0, float("nan"), 1], 0, 1)
    rows = [[f"*row--{n}", Number("-1.5", -1.5), Bar(0.5), line] for n in range(100)]
    table = Table(["λ", "", "", "word " * 30], rows)
    path = tmp_path / "report.tex"
    path.write_text(as_latex(Document("t", [Section("s", [table])])), encoding="utf-8")
    assert re.findall(r"\*row--(\d+)", compiled_text(path)) == [str(n) for n in range(100)]


def test_tables_and_json_hold_the_ranking(awkward, awkward_names, tmp_path):
    for name in ("r.csv", "r.XLSX", "r.json"):
        write_report(awkward, tmp_path / "new" / name)
    scores = pd.read_csv(tmp_path / "new/r.csv")["score"]
    assert scores.tolist() == pytest.approx(frames.ranking(awkward)["score"].tolist())
    cells = [row[1] for row in openpyxl.load_workbook(tmp_path / "new/r.XLSX").active.rows][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(it, "s") for it in awkward_names]
    written = json.loads((tmp_path / "new/r.json").read_text(encoding="utf-8"))
    assert written["ranking"] == as_json(awkward)["ranking"]


def test_bad_destinations_get_a_message(awkward, tmp_path):
    with pytest.raises(TunerError, match=r"report\.docx.*\.html"):
        write_report(awkward, tmp_path / "report.docx")
    (tmp_path / "taken").write_text("")
    with pytest.raises(TunerError, match=r"Cannot write .*taken"):
        write_figures(awkward, tmp_path / "taken")
