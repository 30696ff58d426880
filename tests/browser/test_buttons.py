"""Answering and handing in by mouse and keyboard alone. The tests share one lab, in this order."""

import getpass
import hashlib
import re
import shutil
from types import SimpleNamespace

import nbformat
import pytest
from playwright.sync_api import expect

from autograder.collection.exchange import collect_exchange
from tests.browser.lab import jupyter_lab
from tests.term.classroom import QUIZ, autograder, new_course, scores
from tests.term.test_in_browser import REGKIT_LAB, snap

ME = getpass.getuser()
CHAPTER = "chapters/00-start-here.ipynb"
LETTERS = """
:::{exercise} even
Which are even? Store their letters as `even`.

- (a) $2^3$
- (b) 3
- (c) 4

```{solution}
even = {"a", "c"}
```
```{success}
Both are.
```
:::
"""


@pytest.fixture(scope="module")
def room(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("buttons")
    (source := root / "quiz.md").write_text(QUIZ.read_text(encoding="utf-8") + LETTERS, "utf-8")
    course = new_course(root / "stats", [ME], sources=[source], timezone="Asia/Tokyo")
    home = root / "home"
    home.mkdir()
    command = (*REGKIT_LAB, "--exchange", str(root / "exchange"))
    with (
        jupyter_lab(home, {"JUPYTER_DATA_DIR": root / "data"}, command=command) as lab,
        lab.open(browser, CHAPTER, width=1024, height=640) as window,
    ):
        shutil.copytree(course.folder("release", "quiz"), home / "quiz")
        yield SimpleNamespace(course=course, home=home, window=window, page=window.page)
        assert window.script_errors == []


def turn_to(room, path):
    room.window.command("docmanager:open", path=path)
    room.page.wait_for_function(
        "p => jupyterapp.shell.currentWidget?.context?.path === p", arg=path
    )
    room.window.wait_for_kernel()


def place(room, name):
    ids = "jupyterapp.shell.currentWidget.content.widgets.map(cell => cell.model.id)"
    return room.page.evaluate(ids).index(name)


def cell(room, name):
    front = room.page.evaluate("jupyterapp.shell.currentWidget.id")
    return room.page.locator(f'[id="{front}"] .jp-Cell').nth(place(room, name))


def source(room, name):
    return room.window.sources()[place(room, name)]


def stored(path, name):
    return next(each.source for each in nbformat.read(path, 4).cells if each.id == name)


def retype(room, name, text):
    cell(room, name).locator(".jp-RenderedMarkdown:visible, .cm-content:visible").click()
    room.page.keyboard.press("ControlOrMeta+a")
    room.page.keyboard.insert_text(text)


def collected(room):
    collect_exchange(room.course, "quiz")
    return room.course.folder("submitted", "quiz", ME) / "quiz.ipynb"


def test_a_click_answers_a_choice_and_the_help_opens_from_the_verdict(room):
    # No cell has been run yet.
    prompt, answer = cell(room, "rows_averaged-prompt"), cell(room, "rows_averaged-answer")
    prompt.scroll_into_view_if_needed()
    prompt.get_by_role("radio", name="counted as zero").click()
    expect(answer).to_contain_text("✗ A known mistake.")
    for fold, words in {
        "Hint": "contain the sex column",
        "Another hint": "Compare the result",
        "Solution": "do not affect its mean",
    }.items():
        expect(answer.get_by_text(words)).to_be_hidden()
        answer.get_by_text(fold, exact=True).click()
        expect(answer.get_by_text(words)).to_be_visible()
    snap(room.page, "hints")
    prompt.get_by_role("radio", name="whose mass is known").press("Space")
    expect(answer).to_contain_text("✓ Right.")
    assert source(room, "rows_averaged-answer").startswith('rows_averaged = "b"\n\nrk.check(')
    snap(room.page, "choice")


@pytest.mark.parametrize("press", ["click", "dblclick"])
def test_typing_replaces_the_invitation_and_makes_no_cells(room, press):
    name = {"click": "first_report-answer", "dblclick": "prediction-1-answer"}[press]
    before = len(room.window.sources())
    cell(room, name).scroll_into_view_if_needed()
    getattr(cell(room, name).get_by_text("Click here").last, press)()
    # In command mode these letters add, cut and delete cells.
    room.page.keyboard.type("a bad <b>x</b>, add")
    room.page.keyboard.press("Shift+Enter")
    assert (source(room, name), len(room.window.sources())) == ("a bad <b>x</b>, add", before)
    snap(room.page, f"typed-{press}")


def test_a_prediction_comes_back_below_its_applet_and_the_model_answer_opens(room):
    below = place(room, "prediction-1-answer") + 1
    echo = room.window.cell(below).get_by_text("You predicted: a bad <b>x</b>, add")
    expect(echo).to_be_hidden()
    room.window.run(below)
    expect(echo).to_be_visible()
    expect(room.window.cell(below).locator(".rk-applet")).to_be_visible()
    echo.scroll_into_view_if_needed()
    snap(room.page, "prediction")
    cell(room, "first_report-model").locator("summary").click()
    expect(cell(room, "first_report-model").locator("details p")).to_be_visible()


def test_a_reopened_notebook_that_is_not_trusted_keeps_its_choice_and_its_hints(room):
    cell(room, "rows_averaged-prompt").get_by_role("radio", name="any column").click()
    expect(cell(room, "rows_averaged-answer")).to_contain_text("✗ A known mistake.")
    room.window.save()
    copy = nbformat.read(room.home / CHAPTER, 4)
    # Jupyter has signed no notebook with this text.
    copy.cells[0].source += " Changed elsewhere."
    nbformat.write(copy, room.home / "chapters/copy.ipynb")
    turn_to(room, "chapters/copy.ipynb")
    prompt, answer = cell(room, "rows_averaged-prompt"), cell(room, "rows_averaged-answer")
    trusted = "i => jupyterapp.shell.currentWidget.content.widgets[i].model.trusted"
    assert not room.page.evaluate(trusted, place(room, "prediction-1-answer") + 1)
    prompt.scroll_into_view_if_needed()
    expect(prompt.get_by_role("radio", checked=True)).to_contain_text("any column")
    answer.get_by_text("Hint", exact=True).click()
    expect(answer.get_by_text("contain the sex column")).to_be_visible()


def test_the_button_hands_in_what_is_on_screen(room):
    page = room.page
    turn_to(room, "quiz/quiz.ipynb")
    retype(room, "even-answer", "even = sorted([])  # my own work")
    for option in "(a)", "(b)", "(c)", "(b)":
        cell(room, "even-prompt").get_by_role("checkbox", name=option).click()
    assert source(room, "even-answer") == 'even = sorted([])  # my own work\neven = {"a", "c"}'
    retype(room, "meaning", "Never saved by hand.")
    snap(page, "assignment")
    # Pressed while an autosave is under way.
    cell(room, "handing-in").get_by_role("button", name="Hand in").evaluate(
        "button => { jupyterapp.shell.currentWidget.context.save(); button.click(); }"
    )
    receipt = page.get_by_role("dialog").filter(has_text="Handed in: quiz of stats")
    expect(receipt).to_contain_text("Not answered yet: slope, spread, top.")
    expect(receipt).to_contain_text(hashlib.sha256(collected(room).read_bytes()).hexdigest())
    assert stored(collected(room), "meaning") == "Never saved by hand."
    snap(page, "receipt")
    receipt.get_by_role("button", name="Close").click()


def test_leaving_for_a_terminal_saves_and_so_does_the_assignment_list(room):
    page = room.page
    retype(room, "meaning", "On the way out.")
    with page.expect_response(lambda r: r.request.method == "PUT" and "quiz.ipynb" in r.url):
        room.window.command("nbgrader:open-assignment-list")
    assert stored(room.home / "quiz/quiz.ipynb", "meaning") == "On the way out."
    expect(page.get_by_text(re.compile(r"\d\d:\d\d:\d\d JST"))).to_have_count(1)

    # An edit that no change of tab has saved.
    page.evaluate(
        """() => [...jupyterapp.shell.widgets("main")]
          .find(widget => widget.context?.path === "quiz/quiz.ipynb")
          .content.widgets.find(cell => cell.model.id === "meaning")
          .model.sharedModel.setSource("By the list.")"""
    )
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_text(re.compile(r"\d\d:\d\d:\d\d JST"))).to_have_count(2)
    assert stored(collected(room), "meaning") == "By the list."


