"""A deck, presented in JupyterLab."""

from playwright.sync_api import expect

from autograder.course.folder import Course
from autograder.course.syllabus import Syllabus
from autograder.slides.making import make_deck
from tests.browser.lab import PATIENCE, jupyter_lab
from tests.browser.presenting import OVERFLOW, SHOWN, next_slide, present

NOTES = "\n```{notes} 1 min\nOnly for the teacher.\n```\n"
APPLET = "```{applet}\nrk.applets.leverage()\n```"


def test_a_slide_fits_and_its_applet_is_live_with_no_code_or_notes(browser, tmp_path):
    source = tmp_path / "talk.md"
    source.write_text(f"# Talk{NOTES}## Drag\nUp.\n{APPLET}{NOTES}## End{NOTES}", encoding="utf-8")
    make_deck(source, Syllabus(Course(tmp_path)))
    with (
        jupyter_lab(tmp_path / "slides") as lab,
        lab.open(browser, "talk.ipynb", 1280, 720) as deck,
    ):
        present(deck)
        next_slide(deck)
        panel = deck.page.locator(".jp-Deck")
        deck.page.wait_for_function(f"!({OVERFLOW})(document.querySelector('.jp-Deck'))")
        point = panel.locator(".rk-handle").last
        point.hover()
        deck.drag(point, 0, 150)
        expect(panel.locator(".rk-readouts")).to_contain_text("bad lev", timeout=PATIENCE * 1000)
        assert "rk.applets" not in panel.inner_text() and "teacher" not in panel.inner_text()
        deck.page.keyboard.press("PageDown")
        expect(deck.page.locator(f"{SHOWN} h2")).to_contain_text("End", timeout=PATIENCE * 1000)
        assert deck.outside == deck.script_errors == []
