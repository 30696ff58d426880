"""The picture as one SVG document, for readers with no kernel."""

import textwrap
from collections.abc import Iterable
from typing import Any

from . import svg
from .picture import FULL_WIDTH, Block, Picture, flow
from .theme import still_style

MARGIN = 14


def still_picture(heading: str, picture: Picture, controls: dict[str, dict[str, Any]]) -> str:
    settings = "  ·  ".join(filter(None, map(_setting, controls.values())))
    legend = [
        (44 + len(words) * svg.LETTER_WIDTH, 22, swatch + svg.text(29, 12, words, "rk-axis"))
        for words, swatch in picture.legend.items()
    ]
    readouts = [
        (
            24 + max(len(label) * 6.2, len(text) * 10.5),
            46,
            svg.text(0, 15, label, "rk-tick") + svg.text(0, 35, text, f"rk-large rk-{tone}"),
        )
        for label, text, tone in picture.readouts
    ]
    columns = []
    for column in picture.columns:
        panels = [(p.frame.width, p.frame.height, p.frame.drawing + p.drawing()) for p in column]
        columns.append((panels[0][0], *flow(panels, panels[0][0])))
    sections: list[Iterable[Block]] = [
        [(FULL_WIDTH, 24, svg.text(0, 15, heading, "rk-large rk-ink"))],
        _paragraph(settings, "rk-axis"),
        columns,
        [(FULL_WIDTH, 6, "")],
        legend,
        readouts,
        _paragraph(picture.sentence, "rk-ink"),
    ]
    height, drawing = flow((FULL_WIDTH, *flow(section)) for section in sections)
    width, height = FULL_WIDTH + 2 * MARGIN, height + 2 * MARGIN
    spoken = " ".join([*(f"{panel.description}." for panel in picture.panels), picture.sentence])
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="rk-still" role="img" width="{width}" '
        f'height="{height:g}" viewBox="0 0 {width} {height:g}"><title>{svg.plain(heading)}</title>'
        f"<desc>{svg.plain(spoken)}</desc><style>{still_style()}</style>"
        f'<rect width="100%" height="100%" rx="8" class="rk-fill rk-paper"/>'
        f'<g transform="translate({MARGIN} {MARGIN})">{drawing}</g></svg>'
    )


def _setting(control: dict[str, Any]) -> str:
    if control["kind"] == "toggle":
        return control["label"] if control["value"] else ""
    value = control["options"][control["value"]] if "options" in control else control["text"]
    return f"{control['label']}: {value}"


def _paragraph(words: str, classes: str) -> list[Block]:
    lines = textwrap.wrap(words, int(FULL_WIDTH / svg.LETTER_WIDTH))
    return [(FULL_WIDTH, 18, svg.text(0, 13, line, classes)) for line in lines]
