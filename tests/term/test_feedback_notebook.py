import io
import re
import zipfile
from urllib.parse import quote

import nbformat
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from autograder.feedback.notebook import as_notebook
from autograder.results.markup import rendered, rendered_answer
from tests.records.school import zipped
from tests.term.classroom import answered, autograder, new_course
from tests.term.test_feedback import ACTIVE, assert_inert, page_of


def shown(content):
    notebook = nbformat.reads(content.decode(), as_version=4)
    nbformat.validate(notebook)
    assert {cell.cell_type for cell in notebook.cells} == {"markdown"}
    return "".join(MarkdownIt().render(cell.source) for cell in notebook.cells)


def test_canvas_gets_each_file_in_the_form_that_its_name_promises(tmp_path):
    course = new_course(tmp_path / "stats", ["ada01", "ben02"])
    code = "spread = 1\n\n# ![x](http://example.invalid/x.png) </pre>\n\n#<script>alert(1)</script>"
    ada = answered(course, "ada01", spread=code, meaning="\n\n".join(ACTIVE))
    files = {
        "anon_aaaaa_1_quiz-ada01.ipynb": nbformat.writes(ada),
        "anon_bbbbb_2_quiz-ben02.zip": zipped(
            {"a.ipynb": nbformat.writes(answered(course, "ben02"))}
        ),
    }
    (tmp_path / "download.zip").write_bytes(zipped(files))
    autograder(course, "collect", "quiz", tmp_path / "download.zip")
    autograder(course, "grade", "quiz")
    autograder(course, "feedback", "quiz", "--unfinished")
    with zipfile.ZipFile(course.root / "returns" / "quiz-feedback.zip") as archive:
        assert archive.namelist() == [*files]
        notebook, packed = map(archive.read, files)
    assert zipfile.ZipFile(io.BytesIO(packed)).namelist() == ["quiz-feedback.html"]
    assert_inert(shown(notebook))
    said, page = (
        BeautifulSoup(h, "html.parser") for h in (shown(notebook), page_of(course, "ada01"))
    )
    for formula in page.select("math"):
        formula.clear()
    assert all(words in said.get_text() for words in page.main.stripped_strings)


def test_formulas_and_pictures_are_in_the_forms_that_jupyterlab_shows():
    words = rendered(r"$\hat\beta_1^2 < \frac{a}{\sqrt{n}}$")
    page = f'<main><section>{words}<img src="data:image/png;base64,AAAA"></section></main>'
    cell = nbformat.reads(as_notebook(page).decode(), as_version=4).cells[1]
    formula = re.sub(r"\s", "", re.search(r"\$(.*)\$", cell.source)[1])
    assert formula == r"\hat\beta_1^2<\frac{a}{\sqrt{n}}"
    assert cell.attachments == {"picture-1": {"image/png": "AAAA"}}
    assert 'src="attachment:picture-1"' in cell.source


def test_what_a_student_says_a_formula_was_can_do_nothing():
    forged = "".join(f'<math data-latex="{quote(text)}"></math>' for text in ACTIVE)
    page = shown(as_notebook(f"<main>{rendered_answer(forged, lambda _: None)}</main>"))
    assert_inert(page)
    assert "alert" in page and "\\href" not in page and page.count("$") == 2 * len(ACTIVE)
