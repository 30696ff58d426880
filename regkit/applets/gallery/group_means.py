"""Move the group means: one-way ANOVA, the straight line, and the lack of fit between them."""

from functools import partial

import numpy as np

from regkit.models.least_squares import least_squares

from ..layer import Axis, Cases, Choice, Picture, Simulation, Slider, Values, fixed, table
from ..layer.line_fit import f_test, fit_line

EACH = 6
UP = Axis(0, 20, "y (simulated)")
SHARE = Axis(0, 1, "Share of the total sum of squares")
PARTS = Axis(3, 0, ticks=())


class group_means(Cases, Simulation):
    """Drag group means, and compare regression with one-way ANOVA and the lack-of-fit test.

    Parameters
    ----------
    **state
        ``means`` (four numbers), ``sigma``, ``groups`` (2, 3 or 4), ``seed``.

    Examples
    --------
    >>> rk.applets.group_means(means=[5, 15, 15, 5]).numbers["p_lack_of_fit"] < 0.001
    True
    """

    heading = "Group means and the line"
    instruction = "Drag a group's mean up or down. Can you make the groups differ with no slope?"

    means = Values()
    sigma = Slider("Error SD", 1.2, 0.2, 3, 0.05)
    groups = Choice("Groups", [2, 3, 4], 4)

    def prepare(self) -> None:
        self.means = [7, 9.2, 10.6, 13]

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        noise = self.rng().normal(size=(4, EACH))
        y = self.means[:, None] + self.sigma * (noise - noise.mean(axis=1, keepdims=True))
        return np.repeat(np.arange(self.groups), EACH), y[: self.groups].ravel()

    def _move(self, group: int, x: float, y: float) -> None:
        self.means = np.where(np.arange(4) == group, min(max(y, 1), 19), self.means)

    def draw(self, picture: Picture) -> None:
        k, (x, y) = self.groups, self.sample()
        line, cells = fit_line(x, y), least_squares(np.eye(k)[x], y)
        levels, means = np.arange(k), self.means[:k]
        across = Axis(-0.5, k - 0.5, "x (the group)", tuple((g, str(g)) for g in range(k)))
        panel = picture.panel(across, UP, "The data", width=420, height=360)
        panel.points(x + np.tile(np.linspace(-0.2, 0.2, EACH), k), y)
        panel.straight(*line.coef, label="Least squares line")
        left, right = levels - 0.3, levels + 0.3
        panel.segments(
            left, means, right, means, "green", width=2, dash="dashed", label="Group mean"
        )
        on_line = line.fitted[::EACH]
        panel.segments(levels, means, levels, on_line, "red", width=5, label="Lack of fit")
        for g in range(k):
            move = partial(self._move, g)
            panel.handle(f"mean {g}", g, means[g], move, label=f"Mean {g}", along="y", tone="green")

        total = float(np.sum((y - y.mean()) ** 2))
        between, slope = max(total - cells.rss, 0), max(total - line.rss, 0)
        misfit = max(line.rss - cells.rss, 0)
        bars = picture.panel(SHARE, PARTS, "Parts of the total variation", width=360, height=200)
        shares = np.array([slope, misfit, cells.rss]) / total
        names = ("Straight line", "Lack of fit", "Within groups")
        for row, tone in enumerate(("orange", "red", "blue")):
            bars.boxes(0, row + 0.48, shares[row], row + 0.92, tone, opacity=0.6)
            bars.text(0, row + 0.25, f"{names[row]}: {shares[row]:.0%}", dx=2)

        picture.number("slope", line.coef[1], "Slope", decimals=2, tone="orange")
        tests = [
            ("slope", "Slope", slope, 1, line),
            ("groups", "Groups", between, k - 1, cells),
            ("lack_of_fit", "Lack of fit", misfit, k - 2, cells),
        ]
        rows, p = [], {}
        for name, words, ss, df, error in tests[: 2 + (k > 2)]:
            statistic, p[name] = f_test(ss, df, error)
            shown = fixed(statistic, 2 if statistic < 1000 else 0)
            rows.append([words, fixed(ss, 1), f"{df}, {error.df}", shown])
            picture.numbers[f"F_{name}"] = statistic
            picture.p_value(f"p_{name}", p[name], f"p for {words.lower()}")
        table(picture, ["Test", "SS", "df", "F"], rows, "F tests", below=True, length=3)
        picture.say(self._reading(p))

    def _reading(self, p: dict[str, float]) -> str:
        if self.groups == 2:
            return (
                "With two groups, the line passes through both means, and its slope is their "
                "difference. The test of the slope is the pooled t test, with F = t²."
            )
        if p["lack_of_fit"] >= 0.05:
            return (
                "The lack of fit is not significant: chance can explain the gaps between the "
                "means and the line."
            )
        slope = " The slope is not significant, so its test misses this pattern."
        return "The lack of fit is significant: the means do not follow a straight line." + (
            slope * (p["slope"] >= 0.05)
        )
