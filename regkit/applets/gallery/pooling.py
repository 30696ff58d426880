"""A trend in pooled data that reverses within every group."""

import numpy as np

import regkit

from ..layer import Applet, Axis, Picture, Slider, Toggle
from ..layer.line_fit import fit_line

STYLES = (("blue", "circle"), ("green", "triangle"), ("purple", "square"))
LENGTH = Axis(30, 61, "Bill length (mm)")
DEPTH = Axis(12.5, 22, "Bill depth (mm)")


class pooling(Applet):
    """See the trend in penguins' bills reverse once the species are told apart.

    An overlap of 0 leaves the data as they are, and 1 puts all species on one centre.

    Examples
    --------
    >>> [rk.applets.pooling(overlap=share).numbers["slope"] > 0 for share in (0, 1)]
    [False, True]
    """

    heading = "Pooled or grouped"
    instruction = "Show the species. Then remove the differences between them, and watch the line."

    grouped = Toggle("Show the species")
    overlap = Slider("Remove species differences", 0.0, 0, 1, 0.02, text="{:.0%}".format)

    def prepare(self) -> None:
        columns = ["bill_length_mm", "bill_depth_mm"]
        birds = regkit.load("penguins").dropna(subset=columns)
        self.points = birds[columns].to_numpy(float)
        centers = birds.groupby("species", observed=True)[columns].transform("mean").to_numpy()
        self.shifts = self.points.mean(axis=0) - centers
        self.rows = {k: (birds.species == k).to_numpy() for k in sorted(set(birds.species))}
        self.slopes = {k: fit_line(*self.points[rows].T).coef[1] for k, rows in self.rows.items()}

    def draw(self, picture: Picture) -> None:
        x, y = (self.points + self.overlap * self.shifts).T
        panel = picture.panel(LENGTH, DEPTH, f"{len(x)} penguins", width=700, height=380)
        a, b = fit_line(x, y).coef
        picture.number("slope", b, "Slope, all together", decimals=3, tone="orange")
        if not self.grouped:
            panel.points(x, y, "muted", size=3.5, opacity=0.35)
        for (name, rows), (tone, shape) in zip(self.rows.items(), STYLES, strict=True):
            u, v, slope = x[rows], y[rows], self.slopes[name]
            hidden = None if self.grouped else "?"
            picture.number(name, slope, f"Slope, {name}", decimals=3, text=hidden, tone=tone)
            if self.grouped:
                ends = np.array([u.min(), u.max()])
                panel.points(u, v, tone, size=3.2, shape=shape, opacity=0.25, label=name)
                panel.line(ends, v.mean() + slope * (ends - u.mean()), tone, width=3)
        dash = "dashed" if self.grouped else "solid"
        panel.straight(a, b, width=3, dash=dash, label="One line for all")
        if b > 0:
            picture.say(
                "With smaller differences between species, the line for all penguins rises. Its "
                "negative slope came from those differences."
            )
        elif self.grouped:
            picture.say(
                "In each species, longer bills are deeper. The line for all falls because Gentoos "
                "have long, shallow bills and Adelies have short, deep bills."
            )
        else:
            picture.say("Over all penguins, longer bills are less deep. Is it so in each species?")
