"""Plain text as LaTeX that prints it literally, in commands that need no package."""

import re
import unicodedata

# Omicron and the other capitals look like Latin letters, and have no command.
GREEK = {
    letter: name.title() if letter.isupper() else name
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in [unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")]
}
MATHS = GREEK | {
    "≤": "leq",
    "≥": "geq",
    "≠": "neq",
    "≈": "approx",
    "±": "pm",
    "\N{MULTIPLICATION SIGN}": "times",
    "∞": "infty",
    "√": "surd",
    "↑": "uparrow",
    "↓": "downarrow",
    "→": "rightarrow",
    "←": "leftarrow",
    "▲": "bigtriangleup",
    "△": "bigtriangleup",
    "▼": "bigtriangledown",
    "▽": "bigtriangledown",
    "●": "bullet",
    "○": "circ",
    "◆": "diamond",
    "★": "star",
    "✓": "surd",
}
COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    '"': "textquotedbl",
    "'": "textquotesingle",
    "`": "textasciigrave",
    "…": "dots",
}
REPLACEMENTS = str.maketrans(
    {character: f"$\\{name}$" for character, name in MATHS.items()}
    | {character: f"\\{name}{{}}" for character, name in COMMANDS.items()}
    | {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # else read as options of \\
    | {"\N{MINUS SIGN}": "$-$"}
    | dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " ")
)
LIGATURE = re.compile(r"([-,])(?=\1)")


def escape(text: str) -> str:
    return LIGATURE.sub(r"\1{}", unicodedata.normalize("NFC", text).translate(REPLACEMENTS))


def stand_ins(latex: str) -> list[str]:
    """Preamble lines that let pdflatex print a code for each character that its fonts lack."""
    return [
        f"\\ifcsname u8:\\detokenize{{{character}}}\\endcsname\\else"
        f"\\DeclareUnicodeCharacter{{{ord(character):04X}}}{{{{[U+{ord(character):04X}]}}}}\\fi"
        for character in sorted(set(latex))
        if not character.isascii()
    ]
