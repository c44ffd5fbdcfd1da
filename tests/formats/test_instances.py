import numpy as np
import pytest

from tuner.core.errors import TunerError
from tuner_problems.readers.knapsack import list_blocks, read_knapsack
from tuner_problems.readers.tsplib import read_tour, read_tsp

POINTS = [[0, 0], [3.5, 0], [3.5, 4], [0, 4]]
TSP = """NAME : box
TYPE : TSP
DIMENSION : 4
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 3.5 0
3 3.5 4
4 0 4
EOF
"""
MATRIX = [[0, 12, 13, 14], [12, 0, 23, 24], [13, 23, 0, 34], [14, 24, 34, 0]]


def explicit(form, numbers, kind="TSP"):
    return (
        f"TYPE: {kind}\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {form}\n"
        f"EDGE_WEIGHT_SECTION\n{numbers}\n"
    )


@pytest.mark.parametrize(
    "text",
    [
        TSP,
        TSP.lower(),
        TSP.replace(" : ", " "),
        TSP.replace("EOF\n", ""),
        TSP.replace("\n", " \r\n\r\n").replace(" 3.5 ", "\t3,5\t"),
        TSP.replace("1 0 0\n", "").replace("EOF", "1 0e0 0.0"),
        TSP.replace("TYPE : TSP", "COMMENT: #1\nCOMMENT: 2\nTYPE: TSP (someone)"),
    ],
)
def test_coordinates(write, text):
    instance = read_tsp(write(text, "a.tsp"))
    assert (instance.name, instance.metric) == ("box", "EUC_2D")
    assert instance.coordinates.tolist() == POINTS


@pytest.mark.parametrize(
    ("form", "numbers"),
    [
        ("FULL_MATRIX", "99 12 13 14 12 99\n23 24 13 23 99 34 14 24 34 99"),
        ("UPPER_ROW", "12 13 14 23 24 34"),
        ("LOWER_COL", "12 13 14 23 24 34"),
        ("LOWER_ROW", "12 13 23 14 24 34"),
        ("UPPER_COL", "12 13 23 14 24 34"),
        ("UPPER_DIAG_ROW", "0 12 13 14 0 23 24 0 34 0"),
        ("LOWER_DIAG_COL", "0 12 13 14 0 23 24 0 34 0"),
        ("LOWER_DIAG_ROW", "0 12 0 13 23 0 14 24 34 0"),
        ("UPPER_DIAG_COL", "0 12 0 13 23 0 14 24 34 0"),
    ],
)
def test_every_matrix_format(write, form, numbers):
    assert read_tsp(write(explicit(form, numbers))).matrix.tolist() == MATRIX


