"""The term's grades. Every expected figure is worked out here by hand, or by trying all choices."""

import itertools
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.scheme import Group
from regkit.errors import RegkitError
from tests.records.school import CANVAS, rows_of

SCHEME = """
percent_per_day = 10
[grades]
letters = { A = 90, B = 80, C = 70, F = 0 }
[grades.groups]
work = { weight = 60, items = ["hw1", "quiz1", "quiz2"], drop_lowest = 1 }
exams = { weight = 40, items = ["final"] }
"""


@pytest.fixture
def term(school, run):
    school.policy(SCHEME)
    run("roster", school.file("list.csv", CANVAS))
    run("due", "hw1", "2020-03-01 17:00")
    school.grade("ann", (3, 5, 2), "2020-03-02 12:00:00 UTC")  # 10, less 1 for a day late
    school.grade("bo", (3, 0, None), "2020-03-01 12:00:00 UTC")
    sheets = {
        ("quiz1", 5): "id,quiz1\nann,2\nbo,4\nzoe,5\n",
        ("quiz2", 20): "Quiz two\n\nUsername;Q1;Quiz 2\nANN;9;18,0\nbo;1;EX\nzoe;2;15,5\n",
        ("final", 50): "Student ID\tresult\n00123\t45\n456\t30\n00789\t40\n00999\t1\n",
    }
    for (name, points), text in sheets.items():
        run("scores", name, school.file(f"{name}.csv", text), "--out-of", points)
    return school


def grades(school, run, *options):
    run("grades", *options)
    rows = rows_of(school.root / "exports/grades.csv")
    return {row["student"]: (row["term %"], row["letter"]) for row in rows}


def test_unmarked_and_missing_work_are_never_zero_unasked(term, run):
    # Ann drops 2/5: 0.6 * (90 + 90) / 2 + 0.4 * 90, exactly on the boundary.
    assert grades(term, run) == {"ann": ("90", "A"), "bo": ("", ""), "zoe": ("", "")}
    assert "bo: hw1 (not yet marked)" in run("grades")
    # Zoe drops the zero: 0.6 * (100 + 77.5) / 2 + 0.4 * 80.
    assert grades(term, run, "--missing-as-zero")["zoe"] == ("85.25", "B")
    assert grades(term, run, "--missing-as-zero")["bo"] == ("", "")
    run("extend", "hw1", "zoe", "2099-01-01")
    assert grades(term, run, "--missing-as-zero")["zoe"] == ("", "")


def test_excused_work_is_left_out_and_the_lowest_is_still_dropped(term, run):
    run("excuse", "hw1", "zoe")
    run("excuse", "hw1", "bo")
    run("excuse", "final", "ann")
    expected = {"ann": ("90", "A"), "bo": ("72", "C"), "zoe": ("92", "A")}
    assert grades(term, run) == expected  # Bo keeps his one quiz: 0.6 * 80 + 0.4 * 60.
    run("export", "hw1", "--into", term.file("book.csv", CANVAS))
    filled = rows_of(term.root / "exports/book-filled.csv")
    assert [row["hw1 (77)"] for row in filled[2:5]] == ["9", "EX", "EX"]
    run("excuse", "hw1", "bo", "--undo")
    run("accept", "final", "zoe", "--score", 20)
    assert grades(term, run) == expected | {"bo": ("", ""), "zoe": ("76", "C")}


@pytest.mark.parametrize(
    ("option", "cells"), [([], ["90", "", "85.25"]), (["--letters"], ["A", "", "B"])]
)
def test_the_grades_go_into_an_lms_column(term, run, option, cells):
    book = term.file("book.csv", CANVAS.replace("hw1", "Course").replace("10.00", "100.00"))
    run("grades", "--missing-as-zero", "--into", book, "--column", "Course", *option)
    assert [r["Course (77)"] for r in rows_of(term.root / "exports/book-filled.csv")[2:5]] == cells
    with pytest.raises(RegkitError, match="out of 10. Make it out of 100"):
        run("grades", "--into", term.file("book.csv", CANVAS), "--column", "hw1")


def test_items_without_scores_are_left_out_only_when_asked(term, run):
    term.policy(SCHEME.replace('["final"]', '["finale"]'))
    with pytest.raises(RegkitError, match="lists finale.*Did you mean 'final'"):
        run("grades")
    said = run("grades", "--so-far")
    assert "(no scores yet): finale" in said and "(in no group): final" in said


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("weight = 40", "weight = 30", "add up to 90"),
        ("drop_lowest", "drop_lowst", "Did you mean 'drop_lowest'"),
        ("drop_lowest = 1", "drop_lowest = 3", "from 0 to 2"),
        ('["final"]', '["hw1"]', "hw1 is listed twice"),
        (", F = 0", "", "the lowest must be 0"),
        ("[grades.groups]", "[groups]", "grades.groups is missing"),
    ],
)
def test_a_faulty_scheme_is_refused(school, run, old, new, cause):
    school.policy(SCHEME.replace(old, new))
    with pytest.raises(RegkitError, match=cause):
        run("grades")


@pytest.mark.parametrize("cell", ["51", "-3", "forty", "1.2.3"])
def test_a_sheet_with_one_bad_score_changes_nothing(term, run, cell):
    with pytest.raises(RegkitError, match="line 3"):
        run("scores", "final", term.file("again.csv", f"id,score\nann,1\nbo,{cell}\n"))
    assert grades(term, run)["ann"] == ("90", "A")


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(1, 30)), min_size=1, max_size=7),
    st.integers(0, 4),
)
def test_the_items_dropped_are_the_best_of_all_choices(pairs, dropped):
    scores = {str(i): (Fraction(a), Fraction(b)) for i, (a, b) in enumerate(pairs)}
    choices = itertools.combinations(pairs, max(len(pairs) - dropped, 1))
    best = max(Fraction(sum(a for a, _ in kept), sum(b for _, b in kept)) for kept in choices)
    group = Group("g", Fraction(100), list(scores), dropped, by_points=True)
    assert group.share(scores)[0] == best


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,Section,Exam score\nann,1,41/50\n", "--column"),
        ("id,Exam 1,Points\nann,41,50\n", "--column"),
        ("id,result\nann,0.82\nbo,1\n", "--out-of 1"),
    ],
)
def test_a_sheet_that_could_be_misread_is_refused(term, run, text, cause):
    with pytest.raises(RegkitError, match=cause):
        run("scores", "final", term.file("again.csv", text))


def test_an_excuse_and_a_score_are_not_undone_by_accident(term, run):
    run("excuse", "final", "bo")
    run("scores", "final", term.file("again.csv", "id,score\nbo,0\n"))
    assert "1 excused: bo" in run("status", "final")
    with pytest.raises(RegkitError, match="set by hand"):
        run("accept", "final", "ann")
    assert "missing." in run("accept", "final", "ann", "--undo")


def test_work_excused_in_the_lms_alone_stops_the_grades(term, run):
    book = CANVAS.replace("Current Score", "Course").replace("zoe,A,,", "zoe,A,EX,")
    with pytest.raises(RegkitError, match="autograder excuse hw1 zoe"):
        run("grades", "--missing-as-zero", "--into", term.file("b.csv", book), "--column", "Course")
