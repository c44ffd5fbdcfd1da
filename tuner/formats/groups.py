"""Several columns for one algorithm: `Run 1, Run 2`, or `GA mean, GA std, SA mean, SA std`."""

import re
from collections import Counter

from tuner.core.errors import did_you_mean
from tuner.core.headers import JOINER
from tuner.core.tables import key_of
from tuner.formats.options import TableOptions
from tuner.formats.roles import Roles
from tuner.formats.vocabulary import QUANTITIES, SPREADS, STATISTICS

_RUN = re.compile(r"(?:run|rep|repetition|replicate|trial|seed|fold)\d+")
_WORD = re.compile(r"(?i:run|rep|trial|seed|fold)[ _]?\d+|[^\W_]+")
_GAPS = " _.-:/"


def settle_runs(roles: Roles, options: TableOptions) -> None:
    """A column a run. Their mean and the like add nothing."""
    if options.algorithms:
        return
    columns = roles.values or roles.open_columns()
    runs = [column for column in columns if _RUN.fullmatch(key_of(roles.table.header[column]))]
    if len(runs) > 1 and (not roles.values or runs == roles.values):
        roles.values, roles.values_are_runs = runs, True
        roles.ignored += roles.named(STATISTICS)


def settle_groups(roles: Roles, options: TableOptions) -> bool:
    """Keep one quantity of each algorithm in a wide table. False if it has no such groups."""
    parts = _parts(roles, options.metric or "")
    kinds = {column: _kind(quantity) for column, (_, quantity) in parts.items()}
    spreads = {column for column, (_, quantity) in parts.items() if _is_spread(quantity)}
    sizes = Counter(algorithm for algorithm, _ in parts.values())
    if sum(size > 1 for size in sizes.values()) < (1 if spreads else 2):
        return False
    choices = {kinds[column]: parts[column][1] for column in parts if column not in spreads}
    choices |= {"runs": "runs"} if "runs" in choices else {}
    if options.metric:
        wanted = key_of(options.metric)
        if wanted not in kinds.values():
            advice = did_you_mean(options.metric, filter(None, choices.values()))
            raise roles.ask(f"there is no metric '{options.metric}'. {advice}")
    elif len(choices) == 1:
        (wanted,) = choices
    else:
        raise roles.ask(
            f"{roles.names(sorted(parts))} seem to give several metrics of each algorithm: "
            f"{', '.join(filter(None, choices.values()))}. Choose one with --metric, or name the "
            "columns to compare with --algorithms."
        )
    roles.algorithm_names = {c: name for c, (name, _) in parts.items() if kinds[c] == wanted}
    roles.ignored += [column for column in sorted(parts) if kinds[column] != wanted]
    return True


def _parts(roles: Roles, metric: str) -> dict[int, tuple[str, str]]:
    """The algorithm and the quantity of columns. `GA` beside `GA std` has a nameless one."""
    header = roles.table.header
    numeric = [c for c in roles.open_columns() if roles.is_numeric(c, if_empty=True)]
    if joined := {c: header[c].split(JOINER, 1) for c in numeric if JOINER in header[c]}:
        uppers = {upper for upper, _ in joined.values()}
        swap = key_of(metric) in map(key_of, uppers) or all(map(_is_quantity, uppers))
        return {c: (b, a) if swap else (a, b) for c, (a, b) in joined.items()}
    parts = {column: both for column in numeric if (both := _split(header[column]))}
    algorithms = {algorithm for algorithm, _ in parts.values()}
    return parts | {c: (header[c], "") for c in numeric if header[c] in algorithms}


def _split(name: str) -> tuple[str, str] | None:
    if _is_quantity(name):
        return None
    starts = [word.start() for word in _WORD.finditer(name)][1:8]
    cuts = [(name[:at].rstrip(_GAPS + "(["), name[at:].strip(_GAPS)) for at in starts]
    cuts += [(last, first) for first, last in reversed(cuts)]
    return next(((name, rest) for name, rest in cuts if _is_quantity(rest)), None)


def _words(text: str) -> list[str]:
    return [key_of(word) for word in _WORD.findall(text)]


def _is_quantity(text: str) -> bool:
    """Like `mean time (s)`."""
    words = _words(text)
    known = [word in QUANTITIES or bool(_RUN.fullmatch(word)) for word in words]
    return any(known[:1]) and all(
        it or word in ("s", "ms") for it, word in zip(known, words, strict=True)
    )


def _is_spread(quantity: str) -> bool:
    return quantity == "±" or not SPREADS.isdisjoint(_words(quantity))


def _kind(quantity: str) -> str:
    return "runs" if _RUN.fullmatch(key_of(quantity)) else key_of(quantity)