def test_asymmetric_distances_need_their_type(write):
    numbers = "0 1 2 3\n1 0 4 5\n2 9 0 6\n3 5 6 0"
    matrix = read_tsp(write(explicit("FULL_MATRIX", numbers, "ATSP"))).matrix
    assert (matrix[1, 2], matrix[2, 1]) == (4, 9)
    with pytest.raises(TunerError, match="line 8: the distance from city 3 to 2 is 9"):
        read_tsp(write(explicit("FULL_MATRIX", numbers)))


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n0,0\n3.5,0\n3.5,4\n0,4\n",
        "0,0\n3.5,0\n3.5,4\n0,4\n",
        "0;0\n3,5;0\n3,5;4\n0;4\n",
        "1 0 0\n2 3.5 0\n3 3.5 4\n4 0 4\n",
        "Cities\nY;Name;X;People\n0;a;0;9\n0;b;3,5;9\n4;c;3,5;9\n4;d;0;9\n",
    ],
)
def test_a_table_of_coordinates(write, text):
    instance = read_tsp(write(text))
    assert (instance.metric, instance.coordinates.tolist()) == ("EUCLIDEAN", POINTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TSP.replace("4 0 4\nEOF\n", ""), "line 8: NODE_COORD_SECTION ends after 3 of 4"),
        (TSP.replace("4 0 4\nEOF\n", "4 0"), "line 9: expected 'city x y'"),
        (TSP[: TSP.index("NODE")], "line 4: the file ends without a NODE_COORD_SECTION"),
        (TSP.replace("EOF", "5 1 1"), "line 10: .* goes on after the 4 cities"),
        (TSP.replace("3 3.5", "2 3.5"), "line 8: city 2 was already listed on line 7"),
        (TSP.replace("3 3.5", "7 3.5"), "line 8: city 7 is not one of 1 to 4"),
        (TSP.replace("3 3.5", "3 nan"), "line 8: 'nan' is not a number"),
        (TSP.replace("3 3.5", "3 3,500"), "line 8: '3,500' may have decimals"),
        (TSP.replace(": 4", ": 1000000000"), "line 3: 1,000,000,000 cities are more than"),
        (TSP.replace(": 4", ": 2"), "line 3: a tour needs at least 3"),
        (TSP.replace("EUC_2D", "XRAY1"), "line 4: EDGE_WEIGHT_TYPE 'XRAY1' is not supported"),
        (TSP.replace(": TSP", ": CVRP"), "line 2: TYPE 'CVRP' is not supported"),
        (TSP.replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "line 10: fixed edges"),
        (TSP.replace("EOF", "FIXED_EDGES :\n1 2\n-1"), "line 10: fixed edges"),
        (TSP.replace("EOF", "DEMAND_SECTION"), "line 10: DEMAND_SECTION is not supported"),
        (TSP + TSP, "line 11: .* follows EOF"),
        (explicit("UPPER_ROW", "1 2 3\n4 5"), "line 7: .* ends after 5 of 6 distances"),
        (explicit("UPPER_ROW", "1 2 3\n4 5 6 7"), "line 7: .* has only 6 distances"),
        (explicit("UPPER_ROW", "1 2 3\n4 x 6"), "line 7: 'x' is not a number"),
        (explicit("UPPER_ROW", "1").replace(": 4", ": 90000"), "line 2: .* limit of 5,000"),
        ("x,y\n0,0\n1,\n2,2\n", "line 3: column 'y' needs a number"),
        ("lat,lon\n0,0\n1,1\n2,2\n", "latitude and longitude"),
        ("x,y,z\n0,0,1\n1,1,1\n2,2,1\n", "only two dimensions"),
        ("5,0,0\n1,1,1\n9,2,2\n", "found 3 columns of numbers"),
    ],
)
def test_bad_tour_instances(write, text, message):
    with pytest.raises(TunerError, match=message):
        read_tsp(write(text))


@pytest.mark.parametrize(
    "text", ["DIMENSION: 4\nTOUR_SECTION\n1 3\n2\n4\n-1\nEOF\n", "1 3 2 4 1", "0\n2\n1\n3\n"]
)
def test_tours(write, text):
    assert read_tour(write(text), 4).tolist() == [0, 2, 1, 3]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DIMENSION: 5\nTOUR_SECTION\n1 2 3 4 5", "line 1: this tour has 5 cities"),
        ("TOUR_SECTION\n1\n2\n3\n-1", "line 4: the tour ends after 3 of 4"),
        ("TOUR_SECTION\n1\n2\n2\n4\n-1", "line 4: city 2 was already"),
        ("TOUR_SECTION\n1 2 3 4\n5 -1", "line 3: city 5 is not one of"),
    ],
)
def test_bad_tours(write, text, message):
    with pytest.raises(TunerError, match=message):
        read_tour(write(text), 4)


BLOCK = "{}\nn 3\nc 9\nz 30\ntime 0.00\n1,10,4,1\n2,20,5,1\n3,15,6,0\n-----\n\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("3 9\n10 4\n20 5\n15 6", {}),
        ("3 9\r\n10 4\r\n20 5\r\n15 6\r\n1 1 0 \r\n", {}),
        ("3 9\n4 10\n5 20\n6 15", {"layout": "weight profit"}),
        ("3\n0 10 4\n1 20 5\n2 15 6\n9\n", {}),
        ("\n3\n9\n\n10 4\n20 5\n15 6\n", {"layout": "profit weight"}),
        ("3\n9\n\n4 10\n5 20\n6 15\n", {"layout": "weight profit"}),
        (BLOCK.format("only"), {}),
        ("Item;Weight;Value;Capacity\na;4;10;9\nb;5,0;20;\nc;6;15;\n", {}),
        ("capacity,9\nprofit,weight\n10,4\n20,5\n15,6\n", {}),
        ("weight,profit\n4,10\n5,20\n6,15\n", {"capacity": 9}),
        ("4,10\n5,20\n6,15\n", {"capacity": 9, "layout": "weight profit"}),
    ],
)
def test_knapsack_layouts(write, text, options):
    profits, weights, capacity, _ = read_knapsack(write(text), **options)
    assert (profits.tolist(), weights.tolist(), capacity) == ([10, 20, 15], [4, 5, 6], 9)
    assert profits.dtype == weights.dtype == np.int64


