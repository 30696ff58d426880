import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import regkit as rk
from regkit.data.grid import read_grid
from regkit.errors import RegkitWarning
from tests.needs import shared_data

pytestmark = pytest.mark.filterwarnings("error")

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
        ("1,2\n3,4\n", "line 1: this is not a row of names"),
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
        ("g,x\n-,$\na,1\nb,3\n", "row of units", [1, 3]),
        ("x,y\n-,-\n1,2\n3,4\n", "row of units", [1, 3]),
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
    ("content", "expected"),
    [
        (
            'year rate name\n1990 2.5 "Lee, Sr."\n1991 .8 "Kim"\n1992 1 "A, B"\n1993 2 "C, D"\n',
            {
                "year": [1990, 1991, 1992, 1993],
                "rate": [2.5, 0.8, 1, 2],
                "name": ["Lee, Sr.", "Kim", "A, B", "C, D"],
            },
        ),
        ("a b\t c\n1 2\t 3\n4 5\t 6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        ("a b c\n1 2\t3\n4 5 6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        ("a\tb\tc\n1 2 3\n4 5 6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        ("a b c\n1\t2\t3\n4\t5\t6\n", {"a": [1, 4], "b": [2, 5], "c": [3, 6]}),
        ("a\tb\nu\t\t1\nv\t\t2\n", {"a": ["u", "v"], "b": [1, 2]}),
        (
            "Full name\tx\nAnn Lee\t1\nBo Chen\t2\n",
            {"Full name": ["Ann Lee", "Bo Chen"], "x": [1, 2]},
        ),
        ('"v"\n"1" 5\n"2" 7\n', {"v": [5, 7]}),
        ('"v"\n"1",5\n"2",7\n', {"v": [5, 7]}),
        ("v\n1 5\n2 7\n", {"v": [5, 7]}),
        ("  v\n1 5\n2 7\n", {"v": [5, 7]}),
        (
            "Plant trial\nMade in 2020, by the lab\nHeights are in cm\nx y\n1 2\n3 4\n",
            {"x": [1, 3], "y": [2, 4]},
        ),
        ("My notes\nFrom 2020\nby Ann Lee\n\nx y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ("Plant trial\nx\ty\n1\t2\n", {"x": [1], "y": [2]}),
        ("x y\n1,5 2,5\n3,5 4\n", {"x": [1.5, 3.5], "y": [2.5, 4]}),
        ("t\n10:30\n11:00\n", {"t": ["10:30", "11:00"]}),
        ("w,p\n5 kg,12%\n8.5kg,7 %\n", {"w": [5, 8.5], "p": [12, 7]}),
        ("x,y\n#DIV/0!,1\n2,3\n", {"x": ["?", 2], "y": [1, 3]}),
        ("age\nchild\n10-19\n20-29\n", {"age": ["child", "10-19", "20-29"]}),
        ("w\n5 kg\n8 kg\n", {"w": [5, 8]}),
        ("class,x\n1A,1\n2B,Inf\n", {"class": ["1A", "2B"], "x": [1, float("inf")]}),
        ("g,x\nEU,1\nNA,2\nAS,3\n", {"g": ["EU", "NA", "AS"], "x": [1, 2, 3]}),
        ('"g","x"\n"EU",1\n"NA",2\n', {"g": ["EU", "NA"], "x": [1, 2]}),
        ('"g","x"\n"EU",1\nNA,2\n', {"g": ["EU", "?"], "x": [1, 2]}),
        ("g,x\nlow,NA\nNA,2\n", {"g": ["low", "?"], "x": ["?", 2]}),
        (
            "g,x\naverage,1\ngood,2\naverage,3\n",
            {"g": ["average", "good", "average"], "x": [1, 2, 3]},
        ),
        ("g,x\na,1\nb,2\nAnn Lee,\n", {"g": ["a", "b", "Ann Lee"], "x": [1, 2, "?"]}),
    ],
)
def test_an_untidy_table_has_the_right_values(read, content, expected):
    table = read(content).astype(object)
    assert table.where(table.notna(), "?").to_dict("list") == expected


@pytest.mark.parametrize(
    "end",
    [
        "Total,3,30\nSource: head office,,\n",
        "Total,3,30\nAverage,1.5,15\n",
        "Subtotal,3,30\n",
        "Subtotal,3,30\nGrand total,3,30\n\nAll figures are rounded\n",
        "Total (all),3,30\n",
        "Summe,,30\n",
    ],
)
def test_totals_and_notes_are_no_cases(read, end):
    with pytest.warns(RegkitWarning, match="left out"):
        table = read("g,x,y\na,1,10\nb,2,20\n" + end)
    assert table.to_dict("list") == {"g": ["a", "b"], "x": [1, 2], "y": [10, 20]}


@pytest.mark.parametrize(
    "rows", ["Total,9\nc,4", "c,4\nTotal,9", "c,4\nMean,2.3", "Total Recall,9\nc,4"]
)
def test_a_row_that_may_be_a_total_is_asked_about(read, rows):
    content = f"g,x\na,1\nb,2\n{rows}\n"
    with pytest.raises(rk.RegkitError, match="keep_totals=True"):
        read(content)
    assert len(read(content, keep_totals=True)) == 4
    with pytest.warns(RegkitWarning, match="left out the totals"):
        assert read(content, keep_totals=False).x.tolist() == [1, 2, 4]


@pytest.mark.parametrize("end", [",,7,7.5", "4,Razem,7,7.5", ",,7,"])
def test_a_total_with_no_known_label_is_asked_about(read, end):
    content = f"id,g,x,y\n1,a,1,3.5\n2,b,2,1\n3,c,4,3\n{end}\n"
    with pytest.raises(rk.RegkitError, match="line 5: this row is the sum"):
        read(content)
    assert read(content, keep_totals=True).x.tolist() == [1, 2, 4, 7]
    assert len(read(content.replace("7", "8"))) == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("p,x\n12%,1\n0.15,2\n", "line 3: '0.15' has another unit than '12%'"),
        ("p,x\n$12,1\n€15,2\n", "line 3: '€15' has another unit"),
        ("p,x\n5 kg,1\n8 lb,2\n", "another unit"),
        ("g,x\nEurope,1\nNA,2\n", "line 3: 'NA' .* keep_na=True"),
        ('"g","x"\n"EU",1\n"NA",2\nNA,3\n', "keep_na=True"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "line 3: there are 2 values under 3 names"),
        ("g x\nAnn Lee 1\nBo 2\nCy 3\n", "line 1|line 2"),
        ("g x\nAnn Lee 1\nBo Chen 2\n", "line 1: this is not a row of names"),
        ("body mass age\n70 30\n80 40\n", "line 1: this is not a row of names"),
        ("x,y\n1,2,5\n2,3,5\n", "line 1: this is not a row of names"),
        ("Ann,1,2\nBo,3,4\n", "line 1: this is not a row of names"),
        ("g,x,\na,1,\nb,NA,note\nc,2,\n", "not a row of names"),
        ("Plant trial\nx y\n1 2\n3 4\n", "line 2: .* header_line="),
        ('x,y\n1,"\n2,"\n3,c\n', "line 2: a quotation mark"),
        ("a b\tc\n1 2\t3\n", "separator="),
        ("g h\na u\nb v\n", "separator="),
    ],
)
def test_what_could_be_misread_is_refused(read, content, cause):
    with pytest.raises(rk.RegkitError, match=cause):
        read(content)


