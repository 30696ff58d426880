"""Select from predictors that are pure noise, and get a model that looks convincing."""

from functools import lru_cache

import numpy as np
import pandas as pd

from regkit.models.least_squares import LeastSquares, least_squares
from regkit.selection.candidates import reduce
from regkit.selection.step_search import Moves, walk

from ..layer import Axis, Choice, Panel, Picture, Simulation, Slider, Toggle
from ..layer.line_fit import f_test, r_squared

CASES, MOST = 60, 40
RULES = {"aic": "AIC", "bic": "BIC", "p": "p < 0.05"}
PREDICTED, OBSERVED = Axis(-2.5, 2.5, "Predicted"), Axis(-3.5, 3.5, "y")
PREDICTOR = Axis(0, MOST + 1, "Predictor (simulated)")
T_SIZE = Axis(0, 5, "Size of the t statistic")


@lru_cache(maxsize=8)
def _noise(seed: int) -> np.ndarray:
    """Two samples, with y in the first column of each."""
    return np.random.default_rng([seed, 12]).normal(size=(2, CASES, 1 + MOST))


@lru_cache(maxsize=256)
def _search(seed: int, count: int, criterion: str) -> tuple[np.ndarray, Moves]:
    """The columns that are kept, and the moves that were left untaken."""
    sample = _noise(seed)[0]
    candidates = reduce(sample[:, 1 : count + 1], sample[:, 0])
    *_, end = walk(candidates, 0, "forward", criterion)
    return np.array(candidates.members(end.model), int) + 1, end.moves


class noise_selection(Simulation):
    """Run forward selection on pure noise, then test the chosen model on fresh data.

    The applet also has ``terms``, ``data`` and ``fresh_data``.

    Examples
    --------
    >>> numbers = rk.applets.noise_selection(candidates=40, fresh=True).numbers
    >>> numbers["r2"] > 0.2 > numbers["fresh_r2"]
    True
    """

    heading = "Selecting from pure noise"
    instruction = "No predictor is related to y. Add more predictors. Then test on fresh data."

    candidates = Slider("Noise predictors", 20, 1, MOST, 1)
    criterion = Choice("Forward search by", RULES)
    fresh = Toggle("Test on fresh data")

    def _table(self, sample: int) -> pd.DataFrame:
        names = ["y", *(f"x{number}" for number in range(1, self.candidates + 1))]
        return pd.DataFrame(_noise(self.seed)[sample, :, : len(names)], columns=names, copy=True)

    @property
    def data(self) -> pd.DataFrame:
        """The sample that the search sees, in columns y, x1, x2 and so on."""
        return self._table(0)

    @property
    def fresh_data(self) -> pd.DataFrame:
        """A second sample, which the search never sees."""
        return self._table(1)

    @property
    def terms(self) -> list[str]:
        """The predictors that the search keeps."""
        return [f"x{number}" for number in _search(self.seed, self.candidates, self.criterion)[0]]

    def draw(self, picture: Picture) -> None:
        kept, passed = _search(self.seed, self.candidates, self.criterion)
        fit, again = (
            least_squares(np.column_stack([np.ones(CASES), sample[:, kept]]), sample[:, 0])
            for sample in _noise(self.seed)
        )
        needles = picture.panel(
            PREDICTOR, T_SIZE, "The t test of each predictor", width=490, height=390
        )
        cut = fit.t_quantile()
        needles.boxes(0, cut, MOST + 1, 5, "red", opacity=0.07)
        needles.rule(y=cut, width=1)
        needles.corner("top right", "“significant”: p < 0.05", "red")
        t = np.sqrt((fit.rss - passed.rss) / (passed.rss / (fit.df - 1)))
        needles.segments(passed.term + 1, 0, passed.term + 1, t, "faint")
        needles.points(passed.term + 1, t, "faint", size=2.6, label="Not selected: its t if added")
        significant = _draw_tests(
            needles, kept, fit, "orange", "circle", "Selected, on the same data"
        )

        seen = picture.panel(
            PREDICTED, OBSERVED, "On the data used to select", width=290, height=195
        )
        unseen = picture.panel(PREDICTED, OBSERVED, "On fresh data", height=195, below=True)
        seen.straight(0, 1, "faint", width=1.5)
        seen.points(fit.fitted, fit.y, "orange", size=2.8)
        _, p = f_test(fit.y.var() * CASES - fit.rss, len(kept), fit)
        picture.number("kept", len(kept), "Predictors selected")
        picture.number("significant", significant, "“Significant”", tone="orange")
        picture.number("r2", r_squared(fit, fit.y), "R²", decimals=2, tone="orange")
        picture.p_value("p", p, "p of the overall F")
        if self.fresh:
            predicted = fit.predict(again.X)
            unseen.straight(0, 1, "faint", width=1.5)
            unseen.points(predicted, again.y, "blue", size=2.8, shape="square")
            still = _draw_tests(needles, kept, again, "blue", "square", "Refitted to fresh data")
            r2 = 1 - np.mean((again.y - predicted) ** 2) / again.y.var()
            picture.number("fresh_significant", still, "Significant on fresh data", tone="blue")
            picture.number("fresh_r2", r2, "R² on fresh data", decimals=2, tone="blue")
        else:
            unseen.text(0, 0, "not tested yet", "muted", anchor="middle")
        if not len(kept):
            picture.say("The search selected nothing, which is correct. Add more noise predictors.")
        elif self.fresh:
            worse = " R² is below 0: the model predicts worse than their mean." * bool(r2 < 0)
            picture.say(
                f"On fresh data, {still} of the {len(kept)} selected are significant. Chance "
                f"gives about 1 in 20.{worse}"
            )
        else:
            picture.say(
                f"The search selected {len(kept)} of {self.candidates} by chance alone. The "
                "p-values are too small, because the same data chose the model and tested it."
            )


def _draw_tests(
    panel: Panel, kept: np.ndarray, fit: LeastSquares, tone: str, shape: str, label: str
) -> int:
    """Draw the t statistics, and count those that are significant."""
    t = np.abs(fit.coef / fit.se)[1:]
    panel.segments(kept, 0, kept, t, tone, width=2, opacity=0.7)
    panel.points(kept, t, tone, size=4.5, shape=shape, opacity=1, label=label, clip=False)
    return int((t > fit.t_quantile()).sum())
