"""The data behind an applet that takes the learner's own formula."""

from typing import Any

import numpy as np
import pandas as pd

from regkit.data.loading import load
from regkit.errors import InputError
from regkit.formula.design import Design, build_design

from .applet import Applet

MOST_ROWS = 100_000


def chosen_design(
    formula: str | None, data: pd.DataFrame | None, example: tuple[str, str] | None = None
) -> Design:
    """The learner's model or, given neither argument, the example: a formula and a data set."""
    if formula is None and data is None and example:
        formula, data = example[0], load(example[1])
    if formula is None or data is None:
        raise InputError('Give both a formula and its data, such as ("y ~ x", table), or neither.')
    design = build_design(formula, data)
    if len(design.y) > MOST_ROWS:
        raise InputError(
            f"An applet follows up to {MOST_ROWS:,} rows, and this has {len(design.y):,}. "
            "Pass a sample, such as data.sample(5000)."
        )
    return design


class DataApplet(Applet):
    """An applet on the learner's own formula and data, or else on its `example`."""

    example: tuple[str, str]
    most_shown = 300

    def __init__(
        self, formula: str | None = None, data: pd.DataFrame | None = None, **state: Any
    ) -> None:
        self.design = chosen_design(formula, data, self.example)
        # For a panel that draws only some rows: the same random few each time.
        count = len(self.design.y)
        few = np.random.default_rng(0).choice(count, min(count, self.most_shown), replace=False)
        self.shown = np.sort(few)
        self.shown_note = f"{len(few):,} of {count:,} cases drawn" if len(few) < count else ""
        super().__init__(**state)

    def identity(self) -> list[Any]:
        return [list(self.design.columns), self.design.X, self.design.y]


def predictor_of(design: Design) -> tuple[np.ndarray, str]:
    """The one predictor, as the formula transforms it, and its name."""
    if not design.has_intercept or design.X.shape[1] != 2:
        raise InputError(
            'This applet needs an intercept and one numeric predictor, as in "y ~ x". '
            f"The formula gives these columns: {', '.join(design.columns)}."
        )
    return design.X[:, 1], design.columns[1]