@pytest.mark.parametrize("pairs", ["7 10100\n9 10100\n", "10100 7\n10100 9\n"])
def test_the_collections_capacity_rule_shows_the_weights(write, pairs):
    assert read_knapsack(write(f"2\n10000\n\n{pairs}")).profits.tolist() == [7, 9]


@pytest.mark.parametrize("layout", ["2 5\n{} 1\n2 2", "profit,weight,capacity\n{},1,5\n2,2,5"])
def test_large_whole_numbers_keep_every_digit(write, layout):
    assert read_knapsack(write(layout.format(2**62 + 1))).profits.tolist() == [2**62 + 1, 2]


def test_blocks(write):
    path = write(BLOCK.format("one") + BLOCK.format("two").replace("c 9", "c 10"))
    assert list_blocks(path) == ["one", "two"]
    assert read_knapsack(path, block="two")[2:] == read_knapsack(path, block=2)[2:] == (10, 30)
    assert read_knapsack(path, block=1, capacity=5)[2:] == (5, None)
    for block, message in [(None, "holds 2 instances"), (3, "1 to 2"), ("tw", "mean 'two'")]:
        with pytest.raises(TunerError, match=message):
            read_knapsack(path, block=block)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3\n9\n\n4 10\n5 20\n6 15\n", "line 4: nothing tells .* layout"),
        ("a,b\n4,10\n5,20\n", "line 1: nothing tells .* layout"),
        ("3 9\n10 4\n20 5\n", "line 3: the items end after 2 of 3"),
        ("3 9\n10 4\n20 5\n15", "line 4: expected 'profit weight'"),
        ("2 9\n10 4\n20 5\n15 6", "line 4: '15 6' follows the last of 2 items"),
        ("3 9\n10 4\n20 -5\n15 6", "line 3: the weight is -5"),
        ("3 -9\n10 4\n20 5\n15 6", "line 1: the capacity is -9"),
        ("3 9\n4 10\n5 20\n6 15\n1 1 0", "line 5: this solution weighs 30"),
        ("3\n0 10 4\n1 20 5\n2 15 6\n", "line 4: the file ends without the capacity"),
        ("1000000000 9\n1 1\n", "line 1: 1,000,000,000 items are more than"),
        (BLOCK.format("a").replace("z 30", "z 31"), "line 4: z is 31"),
        (BLOCK.format("a").replace("3,15,6,0\n", ""), "line 7: the items end after 2 of 3"),
        ("profit,weight\n1,2\n", "states no capacity"),
        ("profit,weight,capacity\n1,2,3\n1,2,4\n", "line 3: the capacity is 4, but on line 2"),
        ("item,profit,weight\na,10,4\nb,20,5\nTotal,30,9\n", "line 4: .* is a total"),
        ("1\n3 2 9\n5 4 3\n1 2\n3 2 2 2\n4 4\n", "several constraints"),
        ("2 2 0\n5 4\n1 2\n2 2\n4 4\n", "several constraints"),
    ],
)
def test_bad_knapsacks(write, text, message):
    with pytest.raises(TunerError, match=message):
        read_knapsack(write(text))


def test_a_file_of_another_kind_is_named_for_what_it_is(write):
    with pytest.raises(TunerError, match="a tour, not an instance"):
        read_tsp(write("TYPE : TOUR\nTOUR_SECTION\n1\n2\n3\n-1\n"))
    with pytest.raises(TunerError, match="an instance, not a tour"):
        read_tour(write(TSP), 3)
    with pytest.raises(TunerError, match="TSPLIB file, not a knapsack"):
        read_knapsack(write(TSP))
