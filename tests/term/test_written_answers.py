"""What JupyterLab shows of an answer, and what a marker typed, the feedback shows."""

import base64
import io
import os
import re
from pathlib import Path

import pytest
from nbformat.v4 import new_markdown_cell
from PIL import Image

from autograder.feedback.answers import shown_cell
from autograder.grading.cleaning import inert_markdown
from autograder.results.markup import rendered, rendered_comment
from tests.browser.conftest import browser as browser
from tests.term.classroom import answered, autograder, hand_in, new_course
from tests.term.test_feedback import page_of, words_of

# Each with the number of rows that it stacks.
FORMULAS = {
    r"So $$\begin{aligned} a &= b \\[2pt] &= c \end{aligned}$$ holds.": 2,
    "\\begin{align}\ny &= \\beta_0 + \\beta_1 x \\label{a} \\\\\n&= 3 \\nonumber\n\\end{align}": 2,
    r"\begin{eqnarray*} a &=& b \\ c &=& d \end{eqnarray*}": 2,
    r"\begin{gather} a = b \\ c = d \end{gather}": 2,
    r"\begin{equation} \begin{split} a &= b \\ &= c \end{split} \tag{1} \end{equation}": 2,
    r"$$\mathbf{X}^\top = \begin{pmatrix} 1 & 1 \\ x_1 & x_2 \\ z_1 & z_2 \end{pmatrix}$$": 3,
    r"$f(x) = \begin{cases} 1 & \text{if x<a} \\ 0 & \text{otherwise} \end{cases}$": 2,
    "Then\n$$\na\n+ b\n=\n\\boxed{c}\n$$\nfollows.": 0,
    "> $$\n> a + b\n> $$": 0,
    r"The slope $$\hat\beta_1 = \frac{\sum_i (x_i - \bar x) y_i}{S_{xx}}$$ is linear.": 0,
    r"Here \(a_1 * b_1 * c\) is": 0,
    r"Here \\(a_1<b\\) is": 0,
    r"\[ \sqrt{x^2} \]": 0,
    r"With spaces, $ 2 + x $.": 0,
    r"95$\%$": 0,
    "| a | b |\n|---|---|\n| $|x|$ | 2 |": 0,
}


def shown(text, folder=Path()):
    return shown_cell({"cell_type": "markdown", "source": inert_markdown(text)}, folder)


@pytest.mark.parametrize(("text", "rows"), FORMULAS.items())
def test_a_formula_is_typeset(text, rows):
    page = shown(text)
    assert page.count("<math") == 1 and page.count("<mtr>") == rows
    assert not re.search(r"[\\$&>]|2pt", words_of(page))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It costs $5 and $10, or $5-$6.", "It costs $5 and $10, or $5-$6."),
        (r"A \$ sign, \$ again \[1\]", "A $ sign, $ again [1]"),
        ("`d$x<d$y` and `f[i](x + 1)`", "d$x<d$y and f[i](x + 1)"),
        ("```r\nd$x + d$y\n```", "d$x + d$y"),
        ("    d$x + d$y", "d$x + d$y"),
        ("See the attachment: a &#8805; b", "See the attachment: a ≥ b"),
        ("<center><font color=red>red</font></center>\n\n~~old~~<!-- note -->", "red old"),
    ],
)
def test_words_stay_words(text, words):
    assert words_of(shown(text)) == words


def test_a_comment_keeps_its_lines_and_its_stars():
    page = rendered_comment("Try y ~ a*b + c*d\nwhere x<y, *not* <z>")
    assert page == "<p>Try y ~ a*b + c*d<br />\nwhere x&lt;y, <em>not</em> &lt;z&gt;</p>\n"


def test_only_a_picture_that_was_handed_in_is_shown(tmp_path):
    (mine := tmp_path / "mine").mkdir()
    for path in tmp_path / "other.png", mine / "my plot.png":
        path.write_bytes(b"picture")
    (mine / "link.png").symlink_to(tmp_path / "other.png")
    assert "<img" in shown("![](my%20plot.png)", mine)
    for address in "../other.png", tmp_path / "other.png", "link.png", "attachment:gone.png":
        assert "not here" in shown(f"![]({address})", mine)


