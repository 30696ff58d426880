"""Counts from unequal exposures can be compared only as rates, which an offset does."""

import numpy as np
from scipy import stats
from scipy.special import ndtri

from ..layer import Axis, Cases, Picture, Simulation, Slider, Toggle

EACH, RATE = 20, 4.0
YEARS = np.linspace(0.5, 1.5, EACH)
GROUPS = (("Group A", "blue", "circle", "solid"), ("Group B", "purple", "triangle", "dashed"))
ACROSS, UP = Axis(0, 4.7, "Exposure (years observed)"), Axis(-1.5, 52, "Events (simulated)")
RATIO = Axis(
    0.07, 10, "B ÷ A, with 95% interval", ((0.1, "0.1"), (1 / 3, "1/3"), (1, "1"), (3, "3")), True
)
MODELS = Axis(1.6, -0.6, ticks=((0, "No offset"), (1, "Offset")))


class exposure(Cases, Simulation):
    """Observe one group for longer than another, and compare their counts and their rates.

    Both fits are Poisson regressions on the group. One has log(years) as an offset. The applet
    also has ``data``.

    Examples
    --------
    >>> numbers = rk.applets.exposure(exposure_ratio=3).numbers
    >>> round(numbers["count_ratio"] / numbers["rate_ratio"], 6)
    3.0
    """

    heading = "Exposure and the offset"
    instruction = "Observe group B for longer. Does it seem riskier than A? Then add the offset."

    exposure_ratio = Slider("Exposure, B ÷ A", 1.0, 0.4, 3, 0.05)
    rate_ratio = Slider("True rate, B ÷ A", 1.0, 0.5, 2, 0.05)
    offset = Toggle("Offset: log(years)")
    columns = "group", "years", "events"

    def sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each array has a row for each group."""
        years = np.outer([1, self.exposure_ratio], YEARS)
        means = RATE * years * [[1], [self.rate_ratio]]
        # Quantiles of fixed draws, so that the counts move smoothly with the sliders.
        events = stats.poisson.ppf(self.rng().uniform(size=years.shape), means)
        return np.array([["A"], ["B"]]), years, events.astype(int)

    def draw(self, picture: Picture) -> None:
        _, years, events = self.sample()
        totals = events.sum(axis=1)
        means, rates = totals / EACH, totals / years.sum(axis=1)
        title = "Offset: events per year" if self.offset else "No offset: events per case"
        panel = picture.panel(ACROSS, UP, title, width=450, height=310)
        for g, (name, tone, shape, dash) in enumerate(GROUPS):
            panel.points(years[g], events[g], tone, size=3.5, shape=shape, label=name)
            level, slope = (0, rates[g]) if self.offset else (means[g], 0)
            panel.straight(level, slope, tone, width=2, dash=dash, label=f"Fit for {name[-1]}")

        # With one factor, the estimates and their standard error have closed forms.
        ratios = np.array([means[1] / means[0], rates[1] / rates[0]])
        margin = np.exp(ndtri(0.975) * np.sqrt(np.sum(1 / totals)))
        chart = picture.panel(RATIO, MODELS, "The two estimates", width=330, height=310)
        chart.boxes(RATIO.low, self.offset - 0.4, RATIO.high, self.offset + 0.4, opacity=0.07)
        chart.rule(x=self.rate_ratio, tone="ink", dash="dotted", width=1.8, label="True rate ratio")
        chart.segments(ratios / margin, [0, 1], ratios * margin, [0, 1], "orange", width=3)
        chart.points(ratios, [0, 1], "orange", size=4.5, shape="diamond", opacity=1)

        counted, rated = ratios
        picture.number("count_ratio", counted, "Ratio of counts (no offset)", decimals=2)
        picture.number("rate_ratio", rated, "Ratio of rates (offset)", decimals=2)
        for name, rate, (_, tone, _, _) in zip("AB", rates, GROUPS, strict=True):
            label = f"Events per year, {name}"
            picture.number(f"rate_{name.lower()}", rate, label, decimals=2, tone=tone)
        if self.exposure_ratio == 1:
            picture.say("The groups have equal exposure, so counts and rates give the same ratio.")
        elif self.offset:
            picture.say(
                f"With the offset, the model compares events per year. It estimates the rate "
                f"ratio as {rated:.2f}. The true value is {self.rate_ratio:.2f}."
            )
        else:
            picture.say(
                f"Without the offset, the model compares counts. Its ratio, {counted:.2f}, is the "
                f"ratio of rates ({rated:.2f}) times the ratio of exposures "
                f"({self.exposure_ratio:.2f})."
            )
