import html
import re
import shutil
import statistics
import zipfile
from html.parser import HTMLParser

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbformat.v4 import new_code_cell, new_notebook
from nbgrader.apps import NbGraderAPI
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange.default import ExchangeFetchFeedback

from autograder.course.folder import Course
from autograder.results.markup import rendered, rendered_answer, rendered_comment
from tests.term.classroom import answered, autograder, hand_in, new_course, sample_of

ACTIVE = [
    "<script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    "![x](http://example.invalid/x.png)",
    '<a href="javascript:alert(1)" title="$x$">',
    '<img alt="$x$" src="http://example.invalid/x.png">',
    '<iframe src="x"></iframe><link rel=stylesheet href=x>',
    "[x](javascript:alert(1))",
    r"$\href{javascript:alert(1)}{x}$",
    r"$\text{<script>alert(1)</script>}$",
    r"$$x$$ (a\"><script>alert(1)</script>)",
]


def assert_inert(page):
    class Check(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "link", "iframe", "object", "embed", "form")
            for name, value in attributes:
                assert not name.startswith("on")
                assert name != "src" or value.startswith("data:image/png;")
                assert name != "href" or not value.startswith("javascript:")

    Check().feed(page)


def words_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def page_of(course, student, name="quiz", notebook="quiz"):
    return (course.folder("feedback", name, student) / f"{notebook}.html").read_text("utf-8")


@given(st.lists(st.sampled_from([*ACTIVE, "`", "$", "$$", "\n\n", "> ", "\\"])))
def test_no_text_becomes_active(pieces):
    text = "".join(pieces)
    for page in rendered(text), rendered_comment(text), rendered_answer(text, lambda _: None):
        assert_inert(page)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    home = tmp_path_factory.mktemp("feedback")
    course = new_course(home / "stats", ["ada01", "ben02", "cy03"])
    with (course.root / "course.toml").open("r+") as settings:
        text = settings.read().replace("percent_per_day = 0", "percent_per_day = 10")
        settings.seek(0), settings.write(text)
    autograder(course, "due", "quiz", "2099-02-01 12:00")
    slip = 'spread = sample["y"].std(ddof=0)  # </pre><script>alert(1)</script>'
    late = answered(course, spread=slip, meaning="\n\n".join(ACTIVE))
    hand_in(course, "ada01", late, "2099-02-02 13:00:00.000000 UTC", cache=home / "ada01")
    hand_in(course, "ben02", answered(course), cache=home / "ben02")
    autograder(course, "collect", "quiz")
    (home / "lms").mkdir()
    nbformat.write(answered(course, "cy03", meaning=None), home / "lms" / "quiz-cy03.ipynb")
    autograder(course, "collect", "quiz", home / "lms")
    autograder(course, "grade", "quiz")
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade("meaning", "quiz", "quiz", "ada01")
        grade.manual_score, grade.needs_manual_grade = 2, False
        comment = gradebook.find_comment("meaning", "quiz", "quiz", "ada01")
        comment.manual_comment = "Say *on average*. <script>alert(2)</script>"
        gradebook.db.commit()
    assert "Held back, not yet marked: ben02." in autograder(course, "feedback", "quiz")
    return course


def fetched_by(course, student, folder):
    ExchangeFetchFeedback(
        coursedir=CourseDirectory(course_id="stats", assignment_id="quiz"),
        authenticator=Authenticator(),
        root=str(course.root.parent / "exchange"),
        cache=str(course.root.parent / student),
        assignment_dir=str(folder),
    ).start()
    return [path.read_text("utf-8") for path in folder.glob("quiz/feedback/*/quiz.html")]


def test_the_page_has_marks_mistakes_comments_sections_and_the_penalty(course):
    page = page_of(course, "ada01")
    text = words_of(page)
    # 4 + 1 + 1 + 2, less two days at a tenth of the 10 points.
    assert "6 / 10" in text and "earned 8. They came 2 days late" in text
    assert "spread 1 / 2 Mistake: divided by n 1.2 Spread" in text
    assert "You divided by n ." in text and "<math" in page
    assert f"The grader got {statistics.pstdev(sample_of(course, 'ada01')['y']):.6g}" in text
    assert "From the marker Say on average" in text
    assert "Reread 2.2 Reading a slope" in text and "Reread 2.1" not in text
    assert_inert(page)
    assert "A full answer speaks of the conditional mean" in text and "Some marks" not in text
    assert "A model answer" not in text


def test_feedback_reaches_its_student_alone(course, tmp_path):
    assert fetched_by(course, "ada01", tmp_path / "a") == [page_of(course, "ada01")]
    assert fetched_by(course, "ben02", tmp_path / "b") == []
    with zipfile.ZipFile(course.root / "returns" / "quiz-feedback.zip") as archive:
        assert archive.namelist() == ["quiz-cy03.html"]
        assert "7 / 10" in archive.read("quiz-cy03.html").decode()


def test_formgraders_buttons_return_the_same_page(course, tmp_path):
    ours, formgrader = page_of(course, "ada01"), NbGraderAPI(config=course.config)
    for press in formgrader.generate_feedback, formgrader.release_feedback:
        result = press("quiz", "ada01")
        assert result["success"], result
    assert fetched_by(course, "ada01", tmp_path) == [ours]


def test_an_ordinary_course_never_shows_its_hidden_tests(tmp_path):
    def cell(grade_id, code, **role):
        marks = {"grade": False, "solution": False, "locked": False, "task": False, **role}
        marks |= {"grade_id": grade_id, "schema_version": 3}
        return new_code_cell(code, metadata={"nbgrader": marks})

    test = (
        "### BEGIN HIDDEN TESTS\nassert double(40417) == 80834, 'try 40417'\n### END HIDDEN TESTS"
    )
    cells = [cell("f", "double = 0", solution=True), cell("check", test, grade=True, points=2)]
    course = tmp_path / "plain"
    (course / "source/ps1").mkdir(parents=True)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    master = new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(master, course / "source/ps1/p1.ipynb")
    (course / "nbgrader_config.py").write_text("c.Exchange.root = ''")
    autograder(course, "release", "ps1")
    notebook = nbformat.read(course / "release/ps1/p1.ipynb", 4)
    for student, body in ("ada", "print(x)"), ("ben", "raise type(f'E{x}', (Exception,), {})(x)"):
        notebook.cells[0].source = f"def double(x): {body}"
        (course / f"submitted/{student}/ps1").mkdir(parents=True)
        nbformat.write(notebook, course / f"submitted/{student}/ps1/p1.ipynb")
    drawing = "%matplotlib widget\nimport matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()"
    notebook.cells[0].source = f"{drawing}\ndef double(x): return 2 * x"
    (course / "submitted/cy/ps1").mkdir(parents=True)
    nbformat.write(notebook, course / "submitted/cy/ps1/p1.ipynb")
    autograder(course, "grade", "ps1")
    autograder(course, "feedback", "ps1")

    right = (course / "feedback/cy/ps1/p1.html").read_text("utf-8")
    assert "2 / 2" in right and "The figure that your code drew" in right

    pages = [(course / f"feedback/{s}/ps1/p1.html").read_text("utf-8") for s in ("ada", "ben")]
    assert "A test failed with AssertionError" in words_of(pages[0])
    for page in pages:
        assert "0 / 2" in page and "def double(x)" in page and "40417" not in page
        assert_inert(page)


def test_status_notices_what_changed_after_the_feedback(course, tmp_path):
    copy = Course(shutil.copytree(course.root, tmp_path / "stats"))
    settings = copy.root / "course.toml"
    settings.write_text(re.sub(r'exchange = ".*"', 'exchange = ""', settings.read_text()))
    autograder(copy, "feedback", "quiz")
    assert "up-to-date feedback" not in autograder(copy, "status")
    with copy.gradebook() as gradebook:
        gradebook.find_submission("quiz", "ada01").notebooks[0].comments[0].manual_comment = "New."
        gradebook.db.commit()
    assert "1 without up-to-date feedback" in autograder(copy, "status")
    autograder(copy, "feedback", "quiz")
    assert "up-to-date feedback" not in autograder(copy, "status")
    autograder(copy, "extend", "quiz", "ada01", "1 week")
    assert "1 without up-to-date feedback" in autograder(copy, "status")
