"""Smooth the data and the fitted values alike. If the model is valid, the curves agree."""

from functools import lru_cache

import numpy as np

from regkit.errors import InputError
from regkit.models.least_squares import LeastSquares, least_squares
from regkit.smoothing.trend import SPAN, binned_means, marginal_curves

from ..layer import Axis, Choice, DataApplet, Picture, Slider
from ..layer.line_fit import is_perfect, partial_f, r_squared

FITTED = "fitted values"
MOST_SMOOTHED = 500
CLOSE = 0.3  # residual SDs
GAP = Axis(-2, 2, "Residual SDs")


class marginal_model(DataApplet):
    """Compare a smooth of the data with a smooth of the fitted values, and mend the model.

    The test of lack of fit is the F test for adding a bend at each quintile of the direction.

    Parameters
    ----------
    formula, data : optional
        Your own linear model. Without them: prestige on income and education, in Prestige.
    **state
        ``against`` (a coefficient's name, or "fitted values"), ``add`` ("nothing", or the "square"
        or "log" of that), ``span``.

    Examples
    --------
    >>> rk.applets.marginal_model(add="log").sentence[:20]
    'The curves are close'
    """

    example = "prestige ~ income + education", "Prestige"
    heading = "Marginal model plot"
    instruction = "Do the two curves agree? If not, add a term and look again."

    against = Choice("Against", [FITTED])
    add = Choice(
        "Add to the model", {"nothing": "Nothing", "square": "Its square", "log": "Its log"}
    )
    span = Slider("Span", SPAN, 0.2, 1, 0.01)

    def prepare(self) -> None:
        design = self.design
        if not design.terms:
            raise InputError('This applet needs a predictor, as in "y ~ x".')
        self.model = lru_cache(8)(self._model)
        self.up = Axis.around(design.y, design.response, 0.15)
        directions = [*design.columns[design.has_intercept :], FITTED]
        self.add_traits(against=Choice("Against", directions))

    def _model(
        self, against: str, add: str
    ) -> tuple[np.ndarray, LeastSquares, float, list[np.ndarray]]:
        """The direction, the fit, its test, and the x, y, fitted values and weights to smooth."""
        X, y = self.design.X, self.design.y
        if against == FITTED:
            x = least_squares(X, y).fitted
        else:
            x = X[:, self.design.columns.index(against)]
        if add == "square":
            X = np.column_stack([X, (x - x.mean() * self.design.has_intercept) ** 2])
        elif add == "log" and x.min() > 0:
            X = np.column_stack([X, np.log(x)])
        fit = least_squares(X, y)
        columns, counts = [x, y, fit.fitted], np.ones(len(x))
        if len(x) > MOST_SMOOTHED:
            columns, counts = binned_means(x, columns, MOST_SMOOTHED)
        return x, fit, _test_of_bends(x, fit), [*columns, counts]

    def draw(self, picture: Picture) -> None:
        x, fit, p, (u, v, fitted, counts) = self.model(self.against, self.add)
        y = self.design.y
        across, rows = Axis.around(x, self.against), self.shown
        panel = picture.panel(across, self.up, "The data and the model", width=500, height=380)
        apart = picture.panel(across, GAP, "Data curve minus model curve", width=280, height=380)
        panel.points(x[rows], y[rows], "faint", size=3.2)
        panel.corner("bottom right", self.shown_note)
        if np.ptp(x) <= 1e-9 * np.abs(x).max():
            raise InputError(f"There is only one value of {self.against}. Plot against another.")
        if is_perfect(fit, y) or not fit.df:
            raise InputError("The model fits every point, so the two curves are the same.")
        grid, data, model = marginal_curves(u, v, fitted, counts, self.span)
        gap = (data - model) / fit.sigma
        panel.band(grid, data, model, "purple", opacity=0.2)
        panel.line(grid, data, "blue", width=3, label="Smooth of the data")
        panel.line(grid, model, width=3, dash="dashed", label="Smooth of the fitted values")
        apart.band(grid, 0, gap, "purple", opacity=0.2)
        apart.rule(y=0, dash="solid")
        apart.line(grid, gap, "purple")
        worst = np.abs(gap).argmax()
        apart.beyond(grid[worst], gap[worst], "purple")

        typical = np.average(np.interp(u, grid, gap) ** 2, weights=counts) ** 0.5
        picture.number("largest_gap", abs(gap[worst]), "Largest gap, in SDs", decimals=2)
        picture.number("typical_gap", typical, "Typical gap, in SDs", decimals=2, tone="purple")
        picture.number("sigma", fit.sigma, "Residual SD")
        picture.number("r2", r_squared(fit, y), "R²", decimals=3)
        picture.p_value("p", p, "p, lack of fit")
        if self.add == "log" and x.min() <= 0:
            raise InputError(f"No log was added: not every value of {self.against} is positive.")
        picture.say(self._reading(abs(gap[worst]), p))

    def _reading(self, gap: float, p: float) -> str:
        """The gap depends on the span, so a test that does not decides what chance can explain."""
        size = f"by up to {gap:.2f} residual SDs"
        if gap >= CLOSE and p < 0.05:
            return f"The curves differ {size}. The model misses a pattern along {self.against}."
        if gap >= CLOSE:
            return f"The curves differ {size}, but the lack of fit is not significant."
        if p < 0.05:
            return "The curves are close, but the lack of fit is significant. Try a smaller span."
        return f"The curves are close along {self.against}. Check the other directions too."


def _test_of_bends(x: np.ndarray, fit: LeastSquares) -> float:
    """The p-value of the F test for letting the mean bend at the quintiles of x."""
    hinges = np.maximum(x[:, None] - np.quantile(x, [0.2, 0.4, 0.6, 0.8]), 0)
    real = hinges.max(axis=0) > 1e-9 * np.ptp(x)  # not just the rounding in tied fitted values
    return partial_f(fit, least_squares(np.column_stack([fit.X, hinges[:, real]]), fit.y))[1]
