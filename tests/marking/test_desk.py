"""The desk's rules, through its pages. The quiz's written question has lines of 1, 1.5 and 0.5."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import nbformat
import numpy as np
import pytest
import requests
from bs4 import BeautifulSoup
from nbformat.v4 import new_markdown_cell

from autograder.course.records import editing_records
from autograder.course.submitted import stamp_of
from autograder.marking.signin import Links
from tests.grading import ordinary
from tests.marking.staffroom import (
    ANSWERS,
    AUTOMATIC,
    Marker,
    exported,
    hand_marks,
    in_formgrader,
    serving,
)
from tests.term.classroom import answered, autograder, edit_source, sample_of
from tests.term.test_feedback import page_of, words_of


def grade(course, name="quiz"):
    autograder(course, "grade", name, "--unconfined", "--jobs", 1)


def hand_in_again(course, student, **changes):
    folder = course.folder("submitted", "quiz", student)
    nbformat.write(answered(course, student, **changes), folder / "quiz.ipynb")
    (folder / "timestamp.txt").write_text("2099-01-01 00:00:00 UTC")


def feedback(course, student, name="quiz"):
    autograder(course, "feedback", name)
    return words_of(page_of(course, student, name, name))


def slope_of(course, student):
    sample = sample_of(course, student)
    return np.cov(sample.x, sample.y)[0, 1] / sample.x.var()


def test_an_answer_comes_with_its_own_numbers_and_without_its_name(course, url):
    kim = Marker(url, "Kim").open("ben02")
    slope = slope_of(course, "ben02")
    assert f"the mean rises by {slope:.3f} a unit" in kim.text("#model")
    assert f"gives the slope, {slope:.3f}, with its units." in kim.text("#marking")
    assert "Mark against the student's own slope." in kim.text(".notes")
    assert f"1. The slope 4/4 {slope:.5g}" in kim.text("#context")
    assert kim.page.select_one(".paper math")
    notebook = kim.page.select_one("[data-key=n]")["data-open"]
    pages = [kim.url, notebook, "./", kim.page.select("nav a")[-1]["href"]]
    assert "polyfit" in kim.fetch(notebook)[0].text
    for page in pages:
        shown = str(kim.fetch(page + ("&" if "?" in page else "?") + "names=1")[0])
        assert not any(student in shown for student in ANSWERS)
    assert "ben02" in Marker(url, "Prof").go(kim.url).follow("Show names").text("h1")


def test_near_copies_are_flagged_and_neighbours(url):
    kim, numbers = Marker(url, "Kim"), {}
    for student in "ada01", "cy03":
        assert "Near copy" in kim.open(student).text("#answer")
        numbers[student] = int(kim.text("h1").split()[1])
    assert abs(numbers["ada01"] - numbers["cy03"]) == 1
    both = kim.fetch(kim.page.find("button", string="Compare")["data-open"])[0].text
    assert "Apple" in both and "Cherry" in both
    assert "Near copy" not in kim.open("ed05").text("#answer")


def test_students_see_what_cost_them_marks(course, url):
    kim = Marker(url, "Kim")
    kim.open("ada01").edit("new", text="confuses x and y.", value="-0,5")
    kim.save(1, 0, 1, 1, comment="See *2.2*.")
    kim.open("ben02").save(0.5, 1, 1, 0)
    kim.open("cy03").save(1, 1, 1, 0)
    in_formgrader(course, "di04", 2)
    assert hand_marks(course) == {"ada01": 1, "ben02": 2.5, "cy03": 3, "di04": 2}
    ada, ben, cy, di = (feedback(course, s) for s in ("ada01", "ben02", "cy03", "di04"))
    assert f"−1.5 Missed: gives the slope, {slope_of(course, 'ada01'):.3f}, with" in ada
    assert "−0.5 confuses x and y." in ada and "See 2.2" in ada and "conditional" not in ada
    assert "−0.5 Partly missed: speaks of the conditional mean." in ben
    assert "Some marks" not in ada + ben and "conditional" not in cy
    assert "A full answer speaks of the conditional mean." in di


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, "press 0 if it earns none"),
        ({"adjustment": "1"}, "tells the student why"),
        ({"adjustment": "nan", "comment": "x"}, "must be a number"),
        ({"adjustment": "4", "comment": "x"}, "cannot exceed 3"),
        ({"none": "on", "comment": "x" * 10_001}, "10,000 characters"),
    ],
)
def test_bad_input_gives_no_mark(course, url, fields, words):
    kim = Marker(url, "Kim").follow("Mark")
    assert kim.save(**fields) == 400 and words in kim.said
    assert hand_marks(course) == {}


def test_a_mark_changed_in_formgrader_wins(course, url):
    kim = Marker(url, "Kim")
    for student in "ada01", "ben02":
        kim.open(student).save(1, 0, 0)
    in_formgrader(course, "ada01", 2)
    # The first edit makes the old ticks worth what formgrader gave.
    for value in 2, 0.25:
        kim.edit(1, value=value)
        assert hand_marks(course) == {"ada01": 2, "ben02": value}
    assert "Marked outside the desk" in kim.open("ada01").text()
    kim.save(comment="Only a comment.")
    assert hand_marks(course)["ada01"] == 2


def test_the_class_report_names_the_lines_that_cost_most_under_the_students_title(course, url):
    kim = Marker(url, "Kim")
    for student, ticks in {"ada01": (1, 0, 0), "ben02": (0, 0, 1), "cy03": (1, 0, 1)}.items():
        kim.open(student).save(*ticks)
    autograder(course, "report", "quiz")
    page = (course.root / "exports/quiz-report.html").read_text(encoding="utf-8")
    words = " ".join(BeautifulSoup(page, "html.parser").get_text(" ").split())
    # The blank answer fails too.
    assert "4 of 4 (100%) Question 4 (marked by hand)" in words
    assert "3 lost points on this line of the rubric: gives the slope, …, with its units." in words
    assert "1 lost points on this line of the rubric: claims no cause." in words


def test_a_save_on_a_mark_that_changed_is_refused(course, url):
    kim, lou = (Marker(url, name).open("ada01") for name in ("Kim", "Lou"))
    assert "Kim has this answer open" in lou.text()
    assert lou.save(1, 0, 0) == 200
    assert kim.save(1, 1, 1) == 409 and "Lou changed this mark meanwhile, to 1" in kim.said
    assert kim.go(kim.url).save(0, 1, 0) == 200
    lou.undo()
    assert "Not undone" in lou.said and hand_marks(course) == {"ada01": 1.5}


def test_markers_who_race_each_get_other_answers(course, url):
    def work(name):
        marker, done = Marker(url, name).go(start), []
        while marker.page.select_one("#marking"):
            done.append(marker.student)
            assert marker.save(1, 0, 1) == 200, marker.said
        return done

    start = Marker(url, "Kim").page.find("a", string="Mark")["href"]
    with ThreadPoolExecutor(3) as pool:
        done = sum(pool.map(work, ["Kim", "Lou", "Max"]), [])
    assert sorted(done) == sorted(hand_marks(course)) == sorted(ANSWERS)[:5]


def test_a_request_that_is_sent_twice_counts_once(course, url):
    kim = Marker(url, "Kim").open("ada01")
    kim.save(1, 0, 0)
    shown = kim.open("ben02").page
    for _ in range(2):
        kim.page = shown
        assert kim.save(1, 1, 0) == 200
    shown = kim.page
    for _ in range(2):
        kim.page = shown
        kim.undo()
    assert hand_marks(course) == {"ada01": 1}


def test_undo_goes_back_through_marks_and_rubrics(course, url):
    kim = Marker(url, "Kim")
    kim.open("ada01").save(1, 1, 0, comment="First.")
    kim.open("ada01").save(1, 0, 1, comment="Second.")
    kim.edit(1, remove="on")
    assert hand_marks(course) == {"ada01": 0.5}
    kim.undo()
    assert hand_marks(course) == {"ada01": 1.5}
    Marker(url, "Lou").follow("4. meaning").edit(2, value=1)
    kim.undo()
    assert hand_marks(course) == {"ada01": 2} and kim.text("textarea") == "First."
    kim.undo()
    assert exported(course)["ada01"] is None and "Not marked" in kim.text()


def test_two_can_edit_the_rubric_but_not_one_line(url):
    kim, lou = (Marker(url, name).follow("4. meaning") for name in ("Kim", "Lou"))
    stale = lou.editor()
    kim.edit(1, text="names the mean.")
    assert lou.edit(1, stale, text="says mean.") == 400 and "names the mean" in lou.said
    assert lou.edit(3, stale, text="is careful.") == 200
    assert "names the mean." in lou.text() and "is careful." in lou.text()


def test_an_answer_that_is_handed_in_again_is_marked_again(course, url):
    kim, lou = Marker(url, "Kim"), Marker(url, "Lou").open("ben02")
    kim.open("ada01").save(1, 1, 0)
    hand_in_again(course, "ada01", meaning="Apple. New.", slope="slope = 12.345")
    hand_in_again(course, "ben02", meaning="Berry. New.")
    grade(course)
    assert lou.save(1, 1, 1) == 409 and "handed in again" in lou.said
    kim.edit(1, value=0.5)
    kim.undo(), kim.undo()
    assert "Not undone" in kim.said and exported(course)["ada01"] is None
    assert "This changed after it was given 2.5" in kim.open("ada01").text()
    assert "rises by 12.345" in kim.text("#model")
    kim.save()
    assert exported(course)["ada01"] == AUTOMATIC - 4 + 2.5


def test_marks_follow_new_points_and_a_new_rubric_in_the_source(course, url):
    prof = Marker(url, "Prof")
    prof.open("ada01").save(1, 0, 1)
    edit_source(course, ":points: 3", ":points: 6")
    autograder(course, "release", "quiz")
    grade(course)
    assert "Marked by Prof" in prof.open("ada01").text() and prof.text("#total") == "3"
    assert "−3 Missed: gives the slope" in feedback(course, "ada01")
    edit_source(course, "- 1: speaks of the conditional mean.\n", "")
    edit_source(
        course,
        "- 0.5: claims no cause.",
        "- 2: claims no causes.\n- 2.5: speaks of the conditional mean.",
    )
    assert "has changed" in prof.go(prof.url).text() and hand_marks(course) == {"ada01": 3}
    prof.post(prof.page.find("button", string="Use its lines")["data-post"])
    assert hand_marks(course) == {"ada01": 4.5}


def test_how_the_markers_differ(course, url):
    given = {"Kim": {"ada01": (1, 1, 1), "ben02": (1, 1, 0), "cy03": (0, 1, 1)}}
    given["Lou"] = {"di04": (1, 0, 0), "ed05": (0, 0, 1)}
    for name, marks in given.items():
        for student, ticks in marks.items():
            (marker := Marker(url, name)).open(student).save(*ticks)
    assert not marker.go(url).follow("4. meaning").page.select_one("#habits")
    table = Marker(url, "Prof").follow("4. meaning").text("#habits")
    # R: t.test(c(3, 2.5, 2), c(1, 0.5))$conf.int
    assert "Kim 3 2.50 +1.75 (+0.51 to +2.99) 67% 100% 67%" in table
    assert "Lou 2 0.75 -1.75 (-2.99 to -0.51) 50% 0% 50%" in table


def test_a_regrade_changes_one_mark_and_is_logged(course, url):
    prof = Marker(url, "Prof")
    prof.open("ada01").save(1, 0, 0)
    prof.go("./student?name=quiz&student=ada01")
    slope, written = ('form[aria-label="1. The slope"]', 'form[aria-label="4. meaning"]')
    assert prof.send(slope, score=3) == 400 and "needs a reason" in prof.said
    assert prof.send(slope, score=5, reason="x") == 400 and "from 0 to 4" in prof.said
    prof.send(slope, score=3, reason="Copied from a slide.")
    prof.send(written, score=2, reason="The units are in the figure.")
    assert "Prof quiz slope ada01 regraded: 4 → 3 Copied from a slide." in prof.text()
    kim = Marker(url, "Kim").open("ada01")
    assert kim.save(1, 1, 1) == 400 and "The instructor regraded" in kim.said
    kim.edit(1, value=0.5)
    grade(course)
    assert exported(course)["ada01"] == AUTOMATIC - 1 + 2
    assert "Regraded The units are in the figure." in feedback(course, "ada01")


def test_held_work_is_settled_from_the_front_page(course, url):
    folder = course.folder("submitted", "quiz", "ada01")
    nbformat.write(answered(course, "ben02", meaning=None), folder / "quiz.ipynb")
    (course.folder("submitted", "quiz", "cy03") / "quiz.ipynb").write_text("{")
    grade(course)
    prof = Marker(url, "Prof")
    assert "worked on the data of ben02" in prof.text() and "cy03 unreadable" in prof.text()
    assert "2 of 5" in prof.text() and "ben02" not in Marker(url, "Kim").text()
    assert exported(course)["ada01"] is None
    prof.send(prof.page.find("button", string="Accept its marks").parent)
    prof.send(prof.page.find("button", string="Set the final score").parent, score="4,5")
    assert "Held back" not in prof.text()
    assert exported(course)["ada01"] == AUTOMATIC and exported(course)["cy03"] == 4.5
    assert "cy03 score set to 4.5" in prof.follow("Log").text()


def test_work_of_unknown_time_is_settled_singly_or_together(course, url):
    settings = course.root / "course.toml"
    settings.write_text(settings.read_text().replace("per_day = 0", "per_day = 10"))
    autograder(course, "due", "quiz", "2020-01-01 12:00")
    with editing_records(course) as records:
        records.downloads["quiz"] = {stamp_of(course, "quiz", s): [] for s in ANSWERS}
    prof = Marker(url, "Prof")
    for student in "ada01", "ben02":
        prof.open(student).save(1, 1, 1)
    late = prof.go(url).page.find("button", string="Count it this late").parent
    assert prof.send(late, days="1.5") == 400 and "whole number" in prof.said
    prof.send(late, days="2")
    assert prof.send(late, days="3") == 409
    prof.send(prof.page.find("button", string="Count them all as on time").parent)
    scores = exported(course)
    assert (scores["ada01"], scores["ben02"]) == (10 * 0.8, 10)


def test_answers_marked_before_a_line_was_added_can_be_gone_through(course, url):
    kim = Marker(url, "Kim")
    for student in "ada01", "ed05":
        kim.open(student).save(1, 1, 0)
    kim.edit("new", text="is rude.", value=-1)
    kim.open("ben02").save(1, 0, 0, 0, adjustment="0.25", comment="Nearly.")
    kim.go(url).follow("4. meaning").follow("Go through them")
    for _ in range(2):
        kim.save(1, 1, 0, 1)
    assert "before a line was added" not in kim.text()
    assert hand_marks(course) == {"ada01": 1.5, "ed05": 1.5, "ben02": 1.25}
    assert "adjusted this by +0.25. From the marker Nearly." in feedback(course, "ben02")


def test_each_link_opens_only_its_own_doors(course):
    (links := Links(course)).add("Kim")
    with serving(course, links) as url:
        for page in "", "desk.js", "?token=wrong", "?token=", "?token=é":
            assert requests.get(url + page).status_code == 403
        kim = Marker(f"{url}?token={links.tokens['Kim']}", "").follow("Mark")
        for page in "student?name=quiz&student=ada01", "log", "markers":
            assert kim.web.get(url + page).status_code == 403
        for action in "regrade", "settle", "markers", "adopt":
            assert kim.post(action) == 403
        for page in "secret.txt", "..%2Fsecret.txt", "base.html.j2", "terminals/1":
            assert kim.web.get(url + page).status_code == 404
        # As another site's form would come: with the cookie, and without the page's own token.
        assert kim.web.post(url + "undo").status_code == 403
        once = f"{url}?token={links.single_use}"
        assert [requests.get(once).status_code for _ in range(2)] == [200, 403]
        links.remove("Kim")
        assert kim.save(1, 1, 1) == 403 and hand_marks(course) == {}


def test_an_ordinary_assignment_is_marked_by_its_mark_scheme(tmp_path):
    scheme = "Be kind.\n\n- 1 mark for a plot\n* has labels (2 points)\n- 3: draws a conclusion"
    task = f"Explore.\n\n=== BEGIN MARK SCHEME ===\n{scheme}\n=== END MARK SCHEME ==="
    task = ordinary.cell("explore", task, new_markdown_cell, 6, task=True, locked=True)
    course = ordinary.make_course(tmp_path, {"hw1": [*ordinary.master_cells(), task]})
    work = ordinary.inserted(ordinary.worked(course), "explore", new_markdown_cell("My plot."))
    ordinary.submit(course, "ann", work)
    grade(course, "hw1")
    with serving(course) as url:
        kim = Marker(url, "Kim").follow("Mark")
        assert (kim.text(".paper"), kim.text("#model")) == ("It is so.", "Because.")
        kim.save(0.7)
        kim.go(url).follow("Mark")
        assert (kim.text(".paper"), kim.text(".notes")) == ("My plot.", "Be kind.")
        kim.save(1, 0, 1)
    assert exported(course, "hw1") == {"ann": 10 + 3.5 + 4}
    page = feedback(course, "ann", "hw1")
    assert "−2 Missed: has labels" in page and "Be kind" not in page


def test_rubrics_of_a_newer_format_are_refused(course, url):
    with closing(sqlite3.connect(course.root / "gradebook.db")) as book, book:
        book.execute("update regkit_format set format = 2")
    for command in ("mark", "--no-browser"), ("feedback", "quiz"):
        assert "from a newer regkit" in autograder(course, *command, fails=True)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["quizz"], "Did you mean 'quiz'"),
        (["quiz", "slope"], "no written question slope"),
        (["--", "--port=9"], "This course has: quiz"),
    ],
)
def test_the_command_names_what_is_wrong(course, arguments, words):
    assert words in autograder(course, "mark", *arguments, fails=True)
