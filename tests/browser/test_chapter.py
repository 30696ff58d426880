"""A learner's first minutes: `regkit lab`, then chapter 4 in a real kernel."""

import sys

import pytest
from playwright.sync_api import expect

from regkit.checks.progress import standings
from tests.browser.lab import jupyter_lab

REGKIT_LAB = (sys.executable, "-c", "from regkit.cli import main; main()", "lab", "mine")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("learner")


@pytest.fixture(scope="module")
def chapter(browser, folder):
    with jupyter_lab(folder, command=REGKIT_LAB) as lab:
        first_page = browser.new_page()
        first_page.goto(f"{lab.url}/?token={lab.token}", wait_until="commit")
        assert "00-start-here.ipynb" in first_page.url
        first_page.close()
        with lab.open(browser, "chapters/04-leverage.ipynb") as notebook:
            notebook.run_all()
            yield notebook


def place_of(chapter, text):
    return next(index for index, source in enumerate(chapter.sources()) if source.startswith(text))


def test_run_all_shows_typeset_maths_described_figures_and_no_error(chapter):
    page = chapter.page
    assert chapter.errors() == chapter.outside == []
    expect(page.locator("mjx-container").first).to_be_attached()
    expect(page.locator("mjx-merror")).to_have_count(0)
    expect(page.get_by_alt_text("Record time against distance")).to_have_count(1)
    expect(page.get_by_role("menuitem", name="Nbgrader")).to_have_count(0)


def test_dragging_a_point_moves_the_line_and_passes_the_exercise(chapter):
    exercise = place_of(chapter, "my_points = ...")
    answer = chapter.sources()[exercise].replace("...", "board.data")
    expect(chapter.run(exercise, answer)).to_contain_text("No point is both")

    applet = chapter.cell(place_of(chapter, "board = ")).locator(".rk-applet")
    applet.scroll_into_view_if_needed()
    lines = 'root => [...root.querySelectorAll("svg path")].map(path => path.getAttribute("d"))'
    drawn, slope = applet.evaluate(lines), chapter.evaluate("board.numbers['slope']")
    chapter.drag(applet.locator('[data-name="point 19"]'), 0, 180)
    expect(applet.get_by_role("status")).to_contain_text("is a bad leverage point", timeout=30_000)
    assert applet.evaluate(lines) != drawn
    assert chapter.evaluate("board.numbers['slope']") < slope - 0.2
    expect(chapter.run(exercise)).to_contain_text("✓ Right.")


def test_a_mistake_is_named_and_a_pass_is_counted(chapter, folder):
    exercise = place_of(chapter, "cutoff = ...")
    blank = chapter.sources()[exercise]
    expect(chapter.run(exercise, blank.replace("...", "2 / 35"))).to_contain_text(
        "average leverage"
    )
    expect(chapter.run(exercise, blank.replace("...", "0.114"))).to_contain_text("✓ Right.")
    assert next(row for row in standings(folder / "mine") if row.notebook == "04-leverage").passed
