"""Move terms in and out of a model, and watch the other coefficients change."""

from functools import lru_cache

import numpy as np
import pandas as pd

from regkit.errors import InputError
from regkit.models.criteria import adj_r2
from regkit.models.least_squares import LeastSquares, least_squares

from ..layer import Axis, Panel, Picture, figures
from ..layer.checklist import TermPicker, checklist, require_few, row_height
from ..layer.line_fit import is_perfect, partial_f


class terms(TermPicker):
    """Tick terms in and out, and watch the coefficients, R² and the partial F test.

    Parameters
    ----------
    formula, data : optional
        Your own largest model. Without them: house prices, in RailsTrails.
    **state
        ``terms``, a list of those in the model. The applet also has ``formula`` and ``params``.

    Examples
    --------
    >>> rk.applets.terms(terms=["SquareFeet", "Bedrooms"]).formula
    'Price2014 ~ Bedrooms + SquareFeet'
    """

    example = "Price2014 ~ Bedrooms + SquareFeet + NumFullBaths + Distance + Acre", "RailsTrails"
    heading = "Terms in and out"
    instruction = "Click a row to add or drop its term. Watch the other coefficients change."

    def prepare(self) -> None:
        design = self.design
        super().prepare()
        require_few(design.columns[1:], "coefficients")
        self.fit_of = lru_cache(16)(self._fit)
        self.owner = [t for t, columns in enumerate(design.terms.values()) for _ in columns]
        self.scale = design.X[:, 1:].std(axis=0) / design.y.std()
        everything = self.candidates.everything
        self.full, self.tss = self.fit_of(everything), self.fit_of(0).rss
        self.alone = np.full(len(self.owner), np.nan)
        for term, columns in enumerate(design.terms.values()):
            rows = np.subtract(columns, 1)
            self.alone[rows] = self._intervals(1 << term | self.candidates.needs[term])[0, rows]
        ends = np.append(self._intervals(everything), self.alone) * np.tile(self.scale, 4)
        span = Axis.around(np.append(ends, 0), pad=0.15)
        low = span.low - 0.05 * (span.high - span.low)
        self.across = Axis(low, span.high, "SDs of y per SD of the predictor")
        self.y_axis = Axis.around(design.y, design.response)
        self.terms = self.names[:1]

    @property
    def params(self) -> pd.Series:
        """The coefficients of the present model, in the data's units."""
        names = [self.design.columns[column] for column in self._columns(self.model)]
        return pd.Series(self.fit_of(self.model).coef, names)

    def _columns(self, model: int) -> list[int]:
        return [0, *(c for c, term in enumerate(self.owner, 1) if model >> term & 1)]

    def _fit(self, model: int) -> LeastSquares:
        return least_squares(self.design.X[:, self._columns(model)], self.design.y)

    def _intervals(self, model: int) -> np.ndarray:
        """Estimates, lower and upper limits, with NaN for the columns left out."""
        fit, table = self.fit_of(model), np.full((3, len(self.design.columns)), np.nan)
        table[:, self._columns(model)] = fit.coef, *fit.coef_intervals()
        return table[:, 1:]

    def _click(self, row: int) -> None:
        self.flip(self.owner[row])

    def draw(self, picture: Picture) -> None:
        design, model, names = self.design, self.model, self.design.columns[1:]
        fit, (coef, lower, upper) = self.fit_of(model), self._intervals(model)
        ticked = [bool(model >> term & 1) for term in self.owner]
        title = "Coefficients, with 95% intervals"
        panel = checklist(
            picture, self.across, names, ticked, title, width=470, on_click=self._click
        )
        self._draw_coefficients(panel, coef, lower, upper)
        fitted = self.y_axis.labelled("Fitted value")
        cloud = picture.panel(fitted, self.y_axis, "The fit", width=310, height=row_height(names))
        cloud.straight(0, 1, "faint", width=1.5)
        cloud.points(fit.fitted[self.shown], design.y[self.shown], size=3)
        cloud.corner("bottom right", self.shown_note)

        picture.number("r2", 1 - fit.rss / self.tss, "R²", decimals=3)
        adjusted = adj_r2(fit.rss, fit.n, fit.rank, self.tss)
        picture.number("adj_r2", adjusted, "Adjusted R²", decimals=3)
        picture.number("sigma", fit.sigma, "Residual SD")
        if is_perfect(self.full, design.y) or not self.full.df:
            raise InputError("All the terms together fit perfectly, so there is nothing to test.")
        F, p = partial_f(fit, self.full)
        picture.number("F", F, "Partial F, terms left out", decimals=2)
        picture.p_value("p", p, "Its p-value")
        if fit.rank < len(fit.coef):
            raise InputError("A ticked term is constant or repeats others, so it has no estimate.")
        if not self.terms:
            picture.say("With no terms, the model predicts the mean of y for all cases.")
            return
        if len(self.terms) == 1:
            picture.say(
                f"{self.terms[0]} is alone in the model, so it also gets the effects of any "
                "left-out predictors that are correlated with it."
            )
            return
        moved = int(np.nan_to_num(np.abs(coef - self.alone) * self.scale, nan=-1).argmax())
        picture.say(
            f"The coefficient of {names[moved]} is {figures(self.alone[moved])} alone, and "
            f"{figures(coef[moved])} in this model. A coefficient depends on the other terms."
        )

    def _draw_coefficients(
        self, panel: Panel, coef: np.ndarray, lower: np.ndarray, upper: np.ndarray
    ) -> None:
        rows, scale = np.arange(len(coef)), self.scale
        panel.rule(x=0, tone="muted", dash="solid")
        panel.segments(self.alone * scale, rows, coef * scale, rows, dash="dotted", width=1.5)
        panel.segments(lower * scale, rows, upper * scale, rows, "orange", width=5, opacity=0.45)
        panel.points(self.alone * scale, rows, "muted", shape="diamond", opacity=0, label="Alone")
        label = "In this model (number: in the data's units)"
        panel.points(coef * scale, rows, "orange", size=5, opacity=1, label=label)
        anchor, dx, dy = ("middle", 0, -14) if len(rows) < 9 else ("start", 9, 0)
        for row in np.flatnonzero(np.isfinite(coef)).tolist():
            panel.text(coef[row] * scale[row], row, figures(coef[row]), anchor=anchor, dx=dx, dy=dy)
