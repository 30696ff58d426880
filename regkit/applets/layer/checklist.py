"""A panel with a row for each term, and the applets in which the learner ticks terms."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from regkit.errors import InputError
from regkit.selection.candidates import (
    CRITERION_NAMES,
    candidates_of,
    formula_of,
    named_terms,
    names_of,
)

from . import svg
from .axis import Axis
from .controls import State
from .data import DataApplet
from .panel import Panel
from .picture import Picture

MOST_ROWS = 30
EXAMPLE = "y ~ .", "UScrime"
CRITERIA = {"rss": "RSS", "adj_r2": "Adjusted R²", "cp": "Cp", **CRITERION_NAMES}


def written(criterion: str, value: float) -> str:
    if criterion == "rss":
        return svg.figures(value)
    return svg.fixed(value, 3 if criterion == "adj_r2" else 1)


def require_few(names: Sequence[str], what: str) -> None:
    if not 1 <= len(names) <= MOST_ROWS:
        raise InputError(
            f"This applet shows from 1 to {MOST_ROWS} {what}, and the formula has {len(names)}. "
            "Change the terms after the ~."
        )


def row_height(names: Sequence[str]) -> int:
    """The height of a panel that gives each name a row."""
    return max(70 + 22 * len(names), 320)


def row_panel(
    picture: Picture, x: Axis, names: Sequence[str], title: str, width: int, height: int
) -> Panel:
    """Row i lies at y = i, counted from the top."""
    rows = Axis(len(names) - 0.5, -0.5, ticks=tuple(enumerate(names)))
    return picture.panel(x, rows, title, width=width, height=height, least=57 + 14 * len(names))


def checklist(
    picture: Picture,
    x: Axis,
    names: Sequence[str],
    ticked: Sequence[bool],
    title: str,
    *,
    width: int = 390,
    on_click: Callable[[int], object] | None = None,
) -> Panel:
    """A `row_panel` with a tick box at the start of each row. Leave `x` room for the boxes."""
    panel = row_panel(picture, x, names, title, width, row_height(names))
    rows, on = np.arange(len(names)), np.asarray(ticked, dtype=bool)
    u, v = np.asarray(panel.frame.left + 2), panel.down(rows) - 6
    box = "M%.1f %.1fm3 0h6q3 0 3 3v6q0 3 -3 3h-6q-3 0 -3 -3v-6q0 -3 3 -3z"
    panel.boxes(x.low, rows[on] - 0.47, x.high, rows[on] + 0.47, "blue", opacity=0.07)
    empty = svg.repeat(box, u, v[~on])
    panel.add(
        svg.filled(empty, "paper", 1)
        + svg.stroked(empty, "muted", 1.2)
        + svg.filled(svg.repeat(box, u, v[on]), "blue", 1, 1.2)
        + svg.stroked(svg.repeat("M%.1f %.1fm2.5 6.5l2.5 2.5l4.5 -6", u, v[on]), "paper", 2),
        clip=False,
    )
    if on_click:
        frame = panel.frame
        edge = x.low - (x.high - x.low) * frame.left / (frame.right - frame.left)
        for row, name in enumerate(names):
            corners = edge, row - 0.5, x.high, row + 0.5
            act = partial(on_click, row)
            panel.target(f"term {row}", *corners, act, label=name, pressed=on[row])
    return panel


class TermSet(State[tuple[str, ...]]):
    def validate(self, applet: "TermPicker", terms: Any) -> tuple[str, ...]:
        if not np.iterable(terms):
            self.refuse(terms, "a list of the formula's terms")
        model = named_terms(applet.design, applet.candidates.needs, terms, "terms")
        return tuple(names_of(applet.design, model))


class TermPicker(DataApplet):
    """`terms` is a subset of a formula's terms. An interaction brings its main effects."""

    terms = TermSet(())

    def prepare(self) -> None:
        self.names = self.design.written_terms
        require_few(self.names, "terms")
        if not self.design.has_intercept:
            raise InputError("This applet needs an intercept. Put it back in the formula.")
        self.candidates = candidates_of(self.design)

    @property
    def model(self) -> int:
        """The terms as a set of bits, as the searches in regkit.selection take them."""
        return sum(1 << self.names.index(name) for name in self.terms)

    @property
    def formula(self) -> str:
        """The formula of the ticked terms."""
        return formula_of(self.design, self.model)

    def flip(self, term: int) -> None:
        """Add the term in this position, or drop it and the interactions that need it."""
        if self.names[term] not in self.terms:
            self.terms = (*self.terms, self.names[term])
            return
        self.terms = names_of(self.design, self.model & ~self.candidates.with_dependants(term))
