import csv
import io
import re

import openpyxl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from autograder.grading.outcome import Condition
from autograder.lms.splicing import spliced
from autograder.results.sheets import xlsx_bytes
from regkit.data.grid import read_grid
from regkit.errors import RegkitError
from tests.records.school import CANVAS, rows_of


def test_only_a_final_score_is_exported(school, run):
    run("roster", school.file("list.csv", "id\nmissing\n"))
    school.grade("zero", (0, 0, 0))
    school.grade("good", (3, 2.5, 1))
    school.grade("unmarked", (3, 5, None))
    school.grade("broken", (None,) * 3, state=Condition.UNREADABLE, cause="cut short")
    school.grade("doubted", (0, 0, 0), state=Condition.NEEDS_A_LOOK, cause="no data")
    school.grade("again", (0, 0, 0))
    school.hand_in("again", "2027-03-02 00:00:00 UTC")
    school.hand_in("waiting")
    assert "no score for 1 (missing): missing" in run("export", "hw1")
    rows = rows_of("exports/hw1.csv")
    assert {r["student"]: (r["cutoff"], r["why"], r["score"], r["state"]) for r in rows} == {
        "zero": ("0", "0", "0", "final"),
        "good": ("2.5", "1", "6.5", "final"),
        "unmarked": ("5", "", "", "not yet marked"),
        "broken": ("", "", "", "unreadable"),
        "doubted": ("", "", "", "needs a look"),
        "again": ("", "", "", "not yet graded"),
        "waiting": ("", "", "", "not yet graded"),
        "missing": ("", "", "", "missing"),
    }
    run("export")
    assert [r["hw1"] for r in rows_of("exports/scores.csv")] == [r["score"] for r in rows]


def test_names_stay_text(school, run):
    run("roster", school.file("list.csv", 'id,first,last\n007,=1+1,"King, Jr."\n'))
    school.grade("007", (3, 5, 2))
    run("export", "hw1")
    row = rows_of("exports/hw1.csv")[0]
    assert [*row.values()][:3] == ["007", "King, Jr.", "'=1+1"]
    run("export", "hw1", "--to", "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx")["hw1"][2]
    assert [(c.value, c.data_type) for c in cells[:3]] == [
        (text, "s") for text in ("007", "King, Jr.", "=1+1")
    ]
    assert cells[-4].value == 10


@pytest.fixture
def marked(school, run):
    people = "username,student id,email\nann,00123,a@x.edu\nbo,00456,b@x.edu\nzoe,00789,z@x.edu\n"
    run("roster", school.file("list.csv", people))
    school.grade("ann", (3, 2.5, 1))
    school.grade("zoe", (3, 5, 2))
    return school


def test_canvas_keeps_its_rows_its_order_and_its_excusals(marked, run):
    download = CANVAS.replace("zoe,A,", "zoe,A,EX")
    run("export", "--into", marked.file("canvas.csv", download), "--to", "up.csv")
    expected = download.replace("ann,A,", "ann,A,6.5")
    assert (marked.root / "up.csv").read_text(encoding="utf-8") == expected


@pytest.mark.parametrize(
    ("header", "row", "encoding", "filled"),
    [
        ("Email address,Assignment: HW 1 (Real)", "{0}@x.edu,{2}", "utf-8", "6.5"),
        ("E-Mail-Adresse;Aufgabe: hw1 (Punkte)", "{0}@x.edu;{2}", "utf-8", "6,5"),
        (
            "Identifier,Email address,Maximum Grade,Grade",
            "Participant {1},{0}@x.edu,10.00,{2}",
            "utf-8-sig",
            "6.5",
        ),
        ("Student ID\tHW1 [Total Pts: 10 Score] |1344236", "00{1}\t{2}", "utf-16", "6.5"),
        (
            "OrgDefinedId,hw1 Points Grade <Numeric MaxPoints:10>,End-of-Line Indicator",
            "#00{1},{2},#",
            "utf-8",
            "6.5",
        ),
        ("ID number,hw1", "{1},{2}", "utf-8", "6.5"),
    ],
)
def test_each_download_is_filled_in_as_it_came(marked, run, header, row, encoding, filled):
    def text(score):
        return "\r\n".join([header, row.format("a", 123, score), row.format("b", 456, "-"), ""])

    download = marked.file("lms.csv", text(""), encoding)
    said = run("export", "hw1", "--into", download, "--encoding", encoding)
    assert (marked.root / "exports/lms-filled.csv").read_bytes() == text(filled).encode(encoding)
    assert "scored, but not in the file: zoe" in said


