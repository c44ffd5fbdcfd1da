"""Makes the README's two pictures from real runs: python docs/images/make.py (needs Chromium)."""

import io
import os
import subprocess
import tempfile
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.terminal_theme import MONOKAI

import tuner

HERE = Path(__file__).resolve().parent
STUDIES = HERE.parents[1] / "studies"
CHROMIUM = [
    *("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0),
    "--hide-scrollbars",
]


def screenshot(page, width, height):
    picture, profile = page.with_suffix(".png"), page.with_suffix(".profile")
    options = [f"--user-data-dir={profile}", f"--window-size={width},{height}"]
    command = [*CHROMIUM, *options, f"--screenshot={picture}", page.as_uri()]
    subprocess.run(command, check=True, capture_output=True)
    return Image.open(picture).convert("RGB")


def save_terminal(report, folder):
    console = Console(file=io.StringIO(), record=True, width=80)
    console.print("$ tuner refine studies/annealing.toml -j 1\n", highlight=False)
    report.show(short=True, console=console)
    style = "font: 17px/1.35 'DejaVu Sans Mono', monospace; margin: 22px; color: #e6e6e6"
    layout = (
        f'<meta charset="utf-8"><body style="background: #1c2128"><pre style="{style}">{{code}}'
    )
    lines = console.export_text(clear=False).count("\n")
    page = folder / "terminal.html"
    html = console.export_html(theme=MONOKAI, code_format=layout, inline_styles=True)
    page.write_text(html, encoding="utf-8")
    picture = screenshot(page, 880, 1300).crop((0, 0, 876, 44 + 23 * lines))
    picture.quantize(64).save(HERE / "terminal.png", optimize=True)


def save_page(report, folder):
    """The top of the page, with its first figures beside it."""
    page = folder / "report.html"
    report.write(page)
    whole, width, height = screenshot(page, 900, 3300), 900, 1055
    picture = Image.new("RGB", (2 * width, height), "white")
    for column, top in enumerate((0, 1857)):
        picture.paste(whole.crop((0, top, width, top + height)), (column * width, 0))
    picture.quantize(128).save(HERE / "report.png", optimize=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tuned = tuner.refine(STUDIES / "annealing.toml", store=folder / "a.db", jobs=1, quiet=True)
        save_terminal(tuned, folder)
        save_page(tuner.grid(STUDIES / "grid_tsp.toml", store=folder / "b.db", quiet=True), folder)
