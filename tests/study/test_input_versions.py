from tuner.study.inputs import versions
from tuner.study.inputs.versions import File, looked_at


def test_a_quick_second_edit_is_seen_where_time_stamps_are_coarse(tmp_path, monkeypatch):
    monkeypatch.setattr(versions, "stamp_of", lambda path: "the same second")
    monkeypatch.setattr(versions, "SETTLING_SECONDS", 3600)  # however slow this machine is
    path = tmp_path / "level"
    path.write_text("1")
    first = looked_at(path, File("", ""))
    path.write_text("2")
    assert looked_at(path, first).content != first.content
