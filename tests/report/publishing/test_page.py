"""The HTML report in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from tuner.report.writers import write_report

BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "chrome"))), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    *["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0),
]

pytestmark = pytest.mark.skipif(BROWSER is None, reason="needs Chromium")


def browse(findings, folder, script):
    """Open the report, run the body of a function in it, and give what that returns."""
    page = folder / "report.html"
    write_report(findings, page)
    driver = f"document.title = JSON.stringify((() => {{ {script} }})())"
    with page.open("a", encoding="utf-8") as file:
        file.write(f"<script>addEventListener('load', () => {{ {driver} }})</script>")
    command = [BROWSER, *FLAGS, f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    done = subprocess.run(
        [*command, page.as_uri()], capture_output=True, encoding="utf-8", timeout=120, check=True
    )
    return json.loads(unescape(re.search("<title>(.*?)</title>", done.stdout)[1]))


def test_the_ranking_sorts_and_filters(tuning, tmp_path):
    seen = browse(
        tuning,
        tmp_path,
        """
        const table = [...document.querySelectorAll("figure.table")]
          .find((it) => it.querySelector("th").textContent === "#");
        const places = () => [...table.querySelectorAll("tbody tr")]
          .filter((row) => row.offsetHeight).map((row) => Number(row.cells[0].textContent));
        const click = (text) => {
          [...table.querySelectorAll("button")].find((it) => it.textContent === text).click();
          return places();
        };
        const type = (text) => {
          const input = table.querySelector("input");
          input.value = text;
          input.dispatchEvent(new Event("input"));
          return places();
        };
        return {
          first: places(), all: click("Show more"),
          up: click("ERT"), down: click("ERT"), back: click("ERT"),
          words: type("SIZE=1 true"), bound: type("ert<100"), none: type("(["),
          marked: type("marks:e"),
          broken: [...document.querySelectorAll(".plot svg")].filter((it) => !it.clientHeight),
        };
        """,
    )
    ranking = tuning.ranking
    assert seen["first"] == list(range(1, 16))
    assert seen["all"] == seen["back"] == list(range(1, 33))
    assert seen["up"] == seen["down"][::-1] == ranking.sort_values("ERT")["rank"].tolist()
    assert seen["words"] == ranking.query("size == 1 and greedy")["rank"].tolist()
    assert seen["bound"] == ranking.query("ERT < 100")["rank"].tolist()
    assert seen["marked"] == ranking.query("effective")["rank"].tolist()
    assert seen["none"] == seen["broken"] == []


def test_the_page_stands_alone_and_shows_names_literally(awkward, awkward_names, tmp_path):
    seen = browse(
        awkward,
        tmp_path,
        """
        const all = (selector) => [...document.querySelectorAll(selector)];
        return {
          links: all("*").flatMap((it) => [...it.attributes])
            .filter((it) => /href|src/.test(it.name)).map((it) => it.value),
          injected: all("b, img").length,
          cells: all("td").map((it) => it.textContent),
          drawn: all("svg text").map((it) => it.textContent),
          heading: all("h1")[0].textContent,
          code: all("pre")[0].textContent,
        };
        """,
    )
    assert all(link.startswith(("#", "data:")) for link in seen["links"])
    assert not re.search(r"@import|url\((?!#)", (tmp_path / "report.html").read_text("utf-8"))
    assert seen["injected"] == 0
    assert set(awkward_names) <= set(seen["cells"]) & set(seen["drawn"])
    assert seen["heading"] == awkward.results.title
    assert seen["code"] == awkward.results.provenance["spec"]
