import pytest
from rich.cells import cell_len

from tuner.report.document import Bar, Code, Document, Number, Paragraph, Section, Sparkline, Table
from tuner.report.wording import column, listing, number, with_error


def page(*blocks, title="Title"):
    return Document(title, [Section(title, blocks)])


def everywhere(text):
    return page(Paragraph(text), Code(text), Table([text], [[text]], text), title=text)


@pytest.mark.parametrize("text", ["[red]x[/red]", ":smile:", "<b>a_b% $x$ =1+1", "\\[", "é漢字"])
def test_users_text_comes_out_literally(make, text):
    assert make.printed(everywhere(text)).count(text) == 7


@pytest.mark.parametrize("control", ["\x1b[2J", "\x07", "\x9b", "\u202e", "\udc80", "\x00"])
def test_control_characters_are_shown_not_sent(make, control):
    text = make.printed(everywhere(f"a{control}b"))
    assert control not in text
    assert text.count(ascii(f"a{control}b")[1:-1]) == 7


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_stream_that_is_not_utf8_gets_plain_drawings(make, encoding):
    table = Table(["漢", "", ""], [["1 ± 2", Bar(0.5), Sparkline([0, 1], 0, 1)]])
    text = make.printed(page(table), encoding)
    assert "\\u6f22" in text
    assert "1 +- 2  #####  _#" in text


def test_a_pipe_gets_no_styles_or_trailing_spaces_and_a_terminal_gets_styles(make):
    document = page(Table(["name", "n", "bar"], [["a", Number("10", 10), Bar(0)]] * 3, top=2))
    assert make.printed(document).splitlines()[3:] == [
        "name   n  bar",
        "────  ──  ───",
        "a     10",
        "a     10",
        "... and 1 more",
    ]
    assert "\x1b[1m" in make.printed(document, force_terminal=True, color_system="standard")


@pytest.mark.parametrize("width", [50, 80, 200])
def test_a_wide_table_fits_and_loses_nothing(make, width):
    numbers = [Number(f"{n}23456.789", n) for n in range(1, 13)]
    table = Table(["Name", *"abcdefghijkl"], [["漢字 " * 20 + "Q" * 100, *numbers]])
    text = make.printed(page(table), width=width)
    assert max(map(cell_len, text.splitlines())) <= min(width, 80)
    assert all(entry.text in text for entry in numbers)
    assert text.count("Q") % 100 == 0 < text.count("Q")


def test_numbers_are_as_precise_as_their_errors():
    assert with_error(5.70812, 0.1034) == "5.71 ± 0.10"
    assert with_error(310116.4, 457.2) == "310116 ± 457"
    assert with_error(47254.0, 0.0, exact=True) == "47254"
    assert [it.text for it in column([1.5, 120.25, float("nan")])] == ["1.500", "120.250", "-"]
    assert [number(it).text for it in (0, 1234567.8, 2.5e-9)] == ["0", "1234568", "2.500e-09"]


def test_a_column_hides_neither_tiny_values_nor_small_differences():
    assert column([2e-12, 0.3, 41], [1e-12, 0.1, 9])[0].text == "2.00e-12"
    assert [it.text for it in column([1000.001, 1000.002])] == ["1000.00100", "1000.00200"]


def test_long_lists_are_cut():
    assert listing(list("abc")) == "a, b and c"
    assert listing(list("abcdefg"), most=3) == "a, b and 5 more"
