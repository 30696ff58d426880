"""The static site, served on loopback. One chapter is executed; the notebook tests run the rest.

With REGKIT_SITE=site, the tests read what `make site` built, and check every page's accessibility.
"""

import functools
import http.server
import os
import re
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from bs4 import BeautifulSoup
from playwright.sync_api import expect

from autograder.authoring.source import read_source
from autograder.site.__main__ import build_site
from tests.browser.lab import Notebook
from tests.needs import ROOT

BUILT = os.environ.get("REGKIT_SITE")
CHAPTER = "chapters/04-leverage.html"
PHONE, DESKTOP = 375, 1300
# The first two sections have every kind of content.
CHECKED = None if BUILT else {"exclude": ["article > section > section:nth-of-type(n + 3)"]}
UNFOLD = """() => {
  for (const fold of document.querySelectorAll("article details")) fold.open = true;
  for (const verdict of document.querySelectorAll(".verdict")) verdict.hidden = false;
}"""
TAB_STOPS = """() => [...document.querySelectorAll("pre, .output, .pst-scrollable-table-container")]
  .every((box) => box.scrollWidth <= box.clientWidth || box.tabIndex === 0)"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    if BUILT:
        return Path(BUILT).resolve()
    folder = tmp_path_factory.mktemp("project") / "site"
    build_site(ROOT, folder, execute={"04-leverage"})
    assert list(folder.parent.iterdir()) == [folder]
    return folder


@pytest.fixture(scope="module")
def address(site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def visit(browser, address):
    context = browser.new_context()
    context.set_default_timeout(60_000)
    watched = Notebook(context.new_page())
    page = watched.page

    def visit(name, width=PHONE, again=False):
        page.set_viewport_size({"width": width, "height": 700})
        if again or page.url != f"{address}/{name}":
            page.goto(f"{address}/{name}")
            page.evaluate("window.MathJax?.startup?.promise")
        return page

    yield visit
    context.close()
    assert watched.outside == watched.script_errors == []


def test_every_link_leads_somewhere_and_nothing_loads_from_outside(site):
    for path in set(site.rglob("*.html")) - set(site.glob("_static/**/*")):
        page = BeautifulSoup(path.read_bytes(), "html.parser")
        for tag in page.select("a[href], link[href], [src]"):
            target = urlsplit(tag.get("src") or tag["href"])
            if target.netloc:
                assert tag.name == "a", (path.name, tag)
            elif target.path:
                assert (path.parent / unquote(target.path)).exists(), (path.name, tag)


def test_no_assignment_is_on_the_site(site):
    pages = [p for p in site.rglob("*") if p.suffix in (".html", ".ipynb", ".md", ".txt")]
    pages.append(site / "sections.js")
    text = " ".join(" ".join(page.read_text(encoding="utf-8") for page in pages).split())
    assert "Lairig Ghru" in text
    for source in map(read_source, (ROOT / "course/assignments").glob("*.md")):
        assert source.title not in text
        for exercise in source.exercises:
            assert not exercise.rubric or " ".join(exercise.rubric.split())[5:60] not in text
            # A short solution may be a line that a chapter also teaches.
            solution = " ".join(exercise.solution.split())
            assert len(solution) < 80 or solution[:80] not in text


def test_the_menu_lists_every_page(site):
    menu = BeautifulSoup((site / "index.html").read_bytes(), "html.parser").select(".bd-links a")
    course = ROOT / "course"
    pages = [p.relative_to(ROOT) for p in ROOT.glob("docs/*.md")]
    for pattern in "*.md", "chapters/*.md", "cases/*.md":
        pages += [p.relative_to(course) for p in course.glob(pattern)]
    assert {p.with_suffix(".html").as_posix() for p in pages} <= {link["href"] for link in menu}


def test_a_chapter_reads_on_a_phone(visit):
    page = visit(CHAPTER)
    expect(page.locator("article mjx-container").first).to_be_visible()
    expect(page.locator("mjx-merror")).to_have_count(0)
    for alt in "Record time against distance", "Applet: Leverage":
        assert page.get_by_alt_text(alt).first.evaluate("image => image.naturalWidth") > 300
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
    cell = page.locator(".cell_output tbody td").first
    assert cell.evaluate("cell => parseFloat(getComputedStyle(cell).paddingLeft)") >= 8
    with page.expect_download() as download:
        page.locator(".notebook-download").click()
    assert (
        download.value.path().read_bytes()
        == (ROOT / "notebooks/chapters/04-leverage.ipynb").read_bytes()
    )


@pytest.mark.parametrize("menu, entry", [("primary", "Glossary"), ("secondary", "Influence")])
def test_the_menus_open_on_a_phone(visit, menu, entry):
    page = visit(CHAPTER)
    page.locator(f".{menu}-toggle").click()
    expect(page.locator("dialog[open] a", has_text=entry).first).to_be_visible()
    page.keyboard.press("Escape")


def test_a_choice_is_judged_and_help_opens_step_by_step(visit):
    exercise = visit(CHAPTER).locator("section:has(> form [name=fan_damage])")
    verdict = exercise.locator(".verdict:visible")
    for letter, words in ("a", "A known mistake"), ("b", "Right."):
        exercise.locator(f"[value={letter}]").check()
        expect(verdict).to_have_count(0)
        exercise.locator("form button").click()
        expect(verdict).to_contain_text(words)
    folds = exercise.locator("summary:visible")
    for opened, title in enumerate(["Hint", "Another hint", "Solution"], 1):
        expect(folds).to_have_count(opened)
        expect(folds.last).to_have_text(title)
        folds.last.click()


def test_each_choice_has_one_right_answer_and_a_verdict_for_all_others(site):
    sizes = set()
    for path in site.glob("c*/*.html"):
        for form in re.findall(r'<form class="choice">.*?</form>', path.read_text("utf-8"), re.S):
            form = BeautifulSoup(form, "html.parser")
            options, verdicts = form.select("label > input"), form.select(".verdict")
            several = options[0]["type"] == "checkbox"
            answers = {answer for verdict in verdicts for answer in verdict["data-for"].split()}
            assert len(answers) == (2 ** len(options) if several else len(options)), path.name
            (right,) = (verdict["data-for"] for verdict in verdicts if "✓" in verdict.text)
            assert right in answers
            sizes.add(len(right))
    assert {1, 2} <= sizes


@pytest.mark.parametrize(
    "theme, width",
    [("light", DESKTOP), ("dark", PHONE)]
    + ([("dark", DESKTOP), ("light", PHONE)] if BUILT else []),
)
def test_accessibility(site, visit, theme, width):
    names = [p.relative_to(site).as_posix() for p in site.glob("[!_]*/*.html")]
    names += [p.name for p in site.glob("*.html")]
    faults = []
    for name in names if BUILT else [CHAPTER]:
        page = visit(name, width)
        # Colours must not be measured while they fade from one theme to the other.
        page.add_style_tag(content="* { transition: none !important; }")
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_attribute("data-theme", theme)
        page.evaluate(UNFOLD)
        # The theme gives wide code a tab stop a moment after the last change.
        page.wait_for_function(TAB_STOPS)
        for fault in Axe().run(page, CHECKED).response["violations"]:
            faults.append((name, fault["id"], fault["nodes"][0]))
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    assert faults == []


def test_a_prediction_is_still_there_on_the_next_visit(visit):
    visit(CHAPTER).locator("[name=prediction-1-answer]").fill("It <b>tilts</b>.")
    boxes = visit(CHAPTER, again=True).locator("textarea")
    expect(boxes.first).to_have_value("It <b>tilts</b>.")
    expect(boxes.last).to_have_value("")


@pytest.mark.parametrize(
    "words, first",
    [
        ("multicollinearity", "chapters/10-collinearity"),
        ("Cook's distance", "chapters/04-leverage"),
    ],
)
def test_search_puts_the_chapter_that_teaches_a_term_first(visit, words, first):
    results = visit(f"search.html?q={words}").locator("#search-results")
    assert results.locator("a").first.get_attribute("href").startswith(f"{first}.html#")
    assert words.split()[-1] in results.locator("p").first.inner_text().lower()
    assert "\\" not in results.inner_text()
