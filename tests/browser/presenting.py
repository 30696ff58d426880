"""Present a deck in JupyterLab, as an instructor does."""

SHOWN = ".jp-Deck .jp-deck-mod-onscreen"
# By how many pixels the slide on the screen passes the window, or its words pass their column.
OVERFLOW = """(root) => {
  const parts = [...root.querySelectorAll(".rk-slide, .rk-words, pre, .rk-applet, img")];
  const excess = (part) => Math.max(
    part.getBoundingClientRect().bottom - innerHeight, part.scrollWidth - part.clientWidth - 4);
  return Math.round(Math.max(0, ...parts.filter((part) => part.checkVisibility()).map(excess)));
}"""


def present(notebook):
    notebook.page.locator('.jp-NotebookPanel-toolbar [data-command^="deck:"]').click()
    notebook.page.locator(f"{SHOWN} .rk-slide").wait_for()


def next_slide(notebook):
    """Press the right arrow, and wait until the next slide is ready to use."""
    page = notebook.page
    before = page.locator(SHOWN).first.element_handle()
    page.keyboard.press("ArrowRight")
    before.wait_for_element_state("hidden")
    page.locator(f"{SHOWN} .rk-slide").wait_for()
    if page.locator(f"{SHOWN} .rk-slide-applet").count():
        page.locator(f"{SHOWN} .rk-panel").first.wait_for()
