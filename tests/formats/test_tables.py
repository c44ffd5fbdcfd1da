import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tuner.core import rows
from tuner.core.errors import TunerError
from tuner.core.tables import read_table
from tuner.core.text import read_text
from tuner.formats.best_known import read_best_known

CLEAN = "name,x,y\nZoë,1.5,-2\nMüller,1234.25,30\nc,0.5,4\n"


def content(table):
    return table.header, table.cells(0), table.numbers(1).tolist(), table.numbers(2).tolist()


EXPECTED = (["name", "x", "y"], ["Zoë", "Müller", "c"], [1.5, 1234.25, 0.5], [-2, 30, 4])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings(write, encoding):
    assert content(read_table(write(CLEAN, encoding=encoding))) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace("1234.25", '"1,234.25"'),
        CLEAN.replace("1234.25", "1\u00a0234.25"),
        CLEAN.replace("-2", "\u22122"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n"),
        pytest.param("\n" * 1500 + CLEAN, id="many blank lines"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Results, as of May\n\n" + CLEAN,
        "Results,,\nExported,2024,\n,,\n" + CLEAN,
        "# made by run.py, version 2\n" + CLEAN + "# the end\n",
        CLEAN.replace("c,", "name,x,y\nc,"),
        "|name|x|y|\n|---|---|---|\n|Zoë|1.5|-2|\n|Müller|1234.25|30|\n|c|0.5|4|\n",
    ],
)
def test_a_table_as_people_save_it(write, text):
    assert content(read_table(write(text))) == EXPECTED


def test_known_names_find_the_header_below_rows_as_wide(write):
    table = read_table(write("Author,me\nx,y\n1,2\n3,4\n"), {"x", "y"})
    assert (table.header, table.skipped) == (["x", "y"], [(1, ["Author", "me"])])


@pytest.mark.parametrize("header", [",a,b", "a,b"])
def test_row_names_of_pandas_and_r(write, header):
    assert read_table(write(f"{header}\nf1,1,2\nf2,3,4\n")).header == ["", "a", "b"]


def test_lines_count_titles_blanks_and_line_breaks_in_cells(write):
    table = read_table(write('Title\n\na,b\n"x\ny",1\n\nz,oops\n'))
    with pytest.raises(TunerError, match="line 7: 'oops' in column 'b' is not a number"):
        table.numbers(1)


@pytest.mark.parametrize(
    ("text", "decimal", "values"),
    [
        ("a;b\nx;1,234\ny;5,678\n", None, [1.234, 5.678]),
        ("a;b\nx;1.234\ny;0.678\n", None, [1.234, 0.678]),
        ("a;b;c\nx;1.234;0,5\ny;678;1\n", None, [1234, 678]),
        ('a,b,c\nx,"1,234",0.5\ny,678,1\n', None, [1234, 678]),
        ("a,b\nx,1.234\ny,678\n", None, [1.234, 678]),
        ("a;b\nx;1.234\ny;678\n", ",", [1234, 678]),
        ("a\tb\nx\t1,234\ny\t678\n", ".", [1234, 678]),
    ],
)
def test_the_rest_of_the_table_settles_the_decimal_mark(write, text, decimal, values):
    assert replace(read_table(write(text)), decimal=decimal).numbers(1).tolist() == values


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\tb\nx\t1,234\ny\t678\n", "line 2: '1,234' .* decimals or grouped thousands"),
        ("a;b\nx;1.234\ny;678\n", "line 2: '1.234' .* decimals or grouped thousands"),
        ("a,b,c\nx,1,2\ny,3,4\nz,5", "line 4: 2 cells, but the table has 3"),
        ("a,b\nx,1\ny,3,5\nz,2\n", "line 3: 3 cells, but the table has 2"),
        ("a,b\n" + "x,1\n" * 150 + "y,1,,,,,,7\n", "line 152: 8 cells"),
        ("a,b\nx,1_0\n", "line 2: '1_0' .* not a number"),
        ('a,b,c\nx,1,"oops\ny,2,z\n', "line 2: a cell does not end"),
        ("a,b\n", "no rows below its header"),
        ("\n\n", "is empty"),
        ("PK\x03\x04\0\0\0\0\x01", "not a text file"),
    ],
)
def test_mistakes_are_named(write, text, message):
    with pytest.raises(TunerError, match=message):
        read_table(write(text)).numbers(1)


