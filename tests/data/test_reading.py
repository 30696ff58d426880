import warnings

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regkit as rk
from regkit.errors import RegkitWarning

CLEAN = {"name": ["Zoë", "King, Jr."], "dose": [1, 2], "cost": [1200.5, -3.75]}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.txt"

    def read(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return rk.read_table(path, **options)

    return read


@pytest.mark.parametrize(
    "content",
    [
        'name,dose,cost\nZoë,1,1200.5\n"King, Jr.",2,-3.75\n',
        "\ufeffname;dose;cost\r\nZoë;1;1.200,5\r\nKing, Jr.;2;-3,75\r\n;;\r\n",
        "sep=;\nname;dose;cost\nZoe\u0308;1;1\u00a0200,5\nKing, Jr.;2;\u22123,75",
        'Trial 4\nSaved,today\n\nname ,dose,cost,\n\nZoë,1,"$1,200.50",\n"King, Jr.",2,(3.75),\n',
        "name\tdose\tcost\rZoë\t1\t1200.5\rKing, Jr.\t2\t-3.75\r",
        "name;dose;cost\nZoë;1;1200,5\nKing, Jr.;2;-3,75\n",
        'name dose cost\nZoë   1 1200.5\n"King, Jr." 2 -3.75\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert read(content).to_dict("list") == CLEAN


def test_a_workbook_with_a_title_and_ids_padded_by_their_format(tmp_path):
    book = openpyxl.Workbook()
    for row in ["Trial 4"], [], ["id", "cost"], [7, 1.234], [12, None]:
        book.active.append(row)
    book.active["A4"].number_format = book.active["A5"].number_format = "0000"
    book.save(tmp_path / "trial.xlsx")
    table = rk.read_table(tmp_path / "trial.xlsx")
    assert table.id.tolist() == ["0007", "0012"]
    assert table.cost.fillna(-1).tolist() == [1.234, -1]


def test_one_column_and_row_names(read):
    assert read("height\n1,5\n2,25\n").height.tolist() == [1.5, 2.25]
    assert read("Student ID\n001\n")["Student ID"].tolist() == ["001"]
    assert read("Student ID\n001\n002\n")["Student ID"].tolist() == ["001", "002"]
    assert read("who\nAnn Lee\nBo Chen\n").who.tolist() == ["Ann Lee", "Bo Chen"]
    assert read(",x,y\na,u,v\nb,w,z\n").x.to_dict() == {"a": "u", "b": "w"}
    for content in '"","x"\n"a",1\n"b",2\n', '"x" "y"\n"a" 1 3\n"b" 2 4\n':
        assert read(content).x.to_dict() == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("x;y\n1.234;1\n2.500;2\n", "line 2: '1.234' could be a decimal or thousands"),
        ("x,y\n01/02/2024,1\n03/04/2024,2\n", "line 2: '01/02/2024' could have its day"),
        ("x;y\n1,5;1\n2.5;2\n", "another decimal mark"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "line 4: there are 3 values under 2 names"),
        ('x,y\n1,"a\n2,b\n3,c\n', "line 2: a quotation mark"),
        ("1,2\n3,4\n", "starts with numbers"),
        ("x,x\n1,2\n", "two columns named 'x'"),
        ("", "empty"),
        (b"PK\x03\x04 cut short", "not an xlsx"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(rk.RegkitError, match=cause):
        read(content)


def test_options_settle_a_doubt(read):
    assert read("x;y\n1.234;1\n", decimal=",").x[0] == 1234
    assert read("x,y\n01/02/2024,1\n", dayfirst=True).x[0] == pd.Timestamp("2024-02-01")
    assert read("x,y\n01/02/2024,1\n13/02/2024,1\n").x[0] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize(
    ("content", "warning", "x"),
    [
        ("g,x\na,1\nb,2\nTotal,3\n", "left out the totals", [1, 2]),
        ("x,y\nkg,cm\n1,2\n3,4\n", "row of units", [1, 3]),
        ("x,y\n1,1\n2,1\nl2,1\n", "line 4: 'l2' is not a number", ["1", "2", "l2"]),
        ("x,y\nlow,1\nLow,2\n", "'Low' as well as 'low'", ["low", "Low"]),
    ],
)
def test_what_is_left_out_or_suspect_is_named(read, content, warning, x):
    with pytest.warns(RegkitWarning, match=warning):
        assert read(content).x.tolist() == x


@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8),
    st.sampled_from([",.", "\t.", ";,", "\t,"]),
)
def test_numbers_come_back_exactly(read, values, marks):
    table = pd.DataFrame({"x": values, "y": 0.5})
    saved = table.to_csv(index=False, sep=marks[0], decimal=marks[1])
    assert read(saved).x.tolist() == values


@pytest.mark.parametrize(
    "late",
    [
        *["", "\n", ",,,\n", "g,k,x,day\n", "Total,1,2,\n", "a,1,2,2024-01-01,9\n", "a,1\n"],
        *(f"a,{k},2,2024-01-01\n" for k in ["007", " 007", "NA", "inf", "9" * 19, "$5", "?", "l2"]),
        *(f"{g},1,2,2024-01-01\n" for g in ["A", " a", "Zoe\u0308", '"b, c"', '"open', "None"]),
    ],
)
@pytest.mark.parametrize("marks", [",.", ";,"])
def test_a_large_file_reads_as_it_would_with_care(read, late, marks):
    def outcome(**options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                table = read(content.translate(str.maketrans(",.", marks)), **options)
            except rk.RegkitError as error:
                return str(error)
        return table.to_csv(), table.dtypes.tolist(), [str(one.message) for one in caught]

    rows = "a,1,0.123456789012,2024-01-31\nb,-20,,2024-02-01\n,3,1e-7,2024-02-02\n,4,5,\n"
    content = "g,k,x,day\n" + rows * 2500 + late
    assert outcome() == outcome(header_line=1)  # An option rules out the quick reading.


def test_a_large_plain_file_is_not_read_row_by_row(read, monkeypatch):
    monkeypatch.setattr("regkit.data.reading.without_units", None)
    table = read('"","x","g"\n' + "".join(f'"r{i}",{i / 4},"a"\n' for i in range(20_000)))
    assert table.loc["r19999"].tolist() == [4999.75, "a"]


def test_a_large_file_with_two_decimal_marks_is_refused(read):
    with pytest.raises(rk.RegkitError, match="another decimal mark"):
        read("x;y\n" + "1,25;1000000\n" * 20_000 + "1.25;1\n")
