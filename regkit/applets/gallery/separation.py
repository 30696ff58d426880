"""Pull two outcomes apart until the logistic slope has no finite estimate."""

import numpy as np
from scipy.special import chdtrc, expit

from regkit.models.irls import fit_glm, logistic_loglik

from ..layer import Applet, Axis, Cases, Picture, Slider
from ..layer.line_fit import with_intercept

DEPTHS = np.array([0, 0.45, 0.8, 1.1, 1.45, 1.7, 2.1, 2.5, 2.9, 3.5])
OUTCOMES = np.repeat([0, 1], len(DEPTHS))
ACROSS = Axis(-4.3, 4.3, "x (made up)")
UP = Axis(-0.14, 1.14, "Probability that y = 1", ((0, "0"), (0.5, "0.5"), (1, "1")))
SLOPES = Axis(0.1, 100, "Slope", log=True)
LOGLIK = Axis(-15, 1, "Log-likelihood")


class separation(Cases, Applet):
    """Pull the outcomes of a logistic regression apart, until the likelihood has no peak.

    The gap is the lowest x with y = 1, less the highest with y = 0.

    Examples
    --------
    >>> rk.applets.separation(gap=0.5).numbers["slope"]
    inf
    """

    heading = "Separation"
    instruction = "Move the two outcomes apart. Watch the slope and the peak of the likelihood."

    gap = Slider("Gap between the outcomes", -2.0, -3, 1, 0.02)

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        return np.concatenate([-self.gap / 2 - DEPTHS, self.gap / 2 + DEPTHS]), OUTCOMES

    def _move_edge(self, x: float, y: float) -> None:
        self.slide("gap", 2 * x)

    def draw(self, picture: Picture) -> None:
        (x, _), half, ones = self.sample(), self.gap / 2, OUTCOMES == 1
        X, grid, slopes = with_intercept(x), ACROSS.grid(173), SLOPES.grid()
        panel = picture.panel(ACROSS, UP, "The data and the fitted curve", width=460, height=350)
        hill = picture.panel(SLOPES, LOGLIK, "Log-likelihood of each slope", width=320, height=350)
        panel.zone(-half, half, "faint" if half < 0 else "red", opacity=0.16)
        words = "overlap" if half < 0 else "no overlap"
        panel.text(0, UP.low, words, "muted", anchor="middle", dy=-11)
        panel.points(x[~ones], 0, size=5, label="y = 0")
        panel.points(x[ones], 1, "purple", size=5, shape="triangle", label="y = 1")
        label = "The lowest x with y = 1"
        panel.handle("edge", half, 1.08, self._move_edge, label=label, along="x", tone="purple")
        # The outcomes mirror each other, so at every slope the best intercept is 0.
        heights = logistic_loglik(X, OUTCOMES, np.column_stack([0 * slopes, slopes]))
        hill.rule(y=0, label="Perfect prediction")
        hill.line(slopes, heights, "green", width=3)

        # With no overlap the likelihood rises towards this limit, which a fit is slow to reach.
        slope, se, loglik = np.inf, np.inf, 0 if half else 2 * np.log(0.5)
        if half < 0 and not (fit := fit_glm(X, OUTCOMES)).separated:
            slope, se, loglik = fit.coef[1], fit.se[1], fit.loglik
        picture.number("slope", slope, "Slope", decimals=2, tone="orange")
        picture.number("se", se, "Its standard error", decimals=2)
        picture.p_value("p_wald", chdtrc(1, np.square(np.divide(slope, se))), "p, Wald test")
        null = logistic_loglik(X, OUTCOMES, np.zeros(2))
        picture.p_value("p_ratio", chdtrc(1, 2 * (loglik - null)), "p, likelihood ratio")
        picture.numbers["separated"] = separated = bool(np.isinf(slope))
        if separated:
            steeper = expit(np.outer([2, 5, 15], grid))
            panel.line(
                grid,
                steeper,
                width=1.5,
                opacity=0.5,
                dash="dashed",
                label="Steeper and steeper curves",
            )
            panel.line([ACROSS.low, 0, 0, ACROSS.high], [0, 0, 1, 1], width=3)
            hill.text(SLOPES.high, heights[-1], "no peak →", "red", dx=-4, dy=16, bold=True)
            picture.say(
                f"{'Complete' if half else 'Quasi-complete'} separation: a steeper curve always "
                "has a higher likelihood. So the slope has no finite estimate.",
                warning=True,
            )
            return
        panel.line(grid, expit(slope * grid), width=3, label="Maximum likelihood")
        hill.segments(slope, hill.y.low, slope, loglik, "orange", dash="dotted", width=2)
        hill.points(slope, loglik, "orange", size=6, opacity=1)
        if picture.numbers["p_wald"] > 0.05 and picture.numbers["p_ratio"] < 0.005:
            picture.say(
                "The peak is flat, so the standard error is large. The Wald test misses a clear "
                "effect, but the likelihood ratio test finds it."
            )
        else:
            picture.say("The outcomes overlap, so the likelihood has a peak at a finite slope.")
