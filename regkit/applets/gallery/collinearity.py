"""As two predictors line up, the cloud of their estimates stretches the other way."""

import numpy as np
import pandas as pd

from regkit.diagnostics.collinearity import inflation
from regkit.models.least_squares import least_squares
from regkit.models.mixed.simulation import ar1_gls

from ..layer import Axis, Picture, Simulation, Slider
from ..layer.line_fit import with_intercept
from ..layer.sampling import correlated_pair

SAMPLES, TRUTH = 200, 1.0
RADIUS = (-2 * np.log(0.05)) ** 0.5  # of the ellipse that holds 95% of a normal cloud
X1 = Axis(-3.3, 3.3, "x1")
X2 = Axis(-3.3, 3.3, "x2")


class collinearity(Simulation):
    """Correlate two predictors, and watch the cloud of their estimated coefficients.

    Examples
    --------
    >>> round(rk.applets.collinearity(correlation=0.9).numbers["vif"], 2)
    5.26
    """

    heading = "Collinearity (multicollinearity)"
    instruction = "Raise the correlation between the predictors, and watch the estimates."

    correlation = Slider("Correlation", 0.0, -0.99, 0.99, 0.01)
    n = Slider("Cases", 30, 10, 100, 1)
    sigma = Slider("Error SD", 1.5, 0.5, 3, 0.05)

    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        rng = self.rng()
        x1, x2 = correlated_pair(rng, self.n, self.correlation)
        noise = rng.normal(size=(SAMPLES, self.n))
        return with_intercept(x1, x2), TRUTH * (x1 + x2) + self.sigma * noise

    @property
    def data(self) -> pd.DataFrame:
        """The first sample, in columns x1, x2 and y."""
        X, samples = self._samples()
        return pd.DataFrame({"x1": X[:, 1], "x2": X[:, 2], "y": samples[0]})

    def draw(self, picture: Picture) -> None:
        X, samples = self._samples()
        slopes, first = ar1_gls(X, samples, rho=0).coef[:, 1:], least_squares(X, samples[0])
        covariance = self.sigma**2 * first.unscaled_covariance[1:, 1:]
        design = picture.panel(X1, X2, "The predictors (simulated)", height=390)
        correlations = [[1, self.correlation], [self.correlation, 1]]
        design.ellipse([0, 0], correlations, RADIUS, "blue", opacity=0.05)
        design.points(X[:, 1], X[:, 2])

        low, high = TRUTH - 4, TRUTH + 4
        across = Axis(low, high, "Estimate for x1")
        up = Axis(low, high, "Estimate for x2")
        cloud = picture.panel(across, up, f"Estimates from {SAMPLES} samples", height=390)
        cloud.boxes([low, 0], low, [0, high], [high, 0], "red", opacity=0.07)
        cloud.corner("bottom left", "wrong sign", "red")
        cloud.rule(x=0, y=0, tone="faint", dash="solid")
        cloud.ellipse([TRUTH, TRUTH], covariance, RADIUS, label="Contains about 95%")
        wrong = (slopes < 0).any(axis=1)
        cloud.points(slopes[~wrong, 0], slopes[~wrong, 1], "orange", size=2.2, opacity=0.4)
        label = "Has a wrong sign"
        cloud.points(slopes[wrong, 0], slopes[wrong, 1], "red", size=3, shape="cross", label=label)
        cloud.points(TRUTH, TRUTH, "ink", size=5, shape="diamond", opacity=1, label="True values")

        vif = inflation(first, [1])
        picture.number("vif", vif, "VIF", decimals=1, tone="orange")
        picture.number("sd", covariance[0, 0] ** 0.5, "SD of either estimate", decimals=2)
        picture.number("sd_sum", covariance.sum() ** 0.5, "SD of their sum", decimals=2)
        picture.count("wrong_signs", wrong.sum(), SAMPLES, "With a wrong sign")
        signs = f"{wrong.sum()} of {SAMPLES} samples give a wrong sign."
        if vif >= 1.11:
            known = "sum" if self.correlation > 0 else "difference"
            picture.say(
                f"{signs} The correlation multiplies the SD of each estimate by √VIF = "
                f"{vif**0.5:.1f}, but it lowers the SD of their {known}."
            )
        else:
            cause = " The cause is too few cases for this error SD." * bool(wrong.any())
            picture.say(f"{signs}{cause} The correlation is too weak to matter.")
