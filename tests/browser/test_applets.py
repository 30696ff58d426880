"""Every applet in one notebook and one kernel, worked as a learner works them."""

from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import TimeoutError as BrowserTimeout
from playwright.sync_api import expect

import regkit as rk
from tests.browser.lab import jupyter_lab, write_notebook

NAMES = list(rk.applets.__all__)
MARKUP = "<img src=x onerror=document.title='run'>"
SETUP = "import pandas as pd\nimport regkit as rk"
OWN_DATA = f'''\
table = pd.DataFrame({{"{MARKUP}": [*range(1, 9), 20], "y": [2, 1, 4, 4, 6, 5, 8, 7, 19]}})
table.index = [*"abcdfghi", "<b>e</b>"]
rk.applets.leverage("y ~ .", table)'''
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def notebook(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("applets")
    cells = [f"{name} = rk.applets.{name}()\n{name}" for name in NAMES]
    write_notebook(folder / "all.ipynb", [SETUP, *cells, OWN_DATA, ""])
    with jupyter_lab(folder) as lab, lab.open(browser, "all.ipynb", has_touch=True) as opened:
        opened.page.add_script_tag(path=Path(__file__).with_name("applet_driver.js"))
        opened.run_all()
        assert opened.errors() == []
        expect(opened.page.locator(".rk-applet")).to_have_count(len(NAMES) + 1)
        opened.folder = folder
        yield opened


def applet(notebook, name):
    found = notebook.cell(1 + NAMES.index(name)).locator(".rk-applet")
    found.scroll_into_view_if_needed()
    return found


def fresh(notebook, name):
    notebook.run(len(NAMES) + 2, f"{name}.reset()")
    return applet(notebook, name)


def press(notebook, *keys):
    for key in keys:
        notebook.page.keyboard.press(key)


def wait_until_drawn_to_fit(notebook):
    """Every panel is drawn at the size at which it is shown, and every applet fits."""
    misfits = "[...document.querySelectorAll('.rk-applet')].flatMap(driver.misfits)"
    try:
        notebook.page.wait_for_function(f"!{misfits}.length", polling=250, timeout=60_000)
    except BrowserTimeout:
        pytest.fail(str(notebook.page.evaluate(misfits)))


def picture(found):
    return found.evaluate("root => driver.picture(root)")


def wait_for_picture(found, old, same):
    found.page.wait_for_function(
        "([root, old, same]) => (driver.picture(root) === old) === same",
        arg=[found.element_handle(), old, same],
    )


@pytest.mark.parametrize(("width", "height"), [(1024, 640), (1366, 650)])
def test_every_applet_fits_a_small_laptop_with_the_file_browser_open(notebook, width, height):
    notebook.page.set_viewport_size({"width": width, "height": height})
    expect(notebook.page.locator(".jp-FileBrowser")).to_be_visible()
    wait_until_drawn_to_fit(notebook)


@pytest.mark.parametrize("name", NAMES)
def test_input_changes_the_picture_and_reset_restores_it(notebook, name):
    found = applet(notebook, name)
    opening = picture(found)
    found.evaluate("root => driver.input(root)(0)")
    wait_for_picture(found, opening, same=False)
    found.locator('[data-name="reset"]').dispatch_event("click")
    wait_for_picture(found, opening, same=True)


def test_dragging_a_point_with_the_mouse_makes_it_a_bad_leverage_point(notebook):
    found = fresh(notebook, "leverage")
    notebook.drag(found.locator('[data-name="point 19"]'), 0, 180)
    expect(found.get_by_role("status")).to_contain_text("is a bad leverage point")
    assert notebook.evaluate("leverage.numbers['slope']") < 0.6


def test_arrow_keys_move_a_point_and_focus_stays_on_it(notebook):
    found = fresh(notebook, "leverage")
    point = found.locator('[data-name="point 19"]')
    point.focus()
    for _ in range(7):
        notebook.page.keyboard.press("Shift+ArrowDown")
    expect(found.get_by_role("status")).to_contain_text("is a bad leverage point")
    expect(point).to_be_focused()
    assert notebook.evaluate("leverage.data.x[19]") == pytest.approx(9)


def test_any_point_is_a_few_keys_away_and_one_tab_leaves_them_all(notebook):
    found = fresh(notebook, "leverage")
    found.get_by_role("button", name="Reset").focus()
    for key, point in [("Tab", 19), ("5", 11), ("Space", 12), ("0", 0), ("Shift+Space", 19)]:
        press(notebook, key)
        expect(found.locator(f'[data-name="point {point}"]')).to_be_focused()
        expect(found.get_by_role("status")).to_contain_text(f"Case {point} ")
    press(notebook, "Shift+Tab")
    expect(found.get_by_role("button", name="Reset")).to_be_focused()


def test_the_keyboard_works_sliders_and_buttons(notebook):
    found = fresh(notebook, "powers")
    slider = found.get_by_role("slider").first
    slider.focus()
    for _ in range(20):
        notebook.page.keyboard.press("ArrowLeft")
    expect(slider).to_have_attribute("aria-valuetext", "0 (log)")
    expect(slider).to_be_focused()
    notebook.page.keyboard.press("Tab")
    notebook.page.keyboard.press("Tab")
    expect(found.get_by_role("button", name="Reset")).to_be_focused()
    notebook.page.keyboard.press("Enter")
    expect(slider).to_have_attribute("aria-valuetext", "1")


def test_a_finger_drags_a_point_and_does_not_scroll_the_page(notebook):
    found = fresh(notebook, "leverage")
    box, top = found.locator('[data-name="point 19"]').bounding_box(), found.bounding_box()["y"]
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    screen = notebook.page.context.new_cdp_session(notebook.page)
    for kind, drop in [("touchStart", 0), ("touchMove", 90), ("touchMove", 180)]:
        touch = {"type": kind, "touchPoints": [{"x": x, "y": y + drop}]}
        screen.send("Input.dispatchTouchEvent", touch)
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(found.get_by_role("status")).to_contain_text("is a bad leverage point")
    assert found.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_terms_are_ticked_by_mouse_and_keyboard_and_a_search_is_stepped(notebook):
    found = fresh(notebook, "subsets")
    term = found.get_by_role("button", name="Ineq", exact=True)
    term.click()
    expect(term).to_have_attribute("aria-pressed", "true")
    notebook.page.keyboard.press("Space")
    expect(term).to_have_attribute("aria-pressed", "false")
    press(notebook, "ArrowDown", "Space")
    expect(found.get_by_role("button", name="Prob")).to_have_attribute("aria-pressed", "true")
    found = fresh(notebook, "stepwise")
    found.get_by_role("button", name="Next step").click()
    expect(found.get_by_role("status")).to_contain_text("Next, add Ineq")


def test_a_fast_drag_builds_no_queue_and_the_last_position_wins(notebook):
    found = fresh(notebook, "powers")
    notebook.run(
        len(NAMES) + 2, "seen = []\npowers.observe(lambda c: seen.append(c.new), 'y_power')"
    )
    slider = found.get_by_role("slider").first
    slider.evaluate("""input => {
      for (let position = 0; position <= 50; position++) {
        input.value = position;
        input.dispatchEvent(new Event("input"));
      }
    }""")
    expect(slider).to_have_attribute("aria-valuetext", "0.5 (√)")
    assert notebook.evaluate("seen") == [-2, 0.5]


def test_input_leaves_the_kernel_looking_idle_but_a_cell_does_not(notebook):
    found = fresh(notebook, "powers")
    work = "root => driver.time(root, driver.input(root), '.rk-marks', 3)"
    found.evaluate(work)
    notebook.page.evaluate("""() => {
      window.statuses = [];
      const { statusChanged } = jupyterapp.shell.currentWidget.sessionContext;
      statusChanged.connect((_, status) => statuses.push(status));
    }""")
    found.evaluate(work)
    assert "busy" not in notebook.page.evaluate("statuses")
    notebook.run(len(NAMES) + 2, "pass")
    assert "busy" in notebook.page.evaluate("statuses")


def test_state_set_in_python_reaches_the_page(notebook):
    found = fresh(notebook, "powers")
    notebook.run(len(NAMES) + 2, "powers.y_power = -1")
    expect(found.get_by_role("slider").first).to_have_value("20")


def test_column_and_case_names_stay_text(notebook):
    found = notebook.cell(len(NAMES) + 1).locator(".rk-applet")
    expect(found).to_contain_text(MARKUP)
    expect(found).to_contain_text("<b>e</b>")
    assert found.locator("img, b").count() == 0


def test_anscombes_four_thumbnails_share_a_row(notebook):
    panels = applet(notebook, "anscombe").locator(".rk-panel").all()
    assert len({round(panel.bounding_box()["y"]) for panel in panels[2:]}) == 1


def test_the_dark_theme_reaches_the_applet(notebook):
    found = applet(notebook, "leverage")
    expect(found).to_have_css("background-color", "rgb(255, 255, 255)")
    notebook.use_theme("dark")
    expect(found).to_have_css("background-color", "rgb(21, 23, 26)")


def test_a_narrow_window_stacks_the_panels_at_a_legible_size(notebook):
    notebook.hide_sidebars()
    notebook.page.set_viewport_size({"width": 480, "height": 900})
    found = applet(notebook, "leverage")
    notebook.page.wait_for_function(
        """root => [...root.querySelectorAll(".rk-panel > svg")].every(
          svg => svg.clientWidth >= 0.85 * svg.viewBox.baseVal.width && svg.clientWidth < 400)""",
        arg=found.element_handle(),
    )
    assert found.evaluate("root => root.scrollWidth <= root.clientWidth")


def test_nothing_left_the_machine_and_nothing_failed(notebook):
    assert notebook.outside == []
    assert notebook.script_errors == []
    assert notebook.errors() == []


def test_an_applet_that_loads_while_the_page_is_busy_still_works(notebook):
    notebook.page.evaluate("""() => {
      const create = URL.createObjectURL;
      URL.createObjectURL = (script) => {
        URL.createObjectURL = create;
        for (const start = Date.now(); Date.now() - start < 2100; );
        return create(script);
      };
    }""")
    found = notebook.run(len(NAMES) + 2, "rk.applets.bands()").locator(".rk-applet")
    slider = found.get_by_role("slider", name="Cases")
    for cases in "13", "14", "15", "16":
        slider.press("ArrowRight")
        expect(slider).to_have_attribute("aria-valuetext", cases)
    assert notebook.gave_up


def test_a_reopened_applet_shows_its_picture_and_comes_back_as_it_was_left(notebook):
    page, place = notebook.page, 1 + NAMES.index("leverage")
    page.set_viewport_size({"width": 1280, "height": 1000})
    fresh(notebook, "leverage")
    still = notebook.cell(place).locator(".rk-saved img")
    expect(still).to_be_hidden()
    opening = still.get_attribute("src")
    found = applet(notebook, "leverage")
    found.locator('[data-name="point 19"]').focus()
    press(notebook, *["Shift+ArrowDown"] * 7)
    expect(still).not_to_have_attribute("src", opening)
    expect(found.get_by_role("status")).to_contain_text("is a bad leverage point")
    left = notebook.evaluate("leverage.y.tolist()")
    page.wait_for_function(
        "image => atob(image.src.split(',')[1]).includes('is a bad leverage point')",
        arg=still.element_handle(),
    )
    notebook.save()
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.reload()
    page.wait_for_function("window.jupyterapp?.restored.then(() => true)")
    notebook.command("docmanager:open", path="all.ipynb")
    still = notebook.cell(place).locator(".rk-saved img")
    expect(still).to_be_visible()
    expect(notebook.cell(place).get_by_text("widget")).to_be_hidden()

    notebook.wait_for_kernel()
    notebook.run(0)
    notebook.run(place)
    found = applet(notebook, "leverage")
    expect(found).to_contain_text("This is as you left it")
    expect(still).to_be_hidden()
    assert notebook.evaluate("leverage.y.tolist()") == left
    found.get_by_role("button", name="Reset").click()
    expect(found.get_by_role("status")).to_contain_text("is a good leverage point")
    expect(notebook.run(place).get_by_role("status")).to_contain_text("is a good leverage point")


def test_a_notebook_that_is_not_trusted_shows_the_picture_too(notebook):
    copy = nbformat.read(notebook.folder / "all.ipynb", 4)
    copy.cells = copy.cells[1:2]  # which breaks its signature
    nbformat.write(copy, notebook.folder / "copy.ipynb")
    notebook.command("docmanager:open", path="copy.ipynb", kernelPreference={"shouldStart": False})
    opened = notebook.page.get_by_role("tabpanel", name="copy.ipynb")
    expect(opened).to_contain_text("Run this cell to use it")
    expect(opened.locator(".rk-saved img")).to_have_js_property("naturalWidth", 808)
    expect(opened.locator(".rk-saved img")).to_be_visible()
