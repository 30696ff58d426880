"""Raise the degree of a polynomial: R² always rises, and the curve does not always improve."""

import numpy as np
from numpy.polynomial.legendre import legvander

from regkit.errors import InputError
from regkit.models.criteria import adj_r2
from regkit.models.least_squares import least_squares

from ..layer import Axis, DataApplet, Picture, Slider, Toggle, predictor_of, whole_ticks
from ..layer.line_fit import is_perfect, partial_f

HIGHEST = 10


class polynomial(DataApplet):
    """Slide the degree of a polynomial, and compare R² with adjusted R².

    Parameters
    ----------
    formula, data : optional
        Your own model with one predictor. Without them: prestige on income, in Prestige.
    **state
        ``degree``, ``band``.

    Examples
    --------
    >>> rk.applets.polynomial(degree=2).numbers["p"] < 0.001
    True
    """

    example = "prestige ~ income", "Prestige"
    heading = "Polynomial regression"
    instruction = "Raise the degree. Watch R², and watch the curve where there are few points."

    degree = Slider("Degree", 1, 0, HIGHEST, 1)
    band = Toggle("95% confidence band", True)

    def prepare(self) -> None:
        (self.x, self.name), y, n = predictor_of(self.design), self.design.y, len(self.design.y)
        highest = min(HIGHEST, len(np.unique(self.x)) - 1, n - 2)
        if highest < 1 or not np.ptp(y):
            raise InputError("A polynomial needs 3 cases or more, and both x and y must vary.")
        self.add_traits(degree=Slider("Degree", 1, 0, highest, 1))
        self.axes = Axis.around(self.x, self.name), Axis.around(y, self.design.response, 0.3)
        self.grid = self.axes[0].grid(110)
        # Legendre polynomials span the same curves as the powers of x, without their rounding.
        X, self.rows = (
            legvander(2 * self.axes[0].share(x) - 1, highest) for x in (self.x, self.grid)
        )
        self.fits = [least_squares(X[:, : d + 1], y) for d in range(highest + 1)]
        rss, k = np.array([[fit.rss, fit.rank] for fit in self.fits]).T
        self.r2, self.adjusted = 1 - rss / rss[0], adj_r2(rss, n, k, rss[0])
        self.scores = Axis.around([*self.r2[1:], *self.adjusted[1:]], pad=0.25)
        reach = 1.1 * max(np.abs(fit.residual).max() for fit in self.fits) or 1.0
        self.residual_axis = Axis(-reach, reach)

    def draw(self, picture: Picture) -> None:
        d, fit = self.degree, self.fits[self.degree]
        panel = picture.panel(*self.axes, "The data and the curve", width=470, height=390)
        middle, lower, upper = fit.intervals(self.rows[:, : d + 1])
        if self.band:
            panel.band(self.grid, lower, upper)
        panel.points(self.x, fit.y, size=3.5)
        panel.line(self.grid, middle, width=3)

        degrees = np.arange(len(self.fits))
        across = Axis(-0.5, degrees[-1] + 0.5, "Degree", whole_ticks(0, degrees[-1]))
        chart = picture.panel(across, self.scores, "Variation explained", width=310, height=230)
        chart.zone(d - 0.5, d + 0.5, "orange", opacity=0.15)
        chart.line(degrees, self.r2, "green", width=2, label="R²")
        chart.line(degrees, self.adjusted, "purple", width=2, dash="dashed", label="Adjusted R²")
        chart.points(d, self.r2[d], "green", opacity=1)
        chart.points(d, self.adjusted[d], "purple", shape="diamond", opacity=1)
        chart.surface("degrees", self.mover("degree"))
        along = panel.x.labelled(self.name, ())
        left = picture.panel(along, self.residual_axis, "Residuals", height=160, below=True)
        left.rule(y=0, tone="orange", dash="solid")
        left.points(self.x[self.shown], fit.residual[self.shown], size=2.2)
        left.corner("top right", self.shown_note)

        picture.number("r2", self.r2[d], "R²", decimals=3, tone="green")
        picture.number("adj_r2", self.adjusted[d], "Adjusted R²", decimals=3, tone="purple")
        picture.number("sigma", fit.sigma, "Residual SD")
        if is_perfect(fit, fit.y):
            raise InputError("The curve passes through every point, so there is nothing to test.")
        p = partial_f(self.fits[d - 1], fit)[1] if d else np.nan
        picture.p_value("p", p, "p, highest power")
        if not d:
            picture.say("Degree 0 predicts the mean of y for all cases, so its R² is 0.")
        elif p < 0.05:
            picture.say(f"Degree {d} fits significantly better than degree {d - 1}.")
        else:
            picture.say(
                f"Degree {d} does not fit significantly better than degree {d - 1}. R² never falls "
                "when a term is added, so a higher R² is not a reason to keep the term."
            )
