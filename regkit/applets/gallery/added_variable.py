"""Build an added-variable plot, by taking the other predictors out of y and then out of x."""

from functools import cache
from typing import Any

import numpy as np

from regkit.diagnostics.added_variable import AddedVariable, partial_out
from regkit.errors import InputError

from ..layer import Axis, Choice, DataApplet, Panel, Picture, Slider, figures
from ..layer.line_fit import fit_line, r_squared

MOST_TRAILS = 200


class added_variable(DataApplet):
    """Turn a scatterplot into an added-variable plot, one adjustment at a time.

    Parameters
    ----------
    formula, data : optional
        Your own model, with two predictors or more. Without them: Duncan's occupations.
    **state
        ``predictor`` (a coefficient's name); ``from_y`` and ``from_x``, each from 0 to 1.

    Examples
    --------
    >>> round(rk.applets.added_variable(from_y=1, from_x=1).numbers["slope"], 3)
    0.599
    """

    example = "prestige ~ income + education", "Duncan"
    most_shown = 100
    heading = "Build an added-variable plot"
    instruction = "Move each slider to its end, one after the other, and watch the slope."

    from_y = Slider("Adjust y for the others", 0.0, 0, 1, 0.02, text="{:.0%}".format)
    from_x = Slider("Adjust x for the others", 0.0, 0, 1, 0.02, text="{:.0%}".format)
    predictor: Any

    def prepare(self) -> None:
        design = self.design
        if not design.has_intercept or len(design.columns) < 3:
            raise InputError('This applet needs an intercept and two predictors: "y ~ u + v".')
        self.parts = cache(self._parts)
        self.add_traits(predictor=Choice("x is", design.columns[1:]))

    def _parts(self, name: str) -> tuple[np.ndarray, np.ndarray, AddedVariable, Axis, Axis]:
        design, column = self.design, self.design.columns.index(name)
        left = partial_out(design.X, design.y, column)
        x, y = design.X[:, column] - design.X[:, column].mean(), design.y - design.y.mean()
        return x, y, left, Axis.around([x, left.x]), Axis.around([y, left.y])

    def draw(self, picture: Picture) -> None:
        name, response = self.predictor, self.design.response
        x0, y0, left, across, up = self.parts(name)
        x, y = x0 + self.from_x * (left.x - x0), y0 + self.from_y * (left.y - y0)
        done, started = self.from_x == self.from_y == 1, self.from_x or self.from_y
        x_axis = across.labelled(_described(name, self.from_x))
        y_axis = up.labelled(_described(response, self.from_y))
        title = (
            "The added-variable plot"
            if done
            else "Partly adjusted"
            if started
            else "The scatterplot"
        )
        panel = picture.panel(x_axis, y_axis, title, width=490, height=400)
        rest = [column for column in self.design.columns[1:] if column != name]
        others = rest[0] if len(rest) == 1 else "the other predictors"
        for words, whole, residual, share, axis, below in (
            (f"y: {response}", y0, left.y, self.from_y, up, False),
            (f"x: {name}", x0, left.x, self.from_x, across, True),
        ):
            explained = (whole - residual)[self.shown]
            along = Axis.around(explained).labelled(f"predicted from {others}", ())
            side = picture.panel(along, axis, words, width=290, height=200, below=below)
            _draw_leveling(side, explained, residual[self.shown], share)

        if started and not done and len(x) <= MOST_TRAILS:
            panel.segments(x0, y0, x, y, "faint", width=1, opacity=0.5)
        panel.points(x, y)
        if np.abs(left.x).max() <= 1e-9 * np.abs(x0).max() or not np.ptp(x0):
            raise InputError(f"{name} is constant, or the other predictors predict it exactly.")
        fit, alone = fit_line(x, y), x0 @ y0 / (x0 @ x0)
        panel.straight(0, left.slope, "green", dash="dashed", label="Slope in the full model")
        panel.straight(*fit.coef, width=3, label="Line through these points")
        panel.straight(0, alone, "muted", width=1.8, dash="dotted", label="Slope with x alone")
        if done:
            for case in (int(x.argmin()), int(x.argmax())):
                panel.tag(x[case], y[case], str(self.design.index[case]))
        picture.number("alone", alone, "Slope with x alone", tone="muted")
        picture.number("slope", fit.coef[1], "Slope here", tone="orange")
        picture.number("coefficient", left.slope, "Coefficient, full model", tone="green")
        r = np.sign(fit.coef[1]) * np.sqrt(np.maximum(r_squared(fit, y), 0))
        picture.number("correlation", r, "Correlation here", decimals=2)
        if done:
            picture.say(
                f"Both axes now show residuals. The slope, {figures(left.slope)}, equals the "
                f"coefficient of {name} in the full model."
            )
        elif self.from_y == 1:
            picture.say(f"y is adjusted. Now remove from x the part predicted from {others}.")
        elif self.from_x == 1:
            picture.say(
                "x is adjusted, so the slope equals the coefficient in the full model. Now adjust "
                "y, to see that model's residuals."
            )
        else:
            picture.say(f"This slope of {name} is not yet adjusted for {others}.")


def _described(name: str, share: float) -> str:
    if 0 < share < 1:
        return f"{name}, partly adjusted"
    return f"{name} | others" if share else f"{name}, centred"


def _draw_leveling(panel: Panel, explained: np.ndarray, residual: np.ndarray, share: float) -> None:
    kept = (1 - share) * explained
    panel.segments(explained, kept, explained, kept + residual, "purple", width=1, opacity=0.5)
    panel.straight(0, 1 - share, "purple", width=2)
    panel.points(explained, kept + residual, size=2.3)