def test_feedback_opens_with_one_click_and_fits_a_phone(room, browser):
    page = room.page
    autograder(room.course, "grade", "quiz")
    assert scores(room.course, ME)["even"] == 1
    autograder(room.course, "feedback", "quiz", "--unfinished")
    feedback = page.frame_locator(".jp-HTMLViewer:visible iframe")
    page.get_by_role("button", name="Fetch Feedback").click()
    expect(feedback.get_by_text("on work handed in on")).to_contain_text("JST")
    snap(page, "feedback")
    room.window.command("application:close")
    room.window.command("filebrowser:go-to-path", path="/")
    shutil.rmtree(room.home / "quiz/feedback")
    turn_to(room, "quiz/quiz.ipynb")
    page.get_by_role("toolbar").get_by_role("button", name="Feedback").click()
    expect(feedback.get_by_text("By the list.")).to_be_visible()

    phone = browser.new_page(viewport={"width": 320, "height": 640})
    phone.goto(next(room.home.glob("quiz/feedback/*/quiz.html")).as_uri())
    assert phone.evaluate("document.documentElement.scrollWidth") == 320
    phone.close()


def test_the_assignment_list_says_so_when_the_open_notebook_is_another_copy(room):
    page = room.page
    shutil.copy(room.home / "quiz/quiz.ipynb", room.home / "quiz/mine.ipynb")
    turn_to(room, "quiz/mine.ipynb")
    room.window.command("nbgrader:open-assignment-list")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("dialog")).to_contain_text("You have quiz/mine.ipynb open")
    page.get_by_role("button", name="Close", exact=True).click()
    assert len(list((room.home.parent / "exchange/stats/inbound").iterdir())) == 2
