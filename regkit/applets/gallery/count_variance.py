"""A Poisson count's variance equals its mean. Unequal rates and extra zeros make it larger."""

import numpy as np
from scipy.special import gammaln

from ..layer import Applet, Axis, Picture, Slider

COUNTS = np.arange(21)
COUNT, CHANCE = Axis(-0.7, COUNTS[-1] + 0.7, "Count"), Axis(0, 0.58, "Probability")
MEAN, VARIANCE = Axis(0, 6.3, "Mean"), Axis(0, 64, "Variance")


def _chances(mean: float, alpha: float) -> np.ndarray:
    """The negative binomial probabilities of COUNTS. With alpha 0 they are Poisson's."""
    if not alpha:
        return np.exp(COUNTS * np.log(mean) - mean - gammaln(COUNTS + 1))
    ratios = (1 + alpha * COUNTS[:-1]) / COUNTS[1:] * mean / (1 + alpha * mean)
    return np.exp(-np.log1p(alpha * mean) / alpha) * np.append(1, np.cumprod(ratios))


class count_variance(Applet):
    """Compare a Poisson count with an overdispersed count that has the same mean.

    With ``alpha`` above 0 the count is negative binomial, with variance mean + alpha × mean².
    So alpha is 1 / ``fit.theta``. ``zeros`` is the share of cases that are always 0. The other
    cases then have a larger mean, so that the overall mean stays as you set it.

    Examples
    --------
    >>> rk.applets.count_variance(mean=4, alpha=0.5).numbers["variance"]
    12.0
    """

    heading = "The mean and variance of a count"
    instruction = "Raise the mean, and watch the variance. Then add overdispersion or extra zeros."

    mean = Slider("Mean", 3.0, 1, 6, 0.1)
    alpha = Slider("Overdispersion α", 0.0, 0, 0.8, 0.02)
    zeros = Slider("Extra zeros", 0.0, 0, 0.25, 0.01, text="{:.0%}".format)

    def draw(self, picture: Picture) -> None:
        mean, zeros = self.mean, self.zeros
        poisson = _chances(mean, 0)
        chances = (1 - zeros) * _chances(mean / (1 - zeros), self.alpha) + zeros * (COUNTS == 0)
        bars = picture.panel(COUNT, CHANCE, "The distribution", width=470, height=310)
        bars.boxes(COUNTS - 0.4, 0, COUNTS + 0.4, chances, opacity=0.45, label="This count")
        bars.line(COUNTS, poisson, width=1.2, dash="dashed")
        bars.points(COUNTS, poisson, "orange", size=3, opacity=1, label="Poisson, same mean")
        bars.rule(x=mean, tone="ink", dash="dotted", width=1.8, label="Mean")
        if (beyond := 1 - chances.sum()) >= 0.0005:
            bars.corner("top right", f"{beyond:.1%} of counts are above {COUNTS[-1]}")

        excess, means = (self.alpha + zeros) / (1 - zeros), MEAN.grid(40)
        variance = mean + excess * mean**2
        chart = picture.panel(MEAN, VARIANCE, "Variance against mean", width=310, height=310)
        chart.line(means, means + excess * means**2, "blue")
        chart.straight(0, 1, width=1.5, dash="dashed")
        chart.handle("mean", mean, variance, self.mover("mean"), label="Mean", along="x", step=0.1)

        picture.number("variance", variance, "Variance", decimals=2, tone="blue")
        picture.number("dispersion", variance / mean, "Variance ÷ mean", decimals=2)
        for name, chance, label, tone in (
            ("zero", chances[0], "Share of zeros", "blue"),
            ("poisson_zero", poisson[0], "Share of zeros, Poisson", "orange"),
        ):
            picture.number(name, chance, label, text=f"{chance:.1%}", tone=tone)
        times = f"The variance is {variance / mean:.2f} times the mean. This is overdispersion."
        if zeros:
            picture.say(
                f"{times} {chances[0]:.1%} of counts are 0, but Poisson expects {poisson[0]:.1%}."
            )
        elif self.alpha:
            picture.say(f"{times} Zeros and very large counts are more common than for Poisson.")
        else:
            picture.say("This is a Poisson count. Its variance always equals its mean.")
