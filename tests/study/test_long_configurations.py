import tuner
from tuner.api.studies import checked_study
from tuner.execution.first_runs import describe


def total(seed, **switches):
    return sum(int(name[1:]) * value for name, value in switches.items())


def report_of(count, folder):
    switches = {f"s{index + 1}": {"values": [0, 1], "default": 0} for index in range(count)}
    table = {"call": total, **switches, "exclude": " + ".join(switches) + " > 1"}
    report = tuner.grid({"runs": 2, "heuristics": {"h": table}}, store=folder / "s.db", jobs=1)
    report.write(folder / "report.md")
    return (folder / "report.md").read_text("utf-8")


def test_a_long_configuration_is_named_by_its_differences_from_the_defaults(tmp_path):
    text = report_of(7, tmp_path)
    assert "h (defaults)" in text
    assert "h s3=1 " in text
    assert "A parameter that is not named has its default." in text


def test_a_short_one_is_named_in_full(tmp_path):
    assert "h (s1=0 s2=0 s3=0)" in report_of(3, tmp_path)


def test_messages_name_a_long_configuration_likewise():
    switches = {f"s{index}": {"values": [0, 1], "default": 0} for index in range(7)}
    study = checked_study({"heuristics": {"h": {"call": total, **switches}}})
    cell = study.cell(
        study.problems[0], study.heuristics[0], dict.fromkeys(switches, 0) | {"s3": 1}
    )
    assert describe(cell) == "h(s3=1, the rest at their defaults)"
