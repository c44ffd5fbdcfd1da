"""Table entries as plain text, with bars and curves drawn in characters."""

import math

import numpy as np

from tuner.report.document import Bar, Entry, Number, Sparkline

BAR_WIDTH = 10
_EIGHTHS = " ▏▎▍▌▋▊▉"
_HEIGHTS = "▁▂▃▄▅▆▇█"
_ASCII_HEIGHTS = "_.-:=+*#"


def entry_text(entry: Entry, ascii_only: bool = False) -> str:
    match entry:
        case Number():
            return entry.text
        case Bar():
            return _bar(entry.share, ascii_only)
        case Sparkline():
            return _sparkline(entry, _ASCII_HEIGHTS if ascii_only else _HEIGHTS)
    return entry


def _bar(share: float, ascii_only: bool) -> str:
    if ascii_only:
        return "#" * round(share * BAR_WIDTH)
    full, eighths = divmod(round(share * BAR_WIDTH * 8), 8)
    return ("█" * full + _EIGHTHS[eighths]).rstrip()


def _sparkline(line: Sparkline, heights: str) -> str:
    span = line.high - line.low or math.inf
    levels = np.clip((np.array(line.values) - line.low) / span * len(heights), 0, len(heights) - 1)
    return "".join(" " if math.isnan(level) else heights[int(level)] for level in levels)
