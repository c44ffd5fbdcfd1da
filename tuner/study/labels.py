"""Short names for the problems that a table expands to."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import PureWindowsPath  # which splits at both kinds of slash

from tuner.study.keys import canonical, normal
from tuner.study.toml import inline


def labels_for(
    table: str, points: Sequence[Mapping[str, object]], files: Collection[str]
) -> list[str]:
    """A label for each point, from what sets it apart: "berlin52", or "knapsack items=100"."""
    names = dict.fromkeys(name for point in points for name in point)
    varying = [name for name in names if len({canonical(each.get(name)) for each in points}) > 1]
    short = _short_names({str(point[name]) for point in points for name in files if name in point})
    files_of = defaultdict(set)
    for point in points:
        files_of[point.get("block")].add(point.get("file"))
    labels = []
    for point in points:
        if "instance_id" in point and (label := _instance_label(point, short)):
            labels.append(label)
            continue
        own = {name: point[name] for name in varying if point.get(name) is not None}
        instance = [short[str(value)] for name, value in own.items() if name in files]
        if isinstance(own.get("block"), str):
            block = str(own.pop("block"))
            instance = [*instance, block] if len(files_of[block]) > 1 else [block]
        settings = [
            f"{name}={value if isinstance(value, str) else inline(normal(value))}"
            for name, value in own.items()
            if name not in files
        ]
        labels.append(" ".join([*(instance or [table]), *settings]))
    return labels


def _instance_label(point: Mapping[str, object], short: Mapping[str, str]) -> str:
    """An instance of a scenario goes by what the runner is given, and not by its number."""
    name = short.get(str(point.get("file"))) or str(point.get("instance_text", ""))
    info = point.get("instance_info", "")
    return name and f"{name} {'' if info == '0' else info}".strip()  # SMAC's 0 means none


def _short_names(files: Collection[str]) -> dict[str, str]:
    """The shortest spelling of the names in which no two are equal."""
    paths = {file: PureWindowsPath(file) for file in files}
    forms = [
        {file: path.stem for file, path in paths.items()},
        {file: path.name for file, path in paths.items()},
        {file: f"{path.parent.name}/{path.stem}" for file, path in paths.items()},
    ]
    fits = (form for form in forms if len({*form.values()}) == len(form))
    return next(fits, {file: file for file in files})


def distinct(labels: Sequence[str], tables: Sequence[str]) -> list[str]:
    """Labels that clash get their table's name in front and, failing that, a number."""
    counts = Counter(labels)
    seen: Counter[str] = Counter()
    result = []
    for label, table in zip(labels, tables, strict=True):
        name = f"{table} {label}" if counts[label] > 1 and label != table else label
        seen[name] += 1
        result.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return result
