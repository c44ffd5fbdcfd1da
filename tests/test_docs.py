"""The manual's examples run, and its links lead somewhere.

A fenced block that starts with `# name.ext` is a file. Other `sh` and `python` blocks are run, in
the order of their page, in an empty folder.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tuner import cli

ROOT = Path(__file__).parent.parent
PAGES = sorted((ROOT / "docs").glob("*.md"))
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
FILE_NAME = re.compile(r"# ([\w/]+\.\w+)\n")
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def has_examples(page):
    return any(
        language in ("sh", "python") for language, _ in BLOCK.findall(page.read_text("utf-8"))
    )


@pytest.mark.parametrize("page", [*filter(has_examples, PAGES)], ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for language, text in BLOCK.findall(page.read_text("utf-8")):
        if name := FILE_NAME.match(text):
            Path(name[1]).write_text(text, "utf-8")
        elif language == "python":
            subprocess.run([sys.executable, "-c", text], check=True)
        elif language == "sh":
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "tuner":
                    assert cli.run(arguments) == 0, line
                else:
                    subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text("utf-8"))):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in anchors, f"{path}#{anchor}"