def test_limits(write, monkeypatch, tmp_path):
    with pytest.raises(TunerError, match="the limit is"):
        read_text(write(CLEAN), max_bytes=10)
    with pytest.raises(TunerError, match="Cannot read"):
        read_text(tmp_path / "absent")
    monkeypatch.setattr(rows, "MAX_ROWS", 2)
    with pytest.raises(TunerError, match="4 lines; the limit is 2"):
        read_table(write(CLEAN))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, lines in sheets.items():
        sheet = book.create_sheet(name)
        for row in lines:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path, write):
    runs = [["Title"], [], ["name", "x", "y"], ["Zoë", "1,5", -2], ["Müller", 1234.25, 30]]
    runs.append(["c", 0.5, "4"])
    table = read_table(workbook(tmp_path / "a.xlsx", notes=[["Read me"]], runs=runs))
    assert (content(table), table.lines.tolist()) == (EXPECTED, [4, 5, 6])

    both = workbook(tmp_path / "b.XLSX", old=[["a", "b"], ["x", 1]], new=runs)
    with pytest.raises(TunerError, match="several sheets: old, new"):
        read_table(both)
    assert content(read_table(both, sheet="new")) == EXPECTED
    with pytest.raises(TunerError, match="not a readable workbook"):
        read_table(write(CLEAN, "c.xlsx"))


@pytest.mark.parametrize(
    "text",
    [
        "Instance;Size;Best known\nEIL51;51;426\nst70;70;675\nopen;9;\n",
        "eil51.tsp,426\nst70.tsp,675\n",
        "eil51 : 426\nst70 : 675\n",
        "eil51 : 426\nwide : 90210 (CEIL_2D)\nst70 : 675 proved in 1991\n",
        "name optimum\neil51 426*\nst70 675  # proved\n",
    ],
)
def test_best_known_values(write, text):
    known = read_best_known(write(text))
    assert known.lookup(None, "instances/eil51.tsp") == 426
    assert known.lookup("other", "st70") == 675
    assert known.lookup("open") is None


def test_best_known_values_may_be_listed_by_folder(write):
    known = read_best_known(write("name,optimum\nn3_a,9\nn3_b,11\nown,5\n"))
    assert known.lookup(Path("sets/n3_b/test.in"), "test") == 11
    assert known.lookup(Path("sets/n3_b/own.in")) == 5


def test_best_known_values_tell_namesakes_apart_by_folder(write):
    known = read_best_known(write("file,optimum\na/test.in,1\nb/test.in,2\n"))
    assert known.lookup("/data/b/test.in") == 2
    with pytest.raises(TunerError, match=r"line 3: .* but on line 2"):
        known.lookup("test.in")


@pytest.mark.parametrize(
    ("late", "line", "x"),
    [
        ("z,7,0.1", 1503, 0.1),
        ("z,7,", 1503, math.nan),
        ("z,007,NA", 1503, math.nan),
        ('\n# a remark\nname,n,x\n"y\nz",7, 1e3 ', 1506, 1000),
    ],
)
def test_a_long_table_keeps_every_digit_whatever_comes_late(write, late, line, x):
    numbers = np.random.default_rng(1).lognormal(0, 9, 1500).tolist()
    rows = "".join(f"a{n % 3} ,{2**60 + n},{value}\n" for n, value in enumerate(numbers))
    table = read_table(write(f"Title\nname,n,x\n{rows}{late}\nlast,8,2.5\n"))
    np.testing.assert_array_equal(table.numbers(2), [*numbers, x, 2.5])
    assert table.cells(0)[:4] == ["a0", "a1", "a2", "a0"]
    assert table.cells(1)[1499] == str(2**60 + 1499)
    assert table.lines[[0, -2, -1]].tolist() == [3, line, line + 1 + ('"' in late)]
    with pytest.raises(TunerError, match="line 1503: 2 cells"):
        read_table(write(f"Title\nname,n,x\n{rows}z,7\n"))