def test_a_column_with_other_points_is_refused_unless_scaled(marked, run):
    download = marked.file("canvas.csv", CANVAS.replace("10.00", "100.00"))
    with pytest.raises(RegkitError, match="out of 10, but .* out of 100"):
        run("export", "hw1", "--into", download)
    run("export", "hw1", "--into", download, "--scale", "--to", "up.csv")
    assert [row["hw1 (77)"] for row in rows_of("up.csv")][2:5] == ["65", "", "100"]
    with pytest.raises(RegkitError, match="never changed"):
        run("export", "hw1", "--into", download, "--to", download)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("Email address;Assignment: hw1 (Real);Total\na@x.edu;@;7.50\n", "6.5"),
        ("Email address;Assignment: hw1 (Real)\na@x.edu;@\n", "6.5"),
        ('Email address:"Assignment: hw1 (Real)":Total\na@x.edu:@:7.50\n', "6.5"),
        ('Email address,Assignment: hw1 (Real),Total\nb@x.edu,-,-\na@x.edu,@,"7,50"\n', '"6,5"'),
        (
            "Courriel\tDevoir\xa0: hw1 (Brut)\tDevoir\xa0: hw1 (Pourcentage)\na@x.edu\t@\t7,50 %",
            "6,5",
        ),
        ("Mail;Aufgabe: hw1 (Prozent);Aufgabe: hw1 (Punkte)\r\na@x.edu;-;@\r\n", "6,5"),
        (
            '\ufeff"email",,hw1,notes\n\na@x.edu,,@,"- see  me\r\n=1 ""e\u0301"" "\nb@x.edu,,,+1\n',
            "6.5",
        ),
    ],
)
def test_only_the_score_changes_and_it_takes_the_files_decimal_mark(marked, run, before, after):
    def text(score):
        return f"{score}".join(re.split(r"@(?!x)", before))

    run("export", "hw1", "--into", marked.file("lms.csv", text("-")), "--to", "up.csv")
    assert (marked.root / "up.csv").read_bytes() == text(after).encode()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    notes=st.lists(st.text(" -=+@'\",;:\n\xa0é1a", max_size=6), min_size=3, max_size=3),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_splicing_keeps_every_other_byte(tmp_path_factory, notes, separator, quoting, encoding):
    def content(score):
        rows = [[f"s{i}", note, score if i == 1 else "-", "x"] for i, note in enumerate(notes)]
        writer = csv.writer(text := io.StringIO(), delimiter=separator, quoting=quoting)
        writer.writerows([["id", "note", "hw1", "end"], *rows])
        return text.getvalue().encode(encoding)

    (path := tmp_path_factory.getbasetemp() / "spliced.csv").write_bytes(content("-"))
    grid = read_grid(path, encoding=encoding)
    assume(grid.separator == separator)
    assert spliced(grid, {(1, 2): "6.5"}) == content("6.5")


def test_a_column_that_states_no_maximum(marked, run):
    text = "Email address,Assignment: hw1 (Real)\na@x.edu,-\nb@x.edu,{}\n"
    said = run("export", "hw1", "--into", marked.file("lms.csv", text.format("-")))
    assert "Check that the LMS has it out of 10" in said
    download = marked.file("lms.csv", text.format("85.00"))
    with pytest.raises(RegkitError, match="holds a score of 85"):
        run("export", "hw1", "--into", download)
    run("export", "hw1", "--into", download, "--out-of", 100, "--scale", "--to", "up.csv")
    assert rows_of("up.csv")[0]["Assignment: hw1 (Real)"] == "65"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CANVAS.replace("10.00", "0.00"), []),
        (CANVAS.replace("Points Possible", "Mögliche Punkte").replace("10.00", '"100,00"'), []),
        (
            "email,Assignment: hw1 (Percentage)\na@x.edu,-\n",
            ["--column", "Assignment: hw1 (Percentage)"],
        ),
    ],
)
def test_other_ways_to_state_another_maximum(marked, run, text, options):
    with pytest.raises(RegkitError, match="out of 10, but"):
        run("export", "hw1", "--into", marked.file("lms.csv", text), *options)


def test_a_column_of_a_workbook_is_wide_enough_for_its_names():
    content = xlsx_bytes({"Scores": [["Student id", "Last name"], ["s1"], ["s2", "x" * 25]]})
    assert openpyxl.load_workbook(io.BytesIO(content)).active.column_dimensions["B"].width > 25
