"""Fingerprint only the code that a function can reach, so that its neighbours may be edited.

A top-level statement is left out if all it does is bind names that no kept statement mentions.
Names are matched across files and scopes, which may keep too much but never too little.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tuner.study.code.sources import Sources
from tuner.study.keys import digest

# Code that mentions one of these can reach anything.
_REFLECTION = {"getattr", "globals", "locals", "vars", "dir", "eval", "exec", "getmembers"}
_REFLECTION |= {"__dict__", "attrgetter", "methodcaller"}
# Any other decorator may register what it decorates somewhere.
_PLAIN_DECORATORS = {"compiled", "njit", "jit", "cache", "lru_cache", "dataclass"}


def fingerprints(sources: Sources, function: str | None) -> dict[Path, str]:
    """A digest for each file that matters to `function`, or to a script if that is None."""
    statements = [
        (name, statement)
        for name in sorted(sources)
        for statement in _statements(sources[name].parse(), is_script=function is None)
    ]
    kept = _reached([statement for _, statement in statements], function)
    texts = defaultdict(list)
    for name, statement in statements:
        if statement in kept:
            texts[sources[name].path].append(ast.unparse(statement))
    return {path: digest("\n".join(lines)) for path, lines in texts.items()}


def _reached(statements: list[ast.stmt], function: str | None) -> set[ast.stmt]:
    if function is None:
        return set(statements)
    binding: dict[str | None, list[ast.stmt]] = defaultdict(list)
    for statement in statements:
        binding[_only_binds(statement)].append(statement)
    pending = [*binding.pop(None, []), *binding.pop(function.partition(".")[0], [])]
    kept = set(pending)
    while pending:
        mentioned = set(_mentions(pending.pop()))
        if mentioned & _REFLECTION:
            return set(statements)
        reached = [statement for name in mentioned for statement in binding.pop(name, [])]
        kept.update(reached)
        pending.extend(reached)
    return kept


def _statements(module: ast.Module, is_script: bool) -> Iterator[ast.stmt]:
    """The statements that take effect, with an import of several names as several imports."""
    for node in module.body:
        match node:
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.If(test=test) if (
                not is_script and ast.unparse(test) == "__name__ == '__main__'"
            ):
                yield from node.orelse
            case ast.Import(names=aliases):
                yield from (ast.Import([alias]) for alias in aliases)
            case ast.ImportFrom(module=base, names=aliases, level=level):
                yield from (ast.ImportFrom(base, [alias], level) for alias in aliases)
            case _:
                yield node


def _only_binds(statement: ast.stmt) -> str | None:
    """The name that the statement binds, if it has no other effect."""
    match statement:
        case ast.FunctionDef() | ast.ClassDef(bases=[], keywords=[]):
            plain = all(_PLAIN_DECORATORS & {*_mentions(each)} for each in statement.decorator_list)
            return statement.name if plain and not statement.name.startswith("__") else None
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return (alias.asname or alias.name).partition(".")[0]
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            calls = any(isinstance(node, ast.Call | ast.NamedExpr) for node in ast.walk(statement))
            return None if calls else name
    return None


def _mentions(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                yield name
            case ast.Constant(value=str(text)):  # as in a quoted annotation
                yield text
