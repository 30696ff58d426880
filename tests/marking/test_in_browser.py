"""`autograder mark`, used by keys in Chromium. The rubric's lines are worth 1, 1.5 and 0.5."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from autograder.marking.signin import Links
from tests.browser.conftest import browser as browser
from tests.marking.staffroom import AUTOMATIC, SCRIPT, WHOSE, command, exported, hand_marks

expect.set_options(timeout=60_000)


@pytest.fixture
def window(browser):
    """Opens an address in a browser of its own, and fails on a script error or outside request."""
    faults = []

    def opened(address):
        page = stack.enter_context(browser.new_context()).new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith("http://127.0.0.1:") or faults.append(r.url))
        page.goto(address)
        return page

    with ExitStack() as stack:
        yield opened
    assert faults == []


def idle(page):
    page.wait_for_selector("body:not([aria-busy=true])")


def press(page, *keys):
    for key in keys:
        idle(page)
        page.keyboard.press(key)
    idle(page)


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()
    idle(page)


def whose(page):
    return WHOSE[page.inner_text(".paper").split(".")[0]]


def test_two_markers_and_a_rubric_that_changes_midway(course, window):
    with command(course) as address:
        prof = window(address)
        assert "token" not in prof.url
        click(prof, "Markers", "link")
        links = []
        for name in "Kim", SCRIPT:
            prof.get_by_label("The marker's name").fill(name)
            press(prof, "Enter")
            links.append(prof.locator("[data-address]").last.input_value())
        kim, lou = map(window, links)
        ticks = {}

        def mark(page, *digits):
            assert (student := whose(page)) not in ticks
            ticks[student] = digits
            press(page, *digits, "Enter")
            assert page.title() != "taken"

        for page in kim, lou:
            click(page, "Mark", "link")
        assert whose(kim) != whose(lou)
        press(kim, "c")
        kim.keyboard.type(f"1 more thing: {SCRIPT}")
        press(kim, "Escape")
        mark(kim, "1", "2")
        mark(lou, "2", "3")
        # Lou has begun the next answer when Kim changes the rubric.
        press(lou, "2", "r", "Escape")
        press(kim, "r")
        kim.get_by_label("Points of line 2").fill("1")
        kim.get_by_label("Text of line 1").fill(f"names the mean. {SCRIPT}")
        kim.get_by_label("Points of a new line").fill("0.5")
        kim.get_by_label("Text of a new line").fill("stays inside the data.")
        press(kim, "Enter")
        expect(kim.locator("#said")).to_contain_text("2 marks followed")
        lou.keyboard.press("1")
        expect(lou.locator(".line")).to_have_count(4)
        expect(lou.locator("#total")).to_have_text("2")
        lou.locator("[data-comment]").click()
        expect(lou.locator("textarea")).to_have_value(f"1 more thing: {SCRIPT}\n")
        ticks[whose(lou)] = ("2", "1")
        press(lou, "Enter")
        mark(kim, "Shift+Digit1", "4")
        mark(lou, "0")
        expect(lou.locator("main")).to_contain_text("All 6 are marked")
        expect(lou.locator("main")).to_contain_text("2 answers marked before a line was added")

        click(prof, "Log", "link")
        expect(prof.locator("main")).to_contain_text(SCRIPT)
        prof.goto(lou.url)
        expect(prof.locator("#habits")).to_contain_text(SCRIPT)
        for page in prof, kim, lou:
            assert page.title() != "taken" and page.locator("#page script, img").count() == 0
    worth = {"0": 0, "1": 1, "Shift+Digit1": 0.5, "2": 1, "3": 0.5, "4": 0.5}
    expected = {s: AUTOMATIC + sum(map(worth.get, digits)) for s, digits in ticks.items()}
    assert len(expected) == 5 and exported(course) == expected | {"flo06": AUTOMATIC}


def test_nothing_is_lost_by_undo_a_reload_a_dropped_line_or_a_restart(course, window):
    with command(course, "quiz", "meaning") as address:
        page = window(address)
        first = whose(page)
        press(page, "Enter")
        expect(page.locator("#said")).to_contain_text("press 0")
        press(page, "a", "Enter")
        assert hand_marks(course) == {first: 3} and whose(page) != first
        press(page, "u")
        assert hand_marks(course) == {} and whose(page) == first

        press(page, "2", "c", "O", "k", "Escape", "n")
        expect(page.locator("dialog")).to_contain_text("polyfit")
        page.reload()
        expect(page.locator("#total")).to_have_text("1.5")
        expect(page.locator("textarea")).to_have_value("Ok")

        page.context.set_offline(True)
        page.keyboard.press("Enter")
        expect(page.locator("#said")).to_contain_text("No connection")
        page.keyboard.press("1")
        page.context.set_offline(False)
        expect(page.locator("#left")).to_have_text("4 to mark")
        assert hand_marks(course) == {first: 1.5}

        # The save arrives, and its reply is lost.
        page.route("**/save", lambda route: (route.fetch(), route.abort()), times=1)
        second = whose(page)
        press(page, "3", "Enter")
        expect(page.locator("#left")).to_have_text("3 to mark")
        third = whose(page)
        press(page, "1")
    page.keyboard.press("Enter")
    expect(page.locator("#said")).to_contain_text("No connection")
    with command(course) as again:
        assert Links(course).tokens["Instructor"] in again
        expect(page.locator("#left")).to_have_text("2 to mark")
        assert hand_marks(course) == {first: 1.5, second: 0.5, third: 1}

        # Another window marks the same answer first.
        other, fourth = window(again), whose(page)
        press(page, "1", "2")
        other.goto(page.url)
        press(other, "3", "Enter")
        press(page, "Enter")
        expect(page.locator("#said")).to_contain_text("changed this mark meanwhile, to 0.5")
        expect(page.locator("#total")).to_have_text("2.5")
        press(page, "Enter")
        assert hand_marks(course)[fourth] == 2.5
