"""The names that a shell script may take from its environment."""

import re

_NAME = re.compile(r"\b\w+\b(?!=(?!=))")  # that is not being assigned to
_STATEMENT_END = re.compile(r"(;;)|[;\n]")
_KEYWORD = re.compile(r"\s*(?:(then|do|else)\s+)?")
_OPENS = re.compile(r"(^|[&|]\s*)(if|case|for|while|until|select)\s|(^|[\s)])[{(](\s|$)")
_CLOSES = re.compile(r"(^|\s)(fi|esac|done|\})(\s|$)|^\)")
_OTHER_BRANCH = re.compile(r"\s*(else|elif)\b")
_SUBSTITUTION = r"\$\((?:[^()]|\((?:[^()]|\([^()]*\))*+\))*+\)"  # nested up to three deep
_VALUE = rf"""(?:"[^"]*"|'[^']*'|{_SUBSTITUTION}|[^\s"'&|])*+"""
_ASSIGNMENT = re.compile(rf"(\w+)={_VALUE}\s*")
# With a command after it, an assignment holds for that command alone.
_ASSIGNMENTS = re.compile(
    rf"(?:(?:export|local|readonly|declare)(?: -\w+)* +)?((?:{_ASSIGNMENT.pattern})++)(?:#.*)?"
)
_FILLS = re.compile(r"for (\w+) in\b|(?:while )?(?:IFS=\S* )?read (?:-r )?(\w[\w ]*)")


def inherited(script: str) -> set[str]:
    """Its names, but for those that it has surely assigned wherever it uses them.

    An assignment in a branch, loop or function holds only to the end of that.
    """
    names, blocks = set[str](), [set[str]()]
    for part in filter(None, _STATEMENT_END.split(script)):
        if part == ";;" or _OTHER_BRANCH.match(part):
            blocks[-1].clear()
        statement = _KEYWORD.sub("", part, count=1).strip()
        assigned: list[str] = []
        if match := _ASSIGNMENTS.fullmatch(statement):
            assigned = _ASSIGNMENT.findall(match[1])
        elif match := _FILLS.match(statement):
            assigned = (match[1] or match[2]).split()
        used = statement[match.end() :] if match and match.re is _FILLS else statement
        names |= {*_NAME.findall(used)}.difference(*blocks)
        if _OPENS.search(statement):
            blocks.append(set())
        blocks[-1].update(assigned)
        if _CLOSES.search(statement):
            blocks = blocks[:-1] or [set()]
    return names