def test_the_options_that_the_errors_name_work(read):
    assert read("g,x\nEurope,1\nNA,2\n", keep_na=True).g.tolist() == ["Europe", "NA"]
    assert read("g,x\nEurope,1\nNA,2\n", keep_na=False).g.isna().tolist() == [False, True]
    assert read("Plant trial\nx y\n1 2\n3 4\n", header_line=2).y.tolist() == [2, 4]
    assert read("land,1990\na,1\n", header_line=1)["1990"].tolist() == [1]
    assert read("g h\na u\nb v\n", separator=" ").h.tolist() == ["u", "v"]
    assert read("g h\na u\nb v\n", separator="\t")["g h"].tolist() == ["a u", "b v"]


@pytest.mark.parametrize(
    ("saved", "stated", "cause"),
    [
        ("cp1250", None, 'line 3: this is not utf-8 text. .*"CSV UTF-8".* encoding option'),
        ("cp1250", "ascii", "line 3: this is not ascii"),
        ("cp1250", "cp125O", "no encoding 'cp125O'"),
        ("utf-8", "latin-1", "not latin-1"),
        ("utf-8", "mac-roman", "is UTF-8, not mac-roman"),
    ],
)
def test_letters_are_never_guessed(read, saved, stated, cause):
    content = "name,x\nAnn,1\nŁukasz Dvořák,2\n".encode(saved)
    with pytest.raises(rk.RegkitError, match=cause):
        read(content, encoding=stated)
    assert read(content, encoding=saved).name[1] == "Łukasz Dvořák"


@pytest.mark.parametrize("saved", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_unicode_needs_no_option(read, saved):
    assert read("name\tx\nAnn\t1\nŁukasz\t2\n".encode(saved)).name[1] == "Łukasz"


def test_stata_files(tmp_path):
    path = tmp_path / "trial.dta"
    table = pd.DataFrame({"age": pd.array([30, 100], "int8"), "g": pd.Categorical(["b", "a"])})
    table.to_stata(path, write_index=False)
    assert (rk.read_table(path).age ** 2).tolist() == [900, 10_000]
    assert rk.read_table(path).g.tolist() == ["b", "a"]
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(rk.RegkitError, match="Save it as CSV"):
        rk.read_table(path)


def test_a_grid_keeps_every_row_as_text(tmp_path):
    (path := tmp_path / "class.csv").write_text("name,id\nLee,007\n\nTotal,007\n")
    grid = read_grid(path)
    assert (grid.rows, grid.lines) == ([["Lee", "007"], ["Total", "007"]], [2, 4])


def test_gradebooks_are_read_whole():
    for path in (shared_data() / "lms").glob("*.csv"):
        grid, lines = read_grid(path), path.read_text(encoding="utf-8-sig").splitlines()
        assert (grid.header, len(grid.rows)) == (
            [name.strip('"') for name in re.findall(f'"[^"]*"|[^{grid.separator}]+', lines[0])],
            len(lines) - 1,
        )
        assert len(grid.header) >= 7


def test_the_textbooks_files_have_their_published_shapes():
    sources = (shared_data() / "SOURCES.md").read_text(encoding="utf-8")
    listed = re.findall(r"^\| `(\S+)` \| (\d+) x (\d+) ", sources, re.MULTILINE)
    shapes = {name: (int(rows), int(columns)) for name, rows, columns in listed}
    paths = list((shared_data() / "raw").iterdir())
    assert len(paths) > 60
    for path in paths:
        encoding = "latin-1" if path.name in ("nyc.csv", "MichelinNY.csv") else None
        assert rk.read_table(path, encoding=encoding).shape == shapes[path.name], path.name