def photo(kind):
    Image.effect_noise((600, 120), 60).convert("RGB").save(file := io.BytesIO(), kind)
    return base64.b64encode(file.getvalue()).decode()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("written") / "stats", ["ada01"])
    pictures = [
        "![pasted](attachment:image.png)",
        '<center><img src="attachment:my photo.jpg" width="200"></center>',
        f"![from Colab](data:image/png;base64,{photo('png')})",
        "![on the web](https://example.invalid/a.png)",
    ]
    wide = " + ".join(rf"\beta_{i} x_{i}" for i in range(9))
    text = "\n\n".join(["## My answer", *FORMULAS, f"$${wide}$$", f"So ${wide}$.", *pictures])
    slope = """%matplotlib widget
%config InlineBackend.figure_format = "svg"
import matplotlib.pyplot as plt, numpy as np
plt.scatter(sample["x"], sample["y"])
slope = np.polyfit(sample["x"], sample["y"], 1)[0]"""
    notebook = answered(course, meaning=text, slope=slope)
    (position,) = (i for i, cell in enumerate(notebook.cells) if cell.source == text)
    notebook.cells[position].attachments = {
        "image.png": {"image/png": photo("png")},
        "my photo.jpg": {"image/jpeg": photo("jpeg")},
    }
    below = new_markdown_cell("And below: ![](attachment:b.webp)")
    below.attachments = {"b.webp": {"image/webp": photo("webp")}}
    notebook.cells.insert(position + 1, below)
    hand_in(course, "ada01", notebook)
    autograder(course, "collect", "quiz")
    autograder(course, "grade", "quiz")
    with course.gradebook() as gradebook:
        grade = gradebook.find_grade("meaning", "quiz", "quiz", "ada01")
        grade.manual_score, grade.needs_manual_grade = 3, False
        boxes = gradebook.find_submission_notebook("quiz", "quiz", "ada01").comments
        assert len(boxes) == 5
        for box in boxes:
            box.manual_comment = f"Box of {box.name}\nSecond line"
        gradebook.db.commit()
    autograder(course, "feedback", "quiz")
    return page_of(course, "ada01")


def test_a_comment_in_any_box_reaches_the_student(page):
    assert len(set(re.findall(r"Box of (\S+)<br />\nSecond line", page))) == 5


def test_a_backend_costs_no_marks_and_its_figure_is_shown(page):
    assert "10 / 10" in page and page.count("The figure that your code drew") == 1


@pytest.mark.parametrize("width", [320, 900])
def test_the_page_shows_every_picture_asks_for_nothing_and_fits(page, browser, width):
    tab, requests = browser.new_page(viewport={"width": width, "height": 700}), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.set_content(page)
    if folder := os.environ.get("REGKIT_SCREENSHOTS"):
        tab.screenshot(path=Path(folder, f"feedback-{width}.png"), full_page=True)
    widths = tab.locator(".words img").evaluate_all("all => all.map(i => i.naturalWidth)")
    assert widths == [600] * 4 and requests == []
    assert tab.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.parametrize(
    ("formula", "left", "right"),
    [
        (r"\log x", "0em", "0.167em"),
        (r"n\log(x)", "0.167em", "0em"),
        (r"\log_2 x", "0em", "0.167em"),
    ],
)
def test_the_name_of_a_function_is_set_apart_as_in_tex(formula, left, right):
    assert f'<mo lspace="{left}" rspace="{right}">log</mo>' in rendered(f"${formula}$")


@pytest.mark.parametrize(
    ("formula", "sign"),
    [(r"a \pm b", "<mo>±</mo>"), (r"a \sim b", "<mo>\u223c</mo>"), ("|a| > 2", "<mi>|</mi>")],
)
def test_a_sign_is_spaced_as_in_tex(formula, sign):
    assert sign in rendered(f"${formula}$")
