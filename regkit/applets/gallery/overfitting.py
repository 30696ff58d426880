"""A more flexible model always fits its own data better. New data are another matter."""

from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from regkit.models.least_squares import least_squares
from regkit.selection.validation import held_out_errors

from ..layer import Axis, Picture, Simulation, Slider, Toggle, whole_ticks
from ..layer.sampling import evenly_spread

HIGHEST, TEST_CASES, TEST_DRAWN = 14, 500, 80
ACROSS, UP = Axis(-1.04, 1.04, "x"), Axis(-3, 3, "y (simulated)")
DEGREES = np.arange(HIGHEST + 1)
GRID = ACROSS.grid(151)
GRID_ROWS = legvander(GRID, HIGHEST)
CURVES = (
    ("train", "Training", "blue", "circle", "solid"),
    ("test", "Test", "purple", "square", "solid"),
    ("cv", "Leave-one-out", "green", "triangle", "dashed"),
)
DEGREE = Axis(-0.6, HIGHEST + 0.6, "Degree", whole_ticks(0, HIGHEST))
ERROR = Axis(0, 1.6, "Root mean squared error")


def _truth(x: np.ndarray) -> np.ndarray:
    return 1.3 * np.sin(3.2 * x) + 0.4 * x


@lru_cache(maxsize=8)
def _samples(seed: int, n: int, sigma: float) -> tuple[np.ndarray, ...]:
    """The training x and y, and the test x and y."""
    rng = np.random.default_rng([seed, 1])
    new, new_noise = rng.uniform(-1, 1, TEST_CASES), rng.normal(size=TEST_CASES)
    x = 2 * evenly_spread(n) - 1
    x[-1] = 1  # with both ends in the sample, no test case is an extrapolation
    return x, _truth(x) + sigma * rng.normal(size=n), new, _truth(new) + sigma * new_noise


@lru_cache(maxsize=8)
def _fits(seed: int, n: int, sigma: float, validate: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each degree's coefficients, and its training, test and leave-one-out errors."""
    x, y, new, new_y = _samples(seed, n, sigma)
    X, coef = legvander(x, HIGHEST), np.zeros((HIGHEST + 1, HIGHEST + 1))
    held_out = np.empty((HIGHEST + 1, n))
    for degree in DEGREES:
        coef[degree, : degree + 1] = least_squares(X[:, : degree + 1], y).coef
        if validate:
            held_out[degree] = held_out_errors(X[:, : degree + 1], y, np.arange(n))
    errors = y - coef @ X.T, new_y - coef @ legvander(new, HIGHEST).T, held_out
    return coef, np.sqrt([np.mean(error**2, axis=1) for error in errors[: 2 + validate]])


class overfitting(Simulation):
    """Raise a polynomial's degree, and watch the training and test errors part.

    The applet also has ``data`` and ``test_data``.

    Examples
    --------
    >>> numbers = rk.applets.overfitting(degree=14).numbers
    >>> numbers["test"] > 2 * numbers["train"]
    True
    """

    heading = "Training error and test error"
    instruction = "Raise the degree. Watch the training error and the test error."

    degree = Slider("Degree", 1, 0, HIGHEST, 1)
    n = Slider("Training cases", 20, HIGHEST + 3, 200, 1, log=True)
    sigma = Slider("Error SD", 0.5, 0.1, 0.8, 0.02)
    validate = Toggle("Cross-validation")

    @property
    def data(self) -> pd.DataFrame:
        """The training cases, in columns x and y."""
        x, y, _, _ = _samples(self.seed, self.n, self.sigma)
        return pd.DataFrame({"x": x, "y": y})

    @property
    def test_data(self) -> pd.DataFrame:
        """The test cases, in columns x and y."""
        _, _, x, y = _samples(self.seed, self.n, self.sigma)
        return pd.DataFrame({"x": x, "y": y})

    def draw(self, picture: Picture) -> None:
        x, y, new, new_y = _samples(self.seed, self.n, self.sigma)
        (coef, errors), d = _fits(self.seed, self.n, self.sigma, self.validate), self.degree
        panel = picture.panel(ACROSS, UP, "The fitted polynomial", width=430, height=380)
        few = slice(TEST_DRAWN)
        panel.points(new[few], new_y[few], "purple", size=2.2, shape="square", opacity=0)
        panel.line(
            GRID[::3], _truth(GRID[::3]), "ink", width=1.6, dash="dotted", label="True curve"
        )
        panel.line(GRID, GRID_ROWS @ coef[d], width=3)
        panel.points(x, y, size=4.5 if self.n < 60 else 3, opacity=0.9)
        panel.corner("top left", f"{TEST_DRAWN} of {TEST_CASES} test cases drawn")

        chart = picture.panel(DEGREE, ERROR, "The error of each degree", width=350, height=380)
        best = int(errors[1].argmin())
        chart.zone(d - 0.5, d + 0.5, "orange", opacity=0.15)
        chart.rule(y=self.sigma, tone="muted", width=1.6, label="Error SD")
        for error, (key, name, tone, shape, dash) in zip(errors, CURVES, strict=False):
            chart.line(DEGREES, error, tone, width=2, dash=dash)
            chart.points(DEGREES, error, tone, size=2.5, shape=shape, opacity=1, label=name)
            chart.points(d, error[d], tone, size=5.5, shape=shape, opacity=1, clip=False)
            picture.number(key, error[d], f"{name} error", tone=tone)
        chart.surface("degrees", self.mover("degree"))
        picture.number("best", best, "Best degree on the test")
        close = errors[1, d] < 1.05 * errors[1, best]
        if close and d > best + 2:
            picture.say(
                f"Degree {best} is simpler and has a lower test error. With these data, the extra "
                "terms do little harm."
            )
        elif close:
            picture.say("This degree is about right: its test error is within 5% of the lowest.")
        elif d < best:
            picture.say(
                f"Underfitting: the curve is too simple. Degree {best} has a lower training error "
                "and a lower test error."
            )
        else:
            picture.say(
                f"Overfitting: the curve follows noise. Its training error is lower than that of "
                f"degree {best}, but its test error is higher."
            )
