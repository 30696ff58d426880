"""Students and markers in JupyterLab, in Chromium."""

import getpass
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.conftest import browser as browser
from tests.browser.lab import PATIENCE, jupyter_lab
from tests.term.classroom import autograder, new_course, sample_of, scores

REGKIT_LAB = (
    sys.executable,
    "-c",
    "from regkit.cli import main; main()",
    "lab",
    ".",
)
expect.set_options(timeout=PATIENCE * 500)


def snap(page, name):
    if folder := os.environ.get("REGKIT_SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))


def nbgrader_commands(page):
    return [name for name in page.evaluate("jupyterapp.commands.listCommands()") if "nbgr" in name]


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


def test_a_learner_outside_a_class_sees_nothing_of_nbgrader(browser, home):
    with jupyter_lab(home, command=REGKIT_LAB) as lab, lab.open(browser) as window:
        snap(window.page, "learner")
        assert nbgrader_commands(window.page) == []
        assert "nbgrader" not in window.page.locator("body").inner_text().lower()
        assert "nbgrader" not in lab.log.read_text(encoding="utf-8")


def test_fetch_submit_mark_and_fetch_feedback(browser, home, tmp_path):
    me = getpass.getuser()
    course = new_course(tmp_path / "stats", [me])
    autograder(course, "due", "quiz", "2099-03-02 17:00")
    command = (*REGKIT_LAB, "--exchange", str(tmp_path / "exchange"))
    env = {"JUPYTER_DATA_DIR": tmp_path / "data"}
    with jupyter_lab(home, env, command=command) as lab, lab.open(browser) as student:
        page = student.page
        assert not any("formgrader" in name for name in nbgrader_commands(page))
        page.get_by_role("menuitem", name="Nbgrader").click()
        page.get_by_role("menuitem", name="Assignment List").click()
        page.get_by_role("button", name="Fetch", exact=True).click()
        expect(page.get_by_role("button", name="Submit")).to_be_visible()

        student.command("docmanager:open", path="quiz/quiz.ipynb")
        student.wait_for_kernel()
        student.run_all()
        student.run(
            student.sources().index("slope = ..."), "slope = np.polyfit(sample.x, sample.y, 1)[0]"
        )
        recorded = student.run(student.sources().index('rk.record("slope", "number")'))
        expect(recorded).to_contain_text("slope is recorded")
        written = next(i for i, text in enumerate(student.sources()) if "Click here" in text)
        student.run(written, "It is the rise in the mean.")
        student.save()
        expect(student.run(-1 + len(student.sources()))).to_contain_text("yet: spread, top.")
        expect(student.cell(3)).to_contain_text("Due Monday 2 March 2099, 17:00")
        assert student.errors() == []
        student.save()
        snap(page, "notebook-end")
        student.cell(0).scroll_into_view_if_needed()
        snap(page, "notebook")

        student.command("nbgrader:open-assignment-list")
        page.get_by_role("button", name="Submit").click()
        expect(page.get_by_role("button", name="Fetch Feedback")).to_be_visible()
        autograder(course, "collect", "quiz")
        autograder(course, "grade", "quiz")
        assert scores(course, me) == {"slope": 4, "spread": 0, "top": 0, "meaning": None}

        mark_in_formgrader(browser, course, me)
        autograder(course, "feedback", "quiz")
        page.get_by_role("button", name="Fetch Feedback").click()
        expect(page.locator(".jp-HTMLViewer")).to_be_visible()
        snap(page, "assignment-list")
        assert student.outside == []

        (feedback,) = home.glob("quiz/feedback/*/quiz.html")
        page.goto(feedback.as_uri())
        expect(page.locator(".score")).to_have_text("6 / 10")
        expect(page.get_by_text("Name the units.")).to_be_visible()


def mark_in_formgrader(browser, course, student):
    with course.gradebook() as gradebook:
        work = gradebook.find_submission_notebook("quiz", "quiz", student).id
    command = (sys.executable, "-c", "from autograder.cli import main; main()", "formgrader", "--")
    with jupyter_lab(course.root, command=command) as lab, lab.open(browser) as marker:
        page = marker.page
        page.route(lambda url: not url.startswith(lab.url), lambda route: route.abort())
        assert "nbgrader:open-formgrader" in nbgrader_commands(page)
        with page.expect_response("**/api/grades*"), page.expect_response("**/api/comments*"):
            page.goto(f"{lab.url}/formgrader/submissions/{work}/")
        sample = sample_of(course, student)
        slope = np.cov(sample.x, sample.y)[0, 1] / sample.x.var()
        expect(page.locator("body")).to_contain_text("3: speaks of the conditional mean")
        expect(page.locator("body")).to_contain_text(f"the mean rises by {slope:.3f} a unit")
        expect(page.locator("body")).to_contain_text(f"right: Each unit adds {slope:.2f}.")
        expect(page.locator("input#slope")).to_have_attribute("placeholder", "4")
        for box, text, api in (
            ("#meaning-comment", "Name the units.", "comment"),
            ("input#meaning", "2", "grade"),
        ):
            with page.expect_response(f"**/api/{api}/*"):
                page.locator(box).fill(text)
                page.locator(box).blur()
        snap(page, "formgrader")
