"""A deck's screens as a notebook to present, and as pages that ask for nothing outside them."""

import base64
import hashlib
import itertools
from collections.abc import Sequence

import nbformat
from markupsafe import Markup
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from autograder.authoring.notebook import FORMAT, KERNEL
from autograder.results.markup import rendered_own, templates
from autograder.slides.layout import PICTURE, Applet, Screen
from regkit.workspace.lab import EXTENSIONS


def notebook(screens: Sequence[Screen]) -> bytes:
    cells = []
    for number, (screen, timing) in enumerate(zip(screens, timings(screens), strict=True), 1):
        cells.append(new_markdown_cell(screen.markdown(number), **_marks(number, "slide")))
        if found := PICTURE.fullmatch(screen.picture):
            cells[-1].attachments = {"figure.png": {"image/png": found[1]}}
        if applet := screen.applet:
            still = new_output("display_data", {"text/html": _still(applet)})
            # As a layer, it shows with its slide and needs no key press of its own.
            layer = {"jupyterlab-slideshow": {"layer": "slide"}}
            cells.append(
                new_code_cell(applet.code, outputs=[still], id=f"applet-{number}", metadata=layer)
            )
        if screen.notes:
            notes = f"**Notes: {timing}.** {screen.notes}"
            cells.append(new_markdown_cell(notes, **_marks(number, "notes")))
    ours = {"format": FORMAT, "slides": fingerprint(cells)}
    made = new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "regkit": ours})
    return (nbformat.writes(made) + "\n").encode()


def fingerprint(cells: Sequence[NotebookNode]) -> str:
    """It changes when someone edits the notebook, and not when they run it."""
    texts = [cell.source for cell in cells if cell.source.strip()]
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:16]


def timings(screens: Sequence[Screen]) -> list[str]:
    """How long each screen takes, and when it starts. A session's title restarts the clock."""
    clocks = itertools.accumulate(
        itertools.pairwise(screens),
        lambda clock, pair: 0 if pair[1].kind == "opening" else clock + pair[0].minutes,
        initial=0.0,
    )
    return [f"{s.minutes:g} min, from minute {c:g}" for s, c in zip(screens, clocks, strict=True)]


def page(screens: Sequence[Screen], notes: bool) -> bytes:
    template = templates(__package__).get_template("deck.html.j2")
    style = (EXTENSIONS / "regkit" / "slides.css").read_text(encoding="utf-8")
    shown = zip(screens, map(_html, screens, itertools.count(1)), timings(screens), strict=True)
    title = screens[0].title
    return template.render(
        title=title, shown=shown, notes=notes, style=style, html=rendered_own
    ).encode()


def _marks(number: int, kind: str) -> dict[str, object]:
    return {"id": f"{kind}-{number}", "metadata": {"slideshow": {"slide_type": kind}}}


def _still(applet: Applet) -> Markup:
    drawing = base64.b64encode(applet.still.encode()).decode()
    image = Markup('<img class="rk-slide-still" src="data:image/svg+xml;base64,{}" alt="{}">')
    return image.format(drawing, f"A still picture of the applet: {applet.heading}")


def _html(screen: Screen, number: int) -> Markup:
    text = str(rendered_own(screen.markdown(number)))
    if found := PICTURE.fullmatch(screen.picture):
        text = text.replace("attachment:figure.png", f"data:image/png;base64,{found[1]}")
    return Markup(text) + (_still(screen.applet) if screen.applet else "")
