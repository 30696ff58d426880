"""The second day: work in three chapters, stop the server, start it again, and carry on."""

import sys

import pytest
from playwright.sync_api import expect

from regkit.checks.progress import standings
from regkit.workspace.folder import update_folder
from tests.browser.lab import PATIENCE, jupyter_lab
from tests.workspace.editor import solve

REGKIT_LAB = (sys.executable, "-c", "from regkit.cli import main; main()", "lab", "mine")
LINE, LEVERAGE = "chapters/02-straight-line.ipynb", "chapters/04-leverage.ipynb"
SELECTION = "chapters/11-variable-selection.ipynb"
SOON = {"timeout": PATIENCE * 1000}


def regkit_lab(folder):
    # JupyterLab's own settings, under which cells out of view are not laid out.
    env = {"JUPYTERLAB_SETTINGS_DIR": folder.parent / "settings"}
    return jupyter_lab(folder.parent, env, command=REGKIT_LAB)


def index(lab, cell):
    ids = lab.page.evaluate("jupyterapp.shell.currentWidget.content.widgets.map(c => c.model.id)")
    return ids.index(cell)


def answer(lab, exercise, value):
    place = index(lab, f"{exercise}-answer")
    return lab.run(place, lab.sources()[place].replace("...", value))


def wait_for(lab, path):
    front = "jupyterapp.shell.currentWidget?.context"
    lab.page.wait_for_function(f"{front}?.path == '{path}' && {front}.isReady", polling=100)


def switch(lab, path):
    lab.command("docmanager:open", path=path)
    wait_for(lab, path)
    lab.wait_for_kernel()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    update_folder(mine := tmp_path_factory.mktemp("learner") / "mine")
    return mine


@pytest.fixture(scope="module")
def middles(folder):
    """By chapter, an exercise in its middle that needs the cells above."""
    for path in LINE, SELECTION:
        solve(folder / path)
    return {LINE: "my_range-answer", SELECTION: "stricter-answer"}


@pytest.fixture(scope="module")
def yesterday(browser, folder, middles):
    with regkit_lab(folder) as server, server.open(browser, LEVERAGE) as lab:
        board = lab.run(index(lab, "4-2-leverage-2"))
        lab.drag(board.locator('.rk-applet [data-name="point 19"]'), 0, 150)
        expect(board.get_by_role("status")).to_contain_text("is a bad leverage point", **SOON)
        expect(answer(lab, "cutoff", "4 / len(hills)")).to_contain_text("✓ Right.", **SOON)
        expect(answer(lab, "ghru_r", "12")).to_contain_text("✗", **SOON)
        expect(answer(lab, "my_points", "board.data")).to_contain_text("✓ Right.", **SOON)
        lab.save()
    return standings(folder)


@pytest.fixture(scope="module")
def lab(browser, folder, yesterday):
    with regkit_lab(folder) as server, server.open(browser, "", 1366, 650) as opened:
        yield opened


def test_the_lab_opens_quietly_at_the_cell_that_ran_last(lab):
    wait_for(lab, LEVERAGE)
    expect(lab.cell(index(lab, "my_points-answer"))).to_be_in_viewport(**SOON)
    plugins = "['@jupyterlab/apputils-extension:announcements', '@jupyter/nbgrader:formgrader']"
    assert not lab.page.evaluate(f"{plugins}.some(id => jupyterapp.hasPlugin(id))")
    expect(lab.page.locator('[title*="nbgrader" i]')).to_have_count(0)


def test_the_contents_page_links_to_what_is_open_and_what_is_next(lab):
    switch(lab, "contents.ipynb")
    progress = lab.page.locator(".rk-progress")
    expect(progress).to_contain_text("Next: fan_damage in", **SOON)
    expect(progress.get_by_role("row").nth(1)).to_contain_text("2\xa0of", **SOON)
    progress.get_by_role("link", name="ghru_r").click()
    wait_for(lab, LEVERAGE)
    expect(lab.cell(index(lab, "ghru_r-prompt"))).to_be_in_viewport(**SOON)


def test_a_cell_runs_on_the_learners_own_unsaved_answer(lab, folder, yesterday):
    switch(lab, LEVERAGE)
    model = f"jupyterapp.shell.currentWidget.model.cells.get({index(lab, 'cutoff-answer')})"
    lab.page.evaluate(f"{model}.sharedModel.updateSource(9, 9, '3 * ')")
    cell = lab.run(index(lab, "many_flags-answer"), "round(cutoff * 35), len(cases)")
    expect(cell).to_contain_text("above to bring back cases, cutoff.", **SOON)
    expect(cell).to_contain_text("(12, 35)", **SOON)
    expect(lab.cell(index(lab, "cutoff-answer"))).to_contain_text("✓ Right.", **SOON)
    assert standings(folder) == yesterday


def test_an_applet_comes_back_live_as_it_was_left(lab):
    expect(lab.run(index(lab, "my_points-answer"))).to_contain_text("✓ Right.", **SOON)
    board = lab.cell(index(lab, "4-2-leverage-2"))
    board.scroll_into_view_if_needed()
    expect(board.get_by_role("status")).to_contain_text("is a bad leverage point", **SOON)


def test_run_all_after_a_restart_keeps_the_applet_exercise_right(lab):
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    lab.wait_for_kernel()
    lab.run_all()
    expect(lab.cell(index(lab, "my_points-answer"))).to_contain_text("✓ Right.", **SOON)
    expect(lab.page.locator(".rk-resumed")).to_have_count(0)


@pytest.mark.parametrize("path", [LINE, SELECTION])
def test_other_chapters_resume_in_the_middle(lab, folder, middles, path):
    switch(lab, path)
    cell = lab.run(index(lab, middles[path]))
    expect(cell).to_contain_text("above to bring back", **SOON)
    expect(cell).to_contain_text("✓ Right.", **SOON)
    assert lab.errors() == lab.script_errors == []
    row = next(row for row in standings(folder) if row.notebook in path)
    assert (row.passed, row.open) == (1, [])
