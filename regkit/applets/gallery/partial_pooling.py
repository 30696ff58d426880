"""Between one mean for all and a mean for each: small groups borrow the most."""

from functools import lru_cache

import numpy as np
import pandas as pd

from regkit.models.mixed.simulation import shrink_means

from ..layer import Axis, Picture, Simulation, Slider, Toggle
from ..layer.sampling import evenly_spread

SIZES = np.array([1, 1, 2, 2, 2, 3, 3, 4, 6, 9, 15, 30])
GROUPS = np.repeat(np.arange(len(SIZES)), SIZES)
MEAN, BETWEEN, WITHIN = 10.0, 1.0, 2.0
ASSUMED = Axis(
    0.05, 20, "Assumed SD between groups", ((0.1, "0.1"), (1, "1"), (10, "10")), log=True
)
GRID = ASSUMED.grid(36)
ACROSS = Axis(-0.6, len(SIZES) - 0.4, "Cases in the group", tuple(enumerate(map(str, SIZES))))


@lru_cache(maxsize=8)
def _simulate(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The groups' true levels, the cases, and a row of estimates for each SD of the grid."""
    rng = np.random.default_rng([seed, 15])
    truth = rng.normal(MEAN, BETWEEN, len(SIZES))
    y = rng.normal(truth[GROUPS], WITHIN)
    return truth, y, np.array([shrink_means(y, GROUPS, sd, WITHIN).shrunk for sd in GRID])


class partial_pooling(Simulation):
    """Shrink the means of groups of different sizes towards their overall mean.

    The applet also has ``data`` and ``estimates``.

    Examples
    --------
    >>> rk.applets.partial_pooling(sd_between=1).numbers["weight_small"]
    0.2
    """

    heading = "Partial pooling"
    instruction = (
        "Lower the SD between groups. Which groups move first? When is the error smallest?"
    )

    sd_between = Slider(ASSUMED.label, ASSUMED.high, ASSUMED.low, ASSUMED.high, log=True)
    truth = Toggle("True levels")

    @property
    def data(self) -> pd.DataFrame:
        """The simulated cases, in columns group and y."""
        return pd.DataFrame({"group": GROUPS, "y": _simulate(self.seed)[1]})

    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each group: n, its own mean, the weight on that, the estimate and the truth."""
        truth, y, _ = _simulate(self.seed)
        own = shrink_means(y, GROUPS, self.sd_between, WITHIN)
        columns = {"mean": own.means, "weight": own.weight, "estimate": own.shrunk, "truth": truth}
        return pd.DataFrame({"n": SIZES, **columns})

    def draw(self, picture: Picture) -> None:
        (truth, y, paths), sd = _simulate(self.seed), self.sd_between
        own, places = shrink_means(y, GROUPS, sd, WITHIN), np.arange(len(SIZES))
        up = Axis.around(y, "y (simulated)")
        panel = picture.panel(ACROSS, up, "Twelve groups, small to large", width=470, height=410)
        panel.points(GROUPS + 0.4 * (evenly_spread(len(y)) - 0.5), y, "faint", size=2)
        panel.rule(y=own.overall, tone="ink", label="Overall mean")
        panel.segments(places, own.means, places, own.shrunk, "orange", width=3, opacity=0.5)
        panel.points(places, own.means, size=6.5, opacity=0, label="The group's own mean")
        panel.points(
            places, own.shrunk, "orange", size=4.5, shape="diamond", opacity=1, label="Estimate"
        )
        if self.truth:
            left, right = places - 0.35, places + 0.35
            panel.segments(left, truth, right, truth, "green", width=3, label="True level")

        ends = ASSUMED.labelled(ticks=((0.1, "all pooled"), (10, "none pooled")))
        estimates = Axis.around(own.means, "Estimate", 0.1)
        fan = picture.panel(ends, estimates, "The estimates at each SD", width=310, height=220)
        fan.line(GRID, paths.T, "orange", width=1.2, opacity=0.55)
        fan.points(sd, own.shrunk, "orange", size=2.8, shape="diamond", opacity=1, clip=False)
        errors = np.sqrt(np.mean((paths - truth) ** 2, axis=1))
        error = np.sqrt(np.mean((own.shrunk - truth) ** 2))
        height = Axis(0, 1.15 * errors.max(), "RMSE")
        miss = picture.panel(
            ASSUMED, height, "Distance from the true levels", height=190, below=True
        )
        miss.line(GRID, errors, "green")
        miss.points(sd, error, "green", size=5.5, opacity=1, clip=False)
        for name, side in (("fan", fan), ("error", miss)):
            side.rule(x=sd, tone="muted", width=1, dash="solid")
            side.surface(name, self.mover("sd_between"))

        for name, group in (("small", 0), ("large", -1)):
            label, weight = f"Weight on own mean, n = {SIZES[group]}", own.weight[group]
            picture.number(f"weight_{name}", weight, label, text=f"{weight:.0%}", tone="orange")
        picture.number("error", error, "Error of the estimates", decimals=2, tone="green")
        alone = np.sqrt(np.mean((own.means - truth) ** 2))
        picture.number("error_unpooled", alone, "Error with no pooling", decimals=2)
        if own.weight[0] > 0.9:
            picture.say("Almost no pooling: each estimate is close to its group's own mean.")
        elif own.weight[-1] < 0.2:
            picture.say("Almost complete pooling: each estimate is close to the overall mean.")
        else:
            picture.say(
                "Partial pooling: smaller groups give more weight to the overall mean. The true "
                f"SDs are {BETWEEN:g} between groups and {WITHIN:g} within groups."
            )
