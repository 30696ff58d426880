import pytest
from bs4 import BeautifulSoup

import regkit as rk
from autograder.collection.exchange import collect_exchange
from autograder.feedback.page import Pages
from autograder.grading.batch import grade_assignment
from autograder.marking.guides import _guides
from tests.term.classroom import (
    QUIZ,
    answered,
    autograder,
    download,
    hand_in,
    new_course,
    sample_of,
)

TRICK = "</pre><script>x</script> ![a](http://127.0.0.1/a) $b$ **c** ```"
QUOTE = "Your largest x is {eval}`sample['x'].max():.3f`."
PLOT = "```{plot}\n:alt: Your x.\nsample['x'].plot(label='unseen')\n```"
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
    source = tmp_path_factory.mktemp("own") / "quiz.md"
    text = QUIZ.read_text().replace("as `slope`.", f"as `slope`.\n\n{QUOTE}")
    source.write_text(text.replace("slope mean?", f"slope mean?\n\n{QUOTE}\n{PLOT}"))
    course = new_course(source.with_name("course"), ["ada", "ben", "cy", "di"], sources=[source])
    blank = dict.fromkeys(["slope", "spread", "top"])
    graded(
        course,
        ada={"top": DRAWS + "name = 'case #1'\ntop = 'C1'# a note to self", "spread": None},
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
    assert "name = 'case #1'" in figure.text
    assert "You divided by" in key.text and "You divided by" not in paper.text


@pytest.mark.parametrize("file", ["paper-1.html", "key-1.html"])
def test_a_students_text_stays_text(course, file):
    paper = papers(course, file)["(ben)"]
    assert TRICK in paper.find("strong", string=lambda text: "script" in text).text
    assert not paper.select("script, img, a")


def test_each_student_reads_their_own_values_in_a_prompt(course, tmp_path, capsys):
    folder = download(course, tmp_path)
    notebook = (folder / "quiz.ipynb").read_text()
    assert notebook.count("rk.my_question(") == 2 and "What does the slope mean?" in notebook
    assert "largest x" not in notebook and "unseen" not in notebook
    for student in "ben", "ada":
        words = f"Your largest x is {rk.my_data(student, folder=folder)['sample']['x'].max():.3f}."
        rk.my_question("meaning")
        assert f'{words}\\n\\n<img src="data:image/png' in capsys.readouterr().out
    assert words in Pages(course, "quiz", closed=False).page("ada")
    assert words in _guides(course, "quiz", "ada")["meaning"].model
    assert words in papers(course, "paper-1.html")["(ada)"].text


def test_late_work_gets_a_new_batch_and_the_first_stays(course):
    first = (course.root / "exams/viva/paper-1.html").read_bytes()
    graded(course, di={})
    hand_in(course, "ada", answered(course, "ada"))
    collect_exchange(course, "quiz")
    assert "about earlier work: ada" in autograder(course, "exam", "viva")
    assert list(papers(course, "paper-2.html")) == ["(di)"]
    assert (course.root / "exams/viva/paper-1.html").read_bytes() == first
