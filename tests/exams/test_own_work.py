import pytest
from bs4 import BeautifulSoup

from autograder.collection.exchange import collect_exchange
from autograder.grading.batch import grade_assignment
from tests.term.classroom import answered, autograder, hand_in, new_course, sample_of

TRICK = "</pre><script>x</script> ![a](http://127.0.0.1/a) $b$ **c** ```"
DRAWS = "import matplotlib.pyplot as plt\nplt.plot([1, 2])\n"


def papers(course, file):
    page = BeautifulSoup((course.root / "exams/viva" / file).read_bytes(), "html.parser")
    return {article.header.b.text: article for article in page.select("article")}


def graded(course, **notebooks):
    for student, changes in notebooks.items():
        hand_in(course, student, answered(course, student, **changes))
    collect_exchange(course, "quiz")
    grade_assignment(course, "quiz", unconfined=True, quiet=True)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("own") / "course", ["ada", "ben", "cy", "di"])
    blank = dict.fromkeys(["slope", "spread", "top"])
    graded(
        course,
        ada={"top": DRAWS + "top = 'C1'  # a note to self", "spread": None},
        ben=blank | {"top": f"'''\n```\n'''\ntop = {TRICK!r}"},
        cy=blank,
    )
    said = autograder(course, "exam", "viva", "--about", "quiz")
    assert "(nothing to ask about): cy" in said and "(missing): di" in said
    return course


def test_a_paper_has_the_students_own_number_and_figure_and_a_flaw_on_their_data(course):
    paper, key = papers(course, "paper-1.html")["(ada)"], papers(course, "key-1.html")["(ada)"]
    sample = sample_of(course, "ada")
    number, flaw, figure = paper.select("section")
    assert f"{sample['x'].cov(sample['y']) / sample['x'].var():.6g}" in number.text
    assert f"{sample['y'].std() * (11 / 12) ** 0.5:.6g}" in flaw.text
    assert figure.img["src"].startswith("data:image/png") and "note to self" not in figure.text
    assert "You divided by" in key.text and "You divided by" not in paper.text


@pytest.mark.parametrize("file", ["paper-1.html", "key-1.html"])
def test_a_students_text_stays_text(course, file):
    paper = papers(course, file)["(ben)"]
    assert TRICK in paper.find("strong", string=lambda text: "script" in text).text
    assert not paper.select("script, img, a")


def test_late_work_gets_a_new_batch_and_the_first_stays(course):
    first = (course.root / "exams/viva/paper-1.html").read_bytes()
    graded(course, di={})
    hand_in(course, "ada", answered(course, "ada"))
    collect_exchange(course, "quiz")
    assert "about earlier work: ada" in autograder(course, "exam", "viva")
    assert list(papers(course, "paper-2.html")) == ["(di)"]
    assert (course.root / "exams/viva/paper-1.html").read_bytes() == first
